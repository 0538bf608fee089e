/* A segment stores each object's stops, with the timeline's state (the carry) before its first fix
 * and after its last. Those stops may be out of date: fixes can come late, or be filtered out. They
 * are true if no other piece of the object overlaps in time, nothing filters the piece, and the
 * true timeline reaches it with the stored carry. So to find an object's stops, a walk goes back to
 * a point where the timeline's state is certain. It then goes forward piece by piece: over a piece
 * that it can trust in one step, and through any other by replaying the fixes. */
#include "query/scans/stops.h"

#include "model/search.h"

typedef enum
{
  TRUST_DECIDED = 1, /* all rows but the provisional ones */
  TRUST_ALL,
} Trust;

typedef struct
{
  ScoiiQuery *query;
  ScoiiScan *scan;
  const ScoiiObject *object;
  ScoiiWindow window;
  gint64 shortest;
  gint64 until; /* later fixes are not looked at */
  /* If this is set, trusted pieces are only noted, and their stops read later from the rows by
   * cell. */
  const ScoiiChoice *choice;
  ScoiiNumbers trusted; /* by member: a Trust, or 0 */
  ScoiiFoundFunc visit;
  gpointer user_data;
  gboolean done;

  /* The state is the carry out of @stored if that has a source, and otherwise @timeline's. */
  ScoiiPiece stored;
  ScoiiTimeline timeline;
  GByteArray *carry;
} Walk;

static void
offer (const ScoiiStop *stop, gpointer data)
{
  Walk *walk = data;

  if (stop->end - stop->begin >= walk->shortest && scoii_stop_overlaps (stop, walk->window)
      && (!walk->choice || walk->choice->ranks[stop->cell]) && !walk->done)
    walk->done = !walk->visit (walk->object, stop, walk->user_data);
}

/* Finds the earliest piece that meets @window, other than that of @except. */
static gboolean
find_earliest (const Walk *walk, ScoiiWindow window, const ScoiiSource *except, ScoiiPiece *best)
{
  ScoiiPiece piece;

  window = scoii_object_narrow (walk->object, window);

  const gint64 end = window.to;
  if (scoii_window_is_empty (window))
    return FALSE;
  SCOII_EACH_SOURCE (walk->scan, window, source)
    if (source != except && scoii_scan_find_piece (walk->scan, source, walk->object, &piece)
        && scoii_window_meets (window, piece.first, piece.last))
      {
        *best = piece;
        window.to = piece.first;
      }
  return window.to < end;
}

static gboolean
may_trust (const Walk *walk, const ScoiiPiece *piece)
{
  ScoiiWindow alone = { piece->first, piece->last + 1 };
  ScoiiPiece other;

  if (!scoii_piece_has_stops (piece, walk->query->settings) || walk->query->grouping)
    return FALSE;
  /* Without its carry, nothing can go on from it. */
  if (scoii_carry_is_dropped (piece->entry->carry_out))
    alone.to += walk->query->settings.max_gap + 1;
  return alone.to <= walk->until && scoii_object_allows (walk->object, piece->first, piece->last)
         && !find_earliest (walk, alone, piece->source, &other);
}

/* Finds the latest piece that meets @window and may be trusted. */
static gboolean
find_latest_stored (const Walk *walk, ScoiiWindow window, ScoiiPiece *best)
{
  const gint64 start = window.from;
  ScoiiPiece piece;

  SCOII_EACH_SOURCE_BACKWARDS (walk->scan, window, source)
    if (source->segment && scoii_scan_find_piece (walk->scan, source, walk->object, &piece)
        && scoii_window_meets (window, piece.first, piece.last) && may_trust (walk, &piece))
      {
        *best = piece;
        window.from = piece.last + 1;
      }
  return window.from > start;
}

/* Whether every stop that overlaps the window has been emitted. */
static gboolean
is_past_window (const Walk *walk)
{
  ScoiiStop open;

  if (walk->stored.source)
    return walk->stored.entry->open_since >= walk->window.to;
  return scoii_timeline_peek (&walk->timeline, &open) && open.begin >= walk->window.to;
}

static gboolean
wants_more (gpointer data)
{
  const Walk *walk = data;

  return !walk->done && !is_past_window (walk);
}

static void
feed_window (Walk *walk, ScoiiWindow window)
{
  scoii_query_replay (walk->query, walk->object, window, &walk->timeline, wants_more, walk);
}

/* Returns: the time of the last fix that the state holds, or SCOII_TIME_MIN if it is empty. */
static gint64
get_last (const Walk *walk)
{
  ScoiiStop open;

  if (walk->stored.source)
    return walk->stored.last;
  return scoii_timeline_peek (&walk->timeline, &open) ? open.end : SCOII_TIME_MIN;
}

/* Returns: whether the fixes of @window alone settle the state at its end. */
static gboolean
try_fixes (Walk *walk, ScoiiWindow window)
{
  scoii_timeline_restart (&walk->timeline, window.from);
  feed_window (walk, window);
  if (window.to - get_last (walk) > walk->query->settings.max_gap + 1)
    scoii_timeline_restart (&walk->timeline, SCOII_TIME_MIN);
  else if (scoii_timeline_get_certain_since (&walk->timeline) == SCOII_TIME_MAX)
    return FALSE;
  return TRUE;
}

