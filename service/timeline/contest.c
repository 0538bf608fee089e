/* docs/definitions.md states the rule, and docs/performance.md how its constants were chosen. Most
 * go by the blur: how far from a fix, in centimetres, the object may well have been. Fits and
 * factors are percentages. */
#include "timeline/contest.h"

/* A large error is itself a way of looking around, so the blur need not follow it. */
#define BLUR_PER_ERROR 200
#define LEAST_BLUR 10
#define MOST_BLUR 300

/* The probes reach this percentage of the blur. */
#define RADIUS 150
/* Their centre is pulled this percentage of the way towards each of the latest two samples, and
 * towards each end of the step's time: its last fix, and the next. That averages out some error. An
 * offset counts only up to so many tenths of the blur, since a longer one is real movement. */
#define PULL_BACK 17
#define PULL_AHEAD 25
#define PULL_REACH 16

/* A small room catches few probes even when the object is in it, so each counts for more. */
#define SMALL_GAIN 600
#define SMALL_AREA 45
/* With much blur, an object in a shop has many probes in the passage, so they count for less. */
#define PASSAGE_FIT 45
#define PASSAGE_SHARP 7500
/* Outside counts for less on a floor whose passages are drawn. */
#define OUTSIDE_FIT 20
/* A still device's bias may favour the next room for minutes. So the longer a room has held the
 * object, up to so many slots, the better a rival must be. */
#define HOLD_GAIN 130
#define HOLD_SLOTS 60

/* A fix says less the longer it must speak for. Its weight nears this many milliseconds. */
#define MOST_WEIGHT 65000
/* The price of entering, in milliseconds. It is low up to a sharp blur, so that short stays count
 * where positions are good, and then rises steadily until twice that. */
#define LEAST_PRICE 7000
#define BLUR_PRICE 85000
#define SHARP_BLUR 120

#define N_PROBES SCOII_MOST_PROBES
#define MOST_ENTRANTS (SCOII_MOST_CANDIDATES + N_PROBES)

/* A cell's fit by the number of probes in it: the square root of their share. */
static const guint8 probe_fits[N_PROBES + 1] = { 0, 35, 50, 61, 71, 79, 87, 94, 100 };

/* The weighing of one step. */
typedef struct
{
  const ScoiiTrackStep *step;
  guint32 blur;
  gint32 price;
  guint32 since;   /* for a room that enters */
  guint32 passing; /* how well the step fits passing by */
  gboolean in_passage;

  ScoiiContender entrants[MOST_ENTRANTS]; /* the candidates, and the other rooms that were probed */
  guint32 fits[MOST_ENTRANTS];
  guint32 n;
} Round;

static gboolean
is_recent (guint32 slot, const ScoiiTrackStep *step)
{
  return step->slot - slot <= SCOII_LAPSE_SLOTS;
}

static inline void
pull (ScoiiOffset *centre, ScoiiOffset towards, gint64 reach, gint64 share)
{
  centre->east += CLAMP (towards.east, -reach, reach) * share;
  centre->north += CLAMP (towards.north, -reach, reach) * share;
}

/* Sets @points to the fix and a spiral around it. The spiral turns with each slot, so that a small
 * room is not always missed. */
static void
aim_probes (const Round *round, ScoiiCoordinates coordinates, ScoiiPoint *points)
{
  /* In tenths. Each is 135 degrees on from the one before, and the list is given twice. */
  static const ScoiiPoint directions[16] = { { 10, 0 },  { -7, 7 }, { 0, -10 }, { 7, 7 },
                                             { -10, 0 }, { 7, -7 }, { 0, 10 },  { -7, -7 },
                                             { 10, 0 },  { -7, 7 }, { 0, -10 }, { 7, 7 },
                                             { -10, 0 }, { 7, -7 }, { 0, 10 },  { -7, -7 } };
  const ScoiiTrackStep *step = round->step;
  const ScoiiPoint at = step->fix.point, *direction = directions + step->slot % 8;
  const ScoiiRuler ruler = scoii_ruler_at (coordinates, at.y);
  const gint64 reach = PULL_REACH * (gint64)round->blur, pitch = round->blur * RADIUS / 800;
  ScoiiOffset centre = { 0, 0 };

  for (int i = 0; step->samples && i < 2; i++)
    pull (&centre, scoii_ruler_measure (ruler, at, step->samples[i].point), reach, PULL_BACK);
  pull (&centre, scoii_ruler_measure (ruler, at, step->last), reach, PULL_AHEAD);
  pull (&centre, scoii_ruler_measure (ruler, at, step->next), reach, PULL_AHEAD);
  centre = (ScoiiOffset){ centre.east / 100, centre.north / 100 };
  points[0] = at;
  for (int i = 1; i < N_PROBES; i++)
    points[i] = scoii_ruler_move (ruler, at,
                                  (ScoiiOffset){ centre.east + pitch * (i + 1) * direction[i].x,
                                                 centre.north + pitch * (i + 1) * direction[i].y });
}

