#include "test.h"

#include "model/names.h"
#include "model/sort.h"

static void
test_keyed_is_sorted_and_stable (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();

  for (gsize n = 1; n < 50000; n = n * 3 / 2 + 1)
    {
      g_autofree ScoiiKeyed *items = g_new (ScoiiKeyed, n);
      g_autofree gint64 *keys = g_new (gint64, n);
      g_autofree gint64 *numbers = g_new (gint64, n);

      for (gsize i = 0; i < n; i++)
        {
          numbers[i] = keys[i]
              = (gint64)((guint64)g_rand_int (rand) << 32) >> g_rand_int_range (rand, 0, 64);
          items[i] = (ScoiiKeyed){ scoii_sort_key (keys[i]), i };
        }
      scoii_sort_keyed (items, n);
      scoii_sort_numbers (numbers, n);
      for (gsize i = 0; i < n; i++)
        {
          assert_int_equal (numbers[i], keys[items[i].value]);
          assert_true (i == 0 || numbers[i - 1] < numbers[i]
                       || (numbers[i - 1] == numbers[i] && items[i - 1].value < items[i].value));
        }
    }
}

static void
test_names_are_numbered_and_sorted_by_bytes (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  g_autoptr (ScoiiNames) names = scoii_names_new ();
  const char *texts[3000];
  ScoiiKeyed items[3000];
  guint32 n = 0;

  while (n < G_N_ELEMENTS (texts))
    {
      char text[30] = "a-long-shared-prefix-";
      int start = g_rand_int_range (rand, 0, 21);
      guint32 number;

      for (int i = start; i < start + 6; i++)
        text[i] = "\0ab\xe9"[g_rand_int_range (rand, 0, 4)];
      number = scoii_names_add (names, text);
      assert_int_equal (scoii_names_find (names, text, scoii_name_hash (text)), number);
      assert_string_equal (texts[number] = scoii_names_get (names, number), text);
      items[number].value = number;
      n = scoii_names_count (names);
    }
  assert_int_equal (scoii_names_find (names, "z", scoii_name_hash ("z")), SCOII_NO_NAME);
  scoii_sort_by_name (items, n, texts);
  for (guint32 i = 1; i < n; i++)
    assert_true (strcmp (texts[items[i - 1].value], texts[items[i].value]) < 0);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_keyed_is_sorted_and_stable),
    cmocka_unit_test (test_names_are_numbered_and_sorted_by_bytes),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
