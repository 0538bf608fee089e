/* What a plan's numbers are, and how they become those of its site: metres, degrees, or the numbers
 * of a projected system. docs/files.md has the rules as a table. */
#include "readers/plan-file-private.h"

#include <math.h>

#include "readers/number.h"
#include "readers/site-units.h"

#define METRES SCOII__V1__COORDINATES__COORDINATES_METRES
#define LONLAT SCOII__V1__COORDINATES__COORDINATES_LONLAT
#define UNSETTLED SCOII__V1__COORDINATES__COORDINATES_UNSPECIFIED

#define SMALLEST_ROOM_M 0.1
#define FURTHEST_MM 2e9
#define NEAR_ORIGIN 1e4
/* A drawing's stated unit is believed if it makes the median outline this many metres across. */
#define LEAST_USUAL_ROOM_M 1.5
#define MOST_USUAL_ROOM_M 60

typedef struct
{
  double factor;
  const ScoiiCrs *from, *to;
} Relocation;

static void
move_vertex (double *xy, gpointer user_data)
{
  const Relocation *move = user_data;

  xy[0] *= move->factor;
  xy[1] *= move->factor;
  if (!scoii_crs_transform (move->from, move->to, xy))
    xy[0] = xy[1] = G_MAXDOUBLE;
}

static void
move_cells (ScoiiPlanFile *plan, guint first, Relocation move)
{
  for (guint i = first; i < plan->cells->len; i++)
    scoii_drawn_cell_each_vertex (plan->cells->pdata[i], move_vertex, &move);
}

typedef struct
{
  double reach_x, reach_y; /* from the origin */
  double widest;           /* the largest side of any cell's box */
} PlanSize;

static PlanSize
measure (const ScoiiPlanFile *plan)
{
  PlanSize size = { 0 };

  for (guint i = 0; i < plan->cells->len; i++)
    {
      ScoiiBounds b = SCOII_NO_BOUNDS;

      scoii_drawn_cell_measure (plan->cells->pdata[i], &b);
      size = (PlanSize){ fmax (size.reach_x, fmax (-b.x0, b.x1)),
                         fmax (size.reach_y, fmax (-b.y0, b.y1)),
                         fmax (size.widest, fmax (b.x1 - b.x0, b.y1 - b.y0)) };
    }
  return size;
}

