#include "site/crew.h"

#include <sys/resource.h>
#include <unistd.h>

#include "site/upkeep.h"

#define N_WRITERS 16 /* they mostly wait for the store */
#define NICENESS 10

#define POLL_EVERY (20 * G_TIME_SPAN_MILLISECOND)
#define LOOK_EVERY (250 * G_TIME_SPAN_MILLISECOND)
#define PROBE_EVERY (500 * G_TIME_SPAN_MILLISECOND)
#define PROBE_WAIT (2 * G_TIME_SPAN_SECOND)

#define LIST_EVERY SCOII_MINUTE
#define AUDIT_EVERY (10 * SCOII_MINUTE)
#define RECLAIM_EVERY (2 * SCOII_SECOND)
#define TIDY_REST (SCOII_SECOND / 2)
#define FAILURE_REST SCOII_SECOND
#define MAX_FAILURE_REST SCOII_MINUTE

typedef struct
{
  ScoiiCrew *crew;
  ScoiiLane lane;
  GThread *thread;
} Hand;

struct ScoiiCrew
{
  ScoiiCatalog *catalog;
  GPtrArray *hands;
  GCond stopped; /* under the host's lock */
};

static gboolean
is_due (ScoiiSite *site, ScoiiLane lane, ScoiiGoal *goal)
{
  gint64 now = scoii_host_now (site->journal.host);

  if (!scoii_elapsed (now, site->rested_at[lane], site->rest[lane]))
    return FALSE;
  if (lane == SCOII_LANE_TIDY)
    return scoii_upkeep_needs_tidy (site, now);

  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_peek (site, NULL);
  if (!snapshot)
    return FALSE;
  if (lane == SCOII_LANE_FOLD)
    return scoii_policy_needs_fold (snapshot, site->parked, now)
           && !scoii_policy_is_leased (snapshot, SCOII_CLAIM_FOLD, now);
  *goal = scoii_policy_get_goal (snapshot, scoii_site_is_bulk_loading (site, now));
  return scoii_policy_choose (snapshot, goal, now).kind
         && !scoii_policy_is_leased (snapshot, SCOII_CLAIM_MERGE, now);
}

static gboolean
do_job (ScoiiSite *site, ScoiiLane lane, GError **error)
{
  ScoiiGoal goal;

  if (lane == SCOII_LANE_TIDY)
    return scoii_upkeep_tidy (site, FALSE, &site->stop, error);
  /* Another server may have done it. */
  if (site->journal.host->store->shared
      && !scoii_journal_catch_up (&site->journal, &site->stop, error))
    return FALSE;
  if (!is_due (site, lane, &goal))
    return TRUE;
  return lane == SCOII_LANE_FOLD ? scoii_upkeep_fold (site, &site->stop, error)
                                 : scoii_upkeep_merge (site, &goal, &site->stop, error);
}

static gboolean
is_worth_reporting (const GError *error)
{
  return error->code != SCOII_ERROR_MISSING && error->code != SCOII_ERROR_CANCELLED
         && error->code != SCOII_ERROR_NOT_FOUND;
}

static void
work_on (ScoiiCatalog *catalog, ScoiiSite *site, ScoiiLane lane)
{
  static const char *const verbs[] = { "fold", "merge", "tidy" };
  ScoiiHost *host = &catalog->host;
  g_autoptr (GError) error = NULL;
  gint64 began = scoii_host_now (host), rest = 0;

  do_job (site, lane, &error);
  if (lane == SCOII_LANE_TIDY)
    rest = CLAMP (4 * (scoii_host_now (host) - began), TIDY_REST, MAX_FAILURE_REST);
  if (error && is_worth_reporting (error))
    {
      host->n_failures++;
      g_warning ("cannot %s the site %s: %s", verbs[lane], site->journal.name, error->message);
      /* A store may be back at any moment, but damage stays. */
      rest = error->code == SCOII_ERROR_DAMAGED ? MAX_FAILURE_REST : MAX (rest, FAILURE_REST);
    }
  site->rest[lane] = rest;
  site->rested_at[lane] = scoii_host_now (host);
  scoii_gate_leave (&site->lanes[lane]);

  if (scoii_journal_is_deleted (&site->journal) && lane == SCOII_LANE_TIDY)
    scoii_catalog_discard (catalog, site, &catalog->stop, NULL);
}

