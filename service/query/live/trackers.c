#include "query/live/trackers.h"

#include "model/limits.h"
#include "query/scans/stops.h"

/* How long a lost object is remembered, so that delayed fixes enter anew and do not just exit. */
#define REMEMBERED (SCOII_DAY / 24)

typedef struct
{
  ScoiiTrackers *trackers;
  ScoiiTimeline timeline;
  gboolean entered; /* the open stop has been announced */
  ScoiiFix last;
  char *floor; /* of @last */
  gint64 deadline;
  guint generation;
  char name[];
} Tracker;

typedef struct
{
  ScoiiTrackers *trackers;
  ScoiiQuery *fresh;
  ScoiiWindow window;
  const char *name;
  Tracker *tracker;
} Feeding;

static void
free_tracker (gpointer data)
{
  Tracker *tracker = data;

  scoii_timeline_clear (&tracker->timeline);
  g_free (tracker->floor);
  g_free (tracker);
}

void
scoii_trackers_init (ScoiiTrackers *trackers, gint64 open_since)
{
  *trackers = (ScoiiTrackers){
    .table = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_tracker),
    .open_since = open_since,
  };
}

void
scoii_trackers_clear (ScoiiTrackers *trackers)
{
  g_clear_pointer (&trackers->table, g_hash_table_unref);
}

static void
announce (const Tracker *tracker, ScoiiEventKind kind, const ScoiiStop *stop)
{
  const ScoiiTrackers *trackers = tracker->trackers;
  const gboolean begun = kind == SCOII_EVENT_ENTER;

  if (trackers->choice.ranks[stop->cell])
    trackers->visit (
        &(ScoiiEvent){ kind, tracker->name, scoii_query_describe (trackers->past, stop->cell),
                       begun ? stop->begin : stop->end, begun ? 0 : stop->end - stop->begin },
        trackers->user_data);
}

static void
announce_stop (const ScoiiStop *stop, gpointer data)
{
  Tracker *tracker = data;

  if (!tracker->entered)
    announce (tracker, SCOII_EVENT_ENTER, stop);
  announce (tracker, stop->ended == SCOII_ENDED_MOVED ? SCOII_EVENT_EXIT : SCOII_EVENT_LOST, stop);
  tracker->entered = FALSE;
}

static void
set_last (Tracker *tracker, const ScoiiScan *scan, const ScoiiFix *fix)
{
  const char *floor = scoii_scan_get_floor_name (scan, fix->floor);

  tracker->last = *fix;
  if (g_strcmp0 (tracker->floor, floor) == 0)
    return;
  g_free (tracker->floor);
  tracker->floor = g_strdup (floor);
}

/* Takes up the object's timeline from the past, unless a silence before @next has ended it. */
static Tracker *
add_tracker (ScoiiTrackers *trackers, const ScoiiObject *object, gint64 next)
{
  ScoiiQuery *past = trackers->past;
  Tracker *tracker = g_malloc0 (sizeof *tracker + strlen (object->name) + 1);
  ScoiiStop open;
  ScoiiFix last;

  tracker->trackers = trackers;
  tracker->generation = trackers->generation;
  tracker->last.time = SCOII_TIME_MIN;
  tracker->deadline = trackers->now + past->settings.max_gap;
  g_stpcpy (tracker->name, object->name);
  g_hash_table_replace (trackers->table, tracker->name, tracker);
  scoii_timeline_init (&tracker->timeline, past->settings, announce_stop, tracker);
  if (!scoii_object_find_last (
          past->scan, object, (ScoiiWindow){ next - past->settings.max_gap, trackers->cut }, &last))
    return tracker;

  set_last (tracker, past->scan, &last);
  scoii_stops_resume (past, object, last.time + 1, &tracker->timeline);
  tracker->entered = scoii_timeline_peek (&tracker->timeline, &open) && open.cell != SCOII_OUTSIDE;
  return tracker;
}

static gboolean
adopt_object (const ScoiiObject *object, gpointer data)
{
  ScoiiTrackers *trackers = data;

  if (*object->name)
    add_tracker (trackers, object, trackers->open_since + trackers->past->settings.max_gap);
  return TRUE;
}

