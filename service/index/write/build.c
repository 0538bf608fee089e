/* Folds, merges and rewrites. One pass by object makes every kind of row. */
#include "index/write/build.h"

#include "index/read/cursor.h"
#include "index/read/fetch.h"
#include "index/read/scan-private.h"
#include "index/whole/summary.h"
#include "index/write/blocks.h"
#include "index/write/standings.h"
#include "index/write/tally.h"
#include "model/limits.h"
#include "model/sort.h"

#define TILED_SPANS (1 << 19) /* rows by cell are sorted this many at a time */
#define LONGEST_SPAN (SCOII_DAY / 6)

typedef struct
{
  ScoiiScan *scan, *others; /* of the inputs, and of the other segments */
  ScoiiSegmentWriter writer;
  ScoiiSegmentInfo *info;
  SCOII_VECTOR (guint32) floors; /* by the scan's number: the segment's, plus one */

  /* The object under way. */
  const ScoiiObject *object;
  guint32 number;
  guint64 n_fixes;
  ScoiiFix last;
  ScoiiTimeline timeline;
  guint32 stop_flags;
  ScoiiStandingsWriter standings;

  SCOII_VECTOR (ScoiiFix) fixes; /* of the block under way */

  SCOII_VECTOR (ScoiiSpan) counts, stops;
  gsize stops_written;
  guint32 *open_counts; /* by cell: its row in @counts, plus one, if that is past @closed_counts */
  gsize closed_counts;
  gint64 counts_since;
  gboolean counts_due;
  ScoiiTally tally;
  gint64 end; /* no fix of the inputs is later */

  SCOII_VECTOR (ScoiiEntry) entries;
  GByteArray *carries;
  GStringChunk *names;
  SCOII_VECTOR (gint64) intervals; /* samples */
} SegmentBuild;

static void
write_stops (SegmentBuild *build)
{
  scoii_write_by_object (&build->writer, SCOII_KIND_OBJECT_STOPS,
                         build->stops.data + build->stops_written,
                         build->stops.n - build->stops_written);
  build->stops_written = build->stops.n;
}

static void
tile_stops (SegmentBuild *build)
{
  scoii_write_by_cell (&build->writer, SCOII_KIND_CELL_STOPS, build->stops.data, build->stops.n);
  build->stops.n = build->stops_written = 0;
}

static void
add_stop (const ScoiiStop *stop, gpointer data)
{
  SegmentBuild *build = data;

  *scoii_vector_push (&build->stops) = (ScoiiSpan){
    stop->begin, stop->end, stop->cell, build->number, stop->ended | build->stop_flags,
  };
  scoii_tally_add_stop (&build->tally, build->number + 1, stop, build->info->settings);
  if (build->stops.n % SCOII_BLOCK_SPANS == 0)
    write_stops (build);
  if (build->stops.n == TILED_SPANS)
    tile_stops (build);
}

static void
tile_counts (SegmentBuild *build)
{
  scoii_write_by_cell (&build->writer, SCOII_KIND_CELL, build->counts.data, build->counts.n);
  build->counts.n = build->closed_counts = 0;
  memset (build->open_counts, 0, (build->writer.manifest->n_cells + 1) * sizeof (guint32));
}

/* A row counts an object's fixes in a cell among SCOII_TRACK_FIXES of them, so cutting it means
 * decoding just those. Fixes of one instant stay in one row, or a reader could not tell the rows
 * apart by time. */
static void
count_fixes (SegmentBuild *build, const ScoiiFix *fixes, gsize n)
{
  for (gsize i = 0, start; i < n;)
    {
      const guint32 cell = fixes[i].cell;
      const gint64 time = fixes[i].time, before = i ? fixes[i - 1].time : build->last.time;
      guint32 *open = &build->open_counts[cell];

      if ((build->counts_due || time - build->counts_since > LONGEST_SPAN) && time != before)
        {
          if (build->counts.n >= TILED_SPANS)
            tile_counts (build);
          build->closed_counts = build->counts.n;
          build->counts_since = time;
          build->counts_due = FALSE;
        }
      for (start = i++; i < n && fixes[i].cell == cell; i++)
        if (fixes[i].time - build->counts_since > LONGEST_SPAN)
          break;
      if (cell == SCOII_OUTSIDE)
        {
          build->info->n_outside += i - start;
          continue;
        }
      if (*open <= build->closed_counts)
        {
          *scoii_vector_push (&build->counts) = (ScoiiSpan){ time, time, cell, build->number, 0 };
          *open = (guint32)build->counts.n;
        }
      build->counts.data[*open - 1].last = fixes[i - 1].time;
      build->counts.data[*open - 1].count += (guint32)(i - start);
    }
}

