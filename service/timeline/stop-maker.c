/* A stop may be interrupted: time elsewhere is a debt, and coming back pays it. So the maker keeps
 * the earliest stop that may still grow, and the runs after it. When that stop owes jitter it is
 * emitted, and the runs that it did not use up are weighed again for the next. */
#include "timeline/stop-maker.h"

/* Placing has already judged that a claimed stay is real, so a short one may end a stop. */
#define CLAIMED_WEIGHT 6

void
scoii_ignore_stop (G_GNUC_UNUSED const ScoiiStop *stop, G_GNUC_UNUSED gpointer user_data)
{
}

void
scoii_stop_maker_restart (ScoiiStopMaker *maker)
{
  maker->running = maker->stopped = maker->anchored = FALSE;
  maker->runs.n = maker->front = maker->weighed = 0;
  maker->trusted_since = maker->certain_since = SCOII_TIME_MAX;
}

static gint64
weigh_open_run (const ScoiiStopMaker *maker)
{
  return MIN (maker->run_end - maker->run_begin + maker->run_extra,
              maker->run_fixes * maker->jitter / SCOII_ENOUGH_FIXES);
}

/* The stop grows to the end of the run last weighed, and uses up those before it. A run that weighs
 * all of jitter ends any stop elsewhere and pays any debt, so the past is forgotten there. */
static void
absorb (ScoiiStopMaker *maker)
{
  const ScoiiRun *run = &maker->runs.data[maker->weighed - 1];

  maker->stop.end = run->span.end;
  maker->stop.ended = run->span.ended;
  maker->anchored |= run->weight >= maker->jitter && run->span.begin >= maker->trusted_since;
  maker->front = maker->weighed;
}

/* Emits each stop whose search is over: it owes jitter, or @silence follows the closed runs. The
 * open run, if @open_weight is not 0, weighs at least that much however it goes on. */
static void
decide (ScoiiStopMaker *maker, gint64 open_weight, gboolean silence)
{
  while (maker->stopped || maker->front < maker->runs.n)
    {
      if (!maker->stopped)
        {
          maker->stopped = TRUE;
          maker->stop = maker->runs.data[maker->front].span;
          maker->owed = 0;
          maker->weighed = maker->front + 1;
          absorb (maker);
        }
      while (maker->owed < maker->jitter && maker->weighed < maker->runs.n)
        {
          const ScoiiRun *run = &maker->runs.data[maker->weighed++];

          if (run->span.cell != maker->stop.cell)
            maker->owed += run->weight;
          else if ((maker->owed = MAX (0, maker->owed - run->weight)) == 0)
            absorb (maker);
        }
      if (!silence
          && maker->owed + (maker->run_cell != maker->stop.cell ? open_weight : 0) < maker->jitter)
        break;

      maker->stopped = FALSE;
      if (maker->anchored && maker->stop.ended == SCOII_ENDED_MOVED)
        maker->certain_since = MIN (maker->certain_since, maker->stop.end);
      if (maker->stop.cell != SCOII_OUTSIDE)
        maker->emit (&maker->stop, maker->user_data);
    }

  /* Drop the runs that are used up, once they are at least half. */
  if (maker->front && maker->front * 2 >= maker->runs.n)
    {
      maker->runs.n -= maker->front;
      for (gsize i = 0; i < maker->runs.n; i++)
        maker->runs.data[i] = maker->runs.data[maker->front + i];
      maker->weighed -= MIN (maker->weighed, maker->front);
      maker->front = 0;
    }
}

static void
close_run (ScoiiStopMaker *maker, ScoiiEnding ending)
{
  *scoii_vector_push (&maker->runs) = (ScoiiRun){
    { maker->run_begin, maker->run_end, maker->run_cell, ending },
    weigh_open_run (maker),
  };
  decide (maker, 0, ending != SCOII_ENDED_MOVED);
}

void
scoii_stop_maker_add (ScoiiStopMaker *maker, guint32 cell, gint64 time, gsize n_fixes)
{
  if (!maker->running || cell != maker->run_cell)
    {
      maker->run_end = time;
      if (maker->running)
        close_run (maker, SCOII_ENDED_MOVED);
      maker->running = TRUE;
      maker->run_cell = cell;
      maker->run_begin = time;
      maker->run_extra = maker->run_fixes = 0;
    }
  maker->run_fixes = (guint32)MIN (maker->run_fixes + n_fixes, SCOII_ENOUGH_FIXES);
}

void
scoii_stop_maker_extend (ScoiiStopMaker *maker, gint64 time, gboolean claimed)
{
  gint64 extra = claimed ? MIN (time - maker->run_end, maker->jitter) * (CLAIMED_WEIGHT - 1) : 0;

  maker->run_extra = MIN (maker->run_extra + extra, maker->jitter);
  maker->run_end = time;
}

