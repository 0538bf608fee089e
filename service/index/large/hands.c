/* One pool of threads serves all questions. A question never waits for one of them to come: it
 * closes its job once the tasks are taken, and a thread that comes later finds nothing to do. */
#include "index/large/hands.h"

#include "index/read/scan-private.h"

typedef struct
{
  ScoiiTaskFunc run;
  gpointer user_data;
  guint32 n_tasks;

  GMutex lock;
  GCond left;
  guint32 next_task;
  guint n_hands, n_helping;
  ScoiiScan *helped; /* what the other hands have cost */
} Job;

guint
scoii_count_hands (void)
{
  static gsize n_hands;

  if (g_once_init_enter (&n_hands))
    g_once_init_leave (&n_hands, MIN (g_get_num_processors (), SCOII_MAX_HANDS));
  return (guint)n_hands;
}

ScoiiScan *
scoii_scan_new_like (const ScoiiScan *scan)
{
  return scan->state->background ? scoii_scan_new_background (scan->view, scan->state->cancel)
                                 : scoii_scan_new (scan->view, scan->large, scan->state->cancel);
}

void
scoii_scan_absorb (ScoiiScan *whole, ScoiiScan *part)
{
  ScoiiScanStats *total = &whole->stats;
  const ScoiiScanStats more = part->stats;

  total->segments = MAX (total->segments, more.segments);
  total->ranges += more.ranges;
  total->blocks += more.blocks;
  total->bytes += more.bytes;
  total->blocks_fetched += more.blocks_fetched;
  total->fixes_read += more.fixes_read;
  total->fixes_returned += more.fixes_returned;
  total->stops_read += more.stops_read;
  if (!whole->error)
    whole->error = g_steal_pointer (&part->error);
}

/* The job is locked before and after. A failure leaves no task for anyone. */
static void
take_tasks (Job *job, ScoiiScan *scan, guint hand)
{
  while (!scan->error && job->next_task < job->n_tasks)
    {
      const guint32 task = job->next_task++;

      g_mutex_unlock (&job->lock);
      job->run (scan, hand, task, job->user_data);
      g_mutex_lock (&job->lock);
    }
  job->next_task = job->n_tasks;
}

static void
clear_job (gpointer data)
{
  Job *job = data;

  g_cond_clear (&job->left);
  g_mutex_clear (&job->lock);
}

static void
help (gpointer data, G_GNUC_UNUSED gpointer user_data)
{
  Job *job = data;

  g_mutex_lock (&job->lock);
  if (job->next_task < job->n_tasks)
    {
      g_autoptr (ScoiiScan) scan = scoii_scan_new_like (job->helped);

      scan->census = job->helped->census;
      scan->takes_nameless = scan->census != NULL;
      job->n_helping++;
      take_tasks (job, scan, job->n_hands++);
      scoii_scan_absorb (job->helped, scan);
      job->n_helping--;
      g_cond_signal (&job->left);
    }
  g_mutex_unlock (&job->lock);
  g_atomic_rc_box_release_full (job, clear_job);
}

static GThreadPool *
get_pool (void)
{
  static GThreadPool *pool;

  if (g_once_init_enter (&pool))
    g_once_init_leave (&pool,
                       g_thread_pool_new (help, NULL, (gint)scoii_count_hands () - 1, TRUE, NULL));
  return pool;
}

void
scoii_scan_share (ScoiiScan *scan, guint32 n_tasks, ScoiiTaskFunc run, gpointer user_data)
{
  const guint n_hands = MIN (n_tasks, scoii_count_hands ());

  if (n_hands <= 1)
    {
      for (guint32 task = 0; task < n_tasks && !scan->error; task++)
        run (scan, 0, task, user_data);
      return;
    }

  Job *job = g_atomic_rc_box_new (Job);
  g_autoptr (ScoiiScan) helped = scoii_scan_new_like (scan);

  *job = (Job){ run, user_data, n_tasks, .next_task = 1, .n_hands = 1, .helped = helped };
  helped->census = scan->census;
  g_mutex_init (&job->lock);
  g_cond_init (&job->left);
  for (guint i = 1; i < n_hands; i++)
    g_thread_pool_push (get_pool (), g_atomic_rc_box_acquire (job), NULL);
  run (scan, 0, 0, user_data);

  g_mutex_lock (&job->lock);
  take_tasks (job, scan, 0);
  while (job->n_helping)
    g_cond_wait (&job->left, &job->lock);
  g_mutex_unlock (&job->lock);
  g_atomic_rc_box_release_full (job, clear_job);
  scoii_scan_absorb (scan, helped);
}
