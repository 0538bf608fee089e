#include "spelling.h"

#define LONGEST_WORD 64

static gboolean
same (char a, char b)
{
  return g_ascii_tolower (a) == g_ascii_tolower (b);
}

/* The optimal string alignment distance. */
static guint
measure (const char *a, gsize n, const char *b, gsize m)
{
  guint slips[LONGEST_WORD + 1][LONGEST_WORD + 1];

  for (gsize i = 0; i <= n; i++)
    for (gsize j = 0; j <= m; j++)
      {
        guint fewest = (guint)(i + j);

        if (i > 0 && j > 0)
          fewest = MIN (MIN (slips[i - 1][j], slips[i][j - 1]) + 1,
                        slips[i - 1][j - 1] + !same (a[i - 1], b[j - 1]));
        if (i > 1 && j > 1 && same (a[i - 1], b[j - 2]) && same (a[i - 2], b[j - 1]))
          fewest = MIN (fewest, slips[i - 2][j - 2] + 1);
        slips[i][j] = fewest;
      }
  return slips[n][m];
}

guint
scoii_count_slips (const char *word, const char *known)
{
  const gsize n = strnlen (word, LONGEST_WORD), m = strnlen (known, LONGEST_WORD),
              most = MIN (n / 3, 2);
  const guint slips = MAX (n, m) - MIN (n, m) > most ? G_MAXUINT : measure (word, n, known, m);

  return slips <= most ? slips : G_MAXUINT;
}

const char *
scoii_nearest_word (const char *word, const char *const *known)
{
  const char *nearest = NULL;

  for (guint fewest = G_MAXUINT, slips; *known; known++)
    if ((slips = scoii_count_slips (word, *known)) < fewest)
      {
        fewest = slips;
        nearest = *known;
      }
  return nearest;
}
