/* lot.h: some buckets of some places, which are counted at one time. A slot is one bucket of one
 * series, and a series is one place and one value of the split. */
#pragma once

#include "query/scans/schedule.h"
#include "query/scans/split.h"

typedef struct
{
  ScoiiQuery *query;
  const ScoiiChoice *choice;
  const ScoiiSchedule *schedule; /* narrowed to the buckets */
  ScoiiSplit *split;             /* or NULL */
  guint32 n_values;              /* 1 without a split */
  guint32 start, end;            /* the buckets */
} ScoiiLot;

static inline ScoiiWindow
scoii_lot_get_window (const ScoiiLot *lot)
{
  return scoii_schedule_get_window (lot->schedule, lot->start, lot->end);
}

/* Returns: the series of @object at @time in the place of @rank. It holds at least until *@until
 * (optional). */
static inline guint32
scoii_lot_get_series (const ScoiiLot *lot, guint32 rank, const ScoiiObject *object, gint64 time,
                      gint64 *until)
{
  if (lot->split && !object->nameless)
    return (rank - 1) * lot->n_values + scoii_split_get (lot->split, object, time, until);
  if (until)
    *until = SCOII_TIME_MAX;
  return (rank - 1) * lot->n_values + object->class;
}

static inline guint32
scoii_lot_get_slot (const ScoiiLot *lot, guint32 bucket, guint32 series)
{
  return (bucket - lot->start) * lot->choice->n_places * lot->n_values + series;
}

static inline guint32
scoii_lot_count_slots (const ScoiiLot *lot)
{
  return scoii_lot_get_slot (lot, lot->end, 0);
}

/* Visits are gathered in lists. Each series has one, through which it moves from bucket to bucket.
 * Weekly buckets do not follow one another, so there it has one for each bucket. */
static inline guint32
scoii_lot_count_series_lists (const ScoiiLot *lot)
{
  return lot->schedule->weekly ? lot->end - lot->start : 1;
}

/* Returns: the first list of the place with the index @place, which may be one past the last. */
static inline guint32
scoii_lot_get_list (const ScoiiLot *lot, guint32 place)
{
  return place * lot->n_values * scoii_lot_count_series_lists (lot);
}
