/* What a site writes over weeks of hourly folds, with late fixes and dated plans. */
#include "test.h"

#include "rig.h"

#define MIDNIGHT (RIG_EPOCH / SCOII_DAY * SCOII_DAY)
#define OBJECTS 4
#define FIXES 500 /* of each in an hour */

static int
set_up (void **state)
{
  g_autoptr (ScoiiPlan) plan = rig_plan ("m", 300);

  rig_now = MIDNIGHT;
  return rig_set_up (state)
         || !scoii_site_set_plan (((Rig *)*state)->site, "", plan, SCOII_TIME_MIN, NULL, NULL);
}

/* Sends an hour's fixes, with two from @lateness ago unless that is 0, and folds them. */
static void
live_an_hour (Rig *rig, gint64 lateness)
{
  const gint64 hour = rig_now / SCOII_HOUR * SCOII_HOUR;

  rig_now = hour + SCOII_HOUR;
  for (gint64 i = 0; i < OBJECTS; i++)
    assert_true (rig_send (rig->site, (char[]){ (char)('a' + i), 0 }, hour + i * 15 * SCOII_MINUTE,
                           0, FIXES));
  if (lateness)
    assert_true (rig_send (rig->site, "late", hour - lateness, 0, 2));
  assert_true (scoii_compact_now (&rig->site->compactor, FALSE, NULL, NULL));
  rig_settle (rig->scheduler);
}

static void
live (Rig *rig, guint hours, gint64 lateness)
{
  for (guint i = 0; i < hours; i++)
    live_an_hour (rig, rig_now - lateness > MIDNIGHT ? lateness : 0);
}

/* Returns: how often the site's fixes have been written to segments, on average. */
static double
count_writes (Rig *rig)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (rig->site, NULL, NULL);
  guint64 kept = 0;

  for (gsize i = 0; i < snapshot->view.n_segments; i++)
    kept += snapshot->view.segments[i].bytes;
  return (double)rig->disk->segment_bytes / (double)kept;
}

/* Returns: the days in which two segments overlap. */
static guint
count_overlapped_days (const ScoiiView *view)
{
  gint64 counted = SCOII_TIME_MIN;
  guint n = 0;

  for (gsize i = 1; i < view->n_segments; i++)
    if (view->segments[i].first <= view->segments[i - 1].reach)
      {
        const gint64 last = MIN (view->segments[i].last, view->segments[i - 1].reach) / SCOII_DAY;

        n += (guint)MAX (last - MAX (counted, view->segments[i].first / SCOII_DAY - 1), 0);
        counted = MAX (counted, last);
      }
  return n;
}

static void
test_a_trickle_that_is_a_week_late (void **state)
{
  Rig *rig = *state;

  live (rig, 34 * 24 + 12, 7 * SCOII_DAY);

  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (rig->site, NULL, NULL);
  const ScoiiView *view = &snapshot->view;
  g_autoptr (GArray) seen = rig_dump (view, NULL);
  assert_int_equal (seen->len, (34 * 24 + 12) * OBJECTS * FIXES + (27 * 24 + 12) * 2);
  assert_int_equal (count_overlapped_days (view), 1);
  assert_int_equal (view->segments[0].last / SCOII_DAY - MIDNIGHT / SCOII_DAY, 7);
  assert_int_equal (view->segments[1].first, MIDNIGHT + 8 * SCOII_DAY);
  /* Two of eight days, eighteen days, and twelve hours with their late parts. */
  assert_int_equal (view->n_segments, 2 + 18 + 2 * 12);
  print_message ("each byte was written %.1f times\n", count_writes (rig));
  assert_true (count_writes (rig) < 6);
}

static void
test_fixes_that_are_late_by_any_time (void **state)
{
  Rig *rig = *state;
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (gint hour = 1; hour < 34 * 24; hour++)
    live_an_hour (rig, g_rand_int_range (rand, 0, hour) * SCOII_HOUR);
  print_message ("each byte was written %.1f times\n", count_writes (rig));
  assert_true (count_writes (rig) < 9);

  rig_now += 2 * SCOII_DAY;
  rig_settle (rig->scheduler);

  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (rig->site, NULL, NULL);
  assert_int_equal (count_overlapped_days (&snapshot->view), 0);
}

/* Returns: how many of the segments of @before are still live. */
static gsize
count_survivors (Rig *rig, const ScoiiSnapshot *before)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (rig->site, NULL, NULL);
  gsize n = 0;

  for (gsize i = 0; i < before->view.n_segments; i++)
    n += scoii_state_has_segment (snapshot->state, before->view.segments[i].id) != FALSE;
  return n;
}

static void
test_a_fix_from_1970_rewrites_nothing (void **state)
{
  Rig *rig = *state;

  live (rig, 5 * 24 + 1, 0);

  g_autoptr (ScoiiSnapshot) before = scoii_site_read (rig->site, NULL, NULL);
  assert_true (rig_send (rig->site, "stopped clock", 0, 0, 1));
  live_an_hour (rig, 2 * SCOII_DAY);
  rig_now += 2 * SCOII_DAY;
  rig_settle (rig->scheduler);
  assert_int_equal (count_survivors (rig, before), before->view.n_segments - 1);
}

static void
test_a_large_late_file_is_soon_absorbed (void **state)
{
  Rig *rig = *state;

  live (rig, 24 + 1, 0);
  assert_true (rig_send (rig->site, "late", MIDNIGHT, 0, 24 * OBJECTS * FIXES / 6));
  assert_true (scoii_compact_now (&rig->site->compactor, FALSE, NULL, NULL));
  rig_now += 5 * SCOII_MINUTE;
  rig_settle (rig->scheduler);

  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (rig->site, NULL, NULL);
  assert_int_equal (snapshot->view.n_segments, 2);
}

