/* An answer must not depend on how the fixes lie in segments and tails. Each world lays some walks
 * out at random, with late and repeated fixes, merges, other settings, an older plan, an erasure, a
 * horizon and labels, and compares the answers with the rule. Every other world places its fixes,
 * and is compared with one timeline that is given each whole walk. SCOII_WORLDS sets how many. */
#include "test.h"

#include "store/rows.h"

#include "brute.h"
#include "catalog/catalog.h"
#include "index/write/build.h"
#include "query/questions/list-fixes.h"
#include "query/questions/list-stops.h"
#include "query/questions/range.h"
#include "store/folder/folder.h"

#define N_OBJECTS 4
#define N_CELLS 3
#define MOST_FIXES 700
#define MOST_SOURCES 12

static const char *names[N_OBJECTS] = { "", "a", "b", "c" };

/* What every world shares. The snapshot only lends its zone. */
static struct
{
  char *folder;
  ScoiiStore *store;
  ScoiiCatalog *catalog;
  ScoiiSnapshot *snapshot;
  ScoiiAtlas *atlases[2]; /* an older one, and that in which cell n lies at x = 3 n metres */
} shared;

typedef struct
{
  GRand *rand;
  gint64 tick; /* milliseconds in a unit of the walks' time */
  ScoiiView view;
  ScoiiSettings settings;
  ScoiiSegmentInfo segments[MOST_SOURCES];
  ScoiiTailPart tails[MOST_SOURCES];
  gboolean erased;
  ScoiiWindow holes[2]; /* what is erased of "c", and of every object */

  ScoiiFix fixes[N_OBJECTS][MOST_FIXES];
  guint32 steps[N_OBJECTS][MOST_FIXES]; /* in which each is last sent */
  gsize n_fixes[N_OBJECTS];
  ScoiiWindow barred; /* when a label hides "b" */
  GArray *stops[N_OBJECTS];
} World;

static gboolean
one_in (World *world, int n)
{
  return g_rand_int_range (world->rand, 0, n) == 0;
}

static ScoiiSettings
random_settings (World *world)
{
  static const gint64 accuracies[] = { SCOII_ACCURACY_AUTO, SCOII_ACCURACY_AUTO, 30, 300 };
  ScoiiSettings settings = brute_settings (world->rand);

  if (world->tick == 1)
    return settings;
  return (ScoiiSettings){
    (settings.max_gap + 10) * world->tick,
    settings.jitter * world->tick,
    settings.min_dwell * world->tick,
    accuracies[g_rand_int_range (world->rand, 0, G_N_ELEMENTS (accuracies))],
    g_rand_int_range (world->rand, 0, 3) * 150 * SCOII_SECOND,
    50,
  };
}

static void
collect (const ScoiiStop *stop, gpointer stops)
{
  g_array_append_vals (stops, stop, 1);
}

/* Returns: (transfer full): the stops of @fixes. */
static GArray *
expect_stops (const World *world, const ScoiiFix *fixes, gsize n)
{
  if (world->tick == 1)
    return brute_stops (fixes, n, world->settings);

  GArray *stops = g_array_new (FALSE, FALSE, sizeof (ScoiiStop));
  g_autoptr (ScoiiLocator) locator = scoii_locator_new (world->view.atlas);
  g_auto (ScoiiTimeline) timeline;

  scoii_locator_add_floor (locator, "");
  scoii_timeline_init (&timeline, world->settings, collect, stops);
  scoii_timeline_bind (&timeline, locator, NULL);
  scoii_timeline_feed (&timeline, fixes, n);
  scoii_timeline_finish (&timeline, SCOII_ENDED_OPEN);
  return stops;
}

