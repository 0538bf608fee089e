/* backup.h: a site as a stream of bytes that any store can load. Use a backup from one
 * thread at a time. Each call may wait for the store, freeing included. */
#pragma once

#include "site/site.h"

typedef struct ScoiiBackup ScoiiBackup;

/* Starts a copy of the site as it is now. */
ScoiiBackup *scoii_backup_new (ScoiiSite *site, const ScoiiCancel *cancel, GError **error);
void scoii_backup_free (ScoiiBackup *backup);

/* Sets *@chunk (transfer full) to the next bytes, at most 1 MiB, or to NULL at the end. */
gboolean scoii_backup_next (ScoiiBackup *backup, GBytes **chunk, const ScoiiCancel *cancel,
                            GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiBackup, scoii_backup_free)
