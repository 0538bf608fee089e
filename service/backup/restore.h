/* restore.h: makes a site from a backup. Use a restore from one thread at a time. Each call may
 * wait for the store, freeing included. */
#pragma once

#include "catalog/catalog.h"

typedef struct ScoiiRestore ScoiiRestore;

/* Fails with SCOII_ERROR_EXISTS if @name is taken. */
ScoiiRestore *scoii_restore_new (ScoiiCatalog *catalog, const char *name, const ScoiiCancel *cancel,
                                 GError **error);
/* Unless it was finished, this removes what was loaded. */
void scoii_restore_free (ScoiiRestore *restore);

/* Takes the next bytes, cut anywhere. Fails with SCOII_ERROR_INVALID if they are not a sound
 * backup. After a failure, only free @restore. */
gboolean scoii_restore_feed (ScoiiRestore *restore, const guint8 *bytes, gsize size,
                             const ScoiiCancel *cancel, GError **error);

/* Makes the site appear, if the backup was whole. */
gboolean scoii_restore_finish (ScoiiRestore *restore, guint64 *n_fixes, const ScoiiCancel *cancel,
                               GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiRestore, scoii_restore_free)