void
scoii_trackers_adopt (ScoiiTrackers *trackers, gboolean resumed)
{
  GHashTableIter each;
  gpointer data;

  g_hash_table_remove_all (trackers->table);
  scoii_scan_each_object (trackers->past->scan,
                          (ScoiiWindow){ trackers->open_since, trackers->cut }, "", adopt_object,
                          trackers);
  g_hash_table_iter_init (&each, trackers->table);
  while (!resumed && g_hash_table_iter_next (&each, NULL, &data))
    {
      Tracker *tracker = data;

      tracker->deadline -= trackers->now - MIN (tracker->last.time, trackers->now);
    }
}

static gboolean
is_still_stored (Tracker *tracker)
{
  ScoiiScan *scan = tracker->trackers->past->scan;
  ScoiiFix fix;

  tracker->generation = tracker->trackers->generation;
  return scoii_object_find_last (scan, scoii_scan_get_object (scan, tracker->name),
                                 (ScoiiWindow){ tracker->last.time, tracker->last.time + 1 }, &fix);
}

static gboolean
feed_fixes (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  Feeding *feeding = data;
  ScoiiTrackers *trackers = feeding->trackers;
  Tracker *tracker = feeding->tracker;
  ScoiiStop open;

  if (!tracker)
    tracker = feeding->tracker = add_tracker (
        trackers, scoii_scan_get_object (trackers->past->scan, feeding->name), fixes->time);
  for (;
       n_fixes > 0
       && scoii_fix_compare (fixes, scoii_scan_get_floor_name (feeding->fresh->scan, fixes->floor),
                             &tracker->last, tracker->floor)
              <= 0;
       n_fixes--)
    fixes++;
  if (!n_fixes)
    return TRUE;

  scoii_query_bind (feeding->fresh, &tracker->timeline);
  scoii_timeline_feed (&tracker->timeline, fixes, n_fixes);
  set_last (tracker, feeding->fresh->scan, &fixes[n_fixes - 1]);
  tracker->deadline = trackers->now + trackers->past->settings.max_gap;
  trackers->open_since = MIN (trackers->open_since, tracker->last.time);
  if (!tracker->entered && scoii_timeline_peek (&tracker->timeline, &open)
      && open.cell != SCOII_OUTSIDE)
    {
      announce (tracker, SCOII_EVENT_ENTER, &open);
      tracker->entered = TRUE;
    }
  return TRUE;
}

static gboolean
feed_object (const ScoiiObject *object, gpointer data)
{
  Feeding *feeding = data;
  Tracker *tracker = g_hash_table_lookup (feeding->trackers->table, object->name);

  if (tracker && tracker->generation != feeding->trackers->generation && !is_still_stored (tracker))
    {
      g_hash_table_remove (feeding->trackers->table, object->name);
      tracker = NULL;
    }
  feeding->name = object->name;
  feeding->tracker = tracker;
  return !*object->name
         || scoii_object_read (feeding->fresh->scan, object, feeding->window, TRUE, feed_fixes,
                               feeding);
}

void
scoii_trackers_feed (ScoiiTrackers *trackers, ScoiiQuery *fresh, ScoiiWindow window)
{
  scoii_scan_each_object (fresh->scan, window, "", feed_object,
                          &(Feeding){ trackers, fresh, window, NULL, NULL });
}

/* Returns: whether to forget the object. */
static gboolean
expire (G_GNUC_UNUSED gpointer name, gpointer data, gpointer user_data)
{
  ScoiiTrackers *trackers = user_data;
  Tracker *tracker = data;
  ScoiiStop open;

  if (!scoii_timeline_peek (&tracker->timeline, &open))
    return trackers->now > tracker->deadline + REMEMBERED;
  if (trackers->now <= tracker->deadline)
    trackers->open_since = MIN (trackers->open_since, open.end);
  else if (is_still_stored (tracker))
    {
      scoii_query_bind (trackers->past, &tracker->timeline);
      scoii_timeline_finish (&tracker->timeline, SCOII_ENDED_LOST);
    }
  else
    return TRUE;
  return FALSE;
}

void
scoii_trackers_expire (ScoiiTrackers *trackers)
{
  trackers->open_since = trackers->now;
  g_hash_table_foreach_remove (trackers->table, expire, trackers);
}
