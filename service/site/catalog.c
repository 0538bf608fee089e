#include <string.h>

#include "model/limits.h"
#include "site/catalog-private.h"
#include "site/checkpoint.h"
#include "site/crew.h"
#include "site/registry.h"
#include "site/upkeep.h"

#define BUILD_BYTES ((gsize)100 << 20)
#define BYTES_FOR_A_FOLDER ((gsize)768 << 20)

#define PENDING_LIFE SCOII_DAY /* the longest that a restore may take */
#define DEAD_LIFE SCOII_HOUR   /* longer than a write is usually late */
#define NUMBERS_AN_AUDIT 32

static void
host_init (ScoiiHost *host, ScoiiStore *store, const ScoiiCatalogOptions *options)
{
  guint n_folders
      = (guint)CLAMP (options->memory / BYTES_FOR_A_FOLDER, 1, (g_get_num_processors () + 1) / 2);
  gsize percent
      = (options->memory - MIN ((n_folders + 1) * BUILD_BYTES, options->memory / 2)) / 100;

  host->store = store;
  host->cache = scoii_cache_new (40 * percent, 24 * percent);
  host->tail_budget = 30 * percent;
  host->queue_budget = 6 * percent;
  host->pseudonyms = options->pseudonym_key ? scoii_pseudonyms_new (options->pseudonym_key) : NULL;
  host->id = scoii_token_new ();
  host->clock = options->clock;
  host->n_folders = n_folders;
  scoii_gate_init (&host->builds[SCOII_LANE_FOLD], n_folders);
  scoii_gate_init (&host->builds[SCOII_LANE_MERGE], 1);
  g_mutex_init (&host->lock);
  for (guint lane = 0; lane < SCOII_N_LANES; lane++)
    g_cond_init (&host->stirred[lane]);
}

static void
host_clear (ScoiiHost *host)
{
  for (guint lane = 0; lane < SCOII_N_LANES; lane++)
    g_cond_clear (&host->stirred[lane]);
  g_mutex_clear (&host->lock);
  scoii_gate_clear (&host->builds[SCOII_LANE_FOLD]);
  scoii_gate_clear (&host->builds[SCOII_LANE_MERGE]);
  g_clear_pointer (&host->pseudonyms, scoii_pseudonyms_free);
  scoii_cache_free (host->cache);
}

/* Hold the lock. A server has one object for each site. */
static void
adopt (ScoiiCatalog *catalog, guint32 number, const char *name)
{
  ScoiiSite *site = g_hash_table_lookup (catalog->by_number, GUINT_TO_POINTER (number));

  if (!site)
    {
      site = scoii_site_new (&catalog->host, number, name);
      g_hash_table_insert (catalog->by_number, GUINT_TO_POINTER (number), site);
    }
  if (!g_hash_table_contains (catalog->by_name, name))
    g_hash_table_insert (catalog->by_name, site->journal.name, site);
}

static void
adopt_all (ScoiiCatalog *catalog, const ScoiiRegistry *registry)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&catalog->lock);

  for (guint i = 0; i < registry->listings->len; i++)
    {
      const ScoiiListing *listing = &g_array_index (registry->listings, ScoiiListing, i);

      if (listing->status == SCOII_LISTING_NAMED)
        adopt (catalog, listing->number, listing->name);
    }
}

static gboolean
check_key (const ScoiiHost *host, const ScoiiRegistry *registry, GError **error)
{
  for (guint i = 0; host->pseudonyms && i < registry->listings->len; i++)
    {
      const ScoiiListing *listing = &g_array_index (registry->listings, ScoiiListing, i);

      if (listing->status == SCOII_LISTING_NAMED && listing->mark
          && listing->mark != scoii_pseudonyms_get_fingerprint (host->pseudonyms))
        return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                           "--pseudonym-key is not the key that made the pseudonyms of the site %s",
                           listing->name);
    }
  return TRUE;
}

ScoiiCatalog *
scoii_catalog_open (ScoiiStore *store, const ScoiiCatalogOptions *options, GError **error)
{
  g_autoptr (ScoiiCatalog) catalog = g_new0 (ScoiiCatalog, 1);
  g_auto (ScoiiRegistry) registry = { 0 };

  host_init (&catalog->host, store, options);
  g_mutex_init (&catalog->lock);
  catalog->by_number = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)scoii_site_unref);
  catalog->by_name = g_hash_table_new (g_str_hash, g_str_equal);
  catalog->healthy = TRUE;
  if (!scoii_registry_read (store, &registry, NULL, error)
      || !check_key (&catalog->host, &registry, error))
    return NULL;

  /* This marks a new store with the format. On a store of its own, nothing can still be pending. */
  if ((!registry.value || !store->shared)
      && !scoii_registry_expire (store, scoii_host_now (&catalog->host),
                                 store->shared ? G_MININT64 : G_MAXINT64, G_MININT64, NULL, error))
    return NULL;
  adopt_all (catalog, &registry);
  if (!options->clock)
    catalog->crew = scoii_crew_start (catalog);
  return g_steal_pointer (&catalog);
}

