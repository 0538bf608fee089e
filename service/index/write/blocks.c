#include "index/write/blocks.h"

#include "index/write/ibst.h"
#include "model/geo.h"
#include "model/sort.h"

#define PUT_BYTES (4 << 20)
#define MANIFEST_ROW_BYTES (512 << 10)
/* Rows by cell are cut by time into slabs of this many blocks, and each slab by cell. */
#define SLAB_BLOCKS 32
#define HELD_FOOTPRINTS (1 << 19) /* are cut into blocks at a time */

static void
put_rows (ScoiiSegmentWriter *writer)
{
  ScoiiStore *store = writer->view->store;

  if (!*writer->error && writer->rows.n)
    store->ops->put (store, writer->rows.data, writer->rows.n, writer->cancel, writer->error);
  for (gsize i = 0; i < writer->rows.n; i++)
    g_bytes_unref (writer->rows.data[i].value);
  writer->rows.n = writer->row_bytes = 0;
}

/* Takes @payload. */
static void
add_row (ScoiiSegmentWriter *writer, ScoiiKind kind, gsize number, GByteArray *payload)
{
  ScoiiRow *row = scoii_vector_push (&writer->rows);

  row->key = scoii_segment_key (writer->view->site, writer->info->id, kind, (guint32)number);
  row->value = scoii_row_seal (&row->key, payload);
  writer->bytes += row->key.size + g_bytes_get_size (row->value);
  writer->row_bytes += g_bytes_get_size (row->value);
  if (writer->row_bytes >= PUT_BYTES)
    put_rows (writer);
}

static void
add_block (ScoiiSegmentWriter *writer, ScoiiKind kind, ScoiiExtent extent, GByteArray *payload)
{
  ScoiiDirectory *directory = &writer->manifest->directories[kind];

  add_row (writer, kind, directory->n, payload);
  *scoii_vector_push (directory) = extent;
}

static void
add_spans (ScoiiSegmentWriter *writer, ScoiiKind kind, ScoiiExtent extent, const ScoiiSpan *spans)
{
  GByteArray *payload = g_byte_array_sized_new (extent.count * 16);

  scoii_spans_encode (spans, extent.count, kind, payload);
  add_block (writer, kind, extent, payload);
}

static void
add_footprints (const ScoiiFootprint *footprints, gsize n, gpointer data)
{
  ScoiiSegmentWriter *writer = data;
  const ScoiiExtent extent = scoii_footprints_measure (footprints, n);
  GByteArray *payload = g_byte_array_sized_new ((guint)n * 32);

  writer->info->box = scoii_box_union (writer->info->box, extent.box);
  scoii_footprints_encode (footprints, n, payload);
  add_block (writer, SCOII_KIND_SPACE, extent, payload);
}

void
scoii_write_space (ScoiiSegmentWriter *writer)
{
  scoii_ibst_cut (writer->footprints.data, writer->footprints.n, add_footprints, writer);
  writer->footprints.n = 0;
}

void
scoii_write_object_fixes (ScoiiSegmentWriter *writer, const ScoiiFix *fixes, gsize n)
{
  const guint32 number = (guint32)writer->manifest->directories[SCOII_KIND_OBJECT].n;
  guint16 sizes[SCOII_BLOCK_MAX_FIXES];
  GByteArray *payload = g_byte_array_sized_new ((guint)n * 8);
  const gsize n_tracks = scoii_tracks_encode (fixes, n, sizes, payload);

  add_block (writer, SCOII_KIND_OBJECT,
             (ScoiiExtent){ fixes->object, fixes[n - 1].object, fixes->time, fixes[n - 1].time,
                            .count = (guint32)n },
             payload);
  for (gsize i = 0; i < n_tracks; fixes += sizes[i++])
    scoii_footprints_add (&writer->footprints, fixes, sizes[i],
                          writer->anonymous && fixes->object == 0, number, i);
  if (writer->footprints.n >= HELD_FOOTPRINTS)
    scoii_write_space (writer);
}

void
scoii_write_by_object (ScoiiSegmentWriter *writer, ScoiiKind kind, const ScoiiSpan *spans, gsize n)
{
  if (n)
    add_spans (writer, kind,
               (ScoiiExtent){ spans->object, spans[n - 1].object, spans->first, spans[n - 1].last,
                              .count = (guint32)n },
               spans);
}

void
scoii_write_roster (ScoiiSegmentWriter *writer, const ScoiiEntry *entries, gsize n)
{
  ScoiiManifest *manifest = writer->manifest;
  GByteArray *payload;

  if (!n)
    return;
  payload = g_byte_array_new ();
  scoii_roster_encode (entries, n, payload);
  add_row (writer, SCOII_KIND_ROSTER, manifest->pages.n, payload);
  *scoii_vector_push (&manifest->pages) = g_string_chunk_insert (manifest->text, entries->name);
  for (const ScoiiEntry *entry = entries; entry < entries + n; entry++)
    {
      const guint32 number = (guint32)writer->digests.n;

      *scoii_vector_push (&writer->digests)
          = scoii_digest_make (entry->name, number, !*entry->name || entry->carry_in.size);
      *scoii_vector_push (&writer->times) = (ScoiiWindow){ entry->first, entry->last + 1 };
    }
}

