/* Merging is size-tiered: segments that are neighbours in time merge once that multiplies the size
 * of the largest, so each fix is rewritten only a few times. Rewrites that remove data come first,
 * then merges, and last the rewrites that only bring a segment up to date. */
#include "compact/policy.h"

#define FOLD_FIXES 1000000
#define FOLD_ENTRIES 16384 /* bounds what a restart reads */
#define FOLD_TAILS 16
#define FOLD_AGE SCOII_HOUR
#define SETTLE (5 * SCOII_SECOND) /* lets a run of small changes share one fold or merge */

/* Ingest may fill a second tail while the first is folded, so that neither waits for the other. */
#define OPEN_FIXES 1750000
#define TAIL_FIXES (2 * OPEN_FIXES)

#define FOLD_LEASE (10 * SCOII_SECOND)
#define MERGE_LEASE (5 * SCOII_MINUTE)

#define FAN_IN 8
#define DUE_INPUTS (2 * FAN_IN)
#define URGENT_SEGMENTS 32
/* A segment's objects are listed by name, so a question about one hour of it reads most of the
 * list. One with many objects therefore covers no more than about a week, and older ids cost
 * nothing. */
#define MANY_OBJECTS 65536
#define LONGEST_CROWDED (8 * SCOII_DAY)
/* A large segment takes in small ones that overlap it at most at this many fixes a millisecond. */
#define ABSORB_RATE 10

gboolean
scoii_policy_tail_is_full (const ScoiiSnapshot *snapshot)
{
  const GArray *claims = snapshot->state->claims;
  guint64 claimed = 0;
  gsize open = 0;

  if (snapshot->view.n_tails == 0)
    return FALSE;
  for (guint i = 0; i < claims->len; i++)
    if (g_array_index (claims, ScoiiClaim, i).kind == SCOII_CLAIM_FOLD)
      claimed = g_array_index (claims, ScoiiClaim, i).id;
  for (gsize i = 0; i < snapshot->view.n_tails; i++)
    if (snapshot->tails[i].basis > claimed)
      open += snapshot->tails[i].n_fixes;
  return open >= OPEN_FIXES || snapshot->tail_fixes >= TAIL_FIXES
         || snapshot->node->tail_bytes > snapshot->node->tail_budget;
}

gboolean
scoii_policy_needs_fold (const ScoiiSnapshot *snapshot, gboolean stalled, gint64 now)
{
  const ScoiiView *view = &snapshot->view;
  const ScoiiNode *node = snapshot->node;
  gsize all_bytes = node->tail_bytes;

  if (view->n_tails == 0)
    return FALSE;
  if (stalled || snapshot->tail_fixes >= FOLD_FIXES || view->n_tails >= FOLD_TAILS
      || view->slot - view->tails[0].basis >= FOLD_ENTRIES
      || scoii_elapsed (now, snapshot->opened, FOLD_AGE))
    return TRUE;
  if (all_bytes > node->tail_budget / 2 && snapshot->tail_bytes * node->n_tailed_sites >= all_bytes)
    return TRUE;
  return scoii_elapsed (now, snapshot->opened, SETTLE)
         && (view->tails[0].basis < snapshot->state->erased
             || view->tails[0].revision != view->revision);
}

gboolean
scoii_policy_is_leased (const ScoiiSnapshot *snapshot, ScoiiClaimKind kind, gint64 now)
{
  const GArray *claims = snapshot->state->claims;

  for (guint i = 0; snapshot->view.store->shared && i < claims->len; i++)
    {
      const ScoiiClaim *claim = &g_array_index (claims, ScoiiClaim, i);

      if (claim->kind == kind && claim->owner != snapshot->node->id
          && !scoii_elapsed (now, claim->time, kind == SCOII_CLAIM_FOLD ? FOLD_LEASE : MERGE_LEASE))
        return TRUE;
    }
  return FALSE;
}

ScoiiGoal
scoii_policy_get_goal (const ScoiiSnapshot *snapshot, gboolean bulk_loading)
{
  return (ScoiiGoal){ .erased = snapshot->state->erased,
                      .merge = bulk_loading ? SCOII_MERGE_URGENT : SCOII_MERGE_DUE,
                      .origin = snapshot->view.slot,
                      .renewed = !bulk_loading };
}

static const ScoiiHistory *
history_of (const ScoiiSnapshot *snapshot, gsize index)
{
  return &g_array_index (snapshot->state->histories, ScoiiHistory, index);
}

static void
add_input (ScoiiStep *step, ScoiiStepKind kind, guint64 id)
{
  step->kind = kind;
  if (step->n_inputs < SCOII_MAX_INPUTS)
    step->inputs[step->n_inputs++] = id;
}

