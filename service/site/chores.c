#include "site/chores.h"

#include "site/upkeep.h"
#include "site/work.h"

/* Does one job of @lane, unless @goal is reached. Sets *@reached to whether it was. */
static gboolean
take_step (ScoiiSite *site, ScoiiLane lane, const ScoiiGoal *goal, gboolean *reached,
           const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (site, cancel, error);

  if (!snapshot)
    return FALSE;
  *reached = lane == SCOII_LANE_FOLD
                 ? scoii_snapshot_get_floor (snapshot) >= goal->origin
                 : !scoii_policy_choose (snapshot, goal, scoii_host_now (snapshot->host)).kind;
  g_clear_pointer (&snapshot, scoii_snapshot_unref);
  if (*reached)
    return TRUE;
  return lane == SCOII_LANE_FOLD ? scoii_upkeep_fold (site, cancel, error)
                                 : scoii_upkeep_merge (site, goal, cancel, error);
}

/* Folds up to the goal's origin, or merges and rewrites until the goal is met. */
static gboolean
pursue (ScoiiSite *site, ScoiiLane lane, const ScoiiGoal *goal, const ScoiiCancel *cancel,
        GError **error)
{
  g_autoptr (GError) failure = NULL;
  gboolean reached = FALSE;

  if (!scoii_gate_enter (&site->lanes[lane], cancel, error))
    return FALSE;
  while (!reached && !failure)
    if (!take_step (site, lane, goal, &reached, cancel, &failure)
        && scoii_error_is (failure, SCOII_ERROR_MISSING))
      g_clear_error (&failure);
  scoii_gate_leave (&site->lanes[lane]);
  return reached || scoii_pass_on (error, &failure);
}

/* Sets @goal to what would bring the site up to date as it is now, merges aside. */
static gboolean
aim (ScoiiSite *site, ScoiiGoal *goal, const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (site, cancel, error);

  if (snapshot)
    *goal = (ScoiiGoal){ .erased = snapshot->state->erased,
                         .horizon = snapshot->view.horizon,
                         .origin = snapshot->view.slot };
  return snapshot != NULL;
}

static gboolean
clear_disk (ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  ScoiiStore *store = site->journal.host->store;

  if (!scoii_gate_enter (&site->lanes[SCOII_LANE_TIDY], cancel, error))
    return FALSE;

  gboolean ok = scoii_upkeep_tidy (site, TRUE, cancel, error);
  scoii_gate_leave (&site->lanes[SCOII_LANE_TIDY]);
  return ok && store->ops->reclaim (store, error);
}

gboolean
scoii_chores_expire (ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  ScoiiGoal goal;

  return aim (site, &goal, cancel, error) && pursue (site, SCOII_LANE_FOLD, &goal, cancel, error)
         && pursue (site, SCOII_LANE_MERGE, &goal, cancel, error);
}

/* Ends the claims that may have written what was erased, or that keep it from being deleted. */
static gboolean
end_old_claims (ScoiiSite *site, guint64 erased, const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (site, cancel, error);

  if (!snapshot)
    return FALSE;

  const GArray *retirees = snapshot->state->retirees;
  guint64 retired
      = retirees->len ? g_array_index (retirees, ScoiiRetiree, retirees->len - 1).slot : 0;
  return scoii_claims_release (site, snapshot, MAX (erased, retired), cancel, error);
}

gboolean
scoii_chores_scrub (ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  ScoiiGoal goal;

  if (!aim (site, &goal, cancel, error))
    return FALSE;
  goal.origin = goal.erased;
  goal.horizon = SCOII_TIME_MIN;
  return pursue (site, SCOII_LANE_FOLD, &goal, cancel, error)
         && pursue (site, SCOII_LANE_MERGE, &goal, cancel, error)
         && end_old_claims (site, goal.erased, cancel, error) && clear_disk (site, cancel, error);
}

gboolean
scoii_site_compact (ScoiiSite *site, gboolean merge, const ScoiiCancel *cancel, GError **error)
{
  ScoiiGoal goal;

  if (!aim (site, &goal, cancel, error) || !pursue (site, SCOII_LANE_FOLD, &goal, cancel, error))
    return FALSE;
  if (!merge)
    return TRUE;
  if (!aim (site, &goal, cancel, error))
    return FALSE;
  goal.merge = SCOII_MERGE_ALL;
  goal.renewed = TRUE;
  return pursue (site, SCOII_LANE_MERGE, &goal, cancel, error) && clear_disk (site, cancel, error);
}

static gboolean
check_once (ScoiiSite *site, const ScoiiCancel *cancel, ScoiiCheckReport *report, gsize *n_segments,
            GError **error)
{
  g_auto (ScoiiWork) work = { 0 };

  g_ptr_array_set_size (report->problems, 0);
  *report = (ScoiiCheckReport){ .problems = report->problems };
  if (!scoii_work_begin (&work, site, SCOII_CLAIM_READ, cancel, error)
      || !scoii_view_check (&work.snapshot->view, cancel, report, error))
    return FALSE;
  *n_segments = work.snapshot->view.n_segments;
  return !report->saw_missing || scoii_work_stands (&work, cancel)
         || scoii_fail (error, SCOII_ERROR_MISSING, "an erasure has overtaken the check");
}

gboolean
scoii_site_check (ScoiiSite *site, const ScoiiCancel *cancel, ScoiiCheckReport *report,
                  gsize *n_segments, GError **error)
{
  g_autoptr (GError) failure = NULL;

  *n_segments = 0;
  while (!check_once (site, cancel, report, n_segments, &failure)
         && scoii_error_is (failure, SCOII_ERROR_MISSING))
    g_clear_error (&failure);
  if (!failure)
    scoii_journal_verify (&site->journal, cancel, &failure);
  if (!scoii_error_is (failure, SCOII_ERROR_DAMAGED))
    return !failure || scoii_pass_on (error, &failure);
  g_ptr_array_insert (report->problems, 0, g_strdup (failure->message));
  return TRUE;
}
