/* pairs.h: a set of pairs of a slot and an object. With few slots each object has a row of bits,
 * which is quicker than the hash table that many slots need. */
#pragma once

#include "model/vector.h"

#define SCOII_PAIRS_FEW_SLOTS 4096

typedef struct
{
  guint64 *words;
  gsize n_words;
  gsize stride;  /* of an object's row; 0 for a hash table */
  gsize n_pairs; /* in a hash table */
} ScoiiPairs;

void scoii_pairs_init (ScoiiPairs *pairs, gsize n_slots);
void scoii_pairs_clear (ScoiiPairs *pairs);

/* Returns: whether the pair is new. */
gboolean scoii_pairs_add (ScoiiPairs *pairs, guint32 slot, guint32 object);
gboolean scoii_pairs_has (const ScoiiPairs *pairs, guint32 slot, guint32 object);

static inline gsize
scoii_pairs_get_bytes (const ScoiiPairs *pairs)
{
  return pairs->n_words * sizeof *pairs->words;
}
