/* still.h: which objects lie on one spot for days, and when. docs/definitions.md has the rule. */
#pragma once

#include "journal/snapshot.h"
#include "model/names.h"

typedef struct ScoiiStill ScoiiStill;

/* Judges the times of @window, reading no fix more than two days from it. Before the window an
 * object counts as it does at its begin, and after it as at its end. Returns: (transfer full)
 * (nullable) */
ScoiiStill *scoii_still_find (const ScoiiSnapshot *snapshot, ScoiiWindow window,
                              const ScoiiCancel *cancel, GError **error);
/* For a watcher: those that were still in the last hours before @time count as still at all times.
 */
ScoiiStill *scoii_still_find_lately (const ScoiiSnapshot *snapshot, gint64 time,
                                     const ScoiiCancel *cancel, GError **error);
void scoii_still_free (ScoiiStill *still);

/* Returns: (transfer none): when @object is still, in order. */
const ScoiiWindow *scoii_still_get (const ScoiiStill *still, const char *object, gsize *n_windows);

/* Adds the name of each object that is ever still to @names. They last as long as @still. */
void scoii_still_list (const ScoiiStill *still, GPtrArray *names);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiStill, scoii_still_free)
