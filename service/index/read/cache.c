#include "index/read/cache.h"

#include <malloc.h>

#include "model/semaphore.h"

#define REPRIEVES 64
#define TRIM_BYTES (32 << 20)

struct ScoiiCache
{
  GMutex lock;
  GHashTable *blocks; /* of ScoiiBlock, which begins with its id */
  GQueue uses;        /* the next to be evicted, or reprieved, is last */
  gsize limit, work_limit;
  ScoiiCacheStats stats;

  gsize large_bytes;
  guint large_waits; /* how many of its hands do */
  GCond work_returned;

  gsize recent_work;   /* the most that was in use lately, */
  gint64 recent_until; /* and until when it is kept from the blocks */
  gsize untrimmed;     /* of the blocks that gave way to work */
};

static guint
hash_id (gconstpointer data)
{
  const ScoiiBlockId *id = data;

  return ((guint)id->segment * 2654435761U + id->site) * 40503U + id->number * 8 + id->kind;
}

static gboolean
equal_ids (gconstpointer left, gconstpointer right)
{
  const ScoiiBlockId *a = left, *b = right;

  return a->number == b->number && a->segment == b->segment && a->kind == b->kind
         && a->site == b->site && a->revision == b->revision;
}

ScoiiCache *
scoii_cache_new (gsize bytes, gsize work_bytes)
{
  ScoiiCache *cache = g_new0 (ScoiiCache, 1);

  g_mutex_init (&cache->lock);
  g_cond_init (&cache->work_returned);
  cache->blocks = g_hash_table_new (hash_id, equal_ids);
  cache->limit = bytes;
  cache->work_limit = work_bytes;
  return cache;
}

static void
evict (ScoiiCache *cache, ScoiiBlock *block)
{
  g_hash_table_remove (cache->blocks, block);
  g_queue_unlink (&cache->uses, &block->use);
  cache->stats.block_bytes -= block->memory;
  scoii_block_unref (block);
}

void
scoii_cache_free (ScoiiCache *cache)
{
  if (!cache)
    return;
  while (cache->uses.tail)
    evict (cache, cache->uses.tail->data);
  g_hash_table_unref (cache->blocks);
  g_cond_clear (&cache->work_returned);
  g_mutex_clear (&cache->lock);
  g_free (cache);
}

void
scoii_cache_forget (ScoiiCache *cache, guint32 site, guint64 segment)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  for (GList *use = cache->uses.head, *next; use; use = next)
    {
      ScoiiBlock *block = use->data;

      next = use->next;
      if (block->id.site == site && block->id.segment == segment)
        evict (cache, block);
    }
}

/* A block that is used gets a reprieve, and stays where it is in the queue: to move it would touch
 * its neighbours, which are seldom in the processor's cache. */
void
scoii_cache_find_all (ScoiiCache *cache, ScoiiBlockId id, const guint32 *numbers, gsize n,
                      const ScoiiBlock **blocks)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  for (gsize i = 0; i < n; i++)
    {
      id.number = numbers[i];
      blocks[i] = g_hash_table_lookup (cache->blocks, &id);
    }
  for (gsize i = 0; i < n; i++)
    if (blocks[i])
      {
        ScoiiBlock *block = (ScoiiBlock *)blocks[i];

        block->reprieves = MAX (block->reprieves, 1);
        g_atomic_int_inc (&block->references);
        cache->stats.hits++;
      }
}

gpointer
scoii_cache_find (ScoiiCache *cache, const ScoiiBlockId *id)
{
  const ScoiiBlock *block;

  scoii_cache_find_all (cache, *id, &id->number, 1, &block);
  return (gpointer)block;
}

gpointer
scoii_cache_take (ScoiiCache *cache, const ScoiiBlockId *id)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);
  ScoiiBlock *block = g_hash_table_lookup (cache->blocks, id);

  if (!block)
    return NULL;
  g_atomic_int_inc (&block->references);
  evict (cache, block);
  return block;
}