static guint32
add_floor (SegmentBuild *build, guint32 floor)
{
  ScoiiManifest *manifest = build->writer.manifest;

  *scoii_vector_push (&manifest->floors) = scoii_scan_get_floor_name (build->scan, floor);
  return *scoii_vector_at (&build->floors, floor) = (guint32)manifest->floors.n;
}

/* Appends @fixes to the build's, with the segment's numbers. */
static void
adopt (SegmentBuild *build, const ScoiiFix *fixes, gsize n)
{
  ScoiiFix *out = scoii_vector_reserve (&build->fixes, n);

  for (gsize i = 0; i < n; i++)
    {
      guint32 floor = fixes[i].floor < build->floors.n ? build->floors.data[fixes[i].floor] : 0;

      out[i] = fixes[i];
      out[i].floor = (G_LIKELY (floor) ? floor : add_floor (build, fixes[i].floor)) - 1;
      out[i].object = build->number;
    }
  build->fixes.n += n;
}

static void
write_fixes (SegmentBuild *build)
{
  if (!build->info->base)
    scoii_write_object_fixes (&build->writer, build->fixes.data, build->fixes.n);
  build->fixes.n = 0;
}

/* Takes up the timeline where the segment before left it. That may be a wrong guess, as when data
 * comes late. A query compares the carries before it trusts the stops. */
static void
seed_timeline (SegmentBuild *build, ScoiiEntry *entry)
{
  ScoiiScan *others = build->others;
  const ScoiiView *view = others->view;
  ScoiiWindow before = { MAX (entry->first - view->settings.max_gap, view->horizon), entry->first };
  ScoiiObject object;
  ScoiiPiece piece;

  scoii_timeline_restart (&build->timeline, entry->first);
  scoii_object_init (others, &object, build->object->name, build->object->hash);
  SCOII_EACH_SOURCE_BACKWARDS (others, before, source)
    {
      if (!scoii_scan_find_piece (others, source, &object, &piece)
          || !scoii_window_holds (before, piece.last))
        continue;
      *scoii_vector_push (&build->intervals) = entry->first - piece.last;
      if (scoii_piece_has_stops (&piece, view->settings)
          && !scoii_piece_recalls_masked (view, &piece, object.name)
          && scoii_timeline_load (&build->timeline, piece.entry->carry_out.bytes,
                                  piece.entry->carry_out.size, build->writer.manifest->n_cells)
          && scoii_timeline_is_within_memory (&build->timeline, entry->first))
        {
          entry->carry_in.size = piece.entry->carry_out.size;
          g_byte_array_append (build->carries, piece.entry->carry_out.bytes,
                               (guint)entry->carry_in.size);
        }
      else
        scoii_timeline_restart (&build->timeline, entry->first);
      return;
    }
}

static void
begin_object (SegmentBuild *build, const ScoiiFix *first)
{
  ScoiiEntry *entry = scoii_vector_push (&build->entries);

  *entry = (ScoiiEntry){
    .name = g_string_chunk_insert (build->names, build->object->name),
    .first = first->time,
  };
  build->last.time = SCOII_TIME_MIN;
  if (*entry->name)
    seed_timeline (build, entry);
  else
    build->writer.anonymous = TRUE;
}

static gboolean
add_fixes (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  SegmentBuild *build = data;

  scoii_timeline_bind (&build->timeline, scoii_scan_get_locator (build->scan), NULL);
  if (!build->n_fixes)
    begin_object (build, fixes);
  scoii_tally_add (&build->tally, *build->object->name ? build->number + 1 : 0, fixes, n_fixes);
  if (*build->object->name)
    {
      scoii_timeline_feed (&build->timeline, fixes, n_fixes);
      scoii_standings_writer_add (&build->standings, build->number, n_fixes);
      for (gsize i = n_fixes % 16 / 2 + 1; i < n_fixes; i += 64)
        *scoii_vector_push (&build->intervals) = fixes[i].time - fixes[i - 1].time;
    }
  for (gsize n; n_fixes > 0; fixes += n, n_fixes -= n)
    {
      n = MIN (n_fixes, SCOII_TRACK_FIXES - build->n_fixes % SCOII_TRACK_FIXES);
      if (build->n_fixes % SCOII_TRACK_FIXES == 0)
        {
          build->counts_due = TRUE;
          if (build->fixes.n >= SCOII_BLOCK_FIXES)
            write_fixes (build);
        }
      count_fixes (build, fixes, n);
      adopt (build, fixes, n);
      build->last = build->fixes.data[build->fixes.n - 1];
      build->n_fixes += n;
      build->info->n_fixes += n;
    }
  return !build->scan->error;
}

