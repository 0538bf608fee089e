#include "test.h"

#include "model/calendar.h"
#include "model/limits.h"

#define HOUR ((gint64)3600000)

/* @times are in UTC: the window's begin, what is expected between, and its end. */
typedef struct
{
  const char *name, *zone;
  ScoiiEvery every;
  const char *times;
} Cut;

static Cut cuts[] = {
  { "hours in a half-hour zone",
    "Asia/Kolkata",
    { SCOII_EVERY_LENGTH, HOUR },
    "2024-01-01T00:00 2024-01-01T00:30 2024-01-01T01:30 2024-01-01T02:00" },
  { "a short day",
    "Europe/Paris",
    { SCOII_EVERY_DAY, 1 },
    "2024-03-30T12:00 2024-03-30T23:00 2024-03-31T22:00 2024-04-01T22:00" },
  { "a long day's last bucket",
    "Europe/Paris",
    { SCOII_EVERY_LENGTH, 12 * HOUR },
    "2024-10-26T22:00 2024-10-27T10:00 2024-10-27T22:00 2024-10-27T23:00 2024-10-28T01:00" },
  { "a change of half an hour",
    "Australia/Lord_Howe",
    { SCOII_EVERY_DAY, 1 },
    "2024-10-05T00:00 2024-10-05T13:30 2024-10-06T13:00 2024-10-07T00:00" },
  { "a skipped midnight",
    "America/Sao_Paulo",
    { SCOII_EVERY_DAY, 1 },
    "2018-11-03T12:00 2018-11-04T03:00 2018-11-05T02:00 2018-11-05T12:00" },
  { "a repeated midnight",
    "America/Havana",
    { SCOII_EVERY_DAY, 1 },
    "2023-11-04T12:00 2023-11-05T04:00 2023-11-06T05:00 2023-11-06T12:00" },
  { "a skipped day",
    "Pacific/Apia",
    { SCOII_EVERY_DAY, 1 },
    "2011-12-29T12:00 2011-12-30T10:00 2011-12-31T10:00 2011-12-31T12:00" },
  { "more than a day runs on",
    "Europe/Paris",
    { SCOII_EVERY_LENGTH, 36 * HOUR },
    "2024-03-30T12:00 2024-03-31T11:00 2024-04-01T23:00 2024-04-02T00:00" },
  { "fortnights before 1970",
    "UTC",
    { SCOII_EVERY_WEEK, 2 },
    "1969-12-21T12:00 1969-12-29T00:00 1970-01-12T00:00 1970-01-13T00:00" },
  { "pairs of months",
    "America/New_York",
    { SCOII_EVERY_MONTH, 2 },
    "2024-01-01T00:00 2024-02-01T05:00 2024-04-01T04:00 2024-04-02T00:00" },
  { "summer time far ahead",
    "Europe/Paris",
    { SCOII_EVERY_MONTH, 1 },
    "2100-06-15T00:00 2100-06-30T22:00 2100-07-02T00:00" },
  { "endless months",
    "UTC",
    { SCOII_EVERY_MONTH, G_MAXINT64 },
    "1800-01-31T00:00 9999-01-01T00:00" },
  { "an endless length",
    "UTC",
    { SCOII_EVERY_LENGTH, G_MAXINT64 },
    "1800-01-31T01:00 9999-01-01T00:00" },
};

static GArray *
parse_times (const char *text)
{
  g_auto (GStrv) words = g_strsplit (text, " ", -1);
  GArray *times = g_array_new (FALSE, FALSE, sizeof (gint64));

  for (char **word = words; *word; word++)
    {
      g_autofree char *full = g_strconcat (*word, ":00Z", NULL);
      g_autoptr (GDateTime) time = g_date_time_new_from_iso8601 (full, NULL);

      g_array_append_vals (times, &(gint64){ g_date_time_to_unix (time) * 1000 }, 1);
    }
  return times;
}

static ScoiiWindow
span (const GArray *times)
{
  return (ScoiiWindow){ g_array_index (times, gint64, 0),
                        g_array_index (times, gint64, times->len - 1) };
}

static void
test_cut (void **state)
{
  const Cut *c = *state;
  g_autoptr (GTimeZone) zone = scoii_calendar_find_zone (c->zone, NULL);
  g_autoptr (GArray) times = parse_times (c->times);
  g_autoptr (GArray) edges = scoii_calendar_cut (zone, span (times), c->every, NULL);

  assert_int_equal (edges->len, times->len);
  assert_memory_equal (edges->data, times->data, times->len * sizeof (gint64));
}

