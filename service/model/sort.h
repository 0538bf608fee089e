/* sort.h: radix sorts, several times quicker than qsort on the sizes that we meet. */
#pragma once

#include <glib.h>

typedef struct
{
  guint64 key, value;
} ScoiiKeyed;

/* Returns: a key that sorts as the signed @value does. */
static inline guint64
scoii_sort_key (gint64 value)
{
  return (guint64)value ^ ((guint64)1 << 63);
}

/* Stable, by key. */
void scoii_sort_keyed (ScoiiKeyed *items, gsize n_items);

void scoii_sort_numbers (gint64 *items, gsize n);

/* Returns: the item that would be at @rank if they were sorted. It puts it there, with none that is
 * greater before it and none that is less after it. */
gint64 scoii_select_number (gint64 *items, gsize n, gsize rank);

/* Sorts @items by the bytes of @names[value], and leaves their keys undefined. */
void scoii_sort_by_name (ScoiiKeyed *items, gsize n_items, const char *const *names);

/* For qsort and its kin, on an array of strings. */
int scoii_compare_texts (gconstpointer a, gconstpointer b);

/* Returns: the @percent percentile by nearest rank of at least one sorted number. */
static inline gint64
scoii_percentile (const gint64 *sorted, gsize n, guint percent)
{
  return sorted[(n * percent + 99) / 100 - 1];
}
