/* counts.h: the fixes and distinct objects in each slot of a lot. */
#pragma once

#include "query/range/lot.h"
#include "query/scans/pairs.h"

typedef struct
{
  guint64 fixes;
  guint32 objects;
  guint32 near; /* objects that were in the place or within the passing distance */
} ScoiiCount;

typedef struct
{
  const ScoiiLot *lot;
  gboolean passing; /* scoii_counts_has_near will be asked */
  double distance;  /* for passing, in metres */

  gboolean any;            /* fix may have been counted */
  ScoiiCount *counts;      /* by slot */
  ScoiiPairs inside, near; /* which objects have been counted where, */
  guint32 first_object;    /* numbered from this one */
  ScoiiPairs shared; /* likewise the shared ones, in all partitions, by the census's numbers */
} ScoiiCounts;

/* Starts afresh, with the members above the gap. */
void scoii_counts_begin (ScoiiCounts *counts);
/* Adds the objects of the query's scan. */
void scoii_counts_take (ScoiiCounts *counts);

/* Whether the object with the identity @object is among the slot's near ones. */
gboolean scoii_counts_has_near (const ScoiiCounts *counts, guint32 slot, guint32 object);

void scoii_counts_clear (ScoiiCounts *counts);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiCounts, scoii_counts_clear)
