#include "index/read/cursor.h"

#include "index/read/fetch.h"
#include "index/read/scan-private.h"
#include "index/read/tail-order.h"
#include "model/heap.h"
#include "model/limits.h"
#include "model/search.h"

#define FETCH_AHEAD 32 /* fixes */

typedef struct
{
  ScoiiScan *scan;
  const ScoiiObject *object;
  ScoiiWindow window;
  gboolean positions;
  ScoiiFixesFunc visit;
  gpointer user_data;
  /* Only each track's last fix before the window's end is wanted, even if it is before the window.
   */
  gboolean last_only;
} Reading;

/* One piece, read a track at a time. */
typedef struct
{
  ScoiiPiece piece;
  ScoiiWith with;
  const guint32 *floors;

  const ScoiiTracks *block;
  guint32 next_block, next_track;
  const guint32 *index, *end_index; /* in a tail */

  ScoiiFix *fix, *end;
  ScoiiFix buffer[SCOII_TRACK_FIXES];
} Cursor;

static ScoiiFix *
seek_fix (ScoiiFix *fixes, const ScoiiFix *end, gint64 time)
{
  return fixes + SCOII_SEARCH (end - fixes, i, fixes[i].time < time);
}

static const guint32 *
seek_index (const ScoiiTailPart *part, const guint32 *indexes, const guint32 *end, gint64 time)
{
  return indexes
         + SCOII_SEARCH (end - indexes, i, scoii_tail_get_fix (part, indexes[i])->time < time);
}

static void
open_cursor (const Reading *reading, Cursor *cursor, const ScoiiPiece *piece, gboolean positions)
{
  ScoiiScan *scan = reading->scan;
  ScoiiSource *source = piece->source;
  ScoiiWindow window = reading->window;

  cursor->piece = *piece;
  cursor->with = positions || scoii_source_needs_locating (source)
                     ? SCOII_WITH_ALL
                     : SCOII_WITH_TIMES | SCOII_WITH_PLACES;
  cursor->floors = scoii_scan_get_floors (scan, source, NULL);
  cursor->block = NULL;
  if (source->tail)
    {
      const ScoiiTailOrder *order = scoii_scan_get_order (scan, source, piece->number);

      cursor->index = order->indexes;
      cursor->end_index = order->indexes + order->n_fixes;
      if (piece->first < window.from)
        cursor->index = seek_index (source->tail, cursor->index, cursor->end_index, window.from);
      if (piece->last >= window.to)
        cursor->end_index = seek_index (source->tail, cursor->index, cursor->end_index, window.to);
    }
  else
    cursor->next_block = scoii_directory_seek (
        scoii_scan_get_directory (scan, source, SCOII_KIND_OBJECT), piece->number, window.from);
}

/* Returns: (nullable): the piece's next track that meets the window. */
static const ScoiiTrack *
next_track (const Reading *reading, Cursor *cursor)
{
  const guint32 object = cursor->piece.number;
  const ScoiiTrack *track;

  while (!cursor->block || cursor->next_track == cursor->block->n_tracks)
    {
      const ScoiiDirectory *directory
          = scoii_scan_get_directory (reading->scan, cursor->piece.source, SCOII_KIND_OBJECT);
      const ScoiiExtent *extent;

      if (cursor->next_block >= directory->n)
        return NULL;
      extent = &directory->data[cursor->next_block];
      if (extent->low > object || (extent->low == object && extent->first >= reading->window.to))
        return NULL;
      scoii_block_unref (cursor->block);
      cursor->block = scoii_scan_get_block (reading->scan, cursor->piece.source, SCOII_KIND_OBJECT,
                                            cursor->next_block++);
      if (!cursor->block)
        return NULL;
      track = cursor->block->tracks;
      cursor->next_track = (guint32)SCOII_SEARCH (
          cursor->block->n_tracks, i,
          track[i].object < object
              || (track[i].object == object && track[i].last < reading->window.from));
    }
  track = &cursor->block->tracks[cursor->next_track++];
  return track->object == object && track->first < reading->window.to ? track : NULL;
}