void
scoii_catalog_free (ScoiiCatalog *catalog)
{
  g_clear_pointer (&catalog->crew, scoii_crew_stop);
  g_hash_table_unref (catalog->by_name);
  g_hash_table_unref (catalog->by_number);
  g_mutex_clear (&catalog->lock);
  host_clear (&catalog->host);
  g_free (catalog);
}

GPtrArray *
scoii_catalog_get_sites (ScoiiCatalog *catalog)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&catalog->lock);
  GPtrArray *sites = g_ptr_array_new_full (g_hash_table_size (catalog->by_number),
                                           (GDestroyNotify)scoii_site_unref);
  GHashTableIter iter;
  gpointer site;

  for (g_hash_table_iter_init (&iter, catalog->by_number);
       g_hash_table_iter_next (&iter, NULL, &site);)
    g_ptr_array_add (sites, scoii_site_ref (site));
  return sites;
}

gboolean
scoii_catalog_refresh (ScoiiCatalog *catalog, const ScoiiCancel *cancel, GError **error)
{
  g_auto (ScoiiRegistry) registry = { 0 };

  if (!scoii_registry_read (catalog->host.store, &registry, cancel, error))
    return FALSE;
  adopt_all (catalog, &registry);
  return TRUE;
}

static ScoiiSite *
recall (ScoiiCatalog *catalog, const char *name)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&catalog->lock);
  ScoiiSite *site = g_hash_table_lookup (catalog->by_name, name);

  return site ? scoii_site_ref (site) : NULL;
}

static gboolean
check_spelling (const char *name, GError **error)
{
  gboolean plain = g_utf8_validate (name, -1, NULL);

  if (!*name)
    return scoii_fail (error, SCOII_ERROR_INVALID, "site is empty");
  if (strlen (name) > SCOII_MAX_SITE_NAME_BYTES)
    return scoii_fail (error, SCOII_ERROR_INVALID, "site is longer than the limit of %d bytes",
                       SCOII_MAX_SITE_NAME_BYTES);
  for (const char *at = name; plain && *at; at = g_utf8_next_char (at))
    plain = !g_unichar_iscntrl (g_utf8_get_char (at));
  return plain
         || scoii_fail (error, SCOII_ERROR_INVALID,
                        "site must be UTF-8 text without control characters");
}

/* Returns: (transfer full): the site that had @name when this server last looked. */
static ScoiiSite *
look_up (ScoiiCatalog *catalog, const char *name, const ScoiiCancel *cancel, GError **error)
{
  ScoiiSite *site = recall (catalog, name);

  if (site)
    return site;
  if (!check_spelling (name, error) || !scoii_catalog_refresh (catalog, cancel, error))
    return NULL;
  site = recall (catalog, name);
  if (!site)
    scoii_fail (error, SCOII_ERROR_NOT_FOUND, "there is no site %s", name);
  return site;
}

/* For a site whose head says that it is deleted: frees its name. */
static gboolean
unlist (ScoiiCatalog *catalog, ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  const ScoiiJournal *journal = &site->journal;
  ScoiiListing dead
      = { journal->number, SCOII_LISTING_DEAD, "", 0, scoii_host_now (journal->host) };

  if (!scoii_registry_set (catalog->host.store, &dead, cancel, error))
    return FALSE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&catalog->lock);
  if (g_hash_table_lookup (catalog->by_name, journal->name) == site)
    g_hash_table_remove (catalog->by_name, journal->name);
  if (g_hash_table_lookup (catalog->by_number, GUINT_TO_POINTER (journal->number)) == site)
    g_hash_table_remove (catalog->by_number, GUINT_TO_POINTER (journal->number));
  return TRUE;
}

static ScoiiSnapshot *
find (ScoiiCatalog *catalog, const char *name, ScoiiSite **found, const ScoiiCancel *cancel,
      GError **error)
{
  for (;;)
    {
      g_autoptr (ScoiiSite) site = look_up (catalog, name, cancel, error);
      g_autoptr (GError) failure = NULL;

      if (!site)
        return NULL;

      ScoiiSnapshot *snapshot = scoii_site_read (site, cancel, &failure);
      if (snapshot)
        {
          *found = g_steal_pointer (&site);
          return snapshot;
        }
      /* The name may have gone to a new site since. */
      if (scoii_error_is (failure, SCOII_ERROR_NOT_FOUND) ? !unlist (catalog, site, cancel, error)
                                                          : !scoii_pass_on (error, &failure))
        return NULL;
    }
}

