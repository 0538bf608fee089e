/* dictionary.h: numbers the distinct texts of one column in one batch. A look-up takes a few
 * nanoseconds, and needs no copy of the field; GHashTable would need both a copy and a call. */
#pragma once

#include <string.h>

#include "readers/sheet.h"

#define SCOII_KEY_BYTES 24

typedef struct
{
  guint64 words[SCOII_KEY_BYTES / 8]; /* the text's first bytes, and then zeros */
  guint32 length;                     /* plus 1, so that 0 marks a free slot */
  guint32 index;
} ScoiiDictionarySlot;

typedef struct
{
  GArray *texts; /* ScoiiField, by index */
  gsize bytes;   /* of all the texts */

  /* Private. */
  ScoiiDictionarySlot *slots;
  guint shift;
  GStringChunk *storage;
} ScoiiDictionary;

void scoii_dictionary_init (ScoiiDictionary *dictionary);
/* Forgets every text. */
void scoii_dictionary_empty (ScoiiDictionary *dictionary);
void scoii_dictionary_clear (ScoiiDictionary *dictionary);

/* For scoii_dictionary_add() alone. */
guint32 scoii_dictionary_search (ScoiiDictionary *dictionary, ScoiiField text);

static inline ScoiiDictionarySlot
scoii_dictionary_key (ScoiiField text)
{
  static const guint64 ones[2 * SCOII_KEY_BYTES / 8] = { G_MAXUINT64, G_MAXUINT64, G_MAXUINT64 };
  const char *mask = (const char *)ones + SCOII_KEY_BYTES - MIN (text.length, SCOII_KEY_BYTES);
  ScoiiDictionarySlot key = { .length = (guint32)text.length + 1 };

  for (gsize i = 0; i < G_N_ELEMENTS (key.words); i++)
    {
      guint64 word, kept;

      memcpy (&word, text.text + 8 * i, 8);
      memcpy (&kept, mask + 8 * i, 8);
      key.words[i] = word & kept;
    }
  return key;
}

static inline guint64
scoii_dictionary_mix (guint64 hash, guint64 word)
{
  return (hash ^ (hash >> 29) ^ word) * 0x9e3779b97f4a7c15;
}

static inline guint64
scoii_dictionary_hash (const ScoiiDictionarySlot *key)
{
  guint64 hash = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (key->words); i++)
    hash = scoii_dictionary_mix (hash, key->words[i]);
  return hash;
}

static inline gboolean
scoii_dictionary_matches (const ScoiiDictionarySlot *slot, const ScoiiDictionarySlot *key)
{
  return ((slot->words[0] ^ key->words[0]) | (slot->words[1] ^ key->words[1])
          | (slot->words[2] ^ key->words[2]) | (slot->length ^ key->length))
         == 0;
}

/* @text has SCOII_FIELD_PADDING readable bytes after it. Returns: its index, from 0. */
static inline guint32
scoii_dictionary_add (ScoiiDictionary *dictionary, ScoiiField text)
{
  ScoiiDictionarySlot key = scoii_dictionary_key (text);
  const ScoiiDictionarySlot *slot
      = &dictionary->slots[scoii_dictionary_hash (&key) >> dictionary->shift];

  if (G_LIKELY (text.length <= SCOII_KEY_BYTES && scoii_dictionary_matches (slot, &key)))
    return slot->index;
  return scoii_dictionary_search (dictionary, text);
}
