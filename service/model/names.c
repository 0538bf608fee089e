#include "model/names.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/vector.h"

typedef struct
{
  guint32 hash;
  guint32 number; /* plus one; 0 in a free slot */
} Slot;

struct ScoiiNames
{
  Slot *slots;
  guint32 mask;
  SCOII_VECTOR (const char *) texts;
  GStringChunk *chunk;
};

/* Random, so that no feed can choose ids that collide. */
static guint64 seed;

__attribute__ ((constructor)) static void
choose_seed (void)
{
  seed = (guint64)g_random_int () << 32 | g_random_int ();
}

guint64
scoii_name_hash (const char *name)
{
  return XXH3_64bits_withSeed (name, strlen (name), seed);
}

ScoiiNames *
scoii_names_new (void)
{
  ScoiiNames *names = g_new0 (ScoiiNames, 1);

  names->mask = 15;
  names->slots = g_new0 (Slot, names->mask + 1);
  names->chunk = g_string_chunk_new (1024);
  return names;
}

void
scoii_names_free (ScoiiNames *names)
{
  if (!names)
    return;
  g_free (names->slots);
  g_free (names->texts.data);
  g_string_chunk_free (names->chunk);
  g_free (names);
}

static Slot *
find_slot (const ScoiiNames *names, const char *name, guint32 hash)
{
  for (guint32 i = hash;; i++)
    {
      Slot *slot = &names->slots[i & names->mask];

      if (!slot->number
          || (slot->hash == hash && strcmp (names->texts.data[slot->number - 1], name) == 0))
        return slot;
    }
}

static void
grow (ScoiiNames *names)
{
  g_autofree Slot *old = names->slots;
  guint32 n_old = names->mask + 1;

  names->mask = n_old * 4 - 1;
  names->slots = g_new0 (Slot, (gsize)names->mask + 1);
  for (guint32 i = 0; i < n_old; i++)
    {
      guint32 at = old[i].hash;

      if (!old[i].number)
        continue;
      while (names->slots[at & names->mask].number)
        at++;
      names->slots[at & names->mask] = old[i];
    }
}

guint32
scoii_names_add_hashed (ScoiiNames *names, const char *name, guint64 hash)
{
  Slot *slot = find_slot (names, name, (guint32)hash);

  if (slot->number)
    return slot->number - 1;
  *scoii_vector_push (&names->texts) = g_string_chunk_insert (names->chunk, name);
  *slot = (Slot){ (guint32)hash, (guint32)names->texts.n };
  if (names->texts.n * 2 > names->mask)
    grow (names);
  return (guint32)names->texts.n - 1;
}

guint32
scoii_names_add (ScoiiNames *names, const char *name)
{
  return scoii_names_add_hashed (names, name, scoii_name_hash (name));
}

guint32
scoii_names_find (const ScoiiNames *names, const char *name, guint64 hash)
{
  return find_slot (names, name, (guint32)hash)->number - 1;
}

const char **
scoii_names_list (const ScoiiNames *names)
{
  return names->texts.data;
}

guint32
scoii_names_count (const ScoiiNames *names)
{
  return (guint32)names->texts.n;
}

const char *
scoii_names_get (const ScoiiNames *names, guint32 number)
{
  return names->texts.data[number];
}
