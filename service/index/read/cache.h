/* cache.h: the memory that a server's readers share: parsed blocks, and an allowance for the work
 * of queries. Rows never change, so nothing is ever invalid. Any thread may call any function. */
#pragma once

#include "index/format/block.h"
#include "model/cancel.h"

typedef struct ScoiiCache ScoiiCache;

/* One large question is often followed by another, so what work gives back stays free so long. */
#define SCOII_CACHE_WORK_LINGERS (2 * G_TIME_SPAN_SECOND)

/* Work may take up to @work_bytes of the @bytes. Blocks have whatever it is not using. */
ScoiiCache *scoii_cache_new (gsize bytes, gsize work_bytes);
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
/* Likewise for the @n blocks that are as @id but for their @numbers. */
void scoii_cache_find_all (ScoiiCache *cache, ScoiiBlockId id, const guint32 *numbers, gsize n,
                           const ScoiiBlock **blocks);
/* As scoii_cache_find, and drops it from the cache. */
gpointer scoii_cache_take (ScoiiCache *cache, const ScoiiBlockId *id);
/* @block is new. Afterwards the caller holds one reference to it. */
void scoii_cache_add (ScoiiCache *cache, ScoiiBlock *block);
/* Likewise, for one that is small and slow to make. It outlasts questions that read more than the
 * cache holds. */
void scoii_cache_add_lasting (ScoiiCache *cache, ScoiiBlock *block);

/* Returns: how many bytes of blocks it can hold just now. */
gsize scoii_cache_get_room (ScoiiCache *cache);

/* Returns: what the large query may take. A quarter of the allowance is left to the others. */
gsize scoii_cache_get_work_limit (const ScoiiCache *cache);

/* A query first takes what the allowance has free, and gives up if that is too little. It then
 * tries again as the @large query, of which there must be one at a time. The others give way to
 * that one, so it fails only if it needs more than its limit. Fails with SCOII_ERROR_EXHAUSTED,
 * taking nothing. */
gboolean scoii_cache_take_work (ScoiiCache *cache, gsize bytes, gboolean large,
                                const ScoiiCancel *cancel, GError **error);
void scoii_cache_return_work (ScoiiCache *cache, gsize bytes, gboolean large);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiCache, scoii_cache_free)
