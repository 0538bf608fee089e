/* Making a segment: claim an id, write the rows, commit. */
#include "site/upkeep.h"
#include "site/work.h"

/* @info is NULL, or has no fixes, if nothing takes the inputs' place. */
static gboolean
commit (const ScoiiWork *work, const ScoiiInputs *inputs, const ScoiiSegmentInfo *info,
        const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (GByteArray) command = g_byte_array_new ();

  scoii_put_unsigned (command, work->id);
  scoii_put_unsigned (command, inputs->n_segments);
  for (gsize i = 0; i < inputs->n_segments; i++)
    scoii_put_unsigned (command, inputs->segments[i]);
  if (info && info->n_fixes > 0)
    scoii_segment_info_encode (info, command);
  return scoii_journal_submit (&work->site->journal, SCOII_ENTRY_COMMIT, command, NULL, cancel,
                               error);
}

/* Passes on a failure to read the view. */
static gboolean
fail_reading (const ScoiiWork *work, GError **failure, const ScoiiCancel *cancel, GError **error)
{
  if (scoii_error_is (*failure, SCOII_ERROR_MISSING) && scoii_work_stands (work, cancel))
    (*failure)->code = SCOII_ERROR_DAMAGED;
  return scoii_pass_on (error, failure);
}

static gboolean
build (const ScoiiWork *work, const ScoiiInputs *inputs, const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (GError) failure = NULL;
  ScoiiSegmentInfo info;

  if (scoii_view_build (&work->snapshot->view, inputs, work->id, cancel, &info, &failure)
          ? commit (work, inputs, &info, cancel, error)
          : fail_reading (work, &failure, cancel, error))
    return TRUE;
  /* The claim may have been ended, and swept, before the last row was written. */
  work->site->swept = 0;
  return FALSE;
}

static gboolean
fold (ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  g_auto (ScoiiWork) work = { 0 };
  ScoiiInputs inputs = { 0 };

  if (!scoii_work_begin (&work, site, SCOII_CLAIM_FOLD, cancel, error))
    return FALSE;
  if (site->parked)
    scoii_writer_wake (site);

  const ScoiiView *view = &work.snapshot->view;
  while (inputs.n_tails < view->n_tails && view->tails[inputs.n_tails].basis < work.id)
    inputs.n_tails++;
  return inputs.n_tails == 0 || build (&work, &inputs, cancel, error);
}

gboolean
scoii_upkeep_fold (ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  ScoiiHost *host = site->journal.host;
  g_autoptr (GError) failure = NULL;

  if (!scoii_gate_enter (&host->builds[SCOII_LANE_FOLD], cancel, error))
    return FALSE;
  host->n_builds[SCOII_LANE_FOLD] += fold (site, cancel, &failure) ? 1U : 0U;
  scoii_gate_leave (&host->builds[SCOII_LANE_FOLD]);

  g_mutex_lock (&site->lock);
  g_clear_error (&site->fold_failure);
  if (failure && failure->code != SCOII_ERROR_MISSING && failure->code != SCOII_ERROR_CANCELLED)
    site->fold_failure = g_error_copy (failure);
  g_mutex_unlock (&site->lock);
  if (site->parked)
    scoii_writer_wake (site);
  return !failure || scoii_pass_on (error, &failure);
}

/* Records which of the inputs hold nothing erased, up to the first that does, and rewrites that. */
static gboolean
vet (const ScoiiWork *work, const ScoiiJob *job, const ScoiiCancel *cancel, GError **error)
{
  const ScoiiView *view = &work->snapshot->view;
  g_autoptr (GByteArray) command = g_byte_array_new ();
  g_autoptr (GError) failure = NULL;
  gboolean holds = FALSE;
  gsize n_clean = 0;

  scoii_put_unsigned (command, view->slot);
  for (; n_clean < job->n_inputs; n_clean++)
    {
      if (!scoii_view_holds_masked (view, job->inputs[n_clean], cancel, &holds, &failure))
        return fail_reading (work, &failure, cancel, error);
      if (holds)
        break;
      scoii_put_unsigned (command, job->inputs[n_clean]);
    }
  if (n_clean > 0
      && !scoii_journal_submit (&work->site->journal, SCOII_ENTRY_VET, command, NULL, cancel,
                                error))
    return FALSE;
  return !holds || build (work, &(ScoiiInputs){ &job->inputs[n_clean], 1, 0 }, cancel, error);
}

static gboolean
merge (ScoiiSite *site, const ScoiiGoal *goal, const ScoiiCancel *cancel, GError **error)
{
  g_auto (ScoiiWork) work = { 0 };

  if (!scoii_work_begin (&work, site, SCOII_CLAIM_MERGE, cancel, error))
    return FALSE;

  ScoiiJob job = scoii_policy_choose (work.snapshot, goal, scoii_host_now (site->journal.host));
  ScoiiInputs inputs = { job.inputs, job.n_inputs, 0 };
  switch (job.kind)
    {
    case SCOII_JOB_VET:
      return vet (&work, &job, cancel, error);
    case SCOII_JOB_DROP:
      return commit (&work, &inputs, NULL, cancel, error);
    case SCOII_JOB_BUILD:
      return build (&work, &inputs, cancel, error);
    default:
      return TRUE;
    }
}

gboolean
scoii_upkeep_merge (ScoiiSite *site, const ScoiiGoal *goal, const ScoiiCancel *cancel,
                    GError **error)
{
  ScoiiHost *host = site->journal.host;

  if (!scoii_gate_enter (&host->builds[SCOII_LANE_MERGE], cancel, error))
    return FALSE;

  gboolean ok = merge (site, goal, cancel, error);
  scoii_gate_leave (&host->builds[SCOII_LANE_MERGE]);
  host->n_builds[SCOII_LANE_MERGE] += ok ? 1U : 0U;
  return ok;
}
