/* range.h: the figures of places over time. proto/scoii/v1/range.proto defines each. */
#pragma once

#include "model/calendar.h"
#include "query/query.h"

#define SCOII_MAX_LENGTH_BOUNDS 100

typedef struct
{
  ScoiiTexts places;
  ScoiiEvery every;
  const ScoiiHours *hours; /* or NULL */
  gboolean passers_by;
  double passing_distance; /* metres */
  gint64 look_back;        /* 0 for none */
  const gint64 *length_bounds;
  gsize n_length_bounds;
} ScoiiRangeQuestion;

/* Lengths of time are milliseconds. */
typedef struct
{
  guint32 place;
  ScoiiWindow bucket;
  guint64 fixes;
  guint32 objects, visits, visitors, entries, peak, passers_by, returning;
  gint64 open, dwell, median_visit, p95_visit;
  double occupancy, density, capture_rate;
  const guint32 *lengths; /* one more than the bounds, if there are any; for the call only */
  gboolean suppressed;    /* it is about too few objects, and has no figures */
} ScoiiRangeRow;

typedef gboolean (*ScoiiRangeRowFunc) (const ScoiiRangeRow *row, gpointer user_data);

/* Of the whole answer, on every page. With min_objects, what would tell of few objects is 0. */
typedef struct
{
  guint32 buckets;
  guint64 entries;
} ScoiiRangeTotals;

gboolean scoii_query_range (ScoiiQuery *query, const ScoiiRangeQuestion *question,
                            ScoiiRangeRowFunc visit, gpointer user_data, ScoiiRangeTotals *totals,
                            GError **error);
