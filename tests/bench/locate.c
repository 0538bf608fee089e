/* bench-locate PLAN FIXES: times three ways to find the cell of each fix, and prints JSON.
 *
 *   scoii  the exact locator
 *   GEOS   for each floor, a tree of prepared polygons
 *   paper  SCoII's quadtree, in which a square goes to any cell that has 90% of it
 *
 * It fails unless the first two agree on every fix. */
#include <stdio.h>
#include <stdlib.h>

#include "inputs.h"
#include "plan/locator.h"
#include "plan/repair/geos.h"

#define BATCH 10000
#define SAMPLES 10        /* along each side of a square, to find the share that a cell has */
#define SMALLEST_SHIFT 8  /* squares of 256 mm go to whichever cell has most */
#define SPLIT 0x80000000U /* marks the offset of four squares, in place of a cell */

typedef struct
{
  const GEOSPreparedGeometry *prepared;
  GEOSGeometry *geometry;
  double area;
  guint32 cell;
} Polygon;

typedef struct
{
  GEOSSTRtree *tree;
  ScoiiBox box;
  guint32 shift, root;
} Floor;

typedef struct
{
  ScoiiLocator *locator;
  ScoiiGeos *geos;
  Floor *floors;
  SCOII_VECTOR (guint32) squares;
  GEOSGeometry *point;
  const Polygon *best;
} Bench;

static void
locate_exactly (Bench *bench, ScoiiFix *fixes, gsize n)
{
  scoii_locator_locate (bench->locator, fixes, n);
}

static void
try_polygon (void *item, void *user_data)
{
  Bench *bench = user_data;
  const Polygon *polygon = item, *best = bench->best;

  if ((!best || polygon->area < best->area || (polygon->area == best->area && polygon < best))
      && GEOSPreparedCovers_r (bench->geos->handle, polygon->prepared, bench->point) == 1)
    bench->best = polygon;
}

static void
locate_with_geos (Bench *bench, ScoiiFix *fixes, gsize n)
{
  GEOSContextHandle_t h = bench->geos->handle;

  for (ScoiiFix *fix = fixes; fix != fixes + n; fix++)
    {
      bench->point = GEOSGeom_createPointFromXY_r (h, fix->x, fix->y);
      bench->best = NULL;
      GEOSSTRtree_query_r (h, bench->floors[fix->floor].tree, bench->point, try_polygon, bench);
      GEOSGeom_destroy_r (h, bench->point);
      fix->cell = bench->best ? bench->best->cell : SCOII_OUTSIDE;
    }
}

static void
locate_as_the_paper (Bench *bench, ScoiiFix *fixes, gsize n)
{
  for (ScoiiFix *fix = fixes; fix != fixes + n; fix++)
    {
      const Floor *floor = &bench->floors[fix->floor];
      guint32 u = (guint32)fix->x - (guint32)floor->box.x0;
      guint32 v = (guint32)fix->y - (guint32)floor->box.y0, shift = floor->shift;

      fix->cell = scoii_box_holds (floor->box, fix->x, fix->y) ? floor->root : SCOII_OUTSIDE;
      while (fix->cell & SPLIT)
        {
          shift--;
          fix->cell
              = bench->squares.data[fix->cell - SPLIT + (v >> shift & 1) * 2 + (u >> shift & 1)];
        }
    }
}

static guint32
split_square (Bench *bench, ScoiiFix corner, guint32 shift) // NOLINT(misc-no-recursion)
{
  ScoiiFix samples[SAMPLES * SAMPLES];
  gint64 side = (gint64)1 << shift;
  guint32 leader = SCOII_OUTSIDE;
  int most = 0;

  for (int i = 0; i < SAMPLES * SAMPLES; i++)
    {
      samples[i] = corner;
      samples[i].x += (gint32)(side * (2 * (i % SAMPLES) + 1) / SAMPLES / 2);
      samples[i].y += (gint32)(side * (2 * (i / SAMPLES) + 1) / SAMPLES / 2);
    }
  locate_exactly (bench, samples, G_N_ELEMENTS (samples));
  for (int i = 0; i < SAMPLES * SAMPLES - most; i++)
    {
      int count = 0;

      for (int k = i; k < SAMPLES * SAMPLES; k++)
        count += samples[k].cell == samples[i].cell;
      leader = count > most ? samples[i].cell : leader;
      most = MAX (most, count);
    }
  if (most * 10 >= SAMPLES * SAMPLES * 9 || shift <= SMALLEST_SHIFT)
    return leader;

  guint32 offset = (guint32)bench->squares.n;
  (void)scoii_vector_reserve (&bench->squares, 4);
  bench->squares.n += 4;
  for (guint32 quarter = 0; quarter < 4; quarter++)
    {
      ScoiiFix part = corner;

      part.x += (gint32)(quarter & 1 ? side / 2 : 0);
      part.y += (gint32)(quarter & 2 ? side / 2 : 0);
      guint32 square = split_square (bench, part, shift - 1);
      bench->squares.data[offset + quarter] = square;
    }
  return SPLIT | offset;
}