/* Segments that are neighbours in time. */
typedef struct
{
  gsize n;
  guint64 n_fixes, n_objects, largest;
  gint64 first, last, newest, largest_made;
  gboolean overlapping; /* each lies mostly within those before it */
} Neighbours;

static gboolean
extend (Neighbours *run, const ScoiiSegmentInfo *info, const ScoiiHistory *history)
{
  if (run->n_fixes + info->n_fixes > SCOII_SEGMENT_MAX_FIXES
      || run->n_objects + info->n_objects > SCOII_SEGMENT_MAX_OBJECTS
      || (run->n > 0 && run->n_objects + info->n_objects > MANY_OBJECTS && info->last > run->last
          && info->last - run->first > LONGEST_CROWDED))
    return FALSE;
  run->overlapping
      = run->n == 0 || (run->overlapping && info->first / 2 + info->last / 2 <= run->last);
  run->first = run->n ? run->first : info->first;
  run->last = run->n ? MAX (run->last, info->last) : info->last;
  run->newest = MAX (run->newest, history->time);
  if (info->n_fixes >= run->largest)
    {
      run->largest = info->n_fixes;
      run->largest_made = history->time;
    }
  run->n_fixes += info->n_fixes;
  run->n_objects += info->n_objects;
  run->n++;
  return TRUE;
}

/* A merge must multiply the size of its largest input, so that each fix is rewritten only a few
 * times. @full says that the next segment would not fit. */
static gboolean
is_worth_merging (const Neighbours *run, gboolean full, ScoiiMergeLevel level, gint64 now)
{
  if (run->n < 2)
    return FALSE;
  if (level == SCOII_MERGE_ALL || (run->n >= FAN_IN && run->largest * (FAN_IN / 2) <= run->n_fixes)
      || (full && run->largest * 3 <= run->n_fixes))
    return TRUE;
  /* An object whose fixes interleave across segments is slow to query. */
  return level == SCOII_MERGE_DUE && run->overlapping && scoii_elapsed (now, run->newest, SETTLE)
         && (run->largest * 3 <= run->n_fixes * 2
             || scoii_elapsed (now, run->largest_made, (gint64)(run->largest / ABSORB_RATE)));
}

/* Returns: how many segments from @start on to merge, or 0. */
static gsize
measure_merge (const ScoiiSnapshot *snapshot, gsize start, const ScoiiGoal *goal, gint64 now)
{
  const ScoiiView *view = &snapshot->view;
  gsize most = goal->merge == SCOII_MERGE_ALL ? SCOII_MAX_INPUTS : DUE_INPUTS;
  gsize best = 0;
  Neighbours run = { 0 };

  for (gsize i = start; i < view->n_segments && run.n < most; i++)
    {
      if (history_of (snapshot, i)->origin > goal->origin)
        break;

      gboolean full = !extend (&run, &view->segments[i], history_of (snapshot, i));
      if (is_worth_merging (&run, full, goal->merge, now))
        best = run.n;
      if (full)
        break;
    }
  return best;
}

static void
choose_merge (const ScoiiSnapshot *snapshot, const ScoiiGoal *goal, gint64 now, ScoiiStep *step)
{
  const ScoiiView *view = &snapshot->view;
  gsize n_waiting = 0;

  for (gsize start = 0; start < view->n_segments;)
    {
      gsize n = measure_merge (snapshot, start, goal, now);

      for (gsize i = 0; n_waiting == 0 && i < n; i++)
        add_input (step, SCOII_STEP_BUILD, view->segments[start + i].id);
      n_waiting += n;
      start += MAX (n, 1);
    }
  if (goal->merge == SCOII_MERGE_URGENT && n_waiting < URGENT_SEGMENTS)
    *step = (ScoiiStep){ 0 };
}

static gboolean
is_outdated (const ScoiiView *view, const ScoiiSegmentInfo *info)
{
  return info->revision != view->revision || !scoii_segment_has_stops (info, view->settings);
}

ScoiiStep
scoii_policy_choose (const ScoiiSnapshot *snapshot, const ScoiiGoal *goal, gint64 now)
{
  const ScoiiView *view = &snapshot->view;
  ScoiiStep step = { 0 };

  for (gsize i = 0; view->masks && i < view->n_segments; i++)
    if (history_of (snapshot, i)->clean_up_to < goal->erased)
      add_input (&step, SCOII_STEP_ERASE, view->segments[i].id);
  if (!step.kind && goal->merge != SCOII_MERGE_NONE)
    choose_merge (snapshot, goal, now, &step);
  /* Oldest first, since each segment's stops carry on from the one before. */
  for (gsize i = 0; goal->renewed && !step.kind && i < view->n_segments; i++)
    if (is_outdated (view, &view->segments[i]) && history_of (snapshot, i)->origin <= goal->origin)
      add_input (&step, SCOII_STEP_BUILD, view->segments[i].id);
  return step;
}
