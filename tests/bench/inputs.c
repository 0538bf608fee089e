#include "inputs.h"

#include <stdlib.h>
#include <time.h>

#include "readers/fix-file.h"
#include "readers/plan-file.h"

void
bench_check (const GError *error)
{
  if (!error)
    return;
  g_printerr ("%s\n", error->message);
  exit (EXIT_FAILURE);
}

double
bench_get_seconds (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void
bench_fixes_init (BenchFixes *fixes, ScoiiCoordinates coordinates)
{
  *fixes = (BenchFixes){ coordinates, scoii_names_new (), .floors = scoii_names_new () };
}

void
bench_fixes_clear (BenchFixes *fixes)
{
  scoii_names_free (fixes->objects);
  scoii_names_free (fixes->floors);
  g_free (fixes->fixes.data);
}

/* Returns: (transfer full): the number in @names of each of @texts, or of "" if there is none. */
static guint32 *
number_texts (ScoiiNames *names, char **texts, gsize n)
{
  guint32 *numbers = g_new (guint32, MAX (n, 1));

  for (gsize i = 0; i < MAX (n, 1); i++)
    numbers[i] = scoii_names_add (names, n ? texts[i] : "");
  return numbers;
}

static gboolean
take_batch (Scoii__V1__FixColumns *batch, ScoiiOrigin *origin, gpointer user_data,
            G_GNUC_UNUSED GError **error)
{
  BenchFixes *fixes = user_data;
  g_autofree guint32 *objects = number_texts (fixes->objects, batch->objects, batch->n_objects);
  g_autofree guint32 *floors = number_texts (fixes->floors, batch->floors, batch->n_floors);
  gint64 time = 0;

  for (gsize i = 0; i < batch->n_time_delta_ms; i++)
    *scoii_vector_push (&fixes->fixes) = (ScoiiFix){
      time += batch->time_delta_ms[i],
      batch->x[i],
      batch->y[i],
      .object = objects[batch->n_object_index ? batch->object_index[i] : 0],
      .floor = floors[batch->n_floor_index ? batch->floor_index[i] : 0],
    };
  scoii_origin_free (origin);
  return TRUE;
}

void
bench_fixes_read (BenchFixes *fixes, const char *path)
{
  gboolean lonlat = fixes->coordinates == SCOII_LONLAT;
  g_autoptr (GTimeZone) zone = g_time_zone_new_utc ();
  ScoiiFixOptions options = { .rules.lonlat = lonlat,
                              .scale = lonlat ? SCOII_SCALE_OF_DEGREES : (ScoiiScale){ 1e3, 3 },
                              .zone = zone,
                              .batch_size = 50000 };
  GError *error = NULL;
  g_autoptr (ScoiiFixFile) file = scoii_fix_file_open (path, &options, &error);

  bench_check (error);
  scoii_fix_file_read (file, take_batch, NULL, fixes, &error);
  bench_check (error);
}

static void
add_cell (ScoiiPlanBuilder *builder, const ScoiiDrawnCell *drawn)
{
  g_autoptr (GPtrArray) owned = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) rings = g_array_new (FALSE, FALSE, sizeof (ScoiiRing));
  g_autofree const char **floors = g_new0 (const char *, drawn->n_floors + 1);
  GError *error = NULL;

  for (gsize i = 0; i < drawn->n_floors; i++)
    floors[i] = drawn->floors[i];
  for (gsize p = 0; p < drawn->n_polygons; p++)
    for (gsize r = 0; r < drawn->polygons[p]->n_rings; r++)
      {
        const Scoii__V1__Ring *ring = drawn->polygons[p]->rings[r];
        guint32 n = (guint32)ring->n_xy / 2;
        ScoiiPoint *points = g_new (ScoiiPoint, n);

        for (gsize i = 0; i < n && !error; i++)
          scoii_geo_read_point (SCOII_METRES, ring->xy[2 * i], ring->xy[2 * i + 1], &points[i],
                                &error);
        bench_check (error);
        g_ptr_array_add (owned, points);
        g_array_append_vals (rings, &(ScoiiRing){ points, n, r > 0 }, 1);
      }

  ScoiiShape shape = { (ScoiiRing *)rings->data, rings->len };
  scoii_plan_builder_add (builder, &(ScoiiCell){ drawn->id, .floors = floors, .shape = shape },
                          &error);
  bench_check (error);
}

ScoiiPlan *
bench_read_plan (const char *path, double *seconds)
{
  GError *error = NULL;
  g_autoptr (ScoiiPlanFile) file
      = scoii_plan_file_read ((char *[]){ (char *)path, NULL }, &(ScoiiPlanOptions){ 0 },
                              SCOII__V1__COORDINATES__COORDINATES_METRES, &error);
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (SCOII_METRES);
  double start = bench_get_seconds ();

  bench_check (error);
  for (guint i = 0; i < file->cells->len; i++)
    add_cell (builder, file->cells->pdata[i]);

  ScoiiPlan *plan = scoii_plan_builder_finish (builder, &error);
  bench_check (error);
  *seconds = bench_get_seconds () - start;
  return plan;
}
