#include "timeline/placer.h"

/* A claim reaches back to a whole multiple of this part of the delay. A carry can then hold the
 * pending steps between two such times as one. */
#define DELAY_PARTS 5
/* That are played for the whereabouts of a step's fixes. Quicker feeds would be slow to fold. */
#define MOST_ROUNDS 10

/* Divides, rounding down. Times before 1970 are negative. */
static gint64
count_periods (gint64 time, gint64 period)
{
  return (time - (time < 0 ? period - 1 : 0)) / period;
}

static gint64
get_part (const ScoiiBacklog *backlog)
{
  return MAX (backlog->delay / DELAY_PARTS, 1);
}

static gboolean
is_exact (const ScoiiPlacer *placer)
{
  return scoii_contest_get_error (&placer->contests[0], &placer->step) == 0;
}

static guint32
get_group (const ScoiiPlacer *placer, guint32 cell)
{
  return placer->groups ? placer->groups[cell] : cell;
}

/* Returns: how many pending steps, from the latest back, a candidate with @since would claim. */
static gsize
count_since (const ScoiiPlacer *placer, const ScoiiBacklog *backlog, guint32 since)
{
  return MIN (placer->step.number - since, backlog->pending.n - backlog->front);
}

/* Gives the stop maker the pending steps but the last @n_kept, and any before @horizon too. */
static void
release (const ScoiiPlacer *placer, ScoiiBacklog *backlog, gsize n_kept, gint64 horizon)
{
  const ScoiiPendingStep *steps = backlog->pending.data;
  const gsize n = backlog->pending.n;
  gsize i = backlog->front;

  for (; i < n && (i + n_kept < n || steps[i].time < horizon); i++)
    {
      scoii_stop_maker_add (&backlog->maker, get_group (placer, steps[i].cell), steps[i].time,
                            steps[i].n_fixes);
      scoii_stop_maker_extend (
          &backlog->maker, i + 1 < n ? steps[i + 1].time : placer->step.fix.time, steps[i].claimed);
    }
  backlog->front = i;
  if (i > 0 && i >= 4 * (n - i))
    {
      memmove (backlog->pending.data, steps + i, (n - i) * sizeof *steps);
      backlog->pending.n -= i;
      backlog->front = 0;
    }
}

/* Releases the steps that no room can claim any more, now that another has opened. */
static void
release_settled (const ScoiiPlacer *placer, ScoiiBacklog *backlog)
{
  gint64 horizon = placer->step.fix.time - backlog->delay;
  gsize n_kept = !is_exact (placer); /* a room that enters now may claim the step before */

  for (int c = 0; c <= placer->warming && !is_exact (placer); c++)
    for (guint32 i = 0; i < placer->contests[c].n_candidates; i++)
      n_kept = MAX (n_kept, count_since (placer, backlog, placer->contests[c].candidates[i].since));
  if (n_kept > 0)
    horizon = (count_periods (horizon - 1, get_part (backlog)) + 1) * get_part (backlog);
  release (placer, backlog, n_kept, horizon);
}

static ScoiiVerdict
weigh (const ScoiiPlacer *placer, ScoiiContest *contest, const ScoiiFix *next, ScoiiProbes *probes)
{
  ScoiiTrackStep step = placer->step;

  if (scoii_contest_get_error (contest, &step) == 0)
    {
      scoii_contest_dismiss (contest);
      return (ScoiiVerdict){ step.fix.cell, SCOII_OUTSIDE, 0 };
    }
  step.end = next ? next->time : step.end;
  step.next = next ? (ScoiiPoint){ next->x, next->y } : step.last;
  step.samples = placer->n_samples == 2 ? placer->samples : NULL;
  return scoii_contest_weigh (contest, placer->atlas, placer->settings.inside_bias, &step, !next,
                              probes);
}

/* Makes the open step pending, which has just been weighed and lasts until @end. An exact step is
 * not: the stop maker had its fixes as they came. */
