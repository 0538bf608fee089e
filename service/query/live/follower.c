/* A follower remembers the journal slot that it has reached, and feeds the fixes of later slots.
 * Only a tail knows the slot of each fix. So if it falls behind and its next fixes are folded, it
 * catches up by the fixes' own times instead, a slice at a time, from max_gap before the newest fix
 * that it saw. */
#include "query/live/follower.h"

#include "query/labels/labeller.h"

#define STEP_FIXES 100000

typedef SCOII_VECTOR (ScoiiFix) FixVector;

/* The fixes of one tail, on their way to the occupants. */
typedef struct
{
  ScoiiOccupants *occupants;
  const ScoiiView *view;
  ScoiiTailPart part;  /* as of the slot being fed */
  ScoiiNumbers floors; /* the occupants' number for each of the tail's */
  FixVector fixes;     /* of one object */
} TailFeed;

typedef struct
{
  ScoiiOccupants *occupants;
  const ScoiiObject *object;
  ScoiiWindow window;
} Slice;

ScoiiBasis
scoii_basis_of (const ScoiiQuery *query)
{
  return (ScoiiBasis){ query->view->revision, query->snapshot->state->erased, query->settings };
}

gboolean
scoii_basis_equal (ScoiiBasis a, ScoiiBasis b)
{
  return a.revision == b.revision && a.erased == b.erased
         && scoii_settings_make_same_stops (a.settings, b.settings);
}

void
scoii_follower_clear (ScoiiFollower *follower)
{
  scoii_occupants_clear (&follower->occupants);
  g_clear_pointer (&follower->still, scoii_still_free);
  g_clear_pointer (&follower->behind, scoii_snapshot_unref);
}

/* Returns: the times of the view's segments that reach @from. */
static ScoiiWindow
find_folded_times (const ScoiiView *view, gint64 from)
{
  ScoiiWindow extent = SCOII_NO_TIME;

  for (gsize i = 0; i < view->n_segments; i++)
    if (view->segments[i].n_objects && view->segments[i].last >= from)
      extent = scoii_window_add (extent, view->segments[i].first, view->segments[i].last);
  return extent;
}

ScoiiProgress
scoii_progress_at_end (const ScoiiQuery *query, gint64 now)
{
  const ScoiiView *view = query->view;
  gint64 newest = MAX (find_folded_times (view, SCOII_TIME_MIN).to - 1, SCOII_TIME_MIN);

  for (gsize i = 0; i < view->n_tails; i++)
    newest = MAX (newest, view->tails[i].last);
  return (ScoiiProgress){ .slot = view->slot,
                          .newest = MIN (newest, now),
                          .open_since = now - query->settings.max_gap,
                          .clock = now };
}

/* Returns: (transfer full): a query of @view, which the occupants take for their past. */
static ScoiiQuery *
open_past (ScoiiFollower *follower, const ScoiiSnapshot *snapshot, const ScoiiView *view,
           GError **error)
{
  const gint64 clock = follower->occupants.clock;

  follower->question.window
      = (ScoiiWindow){ clock - follower->occupants.settings.max_gap, clock + 1 };
  return follower->occupants.past
         = scoii_query_new_on_view (snapshot, view, &follower->question, error);
}

/* Brings the occupants into line with their past, which is its fixes before @cut. */
static void
adopt (ScoiiFollower *follower, gint64 cut, ScoiiCause cause)
{
  ScoiiOccupants *occupants = &follower->occupants;
  const guint64 labelled = occupants->past->snapshot->state->objects_changed;

  occupants->cut = cut;
  occupants->slot = follower->progress.slot;
  occupants->cause = cause;
  if (!occupants->adopted || (occupants->past->filter && labelled != follower->labelled))
    scoii_occupants_adopt (occupants, follower->resumed);
  follower->labelled = labelled;
}

/* Call it when all fixes up to @newest have been fed. */
static void
settle (ScoiiFollower *follower, gint64 newest, gboolean replays)
{
  ScoiiOccupants *occupants = &follower->occupants;
  ScoiiProgress *progress = &follower->progress;

  progress->newest = MAX (progress->newest, MIN (newest, occupants->now));
  /* This looks at every object, so once in a second of the past is enough. */
  if (replays && progress->newest / SCOII_SECOND > occupants->clock / SCOII_SECOND)
    {
      occupants->clock = progress->newest;
      scoii_occupants_expire (occupants, FALSE);
    }
  scoii_occupants_settle (occupants);
}

/* Folded fixes */

static gboolean
feed_folded_fixes (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  const Slice *slice = data;
  const ScoiiScan *scan = slice->occupants->past->scan;
  guint32 theirs = SCOII_NO_NAME, ours = 0;

  for (gsize i = 0; i < n_fixes; i++)
    {
      if (fixes[i].floor != theirs)
        ours = scoii_occupants_add_floor (
            slice->occupants, scoii_scan_get_floor_name (scan, theirs = fixes[i].floor));
      fixes[i].floor = ours;
    }
  scoii_occupants_feed (slice->occupants, slice->object, fixes, n_fixes);
  return TRUE;
}

