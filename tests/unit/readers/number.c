#include "test.h"

#include <math.h>
#include <string.h>

#include "readers/number.h"

static const ScoiiScale scales[] = { { 1000, 3 }, { 10, 1 }, { 1, 0 }, { 304.8, -1 }, { 1e7, 7 } };

static gboolean
read_units (const char *text, const ScoiiScale *scale, gint32 *units)
{
  g_autofree char *padded = g_strdup_printf ("%s%0*d", text, SCOII_FIELD_PADDING, 7);

  return scoii_number_to_units ((ScoiiField){ padded, strlen (text) }, '.', scale, units);
}

static void
assert_as_double (const char *text, const ScoiiScale *scale)
{
  double expected = rint (g_ascii_strtod (text, NULL) * scale->factor);
  gint32 units = 0;
  gboolean fits = read_units (text, scale, &units);

  if (fits != (fabs (expected) <= G_MAXINT32) || (fits && units != expected))
    fail_msg ("%s times %g gave %d, not %.0f", text, scale->factor, units, expected);
}

static void
append_digits (GString *text, GRand *rand, int most)
{
  for (int count = g_rand_int_range (rand, 0, most + 1); count > 0; count--)
    g_string_append_c (text, (char)g_rand_int_range (rand, '0', '9' + 1));
}

static void
test_rounds_as_the_double_does (G_GNUC_UNUSED void **state)
{
  static const char *const tails[]
      = { "", "5", "50", "4999", "5001", "49999999999999999", "50000000000000001", "499989", "e1" };
  g_autoptr (GRand) rand = test_rand_new ();
  g_autoptr (GString) text = g_string_new (NULL);

  for (int i = 0; i < 200000; i++)
    {
      g_string_printf (text, "%s%d", g_rand_boolean (rand) ? "-" : "",
                       g_rand_int_range (rand, 0, 10));
      append_digits (text, rand, i % 10);
      g_string_append (text, i % 7 ? "." : "");
      append_digits (text, rand, 8);
      g_string_append (text, tails[g_rand_int_range (rand, 0, G_N_ELEMENTS (tails))]);
      assert_as_double (text->str, &scales[g_rand_int_range (rand, 0, G_N_ELEMENTS (scales))]);
    }
}

static void
test_edges (G_GNUC_UNUSED void **state)
{
  static const char *const texts[] = { "0",
                                       "-0",
                                       ".5",
                                       "+1.5",
                                       "1e-3",
                                       "0.0005",
                                       "0.0015",
                                       "2147483.647",
                                       "2147483.6475",
                                       "-2147483.648",
                                       "1e999",
                                       "9999999.99999999",
                                       "00000000000000000012" };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    for (gsize k = 0; k < G_N_ELEMENTS (scales); k++)
      assert_as_double (texts[i], &scales[k]);
}

static void
test_refuses_what_is_no_number (G_GNUC_UNUSED void **state)
{
  static const char *const texts[]
      = { "",      "-",   ".",  "nan", "inf", "0x10", "1.2.3", "1,5",
          "1 000", "12m", "1e", "--1", "1-",  "-.",   "1é",    "12:3" };
  gint32 units;

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    if (read_units (texts[i], scales, &units))
      fail_msg ("\"%s\" was read as %d", texts[i], units);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_rounds_as_the_double_does),
    cmocka_unit_test (test_edges),
    cmocka_unit_test (test_refuses_what_is_no_number),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
