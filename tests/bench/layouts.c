#include "layouts.h"

#include "index/format/tracks.h"
#include "index/write/ibst.h"
#include "model/sort.h"

#define WEEK (7 * SCOII_DAY)
#define SLAB (1 << 20)  /* the fixes that a fold indexes together */
#define MOST_BOXES 4096 /* that planning enumerates */
#define ROWS_A_CALL 256

/* A box of a uniform grid. Its time counts on from one week to the next. */
typedef struct
{
  guint64 x, y, time;
} Box;

typedef struct
{
  const BenchLayout *layout;
  const BenchQuestion *question;
  BenchCost *cost;
} Asking;

ScoiiExtent
bench_measure (const ScoiiFix *fixes, gsize n_fixes)
{
  ScoiiExtent e = { G_MAXUINT32, 0, SCOII_TIME_MAX, SCOII_TIME_MIN, .box = SCOII_EMPTY_BOX };

  for (const ScoiiFix *fix = fixes; fix != fixes + n_fixes; fix++)
    {
      e.low = MIN (e.low, fix->floor);
      e.high = MAX (e.high, fix->floor);
      e.first = MIN (e.first, fix->time);
      e.last = MAX (e.last, fix->time);
      scoii_box_add (&e.box, fix->x, fix->y);
    }
  return e;
}

static guint64
step_along (gint64 value, gint64 low, gint64 high, gint64 length, guint level)
{
  return (guint64)((CLAMP (value, low, high) - low) << level) / (guint64)length;
}

static Box
find_box (const BenchLayout *layout, gint32 x, gint32 y, gint64 time, guint level)
{
  ScoiiExtent all = layout->all;
  ScoiiBox box = all.box;

  return (Box){ step_along (x, box.x0, box.x1, (gint64)box.x1 - box.x0 + 1, level),
                step_along (y, box.y0, box.y1, (gint64)box.y1 - box.y0 + 1, level),
                step_along (time, all.first, all.last,
                            layout->curve == BENCH_Z3 ? WEEK : all.last - all.first + 1, level) };
}

static guint64
make_code (guint32 floor, Box box, guint level)
{
  guint64 code = (guint64)floor << 14 | box.time >> level;

  for (guint bit = level; bit-- > 0;)
    code = code << 3 | (box.x >> bit & 1) << 2 | (box.y >> bit & 1) << 1 | (box.time >> bit & 1);
  return code;
}

static ScoiiKey
make_key (const BenchLayout *layout, guint64 code, guint64 part)
{
  ScoiiKey key = scoii_key_start (layout->number, 'b');

  scoii_key_add (&key, layout->number, 4);
  scoii_key_add (&key, code, 8);
  scoii_key_add (&key, part, 4);
  return key;
}

/* Returns: (transfer full): the index of each fix, by code, object and time. */
static ScoiiKeyed *
sort_fixes (const BenchLayout *layout)
{
  ScoiiFix *fixes = layout->input->fixes.data;
  gsize n = layout->input->fixes.n;
  ScoiiKeyed *order = g_new (ScoiiKeyed, n);
  g_autofree guint32 *boxes = g_new (guint32, n);

  for (gsize i = 0; layout->curve == BENCH_IBSTCODE && i < n; i += SLAB)
    scoii_ibst_assign (fixes + i, MIN (SLAB, n - i), SCOII_BLOCK_FIXES, boxes + i);
  for (gsize i = 0; i < n; i++)
    order[i] = (ScoiiKeyed){ fixes[i].object, i };
  scoii_sort_keyed (order, n);
  for (ScoiiKeyed *item = order; item != order + n; item++)
    {
      const ScoiiFix *fix = &fixes[item->value];

      item->key = layout->curve == BENCH_IBSTCODE
                      ? item->value / SLAB << 32 | boxes[item->value]
                      : make_code (fix->floor,
                                   find_box (layout, fix->x, fix->y, fix->time, layout->level),
                                   layout->level);
    }
  scoii_sort_keyed (order, n);
  return order;
}

static ScoiiRow
make_row (BenchLayout *layout, const ScoiiKeyed *order, gsize n, gsize part)
{
  g_autofree ScoiiFix *fixes = g_new (ScoiiFix, n);
  GByteArray *payload = g_byte_array_new ();
  ScoiiRow row = { .key = make_key (layout, order->key, part) };

  for (gsize i = 0; i < n; i++)
    fixes[i] = layout->input->fixes.data[order[i].value];
  *scoii_vector_push (&layout->table) = bench_measure (fixes, n);
  *scoii_vector_push (&layout->keys) = row.key;
  scoii_tracks_encode (fixes, n, payload);
  row.value = scoii_row_seal (&row.key, payload);
  return row;
}

static void
put_rows (ScoiiStore *store, ScoiiRow *rows, gsize *n_rows)
{
  GError *error = NULL;

  store->ops->put (store, rows, *n_rows, NULL, &error);
  bench_check (error);
  while (*n_rows > 0)
    g_bytes_unref (rows[--*n_rows].value);
}

BenchLayout *
bench_layout_new (ScoiiStore *store, const BenchFixes *input, BenchCurve curve, guint level)
{
  static guint32 n_layouts;
  BenchLayout *layout = g_new (BenchLayout, 1);
  ScoiiRow rows[ROWS_A_CALL];
  gsize n = input->fixes.n, n_rows = 0;

  *layout = (BenchLayout){
    curve, level, store, input, bench_measure (input->fixes.data, n), .number = n_layouts++
  };

  g_autofree ScoiiKeyed *order = sort_fixes (layout);
  for (gsize first = 0, end = 0; first < n; first = end)
    {
      while (end < n && order[end].key == order[first].key)
        end++;
      *scoii_vector_push (&layout->sizes) = (gint64)(end - first);
      for (gsize i = first; i < end; i += SCOII_BLOCK_MAX_FIXES)
        {
          if (n_rows == ROWS_A_CALL)
            put_rows (store, rows, &n_rows);
          rows[n_rows++]
              = make_row (layout, order + i, MIN (SCOII_BLOCK_MAX_FIXES, end - i), i - first);
        }
    }
  put_rows (store, rows, &n_rows);
  scoii_sort_numbers (layout->sizes.data, layout->sizes.n);
  return layout;
}

