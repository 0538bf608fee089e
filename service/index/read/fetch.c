#include "index/read/fetch.h"

#include "index/format/digests.h"
#include "index/format/fixes/footprints.h"
#include "index/format/spans.h"
#include "index/format/tallies.h"
#include "index/read/renumber.h"
#include "index/read/scan-private.h"

#define AT_ONCE 64
#define WHOLE_KIND_SHARE 3 /* of the cache, that one kind of one segment may be read ahead into */

static ScoiiBlockId
id_of (const ScoiiScan *scan, const ScoiiSource *source, ScoiiKind kind, guint32 number)
{
  const ScoiiSegmentInfo *segment = source->segment;

  return (ScoiiBlockId){
    segment->base && scoii_kind_has_fixes (kind) ? segment->base : segment->id,
    scan->view->site,
    number,
    kind,
    scoii_source_get_cells (source) && scoii_kind_is_renumbered (kind) ? scan->view->revision : 0,
  };
}

static void
name_block (GError **error, const ScoiiBlockId *id)
{
  g_prefix_error (error, "segment %" G_GUINT64_FORMAT ", %s block %u: ", id->segment,
                  scoii_kind_get_name (id->kind), id->number);
}

static gboolean
open_row (const ScoiiRow *row, ScoiiReader *reader, GError **error)
{
  if (!row->value)
    return scoii_fail (error, SCOII_ERROR_MISSING, "the row is missing");
  return scoii_row_open (row, reader, error);
}

static gboolean
get_rows (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind, const guint32 *numbers, gsize n,
          ScoiiRow *rows)
{
  ScoiiStore *store = scan->view->store;
  const ScoiiBlockId id = id_of (scan, source, kind, numbers[0]);

  for (gsize i = 0; i < n; i++)
    rows[i] = (ScoiiRow){
      scoii_segment_key (id.site, id.segment, kind, numbers[i]),
      NULL,
    };
  scan->stats.blocks_fetched += n;
  if (scan->error || store->ops->get (store, rows, n, scan->state->cancel, &scan->error))
    return !scan->error;
  if (scan->error->code == SCOII_ERROR_DAMAGED)
    {
      g_prefix_error (&scan->error, "%s", n > 1 ? "or one read with it: " : "");
      name_block (&scan->error, &id);
    }
  return FALSE;
}

/* Caches @block, which was parsed from @stored bytes. Returns: (transfer full): it. */
static gpointer
keep (ScoiiScan *scan, const ScoiiSource *source, gpointer parsed, const ScoiiBlockId *id,
      gsize stored, GError **error)
{
  ScoiiBlock *block = parsed;

  if (!block)
    {
      if (error && !*error)
        scoii_fail (error, SCOII_ERROR_DAMAGED, "its contents make no sense");
      name_block (error, id);
      return NULL;
    }
  if (id->revision)
    scoii_block_renumber (block, id->kind, source->segment, source->former, scan->view->atlas);
  block->id = *id;
  block->stored = stored;
  block->references = 1;
  if (!scan->passing)
    scoii_cache_add (scan->view->cache, block);
  return block;
}

static ScoiiManifest *
load_manifest (ScoiiScan *scan, ScoiiSource *source, const ScoiiBlockId *id)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  ScoiiReader reader;

  for (guint32 number = 0; number < source->segment->n_manifest_rows && !scan->error; number++)
    {
      ScoiiRow row;

      if (!get_rows (scan, source, SCOII_KIND_MANIFEST, &number, 1, &row))
        return NULL;
      if (open_row (&row, &reader, &scan->error))
        g_byte_array_append (bytes, reader.at, (guint)scoii_reader_left (&reader));
      g_bytes_unref (row.value);
    }
  g_byte_array_append (bytes, (const guint8[8]){ 0 }, 8);
  reader = scoii_reader_of (bytes->data, bytes->len - 8);

  ScoiiManifest *manifest = scan->error ? NULL : scoii_manifest_parse (&reader, source->segment);
  if (manifest && source->former && manifest->n_cells != source->former->n_cells)
    g_clear_pointer (&manifest, scoii_manifest_free);
  return keep (scan, source, manifest, id, bytes->len, &scan->error);
}

