/* Plans are drawn by hand, and their polygons often cross themselves. GEOS says whether one is
 * valid and mends it if not. Mending a scribble could take hours, so its crossings are counted
 * first. */
#include "plan/repair/repair.h"

#include "plan/repair/geos.h"

/* The work of a repair grows with the crossings, of which a scribble has millions. */
#define MOST_CROSSINGS 20000
#define MOST_COMPARISONS 200000000

#define LONGEST_WALL 3500000000 /* 350 degrees */

struct ScoiiRepairer
{
  ScoiiCoordinates coordinates;
  ScoiiGeos *geos;
  GArray *rings, *points; /* the shape in hand */
  GString *fault;
};

ScoiiRepairer *
scoii_repairer_new (ScoiiCoordinates coordinates)
{
  ScoiiRepairer *repairer = g_new (ScoiiRepairer, 1);

  *repairer = (ScoiiRepairer){ coordinates, scoii_geos_new (),
                               g_array_new (FALSE, FALSE, sizeof (ScoiiRing)),
                               g_array_new (FALSE, FALSE, sizeof (ScoiiPoint)), g_string_new ("") };
  return repairer;
}

void
scoii_repairer_free (ScoiiRepairer *repairer)
{
  scoii_geos_free (repairer->geos);
  g_array_unref (repairer->rings);
  g_array_unref (repairer->points);
  g_string_free (repairer->fault, TRUE);
  g_free (repairer);
}

static void
start_shape (ScoiiRepairer *repairer)
{
  g_array_set_size (repairer->rings, 0);
  g_array_set_size (repairer->points, 0);
}

/* Points the rings at their vertices, which no longer move. */
static ScoiiShape
finish_shape (ScoiiRepairer *repairer)
{
  ScoiiRing *rings = (ScoiiRing *)repairer->rings->data;

  for (guint32 i = 0, first = 0; i < repairer->rings->len; first += rings[i++].n_points)
    rings[i].points = &g_array_index (repairer->points, ScoiiPoint, first);
  return (ScoiiShape){ rings, repairer->rings->len };
}

/* Copies @shape without repeated vertices, and without the rings that this leaves too short. */
static ScoiiShape
drop_repeats (ScoiiRepairer *repairer, ScoiiShape shape)
{
  gboolean has_outline = FALSE;

  start_shape (repairer);
  for (const ScoiiRing *ring = shape.rings; ring != shape.rings + shape.n_rings; ring++)
    {
      guint32 first = repairer->points->len;

      for (guint32 i = 0; i < ring->n_points; i++)
        if (ring->points[i].x != scoii_ring_next (ring, i).x
            || ring->points[i].y != scoii_ring_next (ring, i).y)
          g_array_append_val (repairer->points, ring->points[i]);

      ScoiiRing kept = { NULL, repairer->points->len - first, ring->hole };
      if (!ring->hole)
        has_outline = kept.n_points >= 3;
      if (has_outline && kept.n_points >= 3)
        g_array_append_val (repairer->rings, kept);
      else
        {
          g_array_set_size (repairer->points, first);
          g_string_assign (repairer->fault, "a ring with fewer than three vertices");
        }
    }
  return finish_shape (repairer);
}

static void
add_ring (const double (*points)[2], guint32 n_points, gboolean hole, void *user_data)
{
  ScoiiRepairer *repairer = user_data;
  ScoiiRing ring = { NULL, n_points, hole };

  g_array_append_val (repairer->rings, ring);
  for (guint32 i = 0; i < n_points; i++)
    g_array_append_vals (repairer->points,
                         &(ScoiiPoint){ (gint32)points[i][0], (gint32)points[i][1] }, 1);
}

