#include "index/write/timelines.h"

#include "index/whole/summary.h"
#include "model/search.h"

/* A standing's row takes about five bytes. Where fixes are so sparse that each row stands for fewer
 * than this, the rows would be a large part of the segment, and the fixes are quick to replay. */
#define FIXES_A_STANDING 8

struct ScoiiTimelines
{
  ScoiiScan *others;
  ScoiiSettings settings;
  ScoiiLocator *locator;
  gint64 end;
  guint32 n_objects;
  ScoiiFindings *found;

  /* The object under way. */
  ScoiiEntry entry;
  gboolean named;
  guint64 n_fixes;
  ScoiiFix last;
  ScoiiTimeline timeline;
  guint32 stop_flags;
  ScoiiWhereabouts whereabouts;
  guint64 heads_taken, placed_taken; /* how many fixes it had when those standings were taken */
};

static void
add_stop (const ScoiiStop *stop, gpointer data)
{
  ScoiiTimelines *timelines = data;

  *scoii_vector_push (&timelines->found->stops) = (ScoiiSpan){
    stop->begin, stop->end, stop->cell, timelines->last.object, stop->ended | timelines->stop_flags,
  };
}

/* Takes the closed @standings, if there are at least @least. */
static void
take_standings (const ScoiiTimelines *timelines, ScoiiStandings *standings, gsize least,
                guint64 *taken, ScoiiSpanVector *rows)
{
  const gsize n = standings->closed.n;

  if (n < least)
    return;
  for (gsize i = 0; i < n && n * FIXES_A_STANDING <= timelines->n_fixes - *taken; i++)
    {
      const ScoiiStanding *standing = &standings->closed.data[i];
      const gboolean located = standing->cell == SCOII_UNKNOWN_CELL;

      *scoii_vector_push (rows) = (ScoiiSpan){
        standing->from,         standing->to,    located ? SCOII_OUTSIDE : standing->cell,
        timelines->last.object, located ? 1 : 0,
      };
    }
  standings->closed.n = 0;
  *taken = timelines->n_fixes;
}

static void
take_whereabouts (ScoiiTimelines *timelines, gsize least)
{
  take_standings (timelines, &timelines->whereabouts.heads, least, &timelines->heads_taken,
                  &timelines->found->heads);
  take_standings (timelines, &timelines->whereabouts.placed, least, &timelines->placed_taken,
                  &timelines->found->placed);
}

/* Takes up the timeline where the segment before left it. That may be a wrong guess, as when data
 * comes late. A query compares the carries before it trusts the stops. */
