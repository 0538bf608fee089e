#include "model/timeline.h"

#include "model/bytes.h"
#include "model/limits.h"

/* With this many fixes a run may weigh all of jitter, and more makes no difference. */
#define ENOUGH_FIXES 3

void
scoii_timeline_init (ScoiiTimeline *timeline, ScoiiSettings settings, ScoiiStopFunc emit,
                     gpointer user_data)
{
  *timeline = (ScoiiTimeline){
    .max_gap = settings.max_gap, .jitter = settings.jitter, .emit = emit, .user_data = user_data
  };
  scoii_timeline_restart (timeline, SCOII_TIME_MIN);
}

void
scoii_timeline_clear (ScoiiTimeline *timeline)
{
  g_clear_pointer (&timeline->runs.data, g_free);
}

void
scoii_timeline_restart (ScoiiTimeline *timeline, gint64 time)
{
  timeline->running = timeline->stopped = timeline->anchored = FALSE;
  timeline->runs.n = timeline->front = timeline->weighed = 0;
  timeline->own_since = time;
  timeline->certain_since = SCOII_TIME_MAX;
}

static gint64
weigh_open_run (const ScoiiTimeline *timeline, gint64 end)
{
  return MIN (end - timeline->run_begin, timeline->run_fixes * timeline->jitter / ENOUGH_FIXES);
}

/* The stop grows to the end of the run last weighed, and uses up those before it. A run that weighs
 * all of jitter ends any stop elsewhere and pays any debt, so the past is forgotten there. */
static void
absorb (ScoiiTimeline *timeline)
{
  const ScoiiRun *run = &timeline->runs.data[timeline->weighed - 1];

  timeline->stop.end = run->span.end;
  timeline->stop.ended = run->span.ended;
  timeline->anchored |= run->weight >= timeline->jitter && run->span.begin >= timeline->own_since;
  timeline->front = timeline->weighed;
}

/* Emits each stop whose search is over: it owes jitter, or @silence follows the closed runs. The
 * open run, if @open_weight is not 0, weighs at least that much however it goes on. */
static void
decide (ScoiiTimeline *timeline, gint64 open_weight, gboolean silence)
{
  while (timeline->stopped || timeline->front < timeline->runs.n)
    {
      if (!timeline->stopped)
        {
          timeline->stopped = TRUE;
          timeline->stop = timeline->runs.data[timeline->front].span;
          timeline->owed = 0;
          timeline->weighed = timeline->front + 1;
          absorb (timeline);
        }
      while (timeline->owed < timeline->jitter && timeline->weighed < timeline->runs.n)
        {
          const ScoiiRun *run = &timeline->runs.data[timeline->weighed++];

          if (run->span.cell != timeline->stop.cell)
            timeline->owed += run->weight;
          else if ((timeline->owed = MAX (0, timeline->owed - run->weight)) == 0)
            absorb (timeline);
        }
      if (!silence
          && timeline->owed + (timeline->run_cell != timeline->stop.cell ? open_weight : 0)
                 < timeline->jitter)
        break;

      timeline->stopped = FALSE;
      if (timeline->anchored && timeline->stop.ended == SCOII_ENDED_MOVED)
        timeline->certain_since = MIN (timeline->certain_since, timeline->stop.end);
      if (timeline->stop.cell != SCOII_OUTSIDE)
        timeline->emit (&timeline->stop, timeline->user_data);
    }

  /* Drop the runs that are used up, once they are at least half. */
  if (timeline->front && timeline->front * 2 >= timeline->runs.n)
    {
      timeline->runs.n -= timeline->front;
      for (gsize i = 0; i < timeline->runs.n; i++)
        timeline->runs.data[i] = timeline->runs.data[timeline->front + i];
      timeline->weighed -= MIN (timeline->weighed, timeline->front);
      timeline->front = 0;
    }
}

static void
close_run (ScoiiTimeline *timeline, gint64 end, ScoiiEnding ending)
{
  *scoii_vector_push (&timeline->runs) = (ScoiiRun){
    { timeline->run_begin, end, timeline->run_cell, ending },
    weigh_open_run (timeline, end),
  };
  decide (timeline, 0, ending != SCOII_ENDED_MOVED);
}

void
scoii_timeline_finish (ScoiiTimeline *timeline, ScoiiEnding ending)
{
  if (timeline->running)
    close_run (timeline, timeline->last, ending);
  timeline->running = FALSE;
  timeline->own_since = SCOII_TIME_MIN;
}

static void
open_run (ScoiiTimeline *timeline, const ScoiiFix *fix)
{
  if (timeline->running && fix->time - timeline->last <= timeline->max_gap)
    close_run (timeline, fix->time, SCOII_ENDED_MOVED);
  else
    {
      if (timeline->running)
        scoii_timeline_finish (timeline, SCOII_ENDED_LOST);
      if (fix->time - timeline->own_since >= timeline->max_gap)
        timeline->certain_since = MIN (timeline->certain_since, fix->time);
    }
  timeline->running = TRUE;
  timeline->run_cell = fix->cell;
  timeline->run_begin = timeline->last = fix->time;
  timeline->run_fixes = 0;
}

