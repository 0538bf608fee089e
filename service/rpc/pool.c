#include "rpc/pool.h"

/* Handing the queue over to another thread takes longer than a small query does. So while jobs come
 * one at a time, a single thread polls, and leaves the queue alone while it answers a query. The
 * lookout has another take over within PATIENCE. Once two jobs overlap, there is no such waiting
 * until none have for CALM_AFTER. */
#define PATIENCE G_TIME_SPAN_MILLISECOND
#define CALM_AFTER (100 * G_TIME_SPAN_MILLISECOND)

typedef struct
{
  guint workers, max_workers;
  GQueue jobs; /* of ScoiiJob */
} Lane;

struct ScoiiPool
{
  grpc_completion_queue *queue;
  guint max_workers, max_pollers;

  GMutex lock;
  Lane lanes[SCOII_N_LANES];
  guint pollers;
  guint waking;     /* threads that were woken and have not yet looked for something to do */
  GQueue followers; /* of GCond; the last to sleep is first, since its caches are warm */
  GPtrArray *threads;
  gboolean closed;

  guint workers; /* in all lanes */
  gint64 overlapped_at;
  GThread *lookout;
  GCond alerted;
  gboolean alert, looking; /* the queue was left since it last looked; and it will look again */
};

static gpointer serve (gpointer data);

/* Sends a sleeping thread, or else a new one, to look for something to do. */
static void
wake_thread (ScoiiPool *pool)
{
  GList *follower = g_queue_pop_head_link (&pool->followers);

  if (follower)
    g_cond_signal (g_steal_pointer (&follower->data));
  else if (!pool->closed
           && pool->threads->len < SCOII_N_LANES * pool->max_workers + pool->max_pollers)
    g_ptr_array_add (pool->threads, g_thread_new ("rpc", serve, pool));
  else
    return;
  pool->waking++;
}

static void
sleep_until_woken (ScoiiPool *pool, GCond *woken)
{
  GList link = { .data = woken };

  g_queue_push_head_link (&pool->followers, &link);
  while (link.data)
    g_cond_wait (woken, &pool->lock);
  pool->waking--;
}

static gboolean
is_calm (const ScoiiPool *pool)
{
  return g_get_monotonic_time () - pool->overlapped_at > CALM_AFTER;
}

static gpointer
look_out (gpointer data)
{
  ScoiiPool *pool = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&pool->lock);

  while (!pool->closed)
    {
      pool->looking = pool->alert;
      pool->alert = FALSE;
      if (!pool->looking)
        g_cond_wait (&pool->alerted, &pool->lock);
      else
        {
          g_cond_wait_until (&pool->alerted, &pool->lock, g_get_monotonic_time () + PATIENCE);
          if (pool->workers && !pool->pollers && !pool->waking)
            wake_thread (pool);
        }
    }
  return NULL;
}

static void
alert_lookout (ScoiiPool *pool)
{
  pool->alert = TRUE;
  if (!pool->looking)
    g_cond_signal (&pool->alerted);
}

/* Returns: (nullable): a lane with a job that may start. */
static Lane *
find_ready_lane (ScoiiPool *pool)
{
  for (Lane *lane = pool->lanes; lane < pool->lanes + SCOII_N_LANES; lane++)
    if (lane->jobs.length && lane->workers < lane->max_workers)
      return lane;
  return NULL;
}

/* Called with the lock, which it lets go meanwhile. Threads are woken one at a time, each by the
 * one before, so a burst of short jobs wakes few. */
static void
work (ScoiiPool *pool, ScoiiJob *job)
{
  Lane *lane = &pool->lanes[job->lane];

  lane->workers++;
  if (pool->workers++)
    pool->overlapped_at = g_get_monotonic_time ();
  if (!pool->waking && (!pool->pollers || find_ready_lane (pool)))
    {
      if (job->lane == SCOII_LANE_QUERY && !find_ready_lane (pool) && is_calm (pool))
        alert_lookout (pool);
      else
        wake_thread (pool);
    }
  g_mutex_unlock (&pool->lock);
  job->func (job->link.data);
  g_mutex_lock (&pool->lock);
  lane->workers--;
  pool->workers--;
}

