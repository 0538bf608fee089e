/* cache.h: the memory that a server's readers share: parsed blocks, and an allowance for the work
 * of queries. Rows never change, so nothing is ever invalid. Any thread may call any function. */
#pragma once

#include "index/format/block.h"

typedef struct ScoiiCache ScoiiCache;

ScoiiCache *scoii_cache_new (gsize block_bytes, gsize work_bytes);
void scoii_cache_free (ScoiiCache *cache);

/* Drops the blocks of a segment that is no longer live. */
void scoii_cache_forget (ScoiiCache *cache, guint32 site, guint64 segment);

typedef struct
{
  guint64 hits, misses;
  gsize block_bytes, work_bytes; /* in use */
} ScoiiCacheStats;

ScoiiCacheStats scoii_cache_get_stats (ScoiiCache *cache);

/* Returns: (transfer full) (nullable) */
gpointer scoii_cache_find (ScoiiCache *cache, const ScoiiBlockId *id);
/* @block is new. Afterwards the caller holds one reference to it. */
void scoii_cache_add (ScoiiCache *cache, ScoiiBlock *block);

gsize scoii_cache_get_work_limit (const ScoiiCache *cache);
/* Returns: FALSE, taking nothing, if the allowance has less than @bytes left. */
gboolean scoii_cache_take_work (ScoiiCache *cache, gsize bytes);
void scoii_cache_return_work (ScoiiCache *cache, gsize bytes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiCache, scoii_cache_free)