static ScoiiAtlas *
make_atlas (gint32 width)
{
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (SCOII_METRES);
  g_autoptr (ScoiiPlan) plan = NULL;

  for (gint32 n = 1; n <= N_CELLS; n++)
    {
      const gint32 x0 = n * width, x1 = x0 + width - 1;
      const ScoiiRing ring
          = { (ScoiiPoint[]){ { x0, 0 }, { x1, 0 }, { x1, 9999 }, { x0, 9999 } }, 4, FALSE };
      const char id[] = { (char)('0' + n), 0 };

      assert_true (
          scoii_plan_builder_add (builder, &(ScoiiCell){ id, .shape = { &ring, 1 } }, NULL));
    }
  plan = scoii_plan_builder_finish (builder, NULL);
  return scoii_atlas_new (SCOII_METRES, &(ScoiiPlanVersion){ SCOII_TIME_MIN, plan }, 1, NULL, 0);
}

static int
compare_fixes (gconstpointer left, gconstpointer right)
{
  const ScoiiFix *a = left, *b = right;

  return a->time != b->time ? (int)(a->time - b->time) : a->x != b->x ? a->x - b->x : a->y - b->y;
}

static void
make_walks (World *world, guint32 n_steps)
{
  const int length = one_in (world, 4) ? MOST_FIXES : 100;

  for (guint32 object = 0; object < N_OBJECTS; object++)
    {
      const gsize n = world->n_fixes[object] = (gsize)g_rand_int_range (world->rand, 1, length);
      const int punctual = 1 << g_rand_int_range (world->rand, 1, 14);
      ScoiiFix *fixes = world->fixes[object];

      brute_walk (world->rand, fixes, n);
      for (gsize i = 0; i < n; i++)
        fixes[i]
            = (ScoiiFix){ fixes[i].time * world->tick,
                          (gint32)fixes[i].cell * 3000 + g_rand_int_range (world->rand, 0, 3000),
                          4000 + (gint32)i,
                          object,
                          0,
                          fixes[i].cell,
                          0 };
      qsort (fixes, n, sizeof *fixes, compare_fixes);
      for (gsize i = 0; i < n; i++)
        world->steps[object][i] = one_in (world, punctual)
                                      ? (guint32)g_rand_int_range (world->rand, 0, (gint32)n_steps)
                                      : (guint32)(i * n_steps / n);
    }
}

static void
send_step (World *world, guint32 step)
{
  g_autoptr (ScoiiLocator) locator = scoii_locator_new (world->view.atlas);
  g_autoptr (GArray) fixes = g_array_new (FALSE, FALSE, sizeof (ScoiiFix));
  ScoiiTail *tail = scoii_tail_new (world->view.revision);
  const int unrepeated = one_in (world, 4) ? 50 : G_MAXINT32;
  ScoiiBatch batch = { names, (const char *[]){ "" }, N_OBJECTS, 1, NULL, 0 };

  for (guint32 object = 0; object < N_OBJECTS; object++)
    for (gsize i = 0; i < world->n_fixes[object]; i++)
      {
        const ScoiiFix *fix = &world->fixes[object][i];

        if (world->steps[object][i] == step)
          g_array_append_vals (fixes, fix, 1);
        if (world->steps[object][i] >= step && one_in (world, unrepeated))
          g_array_prepend_vals (fixes, fix, 1);
      }
  batch.fixes = (ScoiiFix *)(gpointer)fixes->data;
  batch.n_fixes = fixes->len;
  scoii_locator_add_floor (locator, "");
  scoii_locator_locate (locator, batch.fixes, batch.n_fixes);
  scoii_tail_append (tail, ++world->view.slot, &batch);
  world->tails[world->view.n_tails++] = scoii_tail_get_part (tail);
}

static int
compare_segments (gconstpointer left, gconstpointer right)
{
  const ScoiiSegmentInfo *a = left, *b = right;

  return (a->first > b->first) - (a->first < b->first);
}

