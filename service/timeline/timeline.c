#include "timeline/timeline.h"

static gboolean
is_placing (const ScoiiTimeline *timeline)
{
  return timeline->placer.settings.accuracy != 0;
}

/* Returns: the time of the latest fix. */
static gint64
get_last (const ScoiiTimeline *timeline)
{
  return is_placing (timeline) ? timeline->placer.step.end : timeline->placer.backlog.maker.run_end;
}

void
scoii_timeline_init (ScoiiTimeline *timeline, ScoiiSettings settings, ScoiiStopFunc emit,
                     gpointer user_data)
{
  *timeline = (ScoiiTimeline){
    .placer = { .settings = settings,
                .backlog = { settings.delay, .maker = { settings.jitter, emit, user_data } } },
  };
  scoii_timeline_restart (timeline, SCOII_TIME_MIN);
}

void
scoii_timeline_clear (ScoiiTimeline *timeline)
{
  scoii_backlog_clear (&timeline->placer.backlog);
}

void
scoii_timeline_record (ScoiiTimeline *timeline, ScoiiWhereabouts *whereabouts)
{
  timeline->placer.whereabouts = whereabouts;
}

void
scoii_timeline_bind (ScoiiTimeline *timeline, const ScoiiLocator *locator, const guint32 *groups)
{
  timeline->placer.locator = locator;
  timeline->placer.atlas = locator ? scoii_locator_get_atlas (locator) : NULL;
  timeline->placer.groups = groups;
}

static void
set_known_since (ScoiiTimeline *timeline, gint64 time)
{
  timeline->known_since = time;
  if (!is_placing (timeline))
    timeline->placer.backlog.maker.trusted_since = time;
}

void
scoii_timeline_restart (ScoiiTimeline *timeline, gint64 time)
{
  timeline->running = FALSE;
  scoii_backlog_restart (&timeline->placer.backlog);
  set_known_since (timeline, time);
}

void
scoii_timeline_finish (ScoiiTimeline *timeline, ScoiiEnding ending)
{
  if (timeline->running && timeline->placer.whereabouts)
    scoii_whereabouts_end_track (timeline->placer.whereabouts, get_last (timeline));
  if (timeline->running && is_placing (timeline))
    scoii_placer_end (&timeline->placer);
  scoii_stop_maker_finish (&timeline->placer.backlog.maker, ending);
  timeline->running = FALSE;
  set_known_since (timeline, SCOII_TIME_MIN);
}

static void
begin_track (ScoiiTimeline *timeline, const ScoiiFix *first)
{
  ScoiiStopMaker *maker = &timeline->placer.backlog.maker;

  if (timeline->running)
    scoii_timeline_finish (timeline, SCOII_ENDED_LOST);
  if (first->time - timeline->known_since >= timeline->placer.settings.max_gap)
    maker->certain_since = MIN (maker->certain_since, first->time);
  if (timeline->placer.whereabouts)
    scoii_whereabouts_begin_track (timeline->placer.whereabouts, first->time);
  if (is_placing (timeline))
    scoii_placer_begin (&timeline->placer, first, timeline->known_since);
  timeline->running = TRUE;
}

/* Gives the stop maker a run of fixes in their own cell. Returns: how many. */
static gsize
feed_unplaced (ScoiiPlacer *placer, const ScoiiFix *fixes, gsize n_fixes)
{
  const gint64 max_gap = placer->settings.max_gap;
  const guint32 cell = fixes->cell;
  gsize n = 1;

  while (n < n_fixes && fixes[n].cell == cell && fixes[n].time - fixes[n - 1].time <= max_gap)
    n++;
  scoii_stop_maker_add (&placer->backlog.maker, placer->groups ? placer->groups[cell] : cell,
                        fixes->time, n);
  scoii_stop_maker_extend (&placer->backlog.maker, fixes[n - 1].time, FALSE);
  if (placer->whereabouts)
    scoii_whereabouts_add_run (placer->whereabouts, cell, fixes, n);
  return n;
}

void
scoii_timeline_feed (ScoiiTimeline *timeline, const ScoiiFix *fixes, gsize n_fixes)
{
  ScoiiPlacer *placer = &timeline->placer;

  for (gsize i = 0; i < n_fixes;)
    {
      if (!timeline->running || fixes[i].time - get_last (timeline) > placer->settings.max_gap)
        begin_track (timeline, &fixes[i]);
      i += is_placing (timeline) ? scoii_placer_feed (placer, fixes + i, n_fixes - i)
                                 : feed_unplaced (placer, fixes + i, n_fixes - i);
    }
  scoii_stop_maker_flush (&placer->backlog.maker);
}

gboolean
scoii_timeline_peek (const ScoiiTimeline *timeline, ScoiiStop *stop)
{
  const ScoiiPlacer *placer = &timeline->placer;

  *stop = placer->backlog.maker.running ? scoii_stop_maker_peek (&placer->backlog.maker)
                                        : (ScoiiStop){ scoii_placer_get_pending_since (placer), 0,
                                                       SCOII_OUTSIDE, SCOII_ENDED_OPEN };
  stop->end = get_last (timeline);
  return timeline->running;
}

guint32
scoii_timeline_get_cell (const ScoiiTimeline *timeline)
{
  if (!timeline->running)
    return SCOII_OUTSIDE;
  return is_placing (timeline) ? scoii_placer_get_cell (&timeline->placer)
                               : timeline->placer.backlog.maker.run_cell;
}

guint32
scoii_timeline_get_error (const ScoiiTimeline *timeline)
{
  const ScoiiPlacer *placer = &timeline->placer;

  return timeline->running && is_placing (timeline)
             ? scoii_contest_get_error (&placer->contests[0], &placer->step)
             : 0;
}

