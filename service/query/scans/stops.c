/* A segment stores each object's stops, with the timeline's state (the carry) before its first fix
 * and after its last. Those stops may be out of date: fixes can come late, or be filtered out. They
 * are true if no other piece of the object overlaps in time, nothing filters the piece, and the
 * true timeline reaches it with the stored carry. So to find an object's stops, a walk goes back to
 * a point where the timeline's state is certain. It then goes forward piece by piece: over a piece
 * that it can trust in one step, and through any other by replaying the fixes. */
#include "query/scans/stops.h"

#include "model/search.h"
#include "query/scans/recaps.h"

#define RECAP_FIXES 32 /* fewer are replayed about as soon as a recap is made */

typedef enum
{
  TRUST_DECIDED = 1, /* all rows but the provisional ones */
  TRUST_ALL,
} Trust;

/* The rows of a member that a walk has found to be true. */
typedef struct
{
  Trust trust; /* or 0 */
  ScoiiWindow window;
} Trusted;

typedef struct
{
  ScoiiQuery *query;
  ScoiiScan *scan;
  const ScoiiObject *object;
  ScoiiWindow whole, window; /* the question's; and the part that matters for @object */
  gint64 shortest;
  gint64 until; /* later fixes are not looked at */
  /* If this is set, trusted pieces are only noted, and their stops read later from the rows by
   * cell. */
  const ScoiiChoice *choice;
  SCOII_VECTOR (Trusted) trusted; /* by member */
  ScoiiFoundFunc visit;
  gpointer user_data;
  gboolean done;

  /* The state is the carry out of @stored if that has a source, and otherwise @timeline's. */
  ScoiiPiece stored;
  ScoiiTimeline timeline;
  GByteArray *carry;

  gboolean recording;
  SCOII_VECTOR (ScoiiStop) recorded; /* for a recap */
} Walk;

static void
offer (const ScoiiStop *stop, gpointer data)
{
  Walk *walk = data;

  if (walk->recording)
    *scoii_vector_push (&walk->recorded) = *stop;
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
      /* A recap begins with its piece. */
      else if (piece.source->tail && piece.first >= before.from)
        time = piece.first;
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
    *scoii_vector_at (&walk->trusted, member->number) = (Trusted){ trust, walk->window };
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
  return get_last (walk) == SCOII_TIME_MIN ? expected.size == 0
                                           : scoii_carry_equal (get_carry (walk), expected);
}

static void
load_carry (Walk *walk, ScoiiCarry carry)
{
  if (!scoii_timeline_load (&walk->timeline, carry.bytes, carry.size, walk->query->n_places)
      && !walk->scan->error)
    scoii_fail (&walk->scan->error, SCOII_ERROR_DAMAGED, "a roster's carry makes no sense");
}

static void
leave_stored (Walk *walk)
{
  if (!walk->stored.source)
    return;

  const ScoiiCarry carry = get_carry (walk);
  use_stored (walk, TRUST_DECIDED);
  load_carry (walk, carry);
}

/* Replays @piece up to @end, going on from its recap, and leaves a later one if that is worth it.
 */
static void
replay_with_recap (Walk *walk, const ScoiiPiece *piece, gint64 end)
{
  const ScoiiCarry carry_in = get_carry (walk);
  const ScoiiRecap *recap = scoii_recap_find (walk->query, piece, carry_in);
  const gboolean usable = recap && recap->last < end;
  const guint64 before = walk->scan->stats.fixes_read;

  if (usable)
    use_stored (walk, TRUST_DECIDED);
  else
    leave_stored (walk);
  walk->recorded.n = 0;
  walk->recording = TRUE;
  if (usable)
    {
      for (gsize i = 0; i < recap->n_stops; i++)
        offer (&recap->stops[i], walk);
      load_carry (walk, recap->carry_out);
    }
  if (!usable || recap->last + 1 < end)
    feed_window (walk, (ScoiiWindow){ usable ? recap->last + 1 : piece->first, end });
  walk->recording = FALSE;

  if ((usable || !recap) && walk->scan->stats.fixes_read - before >= RECAP_FIXES
      && !walk->scan->error)
    {
      g_autoptr (GByteArray) out = g_byte_array_new ();

      scoii_timeline_save (&walk->timeline, out);
      scoii_recap_keep (walk->query, piece,
                        &(ScoiiRecap){ .settings = walk->query->settings,
                                       .last = get_last (walk),
                                       .carry_in = carry_in,
                                       .carry_out = { out->data, out->len },
                                       .stops = walk->recorded.data,
                                       .n_stops = walk->recorded.n });
    }
  scoii_block_unref (recap);
}

/* Replays the object's fixes from @time to the end of @piece, which is the earliest there. */
static void
replay (Walk *walk, const ScoiiPiece *piece, gint64 time)
{
  const gint64 end = MIN (piece->last + 1, walk->until);
  ScoiiPiece other;

  if (piece->first >= time && scoii_recap_suits (walk->query, walk->object, piece)
      && !find_earliest (walk, (ScoiiWindow){ piece->first, end }, piece->source, &other))
    {
      replay_with_recap (walk, piece, end);
      return;
    }
  leave_stored (walk);
  feed_window (walk, (ScoiiWindow){ time, end });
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
        replay (walk, &piece, time);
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
    .whole = window,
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
  g_free (walk->recorded.data);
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

/* A stop in a chosen place lies near a fix there, so the rest of the window is passed over. */
static void
walk_candidate (ScoiiObject *object, ScoiiWindow seen, gpointer data)
{
  Walk *walk = data;
  const ScoiiWindow reach = scoii_timeline_widen (walk->query->settings, (ScoiiWindow){ 0, 0 });

  if (walk->choice)
    walk->window = scoii_window_cut (walk->whole,
                                     (ScoiiWindow){ seen.from - reach.to, seen.to - reach.from });
  if (!scoii_window_is_empty (walk->window))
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

      if (!scoii_stop_overlaps (&stop, walk->whole)
          || !(member = scoii_scan_get_member (walk->scan, source, row->object))
          || member->object->nameless)
        continue;

      const Trusted *trusted = scoii_vector_at (&walk->trusted, member->number);
      if (trusted->trust < (row->count & SCOII_SPAN_PROVISIONAL ? TRUST_ALL : TRUST_DECIDED))
        continue;
      walk->window = trusted->window;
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
