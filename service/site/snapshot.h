/* snapshot.h: all that a query may know of a site, as of one journal slot. It never changes, and
 * any thread may use it. */
#pragma once

#include "index/view.h"
#include "site/config.h"

typedef struct ScoiiSnapshot ScoiiSnapshot;

ScoiiSnapshot *scoii_snapshot_ref (const ScoiiSnapshot *snapshot);
void scoii_snapshot_unref (ScoiiSnapshot *snapshot);

const ScoiiView *scoii_snapshot_get_view (const ScoiiSnapshot *snapshot);
const char *scoii_snapshot_get_name (const ScoiiSnapshot *snapshot);
GTimeZone *scoii_snapshot_get_zone (const ScoiiSnapshot *snapshot);
const ScoiiSiteConfig *scoii_snapshot_get_config (const ScoiiSnapshot *snapshot);

/* Turns an id that a caller gave into the name that is stored: a MAC address in its one form, and
 * then a pseudonym if the site keeps those. A pseudonym stands for itself. Fails with
 * SCOII_ERROR_INVALID for a bad id, and SCOII_ERROR_PRECONDITION without the site's key.
 * Returns: (transfer full) */
char *scoii_snapshot_resolve (const ScoiiSnapshot *snapshot, const char *object, GError **error);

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

/* Returns: FALSE to stop. */
typedef gboolean (*ScoiiLabelsFunc) (const char *object, const ScoiiLabel *labels, gsize n_labels,
                                     gpointer user_data);

/* Visits the labelled objects in order, from the name @first on. */
void scoii_snapshot_list_labels (const ScoiiSnapshot *snapshot, const char *first,
                                 ScoiiLabelsFunc visit, gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiSnapshot, scoii_snapshot_unref)
