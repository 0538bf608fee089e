#include "layouts.h"

#include "index/write/ibst.h"
#include "model/sort.h"

#define WEEK (7 * SCOII_DAY)
#define FOLD (1 << 20)  /* fixes */
#define MOST_COPIES 4   /* of a footprint, on average */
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

typedef struct
{
  BenchLayout *layout;
  ScoiiRow rows[ROWS_A_CALL];
  gsize n_rows;
} Writing;

typedef SCOII_VECTOR (ScoiiKeyed) Copies;

ScoiiFootprintList
bench_make_footprints (const BenchFixes *input)
{
  const gsize n = input->fixes.n;
  g_autofree ScoiiKeyed *order = g_new (ScoiiKeyed, n);
  g_autofree ScoiiFix *fixes = g_new (ScoiiFix, SCOII_BLOCK_FIXES);
  g_autoptr (GByteArray) unused = g_byte_array_new ();
  ScoiiFootprintList list = { 0 };

  for (gsize i = 0; i < n; i++)
    order[i] = (ScoiiKeyed){ i / FOLD << 32 | input->fixes.data[i].object, i };
  scoii_sort_keyed (order, n);
  for (gsize start = 0; start < n; start += SCOII_BLOCK_FIXES)
    {
      const gsize n_fixes = MIN (SCOII_BLOCK_FIXES, n - start);
      guint16 sizes[SCOII_BLOCK_FIXES];

      for (gsize i = 0; i < n_fixes; i++)
        fixes[i] = input->fixes.data[order[start + i].value];

      const gsize n_tracks = scoii_tracks_encode (fixes, n_fixes, sizes, unused);
      g_byte_array_set_size (unused, 0);
      for (gsize i = 0, done = 0; i < n_tracks; done += sizes[i++])
        scoii_footprints_add (&list, fixes + done, sizes[i],
                              !*scoii_names_get (input->objects, fixes[done].object),
                              (guint32)(start / SCOII_BLOCK_FIXES), i);
    }
  return list;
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

static void
put_rows (Writing *writing)
{
  ScoiiStore *store = writing->layout->store;
  GError *error = NULL;

  store->ops->put (store, writing->rows, writing->n_rows, NULL, &error);
  bench_check (error);
  while (writing->n_rows > 0)
    g_bytes_unref (writing->rows[--writing->n_rows].value);
}

static void
add_box (Writing *writing, guint64 code, const ScoiiFootprint *footprints, gsize n_footprints)
{
  BenchLayout *layout = writing->layout;

  *scoii_vector_push (&layout->sizes) = (gint64)n_footprints;
  for (gsize done = 0, n; done < n_footprints; done += n)
    {
      GByteArray *payload = g_byte_array_new ();
      const ScoiiKey key = *scoii_vector_push (&layout->keys) = make_key (layout, code, done);

      n = MIN (SCOII_BLOCK_MAX_FOOTPRINTS, n_footprints - done);
      *scoii_vector_push (&layout->table) = scoii_footprints_measure (footprints + done, n);
      scoii_footprints_encode (footprints + done, n, payload);
      if (writing->n_rows == ROWS_A_CALL)
        put_rows (writing);
      writing->rows[writing->n_rows++] = (ScoiiRow){ key, scoii_row_seal (&key, payload) };
    }
}

static void
add_ibst_box (const ScoiiFootprint *footprints, gsize n, gpointer data)
{
  Writing *writing = data;

  add_box (writing, writing->layout->sizes.n, footprints, n);
}

/* Cuts each fold's footprints apart from the others', as the server does. */
static void
add_folds (Writing *writing, const ScoiiFootprintList *list)
{
  const guint32 blocks = FOLD / SCOII_BLOCK_FIXES;

  for (gsize first = 0, end = 0; first < list->n; first = end)
    {
      while (end < list->n && list->data[end].block / blocks == list->data[first].block / blocks)
        end++;
      scoii_ibst_cut (list->data + first, end - first, add_ibst_box, writing);
    }
}

/* Appends the code of each box from @low to @high, with @value. */
static void
add_codes (Copies *codes, guint32 floor, Box low, Box high, guint level, guint64 value)
{
  for (Box box = low; box.x <= high.x; box.x++)
    for (box.y = low.y; box.y <= high.y; box.y++)
      for (box.time = low.time; box.time <= high.time; box.time++)
        *scoii_vector_push (codes) = (ScoiiKeyed){ make_code (floor, box, level), value };
}

static gsize
count_boxes (Box low, Box high)
{
  return (high.x - low.x + 1) * (high.y - low.y + 1) * (high.time - low.time + 1);
}

static gboolean
add_grid (Writing *writing, const ScoiiFootprintList *list)
{
  const BenchLayout *layout = writing->layout;
  ScoiiFootprintList box = { 0 };
  Copies copies = { 0 };
  gboolean fits = TRUE;

  for (gsize i = 0; i < list->n && fits; i++)
    {
      const ScoiiFootprint *one = &list->data[i];
      const Box low = find_box (layout, one->box.x0, one->box.y0, one->first, layout->level);
      const Box high = find_box (layout, one->box.x1, one->box.y1, one->last, layout->level);

      if ((fits = copies.n + count_boxes (low, high) <= MOST_COPIES * list->n))
        add_codes (&copies, one->floor, low, high, layout->level, i);
    }
  scoii_sort_keyed (copies.data, copies.n);
  for (gsize i = 0; i < copies.n && fits; i++)
    {
      *scoii_vector_push (&box) = list->data[copies.data[i].value];
      if (i + 1 < copies.n && copies.data[i + 1].key == copies.data[i].key)
        continue;
      add_box (writing, copies.data[i].key, box.data, box.n);
      box.n = 0;
    }
  g_free (box.data);
  g_free (copies.data);
  return fits;
}

BenchLayout *
bench_layout_new (ScoiiStore *store, const ScoiiFootprintList *footprints, BenchCurve curve,
                  guint level)
{
  static guint32 n_layouts;
  g_autoptr (BenchLayout) layout = g_new (BenchLayout, 1);
  Writing writing = { .layout = layout };

  *layout = (BenchLayout){ curve, level, store,
                           scoii_footprints_measure (footprints->data, footprints->n),
                           .number = n_layouts++ };
  if (curve == BENCH_IBSTCODE)
    add_folds (&writing, footprints);
  else if (!add_grid (&writing, footprints))
    return NULL;
  put_rows (&writing);
  scoii_sort_numbers (layout->sizes.data, layout->sizes.n);
  return g_steal_pointer (&layout);
}

void
bench_layout_free (BenchLayout *layout)
{
  g_free (layout->table.data);
  g_free (layout->keys.data);
  g_free (layout->sizes.data);
  g_free (layout);
}

/* Of a footprint's copies, the one counts whose box has the first corner that it shares with @q. */
static gboolean
is_first_copy (const BenchLayout *layout, const ScoiiRow *row, const BenchQuestion *q,
               const ScoiiFootprint *one)
{
  const Box corner = find_box (layout, MAX (q->box.x0, one->box.x0), MAX (q->box.y0, one->box.y0),
                               MAX (q->window.from, one->first), layout->level);

  return make_code (one->floor, corner, layout->level) == scoii_key_read (&row->key, 6, 8);
}

static gboolean
count_row (const ScoiiRow *row, gpointer user_data)
{
  const Asking *asking = user_data;
  const BenchLayout *layout = asking->layout;
  GError *error = NULL;
  ScoiiReader reader;

  scoii_row_open (row, &reader, &error);
  bench_check (error);

  ScoiiFootprints *block
      = scoii_footprints_parse (row->value, &reader, (ScoiiBounds){ G_MAXUINT32, G_MAXUINT32, 1 });
  for (const ScoiiFootprint *one = block->footprints; one < block->footprints + block->n_footprints;
       one++)
    asking->cost->footprints += bench_question_meets (asking->question, one)
                                && (layout->curve == BENCH_IBSTCODE || one->n_fixes == 1
                                    || is_first_copy (layout, row, asking->question, one));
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
list_boxes (const Asking *asking, Copies *codes)
{
  const BenchQuestion *q = asking->question;

  for (guint level = asking->layout->level;; level--)
    {
      Box low = find_box (asking->layout, q->box.x0, q->box.y0, q->window.from, level);
      Box high = find_box (asking->layout, q->box.x1, q->box.y1, q->window.to - 1, level);

      if (level > 0 && count_boxes (low, high) > MOST_BOXES)
        continue;
      add_codes (codes, q->floor, low, high, level, 0);
      scoii_sort_keyed (codes->data, codes->n);
      return level;
    }
}

/* Only the widest gaps between the boxes are skipped. */
static void
scan_ranges (Asking *asking, guint most_ranges)
{
  const BenchLayout *layout = asking->layout;
  Copies boxes = { 0 };
  const guint shift = 3 * (layout->level - list_boxes (asking, &boxes)), n = (guint)boxes.n;
  g_autofree ScoiiKeyed *codes = boxes.data;
  g_autofree ScoiiKeyed *gaps = g_new (ScoiiKeyed, n);
  g_autofree gboolean *ends = g_new0 (gboolean, n);
  GError *error = NULL;

  for (guint i = 0; i < n; i++)
    gaps[i] = (ScoiiKeyed){ i + 1 < n ? codes[i + 1].key - codes[i].key - 1 : G_MAXUINT64, i };
  scoii_sort_keyed (gaps, n);
  for (guint i = n - MIN (n, most_ranges); i < n; i++)
    ends[gaps[i].value] = gaps[i].key > 0;
  for (guint first = 0, i = 0; i < n; i++)
    if (ends[i])
      {
        ScoiiKey start = make_key (layout, codes[first].key << shift, 0);
        ScoiiKey end = make_key (layout, (codes[i].key + 1) << shift, 0);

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
