/* Random plans, whose cells, areas and places must be what GEOS finds by trying every polygon. */
#include "drawing.h"

#define N_CELLS 24
#define N_FIXES 4000

/* Vertices fall on a lattice, so that walls are shared and many whole points lie on them. */
typedef struct
{
  const char *name;
  gint32 origin, step, steps;
} Scale;

static Scale scales[] = {
  { "cells of a few units", -6, 1, 14 },
  { "rooms", -7000, 1024, 20 },
  { "rooms on no lattice", 500, 1, 60000 },
  { "the whole extent", -2000000000, 250000000, 16 },
};

typedef struct
{
  GRand *rand;
  const Scale *scale;
  ScoiiGeos *geos;
  const ScoiiCell *cells;
  guint32 n_cells;
  GEOSGeometry *polygons[N_CELLS];
  double sizes[N_CELLS];
} Trial;

static gint32
random_coordinate (const Trial *t)
{
  return (gint32)(t->scale->origin
                  + (gint64)t->scale->step * g_rand_int_range (t->rand, 0, t->scale->steps + 1));
}

/* Most have crossing walls, and repairing them gives holes and several parts. */
static ScoiiPlan *
random_plan (const Trial *t, int n_cells)
{
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (SCOII_METRES);
  ScoiiPoint p[7] = { { 0, 0 } };
  ScoiiRing ring = { p, 3, FALSE };

  for (int i = 0; i < n_cells; i++)
    {
      g_autofree char *id = g_strdup_printf ("%02d", i * 7 % N_CELLS);
      g_autoptr (GError) error = NULL;
      int kind = g_rand_int_range (t->rand, 0, 8); /* 0 repeats the last */

      for (gsize k = 0; kind > 0 && k < G_N_ELEMENTS (p); k++)
        p[k] = (ScoiiPoint){ random_coordinate (t), random_coordinate (t) };
      if (kind > 0)
        ring.n_points = kind < 3 ? 4 : (guint32)kind;
      if (kind == 1 || kind == 2)
        {
          p[1] = (ScoiiPoint){ p[2].x, p[0].y };
          p[3] = (ScoiiPoint){ p[0].x, p[2].y };
        }
      scoii_plan_builder_add (builder, &(ScoiiCell){ .id = id, .shape = { &ring, 1 } }, &error);
      assert_no_error (error);
    }
  return drawing_finish (builder);
}

/* Returns: a point on a wall or a unit from it, or anywhere. */
static ScoiiPoint
random_point (const Trial *t)
{
  ScoiiShape shape = t->cells[g_rand_int (t->rand) % t->n_cells].shape;
  const ScoiiRing *ring = &shape.rings[g_rand_int (t->rand) % shape.n_rings];
  guint32 i = g_rand_int (t->rand) % ring->n_points;
  ScoiiPoint a = ring->points[i], b = ring->points[(i + 1) % ring->n_points];
  gint64 along = g_rand_int_range (t->rand, 0, 3) ? g_rand_int_range (t->rand, 0, 64) : 0;

  if (g_rand_int_range (t->rand, 0, 4) == 0)
    a = (ScoiiPoint){ random_coordinate (t), random_coordinate (t) };
  return (ScoiiPoint){
    (gint32)(a.x + ((gint64)b.x - a.x) * along / 64 + g_rand_int_range (t->rand, -2, 3) / 2),
    (gint32)(a.y + ((gint64)b.y - a.y) * along / 64 + g_rand_int_range (t->rand, -2, 3) / 2)
  };
}

static gboolean
wins (const Trial *t, guint32 a, guint32 b)
{
  return t->sizes[a] < t->sizes[b] || (t->sizes[a] == t->sizes[b] && a < b);
}

static guint32
locate_with_geos (const Trial *t, ScoiiPoint point)
{
  GEOSGeometry *p = GEOSGeom_createPointFromXY_r (t->geos->handle, point.x, point.y);
  guint32 best = SCOII_OUTSIDE;

  for (guint32 i = 0; i < t->n_cells; i++)
    if (best == SCOII_OUTSIDE || wins (t, i, best - 1))
      {
        const GEOSPreparedGeometry *prepared = GEOSPrepare_r (t->geos->handle, t->polygons[i]);
        gboolean covers = GEOSPreparedCovers_r (t->geos->handle, prepared, p) == 1;

        GEOSPreparedGeom_destroy_r (t->geos->handle, prepared);
        assert_int_equal (scoii_shape_covers (t->cells[i].shape, point), covers);
        best = covers ? i + 1 : best;
      }
  GEOSGeom_destroy_r (t->geos->handle, p);
  return best;
}

