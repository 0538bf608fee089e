#include "query/objects.h"

#include "model/calendar.h"
#include "query/stops.h"

#define MAX_VISITED 100

typedef struct
{
  ScoiiQuery *query;
  GTimeZone *zone;
  ScoiiSightingFunc visit;
  gpointer user_data;
  ScoiiChoice steps[MAX_VISITED];
  gsize n_steps, n_taken;
  ScoiiSighting sighting;
  gint64 day_end;
} Objects;

static gboolean
take_step (G_GNUC_UNUSED const ScoiiObject *object, const ScoiiStop *visit, gpointer data)
{
  Objects *objects = data;

  objects->n_taken += objects->steps[objects->n_taken].ranks[visit->cell] != 0;
  return objects->n_taken < objects->n_steps;
}

static gboolean
add_fixes (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  Objects *objects = data;
  ScoiiSighting *sighting = &objects->sighting;
  const gint64 max_gap = objects->query->settings.max_gap;
  gint64 last = sighting->last_seen, present = 0;

  if (!sighting->fixes)
    sighting->first_seen = last = fixes->time;
  for (const ScoiiFix *fix = fixes; fix < fixes + n_fixes; last = fix++->time)
    {
      present += fix->time - last <= max_gap ? fix->time - last : 0;
      if (G_LIKELY (fix->time < objects->day_end))
        continue;
      sighting->days_seen++;
      objects->day_end = scoii_calendar_day_begin (
          objects->zone, scoii_calendar_day (objects->zone, fix->time) + 1);
    }
  sighting->last_seen = last;
  sighting->present += present;
  sighting->fixes += n_fixes;
  return TRUE;
}

static gboolean
give_object (const ScoiiObject *object, gpointer data)
{
  Objects *objects = data;
  ScoiiQuery *query = objects->query;

  objects->n_taken = 0;
  if (objects->n_steps)
    scoii_stops_of (query, object, query->window, query->settings.min_dwell, take_step, objects);
  if (!*object->name || objects->n_taken < objects->n_steps)
    return TRUE;

  objects->sighting = (ScoiiSighting){ .object = object->name };
  objects->day_end = SCOII_TIME_MIN;
  scoii_object_read (query->scan, object, query->window, FALSE, add_fixes, objects);
  if (!objects->sighting.fixes || objects->visit (&objects->sighting, objects->user_data))
    return TRUE;
  scoii_query_suspend (query, &(ScoiiPosition){ .texts = { object->name } });
  return FALSE;
}

gboolean
scoii_query_objects (ScoiiQuery *query, ScoiiTexts visited, ScoiiSightingFunc visit,
                     gpointer user_data, GError **error)
{
  Objects objects = {
    query, scoii_snapshot_get_zone (query->snapshot), visit, user_data, .n_steps = visited.n,
  };

  if (visited.n > MAX_VISITED)
    return scoii_fail (error, SCOII_ERROR_INVALID, "visited: the limit is %d cells", MAX_VISITED);
  for (gsize i = 0; i < visited.n; i++)
    if (!scoii_query_choose (query, (ScoiiTexts){ &visited.items[i], 1 }, &objects.steps[i], error))
      return FALSE;
  scoii_scan_each_object (query->scan, query->window, query->position.texts[0], give_object,
                          &objects);
  return scoii_scan_finish (query->scan, error);
}
