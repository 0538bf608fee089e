#include "test.h"

#include "index/format/batch.h"
#include "index/format/fixes/footprints.h"
#include "index/write/ibst.h"
#include "model/geo.h"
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
  const int scale = far < 20 && g_rand_boolean (rand) ? 100 : 1;
  ScoiiFix fix = { .time = -5364662400000 };

  for (gsize i = 0; i < n; i++)
    {
      fix.object += g_rand_int_range (rand, 0, rare) == 0;
      fix.time += llabs (random_bits (rand, far));
      fix.x = (gint32)random_bits (rand, far) * scale;
      fix.y = (gint32)random_bits (rand, far);
      if (g_rand_int_range (rand, 0, rare) == 0)
        fix.floor = (guint32)g_rand_int_range (rand, 0, 2);
      if (g_rand_int_range (rand, 0, rare) == 0)
        fix.cell = (guint32)g_rand_int_range (rand, 0, 200001);
      if (g_rand_int_range (rand, 0, rare) == 0)
        fix.accuracy = (guint32)g_rand_int_range (rand, 0, SCOII_MAX_ACCURACY + 1);
      fixes[i] = fix;
    }
  return fixes;
}

/* Its edges run through fixes, or just beside them. Some cross the date line. */
static ScoiiBox
make_box (GRand *rand, const ScoiiFix *fixes, gsize n)
{
  ScoiiBox box = SCOII_EMPTY_BOX;

  for (int corner = g_rand_int_range (rand, 0, 2); corner < 2; corner++)
    {
      const ScoiiFix *fix = &fixes[g_rand_int (rand) % n];

      scoii_box_add (&box, fix->x ^ g_rand_int_range (rand, 0, 2), fix->y);
    }
  if (box.x0 < box.x1 && g_rand_int_range (rand, 0, 4) == 0)
    return (ScoiiBox){ box.x1, box.y0, box.x0, box.y1 };
  return box;
}

static guint
count_inside (ScoiiBox box, guint32 floor, const ScoiiFix *fixes, gsize n)
{
  guint count = 0;

  for (gsize i = 0; i < n; i++)
    count += (box.x0 <= box.x1 ? box.x0 <= fixes[i].x && fixes[i].x <= box.x1
                               : box.x0 <= fixes[i].x || fixes[i].x <= box.x1)
             && box.y0 <= fixes[i].y && fixes[i].y <= box.y1
             && (floor == SCOII_EVERY_FLOOR || floor == fixes[i].floor);
  return count;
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

      scoii_tracks_encode (fixes, n, NULL, out);
      bytes = store (out, &reader);
      block = scoii_tracks_parse (bytes, &reader, (ScoiiBounds){ (guint32)n + 1, 2, 200001 });
      assert_non_null (block);
      assert_int_equal (block->n_fixes, n);
      for (gsize i = 0, done = 0; i < block->n_tracks; done += block->tracks[i++].n_fixes)
        {
          const ScoiiBox box = make_box (rand, fixes, n);
          const guint32 floor = i % 3 == 2 ? SCOII_EVERY_FLOOR : (guint32)i % 3;

          scoii_tracks_decode (block, &block->tracks[i], SCOII_WITH_ALL, found + done);
          assert_int_equal (scoii_tracks_count (block, &block->tracks[i], box, floor),
                            count_inside (box, floor, fixes + done, block->tracks[i].n_fixes));

          const ScoiiFix *end = fixes + done + block->tracks[i].n_fixes;
          const ScoiiFix *last = end - 1 - g_rand_int (rand) % block->tracks[i].n_fixes;
          const ScoiiFix got = scoii_tracks_find_last (block, &block->tracks[i], last->time + 1);
          while (last + 1 < end && last[1].time == last->time)
            last++;
          assert_memory_equal (&got, last, sizeof got);
        }
      assert_memory_equal (found, fixes, n * sizeof *fixes);
      block->block.free (&block->block);
    }
}

