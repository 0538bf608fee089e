/* block.h: what every parsed row of a segment begins with, so that one cache can hold them all. */
#pragma once

#include "index/format/segment.h"

/* Kinds of block that are worked out, and never stored. */
#define SCOII_KIND_KEPT_ROWS ((ScoiiKind)SCOII_N_KINDS)
#define SCOII_KIND_STILLNESS ((ScoiiKind)(SCOII_N_KINDS + 1))
#define SCOII_KIND_SIEVE ((ScoiiKind)(SCOII_N_KINDS + 2))
#define SCOII_KIND_RECAP ((ScoiiKind)(SCOII_N_KINDS + 3))

typedef struct
{
  guint64 segment;
  guint32 site, number;
  ScoiiKind kind;
  guint64 revision; /* of the atlas that its cells were renumbered for, or 0 */
} ScoiiBlockId;

/* The first member of every parsed block. */
typedef struct ScoiiBlock ScoiiBlock;
struct ScoiiBlock
{
  ScoiiBlockId id;
  gsize memory, stored; /* its bytes here, and in the store */
  void (*free) (ScoiiBlock *block);
  gint references;
  guint reprieves; /* how many more times the cache will pass it over */
  GList use;
};

/* @data is a block, or NULL. */
static inline void
scoii_block_unref (gconstpointer data)
{
  ScoiiBlock *block = (ScoiiBlock *)data;

  if (block && g_atomic_int_dec_and_test (&block->references))
    block->free (block);
}
