#include "journal/held-claim.h"

#include "journal/append.h"
#include "journal/follow.h"
#include "state/claims.h"

#define RELEASE_WAIT (2 * G_TIME_SPAN_SECOND)
#define BUILD_LIFE SCOII_HOUR
#define READ_LIFE (6 * SCOII_HOUR)

gboolean
scoii_claim_take (ScoiiHeldClaim *held, ScoiiJournal *journal, ScoiiClaimKind kind,
                  const ScoiiCancel *cancel, GError **error)
{
  *held = (ScoiiHeldClaim){ .journal = journal, .token = scoii_token_new () };
  g_mutex_lock (&journal->lock);
  g_array_append_val (journal->own_claims, held->token);
  g_mutex_unlock (&journal->lock);

  if (!scoii_journal_submit (journal, scoii_command_claim (kind, journal->node->id, held->token),
                             cancel, error))
    return FALSE;

  g_autoptr (ScoiiSnapshot) last = scoii_journal_peek (journal, error);
  for (guint i = 0; last && i < last->state->claims->len; i++)
    {
      const ScoiiClaim *claim = &g_array_index (last->state->claims, ScoiiClaim, i);

      if (claim->token != held->token)
        continue;
      held->id = claim->id;
      held->snapshot = g_steal_pointer (&last);
      return TRUE;
    }
  return last && scoii_fail (error, SCOII_ERROR_MISSING, "other work has overtaken this");
}

/* Hold the journal's lock. */
static gint
find_own (const ScoiiJournal *journal, guint64 token)
{
  for (guint i = 0; i < journal->own_claims->len; i++)
    if (g_array_index (journal->own_claims, guint64, i) == token)
      return (gint)i;
  return -1;
}

void
scoii_claim_drop (ScoiiHeldClaim *held)
{
  ScoiiJournal *journal = g_steal_pointer (&held->journal);

  if (!journal)
    return;
  g_clear_pointer (&held->snapshot, scoii_snapshot_unref);
  g_mutex_lock (&journal->lock);
  g_array_remove_index_fast (journal->own_claims, (guint)find_own (journal, held->token));
  g_mutex_unlock (&journal->lock);

  g_autoptr (ScoiiSnapshot) last = scoii_journal_peek (journal, NULL);
  if (last)
    scoii_claims_release (journal, last, 0,
                          &(ScoiiCancel){ .deadline = g_get_monotonic_time () + RELEASE_WAIT },
                          NULL);
}

gboolean
scoii_claim_stands (const ScoiiHeldClaim *held, const ScoiiCancel *cancel)
{
  g_autoptr (ScoiiSnapshot) last = scoii_journal_read (held->journal, cancel, NULL);

  return last && scoii_state_find_claim (last->state, held->id);
}

gboolean
scoii_claim_is_dead (ScoiiJournal *journal, const ScoiiClaim *claim, gint64 now)
{
  const ScoiiNode *node = journal->node;

  if (node->store->shared && claim->owner != node->id)
    return scoii_elapsed (now, claim->time,
                          claim->kind == SCOII_CLAIM_READ ? READ_LIFE : BUILD_LIFE);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal->lock);
  return find_own (journal, claim->token) < 0;
}

gboolean
scoii_claims_release (ScoiiJournal *journal, const ScoiiSnapshot *snapshot, guint64 before,
                      const ScoiiCancel *cancel, GError **error)
{
  const GArray *claims = snapshot->state->claims;
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (guint64));
  gint64 now = scoii_node_now (snapshot->node);

  for (guint i = 0; i < claims->len; i++)
    {
      const ScoiiClaim *claim = &g_array_index (claims, ScoiiClaim, i);

      if ((claim->id < before && claim->kind != SCOII_CLAIM_PLAN)
          || scoii_claim_is_dead (journal, claim, now))
        g_array_append_val (ids, claim->id);
    }
  return ids->len == 0
         || scoii_journal_submit (journal, scoii_command_release ((guint64 *)ids->data, ids->len),
                                  cancel, error);
}
