/* node.h: this server, as its sites see it. */
#pragma once

#include "index/read/cache.h"
#include "journal/clock.h"
#include "state/identity.h"

typedef struct
{
  ScoiiStore *store;
  ScoiiCache *cache;
  ScoiiPseudonyms *pseudonyms; /* NULL without a key */
  guint64 id;                  /* of this run of this server */
  ScoiiClock clock;

  /* The memory of all tails, and how many sites have one. */
  gsize tail_budget;
  _Atomic gsize tail_bytes, n_tailed_sites;
} ScoiiNode;

/* Returns: Unix milliseconds. */
static inline gint64
scoii_node_now (const ScoiiNode *node)
{
  return scoii_clock_now (&node->clock);
}

/* Whether @span has passed since @then. If the clock was put back, it has. */
static inline gboolean
scoii_elapsed (gint64 now, gint64 then, gint64 span)
{
  return ABS (now - then) >= span;
}

/* Returns: a number that is not 0 and that nobody else will draw. */
static inline guint64
scoii_token_new (void)
{
  guint64 high = g_random_int ();

  return high << 32 | g_random_int () | 1;
}
