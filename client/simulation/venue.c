#include "simulation/venue.h"

#include <string.h>

#define METRES_IN_DEGREE 111195.0
#define WIDEST_M 1e6
#define SMALLEST_M2 2
#define FROM_WALL_M 0.4
#define PICK_TRIES 40

/* Returns: the longitude @x, taken past 180 degrees if the venue lies across the date line. */
static double
unwrap (const ScoiiVenue *venue, double x)
{
  return venue->lonlat && x < venue->corner[0] ? x + 360 : x;
}

/* With @past_date_line, negative longitudes count from 180 degrees up. */
static ScoiiBounds
measure (ScoiiDrawnCell *const *cells, gsize n_cells, gboolean past_date_line)
{
  ScoiiBounds all = SCOII_NO_BOUNDS;

  for (gsize c = 0; c < n_cells; c++)
    for (gsize p = 0; p < cells[c]->n_polygons; p++)
      for (gsize r = 0; r < cells[c]->polygons[p]->n_rings; r++)
        {
          const Scoii__V1__Ring *ring = cells[c]->polygons[p]->rings[r];

          for (gsize i = 0; i + 1 < ring->n_xy; i += 2)
            {
              double x = ring->xy[i] + (past_date_line && ring->xy[i] < 0 ? 360 : 0),
                     y = ring->xy[i + 1];

              all = (ScoiiBounds){ fmin (all.x0, x), fmin (all.y0, y), fmax (all.x1, x),
                                   fmax (all.y1, y) };
            }
        }
  return all;
}

static void
lay_flat (ScoiiVenue *venue, ScoiiDrawnCell *const *cells, gsize n_cells, double metres_per_unit)
{
  ScoiiBounds bounds = measure (cells, n_cells, FALSE);

  if (venue->lonlat && bounds.x1 - bounds.x0 > 180)
    bounds = measure (cells, n_cells, TRUE);
  venue->corner[0] = bounds.x0;
  venue->corner[1] = bounds.y0;
  venue->metres[0] = venue->metres[1] = venue->lonlat ? METRES_IN_DEGREE : metres_per_unit;
  if (venue->lonlat)
    venue->metres[0] *= cos ((bounds.y0 + bounds.y1) / 2 * G_PI / 180);
  venue->width = (bounds.x1 - bounds.x0) * venue->metres[0];
  venue->height = (bounds.y1 - bounds.y0) * venue->metres[1];
}

/* Returns: (transfer full): a copy of the list, ending with NULL, with @first before it if set. */
static const char **
end_list (const char *first, char *const *list, gsize n)
{
  const char **copy = g_new0 (const char *, n + 2);

  copy[0] = first;
  for (gsize i = 0; i < n; i++)
    copy[i + (first != NULL)] = list[i];
  return copy;
}

static gboolean
add_cell (const ScoiiVenue *venue, ScoiiPlanBuilder *builder, const ScoiiDrawnCell *drawn,
          GError **error)
{
  g_autoptr (GArray) rings = g_array_new (FALSE, FALSE, sizeof (ScoiiRing));
  g_autoptr (GPtrArray) owned = g_ptr_array_new_with_free_func (g_free);
  g_autofree const char **floors = end_list (NULL, drawn->floors, drawn->n_floors);
  g_autofree const char **tags
      = end_list (drawn->passage ? "passage=yes" : NULL, drawn->tags, drawn->n_tags);

  for (gsize p = 0; p < drawn->n_polygons; p++)
    for (gsize r = 0; r < drawn->polygons[p]->n_rings; r++)
      {
        const Scoii__V1__Ring *ring = drawn->polygons[p]->rings[r];
        ScoiiPoint *points = g_new0 (ScoiiPoint, ring->n_xy / 2);

        for (gsize i = 0; i < ring->n_xy / 2; i++)
          scoii_geo_to_units (
              SCOII_METRES, (unwrap (venue, ring->xy[2 * i]) - venue->corner[0]) * venue->metres[0],
              (ring->xy[2 * i + 1] - venue->corner[1]) * venue->metres[1], &points[i]);
        g_ptr_array_add (owned, points);
        g_array_append_vals (rings, &(ScoiiRing){ points, (guint32)(ring->n_xy / 2), r > 0 }, 1);
      }
  return scoii_plan_builder_add (builder,
                                 &(ScoiiCell){ drawn->id,
                                               drawn->name,
                                               drawn->category,
                                               floors,
                                               tags,
                                               { (const ScoiiRing *)rings->data, rings->len } },
                                 error);
}

static int
compare_floors (gconstpointer a, gconstpointer b)
{
  return strverscmp (*(char *const *)a, *(char *const *)b);
}

