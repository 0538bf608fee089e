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

static gboolean
read_placing (const Scoii__V1__Settings *message, ScoiiSettings *settings, GError **error)
{
  if (message->accuracy_case == SCOII__V1__SETTINGS__ACCURACY_ACCURACY_AUTO)
    {
      if (!message->accuracy_auto)
        return scoii_fail (error, SCOII_ERROR_INVALID,
                           "accuracy_auto: in place of false, give accuracy_m");
      settings->accuracy = SCOII_ACCURACY_AUTO;
    }
  else if (message->accuracy_case)
    {
      if (!(message->accuracy_m >= 0 && message->accuracy_m * 100 <= SCOII_MAX_ACCURACY))
        return scoii_fail (error, SCOII_ERROR_INVALID, "accuracy_m: it must be from 0 to %d",
                           SCOII_MAX_ACCURACY / 100);
      settings->accuracy = scoii_centimetres (message->accuracy_m);
    }
  if (message->inside_bias_given_case)
    {
      if (!(message->inside_bias >= 0 && message->inside_bias <= 1))
        return scoii_fail (error, SCOII_ERROR_INVALID, "inside_bias: it must be from 0 to 1");
      settings->inside_bias = lrint (message->inside_bias * 100);
    }
  return scoii_read_duration (message->delay, "delay", &settings->delay, error)
         && (settings->delay <= SCOII_MAX_DELAY
             || scoii_fail (error, SCOII_ERROR_INVALID, "delay: the limit is an hour"));
}

gboolean
scoii_read_settings (const Scoii__V1__Settings *message, const char *field, ScoiiSettings *settings,
                     GError **error)
{
  return !message
         || (scoii_read_duration (message->max_gap, "max_gap", &settings->max_gap, error)
             && scoii_read_duration (message->jitter, "jitter", &settings->jitter, error)
             && scoii_read_duration (message->min_dwell, "min_dwell", &settings->min_dwell, error)
             && read_placing (message, settings, error))
         || scoii_blame (error, field);
}

gboolean
scoii_read_point (const ScoiiSiteConfig *site, double x, double y, ScoiiPoint *point,
                  GError **error)
{
  scoii_projection_apply (&site->projection, &x, &y);
  return scoii_geo_read_point (site->coordinates, x, y, point, error);
}

void
scoii_make_point (const ScoiiSiteConfig *site, gint32 x_units, gint32 y_units, double *x, double *y)
{
  const ScoiiProjection *projection = &site->projection;

  *x = projection->origin_x
       + scoii_geo_from_units (site->coordinates, x_units) / projection->metres_per_unit;
  *y = projection->origin_y
       + scoii_geo_from_units (site->coordinates, y_units) / projection->metres_per_unit;
}

void
scoii_read_projection (const Scoii__V1__Projection *message, ScoiiProjection *projection)
{
  if (message)
    *projection = (ScoiiProjection){ message->crs, message->origin_x, message->origin_y,
                                     message->metres_per_unit };
}

Scoii__V1__Projection *
scoii_make_projection (ScoiiArena *arena, const ScoiiProjection *projection)
{
  if (!*projection->crs)
    return NULL;

  Scoii__V1__Projection *message = scoii_arena_new (arena, projection);
  message->crs = (char *)projection->crs;
  message->origin_x = projection->origin_x;
  message->origin_y = projection->origin_y;
  message->metres_per_unit = projection->metres_per_unit;
  return message;
}

static gboolean
read_ring (ScoiiArena *arena, const Scoii__V1__Ring *message, const ScoiiSiteConfig *site,
           ScoiiRing *ring, GError **error)
{
  ScoiiPoint *points = scoii_arena_array (arena, ScoiiPoint, message->n_xy / 2);

  if (message->n_xy % 2)
    return scoii_fail (error, SCOII_ERROR_INVALID, "a ring has an x without a y");
  ring->points = points;
  ring->n_points = (guint32)(message->n_xy / 2);
  for (gsize i = 0; i < ring->n_points; i++)
    if (!scoii_read_point (site, message->xy[2 * i], message->xy[2 * i + 1], &points[i], error))
      return FALSE;
  return TRUE;
}

gboolean
scoii_read_shape (ScoiiArena *arena, Scoii__V1__Polygon *const *polygons, gsize n_polygons,
                  const ScoiiSiteConfig *site, const char *field, ScoiiShape *shape, GError **error)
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
        if (!read_ring (arena, polygons[i]->rings[j], site, ring, error))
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
  if (settings.delay >= 0)
    message->delay = scoii_make_duration (arena, settings.delay);
  if (settings.accuracy == SCOII_ACCURACY_AUTO)
    {
      message->accuracy_case = SCOII__V1__SETTINGS__ACCURACY_ACCURACY_AUTO;
      message->accuracy_auto = TRUE;
    }
  else if (settings.accuracy >= 0)
    {
      message->accuracy_case = SCOII__V1__SETTINGS__ACCURACY_ACCURACY_M;
      message->accuracy_m = (double)settings.accuracy / 100;
    }
  if (settings.inside_bias >= 0)
    {
      message->inside_bias_given_case = SCOII__V1__SETTINGS__INSIDE_BIAS_GIVEN_INSIDE_BIAS;
      message->inside_bias = (double)settings.inside_bias / 100;
    }
  return message;
}

static Scoii__V1__Ring *
make_ring (ScoiiArena *arena, const ScoiiRing *ring, const ScoiiSiteConfig *site)
{
  Scoii__V1__Ring *message = scoii_arena_new (arena, ring);

  message->xy = scoii_arena_array (arena, double, 2 * (gsize)ring->n_points);
  message->n_xy = 2 * (gsize)ring->n_points;
  for (gsize i = 0; i < ring->n_points; i++)
    scoii_make_point (site, ring->points[i].x, ring->points[i].y, &message->xy[2 * i],
                      &message->xy[2 * i + 1]);
  return message;
}

Scoii__V1__Polygon **
scoii_make_polygons (ScoiiArena *arena, ScoiiShape shape, const ScoiiSiteConfig *site,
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
      rings[i] = make_ring (arena, &shape.rings[i], site);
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