static gboolean
fits_degrees (PlanSize size)
{
  return size.reach_x <= 180 && size.reach_y <= 90;
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sets the median x, y and width of the cells from @first on, which a stray one cannot move. */
static void
find_medians (const ScoiiPlanFile *plan, guint first, double *medians)
{
  gsize count = plan->cells->len - first;
  g_autofree double *values = g_new (double, 3 * count);

  for (gsize i = 0; i < count; i++)
    {
      ScoiiBounds b = SCOII_NO_BOUNDS;

      scoii_drawn_cell_measure (plan->cells->pdata[first + i], &b);
      values[i] = b.x0 / 2 + b.x1 / 2;
      values[count + i] = b.y0 / 2 + b.y1 / 2;
      values[2 * count + i] = fmax (b.x1 - b.x0, b.y1 - b.y0);
    }
  for (gsize k = 0; k < 3; k++)
    {
      qsort (values + k * count, count, sizeof *values, compare_doubles);
      medians[k] = values[k * count + count / 2];
    }
}

/* Many programs write inches or millimetres in a drawing's header, whatever was drawn. */
static gboolean
scale_drawing (ScoiiPlanReader *reader, guint first, double unit, GError **error)
{
  double medians[3];

  find_medians (reader->plan, first, medians);
  if (medians[2] * unit < LEAST_USUAL_ROOM_M || medians[2] * unit > MOST_USUAL_ROOM_M)
    return scoii_refuse (error,
                         "the drawing states %s, and a typical outline is %.4g across; give "
                         "--units m, cm, mm, ft or in, or --crs if it is on a map",
                         unit > 0 ? "a unit that does not fit its rooms" : "no unit", medians[2]);
  move_cells (reader->plan, first, (Relocation){ .factor = unit });
  scoii_remark (reader->plan->notes, "The drawing's unit is %g m.", unit);
  return TRUE;
}

gboolean
scoii_plan_reader_align (ScoiiPlanReader *reader, guint first, const json_t *layer, GError **error)
{
  const ScoiiPlanOptions *options = reader->options;
  const json_t *stated = json_object_get (json_object_get (layer, "crs"), "properties");
  const json_t *unit = json_object_get (layer, "drawing_unit");
  g_autofree char *name = scoii_json_dup_text (
      json_object_get (stated, json_object_get (stated, "code") ? "code" : "name"), NULL);

  if (options->crs || options->units)
    return TRUE;
  if (unit && !options->projection && !options->control_points)
    {
      name = g_strdup ("local");
      if (!scale_drawing (reader, first, json_number_value (unit), error))
        return FALSE;
    }
  if (!name || !*name)
    return TRUE;

  const ScoiiCrs *crs = scoii_crs_get (name, options->coordinates ? NULL : error);

  if (!crs)
    {
      g_prefix_error (error, "give --crs, --units or --coordinates, since its crs ");
      return options->coordinates != NULL;
    }
  if (crs->kind == SCOII_CRS_LOCAL && !options->control_points)
    {
      move_cells (reader->plan, first, (Relocation){ .factor = crs->unit_m });
      crs = scoii_crs_get ("local", NULL);
    }
  if (!reader->crs)
    reader->crs = crs;
  if ((crs->kind == SCOII_CRS_LOCAL) != (reader->crs->kind == SCOII_CRS_LOCAL))
    return scoii_refuse (error, "either it or an earlier file is tied to the Earth, but not both; "
                                "--crs or --units says what all of them are in");
  if (crs->kind != SCOII_CRS_LOCAL)
    move_cells (reader->plan, first, (Relocation){ 1, crs, reader->crs });
  return TRUE;
}

/* GIS tools write a crs of degrees on any drawing, so it counts for less than the numbers do. */
static Scoii__V1__Coordinates
infer (const ScoiiPlanReader *reader, Scoii__V1__Coordinates site)
{
  const ScoiiCrs *crs = reader->crs;
  PlanSize size = measure (reader->plan);

  if (reader->options->crs)
    return crs->kind == SCOII_CRS_DEGREES ? LONLAT : METRES;
  if (reader->options->units)
    return METRES;
  if (size.widest < SMALLEST_ROOM_M && size.widest > 0 && size.reach_x <= 180
      && size.reach_y <= 180)
    return LONLAT;
  if (!fits_degrees (size) || (crs && crs->kind != SCOII_CRS_DEGREES))
    return site == LONLAT ? UNSETTLED : METRES;
  if (crs || reader->lonlat_format)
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
is_in_reach (const ScoiiPlanFile *plan, const ScoiiDrawnCell *cell)
{
  const ScoiiSiteUnits units = scoii_site_units_of (plan->coordinates, plan->projection);
  ScoiiBounds b = SCOII_NO_BOUNDS;

  scoii_drawn_cell_measure (cell, &b);

  double x = fmax (-scoii_site_units_to_whole (&units, 0, b.x0),
                   scoii_site_units_to_whole (&units, 0, b.x1));
  double y = fmax (-scoii_site_units_to_whole (&units, 1, b.y0),
                   scoii_site_units_to_whole (&units, 1, b.y1));

  return plan->coordinates == LONLAT ? x <= 180e7 && y <= 90e7 : fmax (x, y) <= FURTHEST_MM;
}

/* Leaves out cells that the site cannot hold, if they are fewer than half. Returns: FALSE if not.
 */
static gboolean
drop_strays (ScoiiPlanReader *reader)
{
  GPtrArray *cells = reader->plan->cells;
  guint n_kept = 0;

  for (guint i = 0; i < cells->len; i++)
    if (is_in_reach (reader->plan, cells->pdata[i]))
      {
        gpointer kept = cells->pdata[i];

        cells->pdata[i] = cells->pdata[n_kept];
        cells->pdata[n_kept++] = kept;
      }
  if (n_kept <= cells->len / 2)
    return FALSE;
  reader->skipped[SCOII_SKIP_FAR] = cells->len - n_kept;
  g_ptr_array_set_size (cells, (int)n_kept);
  return TRUE;
}

static gboolean
check_size (ScoiiPlanReader *reader, Scoii__V1__Coordinates site, GError **error)
{
  const ScoiiPlanFile *plan = reader->plan;
  PlanSize size = measure (plan);

  if (plan->coordinates == UNSETTLED && site == UNSETTLED)
    return scoii_refuse (error, "the plan could be in metres or in degrees; give --coordinates "
                                "metres or --coordinates lonlat");
  if (plan->coordinates == UNSETTLED)
    return scoii_refuse (error,
                         "the site is in %s, but the plan seems not to be; give --crs, or "
                         "--coordinates metres or --coordinates lonlat, to say what the plan is in",
                         site == LONLAT ? "degrees" : "metres");
  if (plan->coordinates == METRES && size.widest < SMALLEST_ROOM_M)
    scoii_remark (plan->warnings, "no cell is 10 cm across; is the plan in degrees?");
  if (drop_strays (reader))
    return TRUE;
  if (plan->coordinates == LONLAT)
    return scoii_refuse (error,
                         "the plan's x reaches %g and its y %g, which are not a longitude and a "
                         "latitude, in that order",
                         size.reach_x, size.reach_y);
  if (plan->projection)
    return scoii_refuse (error,
                         "the plan lies more than 2,000 km from the site, which is around %.10g, "
                         "%.10g in its projected system; --crs names the plan's own",
                         plan->projection->origin_x, plan->projection->origin_y);
  return scoii_refuse (error,
                       "the plan lies more than 2,000 km from its origin; %s, or give --units or "
                       "--control-points",
                       reader->options->settled ? "load it into a new site with its --crs"
                                                : "name its projected system with --crs");
}

static void
convert (ScoiiPlanReader *reader, const ScoiiCrs *to)
{
  const ScoiiCrs *from
      = reader->crs && reader->crs->kind != SCOII_CRS_LOCAL ? reader->crs : &scoii_wgs84;

  move_cells (reader->plan, 0, (Relocation){ 1, from, to });
  if (from != to)
    scoii_remark (reader->plan->notes, "Converted the plan from %s to %s.",
                  scoii_crs_describe (from),
                  to == &scoii_wgs84 ? "degrees" : scoii_crs_describe (to));
  reader->plan->coordinates = to == &scoii_wgs84 ? LONLAT : METRES;
  reader->crs = to;
}

/* For a plan in a projected system, and a site that has none. */
static gboolean
settle_projected (ScoiiPlanReader *reader, Scoii__V1__Coordinates site, GError **error)
{
  const ScoiiPlanOptions *options = reader->options;
  const ScoiiCrs *crs = reader->crs;
  ScoiiPlanFile *plan = reader->plan;
  PlanSize size = measure (plan);
  double medians[3];

  /* Web maps only borrow their system, and so does a plan drawn from the origin of an empty map. */
  gboolean web = !options->crs && g_str_equal (crs->name, "EPSG:3857");
  gboolean drawn = !options->crs && fmax (size.reach_x, size.reach_y) < NEAR_ORIGIN;

  if (plan->coordinates == LONLAT
      || (plan->coordinates == UNSETTLED && !drawn && (web || site == LONLAT)))
    {
      convert (reader, &scoii_wgs84);
      return TRUE;
    }
  if (web || drawn || options->settled || options->control_points)
    {
      if (plan->coordinates == UNSETTLED)
        plan->coordinates = infer (reader, site);
      if (options->control_points || plan->coordinates != METRES)
        return TRUE;
      scoii_remark (plan->notes, "The plan is in %s. Its numbers are taken as plain metres.",
                    scoii_crs_describe (crs));
      return crs->unit_m == 1
             || scoii_refuse (error,
                              "the plan is in %s, whose unit is %g m, but the site is in plain "
                              "metres; give --units ft to convert its numbers, or --units m to "
                              "keep them",
                              scoii_crs_describe (crs), crs->unit_m);
    }
  find_medians (plan, 0, medians);
  plan->coordinates = METRES;
  plan->projection = g_new (Scoii__V1__Projection, 1);
  return scoii_crs_make_projection (crs, medians, plan->projection, error);
}

/* Reads the options, and applies --units. Sets *@site_crs if the site has one. */
static gboolean
take_options (ScoiiPlanReader *reader, const ScoiiCrs **site_crs, GError **error)
{
  const ScoiiPlanOptions *options = reader->options;
  ScoiiScale scale;

  if (!parse_coordinates (options->coordinates, &reader->plan->coordinates, error)
      || (options->crs && !(reader->crs = scoii_crs_get (options->crs, error)))
      || (options->projection && !(*site_crs = scoii_crs_get (options->projection->crs, error))))
    return FALSE;
  if (!options->units)
    return TRUE;
  if (!scoii_scale_of_length (options->units, &scale, error))
    return FALSE;

  const ScoiiCrs *crs = reader->crs ? reader->crs : *site_crs;

  if (crs ? crs->kind == SCOII_CRS_DEGREES : reader->plan->coordinates == LONLAT)
    return scoii_refuse (error, "--units does not go with a plan in degrees");
  if (!options->control_points)
    move_cells (reader->plan, 0,
                (Relocation){ .factor = crs ? scoii_crs_count_units (crs, scale.factor / 1000)
                                            : scale.factor / 1000 });
  return TRUE;
}

gboolean
scoii_plan_reader_settle_coordinates (ScoiiPlanReader *reader, Scoii__V1__Coordinates site,
                                      GError **error)
{
  const ScoiiPlanOptions *options = reader->options;
  ScoiiPlanFile *plan = reader->plan;
  const ScoiiCrs *site_crs = NULL;

  if (!take_options (reader, &site_crs, error))
    return FALSE;

  gboolean projected = reader->crs && reader->crs->kind == SCOII_CRS_PROJECTED;

  if (projected && !site_crs && !settle_projected (reader, site, error))
    return FALSE;
  if (options->control_points)
    {
      gboolean lonlat = reader->crs == &scoii_wgs84 && projected;

      plan->coordinates = METRES;
      if (!scoii_plan_file_transform (plan, options->control_points, options->encoding,
                                      lonlat || infer (reader, UNSETTLED) == LONLAT, error))
        return FALSE;
    }
  else if (projected && site_crs)
    convert (reader, site_crs);
  else if (!projected)
    {
      if (plan->coordinates == UNSETTLED)
        plan->coordinates = infer (reader, site);
      if (plan->coordinates == LONLAT && fits_degrees (measure (plan)))
        convert (reader, site_crs ? site_crs : &scoii_wgs84);
    }
  if (site_crs && plan->coordinates == METRES)
    plan->projection = g_memdup2 (options->projection, sizeof *options->projection);
  return check_size (reader, site, error);
}
