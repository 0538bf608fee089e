#include "api/convert.h"

gboolean
scoii_blame (GError **error, const char *field)
{
  g_prefix_error (error, "%s: ", field);
  return FALSE;
}

gboolean
scoii_read_time (const Google__Protobuf__Timestamp *message, const char *field, gint64 *time,
                 GError **error)
{
  return !message || scoii_timestamp_to_ms (message, time)
         || scoii_fail (error, SCOII_ERROR_INVALID, "%s: it is not a time in the years 1 to 9999",
                        field);
}

gboolean
scoii_read_duration (const Google__Protobuf__Duration *message, const char *field, gint64 *length,
                     GError **error)
{
  if (!message)
    return TRUE;
  if (message->seconds < 0 || message->nanos < 0 || message->nanos > 999999999
      || message->seconds > (SCOII_MAX_SETTING - message->nanos / 1000000) / 1000)
    return scoii_fail (error, SCOII_ERROR_INVALID, "%s: it is not a length from 0 to %d days",
                       field, (int)(SCOII_MAX_SETTING / SCOII_DAY));
  *length = message->seconds * 1000 + message->nanos / 1000000;
  return TRUE;
}

gboolean
scoii_read_window (const Scoii__V1__Window *message, const char *field, ScoiiWindow *window,
                   GError **error)
{
  *window = SCOII_ALL_TIME;
  if (!message)
    return TRUE;
  if (!scoii_read_time (message->begin, "begin", &window->from, error)
      || !scoii_read_time (message->end, "end", &window->to, error))
    return scoii_blame (error, field);
  return window->from < window->to
         || scoii_fail (error, SCOII_ERROR_INVALID, "%s: it must begin before it ends", field);
}

gboolean
scoii_read_settings (const Scoii__V1__Settings *message, const char *field, ScoiiSettings *settings,
                     GError **error)
{
  return !message
         || (scoii_read_duration (message->max_gap, "max_gap", &settings->max_gap, error)
             && scoii_read_duration (message->jitter, "jitter", &settings->jitter, error)
             && scoii_read_duration (message->min_dwell, "min_dwell", &settings->min_dwell, error))
         || scoii_blame (error, field);
}

static gboolean
read_ring (ScoiiArena *arena, const Scoii__V1__Ring *message, ScoiiCoordinates coordinates,
           ScoiiRing *ring, GError **error)
{
  ScoiiPoint *points = scoii_arena_array (arena, ScoiiPoint, message->n_xy / 2);

  if (message->n_xy % 2)
    return scoii_fail (error, SCOII_ERROR_INVALID, "a ring has an x without a y");
  ring->points = points;
  ring->n_points = (guint32)(message->n_xy / 2);
  for (gsize i = 0; i < ring->n_points; i++)
    if (!scoii_geo_read_point (coordinates, message->xy[2 * i], message->xy[2 * i + 1], &points[i],
                               error))
      return FALSE;
  return TRUE;
}

gboolean
scoii_read_shape (ScoiiArena *arena, Scoii__V1__Polygon *const *polygons, gsize n_polygons,
                  ScoiiCoordinates coordinates, const char *field, ScoiiShape *shape,
                  GError **error)
{
  gsize n_rings = 0;

  for (gsize i = 0; i < n_polygons; i++)
    n_rings += polygons[i]->n_rings;

  ScoiiRing *ring = scoii_arena_array (arena, ScoiiRing, n_rings);
  *shape = (ScoiiShape){ ring, (guint32)n_rings };
  for (gsize i = 0; i < n_polygons; i++)
    for (gsize j = 0; j < polygons[i]->n_rings; j++, ring++)
      {
        ring->hole = j > 0;
        if (!read_ring (arena, polygons[i]->rings[j], coordinates, ring, error))
          return scoii_blame (error, field);
      }
  return TRUE;
}

gboolean
scoii_read_coordinates (Scoii__V1__Coordinates message, ScoiiCoordinates *coordinates)
{
  if (message == SCOII__V1__COORDINATES__COORDINATES_UNSPECIFIED)
    return FALSE;
  *coordinates
      = message == SCOII__V1__COORDINATES__COORDINATES_LONLAT ? SCOII_LONLAT : SCOII_METRES;
  return TRUE;
}

