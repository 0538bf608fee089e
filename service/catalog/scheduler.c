#include "catalog/scheduler.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "catalog/catalog-private.h"
#include "compact/retention.h"
#include "journal/follow.h"

#define NICENESS 10

#define POLL_EVERY (20 * G_TIME_SPAN_MILLISECOND)
#define LOOK_EVERY (250 * G_TIME_SPAN_MILLISECOND)
#define PROBE_EVERY (500 * G_TIME_SPAN_MILLISECOND)
#define PROBE_WAIT (2 * G_TIME_SPAN_SECOND)

#define LIST_EVERY SCOII_MINUTE
#define AUDIT_EVERY (10 * SCOII_MINUTE)
#define RECLAIM_EVERY (2 * SCOII_SECOND)
/* Reclaiming rewrites a folder's keys, which would be most of what a quiet site writes. A folder
 * gives back nearly all space without it, so only erased data is in a hurry. */
#define TIDY_EVERY (7 * SCOII_DAY)
#define SEGMENTS_A_MILLISECOND 8 /* of the pause after looking for a merge in vain */
#define COLLECT_BACKOFF (SCOII_SECOND / 2)
#define FAILURE_BACKOFF SCOII_SECOND
#define MAX_FAILURE_BACKOFF SCOII_MINUTE

typedef struct
{
  ScoiiScheduler *scheduler;
  ScoiiTask task;
  GThread *thread;
} Worker;

struct ScoiiScheduler
{
  ScoiiCatalog *catalog;
  ScoiiCancel stop;
  GPtrArray *workers;
  GCond stopped; /* under the compactors' lock */
  _Atomic gboolean healthy;
  _Atomic guint64 n_failures;
  gint64 clock_read_at, audited_at, listed_at, reclaimed_at; /* the collecting thread's own */
};

static gboolean
is_due (ScoiiSite *site, ScoiiTask task, ScoiiGoal *goal)
{
  gint64 now = scoii_node_now (site->journal.node);

  if (!scoii_elapsed (now, site->compactor.ended_at[task], site->compactor.backoff[task]))
    return FALSE;
  if (task == SCOII_TASK_COLLECT)
    return scoii_retention_is_due (&site->compactor)
           || scoii_garbage_is_due (&site->compactor.collector, &site->journal, now);

  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_peek (&site->journal, NULL);
  if (!snapshot)
    return FALSE;
  if (task == SCOII_TASK_FOLD)
    return scoii_policy_needs_fold (snapshot, site->compactor.stalled, now)
           && !scoii_policy_is_leased (snapshot, SCOII_CLAIM_FOLD, now);
  *goal = scoii_policy_get_goal (snapshot, scoii_compactor_is_bulk_loading (&site->compactor, now));
  if (scoii_policy_choose (snapshot, goal, now).kind)
    return !scoii_policy_is_leased (snapshot, SCOII_CLAIM_MERGE, now);
  site->compactor.ended_at[task] = now;
  site->compactor.backoff[task] = (gint64)snapshot->view.n_segments / SEGMENTS_A_MILLISECOND;
  return FALSE;
}

static gboolean
do_task (ScoiiSite *site, ScoiiTask task, GError **error)
{
  ScoiiGoal goal;

  if (task == SCOII_TASK_COLLECT)
    {
      /* Collect garbage even if retention fails, since damage could otherwise block it for good. */
      g_autoptr (GError) failure = NULL;

      if (scoii_retention_is_due (&site->compactor))
        scoii_retention_apply (&site->compactor, &site->stop, &failure);
      return scoii_compactor_collect (&site->compactor, FALSE, &site->stop, error)
             && (!failure || scoii_pass_on (error, &failure));
    }
  /* Another server may have done it. */
  if (site->journal.node->store->shared
      && !scoii_journal_catch_up (&site->journal, &site->stop, error))
    return FALSE;
  if (!is_due (site, task, &goal))
    return TRUE;
  return task == SCOII_TASK_FOLD
             ? scoii_compactor_fold (&site->compactor, &site->stop, error)
             : scoii_compactor_merge (&site->compactor, &goal, &site->stop, error);
}

static gboolean
is_worth_reporting (const GError *error)
{
  return error->code != SCOII_ERROR_MISSING && error->code != SCOII_ERROR_CANCELLED
         && error->code != SCOII_ERROR_NOT_FOUND;
}

