/* snapshot.h: all that a query may know of a site, as of one journal slot. It never changes, and
 * any thread may use it. */
#pragma once

#include "index/view.h"

typedef struct ScoiiSnapshot ScoiiSnapshot;

ScoiiSnapshot *scoii_snapshot_ref (const ScoiiSnapshot *snapshot);
void scoii_snapshot_unref (ScoiiSnapshot *snapshot);

const ScoiiView *scoii_snapshot_get_view (const ScoiiSnapshot *snapshot);
const char *scoii_snapshot_get_name (const ScoiiSnapshot *snapshot);
GTimeZone *scoii_snapshot_get_zone (const ScoiiSnapshot *snapshot);

/* Returns: the stop rule for the grouping @group_by, or the site's if that is NULL or has none. */
ScoiiSettings scoii_snapshot_get_settings (const ScoiiSnapshot *snapshot, const char *group_by);

typedef struct
{
  const char *key, *value;
  ScoiiWindow window;
} ScoiiLabel;

/* Returns: (transfer none): the labels of @object, by key and time. One key's never overlap. */
const ScoiiLabel *scoii_snapshot_get_labels (const ScoiiSnapshot *snapshot, const char *object,
                                             gsize *n_labels);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiSnapshot, scoii_snapshot_unref)