static inline void
add_step (const ScoiiPlacer *placer, ScoiiBacklog *backlog, ScoiiVerdict verdict, gint64 end)
{
  if (is_exact (placer))
    scoii_stop_maker_extend (&backlog->maker, end, FALSE);
  else
    *scoii_vector_push (&backlog->pending)
        = (ScoiiPendingStep){ placer->step.fix.time, verdict.cell, (guint8)placer->n_fixes, FALSE };
  for (gsize n = verdict.room ? count_since (placer, backlog, verdict.since) : 0; n > 0; n--)
    {
      backlog->pending.data[backlog->pending.n - n].cell = verdict.room;
      backlog->pending.data[backlog->pending.n - n].claimed = TRUE;
    }
}

/* Weighs the open step, which lasts until the (nullable) @next fix. */
static void
close_step (ScoiiPlacer *placer, const ScoiiFix *next)
{
  ScoiiTrackStep *step = &placer->step;
  ScoiiProbes probes = { 0 };
  ScoiiVerdict verdict = weigh (placer, &placer->contests[0], next, &probes);

  if (placer->warming)
    weigh (placer, &placer->contests[1], next, &probes);
  step->number++;
  add_step (placer, &placer->backlog, verdict, next ? next->time : step->end);
  if (placer->whereabouts && next)
    add_step (placer, &placer->whereabouts->backlog, verdict, next->time);
  if (placer->sampled)
    {
      placer->samples[0] = placer->samples[1];
      placer->samples[1] = step->fix;
      placer->n_samples = MIN (placer->n_samples + 1, 2);
      placer->n_known += placer->n_known < 2 && step->fix.time - SCOII_SLOT >= placer->known_since;
    }
}

/* Changes to the contests for a step at @time, which follows one at @before. A contest that begins
 * when the samples are known owes nothing to the unknown past. */
static void
turn_contests (ScoiiPlacer *placer, gint64 before, gint64 time)
{
  const gint64 hour = count_periods (time, SCOII_HOUR);
  const gint64 hours_on = hour - count_periods (before, SCOII_HOUR);

  if (hours_on > 0)
    {
      gboolean warm = placer->warming && hours_on == 1;

      placer->contests[0] = warm ? placer->contests[1] : (ScoiiContest){ 0 };
      placer->warming = FALSE;
      if (warm ? placer->warming_known : placer->n_known == 2)
        placer->backlog.maker.trusted_since = MIN (placer->backlog.maker.trusted_since, time);
    }
  if (!placer->warming && time >= (hour + 1) * SCOII_HOUR - SCOII_WARM_UP)
    {
      placer->contests[1] = (ScoiiContest){ 0 };
      placer->warming = TRUE;
      placer->warming_known = placer->n_known == 2;
    }
}

static void
open_step (ScoiiPlacer *placer, const ScoiiFix *fix, gboolean first)
{
  ScoiiTrackStep *step = &placer->step;
  const guint32 stated
      = placer->settings.accuracy == SCOII_ACCURACY_AUTO ? 0 : (guint32)placer->settings.accuracy;
  const guint32 slot = (guint32)count_periods (fix->time, SCOII_SLOT);

  if ((placer->sampled = first || slot != step->slot))
    turn_contests (placer, first ? fix->time : step->fix.time, fix->time);
  step->fix = (ScoiiSample){ fix->time, { fix->x, fix->y }, fix->cell };
  step->floor = scoii_locator_get_plan_floor (placer->locator, fix);
  step->accuracy = fix->accuracy ? fix->accuracy : stated;
  step->slot = slot;
  step->end = fix->time;
  placer->n_fixes = 0;

  if (placer->sampled && placer->n_samples == 2 && !stated)
    {
      ScoiiScatter scatter
          = scoii_scatter_measure (scoii_atlas_get_coordinates (placer->atlas), &placer->samples[0],
                                   &placer->samples[1], &step->fix);

      for (int c = 0; c <= placer->warming; c++)
        {
          scoii_estimate_add (&placer->contests[c].estimate, scatter);
          placer->contests[c].error = scoii_estimate_get_error (&placer->contests[c].estimate);
        }
    }
  release_settled (placer, &placer->backlog);
  if (placer->whereabouts)
    {
      release_settled (placer, &placer->whereabouts->backlog);
      scoii_whereabouts_note_head (placer->whereabouts, fix->time);
    }
}

void
scoii_placer_begin (ScoiiPlacer *placer, const ScoiiFix *first, gint64 known_since)
{
  placer->n_samples = placer->n_known = 0;
  placer->backlog.pending.n = placer->backlog.front = 0;
  placer->contests[0] = (ScoiiContest){ 0 };
  placer->warming = FALSE;
  placer->known_since = known_since;
  open_step (placer, first, TRUE);
}

