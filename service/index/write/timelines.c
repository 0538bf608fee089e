#include "index/write/timelines.h"

#include "index/whole/summary.h"
#include "index/write/standings.h"
#include "index/write/tally.h"
#include "model/search.h"
#include "model/sort.h"

#define N_PARCELS 4

struct ScoiiTimelines
{
  /* The caller's. */
  ScoiiSegmentWriter *caller;
  ScoiiParcel parcels[N_PARCELS];
  GAsyncQueue *full, *empty;
  GThread *thread;

  /* The rest is the thread's, if there is one. */
  ScoiiScan *others;
  ScoiiSegmentWriter writer;
  ScoiiSegmentInfo *info;
  ScoiiLocator *locator;
  gint64 end;

  /* The object under way. */
  guint32 number;
  guint64 n_fixes;
  ScoiiFix last;
  ScoiiTimeline timeline;
  guint32 stop_flags;
  ScoiiStandingsWriter standings;

  SCOII_VECTOR (ScoiiSpan) stops;
  gsize stops_written;
  ScoiiTally tally;

  SCOII_VECTOR (ScoiiEntry) entries;
  GByteArray *carries;
  GStringChunk *names;
  SCOII_VECTOR (gint64) intervals; /* samples */
};

static void
write_stops (ScoiiTimelines *timelines)
{
  scoii_write_by_object (&timelines->writer, SCOII_KIND_OBJECT_STOPS,
                         timelines->stops.data + timelines->stops_written,
                         timelines->stops.n - timelines->stops_written);
  timelines->stops_written = timelines->stops.n;
}

static void
tile_stops (ScoiiTimelines *timelines)
{
  scoii_write_by_cell (&timelines->writer, SCOII_KIND_CELL_STOPS, timelines->stops.data,
                       timelines->stops.n);
  timelines->stops.n = timelines->stops_written = 0;
}

static void
add_stop (const ScoiiStop *stop, gpointer data)
{
  ScoiiTimelines *timelines = data;

  *scoii_vector_push (&timelines->stops) = (ScoiiSpan){
    stop->begin, stop->end, stop->cell, timelines->number, stop->ended | timelines->stop_flags,
  };
  scoii_tally_add_stop (&timelines->tally, timelines->number + 1, stop, timelines->info->settings);
  if (timelines->stops.n % SCOII_BLOCK_SPANS == 0)
    write_stops (timelines);
  if (timelines->stops.n == SCOII_TILED_SPANS)
    tile_stops (timelines);
}

/* Takes up the timeline where the segment before left it. That may be a wrong guess, as when data
 * comes late. A query compares the carries before it trusts the stops. */
static void
seed_timeline (ScoiiTimelines *timelines, ScoiiEntry *entry)
{
  ScoiiScan *others = timelines->others;
  const ScoiiView *view = others->view;
  ScoiiWindow before = { MAX (entry->first - view->settings.max_gap, view->horizon), entry->first };
  ScoiiObject object;
  ScoiiPiece piece;

  scoii_timeline_restart (&timelines->timeline, entry->first);
  scoii_object_init (others, &object, entry->name, scoii_name_hash (entry->name));
  SCOII_EACH_SOURCE_BACKWARDS (others, before, source)
    {
      if (!scoii_scan_find_piece (others, source, &object, &piece)
          || !scoii_window_holds (before, piece.last))
        continue;
      *scoii_vector_push (&timelines->intervals) = entry->first - piece.last;
      if (scoii_piece_has_stops (&piece, view->settings)
          && !scoii_piece_recalls_masked (view, &piece, object.name)
          && scoii_timeline_load (&timelines->timeline, piece.entry->carry_out.bytes,
                                  piece.entry->carry_out.size, timelines->writer.manifest->n_cells)
          && scoii_timeline_is_within_memory (&timelines->timeline, entry->first))
        {
          entry->carry_in.size = piece.entry->carry_out.size;
          g_byte_array_append (timelines->carries, piece.entry->carry_out.bytes,
                               (guint)entry->carry_in.size);
        }
      else
        scoii_timeline_restart (&timelines->timeline, entry->first);
      return;
    }
}

static void
begin_object (ScoiiTimelines *timelines, const char *name, gint64 first)
{
  ScoiiEntry *entry = scoii_vector_push (&timelines->entries);

  *entry = (ScoiiEntry){ .name = g_string_chunk_insert (timelines->names, name), .first = first };
  if (*name)
    seed_timeline (timelines, entry);
}