ScoiiSite *
scoii_catalog_find (ScoiiCatalog *catalog, const char *name, const ScoiiCancel *cancel,
                    GError **error)
{
  ScoiiSite *site = NULL;
  ScoiiSnapshot *snapshot = find (catalog, name, &site, cancel, error);

  g_clear_pointer (&snapshot, scoii_snapshot_unref);
  return site;
}

ScoiiSnapshot *
scoii_catalog_read (ScoiiCatalog *catalog, const char *name, const ScoiiCancel *cancel,
                    GError **error)
{
  g_autoptr (ScoiiSite) site = NULL;

  return find (catalog, name, &site, cancel, error);
}

gboolean
scoii_catalog_check_name (ScoiiCatalog *catalog, const char *name, const ScoiiCancel *cancel,
                          GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (ScoiiSite) site = scoii_catalog_find (catalog, name, cancel, &failure);

  if (site)
    return scoii_fail (error, SCOII_ERROR_EXISTS, "there is already a site %s", name);
  return scoii_error_is (failure, SCOII_ERROR_NOT_FOUND) || scoii_pass_on (error, &failure);
}

ScoiiSite *
scoii_catalog_begin (ScoiiCatalog *catalog, const char *name, guint64 salt, ScoiiSetup *setup,
                     const ScoiiCancel *cancel, GError **error)
{
  ScoiiRows rows = { catalog->host.store, 0, cancel };
  g_autoptr (ScoiiState) state = scoii_state_new (salt, setup);
  gint64 now = scoii_host_now (&catalog->host);

  if (!scoii_registry_reserve (rows.store, now, &rows.site, cancel, error)
      || !scoii_checkpoint_write (&rows, &(ScoiiCheckpoint){ .state = state }, 0, error)
      || !scoii_head_raise (&rows, &(ScoiiHead){ 0 }, error))
    return NULL;

  g_autoptr (ScoiiSite) site = scoii_site_new (&catalog->host, rows.site, name);
  site->swept = 1;
  site->swept_at = now;
  if (!scoii_journal_catch_up (&site->journal, cancel, error))
    return NULL;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&catalog->lock);
  g_hash_table_insert (catalog->by_number, GUINT_TO_POINTER (rows.site), scoii_site_ref (site));
  return g_steal_pointer (&site);
}

gboolean
scoii_catalog_publish (ScoiiCatalog *catalog, ScoiiSite *site, const ScoiiCancel *cancel,
                       GError **error)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_peek (site, error);
  g_autoptr (GError) failure = NULL;

  if (!snapshot)
    return FALSE;

  ScoiiListing listing = { site->journal.number, SCOII_LISTING_NAMED, site->journal.name,
                           snapshot->state->setup->fingerprint, 0 };
  if (!scoii_registry_set (catalog->host.store, &listing, cancel, &failure))
    {
      if (scoii_error_is (failure, SCOII_ERROR_EXISTS))
        scoii_catalog_discard (catalog, site, cancel, NULL);
      return scoii_pass_on (error, &failure);
    }

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&catalog->lock);
  adopt (catalog, listing.number, listing.name);
  return TRUE;
}

ScoiiSite *
scoii_catalog_create (ScoiiCatalog *catalog, const char *name, const ScoiiSiteChange *change,
                      const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();

  scoii_change_encode (change, scoii_pseudonyms_get_fingerprint (catalog->host.pseudonyms), bytes);

  ScoiiReader reader = scoii_reader_of (bytes->data, bytes->len);
  g_autoptr (ScoiiSetup) setup = scoii_setup_new (NULL, &reader, error);
  if (!setup || !scoii_catalog_check_name (catalog, name, cancel, error))
    return NULL;

  g_autoptr (ScoiiSite) site
      = scoii_catalog_begin (catalog, name, scoii_token_new (), setup, cancel, error);
  return site && scoii_catalog_publish (catalog, site, cancel, error) ? g_steal_pointer (&site)
                                                                      : NULL;
}

/* Waits until nothing on this server is still writing rows of the deleted @site. */
static gboolean
drain (ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  ScoiiGate *gates[] = { &site->lanes[SCOII_LANE_FOLD], &site->lanes[SCOII_LANE_MERGE],
                         &site->lanes[SCOII_LANE_TIDY], &site->journal.turn };

  for (gsize i = 0; i < G_N_ELEMENTS (gates); i++)
    {
      if (!scoii_gate_enter (gates[i], cancel, error))
        return FALSE;
      scoii_gate_leave (gates[i]);
    }
  return TRUE;
}

gboolean
scoii_catalog_discard (ScoiiCatalog *catalog, ScoiiSite *site, const ScoiiCancel *cancel,
                       GError **error)
{
  ScoiiRows rows = scoii_journal_rows (&site->journal, cancel);
  ScoiiHead head = { .deleted = TRUE };

  if (!scoii_head_raise (&rows, &head, error))
    return FALSE;
  scoii_journal_note_head (&site->journal, &head, NULL);
  g_atomic_int_set (&site->stop.cancelled, TRUE);
  return unlist (catalog, site, cancel, error) && drain (site, cancel, error)
         && scoii_upkeep_purge (&catalog->host, rows.site, cancel, error);
}

