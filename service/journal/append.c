#include "journal/append.h"

#include "journal/follow.h"
#include "state/apply.h"

#define FRESH_FOR 100   /* milliseconds for which a snapshot is likely still the last */
#define RIVAL_FOR 250   /* and for which another writer is taken to be at work */
#define STARVED_AFTER 3 /* lost appends in a row */
#define MAX_PAUSE (100 * G_TIME_SPAN_MILLISECOND)

static gboolean
has_rival (ScoiiJournal *journal)
{
  return !scoii_elapsed (scoii_node_now (journal->node), journal->rival_at, RIVAL_FOR);
}

ScoiiSnapshot *
scoii_journal_get_base (ScoiiJournal *journal, gboolean catch_up, const ScoiiCancel *cancel,
                        GError **error)
{
  gint64 pause = journal->pause_until - g_get_monotonic_time ();

  if (pause > 0 && !journal->node->clock.wall)
    g_usleep ((gulong)pause);
  if (catch_up || (journal->losses == 0 && has_rival (journal))
      || scoii_elapsed (scoii_node_now (journal->node), journal->caught_up_at, FRESH_FOR))
    return scoii_journal_read (journal, cancel, error);
  return scoii_journal_peek (journal, error);
}

/* Rule 9: a winner steps aside for others, and for longer if one of them has said that it is
 * starved. An append took @took microseconds. */
static void
note_win (ScoiiJournal *journal, gint64 took)
{
  guint64 starved = scoii_journal_get_head (journal).starved;
  double times = has_rival (journal) ? g_random_double_range (1, 3) : 0;

  if (starved != journal->starved_seen)
    times = 8;
  journal->starved_seen = starved;
  journal->losses = 0;
  journal->pause_until = g_get_monotonic_time () + MIN ((gint64)(times * (double)took), MAX_PAUSE);
}

static void
note_loss (ScoiiJournal *journal, const ScoiiRows *rows)
{
  ScoiiHead head = { .starved = scoii_journal_get_head (journal).starved + 1 };

  if (++journal->losses % STARVED_AFTER == 0 && scoii_head_raise (rows, &head, NULL))
    {
      journal->starved_seen = head.starved;
      scoii_journal_catch_up (journal, rows->cancel, NULL);
    }
}

/* Rule 2: a slot under the watermark may only have looked free because it was deleted. */
static gboolean
is_above_watermark (ScoiiJournal *journal, const ScoiiRows *rows, guint64 slot)
{
  ScoiiHead head;

  /* On a store of its own, only this server raises the watermark, and never past what it has read.
   */
  if (!rows->store->shared)
    return scoii_journal_get_head (journal).watermark < slot;
  return scoii_head_read (rows, &head, NULL) && scoii_journal_note_head (journal, &head, NULL)
         && head.watermark < slot;
}

/* Rules 2 and 3: reads on, and looks for the token in @slot. @refusal is why the write failed, or
 * NULL. */
static ScoiiOutcome
find_out (ScoiiJournal *journal, guint64 slot, guint64 token, const GError *refusal,
          const ScoiiCancel *cancel, GError **error)
{
  if (!scoii_journal_catch_up (journal, cancel, error))
    return SCOII_IN_DOUBT;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal->applying);
  const ScoiiCheckpoint *known = &journal->replica->known;

  if (known->slot >= slot && known->slot - slot < SCOII_RECENT_TOKENS)
    return known->tokens[slot % SCOII_RECENT_TOKENS] == token ? SCOII_APPENDED : SCOII_OVERTAKEN;
  if (refusal)
    g_propagate_error (error, g_error_copy (refusal));
  else
    scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "it is not known whether the write was stored");
  return SCOII_IN_DOUBT;
}

ScoiiOutcome
scoii_journal_append (ScoiiJournal *journal, const ScoiiSnapshot *base,
                      const ScoiiEntryHeader *header, GByteArray *entry, const ScoiiEffect *effect,
                      const ScoiiCancel *cancel, GError **error)
{
  ScoiiRows rows = scoii_journal_rows (journal, cancel);
  guint64 slot = base->view.slot + 1;
  ScoiiKey key = scoii_slot_key (rows.site, slot);
  g_autoptr (GBytes) value = scoii_row_seal (&key, entry);
  g_autoptr (GError) refusal = NULL;
  gint64 began = g_get_monotonic_time ();
  ScoiiOutcome outcome = SCOII_APPENDED;
  gboolean swapped = FALSE;

  journal->own_token = header->token;
  if (rows.store->ops->swap (rows.store, &(ScoiiRow){ key, value }, NULL, &swapped, cancel,
                             &refusal)
      && swapped && is_above_watermark (journal, &rows, slot))
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal->applying);

      /* A reader may have come upon the entry first. */
      if (journal->replica->slot < slot)
        {
          scoii_replica_step (journal->replica, header, effect);
          scoii_journal_publish (journal);
        }
      journal->caught_up_at = scoii_node_now (journal->node);
      journal->appended = TRUE;
    }
  else
    outcome = find_out (journal, slot, header->token, refusal, cancel, error);

  if (outcome == SCOII_APPENDED)
    note_win (journal, g_get_monotonic_time () - began);
  else if (outcome == SCOII_OVERTAKEN)
    note_loss (journal, &rows);
  return outcome;
}

/* Rule 5: the command is tried on the very state that it would follow. */
static ScoiiOutcome
try_command (ScoiiJournal *journal, ScoiiCommand command, const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (ScoiiSnapshot) base
      = scoii_journal_get_base (journal, journal->losses == 0, cancel, error);

  if (!base)
    return SCOII_IN_DOUBT;

  ScoiiRows rows = scoii_journal_rows (journal, cancel);
  ScoiiEntryHeader header = { scoii_token_new (), scoii_node_now (journal->node), command.kind };
  ScoiiCommandContext context
      = { base->view.slot + 1, header.time,      base->tails, base->view.n_tails,
          command.plan,        scoii_plan_fetch, &rows };
  ScoiiReader reader = scoii_reader_of (command.body->data, command.body->len);
  g_autoptr (ScoiiState) next
      = scoii_state_apply (base->state, command.kind, &reader, &context, error);
  if (!next)
    return SCOII_IN_DOUBT;

  GByteArray *entry = scoii_entry_begin (&header, command.body->len);
  g_byte_array_append (entry, command.body->data, command.body->len);
  return scoii_journal_append (journal, base, &header, entry, &(ScoiiEffect){ .next = next },
                               cancel, error);
}

gboolean
scoii_journal_submit (ScoiiJournal *journal, ScoiiCommand command, const ScoiiCancel *cancel,
                      GError **error)
{
  g_autoptr (GByteArray) body = command.body;
  ScoiiOutcome outcome;

  if (body->len > SCOII_ROW_ROOM)
    return scoii_fail (error, SCOII_ERROR_INVALID, "the change is larger than the limit of 1 MB");
  if (!scoii_semaphore_acquire (&journal->appending, cancel, error))
    return FALSE;
  journal->losses = 0;
  do
    outcome = try_command (journal, command, cancel, error);
  while (outcome == SCOII_OVERTAKEN);
  scoii_semaphore_release (&journal->appending);
  return outcome == SCOII_APPENDED;
}