/* Sets the state to the true one at some time, before which no stop that matters is emitted; or to
 * a piece whose rows in the window are true whatever came before it. Returns: that time. */
static gint64
walk_back (Walk *walk)
{
  const ScoiiSettings settings = walk->query->settings;
  const gint64 least = settings.max_gap + 4 * settings.jitter + 2;
  gint64 time = walk->window.from, back = least;
  ScoiiPiece piece;

  while (!walk->scan->error
         && find_earliest (walk, (ScoiiWindow){ time - settings.max_gap - 1, time }, NULL, &piece))
    {
      ScoiiWindow before = { MIN (time - back, scoii_timeline_find_start (settings, time)), time };

      if (find_latest_stored (walk, before, &piece))
        {
          if (piece.entry->certain_since < walk->window.from)
            {
              walk->stored = piece;
              time = piece.last + 1;
              break;
            }
          time = piece.first;
          back = least;
        }
      else if (try_fixes (walk, before))
        return time;
      else
        back = MAX (back * 4, 2 * (time - before.from));
    }
  scoii_timeline_restart (&walk->timeline, SCOII_TIME_MIN);
  return time;
}

static void
offer_rows (Walk *walk, const ScoiiPiece *piece, Trust trust)
{
  const ScoiiDirectory *directory
      = scoii_scan_get_directory (walk->scan, piece->source, SCOII_KIND_OBJECT_STOPS);
  gboolean more = TRUE;

  for (guint32 number = scoii_directory_seek (directory, piece->number, walk->window.from);
       more && number < directory->n && directory->data[number].low <= piece->number; number++)
    {
      const ScoiiSpans *block
          = scoii_scan_get_block (walk->scan, piece->source, SCOII_KIND_OBJECT_STOPS, number);

      if (!block)
        return;
      const ScoiiSpan *rows = block->spans;
      for (const ScoiiSpan *row = rows
                                  + SCOII_SEARCH (block->n_spans - 1, i,
                                                  (rows[i].object < piece->number)
                                                      | ((rows[i].object == piece->number)
                                                         & (rows[i].last < walk->window.from)));
           more && row < block->spans + block->n_spans; row++)
        {
          ScoiiStop stop = scoii_span_get_stop (row);

          more = row->object == piece->number && row->first < walk->window.to && !walk->done
                 && (trust == TRUST_ALL || !(row->count & SCOII_SPAN_PROVISIONAL));
          if (more)
            offer (&stop, walk);
          walk->scan->stats.stops_read++;
        }
      scoii_block_unref (block);
    }
}

/* Gives the stops of the stored piece, if there is one, and leaves the timeline as the state. */
static void
use_stored (Walk *walk, Trust trust)
{
  ScoiiPiece piece = walk->stored;
  ScoiiMember *member;

  walk->stored.source = NULL;
  if (!piece.source || piece.last < walk->window.from || !walk->visit)
    return;
  if (!walk->choice || piece.source->first >= walk->window.to
      || scoii_prefers_pieces (walk->scan, piece.source, walk->choice))
    offer_rows (walk, &piece, trust);
  else if ((member = scoii_scan_get_member (walk->scan, piece.source, piece.number)))
    *scoii_vector_at (&walk->trusted, member->number) = trust;
}

static void
close_state (Walk *walk)
{
  use_stored (walk, TRUST_ALL);
  scoii_timeline_finish (&walk->timeline, SCOII_ENDED_OPEN);
}

static ScoiiCarry
get_carry (Walk *walk)
{
  if (walk->stored.source)
    return walk->stored.entry->carry_out;
  g_byte_array_set_size (walk->carry, 0);
  scoii_timeline_save (&walk->timeline, walk->carry);
  return (ScoiiCarry){ walk->carry->data, walk->carry->len };
}

static gboolean
arrives_with (Walk *walk, ScoiiCarry expected)
{
  ScoiiCarry carry;

  if (get_last (walk) == SCOII_TIME_MIN)
    return expected.size == 0;
  carry = get_carry (walk);
  return carry.size == expected.size && memcmp (carry.bytes, expected.bytes, carry.size) == 0;
}

static void
replay (Walk *walk, ScoiiWindow window)
{
  if (walk->stored.source)
    {
      ScoiiCarry carry = get_carry (walk);

      use_stored (walk, TRUST_DECIDED);
      if (!scoii_timeline_load (&walk->timeline, carry.bytes, carry.size, walk->query->n_places)
          && !walk->scan->error)
        scoii_fail (&walk->scan->error, SCOII_ERROR_DAMAGED, "a roster's carry makes no sense");
    }
  feed_window (walk, window);
}