static void
write_entries (SegmentBuild *build)
{
  const guint8 *carry = build->carries->data;

  for (ScoiiEntry *entry = build->entries.data, *end = entry + build->entries.n; entry < end;
       entry++)
    {
      entry->carry_in.bytes = carry;
      entry->carry_out.bytes = carry += entry->carry_in.size;
      carry += entry->carry_out.size;
    }
  scoii_write_roster (&build->writer, build->entries.data, build->entries.n);
  build->entries.n = 0;
  g_byte_array_set_size (build->carries, 0);
  g_string_chunk_clear (build->names);
  scoii_scan_release_rosters (build->others);
}

static void
end_object (SegmentBuild *build)
{
  ScoiiEntry *entry = &build->entries.data[build->entries.n - 1];
  guint start = build->carries->len;
  ScoiiStop open;

  entry->last = build->last.time;
  entry->x = build->last.x;
  entry->y = build->last.y;
  entry->floor = build->last.floor;
  entry->cell = build->last.cell;
  entry->certain_since = scoii_timeline_get_certain_since (&build->timeline);
  entry->open_since = scoii_timeline_peek (&build->timeline, &open) ? open.begin : entry->last;
  /* Only a late fix could want this object's carry, and so few fixes are quick to replay. */
  if (*entry->name && build->n_fixes <= SCOII_TRACK_FIXES
      && build->end - entry->last > build->scan->view->settings.max_gap)
    scoii_put_unsigned (build->carries, 0);
  else
    scoii_timeline_save (&build->timeline, build->carries);
  entry->carry_out.size = build->carries->len - start;

  scoii_tally_add_entry (&build->tally, entry, build->info->settings);
  build->stop_flags = SCOII_SPAN_PROVISIONAL;
  scoii_timeline_finish (&build->timeline, SCOII_ENDED_OPEN);
  build->stop_flags = 0;
  scoii_standings_writer_end_object (&build->standings, build->number);

  build->info->first = MIN (build->info->first, entry->first);
  build->info->last = MAX (build->info->last, entry->last);
  build->info->n_objects = ++build->number;
  if (build->entries.n == SCOII_ROSTER_PAGE)
    write_entries (build);
}

static gboolean
add_object (const ScoiiObject *object, gpointer data)
{
  SegmentBuild *build = data;

  build->object = object;
  build->n_fixes = 0;
  scoii_object_read (build->scan, object, SCOII_ALL_TIME, TRUE, add_fixes, build);
  if (build->n_fixes)
    end_object (build);
  return !build->others->error;
}

static void
run_build (SegmentBuild *build)
{
  scoii_scan_each_object (build->scan, build->scan->state->kept, "", add_object, build);
  if (!build->scan->error)
    scoii_scan_finish (build->others, &build->scan->error);
  write_fixes (build);
  write_entries (build);
  scoii_standings_writer_end (&build->standings);
  write_stops (build);
  tile_stops (build);
  tile_counts (build);
  scoii_tally_end (&build->tally, &build->writer);
  g_clear_pointer (&build->stops.data, g_free);
  g_clear_pointer (&build->counts.data, g_free);

  scoii_sort_numbers (build->intervals.data, build->intervals.n);
  if (build->intervals.n)
    build->info->interval = scoii_percentile (build->intervals.data, build->intervals.n, 50);
  scoii_write_end (&build->writer);
}

/* Takes from the base what its companion shares with it. */
static void
share_fixes (SegmentBuild *build)
{
  ScoiiScan *scan = build->scan;
  ScoiiSource *source = scoii_scan_next_source (scan, NULL, SCOII_ALL_TIME);
  const ScoiiManifest *manifest = source ? scoii_scan_get_manifest (scan, source) : NULL;
  guint32 n_floors;

  if (!manifest)
    return;

  const guint32 *floors = scoii_scan_get_floors (scan, source, &n_floors);
  for (guint32 i = 0; i < n_floors; i++)
    add_floor (build, floors[i]);
  for (ScoiiKind kind = 0; kind < SCOII_N_KINDS; kind++)
    for (gsize i = 0; scoii_kind_has_fixes (kind) && i < manifest->directories[kind].n; i++)
      *scoii_vector_push (&build->writer.manifest->directories[kind])
          = manifest->directories[kind].data[i];
  build->info->base_cells = manifest->n_cells;
  build->info->box = source->segment->box;
}