/* Returns: whether @geometry is valid. If not, the fault says why and where. */
static gboolean
inspect (ScoiiRepairer *repairer, const GEOSGeometry *geometry)
{
  GEOSContextHandle_t h = repairer->geos->handle;
  double scale = scoii_geo_scale (repairer->coordinates), x = 0, y = 0;
  GEOSGeometry *where = NULL;
  char *reason = NULL;

  if (GEOSisValidDetail_r (h, geometry, 0, &reason, &where) == 1)
    return TRUE;
  g_string_assign (repairer->fault, reason ? reason : "not a valid polygon");
  g_string_ascii_down (repairer->fault);
  if (where && GEOSGeomGetX_r (h, where, &x) && GEOSGeomGetY_r (h, where, &y))
    g_string_append_printf (repairer->fault, " at %.10g, %.10g", rint (x) / scale,
                            rint (y) / scale);
  GEOSFree_r (h, reason);
  GEOSGeom_destroy_r (h, where);
  return FALSE;
}

static int
compare_walls (const void *a, const void *b)
{
  gint32 left = ((const ScoiiWall *)a)->low.y, right = ((const ScoiiWall *)b)->low.y;

  return (left > right) - (left < right);
}

/* Whether the ends of @b are not both on one side of @a. */
static gboolean
straddles (ScoiiWall a, ScoiiWall b)
{
  ScoiiWide low = scoii_wall_side (a, b.low.x, b.low.y);
  ScoiiWide high = scoii_wall_side (a, b.high.x, b.high.y);

  return !(low < 0 && high < 0) && !(low > 0 && high > 0);
}

static gboolean
check_crossings (ScoiiShape shape, GError **error)
{
  g_autoptr (GArray) array = g_array_new (FALSE, FALSE, sizeof (ScoiiWall));
  gsize comparisons = 0, contacts = 0;

  for (const ScoiiRing *ring = shape.rings; ring != shape.rings + shape.n_rings; ring++)
    for (guint32 i = 0; i < ring->n_points; i++)
      g_array_append_vals (array, (ScoiiWall[]){ scoii_ring_wall (ring, i) }, 1);
  g_array_sort (array, compare_walls);

  /* Each wall also touches the next. */
  const ScoiiWall *walls = (const ScoiiWall *)array->data;
  for (guint a = 0; a < array->len; a++)
    for (guint b = a + 1; b < array->len && walls[b].low.y <= walls[a].high.y; b++)
      {
        contacts += scoii_box_meets (scoii_wall_box (walls[a]), scoii_wall_box (walls[b]))
                    && straddles (walls[a], walls[b]) && straddles (walls[b], walls[a]);
        if (contacts > array->len + MOST_CROSSINGS || ++comparisons > MOST_COMPARISONS)
          return scoii_fail (error, SCOII_ERROR_INVALID, "its walls are too tangled to repair");
      }
  return TRUE;
}

/* Crossings fall between whole units, and rounding them takes GEOS to keep the shape valid. */
static gboolean
make_valid (ScoiiRepairer *repairer, const GEOSGeometry *geometry, GError **error)
{
  GEOSContextHandle_t h = repairer->geos->handle;
  GEOSMakeValidParams *how = GEOSMakeValidParams_create_r (h);

  GEOSMakeValidParams_setMethod_r (h, how, GEOS_MAKE_VALID_STRUCTURE);
  GEOSMakeValidParams_setKeepCollapsed_r (h, how, 0);
  GEOSGeometry *valid = GEOSMakeValidWithParams_r (h, geometry, how);
  GEOSGeometry *rounded = valid ? GEOSGeom_setPrecision_r (h, valid, 1, 0) : NULL;
  gboolean ok = rounded || scoii_geos_fail (repairer->geos, error);

  start_shape (repairer);
  if (ok)
    scoii_geos_foreach_ring (repairer->geos, rounded, add_ring, repairer);
  GEOSGeom_destroy_r (h, rounded);
  GEOSGeom_destroy_r (h, valid);
  GEOSMakeValidParams_destroy_r (h, how);
  return ok;
}

/* Whether a wall of @shape goes nearly round the globe, and so was meant to cross the date line. A
 * wall from -180 to 180 degrees is taken as drawn: it bounds the whole world. */
