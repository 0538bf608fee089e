/* sorter.h: numbered lists of records, to be read back in order. When they grow large they go to a
 * temporary file as sorted runs, so that exact medians and counts fit in any memory. A record
 * begins with its key, a gint64. A failure is left in the query's scan.
 *
 * Each hand of a question fills a sorter of its own, and a list is then read from them all. */
#pragma once

#include "query/query.h"

typedef void (*ScoiiSortFunc) (gpointer records, gsize n_records);

typedef struct
{
  guint8 *records;
  guint32 n, capacity;
} ScoiiSorterList;

typedef struct
{
  ScoiiQuery *query;
  gsize size;         /* of a record */
  ScoiiSortFunc sort; /* NULL if a record is only its key */

  ScoiiSorterList *lists;
  guint32 n_lists;
  gsize bytes, charged;
  ScoiiScan *account; /* to which they are charged, since it outlasts the query's scans */
  int file;           /* if there are runs */
  SCOII_VECTOR (guint64) starts; /* in records: of each list in each run, and then of the next */
} ScoiiSorter;

/* Starts afresh, with the members above the gap. */
void scoii_sorter_begin (ScoiiSorter *sorter, guint32 n_lists);
void scoii_sorter_clear (ScoiiSorter *sorter);

void scoii_sorter_make_room (ScoiiSorter *sorter, ScoiiSorterList *list);

/* Returns: a new record of @list, to be filled in at once. */
static inline gpointer
scoii_sorter_push (ScoiiSorter *sorter, guint32 list)
{
  ScoiiSorterList *found = &sorter->lists[list];

  if (G_UNLIKELY (found->n == found->capacity))
    scoii_sorter_make_room (sorter, found);
  return found->records + (gsize)found->n++ * sorter->size;
}

typedef void (*ScoiiRecordsFunc) (gconstpointer records, gsize n_records, gpointer user_data);

/* Of the @n @sorters, some may not have been begun. */
gsize scoii_sorters_count (const ScoiiSorter *sorters, guint n, guint32 list);

/* Gives all the records of @list at once, in no order.
 * It may take most of the memory for work, so the query should hold little else.
 * Returns: FALSE, giving none, if they are too many for that. */
gboolean scoii_sorters_gather (ScoiiScan *scan, const ScoiiSorter *sorters, guint n, guint32 list,
                               ScoiiRecordsFunc visit, gpointer user_data);

/* Gives all the records of @list in order: at once if they are few enough, or else some at a time.
 * It may be called again, and for different lists by different hands, each with its own @scan. */
void scoii_sorters_read (ScoiiScan *scan, const ScoiiSorter *sorters, guint n, guint32 list,
                         ScoiiRecordsFunc visit, gpointer user_data);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiSorter, scoii_sorter_clear)
