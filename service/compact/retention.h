/* retention.h: deletes what has expired. Reads hide it at once, by the wall clock. Deleting it
 * cannot be undone, so that goes by the earliest that the time may be (journal/clock.h), and is an
 * erasure. */
#pragma once

#include "compact/compactor.h"
#include "index/read/scan.h"

/* Returns: the time before which the site's fixes have surely expired, or SCOII_TIME_MIN. */
gint64 scoii_retention_get_horizon (const ScoiiSnapshot *snapshot);

/* Whether background work should apply it. It waits until the clock is proven. */
gboolean scoii_retention_is_due (ScoiiCompactor *compactor);

/* Erases the fixes and labels that have surely expired, if there are any, and logs it. */
gboolean scoii_retention_apply (ScoiiCompactor *compactor, const ScoiiCancel *cancel,
                                GError **error);

/* Whether @object has old labels and no fix, both by the horizon of the view of @scan. */
gboolean scoii_retention_takes_labels (ScoiiScan *scan, const ScoiiState *state, const char *object,
                                       const ScoiiLabel *labels, gsize n_labels);