static void
add_floor (Bench *bench, const ScoiiAtlas *atlas, Polygon *polygons, const char *name)
{
  guint32 number = scoii_locator_get_n_floors (bench->locator);
  Floor *floor = &bench->floors[number];

  scoii_locator_add_floor (bench->locator, name);
  *floor = (Floor){ GEOSSTRtree_create_r (bench->geos->handle, 10), .box = SCOII_EMPTY_BOX };
  for (guint32 cell = 1; cell <= scoii_atlas_get_n_cells (atlas); cell++)
    for (const char *const *own = scoii_atlas_get_cell (atlas, cell)->floors; *own; own++)
      if (scoii_atlas_is_same_floor (atlas, *own, name))
        {
          GEOSSTRtree_insert_r (bench->geos->handle, floor->tree, polygons[cell].geometry,
                                &polygons[cell]);
          floor->box = scoii_box_union (floor->box, scoii_atlas_get_box (atlas, cell));
        }
  if (floor->box.x0 > floor->box.x1)
    return;
  floor->shift = g_bit_storage (
      (gulong)MAX ((gint64)floor->box.x1 - floor->box.x0, (gint64)floor->box.y1 - floor->box.y0));
  floor->root = split_square (
      bench, (ScoiiFix){ .x = floor->box.x0, .y = floor->box.y0, .floor = number }, floor->shift);
}

/* Each batch is in the cache, as it is when it has just been received. Prints the time, and the
 * share of @input's cells that differ. Returns: whether none does. */
static gboolean
measure (Bench *bench, const BenchFixes *input, const char *name,
         void (*locate) (Bench *, ScoiiFix *, gsize))
{
  g_autofree ScoiiFix *batch = g_new (ScoiiFix, BATCH);
  gsize total = input->fixes.n, n_wrong = 0;
  double seconds = 0;

  for (gsize first = 0; first < total; first += BATCH)
    {
      gsize n = MIN (BATCH, total - first);

      memcpy (batch, input->fixes.data + first, n * sizeof *batch);
      seconds -= bench_get_seconds ();
      locate (bench, batch, n);
      seconds += bench_get_seconds ();
      for (gsize i = 0; i < n; i++)
        n_wrong += batch[i].cell != input->fixes.data[first + i].cell;
    }
  printf (",\n \"%s\": {\"ns\": %.2f, \"wrong\": %.6f}", name, seconds * 1e9 / (double)total,
          (double)n_wrong / (double)total);
  return n_wrong == 0;
}

static gboolean
compare (const ScoiiAtlas *atlas, BenchFixes *input)
{
  guint32 n_cells = scoii_atlas_get_n_cells (atlas), n_floors = scoii_names_count (input->floors);
  g_autoptr (ScoiiLocator) locator = scoii_locator_new (atlas);
  g_autoptr (ScoiiGeos) geos = scoii_geos_new ();
  g_autofree Polygon *polygons = g_new (Polygon, n_cells + 1);
  g_autofree Floor *floors = g_new (Floor, n_floors);
  Bench bench = { locator, geos, .floors = floors };

  for (guint32 cell = 1; cell <= n_cells; cell++)
    {
      GEOSGeometry *g = scoii_geos_from_shape (geos, scoii_atlas_get_cell (atlas, cell)->shape);

      polygons[cell] = (Polygon){ GEOSPrepare_r (geos->handle, g), g, .cell = cell };
      GEOSArea_r (geos->handle, g, &polygons[cell].area);
    }
  for (guint32 i = 0; i < n_floors; i++)
    add_floor (&bench, atlas, polygons, scoii_names_get (input->floors, i));

  locate_exactly (&bench, input->fixes.data, input->fixes.n);
  measure (&bench, input, "scoii", locate_exactly);
  measure (&bench, input, "paper", locate_as_the_paper);
  gboolean agreed = measure (&bench, input, "GEOS", locate_with_geos);

  for (guint32 i = 0; i < n_floors; i++)
    GEOSSTRtree_destroy_r (geos->handle, floors[i].tree);
  for (guint32 cell = 1; cell <= n_cells; cell++)
    {
      GEOSPreparedGeom_destroy_r (geos->handle, polygons[cell].prepared);
      GEOSGeom_destroy_r (geos->handle, polygons[cell].geometry);
    }
  g_free (bench.squares.data);
  return agreed;
}

int
main (int argc, char **argv)
{
  if (argc != 3)
    {
      g_printerr ("usage: bench-locate PLAN FIXES\n");
      return EXIT_FAILURE;
    }

  double upload;
  g_autoptr (ScoiiPlan) uploaded = bench_read_plan (argv[1], &upload);
  g_autoptr (GBytes) stored = scoii_plan_encode (uploaded);
  double start = bench_get_seconds ();
  g_autoptr (ScoiiPlan) plan = scoii_plan_decode (stored, NULL);
  g_autoptr (ScoiiAtlas) atlas
      = scoii_atlas_new (SCOII_METRES, &(ScoiiPlanVersion){ SCOII_TIME_MIN, plan }, 1, NULL, 0);
  printf ("{\"upload_s\": %.3f, \"restart_s\": %.3f", upload, bench_get_seconds () - start);

  g_auto (BenchFixes) input;
  bench_fixes_init (&input, SCOII_METRES);
  bench_fixes_read (&input, argv[2]);
  gboolean agreed = compare (atlas, &input);
  printf ("}\n");
  return agreed ? EXIT_SUCCESS : EXIT_FAILURE;
}