/* Folds the tails if @fold, and merges some of the segments into the result. */
static void
build (World *world, gboolean fold)
{
  ScoiiView *view = &world->view;
  guint64 ids[MOST_SOURCES];
  ScoiiInputs inputs = { .segments = ids, .n_tails = fold ? view->n_tails : 0 };
  g_autoptr (GError) error = NULL;
  ScoiiSegmentInfo info;
  gsize kept = 0;

  for (gsize i = 0; !fold && i < view->n_segments; i++)
    if (one_in (world, i + 2 < view->n_segments ? 5 : 1))
      ids[inputs.n_segments++] = world->segments[i].id;
  view->settings = one_in (world, 15) ? random_settings (world) : world->settings;
  scoii_view_build (view, &inputs, ++view->slot, NULL, &info, &error);
  assert_no_error (error);

  for (gsize i = 0, next = 0; i < view->n_segments; i++)
    if (next < inputs.n_segments && ids[next] == world->segments[i].id)
      next++;
    else
      world->segments[kept++] = world->segments[i];
  world->segments[kept] = info;
  view->n_segments = kept + (info.n_fixes > 0);
  qsort (world->segments, view->n_segments, sizeof info, compare_segments);
  scoii_segments_set_reach (world->segments, view->n_segments, 0);
  while (fold && view->n_tails > 0)
    scoii_tail_unref (world->tails[--view->n_tails].tail);
}

/* Lays the walks out, and leaves in them only the fixes that count. */
static void
lay_out (World *world)
{
  const guint32 n_steps = (guint32)g_rand_int_range (world->rand, 1, MOST_SOURCES);
  const guint32 erased_at = (guint32)g_rand_int_range (world->rand, 0, 30);
  const guint32 replanned_at = one_in (world, 6) ? n_steps / 2 : 0;
  ScoiiView *view = &world->view;

  make_walks (world, n_steps);
  for (guint32 step = 0; step < n_steps; step++)
    {
      view->revision = step >= replanned_at;
      view->atlas = shared.atlases[view->revision];
      if (step == erased_at)
        {
          world->erased = TRUE;
          scoii_masks_add (view->masks, "c", (ScoiiMask){ ++view->slot, world->holes[0] });
          scoii_masks_add (view->masks, SCOII_EVERY_OBJECT,
                           (ScoiiMask){ view->slot, world->holes[1] });
        }
      if (one_in (world, 20))
        view->horizon = MAX (view->horizon, world->fixes[1][world->n_fixes[1] / 5].time);
      send_step (world, step);
      if (!one_in (world, 4))
        build (world, TRUE);
      if (one_in (world, 5))
        build (world, FALSE);
    }
  view->settings = world->settings;

  for (guint32 object = 0; object < N_OBJECTS; object++)
    {
      ScoiiFix *fixes = world->fixes[object];
      gsize n = 0;

      for (gsize i = 0; i < world->n_fixes[object]; i++)
        if (fixes[i].time >= view->horizon
            && !(world->erased && world->steps[object][i] < erased_at
                 && ((object == 3 && scoii_window_holds (world->holes[0], fixes[i].time))
                     || scoii_window_holds (world->holes[1], fixes[i].time)))
            && !(object == 2 && scoii_window_holds (world->barred, fixes[i].time)))
          fixes[n++] = fixes[i];
      world->n_fixes[object] = n;
      world->stops[object] = expect_stops (world, fixes, object ? n : 0);
    }
}

static void
allow (const char *object, GArray *windows, gpointer data)
{
  const World *world = data;
  const ScoiiWindow around[]
      = { { SCOII_TIME_MIN, world->barred.from }, { world->barred.to, SCOII_TIME_MAX } };

  if (*object == 'b' && !scoii_window_is_empty (world->barred))
    g_array_append_vals (windows, around, 2);
  else
    g_array_append_vals (windows, &SCOII_ALL_TIME, 1);
}

static ScoiiQuery *
new_query (World *world, const ScoiiQuestion *question)
{
  ScoiiQuery *query = scoii_query_new_on_view (shared.snapshot, &world->view, question, NULL);

  query->scan->allow = scoii_window_is_empty (world->barred) ? NULL : allow;
  query->scan->allow_data = world;
  return query;
}

