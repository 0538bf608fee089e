/* How often a scan goes to a store that is far away. */
#include "test.h"

#include "index/read/fetch.h"
#include "rig.h"

#define OBJECTS 200 /* each fills about a block */
#define ROWS_A_TRIP 8

static guint trips;

static gboolean
get_counted (ScoiiStore *store, ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
             GError **error)
{
  trips++;
  return disk_get (store, rows, n_rows, cancel, error);
}

static int
set_up (void **state)
{
  if (rig_set_up (state))
    return 1;

  const Rig *rig = *state;
  g_autoptr (ScoiiPlan) plan = rig_plan ("m", 300);
  gboolean ok = scoii_site_set_plan (rig->site, "", plan, SCOII_TIME_MIN, NULL, NULL);

  for (guint i = 0; i < OBJECTS; i++)
    {
      g_autofree char *name = g_strdup_printf ("%u", i);

      ok &= rig_send (rig->site, name, RIG_EPOCH - 3 * SCOII_HOUR, 0, SCOII_BLOCK_FIXES);
    }
  rig_now += 2 * SCOII_HOUR;
  rig_settle (rig->scheduler);
  return !ok;
}

/* Reads @n of the blocks of fixes, far from each other, through an empty cache of @cache_bytes.
 * Returns: how many rows were fetched. */
static guint64
read_scattered (const Rig *rig, guint rows_a_trip, gsize cache_bytes, guint32 n)
{
  static const ScoiiStoreOps ops = { .get = get_counted };
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (rig->site, NULL, NULL);
  g_autoptr (ScoiiCache) cache = scoii_cache_new (cache_bytes, 0);
  const ScoiiStoreOps *usual = rig->disk->store.ops;
  ScoiiView view = snapshot->view;

  view.cache = cache;

  g_autoptr (ScoiiScan) scan = scoii_scan_new (&view, FALSE, NULL);
  ScoiiSource *source = scoii_scan_next_source (scan, NULL, SCOII_ALL_TIME);

  assert_int_equal (scoii_scan_get_directory (scan, source, SCOII_KIND_OBJECT)->n, OBJECTS);
  scan->stats.blocks_fetched = trips = 0;
  rig->disk->store.ops = &ops;
  rig->disk->store.rows_a_trip = rows_a_trip;
  for (guint32 i = 0; i < n; i++)
    {
      const guint32 number = i * 77 % OBJECTS;
      const ScoiiTracks *block = scoii_scan_get_block (scan, source, SCOII_KIND_OBJECT, number);

      assert_int_equal (block->tracks[0].object, number);
      scoii_block_unref (block);
    }
  rig->disk->store.ops = usual;
  return scan->stats.blocks_fetched;
}

static void
test_many_scattered_blocks_take_few_trips (void **state)
{
  assert_int_equal (read_scattered (*state, ROWS_A_TRIP, 1 << 26, OBJECTS), OBJECTS);
  assert_in_range (trips, 1, OBJECTS / 6);
}

static void
test_a_few_blocks_are_read_alone (void **state)
{
  assert_int_equal (read_scattered (*state, ROWS_A_TRIP, 1 << 26, OBJECTS / 10), OBJECTS / 10);
}

static void
test_nothing_more_is_read_from_a_near_store (void **state)
{
  assert_int_equal (read_scattered (*state, 0, 1 << 26, OBJECTS / 2), OBJECTS / 2);
}

static void
test_nothing_is_read_that_the_cache_could_not_keep (void **state)
{
  assert_int_equal (read_scattered (*state, ROWS_A_TRIP, 1 << 16, OBJECTS / 2), OBJECTS / 2);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_many_scattered_blocks_take_few_trips),
    cmocka_unit_test (test_a_few_blocks_are_read_alone),
    cmocka_unit_test (test_nothing_more_is_read_from_a_near_store),
    cmocka_unit_test (test_nothing_is_read_that_the_cache_could_not_keep),
  };

  return cmocka_run_group_tests (tests, set_up, rig_tear_down);
}
