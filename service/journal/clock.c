#include "journal/clock.h"

#include "model/fix.h"

#define PROVEN_AFTER (25 * SCOII_HOUR)

gint64
scoii_clock_get_earliest (const ScoiiClock *clock)
{
  const gint64 now = scoii_clock_now (clock);

  return clock->has_readings ? MIN (now, scoii_clock_get_steady (clock) + clock->earliest) : now;
}

gint64
scoii_clock_get_latest (const ScoiiClock *clock)
{
  const gint64 now = scoii_clock_now (clock);

  return clock->has_readings ? MAX (now, scoii_clock_get_steady (clock) + clock->latest) : now;
}

void
scoii_readings_add (GArray *readings, gint64 now, gint64 elapsed)
{
  ScoiiReading *list = (ScoiiReading *)readings->data, new = { 0, now, now };
  guint n = readings->len, n_spent = 0;

  for (guint i = 0; i < n; i++)
    list[i] = (ScoiiReading){ list[i].age + elapsed, list[i].earliest + elapsed,
                              list[i].latest + elapsed };
  /* Readings that come close together, as at restarts, share an item, so that the list stays short.
   */
  if (n > 1 && list[n - 2].age < SCOII_READING_EVERY)
    {
      n--;
      new = (ScoiiReading){ 0, MIN (now, list[n].earliest), MAX (now, list[n].latest) };
    }
  g_array_append_val (g_array_set_size (readings, n), new);
  while (n_spent < n && g_array_index (readings, ScoiiReading, n_spent + 1).age >= PROVEN_AFTER)
    n_spent++;
  g_array_remove_range (readings, 0, n_spent);
}

void
scoii_clock_set_readings (ScoiiClock *clock, const GArray *readings, gint64 steady)
{
  const ScoiiReading *list = (const ScoiiReading *)readings->data;
  gint64 earliest = SCOII_TIME_MAX, latest = SCOII_TIME_MIN;

  if (readings->len == 0)
    return;
  for (guint i = 0; i < readings->len; i++)
    {
      earliest = MIN (earliest, list[i].earliest);
      latest = MAX (latest, list[i].latest);
    }
  clock->earliest = earliest - steady;
  clock->latest = latest - steady;
  clock->has_readings = TRUE;
  clock->proven = list[0].age >= PROVEN_AFTER;
}
