#include "catalog/catalog-private.h"

#include "journal/checkpoint.h"
#include "journal/follow.h"
#include "model/sort.h"
#include "site/registry.h"

#define BUILD_BYTES ((gsize)100 << 20)
#define BYTES_FOR_A_FOLD_THREAD ((gsize)768 << 20)
#define N_WRITERS 16 /* they mostly wait for the store */

#define PENDING_LIFE SCOII_DAY /* the longest that a restore may take */
#define DEAD_LIFE SCOII_HOUR   /* longer than a write is usually late */
#define NUMBERS_AN_AUDIT 32

static void
run_writer (gpointer site, G_GNUC_UNUSED gpointer user_data)
{
  scoii_site_write (site);
  scoii_site_unref (site);
}

static void
shared_init (ScoiiSites *shared, ScoiiStore *store, const ScoiiCatalogOptions *options)
{
  guint n_folds = (guint)CLAMP (options->memory / BYTES_FOR_A_FOLD_THREAD, 1,
                                (g_get_num_processors () + 1) / 2);
  gsize percent = (options->memory - MIN ((n_folds + 1) * BUILD_BYTES, options->memory / 2)) / 100;

  shared->node = (ScoiiNode){
    .store = store,
    .cache = scoii_cache_new (68 * percent, 32 * percent),
    .pseudonyms = options->pseudonym_key ? scoii_pseudonyms_new (options->pseudonym_key) : NULL,
    .id = scoii_token_new (),
    .clock = { options->clock, options->steady_clock },
    .tail_budget = 30 * percent,
  };
  shared->queues.limit = 6 * percent;
  shared->compactors.n_fold_threads = n_folds;
  scoii_semaphore_init (&shared->compactors.builds[SCOII_TASK_FOLD], n_folds);
  scoii_semaphore_init (&shared->compactors.builds[SCOII_TASK_MERGE], 1);
  g_mutex_init (&shared->compactors.lock);
  g_cond_init (&shared->compactors.fold_due);
  /* An exclusive pool starts its threads now, so that none inherits a background thread's priority.
   */
  if (!options->clock)
    shared->writers = g_thread_pool_new (run_writer, NULL, N_WRITERS, TRUE, NULL);
}

static void
shared_clear (ScoiiSites *shared)
{
  g_cond_clear (&shared->compactors.fold_due);
  g_mutex_clear (&shared->compactors.lock);
  scoii_semaphore_clear (&shared->compactors.builds[SCOII_TASK_FOLD]);
  scoii_semaphore_clear (&shared->compactors.builds[SCOII_TASK_MERGE]);
  g_clear_pointer (&shared->node.pseudonyms, scoii_pseudonyms_free);
  scoii_cache_free (shared->node.cache);
}

static gboolean
remove_rows (ScoiiCatalog *catalog, guint32 number, const ScoiiCancel *cancel, GError **error)
{
  gsize n_removed = 0;
  gboolean ok = scoii_garbage_remove_site (
      &(ScoiiRows){ catalog->shared.node.store, number, cancel }, &n_removed, error);

  if (n_removed > 0)
    catalog->shared.compactors.reclaim_due = TRUE;
  return ok;
}

/* Hold the lock. A server has one object for each site. */
static void
adopt (ScoiiCatalog *catalog, guint32 number, const char *name)
{
  ScoiiSite *site = g_hash_table_lookup (catalog->by_number, GUINT_TO_POINTER (number));

  if (!site)
    {
      site = scoii_site_new (&catalog->shared, number, name);
      g_hash_table_insert (catalog->by_number, GUINT_TO_POINTER (number), site);
    }
  if (!g_hash_table_contains (catalog->by_name, name))
    g_hash_table_insert (catalog->by_name, site->journal.name, site);
}

static void
adopt_all (ScoiiCatalog *catalog, const ScoiiRegistry *registry)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&catalog->lock);

  for (guint i = 0; i < registry->registrations->len; i++)
    {
      const ScoiiRegistration *registration
          = &g_array_index (registry->registrations, ScoiiRegistration, i);

      if (registration->status == SCOII_SITE_NAMED)
        adopt (catalog, registration->number, registration->name);
    }
}

static gboolean
check_key (const ScoiiNode *node, const ScoiiRegistry *registry, GError **error)
{
  for (guint i = 0; node->pseudonyms && i < registry->registrations->len; i++)
    {
      const ScoiiRegistration *registration
          = &g_array_index (registry->registrations, ScoiiRegistration, i);

      if (registration->status == SCOII_SITE_NAMED && registration->mark
          && registration->mark != scoii_pseudonyms_get_fingerprint (node->pseudonyms))
        return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                           "--pseudonym-key is not the key that made the pseudonyms of the site %s",
                           registration->name);
    }
  return TRUE;
}