/* A feed mixes its objects, so each of an object's fixes in a tail misses the processor's cache. */
static void
gather_fixes (Cursor *cursor)
{
  const ScoiiTailPart *tail = cursor->piece.source->tail;
  const guint32 *indexes = cursor->index;
  const gsize left = (gsize)(cursor->end_index - indexes), n = MIN (left, SCOII_TRACK_FIXES);

  for (gsize i = 0; i < n; i++)
    {
      __builtin_prefetch (scoii_tail_get_fix (tail, indexes[MIN (i + FETCH_AHEAD, left - 1)]));
      cursor->buffer[i] = *scoii_tail_get_fix (tail, indexes[i]);
    }
  cursor->index += n;
  cursor->end += n;
}

/* Returns: FALSE at the end of the piece or the window. */
static gboolean
read_next_track (const Reading *reading, Cursor *cursor)
{
  ScoiiScan *scan = reading->scan;
  const ScoiiSource *source = cursor->piece.source;

  cursor->fix = cursor->end = cursor->buffer;
  if (source->tail)
    {
      if (!scoii_scan_continues (scan))
        return FALSE;
      gather_fixes (cursor);
      scan->stats.fixes_read += (gsize)(cursor->end - cursor->fix);
    }
  else
    {
      const ScoiiTrack *track = next_track (reading, cursor);

      if (!track)
        return FALSE;
      if (reading->last_only)
        *cursor->end++ = scoii_tracks_find_last (cursor->block, track, reading->window.to);
      else
        {
          scoii_tracks_decode (cursor->block, track, cursor->with, cursor->buffer);
          cursor->end += track->n_fixes;
          if (track->first < reading->window.from)
            cursor->fix = seek_fix (cursor->fix, cursor->end, reading->window.from);
          if (track->last >= reading->window.to)
            cursor->end = seek_fix (cursor->fix, cursor->end, reading->window.to);
        }
      scan->stats.fixes_read += track->n_fixes;
    }

  for (ScoiiFix *fix = cursor->fix, *end = cursor->end; fix < end; fix++)
    {
      fix->floor = cursor->floors[fix->floor];
      fix->object = reading->object->number;
    }
  scoii_scan_update_cells (scan, source, cursor->fix, (gsize)(cursor->end - cursor->fix));
  return cursor->fix < cursor->end;
}

/* Returns: FALSE at the end of the piece or the window. Otherwise the cursor has a fix. */
static gboolean
fill_cursor (const Reading *reading, Cursor *cursor)
{
  while (read_next_track (reading, cursor))
    {
      ScoiiFix *kept = cursor->fix;

      if (G_LIKELY (!scoii_holes_meet (cursor->piece.holes, kept->time, cursor->end[-1].time)))
        return TRUE;
      for (const ScoiiFix *fix = cursor->fix; fix < cursor->end; fix++)
        if (!scoii_holes_meet (cursor->piece.holes, fix->time, fix->time))
          *kept++ = *fix;
      if ((cursor->end = kept) > cursor->fix)
        return TRUE;
    }
  return FALSE;
}

static gboolean
read_alone (const Reading *reading, const ScoiiPiece *piece)
{
  gboolean going = TRUE;
  Cursor cursor;

  open_cursor (reading, &cursor, piece, reading->positions);
  while (going && fill_cursor (reading, &cursor))
    going = reading->visit (cursor.fix, (gsize)(cursor.end - cursor.fix), reading->user_data);
  scoii_block_unref (cursor.block);
  return going;
}

static inline gboolean
comes_before (const ScoiiScan *scan, const Cursor *a, const Cursor *b)
{
  if (G_LIKELY (a->fix->time != b->fix->time))
    return a->fix->time < b->fix->time;
  return scoii_scan_compare_fixes (scan, a->fix, b->fix) < 0;
}

