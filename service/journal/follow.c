#include "journal/follow.h"

#include "journal/checkpoint.h"

#define FIRST_WIDTH 3 /* when loading, so that a missing entry is not taken for the end */
#define MAX_WIDTH 64  /* slots asked for at once */

typedef struct
{
  guint64 first; /* the slot of the first row */
  gsize n;
  ScoiiRow rows[MAX_WIDTH];
} Slots;

static void
slots_clear (Slots *slots)
{
  for (gsize i = 0; i < slots->n; i++)
    g_clear_pointer (&slots->rows[i].value, g_bytes_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Slots, slots_clear)

static gboolean
read_head (ScoiiJournal *journal, const ScoiiRows *rows, ScoiiHead *head, GError **error)
{
  return scoii_head_read (rows, head, error) && scoii_journal_note_head (journal, head, error);
}

/* Fails with SCOII_ERROR_MISSING if the slots are no longer to be trusted. */
static gboolean
fetch (ScoiiJournal *journal, const ScoiiRows *rows, Slots *slots, GError **error)
{
  ScoiiHead head;

  for (gsize i = 0; i < slots->n; i++)
    slots->rows[i].key = scoii_slot_key (rows->site, slots->first + i);
  if (!rows->store->ops->get (rows->store, slots->rows, slots->n, rows->cancel, error)
      || !read_head (journal, rows, &head, error))
    return FALSE;
  /* Rule 4: a slot under the watermark may be empty, or hold a write that came too late. */
  if (head.watermark >= slots->first)
    return scoii_fail (error, SCOII_ERROR_MISSING, "the journal has moved on");
  return TRUE;
}

static gboolean
apply (ScoiiJournal *journal, ScoiiReplica *replica, const ScoiiRows *rows, const Slots *slots,
       gsize n_entries, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal->applying);
  guint64 before = replica->slot;
  gboolean ok = TRUE;

  /* This server's writer may have applied some meanwhile. */
  while (ok && replica->slot + 1 < slots->first + n_entries)
    ok = scoii_replica_apply (replica, &slots->rows[replica->slot + 1 - slots->first], rows, error);
  if (replica != journal->replica || replica->slot == before)
    return ok;
  if (replica->known.tokens[replica->slot % SCOII_RECENT_TOKENS] != journal->own_token)
    journal->rival_at = scoii_node_now (journal->node);
  scoii_journal_publish (journal);
  return ok;
}

/* Moves @replica to the end of the journal. */
static gboolean
advance (ScoiiJournal *journal, ScoiiReplica *replica, const ScoiiRows *rows, GError **error)
{
  guint64 promised = 0; /* a slot that is known to have been filled */

  /* Mostly nothing is new, and HBase reads one row much sooner than several. */
  for (gsize width = replica == journal->replica ? 1 : FIRST_WIDTH;;
       width = MIN (width * 4, MAX_WIDTH))
    {
      g_auto (Slots) slots = { .n = width };
      gsize n_entries = 0;

      g_mutex_lock (&journal->applying);
      slots.first = replica->slot + 1;
      promised = MAX (promised, replica->known.slot);
      g_mutex_unlock (&journal->applying);
      if (!fetch (journal, rows, &slots, error))
        return FALSE;

      while (n_entries < width && slots.rows[n_entries].value)
        n_entries++;
      if (!apply (journal, replica, rows, &slots, n_entries, error))
        return FALSE;
      if (n_entries == width)
        continue;

      guint64 gap = slots.first + n_entries;
      if (gap <= promised)
        return scoii_fail (error, SCOII_ERROR_DAMAGED,
                           "journal entry %" G_GUINT64_FORMAT " is missing", gap);
      /* The rows were not read at one instant, so a gap is believed only the second time. */
      for (gsize i = n_entries; i < width; i++)
        if (slots.rows[i].value)
          promised = slots.first + i;
      if (gap > promised)
        return TRUE;
    }
}

/* Returns: the site from its checkpoint to the end of its journal. @old is as in
 * scoii_checkpoint_read. */