ScoiiCatalog *
scoii_catalog_open (ScoiiStore *store, const ScoiiCatalogOptions *options, GError **error)
{
  g_autoptr (ScoiiCatalog) catalog = g_new0 (ScoiiCatalog, 1);
  g_autoptr (GError) failure = NULL;
  g_auto (ScoiiRegistry) registry = { 0 };

  shared_init (&catalog->shared, store, options);
  g_mutex_init (&catalog->lock);
  catalog->by_number = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)scoii_site_unref);
  catalog->by_name = g_hash_table_new (g_str_hash, g_str_equal);
  if (!scoii_registry_read (store, &registry, NULL, error)
      || !check_key (&catalog->shared.node, &registry, error))
    return NULL;

  /* The reading also marks the store with the format. A full disk must not keep it from opening. */
  if (!scoii_registry_read_clock (store, &catalog->shared.node.clock, &catalog->readings, NULL,
                                  &failure)
      && !(registry.value && scoii_error_is (failure, SCOII_ERROR_EXHAUSTED)))
    {
      scoii_pass_on (error, &failure);
      return NULL;
    }
  /* On a store of its own, nothing can still be pending. */
  if (!failure && !store->shared
      && !scoii_registry_expire (store, scoii_node_now (&catalog->shared.node), G_MAXINT64,
                                 G_MININT64, NULL, error))
    return NULL;
  adopt_all (catalog, &registry);
  return g_steal_pointer (&catalog);
}

void
scoii_catalog_free (ScoiiCatalog *catalog)
{
  if (catalog->shared.writers)
    g_thread_pool_free (catalog->shared.writers, FALSE, TRUE);
  g_hash_table_unref (catalog->by_name);
  g_hash_table_unref (catalog->by_number);
  g_mutex_clear (&catalog->lock);
  shared_clear (&catalog->shared);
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

  if (!scoii_registry_read (catalog->shared.node.store, &registry, cancel, error))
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
  ScoiiRegistration dead
      = { journal->number, SCOII_SITE_DEAD, "", 0, scoii_node_now (journal->node) };

  if (!scoii_registry_set (catalog->shared.node.store, &dead, cancel, error))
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
scoii_catalog_begin (ScoiiCatalog *catalog, const char *name, guint64 salt, ScoiiSiteConfig *config,
                     const ScoiiCancel *cancel, GError **error)
{
  ScoiiRows rows = { catalog->shared.node.store, 0, cancel };
  g_autoptr (ScoiiState) state = scoii_state_new (salt, config);
  gint64 now = scoii_node_now (&catalog->shared.node);

  if (!scoii_reserve_admit (rows.store->reserve, 0, error)
      || !scoii_registry_reserve (rows.store, now, &rows.site, cancel, error)
      || !scoii_checkpoint_write (&rows, &(ScoiiCheckpoint){ .state = state }, 0, error)
      || !scoii_head_raise (&rows, &(ScoiiHead){ 0 }, error))
    return NULL;

  g_autoptr (ScoiiSite) site = scoii_site_new (&catalog->shared, rows.site, name);
  site->compactor.collector.swept = 1;
  site->compactor.collector.swept_at = now;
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
  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_peek (&site->journal, error);
  g_autoptr (GError) failure = NULL;

  if (!snapshot)
    return FALSE;

  ScoiiRegistration registration = { site->journal.number, SCOII_SITE_NAMED, site->journal.name,
                                     snapshot->state->config->fingerprint, 0 };
  if (!scoii_registry_set (catalog->shared.node.store, &registration, cancel, &failure))
    {
      if (scoii_error_is (failure, SCOII_ERROR_EXISTS))
        scoii_catalog_discard (catalog, site, cancel, NULL);
      return scoii_pass_on (error, &failure);
    }

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&catalog->lock);
  adopt (catalog, registration.number, registration.name);
  return TRUE;
}

ScoiiSite *
scoii_catalog_create (ScoiiCatalog *catalog, const char *name, const ScoiiSiteChange *change,
                      const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (ScoiiSiteConfig) config = scoii_site_config_new (
      NULL, change, scoii_pseudonyms_get_fingerprint (catalog->shared.node.pseudonyms), error);

  if (!config || !scoii_catalog_check_name (catalog, name, cancel, error))
    return NULL;

  g_autoptr (ScoiiSite) site
      = scoii_catalog_begin (catalog, name, scoii_token_new (), config, cancel, error);
  return site && scoii_catalog_publish (catalog, site, cancel, error) ? g_steal_pointer (&site)
                                                                      : NULL;
}

