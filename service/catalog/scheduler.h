/* scheduler.h: the threads that do the background work of all of a catalog's sites, and check the
 * store's health. */
#pragma once

#include "catalog/catalog.h"

typedef struct ScoiiScheduler ScoiiScheduler;

/* If the catalog was opened with a clock there are no threads. Its owner then calls
 * scoii_scheduler_run and scoii_site_write in any order that it likes. */
ScoiiScheduler *scoii_scheduler_new (ScoiiCatalog *catalog);
/* Ends the sites' background work for good. Call it before the catalog is freed. */
void scoii_scheduler_free (ScoiiScheduler *scheduler);

/* Does @task once for each site at which it is due. Returns: whether there was any. */
gboolean scoii_scheduler_run (ScoiiScheduler *scheduler, ScoiiTask task);

/* Whether the store answered lately. It never waits. */
gboolean scoii_scheduler_is_healthy (ScoiiScheduler *scheduler);
guint64 scoii_scheduler_count_failures (ScoiiScheduler *scheduler);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiScheduler, scoii_scheduler_free)