static gboolean
is_time (gint64 *last, gint64 now, gint64 every)
{
  if (!scoii_elapsed (now, *last, every))
    return FALSE;
  *last = now;
  return TRUE;
}

/* The tidy lane's jobs that belong to no site. */
static void
tidy_store (ScoiiCatalog *catalog, gboolean bulk_loading)
{
  ScoiiHost *host = &catalog->host;
  gint64 now = scoii_host_now (host);
  g_autoptr (GError) error = NULL;

  if (is_time (&catalog->audited_at, now, AUDIT_EVERY))
    scoii_catalog_audit (catalog, &catalog->stop, &error);
  else if (host->store->shared && is_time (&catalog->listed_at, now, LIST_EVERY))
    scoii_catalog_refresh (catalog, &catalog->stop, &error);
  else if (host->reclaim_due
           && is_time (&catalog->reclaimed_at, now, bulk_loading ? SCOII_MINUTE : RECLAIM_EVERY))
    {
      host->reclaim_due = FALSE;
      if (!host->store->ops->reclaim (host->store, &error))
        host->reclaim_due = TRUE;
    }
  if (error && is_worth_reporting (error))
    {
      host->n_failures++;
      g_warning ("cannot tidy the store: %s", error->message);
    }
}

gboolean
scoii_crew_work (ScoiiCatalog *catalog, ScoiiLane lane)
{
  g_autoptr (GPtrArray) sites = scoii_catalog_get_sites (catalog);
  gboolean worked = FALSE, bulk_loading = FALSE;
  ScoiiGoal goal;

  for (guint i = 0; i < sites->len && scoii_cancel_check (&catalog->stop, NULL); i++)
    {
      ScoiiSite *site = sites->pdata[i];

      bulk_loading |= scoii_site_is_bulk_loading (site, scoii_host_now (&catalog->host));
      if (is_due (site, lane, &goal) && scoii_gate_try (&site->lanes[lane]))
        {
          work_on (catalog, site, lane);
          worked = TRUE;
        }
    }
  if (lane == SCOII_LANE_TIDY)
    tidy_store (catalog, bulk_loading);
  return worked;
}

static gboolean
is_running (const ScoiiCrew *crew)
{
  return scoii_cancel_check (&crew->catalog->stop, NULL);
}

static gpointer
run_lane (gpointer data)
{
  const Hand *hand = data;
  ScoiiHost *host = &hand->crew->catalog->host;
  id_t self = (id_t)gettid ();

  setpriority (PRIO_PROCESS, self, getpriority (PRIO_PROCESS, self) + NICENESS);
  for (guint seen = 0; is_running (hand->crew);)
    {
      gboolean worked = scoii_crew_work (hand->crew->catalog, hand->lane);

      g_mutex_lock (&host->lock);
      if (!worked && host->stirs[hand->lane] == seen)
        g_cond_wait_until (&host->stirred[hand->lane], &host->lock,
                           g_get_monotonic_time () + LOOK_EVERY);
      seen = host->stirs[hand->lane];
      g_mutex_unlock (&host->lock);
    }
  return NULL;
}

/* Returns: FALSE if the crew is to stop. */
static gboolean
doze (ScoiiCrew *crew, gint64 microseconds)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&crew->catalog->host.lock);

  if (is_running (crew))
    g_cond_wait_until (&crew->stopped, &crew->catalog->host.lock,
                       g_get_monotonic_time () + microseconds);
  return is_running (crew);
}

