/* host.h: what the sites of one server share. */
#pragma once

#include <stdatomic.h>

#include "index/cache.h"
#include "site/gate.h"
#include "site/identity.h"

#define SCOII_SECOND ((gint64)1000)
#define SCOII_MINUTE (60 * SCOII_SECOND)
#define SCOII_HOUR (60 * SCOII_MINUTE)

/* The kinds of background work. A site does one job of each at a time. */
typedef enum
{
  SCOII_LANE_FOLD,
  SCOII_LANE_MERGE, /* and rewrites */
  SCOII_LANE_TIDY,
  SCOII_N_LANES,
} ScoiiLane;

typedef struct
{
  ScoiiStore *store;
  ScoiiCache *cache;
  ScoiiPseudonyms *pseudonyms; /* NULL without a key */
  guint64 id;                  /* of this run of this server */
  gint64 (*clock) (void);      /* NULL unless there are no threads */
  GThreadPool *writers;        /* NULL if there are no threads */

  gsize tail_budget, queue_budget;
  _Atomic gsize tail_bytes, n_tailed_sites, queue_bytes;
  ScoiiGate builds[SCOII_LANE_TIDY]; /* bound the memory that builds take */
  guint n_folders;                   /* folds that may run at once */

  GMutex lock;
  GCond stirred[SCOII_N_LANES];
  guint stirs[SCOII_N_LANES];

  _Atomic gboolean reclaim_due;
  _Atomic guint64 n_builds[SCOII_LANE_TIDY], n_failures;
} ScoiiHost;

/* Returns: Unix milliseconds. */
static inline gint64
scoii_host_now (const ScoiiHost *host)
{
  return host->clock ? host->clock () : g_get_real_time () / 1000;
}

/* Whether @span has passed since @then. If the clock was put back, it has. */
static inline gboolean
scoii_elapsed (gint64 now, gint64 then, gint64 span)
{
  return ABS (now - then) >= span;
}

/* Makes the threads of @lane look for work. */
static inline void
scoii_host_stir (ScoiiHost *host, ScoiiLane lane)
{
  g_mutex_lock (&host->lock);
  host->stirs[lane]++;
  g_cond_broadcast (&host->stirred[lane]);
  g_mutex_unlock (&host->lock);
}

/* Returns: a number that is not 0 and that nobody else will draw. */
static inline guint64
scoii_token_new (void)
{
  guint64 high = g_random_int ();

  return high << 32 | g_random_int () | 1;
}

static inline gboolean
scoii_error_is (const GError *error, ScoiiError code)
{
  return g_error_matches (error, SCOII_ERROR, (gint)code);
}

/* Moves *@failure into @error. Returns: FALSE. */
static inline gboolean
scoii_pass_on (GError **error, GError **failure)
{
  g_propagate_error (error, g_steal_pointer (failure));
  return FALSE;
}
