#include "text/spelling.h"

#define LONGEST_WORD 64

static gboolean
same (char a, char b)
{
  return g_ascii_tolower (a) == g_ascii_tolower (b);
}

/* A slip adds, drops or changes a byte, or swaps two. */
static guint
count_slips (const char *a, gsize n, const char *b, gsize m)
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

const char *
scoii_nearest_word (const char *word, const char *const *known)
{
  gsize length = strnlen (word, LONGEST_WORD);
  guint limit = MIN ((guint)length / 3, 2) + 1;
  const char *nearest = NULL;

  for (; *known; known++)
    {
      guint slips = count_slips (word, length, *known, strnlen (*known, LONGEST_WORD));

      if (slips < limit)
        {
          limit = slips;
          nearest = *known;
        }
    }
  return nearest;
}