static guint32
fit_room (guint32 blur, guint32 size, guint32 n_probes)
{
  const guint32 square = blur * blur / 100;

  return probe_fits[n_probes] * (100 + SMALL_GAIN * square / (square + SMALL_AREA * size)) / 100;
}

/* @fit is what the probes alone give. */
static guint32
fit_passing (guint32 blur, guint32 fit, gint64 inside_bias)
{
  return fit * (PASSAGE_FIT + PASSAGE_SHARP / (100 + blur)) * (guint32)(125 - inside_bias)
         / (guint32)(25 + inside_bias) / 100;
}

/* Enters @room, if it is not a candidate, and fits it. */
static void
enter_room (Round *round, guint32 room, guint32 size, guint32 n_probes, gboolean located)
{
  const ScoiiTrackStep *step = round->step;
  guint32 at = round->n;

  for (guint32 i = 0; i < SCOII_MOST_CANDIDATES; i++)
    at = round->entrants[i].cell == room ? i : at;
  round->entrants[round->n]
      = (ScoiiContender){ room, round->price, round->since, step->slot - SCOII_LAPSE_SLOTS - 1 };
  round->n += at == round->n;
  round->fits[at] = fit_room (round->blur, size, n_probes);
  if (located)
    round->entrants[at].seen = step->slot;
}

/* Finds the cells under the probes, and fits each. It needs no table but the locator's. */
static void
probe (Round *round, const ScoiiAtlas *atlas, gint64 inside_bias, ScoiiProbes *probes)
{
  static const guint32 marks[N_PROBES] = { 0x101, 0x102, 0x104, 0x108, 0x110, 0x120, 0x140, 0x180 };
  const ScoiiFloorMap map = scoii_atlas_get_map (atlas, round->step->fix.time, round->step->floor);
  const guint32 *values = probes->values;
  guint32 n_passages = 0, n_outside = 0;

  if (probes->blur != round->blur)
    {
      ScoiiPoint points[N_PROBES];

      aim_probes (round, scoii_atlas_get_coordinates (atlas), points);
      scoii_grid_find_all (map.grid, points, N_PROBES, probes->values);
      probes->blur = round->blur;
    }
  round->in_passage = map.traits[values[0]].passage != SCOII_PASSAGE_NO;
  for (guint32 left = 0xff; left != 0;)
    {
      const guint32 value = values[__builtin_ctz (left)];
      guint32 alike = 0; /* a bit for each probe in this cell, and their number above those */

      /* As a loop it becomes vector instructions, which it would not if it were unrolled. */
#pragma GCC unroll 1
      for (int i = 0; i < N_PROBES; i++)
        alike += marks[i] & -(guint32)(values[i] == value);
      left &= ~alike;
      if (!map.traits[value].passage)
        enter_room (round, map.cells[value], map.traits[value].size, alike >> 8, (alike & 1) != 0);
      else
        *(value ? &n_passages : &n_outside) += alike >> 8;
    }
  round->passing
      = fit_passing (round->blur,
                     MAX (probe_fits[n_passages],
                          probe_fits[n_outside] * (map.has_passages ? OUTSIDE_FIT : 100U) / 100),
                     inside_bias);
}

static guint64
rank (const ScoiiContender *candidate)
{
  return (guint64)((guint32)candidate->debt + (1U << 31)) << 32 | candidate->cell;
}