void
scoii_timeline_feed (ScoiiTimeline *timeline, const ScoiiFix *fixes, gsize n_fixes)
{
  const gint64 max_gap = timeline->max_gap;

  for (gsize i = 0; i < n_fixes;)
    {
      gsize start = i;
      guint32 cell = fixes[i].cell;

      if (!timeline->running || cell != timeline->run_cell
          || fixes[i].time - timeline->last > max_gap)
        open_run (timeline, &fixes[i]);
      for (i++; i < n_fixes && fixes[i].cell == cell; i++)
        if (fixes[i].time - fixes[i - 1].time > max_gap)
          break;
      timeline->last = fixes[i - 1].time;
      timeline->run_fixes = (guint32)MIN (timeline->run_fixes + i - start, ENOUGH_FIXES);
    }
  if (timeline->running)
    decide (timeline, weigh_open_run (timeline, timeline->last), FALSE);
}

gboolean
scoii_timeline_peek (const ScoiiTimeline *timeline, ScoiiStop *stop)
{
  *stop = (ScoiiStop){
    timeline->stopped ? timeline->stop.begin : timeline->run_begin,
    timeline->last,
    timeline->stopped ? timeline->stop.cell : timeline->run_cell,
    SCOII_ENDED_OPEN,
  };
  return timeline->running;
}

gint64
scoii_timeline_get_certain_since (const ScoiiTimeline *timeline)
{
  return timeline->certain_since;
}

/* The stop, the closed runs and the open run follow each other without a break, so after the first
 * begin a carry needs only their lengths. */
void
scoii_timeline_save (const ScoiiTimeline *timeline, GByteArray *carry)
{
  gsize n_runs = timeline->runs.n - timeline->front;
  guint start = carry->len;
  ScoiiStop stop;
  guint8 *out;

  if (!scoii_timeline_peek (timeline, &stop))
    return;
  g_byte_array_set_size (carry, start + 30 * ((guint)n_runs + 3));
  out = scoii_varint_write (carry->data + start, scoii_zigzag (stop.begin));
  out = scoii_varint_write (out, timeline->stopped ? n_runs + 1 : 0);
  for (gsize i = 0; timeline->stopped && i <= n_runs; i++)
    {
      ScoiiRun run
          = i ? timeline->runs.data[timeline->front + i - 1] : (ScoiiRun){ timeline->stop, 0 };

      out = scoii_varint_write (out, run.span.cell);
      out = scoii_varint_write (out, (guint64)(run.span.end - run.span.begin));
      out = scoii_varint_write (out, (guint64)run.weight);
    }
  out = scoii_varint_write (out, timeline->run_cell);
  out = scoii_varint_write (out, (guint64)(timeline->last - timeline->run_begin));
  out = scoii_varint_write (out, timeline->run_fixes);
  g_byte_array_set_size (carry, (guint)(out - carry->data));
}

static gint64
get_later (ScoiiReader *reader, gint64 time, gint64 most)
{
  guint64 length = scoii_get_unsigned (reader);

  return scoii_reader_require (reader, length <= (guint64)(most - time)) ? time + (gint64)length
                                                                         : time;
}

gboolean
scoii_timeline_load (ScoiiTimeline *timeline, const guint8 *carry, gsize size, guint32 n_cells)
{
  ScoiiReader reader = scoii_reader_of (carry, size);
  gint64 time = scoii_get_signed (&reader);

  scoii_timeline_restart (timeline, SCOII_TIME_MIN);
  if (time < SCOII_TIME_MIN || time > SCOII_TIME_MAX)
    return FALSE;
  for (guint32 left = scoii_get_count (&reader, size); left > 0; left--)
    {
      ScoiiRun *run = scoii_vector_push (&timeline->runs);

      run->span = (ScoiiStop){ time, 0, scoii_get_count (&reader, n_cells), SCOII_ENDED_MOVED };
      run->span.end = time = get_later (&reader, time, SCOII_TIME_MAX);
      run->weight = get_later (&reader, 0, timeline->jitter);
    }
  timeline->run_cell = scoii_get_count (&reader, n_cells);
  timeline->run_begin = time;
  timeline->last = get_later (&reader, time, SCOII_TIME_MAX);
  timeline->run_fixes = scoii_get_count (&reader, ENOUGH_FIXES);
  if (reader.failed)
    {
      scoii_timeline_restart (timeline, SCOII_TIME_MIN);
      return size == 0;
    }
  timeline->running = TRUE;
  timeline->own_since = timeline->last + 1;
  decide (timeline, 0, FALSE);
  return TRUE;
}

/* Between two fixes of a stop lie runs that weigh less than jitter in all. Those that weigh their
 * length add less than jitter. The others weigh jitter / 3 for each fix, and add max_gap for each.
 */
gint64
scoii_timeline_reach (ScoiiSettings settings)
{
  gint64 share = settings.jitter / ENOUGH_FIXES;

  if (settings.jitter == 0)
    return settings.max_gap;
  if (share == 0)
    return SCOII_TIME_MAX;
  return ((settings.jitter - 1) / share + 1) * settings.max_gap + settings.jitter;
}
