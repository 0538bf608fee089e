/* row.h: what a range question asks, and a row of its answer. */
#pragma once

#include "model/calendar.h"
#include "model/percentiles.h"
#include "query/query.h"

#define SCOII_MAX_LENGTH_BOUNDS 100

/* What a question may do without. */
typedef enum
{
  SCOII_FIGURE_FIXES = 1 << 0,
  SCOII_FIGURE_OBJECTS = 1 << 1,
  SCOII_FIGURE_VISITORS = 1 << 2,
  SCOII_FIGURE_ENTRIES = 1 << 3,
  SCOII_FIGURE_DWELL = 1 << 4,
  SCOII_FIGURE_MEDIAN = 1 << 5,
  SCOII_FIGURE_P95 = 1 << 6,
  SCOII_FIGURE_PEAK = 1 << 7,
  SCOII_FIGURE_OCCUPANCY = 1 << 8,
  SCOII_FIGURE_DENSITY = 1 << 9,
  SCOII_FIGURE_UTILISATION = 1 << 10,
  SCOII_FIGURE_MEAN_ENTRIES = 1 << 11,
  SCOII_FIGURE_VISITS = 1 << 12, /* is given anyway */
  SCOII_FIGURE_ALL = (1 << 13) - 1,
} ScoiiFigure;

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
  ScoiiPercentiles percentiles, exit_percentiles;
  const char *by_label; /* or NULL */
  gboolean compare;
  guint figures; /* of ScoiiFigure. The others may come out as 0 */
} ScoiiRangeQuestion;

/* Lengths of time are milliseconds. What it points at lasts for the call only. */
typedef struct ScoiiRangeRow
{
  guint32 place;
  ScoiiWindow bucket;
  guint32 number;    /* the bucket's */
  const char *label; /* "" without by_label */
  guint64 fixes;
  guint32 objects, visits, visitors, entries, exits, peak, passers_by, returning;
  gint64 open, dwell, median_visit, p95_visit;
  double occupancy, density, utilisation, capture_rate;
  const guint32 *lengths; /* one more than the bounds, if there are any */
  const gint64 *percentiles, *exit_percentiles;
  gboolean suppressed;                  /* it is about too few objects, and has no figures */
  const struct ScoiiRangeRow *previous; /* with compare */
} ScoiiRangeRow;