static gboolean
read_merged (const Reading *reading, const ScoiiPiece *pieces, gsize n_pieces)
{
  const ScoiiScan *scan = reading->scan;
  g_autofree Cursor *cursors = g_new (Cursor, n_pieces);
  g_autofree Cursor **heap = g_new (Cursor *, n_pieces);
  ScoiiFix out[SCOII_TRACK_FIXES];
  gboolean going = TRUE;
  gsize n = 0, n_out = 0;

  for (gsize i = 0; i < n_pieces; i++)
    {
      open_cursor (reading, &cursors[i], &pieces[i], TRUE);
      if (fill_cursor (reading, &cursors[i]))
        heap[n++] = &cursors[i];
    }
  for (gsize i = n / 2; i-- > 0;)
    SCOII_HEAP_SINK (heap, n, i, comes_before (scan, a, b));
  while (going && n > 0)
    {
      Cursor *cursor = heap[0];

      if (n_out > 0 && cursor->fix->time == out[n_out - 1].time
          && !scoii_scan_compare_fixes (scan, cursor->fix, &out[n_out - 1]))
        out[n_out - 1].accuracy
            = scoii_accuracy_merge (out[n_out - 1].accuracy, cursor->fix->accuracy);
      else
        {
          /* Only now is it known that the last fix has no further repeat. */
          if (n_out == SCOII_TRACK_FIXES)
            going = reading->visit (out, n_out, reading->user_data);
          n_out %= SCOII_TRACK_FIXES;
          out[n_out++] = *cursor->fix;
        }
      if (++cursor->fix == cursor->end && !fill_cursor (reading, cursor))
        heap[0] = heap[--n];
      SCOII_HEAP_SINK (heap, n, 0, comes_before (scan, a, b));
    }
  if (going && n_out > 0)
    going = reading->visit (out, n_out, reading->user_data);
  for (gsize i = 0; i < n_pieces; i++)
    scoii_block_unref (cursors[i].block);
  return going;
}

/* Sources come by their first time, so a cluster of overlapping pieces is whole once the next
 * source begins after it. Later sources are not opened until the reader gets that far. */
static gboolean
read_window (const Reading *reading)
{
  ScoiiScan *scan = reading->scan;
  ScoiiSource *source = scoii_scan_next_source (scan, NULL, reading->window);
  SCOII_VECTOR (ScoiiPiece) found = { 0 };
  gboolean going = TRUE;
  gsize done = 0;

  while (going && (done < found.n || source))
    {
      gint64 last = done < found.n ? found.data[done].last : SCOII_TIME_MAX;
      gsize next = MIN (done + 1, found.n), at;
      ScoiiPiece piece;

      for (; next < found.n && found.data[next].first <= last; next++)
        last = MAX (last, found.data[next].last);
      if (source && source->first <= last)
        {
          const gboolean has_piece = scoii_scan_find_piece (scan, source, reading->object, &piece);

          source = scoii_scan_next_source (scan, source, reading->window);
          if (!has_piece || !scoii_window_meets (reading->window, piece.first, piece.last))
            continue;
          scoii_vector_push (&found);
          for (at = found.n - 1; at > done && found.data[at - 1].first > piece.first; at--)
            found.data[at] = found.data[at - 1];
          found.data[at] = piece;
        }
      else if (next > done)
        {
          going = next - done == 1 ? read_alone (reading, &found.data[done])
                                   : read_merged (reading, &found.data[done], next - done);
          done = next;
        }
    }
  g_free (found.data);
  return going && !scan->error;
}

gboolean
scoii_object_read (ScoiiScan *scan, const ScoiiObject *object, ScoiiWindow window,
                   gboolean positions, ScoiiFixesFunc visit, gpointer user_data)
{
  if (object->nameless)
    return read_alone (&(Reading){ scan, object, window, positions, visit, user_data, FALSE },
                       &object->home)
           && !scan->error;
  window = scoii_object_narrow (object, window);
  for (guint32 i = 0; i < object->n_allowed; i++)
    {
      Reading reading
          = { scan,      object, scoii_window_cut (window, object->allowed[i]), positions, visit,
              user_data, FALSE };

      if (!scoii_window_is_empty (reading.window) && !read_window (&reading))
        return FALSE;
    }
  return TRUE;
}

