/* apply.h: from one state to the next. */
#pragma once

#include "state/command.h"

/* Returns: (transfer full): the state after the command, or NULL with why it is refused.
 * SCOII_ERROR_MISSING means that its claim, an input or its plan is gone. */
ScoiiState *scoii_state_apply (const ScoiiState *state, ScoiiEntryKind kind, ScoiiReader *command,
                               const ScoiiCommandContext *context, GError **error);