static void
test_footprints (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();

  for (gsize n = SCOII_TRACK_FIXES; n > 0; n--)
    {
      g_autofree ScoiiFix *fixes = make_fixes (rand, n);
      const gboolean anonymous = n % 8 == 0;
      ScoiiFootprintList list = { 0 };
      GByteArray *out = g_byte_array_new ();
      ScoiiReader reader;

      for (gsize i = 0; i < n; i++)
        fixes[i].object = 7;
      scoii_footprints_add (&list, fixes, n, anonymous, 70000, 8000);
      assert_true (list.n == n || (!anonymous && list.n <= 2));
      scoii_footprints_encode (list.data, list.n, out);

      g_autoptr (GBytes) bytes = store (out, &reader);
      ScoiiFootprints *block = scoii_footprints_parse (bytes, &reader, (ScoiiBounds){ 8, 2, 1 });
      assert_int_equal (block->n_footprints, list.n);
      assert_memory_equal (block->footprints, list.data, list.n * sizeof *list.data);
      assert_int_equal (scoii_footprints_measure (list.data, list.n).count, n);
      for (const ScoiiFix *fix = fixes; fix < fixes + n; fix++)
        {
          const ScoiiBox point = { fix->x, fix->y, fix->x, fix->y };
          gboolean found = FALSE;

          for (const ScoiiFootprint *one = list.data; one < list.data + list.n; one++)
            found |= one->floor == fix->floor && one->first <= fix->time && fix->time <= one->last
                     && scoii_box_meets (one->box, point) && scoii_footprint_meets (one, point)
                     && scoii_footprint_meets (one,
                                               scoii_box_union (point, make_box (rand, fixes, n)));
          assert_true (found);
        }
      block->block.free (&block->block);
      g_free (list.data);
    }
}

static void
test_tiles_rule_out_an_empty_corner (G_GNUC_UNUSED void **state)
{
  const ScoiiFix fixes[] = { { .x = 0, .y = 0 }, { .x = 799, .y = 799 } };
  ScoiiFootprintList list = { 0 };

  scoii_footprints_add (&list, fixes, 2, FALSE, 0, 0);
  assert_false (scoii_footprint_meets (list.data, (ScoiiBox){ 101, -5, 900, 699 }));
  assert_true (scoii_footprint_meets (list.data, (ScoiiBox){ 99, -5, 900, 699 }));
  assert_true (scoii_footprint_meets (list.data, (ScoiiBox){ 101, -5, 900, 701 }));
  g_free (list.data);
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

typedef SCOII_VECTOR (gint64) Sizes;

static void
note_size (const ScoiiFootprint *footprints, gsize n, gpointer sizes)
{
  for (gsize i = 1; i < n; i++)
    assert_true (footprints[i - 1].block < footprints[i].block);
  *scoii_vector_push ((Sizes *)sizes) = (gint64)n;
}

static void
test_ibstcode_evens_out_skew (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  ScoiiFootprintList list = { 0 };
  Sizes sizes = { 0 };
  gint64 total = 0;

  for (guint32 i = 0; i < 200000; i++)
    {
      const int bits = g_rand_int_range (rand, 14, 26);
      const ScoiiFix fix = { random_bits (rand, bits), (gint32)random_bits (rand, bits),
                             (gint32)random_bits (rand, bits), .floor = i % 100 == 0 };

      scoii_footprints_add (&list, &fix, 1, TRUE, i, 0);
    }
  scoii_ibst_cut (list.data, list.n, note_size, &sizes);
  for (gsize i = 0; i < sizes.n; i++)
    total += sizes.data[i];
  assert_int_equal (total, list.n);
  scoii_sort_numbers (sizes.data, sizes.n);
  assert_true (sizes.data[sizes.n - 1] <= 3 * scoii_percentile (sizes.data, sizes.n, 50));
  g_free (list.data);
  g_free (sizes.data);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_columns_of_every_width),
    cmocka_unit_test (test_a_row_is_bound_to_its_key_and_bytes),
    cmocka_unit_test (test_tracks),
    cmocka_unit_test (test_footprints),
    cmocka_unit_test (test_tiles_rule_out_an_empty_corner),
    cmocka_unit_test (test_a_batch_is_cut_to_fit),
    cmocka_unit_test (test_ibstcode_evens_out_skew),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
