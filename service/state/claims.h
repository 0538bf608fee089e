/* claims.h: the commands by which segments come and go. A server claims an id, writes rows under
 * it, and then commits them or releases the claim (rule 5). */
#pragma once

#include "state/command.h"

ScoiiCommand scoii_command_claim (ScoiiClaimKind kind, guint64 owner, guint64 token);
ScoiiCommand scoii_command_release (const guint64 *claims, gsize n_claims);
/* Replaces the segments @inputs by @info, or by nothing if it is NULL or has no fixes. */
ScoiiCommand scoii_command_commit (guint64 claim, const guint64 *inputs, gsize n_inputs,
                                   const ScoiiSegmentInfo *info);
/* Says that @segments hold nothing that was erased up to @slot, and so need no rewrite. */
ScoiiCommand scoii_command_mark_clean (guint64 slot, const guint64 *segments, gsize n_segments);

ScoiiEffectFunc scoii_apply_claim, scoii_apply_release, scoii_apply_commit, scoii_apply_mark_clean;

/* Ends the claim that @reader names next, which goes into @claim. Fails with SCOII_ERROR_MISSING.
 */
gboolean scoii_state_end_claim (ScoiiState *state, ScoiiReader *reader, ScoiiClaim *claim,
                                GError **error);
