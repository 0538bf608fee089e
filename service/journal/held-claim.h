/* held-claim.h: a claim in the journal under which this server is working (rule 5). */
#pragma once

#include "journal/journal.h"

typedef struct
{
  ScoiiJournal *journal;
  guint64 token;
  guint64 id;              /* of the claim */
  ScoiiSnapshot *snapshot; /* its segments stay in the store while the claim stands */
} ScoiiHeldClaim;

/* SCOII_ERROR_MISSING means that the claim was ended at once. End @held in any case. */
gboolean scoii_claim_take (ScoiiHeldClaim *held, ScoiiJournal *journal, ScoiiClaimKind kind,
                           const ScoiiCancel *cancel, GError **error);

/* Releases the claim, unless a command has ended it. If that fails, garbage collection does it
 * later. */
void scoii_claim_drop (ScoiiHeldClaim *held);

/* Whether the claim still stands, as far as the store can tell. If it does, a row that is missing
 * is damage. */
gboolean scoii_claim_stands (const ScoiiHeldClaim *held, const ScoiiCancel *cancel);

/* Whether the claim's server has given it up, or must have died. */
gboolean scoii_claim_is_dead (ScoiiJournal *journal, const ScoiiClaim *claim, gint64 now);

/* Ends the claims of @snapshot that are dead, and those from before the slot @before that may be
 * reading or writing fixes. */
gboolean scoii_claims_release (ScoiiJournal *journal, const ScoiiSnapshot *snapshot, guint64 before,
                               const ScoiiCancel *cancel, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiHeldClaim, scoii_claim_drop)