/* Keeps the best of the entrants. One that owes the price might as well enter anew. */
static void
keep_best (ScoiiContest *contest, Round *round, gint32 surplus)
{
  ScoiiContender *entrants = round->entrants;
  gboolean holds = FALSE;
  guint32 n = 0;

  for (guint32 i = 0; i < round->n; i++)
    {
      entrants[n] = entrants[i];
      n += (entrants[n].debt += surplus) < round->price;
    }
  for (; n > SCOII_MOST_CANDIDATES; n--)
    {
      guint32 worst = 0;

      for (guint32 i = 1; i < n; i++)
        worst = rank (&entrants[i]) > rank (&entrants[worst]) ? i : worst;
      entrants[worst] = entrants[n - 1];
    }
  for (guint32 i = 0; i < SCOII_MOST_CANDIDATES; i++)
    {
      contest->candidates[i] = entrants[i];
      contest->candidates[i].cell &= -(guint32)(i < n);
      holds |= contest->candidates[i].cell == contest->holder;
    }
  contest->n_candidates = n;
  contest->holder = holds ? contest->holder : SCOII_OUTSIDE;
}

void
scoii_contest_dismiss (ScoiiContest *contest)
{
  memset (contest->candidates, 0, sizeof contest->candidates);
  contest->n_candidates = 0;
  contest->holder = SCOII_OUTSIDE;
}

/* Returns: the percentage of its fit that the holder gets. */
static guint32
get_hold (const ScoiiContest *contest, const ScoiiTrackStep *step)
{
  return 100 + HOLD_GAIN * MIN (step->slot - contest->held_since, HOLD_SLOTS) / HOLD_SLOTS;
}

/* Charges each entrant for the step. The holder is let off a debt below @forgiven.
 * Returns: (nullable): the entrant that claims the step. */
static ScoiiContender *
charge (Round *round, const ScoiiContest *contest, gint32 forgiven)
{
  const ScoiiTrackStep *step = round->step;
  const gint64 length = MIN (step->end - step->fix.time, SCOII_HOUR);
  const gint32 weight = (gint32)(length * MOST_WEIGHT / (length + MOST_WEIGHT));
  const guint32 hold = get_hold (contest, step);
  guint64 least = rank (&(ScoiiContender){ .debt = 1 });
  ScoiiContender *best = NULL;

  for (guint32 i = 0; i < round->n; i++)
    {
      ScoiiContender *entrant = &round->entrants[i];
      gboolean holds = entrant->cell == contest->holder;
      guint32 fit = round->fits[i] * (holds ? hold : 100) / 100;
      gint32 debt = entrant->debt + weight * ((gint32)round->passing - (gint32)fit) / 100;

      if (G_UNLIKELY (forgiven) && holds && debt < forgiven)
        debt = MIN (debt, 0);
      entrant->debt = MAX (debt, is_recent (entrant->seen, step) ? G_MININT32 : 1);
      best = rank (entrant) < least ? entrant : best;
      least = MIN (least, rank (entrant));
    }
  return best;
}

static guint32
get_blur (const ScoiiContest *contest, const ScoiiTrackStep *step)
{
  const guint32 error = scoii_contest_get_error (contest, step);

  return CLAMP (error * BLUR_PER_ERROR / 100, LEAST_BLUR, MOST_BLUR);
}

static gint32
get_price (guint32 blur)
{
  return LEAST_PRICE + BLUR_PRICE * CLAMP ((gint32)blur - SHARP_BLUR, 0, SHARP_BLUR) / SHARP_BLUR;
}

static gboolean
has_recent_passage (const ScoiiContest *contest, const ScoiiTrackStep *step)
{
  return contest->has_passed && is_recent (contest->passed, step);
}

static ScoiiVerdict
play_round (ScoiiContest *contest, const ScoiiAtlas *atlas, gint64 inside_bias,
            const ScoiiTrackStep *step, gboolean last, ScoiiProbes *probes)
{
  const guint32 error = scoii_contest_get_error (contest, step);
  ScoiiVerdict verdict = { step->fix.cell, SCOII_OUTSIDE, 0 };
  Round round; /* clearing all of it would take longer than using it */

  round.step = step;
  round.blur = get_blur (contest, step);
  round.price = get_price (round.blur);
  /* The object was coming in while the probes still missed the room, so a room enters from the step
   * before. Not so after a sharp fix that is long past: that one really was elsewhere. */
  round.since = step->number
                - (error >= SCOII_COARSE_ERROR
                   || (step->samples && step->fix.time - step->samples[1].time <= SCOII_SLOT));
  round.n = contest->n_candidates;
  memcpy (round.entrants, contest->candidates, sizeof contest->candidates);
  memset (round.fits, 0, sizeof round.fits);
  probe (&round, atlas, inside_bias, probes);
  if (round.in_passage)
    {
      contest->has_passed = TRUE;
      contest->passage = step->fix.cell;
      contest->passed = step->slot;
    }
  else if (has_recent_passage (contest, step))
    verdict.cell = contest->passage;

  /* When the fixes end, an object that was in a room is likelier to be there still. */
  ScoiiContender *best = charge (&round, contest, last ? round.price / 2 : 0);

  if (best)
    {
      verdict.room = best->cell;
      verdict.since = best->since;
      best->since = step->number + 1;
      contest->held_since = best->cell == contest->holder ? contest->held_since : step->slot;
      contest->holder = best->cell;
    }
  keep_best (contest, &round, best ? -best->debt : 0);
  return verdict;
}