static void
add_fixes (ScoiiTimelines *timelines, const ScoiiFix *fixes, gsize n_fixes)
{
  const gboolean named = *timelines->entries.data[timelines->entries.n - 1].name != 0;

  scoii_tally_add (&timelines->tally, named ? timelines->number + 1 : 0, fixes, n_fixes);
  if (named)
    {
      scoii_timeline_feed (&timelines->timeline, fixes, n_fixes);
      scoii_standings_writer_add (&timelines->standings, timelines->number, n_fixes);
      for (gsize i = n_fixes % 16 / 2 + 1; i < n_fixes; i += 64)
        *scoii_vector_push (&timelines->intervals) = fixes[i].time - fixes[i - 1].time;
    }
  timelines->last = fixes[n_fixes - 1];
  timelines->n_fixes += n_fixes;
}

static void
write_entries (ScoiiTimelines *timelines)
{
  const guint8 *carry = timelines->carries->data;

  for (ScoiiEntry *entry = timelines->entries.data, *end = entry + timelines->entries.n;
       entry < end; entry++)
    {
      entry->carry_in.bytes = carry;
      entry->carry_out.bytes = carry += entry->carry_in.size;
      carry += entry->carry_out.size;
    }
  scoii_write_roster (&timelines->writer, timelines->entries.data, timelines->entries.n);
  timelines->entries.n = 0;
  g_byte_array_set_size (timelines->carries, 0);
  g_string_chunk_clear (timelines->names);
  scoii_scan_release_rosters (timelines->others);
}

static void
end_object (ScoiiTimelines *timelines)
{
  ScoiiEntry *entry = &timelines->entries.data[timelines->entries.n - 1];
  ScoiiTimeline *timeline = &timelines->timeline;
  ScoiiSegmentInfo *info = timelines->info;
  guint start = timelines->carries->len;
  ScoiiStop open;

  entry->last = timelines->last.time;
  entry->x = timelines->last.x;
  entry->y = timelines->last.y;
  entry->floor = timelines->last.floor;
  entry->cell = timelines->last.cell;
  entry->certain_since = scoii_timeline_get_certain_since (timeline);
  entry->open_since = scoii_timeline_peek (timeline, &open) ? open.begin : entry->last;
  /* Only a late fix could want this object's carry, and so few fixes are quick to replay. */
  if (*entry->name && timelines->n_fixes <= SCOII_TRACK_FIXES
      && timelines->end - entry->last > info->settings.max_gap)
    scoii_put_unsigned (timelines->carries, 0);
  else
    scoii_timeline_save (timeline, timelines->carries);
  entry->carry_out.size = timelines->carries->len - start;

  scoii_tally_add_entry (&timelines->tally, entry, info->settings);
  timelines->stop_flags = SCOII_SPAN_PROVISIONAL;
  scoii_timeline_finish (timeline, SCOII_ENDED_OPEN);
  timelines->stop_flags = 0;
  scoii_standings_writer_end_object (&timelines->standings, timelines->number);

  info->first = MIN (info->first, entry->first);
  info->last = MAX (info->last, entry->last);
  info->n_objects = ++timelines->number;
  timelines->n_fixes = 0;
  if (timelines->entries.n == SCOII_ROSTER_PAGE)
    write_entries (timelines);
}

static void
write_rest (ScoiiTimelines *timelines)
{
  if (timelines->n_fixes)
    end_object (timelines);
  write_entries (timelines);
  scoii_standings_writer_end (&timelines->standings);
  write_stops (timelines);
  tile_stops (timelines);
  g_clear_pointer (&timelines->stops.data, g_free);
  scoii_tally_end (&timelines->tally, &timelines->writer);
  scoii_write_digests (&timelines->writer);

  scoii_sort_numbers (timelines->intervals.data, timelines->intervals.n);
  if (timelines->intervals.n)
    timelines->info->interval
        = scoii_percentile (timelines->intervals.data, timelines->intervals.n, 50);
}