static ScoiiReplica *
load (ScoiiJournal *journal, const ScoiiRows *rows, const ScoiiState *old, GError **error)
{
  g_autoptr (GError) failure = NULL;
  guint64 tried = 0;

  for (;;)
    {
      ScoiiHead head;

      if (!read_head (journal, rows, &head, error))
        return NULL;
      /* Rows are deleted only after a newer checkpoint. If the head still names the one that failed
       * to load, the missing row is damage. */
      if (failure && head.checkpoint == tried)
        {
          failure->code = SCOII_ERROR_DAMAGED;
          break;
        }
      g_clear_error (&failure);
      tried = head.checkpoint;

      g_autoptr (ScoiiReplica) replica = scoii_checkpoint_read (rows, &head, old, &failure);
      if (replica && advance (journal, replica, rows, &failure))
        return g_steal_pointer (&replica);
      if (!scoii_error_is (failure, SCOII_ERROR_MISSING))
        break;
    }
  scoii_pass_on (error, &failure);
  return NULL;
}

/* Only the thread that is reading replaces the replica. */
static gboolean
read_to_end (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error)
{
  ScoiiRows rows = scoii_journal_rows (journal, cancel);
  g_autoptr (GError) failure = NULL;

  if (journal->replica)
    {
      if (advance (journal, journal->replica, &rows, &failure))
        return TRUE;
      if (!scoii_error_is (failure, SCOII_ERROR_MISSING))
        return scoii_pass_on (error, &failure);
    }

  g_autoptr (ScoiiSnapshot) old = scoii_journal_peek (journal, NULL);
  g_autoptr (ScoiiReplica) loaded = load (journal, &rows, old ? old->state : NULL, error);
  if (!loaded)
    return FALSE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal->applying);
  ScoiiReplica *replaced = journal->replica;
  if (!replaced || loaded->slot > replaced->slot)
    {
      journal->replica = loaded;
      loaded = replaced;
      scoii_journal_publish (journal);
    }
  return TRUE;
}

/* Reads for all the threads that are waiting. If its own caller cancels it, one of them reads
 * again. Hold the lock. */
static gboolean
lead_read (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (GError) failure = NULL;
  guint64 number = ++journal->reads_begun;

  journal->reading = TRUE;
  g_mutex_unlock (&journal->lock);
  if (read_to_end (journal, cancel, &failure))
    journal->caught_up_at = scoii_node_now (journal->node);
  else if (scoii_error_is (failure, SCOII_ERROR_DAMAGED))
    g_prefix_error (&failure, "site %s: ", journal->name);
  g_mutex_lock (&journal->lock);
  journal->reading = FALSE;
  g_cond_broadcast (&journal->read_ended);

  if (scoii_error_is (failure, SCOII_ERROR_CANCELLED))
    return scoii_pass_on (error, &failure);
  journal->reads_ended = number;
  g_clear_error (&journal->read_failure);
  journal->read_failure = g_steal_pointer (&failure);
  return TRUE;
}

gboolean
scoii_journal_catch_up (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal->lock);
  /* A read that is under way may have passed a slot that has been filled since. */
  guint64 needed = journal->reads_begun + 1;

  while (journal->reads_ended < needed)
    if (!(journal->reading ? scoii_wait (&journal->read_ended, &journal->lock, cancel, error)
                           : lead_read (journal, cancel, error)))
      return FALSE;
  if (journal->read_failure)
    g_propagate_error (error, g_error_copy (journal->read_failure));
  return !journal->read_failure;
}

ScoiiSnapshot *
scoii_journal_reread (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error)
{
  return scoii_journal_catch_up (journal, cancel, error) ? scoii_journal_peek (journal, error)
                                                         : NULL;
}

ScoiiSnapshot *
scoii_journal_read (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error)
{
  ScoiiSnapshot *own = journal->node->store->shared ? NULL : scoii_journal_peek (journal, NULL);

  if (own)
    return own;

  /* Read the clock before the journal. Another server may lengthen the retention just after the
   * read, and a later time would hide fixes that it then keeps. */
  gint64 now = scoii_node_now (journal->node);
  g_autoptr (ScoiiSnapshot) last = scoii_journal_reread (journal, cancel, error);
  if (!last || last->view.horizon <= scoii_horizon (last->state, now))
    return g_steal_pointer (&last);
  return scoii_snapshot_as_of (last, now);
}

gboolean
scoii_journal_verify (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error)
{
  ScoiiRows rows = scoii_journal_rows (journal, cancel);
  g_autoptr (ScoiiReplica) replica = load (journal, &rows, NULL, error);

  return replica != NULL;
}