void
bench_layout_free (BenchLayout *layout)
{
  g_free (layout->table.data);
  g_free (layout->keys.data);
  g_free (layout->sizes.data);
  g_free (layout);
}

static gboolean
count_row (const ScoiiRow *row, gpointer user_data)
{
  const Asking *asking = user_data;
  const BenchQuestion *question = asking->question;
  const BenchFixes *input = asking->layout->input;
  ScoiiBounds bounds = { scoii_names_count (input->objects), scoii_names_count (input->floors), 1 };
  ScoiiFix fixes[SCOII_TRACK_FIXES];
  GError *error = NULL;
  ScoiiReader reader;

  scoii_row_open (row, &reader, &error);
  bench_check (error);

  ScoiiTracks *block = scoii_tracks_parse (row->value, &reader, bounds);
  for (const ScoiiTrack *track = block->tracks; track != block->tracks + block->n_tracks; track++)
    if (scoii_window_meets (question->window, track->first, track->last)
        && scoii_box_meets (question->box, track->box))
      {
        scoii_tracks_decode (block, track, SCOII_WITH_ALL, fixes);
        for (guint i = 0; i < track->n_fixes; i++)
          asking->cost->fixes += (guint64)bench_question_holds (question, &fixes[i]);
      }
  block->block.free (&block->block);
  asking->cost->bytes += g_bytes_get_size (row->value);
  return TRUE;
}

static void
get_by_table (Asking *asking)
{
  const BenchLayout *layout = asking->layout;
  const BenchQuestion *q = asking->question;
  SCOII_VECTOR (ScoiiRow) rows = { 0 };
  GError *error = NULL;

  for (gsize i = 0, next = G_MAXSIZE; i < layout->table.n; i++)
    {
      const ScoiiExtent *e = &layout->table.data[i];

      if (scoii_window_meets (q->window, e->first, e->last) && scoii_box_meets (q->box, e->box)
          && e->low <= q->floor && e->high >= q->floor)
        {
          *scoii_vector_push (&rows) = (ScoiiRow){ .key = layout->keys.data[i] };
          asking->cost->ranges += i != next;
          next = i + 1;
        }
    }
  layout->store->ops->get (layout->store, rows.data, rows.n, NULL, &error);
  bench_check (error);
  for (gsize i = 0; i < rows.n; i++)
    {
      count_row (&rows.data[i], asking);
      g_bytes_unref (rows.data[i].value);
    }
  g_free (rows.data);
}

/* Sets @codes to the sorted boxes that the question meets, at the finest level that has few enough.
 * Returns: that level. */
static guint
list_boxes (const Asking *asking, GArray *codes)
{
  const BenchQuestion *q = asking->question;

  for (guint level = asking->layout->level;; level--)
    {
      Box low = find_box (asking->layout, q->box.x0, q->box.y0, q->window.from, level), box;
      Box high = find_box (asking->layout, q->box.x1, q->box.y1, q->window.to - 1, level);

      if (level > 0
          && (high.x - low.x + 1) * (high.y - low.y + 1) * (high.time - low.time + 1) > MOST_BOXES)
        continue;
      for (box.x = low.x; box.x <= high.x; box.x++)
        for (box.y = low.y; box.y <= high.y; box.y++)
          for (box.time = low.time; box.time <= high.time; box.time++)
            g_array_append_vals (codes, (guint64[]){ make_code (q->floor, box, level) }, 1);
      scoii_sort_numbers ((gint64 *)codes->data, codes->len);
      return level;
    }
}

/* Only the widest gaps between the boxes are skipped. */
static void
scan_ranges (Asking *asking, guint most_ranges)
{
  const BenchLayout *layout = asking->layout;
  g_autoptr (GArray) array = g_array_new (FALSE, FALSE, sizeof (guint64));
  guint shift = 3 * (layout->level - list_boxes (asking, array)), n = array->len;
  const guint64 *codes = (const guint64 *)array->data;
  g_autofree ScoiiKeyed *gaps = g_new (ScoiiKeyed, n);
  g_autofree gboolean *ends = g_new0 (gboolean, n);
  GError *error = NULL;

  for (guint i = 0; i < n; i++)
    gaps[i] = (ScoiiKeyed){ i + 1 < n ? codes[i + 1] - codes[i] - 1 : G_MAXUINT64, i };
  scoii_sort_keyed (gaps, n);
  for (guint i = n - MIN (n, most_ranges); i < n; i++)
    ends[gaps[i].value] = gaps[i].key > 0;
  for (guint first = 0, i = 0; i < n; i++)
    if (ends[i])
      {
        ScoiiKey start = make_key (layout, codes[first] << shift, 0);
        ScoiiKey end = make_key (layout, (codes[i] + 1) << shift, 0);

        layout->store->ops->scan (layout->store, &start, &end, G_MAXSIZE, FALSE, count_row, asking,
                                  NULL, &error);
        bench_check (error);
        asking->cost->ranges++;
        first = i + 1;
      }
}

void
bench_layout_ask (const BenchLayout *layout, guint most_ranges, const BenchQuestion *question,
                  BenchCost *cost)
{
  Asking asking = { layout, question, cost };

  if (most_ranges)
    scan_ranges (&asking, most_ranges);
  else
    get_by_table (&asking);
}
