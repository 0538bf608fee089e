#include "model/geo.h"

#define RADIANS_PER_UNIT (G_PI / SCOII_MAX_LONGITUDE)
#define METRES_PER_UNIT (SCOII_EARTH_RADIUS * RADIANS_PER_UNIT) /* along a meridian */
#define FULL_TURN ((gint64)2 * SCOII_MAX_LONGITUDE)

gboolean
scoii_geo_read_point (ScoiiCoordinates coordinates, double x, double y, ScoiiPoint *point,
                      GError **error)
{
  if (scoii_geo_to_units (coordinates, x, y, point))
    return TRUE;
  if (!isfinite (x) || !isfinite (y))
    return scoii_fail (error, SCOII_ERROR_INVALID, "%g, %g is not a position", x, y);
  return scoii_fail (error, SCOII_ERROR_INVALID, "%.10g, %.10g is %s", x, y,
                     coordinates == SCOII_LONLAT
                         ? "beyond 180 degrees of longitude or 90 of latitude"
                         : "more than 2,000 km from the origin");
}

/* Returns: how far east @to lies from @from, the short way round. */
static double
longitude_step (gint32 from, gint32 to)
{
  gint64 step = (gint64)to - from;

  if (ABS (step) > SCOII_MAX_LONGITUDE)
    step += step > 0 ? -FULL_TURN : FULL_TURN;
  return (double)step;
}

/* Exactly 0 at a pole, so that all longitudes are one place there. */
static double
cos_latitude (double y)
{
  return sin ((SCOII_MAX_LATITUDE - fabs (y)) * RADIANS_PER_UNIT);
}

static double
great_circle (double step, double y0, double y1)
{
  double north = sin ((y1 - y0) * (RADIANS_PER_UNIT / 2));
  double east = sin (step * (RADIANS_PER_UNIT / 2));
  double haversine = north * north + cos_latitude (y0) * cos_latitude (y1) * east * east;

  return 2 * SCOII_EARTH_RADIUS * asin (sqrt (MIN (haversine, 1)));
}

double
scoii_geo_distance (ScoiiCoordinates coordinates, ScoiiPoint a, ScoiiPoint b)
{
  double dx = (double)b.x - a.x, dy = (double)b.y - a.y;

  if (coordinates == SCOII_LONLAT)
    return great_circle (longitude_step (a.x, b.x), a.y, b.y);
  return sqrt (dx * dx + dy * dy) / scoii_geo_scale (SCOII_METRES);
}

double
scoii_geo_distance_to_box (ScoiiCoordinates coordinates, ScoiiPoint point, ScoiiBox box)
{
  ScoiiPoint nearest = { CLAMP (point.x, box.x0, box.x1), CLAMP (point.y, box.y0, box.y1) };

  if (coordinates == SCOII_METRES || nearest.x == point.x)
    return scoii_geo_distance (coordinates, point, nearest);

  /* The nearer meridian of the box comes closest at the latitude @foot, or else at a corner. */
  double step
      = fmin (fabs (longitude_step (point.x, box.x0)), fabs (longitude_step (point.x, box.x1)));
  double foot = atan2 (sin (point.y * RADIANS_PER_UNIT),
                       cos_latitude (point.y) * cos (step * RADIANS_PER_UNIT))
                / RADIANS_PER_UNIT;
  double least = foot > box.y0 && foot < box.y1 ? great_circle (step, point.y, foot)
                                                : fmin (great_circle (step, point.y, box.y0),
                                                        great_circle (step, point.y, box.y1));

  /* Less by more than rounding can add, at the antipodes or at no distance at all. */
  return fmax (least * (1 - 1e-7) - 1e-6, 0);
}

double
scoii_geo_distance_to_wall (ScoiiCoordinates coordinates, ScoiiPoint point, ScoiiPoint a,
                            ScoiiPoint b)
{
  gboolean lonlat = coordinates == SCOII_LONLAT;
  double squeeze = lonlat ? cos_latitude (point.y) : 1;
  double ax = squeeze * (lonlat ? longitude_step (point.x, a.x) : (double)a.x - point.x);
  double ay = (double)a.y - point.y;
  double dx = squeeze * ((double)b.x - a.x), dy = (double)b.y - a.y;
  double along = -(ax * dx + ay * dy), length2 = dx * dx + dy * dy, units;

  if (along <= 0)
    units = sqrt (ax * ax + ay * ay);
  else if (along >= length2)
    units = sqrt ((ax + dx) * (ax + dx) + (ay + dy) * (ay + dy));
  else
    units = fabs (ax * dy - ay * dx) / sqrt (length2);
  return lonlat ? units * METRES_PER_UNIT : units / scoii_geo_scale (SCOII_METRES);
}

double
scoii_geo_area_under (ScoiiCoordinates coordinates, double base, const double a[2],
                      const double b[2])
{
  double width = b[0] - a[0], middle = (a[1] + b[1]) / 2;

  if (coordinates == SCOII_METRES)
    return width * (middle - base) / 1e6;

  /* A zone's area goes with the sine of the latitude, and this is its mean along the wall. */
  double half = (b[1] - a[1]) * (RADIANS_PER_UNIT / 2);
  double mean = sin (middle * RADIANS_PER_UNIT) * (half != 0 ? sin (half) / half : 1);

  return width * METRES_PER_UNIT * SCOII_EARTH_RADIUS * (mean - sin (base * RADIANS_PER_UNIT));
}

ScoiiBox
scoii_geo_grow (ScoiiCoordinates coordinates, ScoiiBox box, double metres)
{
  ScoiiBox extent = scoii_geo_extent (coordinates);
  double dy = metres * scoii_geo_scale (SCOII_METRES), dx = dy;

  if (box.x0 > box.x1)
    return box;
  if (coordinates == SCOII_LONLAT)
    {
      double polemost = fmax (fabs ((double)box.y0), fabs ((double)box.y1));

      /* Near the antipodes, rounding can shorten a distance by a few parts in a billion. */
      dy = metres * (1 + 1e-7) / METRES_PER_UNIT;
      dx = polemost + dy + 1 >= SCOII_MAX_LATITUDE
               ? INFINITY
               : asin (sin (dy * RADIANS_PER_UNIT) / cos_latitude (polemost)) / RADIANS_PER_UNIT;
      if (box.x0 - dx <= extent.x0 || box.x1 + dx >= extent.x1)
        dx = INFINITY;
    }
  return (ScoiiBox){ (gint32)fmax (floor (box.x0 - dx), extent.x0),
                     (gint32)fmax (floor (box.y0 - dy), extent.y0),
                     (gint32)fmin (ceil (box.x1 + dx), extent.x1),
                     (gint32)fmin (ceil (box.y1 + dy), extent.y1) };
}
