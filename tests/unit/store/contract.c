/* What every store promises. Takes the server's store options, for an empty table; without them it
 * uses a scratch folder. */
#include "rows.h"
#include "store/open.h"

#define N_THREADS 4
#define N_TURNS 15

static ScoiiStore *store;

typedef struct
{
  GArray *keys;
  gsize bytes;
  guint stop_after;
} Seen;

static gboolean
note (const ScoiiRow *row, gpointer user_data)
{
  Seen *seen = user_data;

  g_array_append_val (seen->keys, row->key);
  seen->bytes += row->value ? g_bytes_get_size (row->value) : 0;
  return seen->keys->len != seen->stop_after;
}

/* Expects a scan to give just the keys @wanted, with values of @bytes in all. */
static void
expect_scan (ScoiiKey start, ScoiiKey end, gsize limit, guint stop_after, const ScoiiKey *wanted,
             guint n_wanted, gsize bytes)
{
  g_autoptr (GArray) keys = g_array_new (FALSE, FALSE, sizeof (ScoiiKey));
  Seen seen = { keys, 0, stop_after };
  GError *error = NULL;

  store->ops->scan (store, &start, &end, limit, bytes == 0, note, &seen, NULL, &error);
  assert_no_error (error);
  assert_int_equal (keys->len, n_wanted);
  assert_int_equal (seen.bytes, bytes);
  for (guint i = 0; i < n_wanted; i++)
    assert_memory_equal (&g_array_index (keys, ScoiiKey, i), &wanted[i], 1u + wanted[i].size);
}

static gboolean
swap (ScoiiKey key, GBytes *expected, GBytes *value)
{
  gboolean swapped;
  GError *error = NULL;

  store->ops->swap (store, &(ScoiiRow){ key, value }, expected, &swapped, NULL, &error);
  assert_no_error (error);
  return swapped;
}

static void
test_values_of_every_size (G_GNUC_UNUSED void **state)
{
  static const gsize sizes[] = { 1, SCOII_STORE_MAX_VALUE, 127, 128, 200000, 16384, 3 };
  ScoiiKey key = key_of (3, 1, 0);

  expect (store, key, 0, 0);
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      put (store, key, i, sizes[i]);
      expect (store, key, i, sizes[i]);
    }
  erase (store, key);
  expect (store, key, 0, 0);
  erase (store, key);
}

static void
test_bulk (G_GNUC_UNUSED void **state)
{
  enum
  {
    N = 300
  };
  g_autoptr (GRand) rand = test_rand_new ();
  ScoiiRow rows[N], read[N];
  ScoiiKey thirds[N / 3];
  GError *error = NULL;

  for (guint i = 0; i < N; i++)
    {
      gsize size = i % 100 < 98 ? (gsize)g_rand_int_range (rand, 1, 30000) : SCOII_STORE_MAX_VALUE;

      rows[i] = (ScoiiRow){ key_of ((guint8)(i % 16), 2, i), value_of (i, size) };
      read[N - 1 - i] = rows[i];
      thirds[i / 3] = rows[i].key;
    }
  for (int repeat = 0; repeat < 2; repeat++)
    assert_true (store->ops->put (store, rows, N, NULL, &error));
  assert_true (store->ops->remove (store, thirds, N / 3, NULL, &error));
  assert_true (store->ops->reclaim (store, &error));
  assert_true (store->ops->get (store, read, N, NULL, &error));

  for (guint i = 0; i < N; i++)
    {
      g_autoptr (GBytes) value = read[N - 1 - i].value;

      assert_true (i % 3 == 2 ? !value : value && g_bytes_equal (value, rows[i].value));
      g_bytes_unref (rows[i].value);
    }
}

static void
test_nothing (G_GNUC_UNUSED void **state)
{
  assert_true (store->ops->put (store, NULL, 0, NULL, NULL));
  assert_true (store->ops->get (store, NULL, 0, NULL, NULL));
  assert_true (store->ops->remove (store, NULL, 0, NULL, NULL));
}

static void
test_scan_order (G_GNUC_UNUSED void **state)
{
  ScoiiKey keys[] = {
    { 2, { 4, 3 } },       { 3, { 4, 3, 0 } },    { 4, { 4, 3, 0, 0 } },
    { 3, { 4, 3, 0x7f } }, { 3, { 4, 3, 0x80 } }, { SCOII_KEY_MAX, { 4, 3, 0xff } },
    { 2, { 4, 4 } },
  };

  for (guint i = G_N_ELEMENTS (keys); i--;)
    put (store, keys[i], i, 10);
  expect_scan (keys[0], keys[6], G_MAXSIZE, 0, keys, 6, 60);
  expect_scan (keys[1], keys[4], G_MAXSIZE, 0, keys + 1, 3, 0);
  expect_scan (keys[0], keys[6], 2, 0, keys, 2, 20);
  expect_scan (keys[0], keys[6], 0, 0, NULL, 0, 0);
  expect_scan (keys[0], keys[6], G_MAXSIZE, 3, keys, 3, 30);
  expect_scan (keys[2], keys[2], G_MAXSIZE, 0, NULL, 0, 0);
  expect_scan (keys[4], keys[1], G_MAXSIZE, 0, NULL, 0, 0);
  expect_scan (keys[0], (ScoiiKey){ 0 }, G_MAXSIZE, 0, NULL, 0, 0);
}

