#include <math.h>

#include "test.h"
#include "text/table.h"

/* Returns: (transfer full): @n_rows rows that take turns between two kinds. */
static char *
render (ScoiiFormat format, const char *selection, guint n_rows, GError **error)
{
  char *text = NULL;
  size_t length;
  FILE *file = open_memstream (&text, &length);
  g_autoptr (GTimeZone) zone = g_time_zone_new_utc ();
  g_autoptr (ScoiiTable) table = scoii_table_new (file, format, zone, "name n begin share tags");

  if (selection)
    scoii_table_select (table, selection);
  for (guint i = 0; i < n_rows; i++)
    {
      scoii_table_text (table, i % 2 ? "Tea, cake" : "茶馆");
      scoii_table_count (table, i % 2 ? 1200 : 7);
      scoii_table_time (table, i % 2 ? -1 : 0);
      scoii_table_real (table, i % 2 ? NAN : 1.0 / 3);
      scoii_table_list (table, (char *[]){ "a", "b=c" }, i % 2 ? 0 : 2);
    }
  assert_int_equal (scoii_table_get_n_rows (table), n_rows);
  scoii_table_finish (table, error);
  assert_int_equal (fclose (file), 0);
  return text;
}

#define JSON_0                                                                                       \
  "{\"name\":\"茶馆\",\"n\":7,\"begin\":\"1970-01-01T00:00:00.000Z\",\"share\":0.333333333333333," \
  "\"tags\":[\"a\",\"b=c\"]}"
#define JSON_1                                                                                     \
  "{\"name\":\"Tea, cake\",\"n\":1200,\"begin\":\"1969-12-31T23:59:59.999Z\",\"share\":null,"      \
  "\"tags\":[]}"

static void
test_formats (G_GNUC_UNUSED void **state)
{
  static const struct
  {
    ScoiiFormat format;
    guint n_rows;
    const char *selection, *written;
  } cases[] = {
    { SCOII_FORMAT_TABLE, 2, NULL,
      "name          n  begin                    share  tags\n"
      "茶馆          7  1970-01-01 00:00:00      0.333  a;b=c\n"
      "Tea, cake  1200  1969-12-31 23:59:59.999\n" },
    { SCOII_FORMAT_CSV, 2, NULL,
      "name,n,begin,share,tags\n"
      "茶馆,7,1970-01-01T00:00:00.000Z,0.333333333333333,\"a;b=c\"\n"
      "\"Tea, cake\",1200,1969-12-31T23:59:59.999Z,,\n" },
    { SCOII_FORMAT_JSON, 2, NULL, "[\n" JSON_0 ",\n" JSON_1 "\n]\n" },
    { SCOII_FORMAT_JSON_LINES, 2, NULL, JSON_0 "\n" JSON_1 "\n" },
    { SCOII_FORMAT_CSV, 0, NULL, "name,n,begin,share,tags\n" },
    { SCOII_FORMAT_JSON, 0, NULL, "[]\n" },
    { SCOII_FORMAT_JSON_LINES, 0, NULL, "" },
    { SCOII_FORMAT_CSV, 1, "n, name", "n,name\n7,茶馆\n" },
    { SCOII_FORMAT_JSON_LINES, 1, "n", "{\"n\":7}\n" },
    { SCOII_FORMAT_TABLE, 2, "n,name", "   n  name\n   7  茶馆\n1200  Tea, cake\n" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *written
          = render (cases[i].format, cases[i].selection, cases[i].n_rows, &error);

      assert_no_error (error);
      assert_string_equal (written, cases[i].written);
    }
}

static void
test_more_rows_than_are_gathered_at_once (G_GNUC_UNUSED void **state)
{
  const guint n_rows = 40960;
  g_autofree char *json = render (SCOII_FORMAT_JSON, NULL, n_rows, NULL);
  g_autofree char *aligned = render (SCOII_FORMAT_TABLE, "n", n_rows, NULL);
  g_autoptr (GString) right_json = g_string_new ("[");
  g_autoptr (GString) right_aligned = g_string_new ("   n\n");

  for (guint i = 0; i < n_rows; i += 2)
    {
      g_string_append (g_string_append (right_json, i ? "," : ""), "\n" JSON_0 ",\n" JSON_1);
      g_string_append (right_aligned, "   7\n1200\n");
    }
  assert_true (g_str_equal (json, g_string_append (right_json, "\n]\n")->str));
  assert_true (g_str_equal (aligned, right_aligned->str));
}

static void
test_an_unknown_column_writes_nothing (G_GNUC_UNUSED void **state)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *written = render (SCOII_FORMAT_CSV, "n,nmae", 2, &error);

  assert_string_equal (written, "");
  assert_string_equal (error->message,
                       "there is no column \"nmae\"; this answer has name,n,begin,share,tags");
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_formats),
    cmocka_unit_test (test_more_rows_than_are_gathered_at_once),
    cmocka_unit_test (test_an_unknown_column_writes_nothing),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