/* Notes the cell that each of the open step's latest @fixes would get if the track ended there. */
static void
note_whereabouts (ScoiiPlacer *placer, const ScoiiFix *fixes, gsize n_fixes)
{
  ScoiiWhereabouts *whereabouts = placer->whereabouts;
  ScoiiTrackStep *step = &placer->step;
  guint32 cell = step->fix.cell;
  gsize n_sure = n_fixes;

  if (is_exact (placer))
    scoii_whereabouts_add_run (whereabouts, cell, fixes, n_fixes);
  else
    n_sure = scoii_contest_foresee (&placer->contests[0], placer->atlas,
                                    placer->settings.inside_bias, step, fixes, n_fixes, &cell);
  scoii_whereabouts_note_placed (whereabouts, cell, fixes, n_sure);
  if (n_fixes - n_sure > MOST_ROUNDS)
    scoii_whereabouts_note_placed (whereabouts, SCOII_UNKNOWN_CELL, fixes + n_sure, 1);
  else
    for (const ScoiiFix *fix = fixes + n_sure; fix < fixes + n_fixes; fix++)
      {
        step->end = fix->time;
        step->last = (ScoiiPoint){ fix->x, fix->y };
        scoii_whereabouts_note_placed (whereabouts, scoii_placer_get_cell (placer), fix, 1);
      }
}

gsize
scoii_placer_feed (ScoiiPlacer *placer, const ScoiiFix *fixes, gsize n_fixes)
{
  const gint64 max_gap = placer->settings.max_gap;
  ScoiiTrackStep *step = &placer->step;
  gsize i = 0;

  while (TRUE)
    {
      const gint64 slot_end = (count_periods (step->fix.time, SCOII_SLOT) + 1) * SCOII_SLOT;
      /* The later contest decides, or its steps would depend on what the earlier remembers. */
      const ScoiiContest *latest = &placer->contests[placer->warming];
      const gboolean coarse = scoii_contest_get_error (latest, step) >= SCOII_COARSE_ERROR;
      const gsize start = i;
      gint64 last = step->end;

      for (; i < n_fixes && (coarse || fixes[i].cell == step->fix.cell) && fixes[i].time < slot_end
             && fixes[i].time - last <= max_gap;
           i++)
        last = fixes[i].time;
      step->end = last;
      if (i > start)
        step->last = (ScoiiPoint){ fixes[i - 1].x, fixes[i - 1].y };
      if (!is_exact (placer))
        placer->n_fixes = (guint32)MIN (placer->n_fixes + i - start, SCOII_ENOUGH_FIXES);
      else
        {
          scoii_stop_maker_add (&placer->backlog.maker, get_group (placer, step->fix.cell),
                                step->fix.time, i - start);
          scoii_stop_maker_extend (&placer->backlog.maker, last, FALSE);
        }
      if (placer->whereabouts && i > start)
        note_whereabouts (placer, fixes + start, i - start);
      if (i == n_fixes || fixes[i].time - last > max_gap)
        return i;
      close_step (placer, &fixes[i]);
      open_step (placer, &fixes[i], FALSE);
    }
}

void
scoii_placer_end (ScoiiPlacer *placer)
{
  close_step (placer, NULL);
  placer->step.fix.time = placer->step.end;
  release (placer, &placer->backlog, 0, SCOII_TIME_MAX);
}

guint32
scoii_placer_get_cell (const ScoiiPlacer *placer)
{
  ScoiiContest contest = placer->contests[0];
  ScoiiVerdict verdict = weigh (placer, &contest, NULL, &(ScoiiProbes){ 0 });

  return get_group (placer, verdict.room ? verdict.room : verdict.cell);
}

gint64
scoii_placer_get_pending_since (const ScoiiPlacer *placer)
{
  return placer->backlog.front < placer->backlog.pending.n
             ? placer->backlog.pending.data[placer->backlog.front].time
             : placer->step.fix.time;
}

/* Returns: whether the @back-th pending step from the latest, which is not the earliest, could
 * ever fare differently from the one before it. */
