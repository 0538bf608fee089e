#include "test.h"

#include "index/format/batch.h"
#include "index/format/tracks.h"
#include "index/write/ibst.h"
#include "model/sort.h"

static gint64
random_bits (GRand *rand, int bits)
{
  return bits ? (gint64)((guint64)g_rand_int (rand) << 32 | g_rand_int (rand)) >> (64 - bits) : 0;
}

/* Returns: (transfer full): the row of @payload, which @reader then reads. */
static GBytes *
store (GByteArray *payload, ScoiiReader *reader)
{
  ScoiiRow row = { scoii_segment_key (1, 2, SCOII_KIND_OBJECT, 3), NULL };

  row.value = scoii_row_seal (&row.key, payload);
  assert_true (scoii_row_open (&row, reader, NULL));
  return row.value;
}

static void
test_columns_of_every_width (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();

  for (int round = 0; round < 65 * 24; round++)
    {
      const gsize n = (gsize)g_rand_int_range (rand, 1, 300);
      const int width = round % 65, rare = g_rand_int_range (rand, 0, 65);
      const gint64 scale = MAX (width, rare) < 50 && round % 3 ? 1000 : 1;
      GByteArray *out = g_byte_array_new ();
      g_autofree gint64 *found = NULL;
      g_autoptr (GBytes) bytes = NULL;
      gint64 values[300];
      ScoiiReader reader;

      for (gsize i = 0; i < n; i++)
        values[i] = random_bits (rand, g_rand_int_range (rand, 0, 20) ? width : rare) * scale;
      if (round % 2)
        SCOII_PUT_COLUMN (out, n, PLAIN, values[i]);
      else
        SCOII_PUT_COLUMN (out, n, AROUND, values[i]);
      bytes = store (out, &reader);
      found = scoii_column_decode (&reader, n);
      assert_false (reader.failed);
      assert_int_equal (scoii_reader_left (&reader), 0);
      assert_memory_equal (found, values, n * sizeof *values);
    }
}

static void
test_a_row_is_bound_to_its_key_and_bytes (G_GNUC_UNUSED void **state)
{
  ScoiiReader reader;
  g_autoptr (GBytes) value
      = store (g_byte_array_append (g_byte_array_new (), (guint8 *)"abc", 3), &reader);
  const gsize size = g_bytes_get_size (value);

  assert_false (scoii_row_open (
      &(ScoiiRow){ scoii_segment_key (1, 2, SCOII_KIND_OBJECT, 4), value }, &reader, NULL));
  for (gsize bit = 0; bit < size * 8; bit++)
    {
      guint8 *bytes = g_memdup2 (g_bytes_get_data (value, NULL), size);
      g_autoptr (GBytes) damaged = g_bytes_new_take (bytes, size);
      g_autoptr (GError) error = NULL;

      bytes[bit / 8] ^= (guint8)(1 << bit % 8);
      scoii_row_open (&(ScoiiRow){ scoii_segment_key (1, 2, SCOII_KIND_OBJECT, 3), damaged },
                      &reader, &error);
      assert_true (g_error_matches (error, SCOII_ERROR, SCOII_ERROR_DAMAGED));
    }
}

/* Fixes by object and time, with the extremes of every member. */
static ScoiiFix *
make_fixes (GRand *rand, gsize n)
{
  ScoiiFix *fixes = g_new0 (ScoiiFix, n);
  const int far = g_rand_int_range (rand, 1, 33), rare = 1 << g_rand_int_range (rand, 0, 11);
  ScoiiFix fix = { .time = -5364662400000 };

  for (gsize i = 0; i < n; i++)
    {
      fix.object += g_rand_int_range (rand, 0, rare) == 0;
      fix.time += llabs (random_bits (rand, far));
      fix.x = (gint32)random_bits (rand, far);
      fix.y = (gint32)random_bits (rand, far);
      if (g_rand_int_range (rand, 0, rare) == 0)
        fix.floor = (guint32)g_rand_int_range (rand, 0, 2);
      if (g_rand_int_range (rand, 0, rare) == 0)
        fix.cell = (guint32)g_rand_int_range (rand, 0, 200001);
      fixes[i] = fix;
    }
  return fixes;
}