/* Writes the fixes of @inside that lie in @window. @outside has the segments that their stops may
 * carry on from. Set the id of @info, its basis and any base. */
static gboolean
build_segment (const ScoiiView *inside, const ScoiiView *outside, ScoiiWindow window,
               const ScoiiCancel *cancel, ScoiiSegmentInfo *info, GError **error)
{
  const guint32 n_cells = scoii_atlas_get_n_cells (inside->atlas);
  g_autoptr (ScoiiScan) scan = scoii_scan_new_background (inside, cancel);
  g_autoptr (ScoiiScan) others = scoii_scan_new_background (outside, cancel);
  guint64 n_fixes = 0;
  SegmentBuild build = {
    .scan = scan,
    .others = others,
    .writer = { inside, cancel, &scan->error, info, scoii_manifest_new () },
    .info = info,
    .end = SCOII_TIME_MIN,
    .open_counts = g_new0 (guint32, n_cells + 1),
    .carries = g_byte_array_sized_new (4096),
    .names = g_string_chunk_new (16384),
  };

  info->revision = inside->revision;
  info->stop_rule = SCOII_STOP_RULE;
  info->settings = inside->settings;
  info->first = SCOII_TIME_MAX;
  info->last = SCOII_TIME_MIN;
  info->box = SCOII_EMPTY_BOX;
  scan->state->kept = scoii_window_cut (scan->state->kept, window);
  SCOII_EACH_SOURCE (scan, window, source)
    {
      info->has_accuracy |= scoii_source_has_accuracy (source);
      info->newest
          = MAX (info->newest, source->tail ? source->tail->slot : source->segment->newest);
      n_fixes += source->tail ? source->tail->n_fixes : source->segment->n_fixes;
      build.end = MAX (build.end, MIN (source->last, window.to - 1));
    }
  build.writer.manifest->n_cells = n_cells;
  if (info->base)
    share_fixes (&build);
  scoii_tally_init (&build.tally, inside->zone, n_cells, n_fixes);
  scoii_timeline_init (&build.timeline, inside->settings, add_stop, &build);
  scoii_standings_writer_init (&build.standings, &build.writer, &build.timeline);
  (void)scoii_vector_reserve (&build.stops, 1);
  (void)scoii_vector_reserve (&build.entries, 1);
  run_build (&build);

  scoii_timeline_clear (&build.timeline);
  g_byte_array_unref (build.carries);
  g_string_chunk_free (build.names);
  g_free (build.open_counts);
  g_free (build.floors.data);
  g_free (build.fixes.data);
  g_free (build.entries.data);
  g_free (build.intervals.data);
  return scoii_scan_finish (scan, error);
}

gboolean
scoii_view_build (const ScoiiView *view, const ScoiiInputs *inputs, guint64 id,
                  const ScoiiCancel *cancel, ScoiiSegmentInfo *info, GError **error)
{
  const ScoiiWindow window = scoii_window_cut (scoii_inputs_get_extent (view, inputs),
                                               inputs->window ? *inputs->window : SCOII_ALL_TIME);
  g_auto (ScoiiSubview) inside = scoii_inputs_select (view, inputs);
  g_auto (ScoiiSubview) outside = scoii_inputs_select_neighbours (view, inputs, window);

  *info = (ScoiiSegmentInfo){ .id = id, .basis = view->slot };
  return build_segment (&inside.view, &outside.view, window, cancel, info, error);
}

gboolean
scoii_view_build_companion (const ScoiiView *view, const ScoiiSegmentInfo *base, guint64 id,
                            const ScoiiCancel *cancel, ScoiiSegmentInfo *info, GError **error)
{
  const ScoiiWindow window = { base->first, base->last + 1 };
  g_auto (ScoiiSubview) inside = scoii_subview_new (view);
  g_auto (ScoiiSubview) outside = scoii_inputs_select_neighbours (
      view, &(ScoiiInputs){ .segments = &base->id, .n_segments = 1 }, window);

  scoii_subview_add (&inside, base);
  inside.view.masks = NULL;
  inside.view.horizon = SCOII_TIME_MIN;
  *info = (ScoiiSegmentInfo){ .id = id, .basis = base->basis, .base = base->id };
  return build_segment (&inside.view, &outside.view, window, cancel, info, error)
         && (scoii_segment_accompanies (info, base)
             || scoii_fail (error, SCOII_ERROR_DAMAGED,
                            "segment %" G_GUINT64_FORMAT
                            ": its fixes are not what the journal says",
                            base->id));
}
