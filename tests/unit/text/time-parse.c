#include "test.h"

#include <string.h>

#include "text/time-parse.h"

#define T 1709544600000 /* 2024-03-04T09:30:00Z, which is 10:30 in Paris */

typedef struct
{
  const char *text, *format;
  gint64 time;
  const char *complaint;
} Case;

static Case cases[] = {
  { "2024-03-04T09:30:00Z", NULL, T, NULL },
  { "2024-03-04t04:30:00.2509-05:00", NULL, T + 250, NULL },
  { "2024-03-04 15:00:00,5 +0530", NULL, T + 500, NULL },
  { "2024-03-04 09:30:00 UTC", NULL, T, NULL },
  { "20240304T093000Z", NULL, T, NULL },
  { "2024/3/4 10:30", NULL, T, NULL },
  { "2024-03-04", NULL, T - 37800000, NULL },
  { "4 Mar 2024 10:30 AM", NULL, T, NULL },
  { "March 4, 2024 12:30 am", NULL, T - 36000000, NULL },
  { "04-Mar-24 10:30", NULL, T, NULL },
  { "04/03/2024 10:30", "dmy", T, NULL },
  { "3/4/24 10:30", "mdy", T, NULL },
  { "20240304103000.25", "%Y%m%d%H%M%S", T + 250, NULL },
  { "1709544600", NULL, T, NULL },
  { "1709544600123", NULL, T + 123, NULL },
  { "1709544600123999", NULL, T + 123, NULL },
  { "1709544600123999999", NULL, T + 124, NULL },
  { "1709544600.4949999", NULL, T + 495, NULL },
  { "1.7095446001e12", NULL, T + 100, NULL },
  { "99999999999", NULL, 99999999999000, NULL },
  { "100000000000", NULL, 100000000000, NULL },
  { "-1.0005", "s", -1001, NULL },
  { "5000", "ms", 5000, NULL },
  { "45355", NULL, 0, "1970" },
  { "45355", "days", T - 37800000, NULL },
  { "45355,4375", "days", T, NULL },
  { "20240304", NULL, T - 37800000, NULL },
  { "202403041030", NULL, T, NULL },
  { "20240304103000.25", NULL, T + 250, NULL },
  { "20240304", "s", 20240304000, NULL },
  { "20241304", NULL, 0, "1970" },
  { "1.70954E+12", NULL, 0, "rounded by a spreadsheet" },
  { "Mon Mar 04 2024 04:30:00 GMT-0500 (Eastern Standard Time)", NULL, T, NULL },
  { "Mon, 04 Mar 2024 09:30:00 GMT", NULL, T, NULL },
  { "Monday, March 4th, 2024 at 4:30:00\u202fAM GMT\u22125", NULL, T, NULL },
  { "3/4/2024, 10:30:00\u202fPM", "mdy", T + 43200000, NULL },
  { "2024-03-04, 10:30:00 p.m.", NULL, T + 43200000, NULL },
  { "\u200e4.\u200e3.2024 10.30.00", "dmy", T, NULL },
  { "2024/3/4 下午10:30:00", NULL, T + 43200000, NULL },
  { "2024年3月4日 10:30", NULL, T, NULL },
  { "2024. 3. 4. 오전 10:30:00", NULL, T, NULL },
  { "Mon Mar  4 10:30:00 2024", NULL, T, NULL },
  { "04/Mar/2024:04:30:00 -0500", NULL, T, NULL },
  { "2024-03-04 04:30:00 -0500 EST", NULL, T, NULL },
  { "2024-03-04T04:30:00-05:00[America/New_York]", NULL, T, NULL },
  { "2024-03-04 04:30 (EST)", NULL, 0, "is not a time" },
  { "45355.4375", "s", 45355437, NULL },
  { "45355.4375", NULL, 0, "1970" },
  { "2024-10-27 02:30", NULL, 0, "comes twice" },
  { "2024-03-31 02:30", NULL, 0, "clocks went forward" },
  { "2023-02-29 10:30", NULL, 0, "does not exist" },
  { "04/03/2024", NULL, 0, "day or the month first" },
  { "24/03/04 10:30", NULL, 0, "day, month or year first" },
  { "2024-03-04 10:30 EST", NULL, 0, "is not a time" },
  { "17095446001x3", NULL, 0, "is not a time" },
  { "10:30", NULL, 0, "is not a time" },
  { "1e99", NULL, 0, "is not a time" },
};

static void
test_case (void **state)
{
  const Case *c = *state;
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier ("Europe/Paris");
  g_autoptr (ScoiiTimeParser) parser = scoii_time_parser_new (zone, c->format, NULL);
  g_autoptr (GError) error = NULL;
  gint64 time;

  /* What the row before leaves in the parser must change nothing. */
  if (g_str_has_prefix (c->text, "2024-03-04"))
    assert_true (scoii_time_parser_parse (parser, "2024-03-04T23:59:60+05:00", 25, &time, NULL));
  scoii_time_parser_parse (parser, c->text, strlen (c->text), &time, &error);
  if (c->complaint)
    assert_non_null (strstr (error ? error->message : "", c->complaint));
  else
    {
      assert_no_error (error);
      assert_int_equal (time, c->time);
    }
}

int
main (void)
{
  struct CMUnitTest tests[G_N_ELEMENTS (cases)];

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    tests[i] = (struct CMUnitTest){ .name = cases[i].text,
                                    .test_func = test_case,
                                    .initial_state = &cases[i] };
  return cmocka_run_group_tests (tests, NULL, NULL);
}