static void
test_long_scan (G_GNUC_UNUSED void **state)
{
  enum
  {
    N = 2500
  };
  g_autoptr (GBytes) value = value_of (0, 2);
  g_autofree ScoiiRow *rows = g_new (ScoiiRow, N);
  g_autofree ScoiiKey *keys = g_new (ScoiiKey, N);

  for (guint i = 0; i < N; i++)
    {
      keys[i] = key_of (5, 5, i);
      keys[i].size = SCOII_KEY_MAX;
      rows[i] = (ScoiiRow){ keys[i], value };
    }
  assert_true (store->ops->put (store, rows, N, NULL, NULL));
  expect_scan (key_of (5, 5, 0), key_of (5, 6, 0), G_MAXSIZE, 0, keys, N, 0);
  expect_scan (key_of (5, 5, 0), key_of (5, 6, 0), 300, 0, keys, 300, 600);
  assert_true (store->ops->remove (store, keys, N - 1, NULL, NULL));
  expect_scan (key_of (5, 5, 0), key_of (5, 6, 0), G_MAXSIZE, 0, keys + N - 1, 1, 2);
}

static void
test_swap (G_GNUC_UNUSED void **state)
{
  static const gsize sizes[] = { 5, SCOII_STORE_MAX_VALUE - 2048, SCOII_STORE_MAX_VALUE };

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      g_autoptr (GBytes) first = value_of (1, sizes[i]);
      g_autoptr (GBytes) second = value_of (2, 1000);
      ScoiiKey key = key_of (6, 7, i);

      assert_false (swap (key, first, second));
      expect (store, key, 0, 0);
      assert_true (swap (key, NULL, first));
      assert_false (swap (key, NULL, second));
      assert_false (swap (key, second, first));
      expect (store, key, 1, sizes[i]);
      assert_true (swap (key, first, second));
      expect (store, key, 2, 1000);
    }
}

static gpointer
count_up (gpointer key)
{
  for (guint wins = 0; wins < N_TURNS;)
    {
      ScoiiRow row = { .key = *(ScoiiKey *)key };

      assert_true (store->ops->get (store, &row, 1, NULL, NULL));
      g_autoptr (GBytes) old = row.value;
      g_autoptr (GBytes) longer = value_of (0, g_bytes_get_size (old) + 1);
      if (swap (row.key, old, longer))
        wins++;
    }
  return NULL;
}

static void
test_contended_swap (G_GNUC_UNUSED void **state)
{
  /* The value grows past the size at which the folder moves it to a file. */
  const gsize start = (128 << 10) - N_TURNS;
  ScoiiKey key = key_of (7, 8, 0);
  GThread *threads[N_THREADS];

  put (store, key, 0, start);
  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("swap", count_up, &key);
  assert_true (store->ops->reclaim (store, NULL));
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
  expect (store, key, 0, start + (gsize)N_THREADS * N_TURNS);
}

static void
test_cancel (G_GNUC_UNUSED void **state)
{
  const ScoiiCancel cancels[] = { { .cancelled = TRUE }, { .deadline = 1 } };
  ScoiiKey key = key_of (8, 9, 0);

  put (store, key, 0, 10);
  for (guint i = 0; i < G_N_ELEMENTS (cancels); i++)
    {
      g_autoptr (GError) error = NULL;
      ScoiiRow row = { .key = key };

      assert_false (store->ops->get (store, &row, 1, &cancels[i], &error));
      assert_true (g_error_matches (error, SCOII_ERROR, SCOII_ERROR_CANCELLED));
      assert_null (row.value);
    }
}

int
main (int argc, char **argv)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_values_of_every_size),
    cmocka_unit_test (test_bulk),
    cmocka_unit_test (test_nothing),
    cmocka_unit_test (test_scan_order),
    cmocka_unit_test (test_long_scan),
    cmocka_unit_test (test_swap),
    cmocka_unit_test (test_contended_swap),
    cmocka_unit_test (test_cancel),
  };
  g_auto (ScoiiStoreOptions) options = { 0 };
  g_autofree GOptionEntry *entries = scoii_store_options_entries (&options);
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GError) error = NULL;
  g_autofree char *scratch = g_dir_make_tmp ("scoii-XXXXXX", NULL);

  g_option_context_add_main_entries (context, entries, NULL);
  if (g_option_context_parse (context, &argc, &argv, &error))
    {
      if (!options.hbase && !options.data)
        options.data = g_strdup (scratch);
      store = scoii_store_open (&options, &error);
    }

  int status = 1;
  if (store)
    {
      status = cmocka_run_group_tests (tests, NULL, NULL);
      store->ops->free (store);
    }
  else
    g_printerr ("%s\n", error->message);
  delete_tree (scratch);
  return status;
}