static gboolean
write_stop (const char *object, const ScoiiStop *stop, gpointer text)
{
  g_string_append_printf (text, "%s in %u, %d to %d (%d)\n", object, stop->cell, (int)stop->begin,
                          (int)stop->end, stop->ended);
  return TRUE;
}

static void
check_trajectories (World *world, const ScoiiQuestion *question)
{
  for (guint32 object = 0; object < N_OBJECTS; object++)
    {
      g_autoptr (ScoiiQuery) query = new_query (world, question);
      g_autoptr (GString) found = g_string_new (NULL), expected = g_string_new (NULL);
      const ScoiiStop *stops = (gconstpointer)world->stops[object]->data;

      for (guint i = 0; i < world->stops[object]->len; i++)
        if (scoii_stop_overlaps (&stops[i], question->window))
          write_stop (names[object], &stops[i], expected);
      assert_true (scoii_query_trajectory (query, names[object], write_stop, found, NULL));
      assert_string_equal (found->str, expected->str);
    }
}

static gboolean
write_row (const ScoiiRangeRow *row, gpointer text)
{
  if (row->fixes || row->visits)
    g_string_append_printf (text, "%u at %d: %u fixes of %u, %u visits of %u, %u in, %d, p95 %d\n",
                            row->place, (int)row->bucket.from, (guint)row->fixes, row->objects,
                            row->visits, row->visitors, row->entries, (int)row->dwell,
                            row->visits < 20 ? (int)row->p95_visit : 0);
  return TRUE;
}

static void
expect_row (const World *world, ScoiiRangeRow row, GString *text)
{
  for (guint32 object = 0; object < N_OBJECTS; object++)
    {
      const ScoiiRangeRow before = row;
      const ScoiiStop *stop = (gconstpointer)world->stops[object]->data;

      for (gsize i = 0; i < world->n_fixes[object]; i++)
        row.fixes += world->fixes[object][i].cell == row.place
                     && scoii_window_holds (row.bucket, world->fixes[object][i].time);
      for (guint i = 0; i < world->stops[object]->len; i++, stop++)
        if (stop->cell == row.place && scoii_stop_overlaps (stop, row.bucket)
            && stop->end - stop->begin >= world->settings.min_dwell)
          {
            row.visits++;
            row.entries += stop->begin >= row.bucket.from;
            row.dwell += MIN (stop->end, row.bucket.to) - MAX (stop->begin, row.bucket.from);
            row.p95_visit = MAX (row.p95_visit, stop->end - stop->begin);
          }
      row.objects += object && row.fixes > before.fixes;
      row.visitors += row.visits > before.visits;
    }
  write_row (&row, text);
}

static void
check_range (World *world, const ScoiiQuestion *question)
{
  g_autoptr (ScoiiQuery) query = new_query (world, question);
  g_autoptr (GString) found = g_string_new (NULL), expected = g_string_new (NULL);
  ScoiiRangeQuestion range = {
    .places = { (const char *[]){ "2" }, (gsize)one_in (world, 2) },
    .every = { one_in (world, 2) ? SCOII_EVERY_WINDOW : SCOII_EVERY_LENGTH, 40 * world->tick },
    .figures = SCOII_FIGURE_ALL,
  };

  if (one_in (world, 4))
    range.every = (ScoiiEvery){ SCOII_EVERY_DAY, 1 };

  g_autoptr (GArray) edges = scoii_calendar_cut (shared.snapshot->state->config->time_zone,
                                                 question->window, range.every, NULL);
  ScoiiRangeTotals totals;

  for (guint i = 1; i < edges->len; i++)
    for (guint32 cell = 1; cell <= N_CELLS; cell++)
      if (!range.places.n || cell == 2)
        expect_row (world,
                    (ScoiiRangeRow){ cell, .bucket = { g_array_index (edges, gint64, i - 1),
                                                       g_array_index (edges, gint64, i) } },
                    expected);
  assert_true (scoii_query_range (query, &range, write_row, found, &totals, NULL));
  assert_string_equal (found->str, expected->str);
}