static void
walk_forward (Walk *walk, gint64 time)
{
  const gint64 max_gap = walk->query->settings.max_gap;
  ScoiiPiece piece;

  while (!walk->done && !is_past_window (walk) && scoii_scan_continues (walk->scan))
    {
      gint64 reach = get_last (walk) + max_gap + 1;
      ScoiiWindow ahead = { time, MIN (MAX (walk->window.to, reach), walk->until) };

      if (time >= ahead.to || !find_earliest (walk, ahead, NULL, &piece))
        return;
      if (piece.first >= reach)
        close_state (walk);
      if (piece.first >= time && may_trust (walk, &piece)
          && arrives_with (walk, piece.entry->carry_in))
        {
          use_stored (walk, TRUST_DECIDED);
          scoii_timeline_restart (&walk->timeline, SCOII_TIME_MIN);
          walk->stored = piece;
        }
      else
        replay (walk, (ScoiiWindow){ time, MIN (piece.last + 1, walk->until) });
      time = piece.last + 1;
    }
}

static void
start_walk (Walk *walk, ScoiiQuery *query, ScoiiWindow window, gint64 shortest,
            ScoiiFoundFunc visit, gpointer user_data)
{
  *walk = (Walk){
    .query = query,
    .scan = query->scan,
    .window = window,
    .shortest = shortest,
    .until = SCOII_TIME_MAX,
    .visit = visit,
    .user_data = user_data,
    .carry = g_byte_array_new (),
  };
  scoii_timeline_init (&walk->timeline, query->settings, offer, walk);
  scoii_query_bind (query, &walk->timeline);
}

static void
end_walk (Walk *walk)
{
  scoii_timeline_clear (&walk->timeline);
  g_byte_array_unref (walk->carry);
  g_free (walk->trusted.data);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Walk, end_walk)

/* Closing the state may cut a stop short, but only one that begins after the window. */
static void
walk_object (Walk *walk, const ScoiiObject *object)
{
  walk->object = object;
  walk->scan->pins++;
  walk_forward (walk, walk_back (walk));
  close_state (walk);
  walk->scan->pins--;
}

void
scoii_stops_of (ScoiiQuery *query, const ScoiiObject *object, ScoiiWindow window, gint64 shortest,
                ScoiiFoundFunc visit, gpointer user_data)
{
  g_auto (Walk) walk;

  start_walk (&walk, query, window, shortest, visit, user_data);
  if (*object->name && !scoii_window_is_empty (window))
    walk_object (&walk, object);
}

void
scoii_stops_resume (ScoiiQuery *query, const ScoiiObject *object, gint64 time,
                    ScoiiTimeline *timeline)
{
  g_auto (Walk) walk;
  ScoiiCarry found;

  start_walk (&walk, query, (ScoiiWindow){ time, SCOII_TIME_MAX }, SCOII_TIME_MAX, NULL, NULL);
  walk.object = object;
  walk.until = time;
  walk_forward (&walk, walk_back (&walk));
  found = get_carry (&walk);
  scoii_query_bind (query, timeline);
  scoii_timeline_load (timeline, found.bytes, found.size, query->n_places);
}

void
scoii_stops_each_candidate (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                            ScoiiCandidateFunc visit, gpointer user_data)
{
  scoii_each_candidate (query, choice, scoii_timeline_widen (query->settings, window), visit,
                        user_data);
}

static void
walk_candidate (ScoiiObject *object, gpointer walk)
{
  walk_object (walk, object);
}

/* Gives the rows of the pieces that the walks have trusted. */
static void
offer_trusted (ScoiiSource *source, const ScoiiSpan *rows, gsize n_rows, gpointer data)
{
  Walk *walk = data;

  walk->scan->stats.stops_read += n_rows;
  for (const ScoiiSpan *row = rows; row < rows + n_rows; row++)
    {
      ScoiiStop stop = scoii_span_get_stop (row);
      const ScoiiMember *member;

      if (!scoii_stop_overlaps (&stop, walk->window)
          || !(member = scoii_scan_get_member (walk->scan, source, row->object))
          || member->object->nameless
          || *scoii_vector_at (&walk->trusted, member->number)
                 < (row->count & SCOII_SPAN_PROVISIONAL ? TRUST_ALL : TRUST_DECIDED))
        continue;
      walk->object = member->object;
      offer (&stop, walk);
    }
}

void
scoii_stops_in (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window, gint64 shortest,
                ScoiiFoundFunc visit, gpointer user_data)
{
  ScoiiScan *scan = query->scan;
  g_auto (Walk) walk;

  start_walk (&walk, query, window, shortest, visit, user_data);
  walk.choice = choice;
  if (scoii_window_is_empty (window))
    return;
  scoii_stops_each_candidate (query, choice, window, walk_candidate, &walk);
  SCOII_EACH_SOURCE (scan, window, source)
    if (source->segment && !source->stale && !query->grouping
        && !scoii_prefers_pieces (scan, source, choice))
      scoii_each_row (scan, source, SCOII_KIND_CELL_STOPS, choice, window, shortest, offer_trusted,
                      &walk);
}

void
scoii_stops_by_object (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                       gint64 shortest, ScoiiFoundFunc visit, gpointer user_data)
{
  g_auto (Walk) walk;

  start_walk (&walk, query, window, shortest, visit, user_data);
  if (scoii_window_is_empty (window))
    return;
  scoii_stops_each_candidate (query, choice, window, walk_candidate, &walk);
}