void
scoii_write_digests (ScoiiSegmentWriter *writer)
{
  if (writer->digests.n == 0 || writer->digests.n > SCOII_DIGEST_MAX_OBJECTS)
    return;

  ScoiiDigest *digests = writer->digests.data;
  const gint64 origin = writer->info->first, tick = scoii_digest_tick (origin, writer->info->last);

  for (gsize i = 0; i < writer->digests.n; i++)
    scoii_digest_set_times (&digests[i], writer->times.data[i].from - origin,
                            writer->times.data[i].to - 1 - origin, tick);
  g_clear_pointer (&writer->times.data, g_free);
  scoii_digests_sort (digests, writer->digests.n);
  for (gsize start = 0; start < writer->digests.n; start += SCOII_BLOCK_DIGESTS)
    {
      const guint32 n = (guint32)MIN (SCOII_BLOCK_DIGESTS, writer->digests.n - start);
      GByteArray *payload
          = g_byte_array_sized_new (n * (guint)sizeof *digests + SCOII_ROW_OVERHEAD);

      scoii_digests_encode (digests + start, n, payload);
      add_block (writer, SCOII_KIND_DIGEST,
                 (ScoiiExtent){ .first = scoii_digest_get_rank (digests[start]),
                                .last = scoii_digest_get_rank (digests[start + n - 1]),
                                .count = n },
                 payload);
    }
}

void
scoii_write_tallies (ScoiiSegmentWriter *writer, ScoiiWindow times, const ScoiiCellTally *tallies,
                     gsize n_tallies)
{
  for (gsize n; n_tallies > 0; tallies += n, n_tallies -= n)
    {
      GByteArray *payload = g_byte_array_new ();

      n = MIN (n_tallies, SCOII_BLOCK_TALLIES);
      scoii_tallies_encode (tallies, n, payload);
      add_block (writer, SCOII_KIND_TALLY,
                 (ScoiiExtent){ tallies->cell, tallies[n - 1].cell, times.from, times.to - 1,
                                .count = (guint32)n },
                 payload);
    }
}

/* Stops are kept apart by length: a count of visits skips the short ones, and a tag that lies still
 * for months does not stretch the times of every block. */
static guint64
class_of (const ScoiiSegmentWriter *writer, ScoiiKind kind, const ScoiiSpan *span)
{
  gint64 length = span->last - span->first;

  if (kind == SCOII_KIND_CELL)
    return 0;
  return (guint64)(length >= writer->view->settings.min_dwell) + (length >= SCOII_DAY / 6)
         + (length >= SCOII_DAY * 4);
}

static void
write_slab (ScoiiSegmentWriter *writer, ScoiiKind kind, const ScoiiSpan *spans, ScoiiKeyed *items,
            gsize n_items)
{
  g_autofree ScoiiSpan *block = g_new (ScoiiSpan, SCOII_BLOCK_SPANS);

  for (gsize i = 0; i < n_items; i++)
    items[i].key = spans[items[i].value].cell;
  scoii_sort_keyed (items, n_items);
  for (gsize start = 0; start < n_items; start += SCOII_BLOCK_SPANS)
    {
      guint32 n = (guint32)MIN (SCOII_BLOCK_SPANS, n_items - start);
      ScoiiExtent extent = { (guint32)items[start].key, (guint32)items[start + n - 1].key,
                             SCOII_TIME_MAX, SCOII_TIME_MIN, .count = n };

      for (gsize i = 0; i < n; i++)
        {
          block[i] = spans[items[start + i].value];
          extent.first = MIN (extent.first, block[i].first);
          extent.last = MAX (extent.last, block[i].last);
          extent.longest = MAX (extent.longest, block[i].last - block[i].first);
        }
      add_spans (writer, kind, extent, block);
    }
}

void
scoii_write_by_cell (ScoiiSegmentWriter *writer, ScoiiKind kind, const ScoiiSpan *spans, gsize n)
{
  g_autofree ScoiiKeyed *items = g_new (ScoiiKeyed, n);

  for (gsize i = 0; i < n; i++)
    items[i] = (ScoiiKeyed){
      class_of (writer, kind, &spans[i]) << 62 | (guint64)(spans[i].first - SCOII_TIME_MIN),
      i,
    };
  scoii_sort_keyed (items, n);
  for (gsize start = 0, end = 0; start < n; start = end)
    {
      while (end < n && end - start < SLAB_BLOCKS * SCOII_BLOCK_SPANS
             && items[end].key >> 62 == items[start].key >> 62)
        end++;
      write_slab (writer, kind, spans, items + start, end - start);
    }
}

static void
clear_writer (ScoiiSegmentWriter *writer)
{
  g_free (writer->rows.data);
  g_free (writer->footprints.data);
  g_free (writer->digests.data);
  g_free (writer->times.data);
}

void
scoii_write_absorb (ScoiiSegmentWriter *writer, ScoiiSegmentWriter *other)
{
  if (!*writer->error)
    *writer->error = g_steal_pointer (other->error);
  for (gsize i = 0; i < other->rows.n; i++)
    *scoii_vector_push (&writer->rows) = other->rows.data[i];
  writer->row_bytes += other->row_bytes;
  writer->bytes += other->bytes;
  clear_writer (other);
}

void
scoii_write_end (ScoiiSegmentWriter *writer)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();

  if (writer->info->n_fixes)
    scoii_manifest_encode (writer->manifest, bytes);
  for (guint start = 0; start < bytes->len; start += MANIFEST_ROW_BYTES)
    add_row (writer, SCOII_KIND_MANIFEST, writer->info->n_manifest_rows++,
             g_byte_array_append (g_byte_array_new (), bytes->data + start,
                                  MIN (MANIFEST_ROW_BYTES, bytes->len - start)));
  put_rows (writer);
  writer->info->bytes = writer->bytes;
  clear_writer (writer);
  scoii_manifest_free (writer->manifest);
}