gboolean
scoii_catalog_delete (ScoiiCatalog *catalog, const char *name, const ScoiiCancel *cancel,
                      GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (ScoiiSite) site = scoii_catalog_find (catalog, name, cancel, &failure);

  /* A site that cannot be loaded can still be deleted. */
  if (scoii_error_is (failure, SCOII_ERROR_DAMAGED))
    site = recall (catalog, name);
  if (!site)
    return scoii_pass_on (error, &failure);
  return scoii_catalog_discard (catalog, site, cancel, error)
         && catalog->host.store->ops->reclaim (catalog->host.store, error);
}

/* A server that was paused can write rows of a site long after its listing has gone. */
static gboolean
purge_forgotten (ScoiiCatalog *catalog, const ScoiiRegistry *registry, const ScoiiCancel *cancel,
                 GError **error)
{
  const guint32 last = registry->last_number, start = g_random_int ();

  for (guint32 step = 0; step < MIN (last, NUMBERS_AN_AUDIT); step++)
    {
      guint32 number = (guint32)(((guint64)start + step) % last) + 1;
      gboolean listed = FALSE;

      for (guint i = 0; i < registry->listings->len; i++)
        listed |= g_array_index (registry->listings, ScoiiListing, i).number == number;
      if (!listed && !scoii_upkeep_purge (&catalog->host, number, cancel, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
scoii_catalog_audit (ScoiiCatalog *catalog, const ScoiiCancel *cancel, GError **error)
{
  ScoiiHost *host = &catalog->host;
  g_auto (ScoiiRegistry) registry = { 0 };
  gint64 now = scoii_host_now (host);

  if (!scoii_registry_read (host->store, &registry, cancel, error))
    return FALSE;
  for (guint i = 0; i < registry.listings->len; i++)
    {
      const ScoiiListing *listing = &g_array_index (registry.listings, ScoiiListing, i);

      if (listing->status == SCOII_LISTING_DEAD
          && !scoii_upkeep_purge (host, listing->number, cancel, error))
        return FALSE;
    }
  return purge_forgotten (catalog, &registry, cancel, error)
         && scoii_registry_expire (host->store, now, now - PENDING_LIFE, now - DEAD_LIFE, cancel,
                                   error);
}

static gint
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *)a, *(char *const *)b);
}

GStrv
scoii_catalog_list (ScoiiCatalog *catalog, const ScoiiCancel *cancel, GError **error)
{
  g_auto (ScoiiRegistry) registry = { 0 };

  if (!scoii_registry_read (catalog->host.store, &registry, cancel, error))
    return NULL;

  GPtrArray *names = g_ptr_array_new ();
  for (guint i = 0; i < registry.listings->len; i++)
    if (g_array_index (registry.listings, ScoiiListing, i).status == SCOII_LISTING_NAMED)
      g_ptr_array_add (names, g_strdup (g_array_index (registry.listings, ScoiiListing, i).name));
  g_ptr_array_sort (names, compare_names);
  g_ptr_array_add (names, NULL);
  return (GStrv)g_ptr_array_free (names, FALSE);
}

gboolean
scoii_catalog_is_healthy (ScoiiCatalog *catalog)
{
  return catalog->healthy;
}

ScoiiCatalogStats
scoii_catalog_get_stats (ScoiiCatalog *catalog)
{
  ScoiiHost *host = &catalog->host;
  g_autoptr (GPtrArray) sites = scoii_catalog_get_sites (catalog);
  gint64 now = scoii_host_now (host);
  ScoiiCatalogStats stats = { .n_sites = sites->len,
                              .n_folds = host->n_builds[SCOII_LANE_FOLD],
                              .n_merges = host->n_builds[SCOII_LANE_MERGE],
                              .n_failures = host->n_failures,
                              .cache = scoii_cache_get_stats (host->cache) };

  for (guint i = 0; i < sites->len; i++)
    {
      g_autoptr (ScoiiSnapshot) snapshot = scoii_site_peek (sites->pdata[i], NULL);

      if (!snapshot)
        continue;
      stats.n_segments += snapshot->view.n_segments;
      for (gsize k = 0; k < snapshot->view.n_segments; k++)
        stats.segment_bytes += snapshot->view.segments[k].bytes;
      stats.tail_fixes += snapshot->tail_fixes;
      stats.tail_bytes += snapshot->tail_bytes;
      if (snapshot->view.n_tails > 0)
        stats.fold_lag = MAX (stats.fold_lag, now - snapshot->opened);
    }
  return stats;
}