const ScoiiManifest *
scoii_scan_get_manifest (ScoiiScan *scan, ScoiiSource *source)
{
  const ScoiiManifest *manifest = source->state->manifest;
  ScoiiBlockId id;

  if (manifest || scan->error)
    return manifest;
  id = id_of (scan, source, SCOII_KIND_MANIFEST, 0);
  manifest = scoii_cache_find (scan->view->cache, &id);
  if (!manifest)
    manifest = load_manifest (scan, source, &id);
  scan->stats.segments++;
  if (manifest && !source->stale && !source->former
      && manifest->n_cells != scoii_atlas_get_n_cells (scan->view->atlas))
    {
      scoii_fail (&scan->error, SCOII_ERROR_DAMAGED, "it does not belong to the site's plan");
      name_block (&scan->error, &id);
      g_clear_pointer (&manifest, scoii_block_unref);
    }
  return source->state->manifest = manifest;
}

const ScoiiDirectory *
scoii_scan_get_directory (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind)
{
  static const ScoiiDirectory none;
  const ScoiiManifest *manifest = scoii_scan_get_manifest (scan, source);

  return manifest && !scan->error ? &manifest->directories[kind] : &none;
}

static gpointer
parse_block (const ScoiiSource *source, const ScoiiBlockId *id, const ScoiiRow *row, GError **error)
{
  const ScoiiManifest *manifest = source->state->manifest;
  ScoiiBounds bounds = { source->n_objects, (guint32)manifest->floors.n, manifest->n_cells + 1 };
  ScoiiReader reader;

  if (!open_row (row, &reader, error))
    return NULL;
  if (id->segment == source->segment->base)
    bounds.cells = source->segment->base_cells + 1;
  switch (id->kind)
    {
    case SCOII_KIND_OBJECT:
      return scoii_tracks_parse (row->value, &reader, bounds);
    case SCOII_KIND_SPACE:
      return scoii_footprints_parse (row->value, &reader, bounds);
    case SCOII_KIND_TALLY:
      return scoii_tallies_parse (&reader, manifest->n_cells);
    case SCOII_KIND_DIGEST:
      return scoii_digests_parse (&reader, source->n_objects);
    case SCOII_KIND_ROSTER:
      return scoii_roster_parse (
          &reader, MIN (SCOII_ROSTER_PAGE, source->n_objects - id->number * SCOII_ROSTER_PAGE),
          bounds.floors, manifest->n_cells);
    default:
      return scoii_spans_parse (&reader, id->kind, bounds);
    }
}

/* Up to AT_ONCE blocks, each of which was in the cache or else has its row here. */
typedef struct
{
  const ScoiiBlock *blocks[AT_ONCE];
  ScoiiRow rows[AT_ONCE];
  gsize n_rows, next_row;
} Fetched;

/* Makes one request for all that the cache lacks. */
static void
fetch_blocks (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind, const guint32 *numbers, gsize n,
              Fetched *fetched)
{
  guint32 absent[AT_ONCE];
  gsize n_absent = 0;

  scoii_cache_find_all (scan->view->cache, id_of (scan, source, kind, 0), numbers, n,
                        fetched->blocks);
  for (gsize i = 0; i < n; i++)
    if (!fetched->blocks[i])
      absent[n_absent++] = numbers[i];
  fetched->next_row = 0;
  fetched->n_rows
      = n_absent && get_rows (scan, source, kind, absent, n_absent, fetched->rows) ? n_absent : 0;
}

/* Call it for each @index in turn. A row is parsed only now, so that it is still in the processor's
 * cache when it is used. Unless it is @needed, it cannot fail the scan.
 * Returns: (transfer full) (nullable) */