/* Leaves @parcel empty, but for any failure so far. */
static void
use_parcel (ScoiiTimelines *timelines, ScoiiParcel *parcel)
{
  GError **error = &timelines->others->error;
  const char *name = parcel->names->str;

  if (!*error)
    *error = g_steal_pointer (&parcel->error);
  for (gsize i = 0; i < parcel->floors.n; i++)
    scoii_locator_add_floor (timelines->locator, parcel->floors.data[i]);
  for (gsize i = 0, n; i < parcel->fixes.n && !*error; i += n)
    {
      const ScoiiFix *fixes = parcel->fixes.data + i;

      n = SCOII_SEARCH (parcel->fixes.n - i, k, fixes[k].object == fixes->object);
      if (fixes->object != timelines->number)
        end_object (timelines);
      if (!timelines->n_fixes)
        {
          begin_object (timelines, name, fixes->time);
          name += strlen (name) + 1;
        }
      add_fixes (timelines, fixes, n);
    }
  if (parcel->last)
    write_rest (timelines);

  parcel->fixes.n = parcel->floors.n = 0;
  g_string_truncate (parcel->names, 0);
  if (*error && !parcel->error)
    parcel->error = g_error_copy (*error);
}

static gpointer
run_thread (gpointer data)
{
  ScoiiTimelines *timelines = data;

  for (gboolean last = FALSE; !last;)
    {
      ScoiiParcel *parcel = g_async_queue_pop (timelines->full);

      last = parcel->last;
      use_parcel (timelines, parcel);
      g_async_queue_push (timelines->empty, parcel);
    }
  return NULL;
}

ScoiiTimelines *
scoii_timelines_new (ScoiiSegmentWriter *writer, ScoiiScan *others, guint64 n_fixes, gint64 end,
                     ScoiiParcel **parcel)
{
  const ScoiiView *view = writer->view;
  ScoiiTimelines *timelines = g_new (ScoiiTimelines, 1);

  *timelines = (ScoiiTimelines){
    .caller = writer,
    .full = g_async_queue_new (),
    .empty = g_async_queue_new (),
    .others = others,
    .writer = { view, writer->cancel, &others->error, writer->info, writer->manifest },
    .info = writer->info,
    .locator = scoii_locator_new (view->atlas),
    .end = end,
    .carries = g_byte_array_sized_new (4096),
    .names = g_string_chunk_new (16384),
  };
  scoii_tally_init (&timelines->tally, view->zone, writer->manifest->n_cells, n_fixes);
  scoii_timeline_init (&timelines->timeline, view->settings, add_stop, timelines);
  scoii_timeline_bind (&timelines->timeline, timelines->locator, NULL);
  scoii_standings_writer_init (&timelines->standings, &timelines->writer, &timelines->timeline);
  (void)scoii_vector_reserve (&timelines->stops, 1);
  (void)scoii_vector_reserve (&timelines->entries, 1);
  for (guint i = 0; i < N_PARCELS; i++)
    {
      timelines->parcels[i].names = g_string_new (NULL);
      g_async_queue_push (timelines->empty, &timelines->parcels[i]);
    }
  *parcel = g_async_queue_pop (timelines->empty);
  return timelines;
}

ScoiiParcel *
scoii_timelines_pass (ScoiiTimelines *timelines, ScoiiParcel *parcel)
{
  const gboolean last = parcel->last;

  /* A new thread has the low priority of the one that starts it. */
  if (!timelines->thread && !last)
    timelines->thread = g_thread_new ("timelines", run_thread, timelines);
  if (timelines->thread)
    g_async_queue_push (timelines->full, parcel);
  else
    use_parcel (timelines, parcel);
  return last ? NULL : g_async_queue_pop (timelines->empty);
}

void
scoii_timelines_end (ScoiiTimelines *timelines)
{
  if (timelines->thread)
    g_thread_join (timelines->thread);
  scoii_write_absorb (timelines->caller, &timelines->writer);

  for (ScoiiParcel *parcel = timelines->parcels; parcel < timelines->parcels + N_PARCELS; parcel++)
    {
      g_free (parcel->fixes.data);
      g_free (parcel->floors.data);
      g_string_free (parcel->names, TRUE);
      g_clear_error (&parcel->error);
    }
  g_async_queue_unref (timelines->full);
  g_async_queue_unref (timelines->empty);
  scoii_timeline_clear (&timelines->timeline);
  scoii_locator_free (timelines->locator);
  g_byte_array_unref (timelines->carries);
  g_string_chunk_free (timelines->names);
  g_free (timelines->entries.data);
  g_free (timelines->intervals.data);
  g_free (timelines);
}