/* Many steps are where the object was known to be, with no other room in question. */
static gboolean
stays_in_room (const ScoiiContest *contest, const ScoiiTrackStep *step)
{
  return contest->n_candidates == 1 && contest->candidates[0].cell == step->fix.cell
         && contest->candidates[0].debt == 0;
}

static gboolean
stays_in_passage (const ScoiiContest *contest, const ScoiiTrackStep *step)
{
  return contest->n_candidates == 0 && contest->passage == step->fix.cell
         && has_recent_passage (contest, step);
}

ScoiiVerdict
scoii_contest_weigh (ScoiiContest *contest, const ScoiiAtlas *atlas, gint64 inside_bias,
                     const ScoiiTrackStep *step, gboolean last, ScoiiProbes *probes)
{
  ScoiiContender *only = &contest->candidates[0];
  const guint32 cell = step->fix.cell;

  if (stays_in_room (contest, step))
    {
      only->seen = step->slot;
      only->since = step->number + 1;
      return (ScoiiVerdict){ cell, cell, step->number };
    }
  if (stays_in_passage (contest, step))
    {
      contest->passed = step->slot;
      return (ScoiiVerdict){ cell, SCOII_OUTSIDE, 0 };
    }
  return play_round (contest, atlas, inside_bias, step, last, probes);
}

/* Returns: how many of the first @n of @fixes @step may end with, and a debt that moves at @rate
 * percent of its weight still move by at most @spare. */
static gsize
count_within (const ScoiiTrackStep *step, const ScoiiFix *fixes, gsize n, gint64 rate, gint64 spare)
{
  for (; n > 0; n--)
    {
      const gint64 length = fixes[n - 1].time - step->fix.time;

      if (length * MOST_WEIGHT * rate <= spare * 100 * (length + MOST_WEIGHT))
        break;
    }
  return n;
}

/* Returns: the most probes of @step that may fall in @room, which it is not located in. */
static guint32
count_probes_near (const ScoiiAtlas *atlas, const ScoiiTrackStep *step, guint32 blur, guint32 room)
{
  const gint64 reach
      = (gint64)blur * (PULL_REACH * 2 * (PULL_BACK + PULL_AHEAD) + RADIUS * 10) / 100;
  const ScoiiPoint at = step->fix.point;
  const ScoiiRuler ruler = scoii_ruler_at (scoii_atlas_get_coordinates (atlas), at.y);
  const ScoiiPoint low = scoii_ruler_move (ruler, at, (ScoiiOffset){ -reach, -reach });
  const ScoiiPoint high = scoii_ruler_move (ruler, at, (ScoiiOffset){ reach, reach });
  const gboolean wraps = low.x > high.x;

  return wraps
                 || scoii_box_meets ((ScoiiBox){ low.x, low.y, high.x, high.y },
                                     scoii_atlas_get_box (atlas, room))
             ? N_PROBES - 1
             : 0;
}

/* Wherever the other probes fall, a short step moves each debt only so far. A room that was not
 * seen recently cannot claim, and of those that enter, only the one that the step is in is seen. */