/* Handles one event of the queue. Called with the lock, which it lets go meanwhile. */
static void
poll_once (ScoiiPool *pool)
{
  pool->pollers++;
  g_mutex_unlock (&pool->lock);
  grpc_event taken
      = grpc_completion_queue_next (pool->queue, gpr_inf_future (GPR_CLOCK_MONOTONIC), NULL);
  g_mutex_lock (&pool->lock);
  pool->pollers--;

  if (taken.type == GRPC_OP_COMPLETE)
    {
      const ScoiiCompletion *event = taken.tag;

      g_mutex_unlock (&pool->lock);
      event->func (event->data, taken.success);
      g_mutex_lock (&pool->lock);
      return;
    }
  pool->closed = TRUE;
  g_cond_signal (&pool->alerted);
  while (pool->followers.length)
    wake_thread (pool);
}

static gpointer
serve (gpointer data)
{
  ScoiiPool *pool = data;
  GCond woken;

  g_cond_init (&woken);
  g_mutex_lock (&pool->lock);
  pool->waking--;
  while (!pool->closed)
    {
      Lane *lane = find_ready_lane (pool);

      if (lane)
        work (pool, (ScoiiJob *)g_queue_pop_head_link (&lane->jobs));
      else if (!pool->pollers || (pool->pollers < pool->max_pollers && !is_calm (pool)))
        poll_once (pool);
      else
        sleep_until_woken (pool, &woken);
    }
  g_mutex_unlock (&pool->lock);
  g_cond_clear (&woken);
  return NULL;
}

ScoiiPool *
scoii_pool_new (guint max_workers)
{
  ScoiiPool *pool = g_new0 (ScoiiPool, 1);

  pool->queue = grpc_completion_queue_create_for_next (NULL);
  pool->max_workers = max_workers;
  for (ScoiiLane lane = 0; lane < SCOII_N_LANES; lane++)
    pool->lanes[lane].max_workers = lane == SCOII_LANE_LARGE ? 1 : max_workers;
  pool->max_pollers = CLAMP (g_get_num_processors (), 2, 8);
  pool->threads = g_ptr_array_new ();
  g_mutex_init (&pool->lock);
  g_cond_init (&pool->alerted);
  pool->lookout = g_thread_new ("lookout", look_out, pool);

  g_mutex_lock (&pool->lock);
  wake_thread (pool);
  g_mutex_unlock (&pool->lock);
  return pool;
}

void
scoii_pool_free (ScoiiPool *pool)
{
  grpc_completion_queue_shutdown (pool->queue);
  /* The first thread ends only when the pool is closed, and then no more are made. */
  for (guint i = 0;; i++)
    {
      g_mutex_lock (&pool->lock);
      GThread *thread = i < pool->threads->len ? pool->threads->pdata[i] : NULL;
      g_mutex_unlock (&pool->lock);
      if (!thread)
        break;
      g_thread_join (thread);
    }
  g_thread_join (pool->lookout);
  g_ptr_array_unref (pool->threads);
  grpc_completion_queue_destroy (pool->queue);
  g_cond_clear (&pool->alerted);
  g_mutex_clear (&pool->lock);
  g_free (pool);
}

grpc_completion_queue *
scoii_pool_get_queue (ScoiiPool *pool)
{
  return pool->queue;
}

void
scoii_pool_run (ScoiiPool *pool, ScoiiJob *job)
{
  g_mutex_lock (&pool->lock);
  if (pool->lanes[job->lane].workers < pool->lanes[job->lane].max_workers)
    work (pool, job);
  else
    g_queue_push_tail_link (&pool->lanes[job->lane].jobs, &job->link);
  g_mutex_unlock (&pool->lock);
}

void
scoii_pool_post (ScoiiPool *pool, ScoiiJob *job)
{
  g_mutex_lock (&pool->lock);
  g_queue_push_tail_link (&pool->lanes[job->lane].jobs, &job->link);
  if (!pool->waking && find_ready_lane (pool))
    wake_thread (pool);
  g_mutex_unlock (&pool->lock);
}

void
scoii_pool_yield (ScoiiPool *pool, ScoiiJob *job)
{
  g_mutex_lock (&pool->lock);
  g_queue_push_tail_link (&pool->lanes[job->lane].jobs, &job->link);
  g_mutex_unlock (&pool->lock);
}