static void
run_task (ScoiiScheduler *scheduler, ScoiiSite *site, ScoiiTask task)
{
  ScoiiCatalog *catalog = scheduler->catalog;
  static const char *const verbs[] = { "fold", "merge", "collect the garbage of" };
  ScoiiNode *node = &catalog->shared.node;
  g_autoptr (GError) error = NULL;
  gint64 began = scoii_node_now (node), backoff = 0;

  do_task (site, task, &error);
  if (task == SCOII_TASK_COLLECT)
    backoff = CLAMP (4 * (scoii_node_now (node) - began), COLLECT_BACKOFF, MAX_FAILURE_BACKOFF);
  if (error && is_worth_reporting (error))
    {
      scheduler->n_failures++;
      g_warning ("cannot %s the site %s: %s", verbs[task], site->journal.name, error->message);
      /* A store may be back at any moment, but damage stays. */
      backoff = error->code == SCOII_ERROR_DAMAGED ? MAX_FAILURE_BACKOFF
                                                   : MAX (backoff, FAILURE_BACKOFF);
    }
  site->compactor.backoff[task] = backoff;
  site->compactor.ended_at[task] = scoii_node_now (node);
  scoii_semaphore_release (&site->compactor.running[task]);

  if (scoii_journal_is_deleted (&site->journal) && task == SCOII_TASK_COLLECT)
    scoii_catalog_discard (catalog, site, &scheduler->stop, NULL);
}

static gboolean
is_time (gint64 *last, gint64 now, gint64 every)
{
  if (!scoii_elapsed (now, *last, every))
    return FALSE;
  *last = now;
  return TRUE;
}

/* The background work that belongs to no site. */
static void
maintain_store (ScoiiScheduler *scheduler, gboolean bulk_loading)
{
  ScoiiCatalog *catalog = scheduler->catalog;
  ScoiiNode *node = &catalog->shared.node;
  ScoiiCompactors *shared = &catalog->shared.compactors;
  gint64 now = scoii_node_now (node);
  g_autoptr (GError) error = NULL;

  if (is_time (&scheduler->audited_at, now, AUDIT_EVERY))
    scoii_catalog_audit (catalog, &scheduler->stop, &error);
  else if (node->store->shared && is_time (&scheduler->listed_at, now, LIST_EVERY))
    scoii_catalog_refresh (catalog, &scheduler->stop, &error);
  else if ((shared->reclaim_due || shared->rows_removed)
           && is_time (&scheduler->reclaimed_at, now,
                       !shared->reclaim_due ? TIDY_EVERY
                       : bulk_loading       ? SCOII_MINUTE
                                            : RECLAIM_EVERY))
    {
      shared->reclaim_due = shared->rows_removed = FALSE;
      if (!node->store->ops->reclaim (node->store, &error))
        shared->reclaim_due = TRUE;
    }
  if (error && is_worth_reporting (error))
    {
      scheduler->n_failures++;
      g_warning ("cannot maintain the store: %s", error->message);
    }
}

/* If this fails the older readings still hold, and other work reports what is wrong with the store.
 */
static void
read_clock (ScoiiScheduler *scheduler)
{
  ScoiiCatalog *catalog = scheduler->catalog;
  ScoiiNode *node = &catalog->shared.node;
  const gint64 steady = scoii_clock_get_steady (&node->clock);

  if (steady - catalog->readings.steady >= SCOII_READING_EVERY
      && is_time (&scheduler->clock_read_at, steady, SCOII_MINUTE))
    scoii_registry_read_clock (node->store, &node->clock, &catalog->readings, &scheduler->stop,
                               NULL);
}

gboolean
scoii_scheduler_run (ScoiiScheduler *scheduler, ScoiiTask task)
{
  ScoiiCatalog *catalog = scheduler->catalog;
  g_autoptr (GPtrArray) sites = scoii_catalog_get_sites (catalog);
  gboolean worked = FALSE, bulk_loading = FALSE;
  ScoiiGoal goal;

  if (task == SCOII_TASK_COLLECT)
    read_clock (scheduler);
  for (guint i = 0; i < sites->len && scoii_cancel_check (&scheduler->stop, NULL); i++)
    {
      ScoiiSite *site = sites->pdata[i];

      bulk_loading |= scoii_compactor_is_bulk_loading (&site->compactor,
                                                       scoii_node_now (&catalog->shared.node));
      if (is_due (site, task, &goal) && scoii_semaphore_try (&site->compactor.running[task]))
        {
          run_task (scheduler, site, task);
          worked = TRUE;
        }
    }
  if (task == SCOII_TASK_COLLECT)
    maintain_store (scheduler, bulk_loading);
  return worked;
}

static gboolean
is_running (const ScoiiScheduler *scheduler)
{
  return scoii_cancel_check (&scheduler->stop, NULL);
}

/* Returns: FALSE if the threads are to stop. */
static gboolean
wait_for (ScoiiScheduler *scheduler, gint64 microseconds)
{
  GMutex *lock = &scheduler->catalog->shared.compactors.lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (lock);

  if (is_running (scheduler))
    g_cond_wait_until (&scheduler->stopped, lock, g_get_monotonic_time () + microseconds);
  return is_running (scheduler);
}

/* Waits for a signal after those *@seen, or for a moment. */
static void
await_fold (ScoiiCompactors *shared, guint *seen)
{
  g_mutex_lock (&shared->lock);
  if (shared->n_folds_due == *seen)
    g_cond_wait_until (&shared->fold_due, &shared->lock, g_get_monotonic_time () + LOOK_EVERY);
  *seen = shared->n_folds_due;
  g_mutex_unlock (&shared->lock);
}