Google__Protobuf__Timestamp *
scoii_make_time (ScoiiArena *arena, gint64 time)
{
  if (time <= SCOII_TIME_MIN || time >= SCOII_TIME_MAX)
    return NULL;

  Google__Protobuf__Timestamp *message = scoii_arena_array (arena, Google__Protobuf__Timestamp, 1);
  gint64 fraction = (time % 1000 + 1000) % 1000;

  *message = (Google__Protobuf__Timestamp)GOOGLE__PROTOBUF__TIMESTAMP__INIT;
  message->seconds = (time - fraction) / 1000;
  message->nanos = (gint32)fraction * 1000000;
  return message;
}

Google__Protobuf__Duration *
scoii_make_duration (ScoiiArena *arena, gint64 length)
{
  Google__Protobuf__Duration *message
      = scoii_arena_message (arena, &google__protobuf__duration__descriptor);

  message->seconds = length / 1000;
  message->nanos = (gint32)(length % 1000) * 1000000;
  return message;
}

Scoii__V1__Window *
scoii_make_window (ScoiiArena *arena, ScoiiWindow window)
{
  Scoii__V1__Window *message = scoii_arena_new (arena, window);

  message->begin = scoii_make_time (arena, window.from);
  message->end = scoii_make_time (arena, window.to);
  return message;
}

Scoii__V1__Settings *
scoii_make_settings (ScoiiArena *arena, ScoiiSettings settings)
{
  Scoii__V1__Settings *message = scoii_arena_new (arena, settings);

  if (settings.max_gap >= 0)
    message->max_gap = scoii_make_duration (arena, settings.max_gap);
  if (settings.jitter >= 0)
    message->jitter = scoii_make_duration (arena, settings.jitter);
  if (settings.min_dwell >= 0)
    message->min_dwell = scoii_make_duration (arena, settings.min_dwell);
  return message;
}

static Scoii__V1__Ring *
make_ring (ScoiiArena *arena, const ScoiiRing *ring, ScoiiCoordinates coordinates)
{
  Scoii__V1__Ring *message = scoii_arena_new (arena, ring);

  message->xy = scoii_arena_array (arena, double, 2 * (gsize)ring->n_points);
  for (guint32 i = 0; i < ring->n_points; i++)
    {
      message->xy[message->n_xy++] = scoii_geo_from_units (coordinates, ring->points[i].x);
      message->xy[message->n_xy++] = scoii_geo_from_units (coordinates, ring->points[i].y);
    }
  return message;
}

Scoii__V1__Polygon **
scoii_make_polygons (ScoiiArena *arena, ScoiiShape shape, ScoiiCoordinates coordinates,
                     gsize *n_polygons)
{
  Scoii__V1__Polygon **polygons = scoii_arena_array (arena, Scoii__V1__Polygon *, shape.n_rings);
  Scoii__V1__Ring **rings = scoii_arena_array (arena, Scoii__V1__Ring *, shape.n_rings);

  *n_polygons = 0;
  for (guint32 i = 0; i < shape.n_rings; i++)
    {
      if (!shape.rings[i].hole)
        {
          polygons[*n_polygons] = scoii_arena_new (arena, polygon);
          polygons[(*n_polygons)++]->rings = &rings[i];
        }
      rings[i] = make_ring (arena, &shape.rings[i], coordinates);
      polygons[*n_polygons - 1]->n_rings++;
    }
  return polygons;
}

Scoii__V1__Coordinates
scoii_make_coordinates (ScoiiCoordinates coordinates)
{
  return coordinates == SCOII_LONLAT ? SCOII__V1__COORDINATES__COORDINATES_LONLAT
                                     : SCOII__V1__COORDINATES__COORDINATES_METRES;
}

Scoii__V1__Label *
scoii_make_label (ScoiiArena *arena, const char *object, const ScoiiLabel *label)
{
  Scoii__V1__Label *message = scoii_arena_new (arena, label);

  message->object = (char *)object;
  message->key = (char *)label->key;
  message->value = (char *)label->value;
  if (label->window.from > SCOII_TIME_MIN || label->window.to < SCOII_TIME_MAX)
    message->window = scoii_make_window (arena, label->window);
  return message;
}