gint64
scoii_timeline_get_certain_since (const ScoiiTimeline *timeline)
{
  return timeline->placer.backlog.maker.certain_since;
}

gboolean
scoii_timeline_knows_place (const ScoiiTimeline *timeline)
{
  const ScoiiStopMaker *maker = &timeline->placer.backlog.maker;
  /* A run this long has enough fixes to weigh all of jitter, and so ends any stop elsewhere. */
  const gint64 enough
      = MAX (maker->jitter, (SCOII_ENOUGH_FIXES + 1) * timeline->placer.settings.max_gap);

  return maker->certain_since != SCOII_TIME_MAX || maker->anchored
         || (maker->running
             && maker->run_end - MAX (maker->run_begin, maker->trusted_since) >= enough);
}

gint64
scoii_timeline_find_start (ScoiiSettings settings, gint64 time)
{
  time -= settings.max_gap + 4 * settings.jitter + 2;
  if (settings.accuracy == 0)
    return time;
  time -= settings.delay;
  /* Two samples come before a warm-up. */
  return time - (time % SCOII_HOUR + SCOII_HOUR) % SCOII_HOUR - SCOII_WARM_UP - 5 * SCOII_MINUTE;
}

/* Without placing, a carry is the stop maker's alone. With it, the placer's comes first. */
void
scoii_timeline_save (const ScoiiTimeline *timeline, GByteArray *carry)
{
  const ScoiiPlacer *placer = &timeline->placer;

  if (timeline->running && is_placing (timeline))
    scoii_placer_save (placer, carry);
  if (!placer->backlog.maker.running)
    return;
  scoii_stop_maker_save (&placer->backlog.maker, is_placing (timeline) ? placer->step.end : 0,
                         carry);
  if (is_placing (timeline))
    scoii_put_unsigned (carry, (guint64)placer->backlog.maker.run_extra);
}

static gboolean
load (ScoiiTimeline *timeline, const guint8 *carry, gsize size, guint32 n_cells, guint32 n_places)
{
  ScoiiPlacer *placer = &timeline->placer;
  ScoiiStopMaker *maker = &placer->backlog.maker;
  ScoiiReader reader = scoii_reader_of (carry, size);

  scoii_timeline_restart (timeline, SCOII_TIME_MIN);
  if (size == 0)
    return TRUE;
  if (!is_placing (timeline))
    scoii_stop_maker_load (maker, 0, &reader, n_places);
  else
    {
      scoii_placer_load (placer, &reader, n_cells);
      if (scoii_reader_left (&reader) > 0)
        {
          scoii_stop_maker_load (maker, placer->step.end, &reader, n_places);
          maker->run_extra = scoii_get_later (&reader, 0, maker->jitter);
          scoii_reader_require (&reader, maker->run_end <= placer->step.end);
        }
    }
  if (reader.failed)
    {
      scoii_timeline_restart (timeline, SCOII_TIME_MIN);
      return FALSE;
    }
  timeline->running = TRUE;
  set_known_since (timeline, get_last (timeline) + 1);
  return TRUE;
}

gboolean
scoii_timeline_load (ScoiiTimeline *timeline, const guint8 *carry, gsize size, guint32 n_places)
{
  return load (timeline, carry, size,
               is_placing (timeline) ? scoii_atlas_get_n_cells (timeline->placer.atlas) : 0,
               n_places);
}

gboolean
scoii_timeline_load_former (ScoiiTimeline *timeline, const guint8 *carry, gsize size,
                            const ScoiiFormerAtlas *former)
{
  if (!load (timeline, carry, size, former->n_cells, former->n_cells))
    return FALSE;
  if (timeline->running && is_placing (timeline))
    scoii_placer_renumber (&timeline->placer, former->cells);
  scoii_stop_maker_renumber (&timeline->placer.backlog.maker, former->cells);
  return TRUE;
}

/* The last fix is up to max_gap back. Before it lie the runs that have not yet ended the stop: they
 * have fewer than SCOII_ENOUGH_FIXES fixes, or are shorter than jitter. Placing adds the steps that
 * are pending for the delay, and a contest, which has seen its hour and the warm-up, and two
 * samples before those. */
gint64
scoii_timeline_get_memory (ScoiiSettings settings)
{
  const gint64 memory = (1 + SCOII_ENOUGH_FIXES) * settings.max_gap + settings.jitter;

  if (settings.accuracy == 0)
    return memory;
  return memory + settings.delay + SCOII_HOUR + SCOII_WARM_UP + 3 * SCOII_SLOT;
}

gboolean
scoii_timeline_is_within_memory (const ScoiiTimeline *timeline, gint64 time)
{
  const ScoiiStopMaker *maker = &timeline->placer.backlog.maker;

  return !maker->stopped
         || time - maker->stop.end <= scoii_timeline_get_memory (timeline->placer.settings);
}

/* A placed fix has a located one in its cell no more than a lapse before it. Or else that one comes
 * after it, and so no later than the claim. */
ScoiiWindow
scoii_timeline_widen (ScoiiSettings settings, ScoiiWindow window)
{
  gint64 before = scoii_stop_maker_reach (settings), after = 0;

  if (settings.accuracy != 0)
    {
      before += (SCOII_LAPSE_SLOTS + 1) * SCOII_SLOT;
      after = settings.delay;
    }
  return (ScoiiWindow){ MAX (window.from - before, SCOII_TIME_MIN),
                        MIN (window.to + after, SCOII_TIME_MAX) };
}
