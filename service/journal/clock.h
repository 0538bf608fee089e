/* clock.h: the time, and how far it can be trusted.
 *
 * A wall clock may be wrong by any amount, and deleting by it would destroy data. A steady clock
 * only tells how much time has passed, but is not wrong. So the store keeps readings of the wall
 * clock from the last 25 hours of running, and each is carried forward by the steady time since. If
 * the clock is never wrong for more than a day, one of them was right, and the earliest is not
 * after the true time. Time during which no server ran is not counted, which errs towards keeping
 * data. */
#pragma once

#include "model/limits.h"

/* One or more readings of the wall clock, taken @age before the newest. @earliest and @latest are
 * the least and the greatest of them, carried forward to the moment of the newest. */
typedef struct
{
  gint64 age, earliest, latest;
} ScoiiReading;

/* It starts as zeros. Any thread may read it, while one at a time gives it readings. */
typedef struct
{
  /* Both give milliseconds. They are NULL but in a simulation. */
  gint64 (*wall) (void), (*steady) (void);

  _Atomic gboolean has_readings, proven; /* they go back more than a day */
  _Atomic gint64 earliest, latest;       /* add the steady time to get the time now */
} ScoiiClock;

static inline gint64
scoii_clock_now (const ScoiiClock *clock)
{
  return clock->wall ? clock->wall () : g_get_real_time () / 1000;
}

static inline gint64
scoii_clock_get_steady (const ScoiiClock *clock)
{
  return clock->steady ? clock->steady () : g_get_monotonic_time () / 1000;
}

/* The earliest and the latest that the time may really be. */
gint64 scoii_clock_get_earliest (const ScoiiClock *clock);
gint64 scoii_clock_get_latest (const ScoiiClock *clock);

/* Adds a reading of @now, taken @elapsed after the last, to @readings, which are oldest first. */
void scoii_readings_add (GArray *readings, gint64 now, gint64 elapsed);

/* The newest of @readings was taken at the steady time @steady, or before. */
void scoii_clock_set_readings (ScoiiClock *clock, const GArray *readings, gint64 steady);

/* How often a reading is added. */
#define SCOII_READING_EVERY (10 * SCOII_MINUTE)