static void
add_plan (Rig *rig, const char *layer, const char *cell, gint64 from)
{
  g_autoptr (ScoiiPlan) plan = rig_plan (cell, 200);

  assert_true (scoii_site_set_plan (rig->site, layer, plan, from, NULL, NULL));
  rig_settle (rig->scheduler);
}

static void
assert_sound (Rig *rig)
{
  ScoiiCheckReport report = { .problems = g_ptr_array_new_with_free_func (g_free) };
  gsize n_segments;

  assert_true (scoii_site_check (rig->site, NULL, &report, &n_segments, NULL));
  assert_int_equal (report.problems->len, 0);
  g_ptr_array_unref (report.problems);
}

/* Each new cell sorts first, and so shifts the numbers of the others. */
static void
test_a_dated_plan_rewrites_only_its_own_time (void **state)
{
  Rig *rig = *state;
  const char *layer = "zones";

  add_plan (rig, layer, "m", SCOII_TIME_MIN);
  live (rig, 5 * 24 + 1, 0);

  g_autoptr (ScoiiSnapshot) before = scoii_site_read (rig->site, NULL, NULL);
  const guint64 written = rig->disk->segment_bytes;
  assert_int_equal (before->view.n_segments, 6);
  add_plan (rig, "", "f", rig_now);
  add_plan (rig, layer, "f", rig_now);
  assert_int_equal (rig->disk->segment_bytes, written);
  add_plan (rig, "", "e", MIDNIGHT + 4 * SCOII_DAY);
  assert_int_equal (count_survivors (rig, before), 4);
  add_plan (rig, "", "d", MIDNIGHT + 3 * SCOII_DAY + SCOII_HOUR);
  assert_int_equal (count_survivors (rig, before), 3);

  g_autoptr (ScoiiCatalog) restarted = rig_open (&rig->disk->store, NULL);
  g_autoptr (ScoiiSnapshot) site = scoii_catalog_read (restarted, "mall", NULL, NULL);
  for (guint i = 0; i < 2; i++)
    {
      g_autoptr (ScoiiSnapshot) snapshot = scoii_snapshot_in_layer (site, i ? layer : "", NULL);
      g_autoptr (ScoiiScan) scan = scoii_scan_new (&snapshot->view, FALSE, NULL);

      SCOII_EACH_SOURCE (scan, SCOII_ALL_TIME, source)
        {
          assert_false (source->stale);
          assert_int_equal (source->segment->base != 0, i);
        }
    }
  assert_sound (rig);
}

static gint reads_left; /* atomic */

static gboolean
get_until_it_fails (ScoiiStore *store, ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
                    GError **error)
{
  if (rows->key.bytes[1] != SCOII_CLASS_SEGMENT || g_atomic_int_add (&reads_left, -1) > 0)
    return disk_get (store, rows, n_rows, cancel, error);
  for (gsize i = 0; i < n_rows; i++)
    rows[i].value = NULL;
  return scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "an injected fault");
}

/* A fold's second thread reads the segment before, and a merge's first reads its inputs. */
static void
test_a_large_build_fails_whole_on_either_thread (void **state)
{
  const gsize n_fixes = 30000;
  Rig *rig = *state;
  const ScoiiStoreOps *sound = rig->disk->store.ops;
  ScoiiStoreOps faulty = *sound;

  faulty.get = get_until_it_fails;
  rig_now = MIDNIGHT + SCOII_DAY;
  for (gint64 half = 0; half < 2; half++)
    {
      assert_true (scoii_compact_now (&rig->site->compactor, FALSE, NULL, NULL));
      for (gint64 i = 0; i < OBJECTS; i++)
        assert_true (rig_send (rig->site, (char[]){ (char)('a' + i), 0 },
                               MIDNIGHT + half * (gint64)n_fixes * SCOII_SECOND, 0, n_fixes));
    }
  rig->disk->store.ops = &faulty;
  for (gboolean merge = FALSE; merge <= TRUE; merge++)
    for (gint reads = 0;; reads++)
      {
        g_autoptr (GError) error = NULL;

        g_atomic_int_set (&reads_left, reads);
        if (scoii_compact_now (&rig->site->compactor, merge, NULL, &error))
          {
            assert_true (reads > 0);
            break;
          }
        assert_non_null (strstr (error->message, "an injected fault"));
      }
  rig->disk->store.ops = sound;

  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (rig->site, NULL, NULL);
  g_autoptr (GArray) seen = rig_dump (&snapshot->view, NULL);
  assert_int_equal (snapshot->view.n_segments, 1);
  assert_int_equal (seen->len, n_fixes * 2 * OBJECTS);
  assert_sound (rig);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test_setup_teardown (test_a_trickle_that_is_a_week_late, set_up, rig_tear_down),
    cmocka_unit_test_setup_teardown (test_fixes_that_are_late_by_any_time, set_up, rig_tear_down),
    cmocka_unit_test_setup_teardown (test_a_large_late_file_is_soon_absorbed, set_up,
                                     rig_tear_down),
    cmocka_unit_test_setup_teardown (test_a_fix_from_1970_rewrites_nothing, set_up, rig_tear_down),
    cmocka_unit_test_setup_teardown (test_a_dated_plan_rewrites_only_its_own_time, set_up,
                                     rig_tear_down),
    cmocka_unit_test_setup_teardown (test_a_large_build_fails_whole_on_either_thread, set_up,
                                     rig_tear_down),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
