/* visits.h: gathers the visits of a lot's objects into its lists. */
#pragma once

#include "model/figures.h"
#include "query/range/lot.h"
#include "query/scans/pairs.h"
#include "query/scans/sorter.h"

typedef SCOII_VECTOR (ScoiiVisit) ScoiiVisitVector;

typedef struct
{
  const ScoiiLot *lot;
  gint64 look_back; /* how far before a bucket scoii_visits_came_before looks */

  gboolean leaves_stored; /* the stored stops of nameless objects are not in the lists */
  ScoiiSorter lists[SCOII_MAX_HANDS];

  /* With @look_back. With one bucket it is enough to know who came where. */
  ScoiiVisitVector history; /* by place, object and time */
  ScoiiPairs returners;
  gsize charged;
} ScoiiVisits;

/* Starts afresh, with the members above the gap. */
void scoii_visits_begin (ScoiiVisits *visits);
/* Adds the objects of the query's scan. */
void scoii_visits_take (ScoiiVisits *visits);
/* Call it once all are taken. */
void scoii_visits_end (ScoiiVisits *visits);

/* Appends @visit, whose place is its series, for each weekly bucket that it overlaps, with its list
 * as its place. */
void scoii_visit_spread (const ScoiiLot *lot, ScoiiVisit visit, ScoiiVisitVector *out);

/* Whether @object had a visit to the place of @rank that was over by @time, within look_back. */
gboolean scoii_visits_came_before (const ScoiiVisits *visits, guint32 rank, guint32 object,
                                   gint64 time);

void scoii_visits_clear (ScoiiVisits *visits);
