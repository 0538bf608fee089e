/* meter.h: turns the lists of a lot's visits into the figures of its slots. */
#pragma once

#include "query/range/counts.h"
#include "query/range/row.h"
#include "query/range/visits.h"

/* What a slot's visits come to, as in a ScoiiRangeRow. */
typedef struct
{
  guint32 visits, visitors, entries, exits, peak, leavers, returning;
  guint32 near_visitors; /* the visitors who are also among the slot's near objects */
  gint64 dwell, busy, median_visit, p95_visit;
  gint64 percentiles[]; /* of the visits, then of the exits, and then the histogram of guint32 */
} ScoiiMeasured;

/* Returns: the size of a ScoiiMeasured with all that @question asks for. */
static inline gsize
scoii_measured_get_size (const ScoiiRangeQuestion *question)
{
  return sizeof (ScoiiMeasured)
         + sizeof (gint64)
               * (question->percentiles.n + question->exit_percentiles.n
                  + (question->n_length_bounds ? question->n_length_bounds / 2 + 1 : 0));
}

static inline guint32 *
scoii_measured_get_histogram (ScoiiMeasured *measured, const ScoiiRangeQuestion *question)
{
  return (guint32 *)(measured->percentiles + question->percentiles.n
                     + question->exit_percentiles.n);
}

/* @table has one for each slot. A series' are together, since one hand writes them all. */
static inline ScoiiMeasured *
scoii_measured_find (gpointer table, const ScoiiRangeQuestion *question, const ScoiiLot *lot,
                     guint32 bucket, guint32 series)
{
  return (gpointer)((guint8 *)table
                    + ((gsize)series * (lot->end - lot->start) + bucket - lot->start)
                          * scoii_measured_get_size (question));
}

/* One hand's. Set the members above the gap, and zero the rest. */
typedef struct
{
  ScoiiQuery *query;
  const ScoiiRangeQuestion *question;
  const ScoiiVisits *visits;
  const ScoiiCounts *counts; /* read only if passers-by are asked for */
  gpointer table;            /* of zeroed ScoiiMeasured */

  guint32 series, bucket, end_bucket;
  gboolean begun; /* @figures are those of the bucket */
  ScoiiVisitFigures figures;
  ScoiiVisitVector carried; /* the visits that go on into the next bucket */
  ScoiiSorter lengths;      /* of its visits and its exits, if they are too many for @figures */
  gsize charged;
} ScoiiMeter;

void scoii_meter_begin (ScoiiMeter *meter, guint32 list);
/* Takes the list's next visits, in the order of their begins. */
void scoii_meter_add (ScoiiMeter *meter, const ScoiiVisit *visits, gsize n_visits);
void scoii_meter_end (ScoiiMeter *meter);
void scoii_meter_clear (ScoiiMeter *meter);