static void
seed_timeline (ScoiiTimelines *timelines, const char *name)
{
  ScoiiEntry *entry = &timelines->entry;
  ScoiiScan *others = timelines->others;
  const ScoiiView *view = others->view;
  ScoiiWindow before = { MAX (entry->first - view->settings.max_gap, view->horizon), entry->first };
  ScoiiObject object;
  ScoiiPiece piece;

  scoii_timeline_restart (&timelines->timeline, entry->first);
  scoii_object_init (others, &object, name, scoii_name_hash (name));
  SCOII_EACH_SOURCE_BACKWARDS (others, before, source)
    {
      if (!scoii_scan_find_piece (others, source, &object, &piece)
          || !scoii_window_holds (before, piece.last))
        continue;
      *scoii_vector_push (&timelines->found->intervals) = entry->first - piece.last;
      if (scoii_piece_has_stops (&piece, view->settings)
          && !scoii_piece_recalls_masked (view, &piece, object.name)
          && scoii_timeline_load (&timelines->timeline, piece.entry->carry_out.bytes,
                                  piece.entry->carry_out.size,
                                  scoii_atlas_get_n_cells (view->atlas))
          && scoii_timeline_is_within_memory (&timelines->timeline, entry->first))
        {
          entry->carry_in.size = piece.entry->carry_out.size;
          g_byte_array_append (timelines->found->carries, piece.entry->carry_out.bytes,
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
  timelines->entry = (ScoiiEntry){ .first = first };
  timelines->named = *name != 0;
  if (timelines->named)
    seed_timeline (timelines, name);
}

static void
add_fixes (ScoiiTimelines *timelines, const ScoiiFix *fixes, gsize n_fixes)
{
  timelines->last = fixes[n_fixes - 1];
  timelines->n_fixes += n_fixes;
  if (!timelines->named)
    return;
  scoii_timeline_feed (&timelines->timeline, fixes, n_fixes);
  take_whereabouts (timelines, SCOII_BLOCK_SPANS);
  for (gsize i = n_fixes % 16 / 2 + 1; i < n_fixes; i += 64)
    *scoii_vector_push (&timelines->found->intervals) = fixes[i].time - fixes[i - 1].time;
}

static void
end_object (ScoiiTimelines *timelines)
{
  ScoiiEntry *entry = &timelines->entry;
  ScoiiTimeline *timeline = &timelines->timeline;
  GByteArray *carries = timelines->found->carries;
  const guint start = carries->len;
  ScoiiStop open;

  entry->last = timelines->last.time;
  entry->x = timelines->last.x;
  entry->y = timelines->last.y;
  entry->floor = timelines->last.floor;
  entry->cell = timelines->last.cell;
  entry->certain_since = scoii_timeline_get_certain_since (timeline);
  entry->open_since = scoii_timeline_peek (timeline, &open) ? open.begin : entry->last;
  /* Only a late fix could want this object's carry, and so few fixes are quick to replay. */
  if (timelines->named && timelines->n_fixes <= SCOII_TRACK_FIXES
      && timelines->end - entry->last > timelines->settings.max_gap)
    scoii_put_unsigned (carries, 0);
  else
    scoii_timeline_save (timeline, carries);
  entry->carry_out.size = carries->len - start;
  *scoii_vector_push (&timelines->found->entries) = *entry;

  timelines->stop_flags = SCOII_SPAN_PROVISIONAL;
  scoii_timeline_finish (timeline, SCOII_ENDED_OPEN);
  timelines->stop_flags = 0;
  scoii_whereabouts_end_object (&timelines->whereabouts);
  take_whereabouts (timelines, 0);

  timelines->n_fixes = timelines->heads_taken = timelines->placed_taken = 0;
  if (++timelines->n_objects % SCOII_ROSTER_PAGE == 0)
    scoii_scan_release_rosters (timelines->others);
}

void
scoii_timelines_run (ScoiiTimelines *timelines, ScoiiParcel *parcel)
{
  const char *name = parcel->names->str;

  timelines->found = &parcel->found;
  for (gsize i = scoii_locator_get_n_floors (timelines->locator); i < parcel->floors.n; i++)
    scoii_locator_add_floor (timelines->locator, parcel->floors.data[i]);
  if (!timelines->others->error && parcel->error)
    timelines->others->error = g_error_copy (parcel->error);
  for (gsize i = 0, n; i < parcel->fixes.n && !timelines->others->error; i += n)
    {
      const ScoiiFix *fixes = parcel->fixes.data + i;

      n = SCOII_SEARCH (parcel->fixes.n - i, k, fixes[k].object == fixes->object);
      if (!timelines->n_fixes)
        {
          begin_object (timelines, name, fixes->time);
          name += strlen (name) + 1;
        }
      add_fixes (timelines, fixes, n);
      if (i + n < parcel->fixes.n || !parcel->cut)
        end_object (timelines);
    }
  if (timelines->others->error && !parcel->error)
    parcel->error = g_error_copy (timelines->others->error);
}

ScoiiTimelines *
scoii_timelines_new (const ScoiiView *inside, const ScoiiView *outside, gint64 end,
                     const ScoiiCancel *cancel)
{
  ScoiiTimelines *timelines = g_new (ScoiiTimelines, 1);

  *timelines = (ScoiiTimelines){ scoii_scan_new_background (outside, cancel), inside->settings,
                                 scoii_locator_new (inside->atlas), .end = end };
  scoii_timeline_init (&timelines->timeline, inside->settings, add_stop, timelines);
  scoii_timeline_bind (&timelines->timeline, timelines->locator, NULL);
  scoii_whereabouts_init (&timelines->whereabouts, inside->settings);
  scoii_timeline_record (&timelines->timeline, &timelines->whereabouts);
  return timelines;
}

void
scoii_timelines_free (ScoiiTimelines *timelines)
{
  scoii_whereabouts_clear (&timelines->whereabouts);
  scoii_timeline_clear (&timelines->timeline);
  scoii_locator_free (timelines->locator);
  scoii_scan_free (timelines->others);
  g_free (timelines);
}
