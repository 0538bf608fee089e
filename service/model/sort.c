#include "model/sort.h"

#include <string.h>

#define FEW 32
#define FEW_TO_SELECT 4

/* Splits on the highest bits in which the keys differ, into about a part for each four items, until
 * insertion finishes each part. @spare has room for as many items. */
#define DEFINE_SORT(name, Type, KEY)                                                               \
  static void name##_few (Type *items, gsize n)                                                    \
  {                                                                                                \
    for (gsize i = 1; i < n; i++)                                                                  \
      {                                                                                            \
        Type item = items[i];                                                                      \
        gsize at = i;                                                                              \
                                                                                                   \
        for (; at > 0 && KEY (items[at - 1]) > KEY (item); at--)                                   \
          items[at] = items[at - 1];                                                               \
        items[at] = item;                                                                          \
      }                                                                                            \
  }                                                                                                \
                                                                                                   \
  static void name##_many (Type *items, Type *spare, gsize n)                                      \
  {                                                                                                \
    guint64 low = G_MAXUINT64, high = 0;                                                           \
    guint bits = MIN (g_bit_storage (n) - 1, 11), range, shift;                                    \
    guint32 ends[(1 << 11) + 1];                                                                   \
    gboolean sorted = TRUE;                                                                        \
                                                                                                   \
    for (gsize i = 0; i < n; i++)                                                                  \
      {                                                                                            \
        sorted &= KEY (items[i]) >= high;                                                          \
        low = MIN (low, KEY (items[i]));                                                           \
        high = MAX (high, KEY (items[i]));                                                         \
      }                                                                                            \
    if (sorted)                                                                                    \
      return;                                                                                      \
    range = g_bit_storage (high - low);                                                            \
    shift = range > bits ? range - bits : 0;                                                       \
    memset (ends, 0, sizeof *ends *(((gsize)1 << bits) + 1));                                      \
    for (gsize i = 0; i < n; i++)                                                                  \
      ends[((KEY (items[i]) - low) >> shift) + 1]++;                                               \
    for (gsize part = 1; part < (gsize)1 << bits; part++)                                          \
      ends[part] += ends[part - 1];                                                                \
    for (gsize i = 0; i < n; i++)                                                                  \
      spare[ends[(KEY (items[i]) - low) >> shift]++] = items[i];                                   \
    memcpy (items, spare, n * sizeof *items);                                                      \
    for (gsize part = 0, start = 0; start < n; start = ends[part++])                               \
      if (ends[part] - start > FEW)                                                                \
        name##_many (items + start, spare, ends[part] - start);                                    \
    name##_few (items, n);                                                                         \
  }                                                                                                \
                                                                                                   \
  void name (Type *items, gsize n)                                                                 \
  {                                                                                                \
    g_autofree Type *spare = n > FEW ? g_new (Type, n) : NULL;                                     \
                                                                                                   \
    if (spare)                                                                                     \
      name##_many (items, spare, n);                                                               \
    else                                                                                           \
      name##_few (items, n);                                                                       \
  }

#define KEY_OF(item) ((item).key)

/* NOLINTBEGIN: the macro's arguments are types, and its recursion ends within 13 levels. */
DEFINE_SORT (scoii_sort_keyed, ScoiiKeyed, KEY_OF)
DEFINE_SORT (scoii_sort_numbers, gint64, scoii_sort_key)
/* NOLINTEND */

/* Moves to the front the items below @bound, with no branch to mispredict. Returns: how many. */
static gsize
partition (gint64 *items, gsize n, gint64 bound)
{
  gsize below = 0;

  for (gsize i = 0; i < n; i++)
    {
      const gint64 item = items[i];

      items[i] = items[below];
      items[below] = item;
      below += item < bound;
    }
  return below;
}

/* Quickselect. An order that defeats the choice of pivots is given to the radix sort. */
gint64
scoii_select_number (gint64 *items, gsize n, gsize rank)
{
  for (gsize effort = 8 * n; n > FEW_TO_SELECT && effort >= n;)
    {
      const gint64 a = items[n / 4], b = items[n / 2], c = items[n - n / 4];
      const gint64 pivot = MAX (MIN (a, b), MIN (MAX (a, b), c));
      gsize below = partition (items, n, pivot);

      effort -= n;
      if (below == 0 && (pivot == G_MAXINT64 || rank < (below = partition (items, n, pivot + 1))))
        return pivot;
      if (rank < below)
        n = below;
      else
        {
          items += below;
          n -= below;
          rank -= below;
        }
    }
  scoii_sort_numbers (items, n);
  return items[rank];
}

/* The names agree in their first @depth bytes. Eight more make the key. */
static void
sort_names_from (ScoiiKeyed *items, gsize n, const char *const *names, gsize depth)
{
  for (gsize i = 0; i < n; i++)
    {
      const char *rest = names[items[i].value] + depth;
      guint64 key = 0;

      memcpy (&key, rest, strnlen (rest, sizeof key));
      items[i].key = GUINT64_FROM_BE (key);
    }
  scoii_sort_keyed (items, n);
  for (gsize start = 0, end = 0; start < n; start = end)
    {
      while (end < n && items[end].key == items[start].key)
        end++;
      if (end - start > 1 && (items[start].key & 0xff))
        sort_names_from (items + start, end - start, names, depth + 8);
    }
}

void
scoii_sort_by_name (ScoiiKeyed *items, gsize n_items, const char *const *names)
{
  sort_names_from (items, n_items, names, 0);
}

int
scoii_compare_texts (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *)a, *(const char *const *)b);
}
