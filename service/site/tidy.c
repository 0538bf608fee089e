/* Checkpoints, and deleting what the state no longer needs. */
#include "site/checkpoint.h"
#include "site/upkeep.h"
#include "site/work.h"

#define SWEEP_EVERY SCOII_HOUR
#define REFRESH_EVERY SCOII_MINUTE /* so that a site is looked after if its usual server dies */

static gboolean
needs_full_sweep (ScoiiSite *site, gint64 now)
{
  return scoii_elapsed (now, site->swept_at, SWEEP_EVERY);
}

gboolean
scoii_upkeep_needs_tidy (ScoiiSite *site, gint64 now)
{
  ScoiiJournal *journal = &site->journal;
  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_peek (journal, NULL);

  if (!snapshot || snapshot->state->changed > site->tidied || site->swept == 0
      || snapshot->state->littered > site->swept || needs_full_sweep (site, now))
    return TRUE;
  scoii_journal_forget (journal);
  for (guint i = 0; i < snapshot->state->claims->len; i++)
    if (scoii_claim_is_dead (site, &g_array_index (snapshot->state->claims, ScoiiClaim, i), now))
      return TRUE;
  return journal->host->store->shared && scoii_elapsed (now, journal->caught_up_at, REFRESH_EVERY);
}

/* Returns: (transfer full): the snapshot at the slot of @checkpoint, which borrows its state. */
static ScoiiSnapshot *
capture (ScoiiJournal *journal, ScoiiCheckpoint *checkpoint, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal->applying);

  *checkpoint = journal->replica->known;
  return scoii_journal_peek (journal, error);
}

/* Rule 1: the floor moves only forwards, and only once the checkpoint is whole. */
static gboolean
save (ScoiiJournal *journal, const ScoiiRows *rows, const ScoiiCheckpoint *checkpoint,
      guint64 floor, GError **error)
{
  guint64 previous = scoii_journal_get_head (journal).checkpoint;
  ScoiiHead head = { .floor = floor, .checkpoint = checkpoint->slot };

  return previous >= checkpoint->state->changed
         || (scoii_checkpoint_write (rows, checkpoint, previous, error)
             && scoii_head_raise (rows, &head, error)
             && scoii_journal_note_head (journal, &head, error));
}

/* Rule 6: garbage is derived from the state. An id that is neither live nor claimed never will be,
 * unless its slot is still to come. */
static gboolean
is_garbage (const ScoiiSnapshot *snapshot, guint64 id)
{
  const ScoiiState *state = snapshot->state;

  for (guint i = 0; i < state->retirees->len; i++)
    if (g_array_index (state->retirees, ScoiiRetiree, i).id == id)
      return FALSE;
  return id <= snapshot->view.slot && scoii_state_find_segment (state, id) < 0
         && !scoii_state_find_claim (state, id);
}

/* With no @snapshot every segment goes. Unless @spared is NULL, those that a query is reading stay,
 * and it is set if there is one. */
static gboolean
sweep (const ScoiiRows *rows, ScoiiJournal *journal, const ScoiiSnapshot *snapshot,
       gboolean *spared, gsize *n_removed, GError **error)
{
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (guint64));

  if (!scoii_segment_list (rows->store, rows->site, ids, rows->cancel, error))
    return FALSE;
  for (guint i = 0; i < ids->len; i++)
    {
      guint64 id = g_array_index (ids, guint64, i);

      if (snapshot && !is_garbage (snapshot, id))
        continue;
      if (spared && scoii_journal_is_reading (journal, id))
        *spared = TRUE;
      else if (scoii_segment_remove (rows->store, rows->site, id, rows->cancel, error))
        ++*n_removed;
      else
        return FALSE;
    }
  return TRUE;
}

static gboolean
clear_away (ScoiiSite *site, const ScoiiRows *rows, const ScoiiSnapshot *snapshot,
            ScoiiCheckpoint *checkpoint, gboolean thorough, gsize *n_removed, GError **error)
{
  ScoiiJournal *journal = &site->journal;
  ScoiiHead head = scoii_journal_get_head (journal);
  gint64 now = scoii_host_now (journal->host);
  /* Rule 8: late writes leave rows where all had been deleted. */
  gboolean everywhere = thorough || needs_full_sweep (site, now);
  gboolean spared = FALSE;

  /* No command lies between the two, so an earlier checkpoint has this same state. */
  checkpoint->slot = MIN (checkpoint->slot, head.checkpoint);
  if (!scoii_slots_remove (rows, everywhere ? 0 : site->trimmed + 1, head.floor, n_removed, error)
      || !scoii_blobs_remove (rows, scoii_checkpoint_needs, checkpoint, n_removed, error))
    return FALSE;
  site->trimmed = head.floor;
  site->tidied = snapshot->view.slot;

  if (!everywhere && site->swept > 0 && snapshot->state->littered <= site->swept)
    return TRUE;
  scoii_journal_forget (journal);
  /* It is set first, so that a build that fails meanwhile can ask for another sweep. */
  site->swept = MAX (snapshot->view.slot, 1);

  gboolean ok = sweep (rows, journal, snapshot, thorough ? NULL : &spared, n_removed, error);
  if (!ok || spared)
    site->swept = 0;
  if (ok && everywhere)
    site->swept_at = now;
  return ok;
}

gboolean
scoii_upkeep_tidy (ScoiiSite *site, gboolean thorough, const ScoiiCancel *cancel, GError **error)
{
  ScoiiJournal *journal = &site->journal;
  ScoiiRows rows = scoii_journal_rows (journal, cancel);
  /* Even in a folder, a write that failed may have landed since. */
  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_catch_up (journal, cancel, error)
                                           ? scoii_journal_peek (journal, error)
                                           : NULL;
  ScoiiCheckpoint checkpoint;
  gsize n_removed = 0;

  if (!snapshot || !scoii_claims_release (site, snapshot, 0, cancel, error))
    return FALSE;
  scoii_snapshot_unref (snapshot);
  snapshot = capture (journal, &checkpoint, error);

  gboolean ok = snapshot
                && save (journal, &rows, &checkpoint, scoii_snapshot_get_floor (snapshot), error)
                && clear_away (site, &rows, snapshot, &checkpoint, thorough, &n_removed, error);
  if (n_removed > 0)
    journal->host->reclaim_due = TRUE;
  return ok;
}

gboolean
scoii_upkeep_purge (ScoiiHost *host, guint32 number, const ScoiiCancel *cancel, GError **error)
{
  ScoiiRows rows = { host->store, number, cancel };
  gsize n_removed = 0;
  gboolean ok = scoii_head_raise (&rows, &(ScoiiHead){ .deleted = TRUE }, error)
                && scoii_slots_remove (&rows, 0, G_MAXINT64, &n_removed, error)
                && scoii_blobs_remove (&rows, NULL, NULL, &n_removed, error)
                && sweep (&rows, NULL, NULL, NULL, &n_removed, error);

  if (n_removed > 0)
    host->reclaim_due = TRUE;
  return ok;
}