static void
test_limits (G_GNUC_UNUSED void **state)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_utc ();
  ScoiiEvery each = { SCOII_EVERY_LENGTH, 1 };
  g_autoptr (GArray) most = scoii_calendar_cut (zone, (ScoiiWindow){ -5, 99995 }, each, NULL);
  g_autoptr (GArray) one = scoii_calendar_cut (zone, SCOII_ALL_TIME, (ScoiiEvery){ 0 }, NULL);

  assert_int_equal (most->len, SCOII_MAX_BUCKETS + 1);
  assert_int_equal (one->len, 2);
  assert_null (scoii_calendar_cut (zone, (ScoiiWindow){ -5, 99996 }, each, NULL));
  for (each.unit = SCOII_EVERY_LENGTH; each.unit <= SCOII_EVERY_MONTH; each.unit++)
    assert_null (scoii_calendar_cut (zone, SCOII_ALL_TIME, each, NULL));
  assert_null (scoii_calendar_open (zone, SCOII_ALL_TIME, (ScoiiHours){ 0, HOUR }, NULL));
}

static void
test_opening_hours (G_GNUC_UNUSED void **state)
{
  g_autoptr (GTimeZone) zone = scoii_calendar_find_zone ("Europe/Paris", NULL);
  const struct
  {
    ScoiiHours hours;
    const char *window, *parts;
  } cases[] = {
    { { 22 * HOUR, 5 * HOUR / 2 },
      "2024-03-30T00:00 2024-03-31T21:00",
      "2024-03-30T00:00 2024-03-30T01:30 2024-03-30T21:00 2024-03-31T01:00 "
      "2024-03-31T20:00 2024-03-31T21:00" },
    { { 5 * HOUR / 2, 4 * HOUR },
      "2024-10-26T12:00 2024-10-27T12:00",
      "2024-10-27T00:30 2024-10-27T03:00" },
    { { 0, 24 * HOUR }, "2024-10-20T12:00 2024-10-29T12:00", "2024-10-20T12:00 2024-10-29T12:00" },
    { { 2 * HOUR, 3 * HOUR }, "2024-03-30T12:00 2024-03-31T12:00", "" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GArray) window = parse_times (cases[i].window);
      g_autoptr (GArray) times = parse_times (cases[i].parts);
      g_autoptr (GArray) parts = scoii_calendar_open (zone, span (window), cases[i].hours, NULL);

      assert_int_equal (parts->len * 2, times->len);
      assert_memory_equal (parts->data, times->data, times->len * sizeof (gint64));
    }
}

static void
test_only_zone_names (G_GNUC_UNUSED void **state)
{
  const char *names[]
      = { "",      "Europe",         "Mars/Olympus",         "+05:30",   "ABC5", "localtime",
          "UTC\n", "/etc/localtime", "Europe/../Asia/Tokyo", "zone.tab", "\xff" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    assert_null (scoii_calendar_find_zone (names[i], NULL));
}

/* In a folder as Debian 13 has it, without the old names, and as zic now makes it, with slim files.
 * The C library, with the machine's own files, says what is right. */
static void
test_sparse_zone_files (G_GNUC_UNUSED void **state)
{
  static const char *const zones[][2] = { { "Asia/Calcutta", "Asia/Kolkata" },
                                          { "US/Eastern", "America/New_York" },
                                          { "Europe/Dublin", "Europe/Dublin" },
                                          { "Eire", "Europe/Dublin" } };
  static const char script[] = "cp /usr/share/zoneinfo/tzdata.zi . && grep -v '^L' tzdata.zi >zones"
                               " && PATH=$PATH:/usr/sbin zic -b slim -d . zones";
  g_autofree char *folder = g_dir_make_tmp ("scoii-XXXXXX", NULL);
  int status;

  assert_true (g_spawn_sync (folder, (char *[]){ "/bin/sh", "-c", (char *)script, NULL }, NULL, 0,
                             NULL, NULL, NULL, NULL, &status, NULL));
  assert_int_equal (status, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (zones); i++)
    {
      g_setenv ("TZDIR", folder, TRUE);
      g_autoptr (GTimeZone) zone = scoii_calendar_find_zone (zones[i][0], NULL);
      g_unsetenv ("TZDIR");
      assert_non_null (zone);

      /* From 1938, when Dublin's clocks were not yet London's, to 2049. */
      g_setenv ("TZ", zones[i][1], TRUE);
      tzset ();
      for (time_t time = -1000000000; time < 2500000000; time += 100000)
        assert_int_equal (g_time_zone_get_offset (
                              zone, g_time_zone_find_interval (zone, G_TIME_TYPE_UNIVERSAL, time)),
                          localtime (&time)->tm_gmtoff);
    }
  g_unsetenv ("TZ");
  g_spawn_sync (NULL, (char *[]){ "/bin/rm", "-r", folder, NULL }, NULL, 0, NULL, NULL, NULL, NULL,
                NULL, NULL);
}

int
main (void)
{
  struct CMUnitTest tests[4 + G_N_ELEMENTS (cuts)] = {
    cmocka_unit_test (test_sparse_zone_files),
    cmocka_unit_test (test_limits),
    cmocka_unit_test (test_opening_hours),
    cmocka_unit_test (test_only_zone_names),
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cuts); i++)
    tests[4 + i] = (struct CMUnitTest){ cuts[i].name, test_cut, .initial_state = &cuts[i] };
  return cmocka_run_group_tests (tests, NULL, NULL);
}
