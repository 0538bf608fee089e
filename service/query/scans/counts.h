/* counts.h: the fixes and distinct objects of each chosen place in each of some buckets. */
#pragma once

#include "query/scans/pairs.h"
#include "query/scans/schedule.h"

typedef struct
{
  guint64 fixes;
  guint32 objects;
  guint32 near; /* objects that were in the place or within the passing distance */
} ScoiiCount;

typedef struct
{
  ScoiiQuery *query;
  const ScoiiChoice *choice;
  const ScoiiSchedule *schedule;
  gboolean passing; /* scoii_counts_has_near will be asked */
  double distance;  /* for passing, in metres */

  guint32 start, end;      /* the buckets */
  ScoiiCount *counts;      /* by slot */
  ScoiiPairs inside, near; /* which objects have been counted where */
  gsize charged;
} ScoiiCounts;

static inline guint32
scoii_counts_get_slot (const ScoiiCounts *counts, guint32 bucket, guint32 rank)
{
  return (bucket - counts->start) * counts->choice->n_places + rank - 1;
}

/* Starts afresh, for the members above the gap and the buckets from @start to before @end. */
void scoii_counts_begin (ScoiiCounts *counts, guint32 start, guint32 end);
/* Adds the objects of the query's scan. */
void scoii_counts_take (ScoiiCounts *counts);

/* Whether the object with the scan's number @object is among the slot's near ones. */
gboolean scoii_counts_has_near (const ScoiiCounts *counts, guint32 slot, guint32 object);

void scoii_counts_clear (ScoiiCounts *counts);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiCounts, scoii_counts_clear)
