/* convert.h: between the API's messages and the model's values.
 *
 * A reader leaves its result alone if the message is absent, and fails with SCOII_ERROR_INVALID and
 * a message that begins with @field. A maker returns a message in @arena. */
#pragma once

#include "journal/snapshot.h"
#include "plan/shape.h"
#include "rpc/arena.h"
#include "scoii/v1/service.pb-c.h"

/* Returns: FALSE if @message is not a valid Timestamp. */
static inline gboolean
scoii_timestamp_to_ms (const Google__Protobuf__Timestamp *message, gint64 *time)
{
  /* The years 1 to 9999. */
  if (message->seconds < -62135596800 || message->seconds > 253402300799 || message->nanos < 0
      || message->nanos > 999999999)
    return FALSE;
  *time = message->seconds * 1000 + message->nanos / 1000000;
  return TRUE;
}

static inline double
scoii_seconds (gint64 milliseconds)
{
  return (double)milliseconds / 1000;
}

/* Rounds a length in metres that is not negative. Only 0 becomes 0, which has its own meaning. */
static inline guint32
scoii_centimetres (double metres)
{
  return metres > 0 ? (guint32)CLAMP (rint (metres * 100), 1, SCOII_MAX_ACCURACY) : 0;
}

/* Puts "@field: " before @error's message. Returns: FALSE. */
gboolean scoii_blame (GError **error, const char *field);

gboolean scoii_read_time (const Google__Protobuf__Timestamp *message, const char *field,
                          gint64 *time, GError **error);
/* From 0 to SCOII_MAX_SETTING. */
gboolean scoii_read_duration (const Google__Protobuf__Duration *message, const char *field,
                              gint64 *length, GError **error);
/* Always sets @window: a missing bound is SCOII_TIME_MIN or SCOII_TIME_MAX. */
gboolean scoii_read_window (const Scoii__V1__Window *message, const char *field,
                            ScoiiWindow *window, GError **error);
/* Sets only the members that are given. */
gboolean scoii_read_settings (const Scoii__V1__Settings *message, const char *field,
                              ScoiiSettings *settings, GError **error);
/* Between the site's own numbers and whole units. */
gboolean scoii_read_point (const ScoiiSiteConfig *site, double x, double y, ScoiiPoint *point,
                           GError **error);
void scoii_make_point (const ScoiiSiteConfig *site, gint32 x_units, gint32 y_units, double *x,
                       double *y);
/* Each borrows the crs from the other. */
void scoii_read_projection (const Scoii__V1__Projection *message, ScoiiProjection *projection);
Scoii__V1__Projection *scoii_make_projection (ScoiiArena *arena, const ScoiiProjection *projection);
/* Rounds to whole units. The shape lives in @arena. */
gboolean scoii_read_shape (ScoiiArena *arena, Scoii__V1__Polygon *const *polygons, gsize n_polygons,
                           const ScoiiSiteConfig *site, const char *field, ScoiiShape *shape,
                           GError **error);
/* Returns: FALSE if @message is unspecified. */
gboolean scoii_read_coordinates (Scoii__V1__Coordinates message, ScoiiCoordinates *coordinates);

/* Returns: (nullable): NULL for SCOII_TIME_MIN and SCOII_TIME_MAX. */
Google__Protobuf__Timestamp *scoii_make_time (ScoiiArena *arena, gint64 time);
Google__Protobuf__Duration *scoii_make_duration (ScoiiArena *arena, gint64 length);
Scoii__V1__Window *scoii_make_window (ScoiiArena *arena, ScoiiWindow window);
/* A negative member is left out. */
Scoii__V1__Settings *scoii_make_settings (ScoiiArena *arena, ScoiiSettings settings);
Scoii__V1__Polygon **scoii_make_polygons (ScoiiArena *arena, ScoiiShape shape,
                                          const ScoiiSiteConfig *site, gsize *n_polygons);
Scoii__V1__Coordinates scoii_make_coordinates (ScoiiCoordinates coordinates);
/* The message borrows its strings. */
Scoii__V1__Label *scoii_make_label (ScoiiArena *arena, const char *object, const ScoiiLabel *label);