ScoiiVenue *
scoii_venue_new (ScoiiDrawnCell *const *cells, gsize n_cells, Scoii__V1__Coordinates coordinates,
                 const Scoii__V1__Projection *projection, GError **error)
{
  g_autoptr (ScoiiVenue) venue = g_new0 (ScoiiVenue, 1);
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (SCOII_METRES);
  g_autoptr (ScoiiPlan) plan = NULL;
  gboolean ok, usable = FALSE;

  venue->floors = g_ptr_array_new ();
  venue->lonlat = coordinates == SCOII__V1__COORDINATES__COORDINATES_LONLAT;
  lay_flat (venue, cells, n_cells, projection ? projection->metres_per_unit : 1);
  ok = fmax (venue->width, venue->height) <= WIDEST_M
       || scoii_fail (error, SCOII_ERROR_INVALID, "the plan is over %g km across: too far to walk",
                      WIDEST_M / 1000);
  for (gsize i = 0; ok && i < n_cells; i++)
    ok = add_cell (venue, builder, cells[i], error);
  if (!ok || !(plan = scoii_plan_builder_finish (builder, error)))
    return NULL;

  venue->atlas
      = scoii_atlas_new (SCOII_METRES, &(ScoiiPlanVersion){ SCOII_TIME_MIN, plan }, 1, NULL, 0);
  venue->locator = scoii_locator_new (venue->atlas);
  for (const char *const *floor = scoii_plan_get_floors (plan); *floor; floor++)
    g_ptr_array_add (venue->floors, (char *)*floor);
  g_ptr_array_sort (venue->floors, compare_floors);
  for (guint i = 0; i < venue->floors->len; i++)
    scoii_locator_add_floor (venue->locator, venue->floors->pdata[i]);
  for (guint32 cell = 1; cell <= scoii_atlas_get_n_cells (venue->atlas) && !usable; cell++)
    usable = scoii_venue_get_use (venue, cell) != SCOII_USE_NONE;
  if (!usable)
    scoii_fail (error, SCOII_ERROR_INVALID, "the plan has no cell of %d m² or more to stand in",
                SMALLEST_M2);
  return usable ? g_steal_pointer (&venue) : NULL;
}

void
scoii_venue_free (ScoiiVenue *venue)
{
  g_clear_pointer (&venue->locator, scoii_locator_free);
  g_clear_pointer (&venue->atlas, scoii_atlas_unref);
  g_ptr_array_unref (venue->floors);
  g_free (venue);
}

ScoiiFix
scoii_venue_make_fix (const ScoiiVenue *venue, ScoiiPlace place, gint64 time)
{
  ScoiiFix fix = { .time = time,
                   .x = (gint32)lrint (place.x * 1000),
                   .y = (gint32)lrint (place.y * 1000),
                   .floor = place.floor };

  scoii_locator_locate (venue->locator, &fix, 1);
  return fix;
}

guint32
scoii_venue_locate (const ScoiiVenue *venue, ScoiiPlace place)
{
  return scoii_venue_make_fix (venue, place, 0).cell;
}

void
scoii_venue_convert (const ScoiiVenue *venue, ScoiiPlace place, double *xy)
{
  xy[0] = venue->corner[0] + place.x / venue->metres[0];
  xy[1] = venue->corner[1] + place.y / venue->metres[1];
  if (venue->lonlat)
    xy[0] = remainder (xy[0], 360);
}

ScoiiUse
scoii_venue_get_use (const ScoiiVenue *venue, guint32 cell)
{
  static const char *const stairs[] = { "stairs", "escalator", "elevator", "lift" };

  if (cell == SCOII_OUTSIDE || scoii_atlas_get_area (venue->atlas, cell, 0) < SMALLEST_M2)
    return SCOII_USE_NONE;

  const ScoiiCell *described = scoii_atlas_get_cell (venue->atlas, cell);

  for (gsize i = 0; i < G_N_ELEMENTS (stairs); i++)
    if (described->floors[1] || g_ascii_strcasecmp (described->category, stairs[i]) == 0)
      return SCOII_USE_STAIRS;
  if (g_ascii_strcasecmp (described->category, "entrance") == 0)
    return SCOII_USE_ENTRANCE;
  return scoii_atlas_get_passage (venue->atlas, cell, 0) ? SCOII_USE_PASSAGE : SCOII_USE_ROOM;
}

/* Tries random points of the cell's box for one with room to stand, and settles for its fixed
 * point. */
ScoiiPlace
scoii_venue_pick (const ScoiiVenue *venue, guint32 cell, GRand *rand)
{
  const ScoiiCell *described = scoii_atlas_get_cell (venue->atlas, cell);
  const ScoiiBox box = scoii_atlas_get_box (venue->atlas, cell);
  const char *floor = described->floors[0];
  ScoiiPoint fixed = { box.x0, box.y0 };
  guint number = 0;

  scoii_atlas_find_point (venue->atlas, described->id, 0, &floor, &fixed);
  while (!g_str_equal (floor, venue->floors->pdata[number])
         && !scoii_atlas_is_same_floor (venue->atlas, floor, venue->floors->pdata[number]))
    number++;
  for (int i = 0; i < PICK_TRIES; i++)
    {
      ScoiiPlace place = { number, g_rand_double_range (rand, box.x0, box.x1) / 1000,
                           g_rand_double_range (rand, box.y0, box.y1) / 1000 };
      int n_clear = 0;

      for (int side = 0; side < 4 && n_clear == side; side++)
        n_clear += cell
                   == scoii_venue_locate (
                       venue, (ScoiiPlace){ number, place.x + FROM_WALL_M * (side & 1 ? 1 : -1),
                                            place.y + FROM_WALL_M * (side & 2 ? 1 : -1) });
      if (n_clear == 4)
        return place;
    }
  return (ScoiiPlace){ number, fixed.x / 1000.0, fixed.y / 1000.0 };
}