static gboolean
feed_folded_object (const ScoiiObject *object, gpointer data)
{
  Slice *slice = data;

  slice->object = object;
  return !*object->name
         || scoii_object_read (slice->occupants->past->scan, object, slice->window, TRUE,
                               feed_folded_fixes, slice);
}

/* Takes the next slice of time from the segments that the follower is behind. */
static gboolean
catch_up (ScoiiFollower *follower, gboolean replays, GError **error)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_snapshot_ref (follower->behind);
  ScoiiOccupants *occupants = &follower->occupants;
  ScoiiView view = snapshot->view;
  const gint64 length = MAX (follower->slice_length, SCOII_SECOND);
  const gint64 start = follower->slice_length
                           ? follower->next_time
                           : follower->progress.newest - occupants->settings.max_gap;
  const ScoiiWindow left = find_folded_times (&view, start);
  const gint64 from = MAX (start, MIN (left.from, left.to));
  Slice slice = { occupants, NULL, { from, from + length } };

  view.n_tails = 0;

  g_autoptr (ScoiiQuery) past = open_past (follower, snapshot, &view, error);
  if (!past)
    return FALSE;
  adopt (follower, from, SCOII_CAUSE_TIME);
  occupants->slot = scoii_snapshot_get_watermark (snapshot);
  scoii_scan_each_object (past->scan, slice.window, "", feed_folded_object, &slice);
  settle (follower, MIN (slice.window.to, left.to) - 1, replays);

  /* Aim at about STEP_FIXES in a slice. */
  follower->slice_length = past->scan->stats.fixes_read < STEP_FIXES ? length * 4 : length / 2;
  follower->next_time = slice.window.to;
  if (slice.window.to >= left.to)
    {
      follower->progress.slot = occupants->slot;
      g_clear_pointer (&follower->behind, scoii_snapshot_unref);
    }
  return scoii_scan_finish (past->scan, error);
}

/* Tails. Their fixes are read where they lie: a scan would cost more than storing them did. */

static int
compare_fixes (gconstpointer left, gconstpointer right, gpointer floors)
{
  const ScoiiFix *a = left, *b = right;

  return scoii_fix_compare (a, scoii_names_get (floors, a->floor), b,
                            scoii_names_get (floors, b->floor));
}

static void
sort_fixes (FixVector *fixes, ScoiiNames *floors)
{
  gsize n = 0;

  g_qsort_with_data (fixes->data, (gint)fixes->n, sizeof (ScoiiFix), compare_fixes, floors);
  for (const ScoiiFix *fix = fixes->data; fix < fixes->data + fixes->n; fix++)
    if (n && compare_fixes (fix, &fixes->data[n - 1], floors) == 0)
      fixes->data[n - 1].accuracy
          = scoii_accuracy_merge (fixes->data[n - 1].accuracy, fix->accuracy);
    else
      fixes->data[n++] = *fix;
  fixes->n = n;
}

/* Feeds the fixes of the tail's object @number that have an index from @start on. */
static void
feed_tail_object (TailFeed *feed, guint32 number, guint32 start)
{
  const ScoiiTailObject entry = scoii_tail_get_object (&feed->part, number);
  GHashTable *masks = feed->view->masks;
  const ScoiiHoles holes
      = { masks ? g_hash_table_lookup (masks, entry.name) : NULL,
          masks ? g_hash_table_lookup (masks, SCOII_EVERY_OBJECT) : NULL, feed->part.basis };
  FixVector *fixes = &feed->fixes;
  gboolean in_order = TRUE;
  ScoiiObject object;

  if (!*entry.name)
    return;
  scoii_object_init (feed->occupants->past->scan, &object, entry.name, entry.hash);
  fixes->n = 0;
  for (guint32 i = entry.newest; i != SCOII_TAIL_END && i >= start;
       i = scoii_tail_get_previous (&feed->part, i))
    {
      ScoiiFix fix = *scoii_tail_get_fix (&feed->part, i);

      if (!scoii_object_allows (&object, fix.time, fix.time)
          || (masks && scoii_holes_meet (&holes, fix.time, fix.time)))
        continue;
      fix.floor = *scoii_vector_at (&feed->floors, fix.floor);
      in_order &= !fixes->n || fix.time < fixes->data[fixes->n - 1].time;
      *scoii_vector_push (fixes) = fix;
    }
  if (!fixes->n)
    return;
  for (ScoiiFix *a = fixes->data, *b = a + fixes->n - 1; a < b; a++, b--)
    {
      const ScoiiFix later = *a;

      *a = *b;
      *b = later;
    }
  if (!in_order)
    sort_fixes (fixes, feed->occupants->floors);
  if (feed->part.revision != feed->view->revision)
    scoii_locator_locate (feed->occupants->locator, fixes->data, fixes->n);
  scoii_occupants_feed (feed->occupants, &object, fixes->data, fixes->n);
}