static gboolean
stands_apart (const ScoiiPlacer *placer, gsize back)
{
  const ScoiiPendingStep *step = &placer->backlog.pending.data[placer->backlog.pending.n - back];

  for (int c = 0; c <= placer->warming; c++)
    for (guint32 i = 0; i < placer->contests[c].n_candidates; i++)
      if (count_since (placer, &placer->backlog, placer->contests[c].candidates[i].since) == back)
        return TRUE;
  return back == 1 || step->cell != step[-1].cell || step->claimed != step[-1].claimed
         || count_periods (step->time, get_part (&placer->backlog))
                != count_periods (step[-1].time, get_part (&placer->backlog));
}

/* Writes the pending steps from the latest back, those that go together as one, and then how many
 * of these each candidate would claim. */
static void
save_pending (const ScoiiPlacer *placer, GByteArray *carry)
{
  const gsize n = placer->backlog.pending.n - placer->backlog.front;
  guint32 claims[2][SCOII_MOST_CANDIDATES] = { { 0 } }, n_fixes = 0;
  gint64 time = placer->step.fix.time;

  for (gsize back = 1; back <= n; back++)
    {
      const ScoiiPendingStep *step
          = &placer->backlog.pending.data[placer->backlog.pending.n - back];

      n_fixes = MIN (n_fixes + step->n_fixes, SCOII_ENOUGH_FIXES);
      if (back < n && !stands_apart (placer, back))
        continue;
      scoii_put_unsigned (carry,
                          (guint64)(time - step->time) << 3 | (step->claimed ? 4U : 0U) | n_fixes);
      scoii_put_unsigned (carry, step->cell);
      time = step->time;
      n_fixes = 0;
      for (int c = 0; c <= placer->warming; c++)
        for (guint32 i = 0; i < placer->contests[c].n_candidates; i++)
          claims[c][i]
              += count_since (placer, &placer->backlog, placer->contests[c].candidates[i].since)
                 >= back;
    }
  scoii_put_unsigned (carry, 0);
  for (int c = 0; c <= placer->warming; c++)
    for (guint32 i = 0; i < placer->contests[c].n_candidates; i++)
      scoii_put_unsigned (carry, claims[c][i]);
}

static void
load_pending (ScoiiPlacer *placer, ScoiiReader *carry, guint32 n_cells)
{
  gint64 time = placer->step.fix.time;

  placer->backlog.pending.n = placer->backlog.front = 0;
  for (guint64 word; (word = scoii_get_unsigned (carry)) != 0;)
    if (scoii_reader_require (
            carry, word >> 3 <= (guint64)(time - placer->step.fix.time + placer->settings.delay)))
      *scoii_vector_push (&placer->backlog.pending)
          = (ScoiiPendingStep){ time -= (gint64)(word >> 3), scoii_get_count (carry, n_cells),
                                word & 3, word >> 2 & 1 };
  for (gsize i = 0, k = placer->backlog.pending.n; i + 1 < k--; i++)
    {
      ScoiiPendingStep later = placer->backlog.pending.data[i];

      placer->backlog.pending.data[i] = placer->backlog.pending.data[k];
      placer->backlog.pending.data[k] = later;
    }
  for (int c = 0; c <= placer->warming; c++)
    for (guint32 i = 0; i < placer->contests[c].n_candidates; i++)
      placer->contests[c].candidates[i].since
          = placer->step.number - scoii_get_count (carry, placer->backlog.pending.n);
}

/* Writes how @sample differs from one that is @near it, which takes few bytes. */
static void
save_sample (const ScoiiSample *sample, const ScoiiSample *near, GByteArray *carry)
{
  scoii_put_signed (carry, near->time - sample->time);
  scoii_put_signed (carry, (gint64)sample->point.x - near->point.x);
  scoii_put_signed (carry, (gint64)sample->point.y - near->point.y);
  scoii_put_signed (carry, (gint64)sample->cell - near->cell);
}