static const ScoiiBlock *
take_block (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind, guint32 number, gboolean needed,
            Fetched *fetched, gsize index)
{
  if (fetched->blocks[index] || fetched->next_row == fetched->n_rows)
    return fetched->blocks[index];

  const ScoiiBlockId id = id_of (scan, source, kind, number);
  const ScoiiRow *row = &fetched->rows[fetched->next_row++];
  g_autoptr (GBytes) value = row->value;
  GError **error = needed && !scan->error ? &scan->error : NULL;

  return keep (scan, source, parse_block (source, &id, row, error), &id,
               value ? g_bytes_get_size (value) : 0, error);
}

/* Brings @n blocks from @start on into the cache, in one trip.
 * Returns: (transfer full) (nullable): the first, which alone may be @needed. */
static const ScoiiBlock *
load_run (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind, guint32 start, guint32 n,
          gboolean needed)
{
  guint32 numbers[AT_ONCE] = { start };
  Fetched fetched;

  for (guint32 i = 1; i < n; i++)
    numbers[i] = start + i;
  fetch_blocks (scan, source, kind, numbers, n, &fetched);

  const ScoiiBlock *block = take_block (scan, source, kind, start, needed, &fetched, 0);
  for (guint32 i = 1; i < n; i++)
    scoii_block_unref (take_block (scan, source, kind, start + i, FALSE, &fetched, i));
  return block;
}

/* Scattered misses are a trip each, and there is no telling how many will follow. Once they have
 * taken as long as reading the kind's @n_blocks would, that is done, if the cache has room to spare
 * for so many like @block. So a scan takes at most twice as long as the better of the two ways. */
static void
note_lone_miss (ScoiiScan *scan, ScoiiSource *source, const ScoiiBlock *block, guint32 n_blocks)
{
  const ScoiiKind kind = block->id.kind;
  const guint rows_a_trip = scan->view->store->rows_a_trip;
  const guint32 earlier = source->state->kinds[kind].trips++;

  if (!rows_a_trip || earlier != n_blocks / rows_a_trip + 1
      || block->memory * n_blocks >= scoii_cache_get_room (scan->view->cache) / WHOLE_KIND_SHARE)
    return;
  for (guint32 start = 0; start < n_blocks && !scan->error; start += AT_ONCE)
    scoii_block_unref (
        load_run (scan, source, kind, start, MIN (AT_ONCE, n_blocks - start), FALSE));
}

/* Loads one block. While misses follow each other, it reads further and further ahead. */
static const ScoiiBlock *
load_ahead (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind, guint32 number)
{
  const ScoiiManifest *manifest = source->state->manifest;
  const guint32 n_blocks
      = (guint32)(kind == SCOII_KIND_ROSTER ? manifest->pages.n : manifest->directories[kind].n);
  guint32 *next_miss = &source->state->kinds[kind].next_miss;
  guint32 *ahead = &source->state->kinds[kind].ahead;

  *ahead = number - *next_miss < 2 && *ahead ? MIN (*ahead * 2, AT_ONCE) : 1;
  *ahead = MIN (*ahead, n_blocks - number);
  *next_miss = number + *ahead;

  const ScoiiBlock *block = load_run (scan, source, kind, number, *ahead, TRUE);
  if (block && *ahead == 1 && !scan->passing)
    note_lone_miss (scan, source, block, n_blocks);
  return block;
}

static void
count_block (ScoiiScan *scan, const ScoiiBlock *block, gboolean follows)
{
  scan->stats.ranges += !follows;
  scan->stats.blocks++;
  scan->stats.bytes += block->stored;
}

