#include "text/append.h"
#include "test.h"

typedef struct
{
  const char *text, *written;
} Case;

static void
check_cases (void (*append) (GString *, const char *), const Case *cases, gsize n)
{
  for (gsize i = 0; i < n; i++)
    {
      g_autoptr (GString) out = g_string_new (NULL);

      append (out, cases[i].text);
      assert_string_equal (out->str, cases[i].written);
      assert_int_equal (out->len, strlen (cases[i].written));
    }
}

static void
test_csv_stays_text_in_a_spreadsheet (G_GNUC_UNUSED void **state)
{
  static const Case cases[] = {
    { "", "" },
    { "Bakery", "Bakery" },
    { "a,b", "\"a,b\"" },
    { "say \"hi\"", "\"say \"\"hi\"\"\"" },
    { "two\nlines", "\"two\nlines\"" },
    { " padded", "\" padded\"" },
    { "padded ", "\"padded \"" },
    { "a;=1+1", "\"a;=1+1\"" },
    { "=1+1", "'=1+1" },
    { "+33123", "'+33123" },
    { "@home", "'@home" },
    { "-", "'-" },
    { "-1", "-1" },
    { "-1.5", "-1.5" },
    { "-1+1", "'-1+1" },
    { "-1;0", "\"'-1;0\"" },
    { "'=guarded", "''=guarded" },
    { "'-1", "''-1" },
    { "'tis", "'tis" },
  };

  check_cases (scoii_append_csv, cases, G_N_ELEMENTS (cases));
}

static void
test_printable_spells_out_controls (G_GNUC_UNUSED void **state)
{
  static const Case cases[] = {
    { "茶馆 \"é\" \\", "茶馆 \"é\" \\" },
    { "\033[2J\a\r\n\t\177", "\\x1b[2J\\x07\\x0d\\x0a\\x09\\x7f" },
    { "\302\233", "\\u009b" },
    { "a\342\200\256b\342\200\254", "a\\u202eb\\u202c" },
    { "\233 \350\214", "\\x9b \\xe8\\x8c" },
  };

  check_cases (scoii_append_printable, cases, G_N_ELEMENTS (cases));
}

static void
test_json_strings (G_GNUC_UNUSED void **state)
{
  static const Case cases[] = {
    { "", "\"\"" },
    { "茶馆😀", "\"茶馆😀\"" },
    { "\"\\\n\033\177\302\233", "\"\\\"\\\\\\u000a\\u001b\\u007f\\u009b\"" },
    { "\377", "\"\\ufffd\"" },
  };

  check_cases (scoii_append_json, cases, G_N_ELEMENTS (cases));
}

static void
test_fixed_point (G_GNUC_UNUSED void **state)
{
  static const struct
  {
    gint64 value;
    int decimals;
    const char *written;
  } cases[] = {
    { 0, 0, "0" },
    { 1500, 3, "1.500" },
    { -5, 3, "-0.005" },
    { -1800000000, 7, "-180.0000000" },
    { G_MININT64, 18, "-9.223372036854775808" },
    { G_MAXINT64, 0, "9223372036854775807" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) out = g_string_new (NULL);

      scoii_append_fixed (out, cases[i].value, cases[i].decimals);
      assert_string_equal (out->str, cases[i].written);
    }
}

static void
test_times_across_a_clock_change (G_GNUC_UNUSED void **state)
{
  const gint64 change = 1761440400000;
  g_autoptr (GTimeZone) paris = g_time_zone_new_identifier ("Europe/Paris");
  g_autoptr (GString) out = g_string_new (NULL);
  ScoiiClock clock = { .zone = paris };

  scoii_append_time (out, &clock, change - 1);
  scoii_append_time (g_string_append_c (out, ' '), &clock, change);
  scoii_append_local_time (g_string_append_c (out, ' '), &clock, change - 1);
  scoii_append_local_time (g_string_append_c (out, ' '), &clock, change);
  assert_string_equal (out->str, "2025-10-26T02:59:59.999+02:00 2025-10-26T02:00:00.000+01:00 "
                                 "2025-10-26 02:59:59.999 2025-10-26 02:00:00");
}

static void
test_times_read_back_as_the_same_instant (G_GNUC_UNUSED void **state)
{
  static const char *const zones[]
      = { "UTC", "Europe/Paris", "America/St_Johns", "Asia/Kathmandu", "Australia/Lord_Howe" };
  g_autoptr (GRand) rand = test_rand_new ();

  for (gsize z = 0; z < G_N_ELEMENTS (zones); z++)
    {
      g_autoptr (GTimeZone) zone = g_time_zone_new_identifier (zones[z]);
      ScoiiClock clock = { .zone = zone };

      /* From 1800 to 2100. */
      for (gint64 time = -5364662400000; time < 4102444800000;
           time += g_rand_int_range (rand, -400000000, G_MAXINT32))
        {
          g_autoptr (GString) out = g_string_new (NULL);

          scoii_append_time (out, &clock, time);

          g_autoptr (GDateTime) read = g_date_time_new_from_iso8601 (out->str, NULL);
          g_autoptr (GDateTime) local = g_date_time_to_timezone (read, zone);

          assert_int_equal (g_date_time_to_unix (read) * 1000
                                + (g_date_time_get_microsecond (read) + 500) / 1000,
                            time);
          assert_int_equal (g_date_time_get_utc_offset (read) / G_TIME_SPAN_MINUTE,
                            g_date_time_get_utc_offset (local) / G_TIME_SPAN_MINUTE);
        }
    }
}

static void
test_width (G_GNUC_UNUSED void **state)
{
  assert_int_equal (scoii_text_width ("Café"), 4);
  assert_int_equal (scoii_text_width ("Cafe\314\201"), 4);
  assert_int_equal (scoii_text_width ("茶馆 1"), 6);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_csv_stays_text_in_a_spreadsheet),
    cmocka_unit_test (test_printable_spells_out_controls),
    cmocka_unit_test (test_json_strings),
    cmocka_unit_test (test_fixed_point),
    cmocka_unit_test (test_times_across_a_clock_change),
    cmocka_unit_test (test_times_read_back_as_the_same_instant),
    cmocka_unit_test (test_width),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
