#include "query/scans/sieves.h"

#include "index/format/digests.h"
#include "index/read/fetch.h"

#define FEW_OBJECTS 256 /* for which no sieve is worth making */
#define OBJECTS_A_WORD 4
#define BITS_AN_OBJECT 5
#define SHARE_OF_LIMIT 4 /* a scan's sieves take so small a part of what a query may */

/* An object sets a few bits of one word. */
typedef struct
{
  ScoiiBlock block;
  guint64 words[];
} Sieve;

typedef struct
{
  ScoiiSource *source;
  gint64 last;
  const Sieve *sieve; /* NULL lets every object through */
  guint64 n_words;
} Sieved;

struct ScoiiSieves
{
  ScoiiScan *scan;
  gint64 since;
  guint n_asked;
  SCOII_VECTOR (Sieved) sources; /* the latest first */
};

static inline gsize
find_word (ScoiiDigest digest, guint64 n_words)
{
  return (digest.high >> 32) * n_words >> 32;
}

static inline guint64
find_bits (ScoiiDigest digest)
{
  guint64 bits = 0;

  for (int i = 0; i < BITS_AN_OBJECT; i++)
    bits |= (guint64)1 << (digest.high >> 6 * i & 63);
  return bits;
}

static void
free_sieve (ScoiiBlock *block)
{
  g_free (block);
}

/* Returns: (transfer full) (nullable) */
static const Sieve *
get_sieve (ScoiiScan *scan, ScoiiSource *source, guint64 n_words)
{
  const ScoiiBlockId id = { source->segment->id, scan->view->site, .kind = SCOII_KIND_SIEVE };
  const gsize size = sizeof (Sieve) + n_words * sizeof (guint64);
  Sieve *sieve = scoii_cache_find (scan->view->cache, &id);
  gsize n_blocks;

  if (sieve || !(n_blocks = scoii_scan_get_directory (scan, source, SCOII_KIND_DIGEST)->n))
    return sieve;
  sieve = g_malloc0 (size);
  sieve->block = (ScoiiBlock){ id, size, .free = free_sieve };
  for (guint32 number = 0; number < n_blocks; number++)
    {
      const ScoiiDigests *block = scoii_scan_get_block (scan, source, SCOII_KIND_DIGEST, number);

      if (!block)
        {
          g_free (sieve);
          return NULL;
        }
      for (guint32 i = 0; i < block->n_digests; i++)
        sieve->words[find_word (block->digests[i], n_words)] |= find_bits (block->digests[i]);
      scoii_block_unref (block);
    }
  scoii_cache_add_lasting (scan->view->cache, &sieve->block);
  return sieve;
}

static void
gather (ScoiiSieves *sieves)
{
  ScoiiScan *scan = sieves->scan;
  gsize room = scoii_cache_get_work_limit (scan->view->cache) / SHARE_OF_LIMIT / sizeof (guint64);

  SCOII_EACH_SOURCE_BACKWARDS (scan, ((ScoiiWindow){ sieves->since, SCOII_TIME_MAX }), source)
    {
      Sieved sieved = { source, source->last, NULL, source->n_objects / OBJECTS_A_WORD + 1 };

      if (source->segment && sieved.n_words <= room
          && (sieved.sieve = get_sieve (scan, source, sieved.n_words)))
        {
          room -= sieved.n_words;
          scoii_scan_charge (scan, sieved.sieve->block.memory);
        }
      *scoii_vector_push (&sieves->sources) = sieved;
    }
}

ScoiiSieves *
scoii_sieves_new (ScoiiScan *scan, gint64 since)
{
  ScoiiSieves *sieves = g_new (ScoiiSieves, 1);

  *sieves = (ScoiiSieves){ scan, .since = since };
  return sieves;
}

void
scoii_sieves_free (ScoiiSieves *sieves)
{
  for (gsize i = 0; i < sieves->sources.n; i++)
    scoii_block_unref (sieves->sources.data[i].sieve);
  g_free (sieves->sources.data);
  g_free (sieves);
}

ScoiiWindow
scoii_sieves_narrow (ScoiiSieves *sieves, const ScoiiObject *object, gint64 time)
{
  if (sieves->n_asked < FEW_OBJECTS && ++sieves->n_asked == FEW_OBJECTS)
    gather (sieves);
  if (sieves->n_asked < FEW_OBJECTS || time < sieves->since)
    return (ScoiiWindow){ time, SCOII_TIME_MAX };

  const ScoiiDigest digest = scoii_digest_make (object->name, 0, FALSE);
  const guint64 bits = find_bits (digest);
  ScoiiWindow window = { time, time };
  ScoiiPiece piece;

  for (gsize i = 0; i < sieves->sources.n; i++)
    {
      const Sieved *at = &sieves->sources.data[i];

      if (at->last >= window.to
          && (!at->sieve || (at->sieve->words[find_word (digest, at->n_words)] & bits) == bits)
          && scoii_scan_find_piece (sieves->scan, at->source, object, &piece))
        window.to = MAX (window.to, piece.last + 1);
    }
  return window;
}
