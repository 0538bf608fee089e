/* objects.h: the commands that label and erase objects. They name objects as the site stores them.
 */
#pragma once

#include "model/names.h"
#include "state/command.h"

/* Each takes as many items from *@next on as fit in an entry, and moves *@next past them. */
ScoiiCommand scoii_command_label (const ScoiiState *state, const ScoiiLabelEdit *edits,
                                  gsize n_edits, gsize *next);
ScoiiCommand scoii_command_erase (const ScoiiState *state, ScoiiTexts objects, gboolean block,
                                  gsize *next);

/* The same commands, from a backup: encoded label edits, and the digests of blocked objects. */
ScoiiCommand scoii_command_restore_labels (const ScoiiState *state, const guint8 *edits,
                                           gsize size);
ScoiiCommand scoii_command_restore_blocklist (const ScoiiState *state, const guint8 *digests,
                                              gsize size);

ScoiiEffectFunc scoii_apply_label, scoii_apply_erase;

/* Drops the masks that no live data is older than. */
void scoii_state_drop_spent_masks (ScoiiState *state, const ScoiiCommandContext *context);