gsize
scoii_contest_foresee (const ScoiiContest *contest, const ScoiiAtlas *atlas, gint64 inside_bias,
                       const ScoiiTrackStep *step, const ScoiiFix *fixes, gsize n, guint32 *cell)
{
  *cell = step->fix.cell;
  if (stays_in_room (contest, step) || stays_in_passage (contest, step))
    return n;

  const guint32 blur = get_blur (contest, step);
  const gint32 price = get_price (blur);
  const ScoiiCellTraits here = scoii_atlas_get_traits (atlas, step->fix.cell, step->fix.time);
  gboolean enters = !here.passage;

  if (!here.passage && has_recent_passage (contest, step))
    *cell = contest->passage;
  for (guint32 i = 0; i < contest->n_candidates; i++)
    {
      const ScoiiContender *room = &contest->candidates[i];
      const gboolean located = !here.passage && room->cell == step->fix.cell;
      const gboolean holds = room->cell == contest->holder;
      const gint32 spare = room->debt - (holds ? price / 2 : 1);

      enters &= !located;
      if (!located && !is_recent (room->seen, step))
        continue;
      if (holds && spare < 0)
        {
          *cell = room->cell;
          n = count_within (step, fixes, n, fit_passing (blur, 100, inside_bias), -spare - 1);
          continue;
        }

      const guint32 size = scoii_atlas_get_traits (atlas, room->cell, step->fix.time).size;
      const guint32 n_probes
          = located ? N_PROBES : count_probes_near (atlas, step, blur, room->cell);
      n = count_within (
          step, fixes, n,
          fit_room (blur, size, n_probes) * (holds ? get_hold (contest, step) : 100) / 100, spare);
    }
  return enters ? count_within (step, fixes, n, fit_room (blur, here.size, N_PROBES), price - 1)
                : n;
}

static int
compare_cells (const void *a, const void *b)
{
  guint32 left = ((const ScoiiContender *)a)->cell, right = ((const ScoiiContender *)b)->cell;

  return (left > right) - (left < right);
}

void
scoii_contest_sort (ScoiiContest *contest)
{
  qsort (contest->candidates, contest->n_candidates, sizeof *contest->candidates, compare_cells);
}

/* Every slot beyond @most ago has the same effect, and so is written alike. */
static void
put_slot (GByteArray *carry, const ScoiiTrackStep *step, guint32 slot, guint32 most)
{
  scoii_put_unsigned (carry, MIN (step->slot - slot, most));
}

void
scoii_contest_save (const ScoiiContest *contest, const ScoiiTrackStep *step, GByteArray *carry)
{
  gboolean has_passed = has_recent_passage (contest, step);

  scoii_estimate_save (&contest->estimate, carry);
  scoii_put_unsigned (carry, has_passed ? contest->passage + 1 : 0);
  if (has_passed)
    put_slot (carry, step, contest->passed, SCOII_LAPSE_SLOTS);
  scoii_put_unsigned (carry, contest->holder);
  if (contest->holder)
    put_slot (carry, step, contest->held_since, HOLD_SLOTS);
  scoii_put_unsigned (carry, contest->n_candidates);
  for (guint32 i = 0; i < contest->n_candidates; i++)
    {
      scoii_put_unsigned (carry, contest->candidates[i].cell);
      scoii_put_unsigned (carry, (guint32)contest->candidates[i].debt);
      put_slot (carry, step, contest->candidates[i].seen, SCOII_LAPSE_SLOTS + 1);
    }
}

void
scoii_contest_load (ScoiiContest *contest, const ScoiiTrackStep *step, ScoiiReader *carry,
                    guint32 n_cells)
{
  scoii_estimate_load (&contest->estimate, carry);
  contest->error = scoii_estimate_get_error (&contest->estimate);
  contest->passage = scoii_get_count (carry, n_cells + 1) - 1;
  if ((contest->has_passed = contest->passage != G_MAXUINT32))
    contest->passed = step->slot - scoii_get_count (carry, SCOII_LAPSE_SLOTS);
  if ((contest->holder = scoii_get_count (carry, n_cells)))
    contest->held_since = step->slot - scoii_get_count (carry, HOLD_SLOTS);
  memset (contest->candidates, 0, sizeof contest->candidates);
  contest->n_candidates = scoii_get_count (carry, SCOII_MOST_CANDIDATES);
  for (guint32 i = 0; i < contest->n_candidates; i++)
    {
      contest->candidates[i].cell = scoii_get_count (carry, n_cells);
      contest->candidates[i].debt = (gint32)scoii_get_count (carry, LEAST_PRICE + BLUR_PRICE);
      contest->candidates[i].seen = step->slot - scoii_get_count (carry, SCOII_LAPSE_SLOTS + 1);
    }
}