static gsize
get_recent_work (const ScoiiCache *cache)
{
  return g_get_monotonic_time () < cache->recent_until ? cache->recent_work : 0;
}

static gsize
get_room (const ScoiiCache *cache)
{
  const gsize recent = get_recent_work (cache), work = MAX (recent, cache->stats.work_bytes);

  return cache->limit - MIN (cache->limit, work);
}

static void
shrink (ScoiiCache *cache, gsize block_bytes)
{
  while (cache->stats.block_bytes > block_bytes)
    {
      ScoiiBlock *oldest = cache->uses.tail->data;

      if (!oldest->reprieves)
        evict (cache, oldest);
      else
        {
          oldest->reprieves--;
          g_queue_push_head_link (&cache->uses, g_queue_pop_tail_link (&cache->uses));
        }
    }
}

static void
add (ScoiiCache *cache, ScoiiBlock *block, guint reprieves)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);
  const gsize room = get_room (cache);

  cache->stats.misses++;
  block->references = 1;
  block->reprieves = reprieves;
  if (g_hash_table_contains (cache->blocks, block) || block->memory > room)
    return;
  /* Room is made first. Otherwise, when all the others have a reprieve, the new block would go. */
  shrink (cache, room - block->memory);
  block->references++;
  block->use = (GList){ .data = block };
  g_hash_table_add (cache->blocks, block);
  g_queue_push_head_link (&cache->uses, &block->use);
  cache->stats.block_bytes += block->memory;
}

void
scoii_cache_add (ScoiiCache *cache, ScoiiBlock *block)
{
  add (cache, block, 0);
}

void
scoii_cache_add_lasting (ScoiiCache *cache, ScoiiBlock *block)
{
  add (cache, block, REPRIEVES);
}

gsize
scoii_cache_get_room (ScoiiCache *cache)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  return get_room (cache);
}

gsize
scoii_cache_get_work_limit (const ScoiiCache *cache)
{
  return cache->work_limit / 4 * 3;
}

gboolean
scoii_cache_take_work (ScoiiCache *cache, gsize bytes, gboolean large, const ScoiiCancel *cancel,
                       GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  const gsize most = scoii_cache_get_work_limit (cache);
  const gsize small_bytes = cache->stats.work_bytes - cache->large_bytes;

  if (large ? bytes > most - cache->large_bytes
            : small_bytes + bytes
                  > cache->work_limit - (cache->large_waits ? most : cache->large_bytes))
    return scoii_fail (error, SCOII_ERROR_EXHAUSTED,
                       "the query needs more memory than the server has for queries: ask for a "
                       "shorter window or shorter buckets, or raise its --memory");
  while (bytes > cache->work_limit - cache->stats.work_bytes)
    {
      cache->large_waits++;

      gboolean waited = scoii_wait (&cache->work_returned, &cache->lock, cancel, error);
      cache->large_waits--;
      if (!waited)
        return FALSE;
    }
  cache->stats.work_bytes += bytes;
  cache->large_bytes += large ? bytes : 0;

  /* Work comes in large pieces, which malloc cannot cut from the gaps that blocks leave. */
  const gsize before = cache->stats.block_bytes;
  shrink (cache, get_room (cache));
  if ((cache->untrimmed += before - cache->stats.block_bytes) >= TRIM_BYTES)
    {
      cache->untrimmed = 0;
      g_clear_pointer (&locker, g_mutex_locker_free);
      malloc_trim (0);
    }
  return TRUE;
}

void
scoii_cache_return_work (ScoiiCache *cache, gsize bytes, gboolean large)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  if (cache->stats.work_bytes >= get_recent_work (cache))
    {
      cache->recent_work = cache->stats.work_bytes;
      cache->recent_until = g_get_monotonic_time () + SCOII_CACHE_WORK_LINGERS;
    }
  cache->stats.work_bytes -= bytes;
  cache->large_bytes -= large ? bytes : 0;
  g_cond_broadcast (&cache->work_returned);
}

ScoiiCacheStats
scoii_cache_get_stats (ScoiiCache *cache)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  return cache->stats;
}
