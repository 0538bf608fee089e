/* geo.h: whole units, and distances in metres: straight for SCOII_METRES, and along great circles
 * for SCOII_LONLAT. */
#pragma once

#include <math.h>

#include "model/error.h"
#include "model/fix.h"
#include "model/limits.h"

#define SCOII_EARTH_RADIUS 6371008.8 /* metres */
#define SCOII_MAX_LONGITUDE 1800000000
#define SCOII_MAX_LATITUDE 900000000

typedef struct
{
  gint32 x, y;
} ScoiiPoint;

/* How a site's own numbers map to metres from its origin. @crs is "" if they are those already. */
typedef struct
{
  const char *crs;
  double origin_x, origin_y, metres_per_unit;
} ScoiiProjection;

#define SCOII_NO_PROJECTION ((ScoiiProjection){ "", 0, 0, 1 })

static inline void
scoii_projection_apply (const ScoiiProjection *projection, double *x, double *y)
{
  *x = (*x - projection->origin_x) * projection->metres_per_unit;
  *y = (*y - projection->origin_y) * projection->metres_per_unit;
}

/* Returns: the whole units in a metre, or in a degree. */
static inline double
scoii_geo_scale (ScoiiCoordinates coordinates)
{
  return coordinates == SCOII_LONLAT ? 1e7 : 1e3;
}

/* Returns: the box of every position allowed. */
static inline ScoiiBox
scoii_geo_extent (ScoiiCoordinates coordinates)
{
  gint32 x = coordinates == SCOII_LONLAT ? SCOII_MAX_LONGITUDE : SCOII_MAX_MILLIMETRES;
  gint32 y = coordinates == SCOII_LONLAT ? SCOII_MAX_LATITUDE : SCOII_MAX_MILLIMETRES;

  return (ScoiiBox){ -x, -y, x, y };
}

/* Rounds a position in metres or degrees to whole units.
 * Returns: FALSE if it is not finite, or is beyond the extent. */
static inline gboolean
scoii_geo_to_units (ScoiiCoordinates coordinates, double x, double y, ScoiiPoint *point)
{
  ScoiiBox extent = scoii_geo_extent (coordinates);

  x = rint (x * scoii_geo_scale (coordinates));
  y = rint (y * scoii_geo_scale (coordinates));
  if (!(fabs (x) <= extent.x1 && fabs (y) <= extent.y1))
    return FALSE;
  *point = (ScoiiPoint){ (gint32)x, (gint32)y };
  return TRUE;
}

/* As scoii_geo_to_units, but fails with SCOII_ERROR_INVALID and a message that names the limit. */
gboolean scoii_geo_read_point (ScoiiCoordinates coordinates, double x, double y, ScoiiPoint *point,
                               GError **error);

/* Returns: metres or degrees. */
static inline double
scoii_geo_from_units (ScoiiCoordinates coordinates, gint64 units)
{
  return (double)units / scoii_geo_scale (coordinates);
}

static inline gboolean
scoii_box_holds (ScoiiBox box, gint32 x, gint32 y)
{
  return (x >= box.x0) & (x <= box.x1) & (y >= box.y0) & (y <= box.y1);
}

static inline gboolean
scoii_box_meets (ScoiiBox a, ScoiiBox b)
{
  return a.x0 <= b.x1 && a.x1 >= b.x0 && a.y0 <= b.y1 && a.y1 >= b.y0;
}

static inline gboolean
scoii_box_contains (ScoiiBox outer, ScoiiBox inner)
{
  return outer.x0 <= inner.x0 && outer.x1 >= inner.x1 && outer.y0 <= inner.y0
         && outer.y1 >= inner.y1;
}

static inline ScoiiBox
scoii_box_union (ScoiiBox a, ScoiiBox b)
{
  return (ScoiiBox){ MIN (a.x0, b.x0), MIN (a.y0, b.y0), MAX (a.x1, b.x1), MAX (a.y1, b.y1) };
}

double scoii_geo_distance (ScoiiCoordinates coordinates, ScoiiPoint a, ScoiiPoint b);

/* Returns: at most scoii_geo_distance from @point to any position in @box, and nearly the least. */
double scoii_geo_distance_to_box (ScoiiCoordinates coordinates, ScoiiPoint point, ScoiiBox box);

/* The distance to the nearest point of the wall from @a to @b. In lon/lat it is measured on a flat
 * map centred on @point, which is good to a millimetre over the size of a room. */
double scoii_geo_distance_to_wall (ScoiiCoordinates coordinates, ScoiiPoint point, ScoiiPoint a,
                                   ScoiiPoint b);

/* Returns: the square metres between the wall from @a to @b and the line y = @base, all in units.
 * The sum around a ring is its area, with a sign. Take a @base near the ring, for precision. */
double scoii_geo_area_under (ScoiiCoordinates coordinates, double base, const double a[2],
                             const double b[2]);

/* Returns: a box that holds every position within @metres of @box. One that would cross the date
 * line or a pole spans all longitudes. */
ScoiiBox scoii_geo_grow (ScoiiCoordinates coordinates, ScoiiBox box, double metres);