static gpointer
run_tasks (gpointer data)
{
  const Worker *worker = data;
  id_t self = (id_t)gettid ();

  setpriority (PRIO_PROCESS, self, getpriority (PRIO_PROCESS, self) + NICENESS);
  for (guint seen = 0; is_running (worker->scheduler);)
    if (scoii_scheduler_run (worker->scheduler, worker->task))
      continue;
    else if (worker->task == SCOII_TASK_FOLD)
      await_fold (&worker->scheduler->catalog->shared.compactors, &seen);
    else
      wait_for (worker->scheduler, LOOK_EVERY);
  return NULL;
}

/* Wakes the writers of sites that wait for something that another server may do. */
static gpointer
run_poller (gpointer data)
{
  ScoiiScheduler *scheduler = ((Worker *)data)->scheduler;

  while (wait_for (scheduler, POLL_EVERY))
    {
      g_autoptr (GPtrArray) sites = scoii_catalog_get_sites (scheduler->catalog);

      for (guint i = 0; i < sites->len; i++)
        {
          ScoiiSite *site = sites->pdata[i];
          /* An append shows that nothing came before it, and a read would hold up the next. */
          const gboolean appended = atomic_exchange (&site->journal.appended, FALSE);

          if (site->compactor.stalled
              || (site->journal.watched && site->journal.node->store->shared && !appended))
            scoii_site_wake_writer (site);
        }
    }
  return NULL;
}

static gpointer
run_probe (gpointer data)
{
  ScoiiScheduler *scheduler = ((Worker *)data)->scheduler;
  ScoiiCatalog *catalog = scheduler->catalog;
  ScoiiStore *store = catalog->shared.node.store;

  while (wait_for (scheduler, PROBE_EVERY))
    {
      /* No site has the number 0, so this row is never there. */
      ScoiiRow row = { scoii_slot_key (0, 0), NULL };
      ScoiiCancel wait = { .deadline = g_get_monotonic_time () + PROBE_WAIT };
      g_autoptr (GError) error = NULL;
      gboolean healthy = store->ops->get (store, &row, 1, &wait, &error);

      g_clear_pointer (&row.value, g_bytes_unref);
      if (atomic_exchange (&scheduler->healthy, healthy) == healthy)
        continue;
      if (healthy)
        g_message ("the store answers again");
      else
        g_warning ("the store does not answer: %s", error->message);
    }
  return NULL;
}

static void
add_worker (ScoiiScheduler *scheduler, const char *name, GThreadFunc run, ScoiiTask task)
{
  Worker *worker = g_new (Worker, 1);

  worker->scheduler = scheduler;
  worker->task = task;
  worker->thread = g_thread_new (name, run, worker);
  g_ptr_array_add (scheduler->workers, worker);
}

ScoiiScheduler *
scoii_scheduler_new (ScoiiCatalog *catalog)
{
  ScoiiScheduler *scheduler = g_new0 (ScoiiScheduler, 1);

  scheduler->catalog = catalog;
  scheduler->healthy = TRUE;
  scheduler->workers = g_ptr_array_new_with_free_func (g_free);
  g_cond_init (&scheduler->stopped);
  if (catalog->shared.node.clock.wall)
    return scheduler;
  for (guint i = 0; i < catalog->shared.compactors.n_fold_threads; i++)
    add_worker (scheduler, "fold", run_tasks, SCOII_TASK_FOLD);
  add_worker (scheduler, "merge", run_tasks, SCOII_TASK_MERGE);
  add_worker (scheduler, "collect", run_tasks, SCOII_TASK_COLLECT);
  add_worker (scheduler, "poll", run_poller, SCOII_N_TASKS);
  add_worker (scheduler, "probe", run_probe, SCOII_N_TASKS);
  return scheduler;
}

void
scoii_scheduler_free (ScoiiScheduler *scheduler)
{
  ScoiiCatalog *catalog = scheduler->catalog;

  g_mutex_lock (&catalog->shared.compactors.lock);
  g_atomic_int_set (&scheduler->stop.cancelled, TRUE);
  g_cond_broadcast (&scheduler->stopped);
  g_mutex_unlock (&catalog->shared.compactors.lock);

  g_autoptr (GPtrArray) sites = scoii_catalog_get_sites (catalog);
  for (guint i = 0; i < sites->len; i++)
    g_atomic_int_set (&((ScoiiSite *)sites->pdata[i])->stop.cancelled, TRUE);
  scoii_compactors_signal (&catalog->shared.compactors);
  for (guint i = 0; i < scheduler->workers->len; i++)
    g_thread_join (((Worker *)scheduler->workers->pdata[i])->thread);
  g_ptr_array_unref (scheduler->workers);
  g_cond_clear (&scheduler->stopped);
  g_free (scheduler);
}

gboolean
scoii_scheduler_is_healthy (ScoiiScheduler *scheduler)
{
  return scheduler->healthy;
}

guint64
scoii_scheduler_count_failures (ScoiiScheduler *scheduler)
{
  return scheduler->n_failures;
}
