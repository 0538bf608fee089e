/* work.h: a piece of work on this server that stands under a claim in the journal (rule 5). */
#pragma once

#include "site/site-private.h"

typedef struct
{
  ScoiiSite *site;
  guint64 token;
  guint64 id;              /* of the claim */
  ScoiiSnapshot *snapshot; /* its segments stay in the store while the claim stands */
} ScoiiWork;

/* SCOII_ERROR_MISSING means that the claim was ended at once. End @work in any case. */
gboolean scoii_work_begin (ScoiiWork *work, ScoiiSite *site, ScoiiClaimKind kind,
                           const ScoiiCancel *cancel, GError **error);

/* Releases the claim, unless a command has ended it. If that fails, tidying does it later. */
void scoii_work_end (ScoiiWork *work);

/* Whether the claim still stands, as far as the store can tell. If it does, a row that is missing
 * is damage. */
gboolean scoii_work_stands (const ScoiiWork *work, const ScoiiCancel *cancel);

/* Whether the claim's server has given it up, or must have died. */
gboolean scoii_claim_is_dead (ScoiiSite *site, const ScoiiClaim *claim, gint64 now);

/* Ends the claims of @snapshot that are dead, and those from before the slot @before that may be
 * reading or writing fixes. */
gboolean scoii_claims_release (ScoiiSite *site, const ScoiiSnapshot *snapshot, guint64 before,
                               const ScoiiCancel *cancel, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiWork, scoii_work_end)
