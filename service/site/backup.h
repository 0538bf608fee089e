/* backup.h: a site as a stream of bytes that any store can load. Use a backup or a restore from one
 * thread at a time. Each call may wait for the store, freeing included. */
#pragma once

#include "site/catalog.h"

typedef struct ScoiiBackup ScoiiBackup;
typedef struct ScoiiRestore ScoiiRestore;

/* Starts a copy of the site as it is now. */
ScoiiBackup *scoii_backup_new (ScoiiSite *site, const ScoiiCancel *cancel, GError **error);
void scoii_backup_free (ScoiiBackup *backup);

/* Sets *@chunk (transfer full) to the next bytes, at most 1 MiB, or to NULL at the end. */
gboolean scoii_backup_next (ScoiiBackup *backup, GBytes **chunk, const ScoiiCancel *cancel,
                            GError **error);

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

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiBackup, scoii_backup_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiRestore, scoii_restore_free)