/* Wakes the writers of sites that wait for something that another server may do. */
static gpointer
run_poller (gpointer data)
{
  ScoiiCrew *crew = ((Hand *)data)->crew;

  while (doze (crew, POLL_EVERY))
    {
      g_autoptr (GPtrArray) sites = scoii_catalog_get_sites (crew->catalog);

      for (guint i = 0; i < sites->len; i++)
        {
          ScoiiSite *site = sites->pdata[i];

          if (site->parked || (site->journal.watched && site->journal.host->store->shared))
            scoii_writer_wake (site);
        }
    }
  return NULL;
}

static gpointer
run_probe (gpointer data)
{
  ScoiiCrew *crew = ((Hand *)data)->crew;
  ScoiiCatalog *catalog = crew->catalog;
  ScoiiStore *store = catalog->host.store;

  while (doze (crew, PROBE_EVERY))
    {
      /* No site has the number 0, so this row is never there. */
      ScoiiRow row = { scoii_slot_key (0, 0), NULL };
      ScoiiCancel wait = { .deadline = g_get_monotonic_time () + PROBE_WAIT };
      g_autoptr (GError) error = NULL;
      gboolean healthy = store->ops->get (store, &row, 1, &wait, &error);

      g_clear_pointer (&row.value, g_bytes_unref);
      if (atomic_exchange (&catalog->healthy, healthy) == healthy)
        continue;
      if (healthy)
        g_message ("the store answers again");
      else
        g_warning ("the store does not answer: %s", error->message);
    }
  return NULL;
}

static void
run_writer (gpointer site, G_GNUC_UNUSED gpointer user_data)
{
  scoii_writer_run (site);
  scoii_site_unref (site);
}

static void
hire (ScoiiCrew *crew, const char *name, GThreadFunc run, ScoiiLane lane)
{
  Hand *hand = g_new (Hand, 1);

  hand->crew = crew;
  hand->lane = lane;
  hand->thread = g_thread_new (name, run, hand);
  g_ptr_array_add (crew->hands, hand);
}

ScoiiCrew *
scoii_crew_start (ScoiiCatalog *catalog)
{
  ScoiiCrew *crew = g_new0 (ScoiiCrew, 1);

  crew->catalog = catalog;
  crew->hands = g_ptr_array_new_with_free_func (g_free);
  g_cond_init (&crew->stopped);
  /* An exclusive pool starts its threads now, so that none inherits a lane's low priority. */
  catalog->host.writers = g_thread_pool_new (run_writer, NULL, N_WRITERS, TRUE, NULL);
  for (guint i = 0; i < catalog->host.n_folders; i++)
    hire (crew, "fold", run_lane, SCOII_LANE_FOLD);
  hire (crew, "merge", run_lane, SCOII_LANE_MERGE);
  hire (crew, "tidy", run_lane, SCOII_LANE_TIDY);
  hire (crew, "poll", run_poller, SCOII_N_LANES);
  hire (crew, "probe", run_probe, SCOII_N_LANES);
  return crew;
}

void
scoii_crew_stop (ScoiiCrew *crew)
{
  ScoiiCatalog *catalog = crew->catalog;

  g_mutex_lock (&catalog->host.lock);
  g_atomic_int_set (&catalog->stop.cancelled, TRUE);
  g_cond_broadcast (&crew->stopped);
  g_mutex_unlock (&catalog->host.lock);

  g_autoptr (GPtrArray) sites = scoii_catalog_get_sites (catalog);
  for (guint i = 0; i < sites->len; i++)
    g_atomic_int_set (&((ScoiiSite *)sites->pdata[i])->stop.cancelled, TRUE);
  for (guint lane = 0; lane < SCOII_N_LANES; lane++)
    scoii_host_stir (&catalog->host, lane);
  for (guint i = 0; i < crew->hands->len; i++)
    g_thread_join (((Hand *)crew->hands->pdata[i])->thread);
  g_thread_pool_free (catalog->host.writers, FALSE, TRUE);
  g_ptr_array_unref (crew->hands);
  g_cond_clear (&crew->stopped);
  g_free (crew);
}