static gboolean
crosses_date_line (ScoiiShape shape)
{
  for (const ScoiiRing *ring = shape.rings; ring != shape.rings + shape.n_rings; ring++)
    for (guint32 i = 0; i < ring->n_points; i++)
      {
        gint64 span = ABS ((gint64)ring->points[i].x - scoii_ring_next (ring, i).x);

        if (span > LONGEST_WALL && span < 2 * (gint64)SCOII_MAX_LONGITUDE)
          return TRUE;
      }
  return FALSE;
}

/* Turns the globe half round under the vertices from the @first on. One that is then on the far
 * meridian goes to its eastern side if @east is set. */
static void
turn_globe (ScoiiRepairer *repairer, guint first, gboolean east)
{
  for (guint i = first; i < repairer->points->len; i++)
    {
      gint32 *x = &g_array_index (repairer->points, ScoiiPoint, i).x;

      *x += *x < 0 || (*x == 0 && east) ? SCOII_MAX_LONGITUDE : -SCOII_MAX_LONGITUDE;
    }
}

/* Cuts the valid shape in hand, under which the globe has been turned, in two at longitude 0, and
 * turns each half back. */
static gboolean
cut_at_date_line (ScoiiRepairer *repairer, GError **error)
{
  GEOSContextHandle_t h = repairer->geos->handle;
  GEOSGeometry *whole = scoii_geos_from_shape (repairer->geos, finish_shape (repairer));
  gboolean ok = TRUE;

  start_shape (repairer);
  for (gboolean east = FALSE; ok && east <= TRUE; east++)
    {
      double west = east ? -SCOII_MAX_LONGITUDE : 0;
      GEOSGeometry *side = GEOSGeom_createRectangle_r (
          h, west, -SCOII_MAX_LATITUDE, west + SCOII_MAX_LONGITUDE, SCOII_MAX_LATITUDE);
      GEOSGeometry *half = GEOSIntersectionPrec_r (h, whole, side, 1);
      guint first = repairer->points->len;

      if ((ok = half || scoii_geos_fail (repairer->geos, error)))
        scoii_geos_foreach_ring (repairer->geos, half, add_ring, repairer);
      turn_globe (repairer, first, east);
      GEOSGeom_destroy_r (h, half);
      GEOSGeom_destroy_r (h, side);
    }
  GEOSGeom_destroy_r (h, whole);
  g_string_assign (repairer->fault, "it crosses the date line, and was cut in two there");
  return ok;
}

gboolean
scoii_repairer_repair (ScoiiRepairer *repairer, ScoiiShape *shape, const char **fault,
                       GError **error)
{
  if (shape->n_rings > 0 && shape->rings[0].hole)
    return scoii_fail (error, SCOII_ERROR_INVALID, "a hole comes before any outline");
  if (!scoii_box_contains (scoii_geo_extent (repairer->coordinates), scoii_shape_get_box (*shape)))
    return scoii_fail (error, SCOII_ERROR_INVALID, "a vertex is beyond the site's coordinates");

  g_string_truncate (repairer->fault, 0);
  ScoiiShape drawn = drop_repeats (repairer, *shape);
  gboolean crosses = repairer->coordinates == SCOII_LONLAT && crosses_date_line (drawn);

  if (crosses)
    turn_globe (repairer, 0, FALSE);

  GEOSGeometry *geometry = scoii_geos_from_shape (repairer->geos, drawn);
  gboolean ok = inspect (repairer, geometry)
                || (check_crossings (drawn, error) && make_valid (repairer, geometry, error));

  GEOSGeom_destroy_r (repairer->geos->handle, geometry);
  ok = ok && (!crosses || cut_at_date_line (repairer, error));
  *shape = finish_shape (repairer);
  *fault = shape->n_rings == 0    ? "it has no area"
           : repairer->fault->len ? repairer->fault->str
                                  : NULL;
  return ok;
}
