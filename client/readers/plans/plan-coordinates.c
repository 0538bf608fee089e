/* Whether a plan is in metres or degrees. */
#include "readers/plans/plan-private.h"

#include <math.h>
#include <string.h>

#include "readers/number.h"

#define METRES SCOII__V1__COORDINATES__COORDINATES_METRES
#define LONLAT SCOII__V1__COORDINATES__COORDINATES_LONLAT
#define UNSETTLED SCOII__V1__COORDINATES__COORDINATES_UNSPECIFIED

#define SMALLEST_ROOM_M 0.1
#define FURTHEST_M 2e6
#define MERCATOR_RADIUS_M 6378137.0

typedef enum
{
  CRS_NONE,
  CRS_DEGREES,
  CRS_WEB_MERCATOR,
  CRS_PLANE,
} Crs;

static Crs
classify_crs (const char *name)
{
  if (!name)
    return CRS_NONE;
  if (g_regex_match_simple ("(CRS:?8[34]|WGS ?84|(^|[:/])4\\d{3})$", name, G_REGEX_CASELESS, 0))
    return CRS_DEGREES;
  if (g_regex_match_simple ("(^|[:/])(3857|900913|102100)$", name, 0, 0))
    return CRS_WEB_MERCATOR;
  return CRS_PLANE;
}

static void
from_web_mercator (double *xy, G_GNUC_UNUSED gpointer user_data)
{
  xy[0] = xy[0] / MERCATOR_RADIUS_M * 180 / G_PI;
  xy[1] = atan (sinh (xy[1] / MERCATOR_RADIUS_M)) * 180 / G_PI;
}

static void
to_metres (double *xy, gpointer user_data)
{
  const ScoiiScale *scale = user_data;

  xy[0] = xy[0] * scale->factor / 1000;
  xy[1] = xy[1] * scale->factor / 1000;
}

static void
move_vertices (ScoiiPlanFile *plan, void (*move) (double *xy, gpointer user_data),
               gpointer user_data)
{
  for (guint i = 0; i < plan->cells->len; i++)
    scoii_drawn_cell_each_vertex (plan->cells->pdata[i], move, user_data);
}

typedef struct
{
  double reach_x, reach_y; /* from the origin */
  double widest;           /* the largest side of any cell's box */
} Size;

static Size
measure (const ScoiiPlanFile *plan)
{
  Size size = { 0 };

  for (guint i = 0; i < plan->cells->len; i++)
    {
      ScoiiBounds b = SCOII_NO_BOUNDS;

      scoii_drawn_cell_measure (plan->cells->pdata[i], &b);
      size = (Size){ fmax (size.reach_x, fmax (-b.x0, b.x1)),
                     fmax (size.reach_y, fmax (-b.y0, b.y1)),
                     fmax (size.widest, fmax (b.x1 - b.x0, b.y1 - b.y0)) };
    }
  return size;
}

static gboolean
fits_degrees (Size size)
{
  return size.reach_x <= 180 && size.reach_y <= 90;
}

/* GIS tools write a crs of degrees on any drawing, so it counts for less than the numbers do. */
static Scoii__V1__Coordinates
infer (const ScoiiPlanReader *reader, Crs crs, Size size, Scoii__V1__Coordinates site)
{
  if (reader->options->units)
    return METRES;
  if (size.widest < SMALLEST_ROOM_M && size.widest > 0 && size.reach_x <= 180
      && size.reach_y <= 180)
    return LONLAT;
  if (!fits_degrees (size) || crs == CRS_PLANE)
    return site == LONLAT ? UNSETTLED : METRES;
  if (crs != CRS_NONE || reader->lonlat_format)
    return site == METRES ? UNSETTLED : LONLAT;
  return site;
}

static gboolean
parse_coordinates (const char *text, Scoii__V1__Coordinates *coordinates, GError **error)
{
  if (!text)
    *coordinates = UNSETTLED;
  else if (g_ascii_strcasecmp (text, "metres") == 0 || g_ascii_strcasecmp (text, "meters") == 0)
    *coordinates = METRES;
  else if (g_ascii_strcasecmp (text, "lonlat") == 0)
    *coordinates = LONLAT;
  else
    return scoii_refuse (error, "--coordinates: \"%s\" is not metres or lonlat", text);
  return TRUE;
}

static gboolean
check_size (const ScoiiPlanFile *plan, Scoii__V1__Coordinates site, GError **error)
{
  Size size = measure (plan);

  if (plan->coordinates == UNSETTLED && site == UNSETTLED)
    return scoii_refuse (error, "the plan could be in metres or in degrees; give --coordinates "
                                "metres or --coordinates lonlat");
  if (plan->coordinates == UNSETTLED)
    return scoii_refuse (error,
                         "the site is in %s, but the plan seems not to be; give --coordinates "
                         "metres or --coordinates lonlat to say what the plan is in",
                         site == LONLAT ? "degrees" : "metres");
  if (plan->coordinates == LONLAT && !fits_degrees (size))
    return scoii_refuse (error,
                         "the plan's x reaches %g and its y %g, which are not a longitude and a "
                         "latitude, in that order",
                         size.reach_x, size.reach_y);
  if (fmax (size.reach_x, size.reach_y) > FURTHEST_M)
    return scoii_refuse (error, "the plan lies more than 2,000 km from its origin; give "
                                "--control-points or --units, or convert it to degrees with "
                                "ogr2ogr -t_srs EPSG:4326");
  if (plan->coordinates == METRES && size.widest < SMALLEST_ROOM_M)
    scoii_remark (plan->warnings, "no cell is 10 cm across; is the plan in degrees?");
  return TRUE;
}

gboolean
scoii_plan_reader_settle_coordinates (ScoiiPlanReader *reader, Scoii__V1__Coordinates site,
                                      GError **error)
{
  const ScoiiPlanOptions *options = reader->options;
  ScoiiPlanFile *plan = reader->plan;
  Crs crs = classify_crs (reader->crs);
  ScoiiScale scale;

  if (!parse_coordinates (options->coordinates, &plan->coordinates, error)
      || !scoii_scale_of_length (options->units, &scale, error))
    return FALSE;
  if (plan->coordinates == LONLAT && options->units)
    return scoii_refuse (error, "--units does not go with --coordinates lonlat");

  /* A plan that was drawn from the origin of an empty map is in plain metres. */
  Size size = measure (plan);

  if (crs == CRS_WEB_MERCATOR
      && (plan->coordinates == METRES || fmax (size.reach_x, size.reach_y) < 1e4))
    crs = CRS_PLANE;
  if (crs == CRS_WEB_MERCATOR)
    {
      move_vertices (plan, from_web_mercator, NULL);
      scoii_remark (plan->notes, "Converted Web Mercator to degrees.");
      size = measure (plan);
    }

  if (options->control_points)
    {
      gboolean lonlat = infer (reader, crs, size, UNSETTLED) == LONLAT;

      plan->coordinates = METRES;
      return scoii_plan_file_transform (plan, options->control_points, options->encoding, lonlat,
                                        error)
             && check_size (plan, site, error);
    }

  if (plan->coordinates == UNSETTLED)
    plan->coordinates = infer (reader, crs, size, site);
  if (options->units)
    move_vertices (plan, to_metres, &scale);
  else if (reader->crs && plan->coordinates == METRES)
    scoii_remark (plan->notes, "The file's crs is %s. Its numbers are taken as metres.",
                  reader->crs);
  return check_size (plan, site, error);
}