static ScoiiWindow
random_window (World *world)
{
  gint64 from = g_rand_int_range (world->rand, -250, one_in (world, 3) ? 1500 : 350);
  gint64 to = from + g_rand_int_range (world->rand, 1, 2 << g_rand_int_range (world->rand, 0, 11));

  return (ScoiiWindow){ from * world->tick, to * world->tick };
}

static void
try_world (GRand *rand, guint32 number)
{
  g_autoptr (ScoiiCache) cache = scoii_cache_new (number % 8 ? 1 << 24 : 0, 1 << 24);
  g_autoptr (GHashTable) masks = scoii_masks_copy (NULL, 0);
  g_autoptr (GPtrArray) problems = g_ptr_array_new_with_free_func (g_free);
  g_autofree World *world = g_new0 (World, 1);

  shared.store->rows_a_trip = number % 3 * 4;
  world->rand = rand;
  world->tick = number % 2 ? 7 * SCOII_SECOND : 1;
  world->settings = random_settings (world);
  world->barred = one_in (world, 4) ? random_window (world) : SCOII_NO_TIME;
  world->view = (ScoiiView){
    shared.store,
    cache,
    1000 + number,
    .horizon = SCOII_TIME_MIN,
    .zone = shared.snapshot->view.zone,
    .masks = masks,
    .segments = world->segments,
    .tails = world->tails,
  };
  world->holes[0] = one_in (world, 2) ? SCOII_ALL_TIME : random_window (world);
  world->holes[1] = one_in (world, 2) ? SCOII_NO_TIME : random_window (world);
  lay_out (world);

  for (int i = 0; i < 12; i++)
    {
      const ScoiiWindow days = { -SCOII_DAY * one_in (world, 2), SCOII_DAY };
      ScoiiQuestion question = { i == 0 && world->tick > 1 ? days : random_window (world),
                                 .settings = world->settings };

      check_trajectories (world, &question);
      check_range (world, &question);
    }
  assert_true (
      scoii_view_check (&world->view, NULL, &(ScoiiCheckReport){ .problems = problems }, NULL));
  assert_string_equal (problems->len ? problems->pdata[0] : "", "");

  for (gsize i = 0; i < world->view.n_tails; i++)
    scoii_tail_unref (world->tails[i].tail);
  for (guint32 object = 0; object < N_OBJECTS; object++)
    g_array_unref (world->stops[object]);
}

static void
test_answers_follow_the_rule_in_any_layout (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  const char *n_worlds = g_getenv ("SCOII_WORLDS");

  for (guint32 number = 0; number < g_ascii_strtoull (n_worlds ? n_worlds : "300", NULL, 10);
       number++)
    try_world (rand, number);
}

static int
set_up (G_GNUC_UNUSED void **state)
{
  shared.folder = g_dir_make_tmp ("scoii-XXXXXX", NULL);
  shared.store = scoii_folder_open (shared.folder, NULL);
  shared.catalog
      = scoii_catalog_open (shared.store, &(ScoiiCatalogOptions){ .memory = 1 << 28 }, NULL);
  scoii_site_unref (scoii_catalog_create (shared.catalog, "site", &SCOII_NO_CHANGE, NULL, NULL));
  shared.snapshot = scoii_catalog_read (shared.catalog, "site", NULL, NULL);
  shared.atlases[0] = make_atlas (3900);
  shared.atlases[1] = make_atlas (3000);
  return 0;
}

static int
tear_down (G_GNUC_UNUSED void **state)
{
  scoii_atlas_unref (shared.atlases[0]);
  scoii_atlas_unref (shared.atlases[1]);
  scoii_snapshot_unref (shared.snapshot);
  scoii_catalog_free (shared.catalog);
  shared.store->ops->free (shared.store);
  delete_tree (shared.folder);
  g_free (shared.folder);
  return 0;
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_answers_follow_the_rule_in_any_layout),
  };

  return cmocka_run_group_tests (tests, set_up, tear_down);
}
