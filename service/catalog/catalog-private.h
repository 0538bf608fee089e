/* catalog-private.h: the catalog's parts, and the making of a site in steps. */
#pragma once

#include "catalog/catalog.h"
#include "site/registry.h"

struct ScoiiCatalog
{
  ScoiiSites shared;
  ScoiiReadingsSeen readings;

  GMutex lock;
  GHashTable *by_number; /* holds a reference to each site, pending ones too */
  GHashTable *by_name;
};

/* Returns: (transfer full) (element-type ScoiiSite): every site that this server knows of. */
GPtrArray *scoii_catalog_get_sites (ScoiiCatalog *catalog);

/* Learns of other servers' sites. */
gboolean scoii_catalog_refresh (ScoiiCatalog *catalog, const ScoiiCancel *cancel, GError **error);

/* Clears away what is left of sites that were deleted, or never finished. */
gboolean scoii_catalog_audit (ScoiiCatalog *catalog, const ScoiiCancel *cancel, GError **error);

/* Fails unless @name is sound and free. */
gboolean scoii_catalog_check_name (ScoiiCatalog *catalog, const char *name,
                                   const ScoiiCancel *cancel, GError **error);

/* Returns: (transfer full): a site that works, but that nobody can find until it is published.
 * Discard it otherwise. */
ScoiiSite *scoii_catalog_begin (ScoiiCatalog *catalog, const char *name, guint64 salt,
                                ScoiiSiteConfig *config, const ScoiiCancel *cancel, GError **error);
/* If the name is taken by now, this discards the site. */
gboolean scoii_catalog_publish (ScoiiCatalog *catalog, ScoiiSite *site, const ScoiiCancel *cancel,
                                GError **error);
/* Deletes @site, published or not, and its rows. */
gboolean scoii_catalog_discard (ScoiiCatalog *catalog, ScoiiSite *site, const ScoiiCancel *cancel,
                                GError **error);