void
scoii_stop_maker_flush (ScoiiStopMaker *maker)
{
  if (maker->running)
    decide (maker, weigh_open_run (maker), FALSE);
}

void
scoii_stop_maker_finish (ScoiiStopMaker *maker, ScoiiEnding ending)
{
  if (maker->running)
    close_run (maker, ending);
  maker->running = FALSE;
}

ScoiiStop
scoii_stop_maker_peek (const ScoiiStopMaker *maker)
{
  return (ScoiiStop){
    maker->stopped ? maker->stop.begin : maker->run_begin,
    maker->run_end,
    maker->stopped ? maker->stop.cell : maker->run_cell,
    SCOII_ENDED_OPEN,
  };
}

gboolean
scoii_stop_maker_is_anchored (const ScoiiStopMaker *maker)
{
  return maker->anchored
         || (maker->running && maker->run_begin >= maker->trusted_since
             && weigh_open_run (maker) >= maker->jitter);
}

/* The stop, the closed runs and the open run follow each other without a break, so after the first
 * begin a carry needs only their lengths. */
void
scoii_stop_maker_save (const ScoiiStopMaker *maker, gint64 origin, GByteArray *carry)
{
  gsize n_spans = maker->stopped ? maker->runs.n - maker->front + 1 : 0;

  scoii_put_signed (carry, scoii_stop_maker_peek (maker).begin - origin);
  scoii_put_unsigned (carry, n_spans);
  for (gsize i = 0; i < n_spans; i++)
    {
      ScoiiRun run = i ? maker->runs.data[maker->front + i - 1] : (ScoiiRun){ maker->stop, 0 };

      scoii_put_unsigned (carry, run.span.cell);
      scoii_put_unsigned (carry, (guint64)(run.span.end - run.span.begin));
      scoii_put_unsigned (carry, (guint64)run.weight);
    }
  scoii_put_unsigned (carry, maker->run_cell);
  scoii_put_unsigned (carry, (guint64)(maker->run_end - maker->run_begin));
  scoii_put_unsigned (carry, maker->run_fixes);
}

gint64
scoii_get_later (ScoiiReader *reader, gint64 time, gint64 most)
{
  guint64 length = scoii_get_unsigned (reader);

  return scoii_reader_require (reader, length <= (guint64)(most - time)) ? time + (gint64)length
                                                                         : time;
}

void
scoii_stop_maker_load (ScoiiStopMaker *maker, gint64 origin, ScoiiReader *carry, guint32 n_cells)
{
  gint64 time = scoii_wrapping_add (origin, scoii_get_signed (carry));

  if (!scoii_reader_require (carry, scoii_window_holds (SCOII_ALL_TIME, time)))
    return;
  for (guint32 left = scoii_get_count (carry, scoii_reader_left (carry)); left > 0; left--)
    {
      ScoiiRun *run = scoii_vector_push (&maker->runs);

      run->span = (ScoiiStop){ time, 0, scoii_get_count (carry, n_cells), SCOII_ENDED_MOVED };
      run->span.end = time = scoii_get_later (carry, time, SCOII_TIME_MAX);
      run->weight = scoii_get_later (carry, 0, maker->jitter);
    }
  maker->run_cell = scoii_get_count (carry, n_cells);
  maker->run_begin = time;
  maker->run_end = scoii_get_later (carry, time, SCOII_TIME_MAX);
  maker->run_fixes = scoii_get_count (carry, SCOII_ENOUGH_FIXES);
  maker->run_extra = 0;
  if ((maker->running = !carry->failed))
    decide (maker, 0, FALSE);
}

void
scoii_stop_maker_renumber (ScoiiStopMaker *maker, const guint32 *cells)
{
  if (maker->running)
    maker->run_cell = cells[maker->run_cell];
  if (maker->stopped)
    maker->stop.cell = cells[maker->stop.cell];
  for (gsize i = maker->front; i < maker->runs.n; i++)
    maker->runs.data[i].span.cell = cells[maker->runs.data[i].span.cell];
}

/* Between two fixes of a stop lie runs that weigh less than jitter in all. Those that weigh their
 * length add less than jitter. The others weigh jitter / 3 for each fix, and add max_gap for each.
 */
gint64
scoii_stop_maker_reach (ScoiiSettings settings)
{
  gint64 share = settings.jitter / SCOII_ENOUGH_FIXES;

  if (settings.jitter == 0)
    return settings.max_gap;
  if (share == 0)
    return SCOII_TIME_MAX;
  return ((settings.jitter - 1) / share + 1) * settings.max_gap + settings.jitter;
}