gconstpointer
scoii_scan_get_block (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind, guint32 number)
{
  const ScoiiBlock **recent = &source->state->kinds[kind].recent;

  if (!scoii_scan_continues (scan) || !scoii_scan_get_manifest (scan, source))
    return NULL;
  if (!*recent || (*recent)->id.number != number)
    {
      ScoiiBlockId id = id_of (scan, source, kind, number);
      const ScoiiBlock *block = scoii_cache_find (scan->view->cache, &id);

      if (!block && !(block = load_ahead (scan, source, kind, number)))
        return NULL;
      count_block (scan, block, *recent && (*recent)->id.number + 1 == number);
      scoii_block_unref (*recent);
      *recent = block;
    }
  g_atomic_int_inc (&((ScoiiBlock *)*recent)->references);
  return *recent;
}

gboolean
scoii_scan_each_block (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind, const guint32 *numbers,
                       gsize n_numbers, ScoiiBlockFunc visit, gpointer user_data)
{
  const ScoiiDirectory *directory = scoii_scan_get_directory (scan, source, kind);
  gboolean going = !scan->error;

  for (gsize start = 0; going && start < n_numbers; start += AT_ONCE)
    {
      Fetched fetched;
      gsize n = MIN (AT_ONCE, n_numbers - start);

      fetch_blocks (scan, source, kind, numbers + start, n, &fetched);
      for (gsize i = start; i < start + n; i++)
        {
          const ScoiiBlock *block
              = take_block (scan, source, kind, numbers[i], TRUE, &fetched, i - start);

          going = going && scoii_scan_continues (scan);
          if (going)
            {
              scoii_scan_trim_rosters (scan, source);
              count_block (scan, block, i > 0 && numbers[i - 1] + 1 == numbers[i]);
              going = visit (block, &directory->data[numbers[i]], user_data);
            }
          scoii_block_unref (block);
        }
    }
  return going;
}

const ScoiiRoster *
scoii_scan_get_roster (ScoiiScan *scan, ScoiiSource *source, guint32 number)
{
  ScoiiSourcePage *page = scoii_scan_get_page (scan, source, number * SCOII_ROSTER_PAGE);

  if (G_UNLIKELY (!page->roster))
    {
      /* The scan holds on to it, whatever the cache does. */
      page->roster = scoii_scan_get_block (scan, source, SCOII_KIND_ROSTER, number);
      if (page->roster)
        {
          source->state->roster_bytes += page->roster->block.memory;
          scan->state->roster_bytes += page->roster->block.memory;
          scoii_scan_charge_up_to (scan, scan->state->roster_bytes, &scan->state->rosters_charged);
        }
    }
  return page->roster;
}

void
scoii_scan_update_cells (ScoiiScan *scan, const ScoiiSource *source, ScoiiFix *fixes, gsize n_fixes)
{
  const guint32 *cells = scoii_source_get_cells (source);

  if (scoii_source_needs_locating (source))
    scoii_locator_locate (scoii_scan_get_locator (scan), fixes, n_fixes);
  else
    for (gsize i = 0; cells && i < n_fixes; i++)
      fixes[i].cell = cells[fixes[i].cell];
}

const guint32 *
scoii_scan_get_floors (ScoiiScan *scan, ScoiiSource *source, guint32 *n_floors)
{
  ScoiiSourceState *state = source->state;

  if (!state->floors)
    {
      const ScoiiManifest *manifest = source->tail ? NULL : scoii_scan_get_manifest (scan, source);

      state->n_floors = manifest ? (guint32)manifest->floors.n : 0;
      if (source->tail)
        state->n_floors = source->tail->n_floors;
      state->floors = scoii_scan_alloc (scan, state->n_floors * sizeof (guint32));
      for (guint32 i = 0; i < state->n_floors; i++)
        state->floors[i] = scoii_names_add (scan->state->floors,
                                            manifest ? manifest->floors.data[i]
                                                     : scoii_tail_get_floor (source->tail, i));
    }
  if (n_floors)
    *n_floors = state->n_floors;
  return state->floors;
}