ScoiiSnapshot *
scoii_catalog_imagine (ScoiiCatalog *catalog, const ScoiiSiteChange *change, GError **error)
{
  g_autoptr (ScoiiSiteConfig) config = scoii_site_config_new (NULL, change, 0, error);
  g_autoptr (ScoiiState) state = config ? scoii_state_new (0, config) : NULL;
  g_autoptr (GRefString) name = g_ref_string_new ("");

  return state ? scoii_snapshot_new (&catalog->shared.node, name, state, &(ScoiiView){ 0 }, 0, 0)
               : NULL;
}

/* Waits until nothing on this server is still writing rows of the deleted @site. */
static gboolean
drain (ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  ScoiiSemaphore *locks[]
      = { &site->compactor.running[SCOII_TASK_FOLD], &site->compactor.running[SCOII_TASK_MERGE],
          &site->compactor.running[SCOII_TASK_COLLECT], &site->journal.appending };

  for (gsize i = 0; i < G_N_ELEMENTS (locks); i++)
    {
      if (!scoii_semaphore_acquire (locks[i], cancel, error))
        return FALSE;
      scoii_semaphore_release (locks[i]);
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
         && remove_rows (catalog, rows.site, cancel, error);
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
         && catalog->shared.node.store->ops->reclaim (catalog->shared.node.store, error);
}

/* A server that was paused can write rows of a site long after its registration has gone. */
static gboolean
remove_forgotten (ScoiiCatalog *catalog, const ScoiiRegistry *registry, const ScoiiCancel *cancel,
                  GError **error)
{
  const guint32 last = registry->last_number, start = g_random_int ();

  for (guint32 step = 0; step < MIN (last, NUMBERS_AN_AUDIT); step++)
    {
      guint32 number = (guint32)(((guint64)start + step) % last) + 1;
      gboolean listed = FALSE;

      for (guint i = 0; i < registry->registrations->len; i++)
        listed |= g_array_index (registry->registrations, ScoiiRegistration, i).number == number;
      if (!listed && !remove_rows (catalog, number, cancel, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
scoii_catalog_audit (ScoiiCatalog *catalog, const ScoiiCancel *cancel, GError **error)
{
  ScoiiNode *node = &catalog->shared.node;
  g_auto (ScoiiRegistry) registry = { 0 };
  gint64 now = scoii_node_now (node);

  if (!scoii_registry_read (node->store, &registry, cancel, error))
    return FALSE;
  for (guint i = 0; i < registry.registrations->len; i++)
    {
      const ScoiiRegistration *registration
          = &g_array_index (registry.registrations, ScoiiRegistration, i);

      if (registration->status == SCOII_SITE_DEAD
          && !remove_rows (catalog, registration->number, cancel, error))
        return FALSE;
    }
  return remove_forgotten (catalog, &registry, cancel, error)
         && scoii_registry_expire (node->store, now, now - PENDING_LIFE, now - DEAD_LIFE, cancel,
                                   error);
}

GStrv
scoii_catalog_list (ScoiiCatalog *catalog, const ScoiiCancel *cancel, GError **error)
{
  g_auto (ScoiiRegistry) registry = { 0 };

  if (!scoii_registry_read (catalog->shared.node.store, &registry, cancel, error))
    return NULL;

  GPtrArray *names = g_ptr_array_new ();
  for (guint i = 0; i < registry.registrations->len; i++)
    if (g_array_index (registry.registrations, ScoiiRegistration, i).status == SCOII_SITE_NAMED)
      g_ptr_array_add (
          names, g_strdup (g_array_index (registry.registrations, ScoiiRegistration, i).name));
  g_ptr_array_sort (names, scoii_compare_texts);
  g_ptr_array_add (names, NULL);
  return (GStrv)g_ptr_array_free (names, FALSE);
}

ScoiiCatalogStats
scoii_catalog_get_stats (ScoiiCatalog *catalog)
{
  ScoiiNode *node = &catalog->shared.node;
  g_autoptr (GPtrArray) sites = scoii_catalog_get_sites (catalog);
  gint64 now = scoii_node_now (node);
  ScoiiCatalogStats stats = { .n_sites = sites->len,
                              .n_folds = catalog->shared.compactors.n_builds[SCOII_TASK_FOLD],
                              .n_merges = catalog->shared.compactors.n_builds[SCOII_TASK_MERGE],
                              .cache = scoii_cache_get_stats (node->cache) };

  for (guint i = 0; i < sites->len; i++)
    {
      g_autoptr (ScoiiSnapshot) snapshot
          = scoii_journal_peek (&((ScoiiSite *)sites->pdata[i])->journal, NULL);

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