/* Feeds the fixes of @part from the index @start on. */
static void
feed_tail (TailFeed *feed, ScoiiTailPart part, guint32 start)
{
  if (feed->part.tail != part.tail)
    feed->floors.n = 0;
  feed->part = part;
  for (guint32 floor = (guint32)feed->floors.n; floor < part.n_floors; floor++)
    *scoii_vector_push (&feed->floors)
        = scoii_occupants_add_floor (feed->occupants, scoii_tail_get_floor (&part, floor));
  for (guint32 i = start; i < part.n_fixes && !feed->occupants->past->scan->error; i++)
    {
      const guint32 previous = scoii_tail_get_previous (&part, i);

      if (previous == SCOII_TAIL_END || previous < start)
        feed_tail_object (feed, scoii_tail_get_fix (&part, i)->object, start);
    }
}

/* Takes whole slots up to @limit, until they have brought STEP_FIXES. */
static gboolean
follow (ScoiiFollower *follower, const ScoiiSnapshot *snapshot, guint64 limit, gboolean replays,
        GError **error)
{
  ScoiiProgress *progress = &follower->progress;
  ScoiiView view = snapshot->view;
  g_autofree ScoiiTailPart *seen = g_new (ScoiiTailPart, view.n_tails + 1);
  gsize n_fed = 0;

  for (gsize i = 0; i < view.n_tails; i++)
    seen[i] = scoii_tail_rewind (&view.tails[i], progress->slot);
  view.tails = seen;

  g_autoptr (ScoiiQuery) past = open_past (follower, snapshot, &view, error);
  if (!past)
    return FALSE;
  adopt (follower, SCOII_TIME_MAX, SCOII_CAUSE_SLOT);

  TailFeed feed = { .occupants = &follower->occupants, .view = past->view };
  progress->slot = MAX (progress->slot, MIN (scoii_snapshot_get_watermark (snapshot), limit));
  while (progress->slot < limit && n_fed < STEP_FIXES && scoii_scan_continues (past->scan))
    {
      follower->occupants.slot = ++progress->slot;
      for (const ScoiiTailPart *tail = snapshot->tails; tail < snapshot->tails + view.n_tails;
           tail++)
        if (tail->basis <= progress->slot && progress->slot <= tail->slot)
          {
            const ScoiiTailPart part = scoii_tail_rewind (tail, progress->slot);
            const guint32 start = scoii_tail_rewind (tail, progress->slot - 1).n_fixes;

            feed_tail (&feed, part, start);
            settle (follower, part.last, replays);
            n_fed += part.n_fixes - start;
          }
    }
  g_free (feed.floors.data);
  g_free (feed.fixes.data);
  return scoii_scan_finish (past->scan, error);
}

static gboolean
has_missed_folded (const ScoiiFollower *follower, const ScoiiSnapshot *snapshot)
{
  const ScoiiView *view = &snapshot->view;

  for (gsize i = 0;
       follower->progress.slot < scoii_snapshot_get_watermark (snapshot) && i < view->n_segments;
       i++)
    if (view->segments[i].newest > follower->progress.slot)
      return TRUE;
  return FALSE;
}

/* Stillness takes days to come, and much reading to judge. */
static gboolean
judge_stillness (ScoiiFollower *follower, const ScoiiSnapshot *snapshot, GError **error)
{
  ScoiiQuestion *question = &follower->question;
  const gint64 now = follower->occupants.now;

  if ((follower->still && now - follower->judged_at < SCOII_HOUR)
      || !((scoii_automatic_find (question->only) | scoii_automatic_find (question->without))
           & SCOII_AUTOMATIC_STILL))
    return TRUE;
  g_clear_pointer (&follower->still, scoii_still_free);
  question->still = follower->still
      = scoii_still_find_lately (snapshot, now, question->cancel, error);
  follower->judged_at = now;
  follower->labelled = G_MAXUINT64;
  return follower->still != NULL;
}

gboolean
scoii_follower_advance (ScoiiFollower *follower, const ScoiiSnapshot *snapshot, guint64 limit,
                        gboolean replays, GError **error)
{
  if (!judge_stillness (follower, snapshot, error))
    return FALSE;
  if (!follower->behind && has_missed_folded (follower, snapshot))
    {
      follower->behind = scoii_snapshot_ref (snapshot);
      follower->slice_length = 0;
    }
  return follower->behind ? catch_up (follower, replays, error)
                          : follow (follower, snapshot, limit, replays, error);
}
