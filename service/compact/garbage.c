#include "compact/garbage.h"

#include "journal/checkpoint.h"
#include "journal/follow.h"
#include "journal/held-claim.h"

#define SWEEP_EVERY SCOII_HOUR
#define REFRESH_EVERY SCOII_MINUTE /* so that a site is looked after if its usual server dies */

static gboolean
needs_full_sweep (ScoiiCollector *collector, gint64 now)
{
  return scoii_elapsed (now, collector->swept_at, SWEEP_EVERY);
}

gboolean
scoii_garbage_is_due (ScoiiCollector *collector, ScoiiJournal *journal, gint64 now)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_peek (journal, NULL);

  if (!snapshot || snapshot->state->changed > collector->checkpointed || collector->swept == 0
      || snapshot->state->garbage_made > collector->swept || needs_full_sweep (collector, now))
    return TRUE;
  scoii_journal_forget (journal);
  for (guint i = 0; i < snapshot->state->claims->len; i++)
    if (scoii_claim_is_dead (journal, &g_array_index (snapshot->state->claims, ScoiiClaim, i), now))
      return TRUE;
  return journal->node->store->shared && scoii_elapsed (now, journal->caught_up_at, REFRESH_EVERY);
}

/* Returns: (transfer full): the snapshot at the slot of @checkpoint, which borrows its state. */
static ScoiiSnapshot *
capture (ScoiiJournal *journal, ScoiiCheckpoint *checkpoint, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal->applying);

  *checkpoint = journal->replica->known;
  return scoii_journal_peek (journal, error);
}

/* Rule 1: the watermark moves only forwards, and only once the checkpoint is whole. */
static gboolean
save (ScoiiJournal *journal, const ScoiiRows *rows, const ScoiiCheckpoint *checkpoint,
      guint64 watermark, GError **error)
{
  guint64 previous = scoii_journal_get_head (journal).checkpoint;
  ScoiiHead head = { .watermark = watermark, .checkpoint = checkpoint->slot };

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

  for (guint i = 0; i < state->obsolete->len; i++)
    if (g_array_index (state->obsolete, ScoiiObsolete, i).id == id)
      return FALSE;
  return id <= snapshot->view.slot && scoii_state_find_segment (state, id) < 0
         && !scoii_state_find_claim (state, id);
}

/* With no @snapshot every segment goes. Unless @spared is NULL, those that a query is reading stay,
 * and it is set if there is one. */
static gboolean
sweep (const ScoiiRows *rows, const ScoiiHead *head, ScoiiJournal *journal,
       const ScoiiSnapshot *snapshot, gboolean *spared, gsize *n_removed, GError **error)
{
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (guint64));

  if (!scoii_segment_list (rows->store, rows->site, head->checkpoint, ids, rows->cancel, error))
    return FALSE;
  for (guint i = 0; i < ids->len; i++)
    {
      guint64 id = g_array_index (ids, guint64, i);

      if (snapshot && !is_garbage (snapshot, id))
        continue;
      if (spared && scoii_journal_is_reading (journal, id))
        *spared = TRUE;
      else if (!scoii_segment_remove (rows->store, rows->site, id, n_removed, rows->cancel, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
delete_garbage (ScoiiCollector *collector, ScoiiJournal *journal, const ScoiiRows *rows,
                const ScoiiSnapshot *snapshot, ScoiiCheckpoint *checkpoint, gboolean thorough,
                gsize *n_removed, GError **error)
{
  ScoiiHead head = scoii_journal_get_head (journal);
  gint64 now = scoii_node_now (journal->node);
  /* Rule 8: a write that timed out may land after its rows were deleted, so now and then look again
   * at what was already swept. */
  gboolean everywhere = thorough || needs_full_sweep (collector, now);
  gboolean spared = FALSE;

  /* The stored checkpoint may be at an earlier slot than this one. Only fixes came in between, so
   * its state is the same, and its blobs are the ones to keep. */
  checkpoint->slot = MIN (checkpoint->slot, head.checkpoint);
  if (!scoii_slots_remove (rows, &head, everywhere ? 0 : collector->trimmed + 1, n_removed, error)
      || !scoii_blobs_remove (rows, &head, scoii_checkpoint_needs, checkpoint, n_removed, error))
    return FALSE;
  collector->trimmed = head.watermark;
  collector->checkpointed = snapshot->view.slot;

  if (!everywhere && collector->swept > 0 && snapshot->state->garbage_made <= collector->swept)
    return TRUE;
  scoii_journal_forget (journal);
  /* Set this before the sweep: a build that fails meanwhile resets it to ask for another, and that
   * must not be overwritten. */
  collector->swept = MAX (snapshot->view.slot, 1);

  gboolean ok = sweep (rows, &head, journal, snapshot, thorough ? NULL : &spared, n_removed, error);
  if (!ok || spared)
    collector->swept = 0;
  if (ok && everywhere)
    collector->swept_at = now;
  return ok;
}

gboolean
scoii_garbage_collect (ScoiiCollector *collector, ScoiiJournal *journal, gboolean thorough,
                       gsize *n_removed, const ScoiiCancel *cancel, GError **error)
{
  ScoiiRows rows = scoii_journal_rows (journal, cancel);
  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_reread (journal, cancel, error);
  ScoiiCheckpoint checkpoint;

  if (!snapshot || !scoii_claims_release (journal, snapshot, 0, cancel, error))
    return FALSE;
  scoii_snapshot_unref (snapshot);
  snapshot = capture (journal, &checkpoint, error);
  return snapshot
         && save (journal, &rows, &checkpoint, scoii_snapshot_get_watermark (snapshot), error)
         && delete_garbage (collector, journal, &rows, snapshot, &checkpoint, thorough, n_removed,
                            error);
}

gboolean
scoii_garbage_remove_site (const ScoiiRows *rows, gsize *n_removed, GError **error)
{
  ScoiiHead head = { .deleted = TRUE };

  return scoii_head_raise (rows, &head, error)
         && scoii_slots_remove (rows, &head, 0, n_removed, error)
         && scoii_blobs_remove (rows, &head, NULL, NULL, n_removed, error)
         && sweep (rows, &head, NULL, NULL, NULL, n_removed, error);
}