static void
check_fixes (const Trial *t, const ScoiiAtlas *atlas)
{
  g_autoptr (ScoiiLocator) locator = scoii_locator_new (atlas);
  g_autofree ScoiiFix *fixes = g_new0 (ScoiiFix, N_FIXES);

  for (int i = 0; i < N_FIXES; i++)
    {
      ScoiiPoint point = random_point (t);

      fixes[i] = (ScoiiFix){ .x = point.x, .y = point.y };
    }
  scoii_locator_add_floor (locator, "");
  scoii_locator_locate (locator, fixes, N_FIXES);
  for (int i = 0; i < N_FIXES; i++)
    assert_int_equal (fixes[i].cell, locate_with_geos (t, (ScoiiPoint){ fixes[i].x, fixes[i].y }));
}

static void
check_own_part (const Trial *t, const ScoiiAtlas *atlas, guint32 index)
{
  GEOSContextHandle_t h = t->geos->handle;
  GEOSGeometry *rivals[N_CELLS];
  guint32 n_rivals = 0;
  const char *floor;
  ScoiiPoint place;
  double size, length;

  for (guint32 i = 0; i < t->n_cells; i++)
    if (wins (t, i, index))
      rivals[n_rivals++] = GEOSGeom_clone_r (h, t->polygons[i]);

  /* GEOS errs where rounded crossings nearly coincide, unless it snaps them to a fine grid. */
  double grid = t->scale->step * (t->scale->steps * 1e-12);
  GEOSGeometry *all = GEOSGeom_createCollection_r (h, GEOS_GEOMETRYCOLLECTION, rivals, n_rivals);
  GEOSGeometry *taken = GEOSUnaryUnionPrec_r (h, all, grid);
  GEOSGeometry *own = GEOSDifferencePrec_r (h, t->polygons[index], taken, grid);
  GEOSGeom_destroy_r (h, all);
  GEOSGeom_destroy_r (h, taken);
  GEOSArea_r (h, own, &size);
  GEOSLength_r (h, own, &length);
  GEOSGeom_destroy_r (h, own);
  assert_close (scoii_atlas_get_area (atlas, index + 1, 0) * 1e6, size,
                1e-3 + t->sizes[index] * 1e-8);

  if (scoii_atlas_find_point (atlas, t->cells[index].id, 0, &floor, &place) == SCOII_CELL_FOUND)
    assert_int_equal (locate_with_geos (t, place), index + 1);
  else
    assert_true (size <= 2 * length); /* a sliver, or nothing */
}

static void
test_against_geos (void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  g_autoptr (ScoiiGeos) geos = scoii_geos_new ();

  for (int n = N_CELLS; n >= 6; n /= 2)
    {
      Trial t = { .rand = rand, .scale = *state, .geos = geos };
      g_autoptr (ScoiiPlan) plan = random_plan (&t, n);
      g_autoptr (ScoiiAtlas) atlas = drawing_atlas (plan);

      t.cells = scoii_plan_get_cells (plan, &t.n_cells);
      for (guint32 i = 0; i < t.n_cells; i++)
        {
          t.polygons[i] = scoii_geos_from_shape (geos, t.cells[i].shape);
          GEOSArea_r (geos->handle, t.polygons[i], &t.sizes[i]);
          assert_int_equal (GEOSisValid_r (geos->handle, t.polygons[i]), 1);
        }
      check_fixes (&t, atlas);
      for (guint32 i = 0; i < t.n_cells; i++)
        check_own_part (&t, atlas, i);
      for (guint32 i = 0; i < t.n_cells; i++)
        GEOSGeom_destroy_r (geos->handle, t.polygons[i]);
    }
}

int
main (void)
{
  struct CMUnitTest tests[G_N_ELEMENTS (scales)];

  for (gsize i = 0; i < G_N_ELEMENTS (scales); i++)
    tests[i] = (struct CMUnitTest){ .name = scales[i].name,
                                    .test_func = test_against_geos,
                                    .initial_state = &scales[i] };
  return cmocka_run_group_tests (tests, NULL, NULL);
}