static gboolean
take_first (ScoiiFix *fixes, G_GNUC_UNUSED gsize n_fixes, gpointer fix)
{
  *(ScoiiFix *)fix = fixes[0];
  return FALSE;
}

gboolean
scoii_object_find_first (ScoiiScan *scan, const ScoiiObject *object, ScoiiWindow window,
                         ScoiiFix *fix)
{
  return !scoii_object_read (scan, object, window, TRUE, take_first, fix) && !scan->error;
}

static gboolean
take_last (ScoiiFix *fixes, gsize n_fixes, gpointer fix)
{
  *(ScoiiFix *)fix = fixes[n_fixes - 1];
  return TRUE;
}

/* Sets @fix to the last fix of @piece in the window, if there is one. */
static void
find_last_of (Reading reading, const ScoiiPiece *piece, ScoiiFix *fix)
{
  ScoiiScan *scan = reading.scan;
  ScoiiSource *source = piece->source;
  const ScoiiEntry *entry = piece->entry;
  const gint64 from = MAX (reading.window.from, piece->first);
  const ScoiiTailObject in_tail
      = entry ? (ScoiiTailObject){ 0 } : scoii_tail_get_object (source->tail, piece->number);

  if (piece->last < reading.window.to && !piece->holes
      && (entry ? !source->segment->has_accuracy : in_tail.in_order))
    {
      *fix = entry ? (ScoiiFix){ entry->last, entry->x, entry->y, 0, entry->floor, entry->cell, 0 }
                   : *scoii_tail_get_fix (source->tail, in_tail.newest);
      fix->object = reading.object->number;
      fix->floor = scoii_scan_get_floors (scan, source, NULL)[fix->floor];
      if (source->stale)
        scoii_locator_locate (scoii_scan_get_locator (scan), fix, 1);
      return;
    }
  reading.user_data = fix;
  reading.window.to = MIN (reading.window.to, piece->last + 1);
  /* Mostly a track spans the window's end. */
  reading.last_only = entry && !piece->holes;
  for (gint64 back = reading.last_only ? 1 : SCOII_MINUTE;
       fix->time == SCOII_TIME_MIN && reading.window.to > from; back = MAX (back * 8, SCOII_MINUTE))
    {
      reading.window.from = MAX (from, reading.window.to - back);
      read_alone (&reading, piece);
      reading.window.to = reading.window.from;
    }
  if (fix->time < from)
    fix->time = SCOII_TIME_MIN;
}

gboolean
scoii_object_find_last (ScoiiScan *scan, const ScoiiObject *object, ScoiiWindow window,
                        ScoiiFix *fix)
{
  fix->time = SCOII_TIME_MIN;
  window = scoii_object_narrow (object, window);
  for (guint32 i = object->n_allowed; i-- > 0 && fix->time == SCOII_TIME_MIN;)
    {
      Reading reading
          = { scan, object, scoii_window_cut (window, object->allowed[i]), TRUE, take_last,
              NULL, FALSE };

      if (scoii_window_is_empty (reading.window))
        continue;
      SCOII_EACH_SOURCE_BACKWARDS (scan, reading.window, source)
        {
          ScoiiFix last = { .time = SCOII_TIME_MIN };
          ScoiiPiece piece;

          if (scoii_scan_find_piece (scan, source, object, &piece)
              && scoii_window_meets (reading.window, piece.first, piece.last))
            find_last_of (reading, &piece, &last);
          if (last.time == SCOII_TIME_MIN)
            continue;

          int order = scoii_scan_compare_fixes (scan, &last, fix);
          if (order == 0)
            fix->accuracy = scoii_accuracy_merge (fix->accuracy, last.accuracy);
          if (order > 0)
            {
              *fix = last;
              reading.window.from = last.time;
            }
        }
    }
  return fix->time != SCOII_TIME_MIN && !scan->error;
}
