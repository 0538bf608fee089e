/* objects.h: the commands that label objects, and that erase or expire their fixes. They name
 * objects as the site stores them.
 */
#pragma once

#include "model/names.h"
#include "state/command.h"

/* Each takes as many items from *@next on as fit in an entry, and moves *@next past them. */
ScoiiCommand scoii_command_label (const ScoiiState *state, const ScoiiLabelEdit *edits,
                                  gsize n_edits, gsize *next);
/* An object that is erased for SCOII_ALL_TIME loses its labels too. */
ScoiiCommand scoii_command_erase (const ScoiiState *state, ScoiiTexts objects, ScoiiWindow window,
                                  gboolean block, gsize *next);

/* The same commands, from a backup: encoded label edits, and the digests of blocked objects. */
ScoiiCommand scoii_command_restore_labels (const ScoiiState *state, const guint8 *edits,
                                           gsize size);
ScoiiCommand scoii_command_restore_blocklist (const ScoiiState *state, const guint8 *digests,
                                              gsize size);

/* Erases the fixes that have expired by the time @now, and the old labels of @objects, which had no
 * later fix. It is refused if the retention is no longer that of @state, so a command that was
 * delayed cannot delete what a longer retention keeps. It takes as many @objects from *@next on as
 * fit in an entry, and moves *@next past them. */
ScoiiCommand scoii_command_expire (const ScoiiState *state, gint64 now, ScoiiTexts objects,
                                   gsize *next);

/* Whether @label was set before @horizon, and neither begins nor ends at a later time. */
gboolean scoii_label_is_older (const ScoiiLabel *label, const ScoiiState *state, gint64 horizon);

ScoiiEffectFunc scoii_apply_label, scoii_apply_erase, scoii_apply_expire;

/* Drops the masks that no live data is older than. */
void scoii_state_drop_spent_masks (ScoiiState *state, const ScoiiCommandContext *context);