static void
test_tracks (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();

  for (gsize n = SCOII_BLOCK_MAX_FIXES; n > 0; n = n * 9 / 10)
    {
      g_autofree ScoiiFix *fixes = make_fixes (rand, n);
      g_autofree ScoiiFix *found = g_new0 (ScoiiFix, n);
      GByteArray *out = g_byte_array_new ();
      g_autoptr (GBytes) bytes = NULL;
      ScoiiReader reader;
      ScoiiTracks *block;

      scoii_tracks_encode (fixes, n, out);
      bytes = store (out, &reader);
      block = scoii_tracks_parse (bytes, &reader, (ScoiiBounds){ (guint32)n + 1, 2, 200001 });
      assert_non_null (block);
      assert_int_equal (block->n_fixes, n);
      for (gsize i = 0, done = 0; i < block->n_tracks; done += block->tracks[i++].n_fixes)
        scoii_tracks_decode (block, &block->tracks[i], SCOII_WITH_ALL, found + done);
      assert_memory_equal (found, fixes, n * sizeof *fixes);
      block->block.free (&block->block);
    }
}

static void
test_a_batch_is_cut_to_fit (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  g_autofree ScoiiFix *fixes = make_fixes (rand, 5000);
  g_autofree char *longest = g_strnfill (255, 'n');
  ScoiiBatch batch = {
    (const char *[]){ "unused", "", longest }, (const char *[]){ "1", "2" }, 3, 2, fixes, 5000
  };

  for (gsize i = 0; i < batch.n_fixes; i++)
    fixes[i].object = 1 + fixes[i].object % 2;
  for (gsize done = 0, n; done < batch.n_fixes; done += n)
    {
      GByteArray *out = g_byte_array_new ();
      g_auto (ScoiiBatch) found = { 0 };
      g_autoptr (GBytes) bytes = NULL;
      ScoiiReader reader;

      n = scoii_batch_encode (&batch, done, 4000, out);
      assert_in_range (out->len, 1, 4000);
      assert_null (memmem (out->data, out->len, "unused", 6));
      bytes = store (out, &reader);
      assert_true (scoii_batch_decode (&reader, &found));
      assert_int_equal (found.n_fixes, n);
      for (gsize i = 0; i < n; i++)
        {
          const ScoiiFix *a = &found.fixes[i], *b = &fixes[done + i];

          assert_true (a->time == b->time && a->x == b->x && a->y == b->y);
          assert_string_equal (found.objects[a->object], batch.objects[b->object]);
          assert_string_equal (found.floors[a->floor], batch.floors[b->floor]);
        }
    }
}

static void
test_ibstcode_evens_out_skew (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  const gsize n = 200000;
  g_autofree ScoiiFix *fixes = g_new0 (ScoiiFix, n);
  gint64 sizes[400] = { 0 };
  guint32 n_boxes;

  for (gsize i = 0; i < n; i++)
    {
      int bits = g_rand_int_range (rand, 14, 26);

      fixes[i] = (ScoiiFix){ random_bits (rand, bits), (gint32)random_bits (rand, bits),
                             (gint32)random_bits (rand, bits), .floor = i % 100 == 0 };
    }
  g_autofree guint32 *boxes = g_new (guint32, n);
  n_boxes = scoii_ibst_assign (fixes, n, 1000, boxes);
  assert_in_range (n_boxes, 150, 300);
  for (gsize i = 0; i < n; i++)
    sizes[boxes[i]]++;
  scoii_sort_numbers (sizes, n_boxes);
  assert_in_range (sizes[n_boxes - 1], 1000, 2 * sizes[n_boxes / 2]);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_columns_of_every_width),
    cmocka_unit_test (test_a_row_is_bound_to_its_key_and_bytes),
    cmocka_unit_test (test_tracks),
    cmocka_unit_test (test_a_batch_is_cut_to_fit),
    cmocka_unit_test (test_ibstcode_evens_out_skew),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
