/* catalog.h: the sites of one store. Any thread may call any
 * function. Those that take @cancel may wait for the store, and @cancel may be NULL. */
#pragma once

#include "site/site.h"

#define SCOII_MAX_SITE_NAME_BYTES 100

typedef struct ScoiiCatalog ScoiiCatalog;

typedef struct
{
  gsize memory;          /* bytes for the cache, queries, tails and background work together */
  GBytes *pseudonym_key; /* or NULL */
  /* NULL, or the Unix milliseconds of a caller that does the threads' work itself, in a simulation.
   */
  gint64 (*clock) (void), (*steady_clock) (void);
} ScoiiCatalogOptions;

/* @store must outlive the catalog. Fails with SCOII_ERROR_PRECONDITION, having written nothing, if
 * the store has a newer format or a site whose pseudonyms were made with another key. */
ScoiiCatalog *scoii_catalog_open (ScoiiStore *store, const ScoiiCatalogOptions *options,
                                  GError **error);
/* Every ingest must be done, and every site, snapshot, backup and restore released. */
void scoii_catalog_free (ScoiiCatalog *catalog);

/* Returns: (transfer full): the site, caught up with every server, or NULL with
 * SCOII_ERROR_NOT_FOUND. */
ScoiiSite *scoii_catalog_find (ScoiiCatalog *catalog, const char *name, const ScoiiCancel *cancel,
                               GError **error);

/* What a query starts with. Returns: (transfer full): the snapshot of the site @name. */
ScoiiSnapshot *scoii_catalog_read (ScoiiCatalog *catalog, const char *name,
                                   const ScoiiCancel *cancel, GError **error);

/* Returns: (transfer full): the new site, or NULL with SCOII_ERROR_EXISTS. */
ScoiiSite *scoii_catalog_create (ScoiiCatalog *catalog, const char *name,
                                 const ScoiiSiteChange *change, const ScoiiCancel *cancel,
                                 GError **error);

/* Returns: (transfer full): the snapshot that a new site with @change would have. It makes nothing.
 */
ScoiiSnapshot *scoii_catalog_imagine (ScoiiCatalog *catalog, const ScoiiSiteChange *change,
                                      GError **error);

/* Removes the site and its rows. */
gboolean scoii_catalog_delete (ScoiiCatalog *catalog, const char *name, const ScoiiCancel *cancel,
                               GError **error);

/* Returns: (transfer full): the names, sorted. */
GStrv scoii_catalog_list (ScoiiCatalog *catalog, const ScoiiCancel *cancel, GError **error);

typedef struct
{
  guint64 n_sites, n_segments, segment_bytes;
  guint64 tail_fixes, tail_bytes;
  gint64 fold_lag;           /* milliseconds since the oldest fix that is not folded came */
  guint64 n_folds, n_merges; /* since the start */
  ScoiiCacheStats cache;
} ScoiiCatalogStats;

/* It never waits for the store. */
ScoiiCatalogStats scoii_catalog_get_stats (ScoiiCatalog *catalog);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiCatalog, scoii_catalog_free)
