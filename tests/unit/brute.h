/* brute.h: the stop rule, written as docs/definitions.md states it, and walks to try it on. */
#pragma once

#include "timeline/timeline.h"

typedef struct
{
  ScoiiStop span;
  gint64 n_fixes;
} BruteRun;

/* @fixes are one object's, distinct and in order. Returns: (transfer full): its ScoiiStops. */
static inline GArray *
brute_stops (const ScoiiFix *fixes, gsize n, ScoiiSettings settings)
{
  GArray *stops = g_array_new (FALSE, FALSE, sizeof (ScoiiStop));
  g_autofree BruteRun *runs = g_new0 (BruteRun, n + 1);
  gsize n_runs = 0;

  for (gsize i = 0; i < n; i++)
    {
      gboolean followed = i + 1 < n && fixes[i + 1].time - fixes[i].time <= settings.max_gap;
      BruteRun *run = &runs[n_runs];

      if (run->n_fixes++ == 0)
        run->span.begin = fixes[i].time;
      run->span.cell = fixes[i].cell;
      run->span.end = fixes[i + (gsize)followed].time;
      run->span.ended = followed    ? SCOII_ENDED_MOVED
                        : i + 1 < n ? SCOII_ENDED_LOST
                                    : SCOII_ENDED_OPEN;
      n_runs += !followed || fixes[i + 1].cell != fixes[i].cell;
    }
  for (gsize first = 0, last; first < n_runs; first = last + 1)
    {
      ScoiiStop stop = runs[first].span;
      gint64 owed = 0;

      for (gsize at = last = first;
           owed < settings.jitter && runs[at].span.ended == SCOII_ENDED_MOVED;)
        {
          const BruteRun *run = &runs[++at];
          gint64 weight = MIN (run->span.end - run->span.begin, run->n_fixes * settings.jitter / 3);

          owed = run->span.cell == stop.cell ? MAX (0, owed - weight) : owed + weight;
          last = run->span.cell == stop.cell && owed == 0 ? at : last;
        }
      stop.end = runs[last].span.end;
      stop.ended = runs[last].span.ended;
      if (stop.cell != SCOII_OUTSIDE)
        g_array_append_val (stops, stop);
    }
  return stops;
}

/* Times are small numbers, so that every boundary is met often. */
static inline ScoiiSettings
brute_settings (GRand *rand)
{
  static const gint64 gaps[] = { 0, 3, 10, 10, 40 }, jitters[] = { 0, 1, 2, 4, 6, 6, 11, 30 };

  return (ScoiiSettings){ .max_gap = gaps[g_rand_int_range (rand, 0, G_N_ELEMENTS (gaps))],
                          jitters[g_rand_int_range (rand, 0, G_N_ELEMENTS (jitters))],
                          g_rand_int_range (rand, 0, 8) };
}

/* Sets the times and cells, from 0 to 3, of a walk with stays, walls, shared instants and silences.
 */
static inline void
brute_walk (GRand *rand, ScoiiFix *fixes, gsize n)
{
  const int restless = 1 << g_rand_int_range (rand, 0, 6), steady = g_rand_int_range (rand, 0, 3);
  gint64 time = g_rand_int_range (rand, -200, 200);
  guint32 cells[2] = { 1, 2 };

  for (gsize i = 0, side = 0; i < n; i++)
    {
      time += steady ? 2 : g_rand_int_range (rand, 0, 5);
      if (g_rand_int_range (rand, 0, steady == 2 ? 1000 : 40) == 0)
        time += g_rand_int_range (rand, 0, 60);
      side ^= g_rand_int_range (rand, 0, restless) == 0;
      if (g_rand_int_range (rand, 0, steady == 2 ? 500 : 20) == 0)
        cells[side] = (guint32)g_rand_int_range (rand, 0, 4);
      fixes[i] = (ScoiiFix){ .time = time, .cell = cells[side] };
    }
}
