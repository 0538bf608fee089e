#include "test.h"

#include "brute.h"

#define WALKS 3000
#define FIXES 120

static void
collect (const ScoiiStop *stop, gpointer stops)
{
  g_array_append_vals (stops, stop, 1);
}

/* Returns: how many of @stops begin at @time or later. */
static guint
count_since (const GArray *stops, gint64 time)
{
  guint n = 0;

  for (guint i = 0; i < stops->len; i++)
    n += g_array_index (stops, ScoiiStop, i).begin >= time;
  return n;
}

static void
assert_same_last (const GArray *a, const GArray *b, guint n)
{
  if (n)
    assert_memory_equal (&g_array_index (a, ScoiiStop, a->len - n),
                         &g_array_index (b, ScoiiStop, b->len - n), n * sizeof (ScoiiStop));
}

static void
test_any_batches_and_carries_give_the_rule (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();

  for (int walk = 0; walk < WALKS; walk++)
    {
      ScoiiSettings settings = brute_settings (rand);
      g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (ScoiiStop));
      g_autoptr (GArray) ignored = g_array_new (FALSE, FALSE, sizeof (ScoiiStop));
      g_autoptr (GArray) expected = NULL;
      g_auto (ScoiiTimeline) timeline, at_once;
      ScoiiFix fixes[FIXES];

      brute_walk (rand, fixes, FIXES);
      scoii_timeline_init (&timeline, settings, collect, found);
      scoii_timeline_init (&at_once, settings, collect, ignored);
      for (int done = 0, n; done < FIXES; done += n)
        {
          g_autoptr (GByteArray) carry = g_byte_array_new ();
          g_autoptr (GByteArray) other = g_byte_array_new ();

          n = g_rand_int_range (rand, 1, MIN (30, FIXES - done) + 1);
          scoii_timeline_feed (&timeline, fixes + done, (gsize)n);
          scoii_timeline_save (&timeline, carry);
          assert_true (scoii_timeline_load (&timeline, carry->data, carry->len, 3));

          scoii_timeline_restart (&at_once, SCOII_TIME_MIN);
          scoii_timeline_feed (&at_once, fixes, (gsize)done + (gsize)n);
          scoii_timeline_save (&at_once, other);
          assert_int_equal (carry->len, other->len);
          assert_memory_equal (carry->data, other->data, carry->len);
        }
      scoii_timeline_finish (&timeline, SCOII_ENDED_OPEN);
      expected = brute_stops (fixes, FIXES, settings);
      assert_int_equal (found->len, expected->len);
      assert_same_last (found, expected, found->len);
    }
}

static void
test_certain_stops_do_not_depend_on_the_past (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  guint n_compared = 0;

  for (int walk = 0; walk < WALKS; walk++)
    {
      ScoiiSettings settings = brute_settings (rand);
      g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (ScoiiStop));
      g_autoptr (GArray) expected = NULL;
      g_auto (ScoiiTimeline) timeline;
      ScoiiFix fixes[FIXES];
      gsize start = FIXES / 3;
      gint64 after;

      brute_walk (rand, fixes, FIXES);
      while (start < FIXES && fixes[start].time == fixes[start - 1].time)
        start++;
      scoii_timeline_init (&timeline, settings, collect, found);
      scoii_timeline_restart (&timeline, fixes[start - 1].time + 1);
      scoii_timeline_feed (&timeline, fixes + start, FIXES - start);
      after = scoii_timeline_get_certain_since (&timeline) + 1;
      scoii_timeline_finish (&timeline, SCOII_ENDED_OPEN);
      expected = brute_stops (fixes, FIXES, settings);
      assert_int_equal (count_since (found, after), count_since (expected, after));
      assert_same_last (found, expected, count_since (found, after));
      n_compared += count_since (found, after);
    }
  assert_true (n_compared > WALKS);
}

static void
test_a_stop_has_a_fix_within_reach (G_GNUC_UNUSED void **state)
{
  /* Each stray fix weighs 1, and so three of them, a max_gap apart, do not end the stop. */
  const ScoiiSettings settings = { 100, 4, .min_dwell = 0 };
  const ScoiiFix fixes[] = {
    { .time = 0, .cell = 1 },   { .time = 100, .cell = 2 }, { .time = 200, .cell = 3 },
    { .time = 300, .cell = 2 }, { .time = 400, .cell = 1 }, { .time = 402, .cell = 1 },
    { .time = 404, .cell = 1 },
  };
  g_autoptr (GArray) stops = brute_stops (fixes, G_N_ELEMENTS (fixes), settings);

  assert_int_equal (stops->len, 1);
  assert_in_range (scoii_stop_maker_reach (settings), 400, 404);
  assert_int_equal (scoii_stop_maker_reach (SCOII_DEFAULT_SETTINGS), 3 * 600000 + 60000);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_any_batches_and_carries_give_the_rule),
    cmocka_unit_test (test_certain_stops_do_not_depend_on_the_past),
    cmocka_unit_test (test_a_stop_has_a_fix_within_reach),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