static ScoiiSample
load_sample (const ScoiiSample *near, ScoiiReader *carry, ScoiiBox extent, guint32 n_cells)
{
  gint64 time = (gint64)((guint64)near->time - (guint64)scoii_get_signed (carry));
  gint32 x = (gint32)scoii_wrapping_add (near->point.x, scoii_get_signed (carry));
  gint32 y = (gint32)scoii_wrapping_add (near->point.y, scoii_get_signed (carry));
  guint32 cell = (guint32)scoii_wrapping_add (near->cell, scoii_get_signed (carry));

  if (!scoii_reader_require (carry, time >= SCOII_EARLIEST_TIME && time <= SCOII_TIME_MAX / 1000
                                        && scoii_box_holds (extent, x, y) && cell <= n_cells))
    return *near;
  return (ScoiiSample){ time, { x, y }, cell };
}

void
scoii_placer_save (const ScoiiPlacer *given, GByteArray *carry)
{
  ScoiiPlacer sorted = *given, *placer = &sorted;
  const ScoiiTrackStep *step = &placer->step;

  for (int c = 0; c <= placer->warming; c++)
    scoii_contest_sort (&placer->contests[c]);
  scoii_put_unsigned (carry, placer->n_samples << 4 | placer->n_fixes << 2
                                 | (guint32)placer->sampled << 1 | (guint32)placer->warming);
  save_sample (&step->fix, &(ScoiiSample){ 0 }, carry);
  scoii_put_unsigned (carry, step->floor);
  scoii_put_unsigned (carry, step->accuracy);
  save_sample (&(ScoiiSample){ step->end, step->last, step->fix.cell }, &step->fix, carry);
  for (guint32 i = 0; i < placer->n_samples; i++)
    save_sample (&placer->samples[1 - i], i ? &placer->samples[1] : &step->fix, carry);
  for (int c = 0; c <= placer->warming; c++)
    scoii_contest_save (&placer->contests[c], step, carry);
  save_pending (placer, carry);
}

void
scoii_placer_load (ScoiiPlacer *placer, ScoiiReader *carry, guint32 n_cells)
{
  const ScoiiBox extent = scoii_geo_extent (scoii_atlas_get_coordinates (placer->atlas));
  const guint32 flags = scoii_get_count (carry, (3 << 4) - 1);
  ScoiiTrackStep *step = &placer->step;

  placer->n_samples = flags >> 4;
  placer->n_fixes = flags >> 2 & 3;
  placer->sampled = (flags & 2) != 0;
  placer->warming = (flags & 1) != 0;
  step->fix = load_sample (&(ScoiiSample){ 0 }, carry, extent, n_cells);
  step->slot = (guint32)count_periods (step->fix.time, SCOII_SLOT);
  step->floor = scoii_get_count (carry, G_MAXUINT32);
  step->accuracy = scoii_get_count (carry, SCOII_MAX_ACCURACY);

  ScoiiSample last = load_sample (&step->fix, carry, extent, n_cells);

  step->end = last.time;
  step->last = last.point;
  scoii_reader_require (carry, last.time >= step->fix.time);
  for (guint32 i = 0; i < placer->n_samples; i++)
    {
      const ScoiiSample *later = i ? &placer->samples[1] : &step->fix;

      placer->samples[1 - i] = load_sample (later, carry, extent, n_cells);
      scoii_reader_require (carry, placer->samples[1 - i].time <= later->time);
    }
  for (int c = 0; c <= placer->warming; c++)
    scoii_contest_load (&placer->contests[c], step, carry, n_cells);
  load_pending (placer, carry, n_cells);

  placer->known_since = step->end + 1;
  placer->n_known = 0;
  placer->warming_known = FALSE;
}

void
scoii_placer_renumber (ScoiiPlacer *placer, const guint32 *cells)
{
  placer->step.fix.cell = cells[placer->step.fix.cell];
  for (guint32 i = 0; i < placer->n_samples; i++)
    placer->samples[1 - i].cell = cells[placer->samples[1 - i].cell];
  for (gsize i = placer->backlog.front; i < placer->backlog.pending.n; i++)
    placer->backlog.pending.data[i].cell = cells[placer->backlog.pending.data[i].cell];
  for (ScoiiContest *contest = placer->contests; contest <= &placer->contests[placer->warming];
       contest++)
    {
      contest->holder = cells[contest->holder];
      if (contest->has_passed)
        contest->passage = cells[contest->passage];
      for (guint32 i = 0; i < contest->n_candidates; i++)
        contest->candidates[i].cell = cells[contest->candidates[i].cell];
    }
}
