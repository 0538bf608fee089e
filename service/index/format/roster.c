#include "index/format/roster.h"

#include <string.h>
#include <zstd.h>

#include "index/format/column.h"
#include "model/limits.h"
#include "model/names.h"

#define CARRY_BYTES (512 << 10)
#define TEXT_BYTES (CARRY_BYTES + SCOII_ROSTER_PAGE * (SCOII_MAX_NAME_BYTES + 10))

/* Returns: -1 for a time that is not set. */
static inline gint64
after_first (const ScoiiEntry *entry, gint64 time)
{
  return time == SCOII_TIME_MAX ? -1 : time - entry->first;
}

static GByteArray *
gather_text (const ScoiiEntry *entries, gsize n)
{
  GByteArray *text = g_byte_array_sized_new ((guint)n * 64);
  gsize room = CARRY_BYTES;

  for (gsize i = 0; i < n; i++)
    scoii_put_text (text, entries[i].name);
  for (gsize i = 0; i < n; i++)
    {
      gsize size = entries[i].carry_in.size + entries[i].carry_out.size;
      gboolean fits = size <= room;

      room -= fits ? size : 0;
      scoii_put_bytes (text, entries[i].carry_in.bytes, fits ? entries[i].carry_in.size : 0);
      scoii_put_bytes (text, entries[i].carry_out.bytes, fits ? entries[i].carry_out.size : 0);
    }
  return text;
}

void
scoii_roster_encode (const ScoiiEntry *entries, gsize n, GByteArray *out)
{
  g_autoptr (GByteArray) text = gather_text (entries, n);
  gsize size = ZSTD_compressBound (text->len);
  g_autofree guint8 *packed = g_malloc (size);

  size = ZSTD_compress (packed, size, text->data, text->len, 1);
  g_assert (!ZSTD_isError (size));
  scoii_put_unsigned (out, text->len);
  scoii_put_bytes (out, packed, size);
  SCOII_PUT_COLUMN (out, n, PLAIN, entries[i].first);
  SCOII_PUT_COLUMN (out, n, PLAIN, entries[i].last - entries[i].first);
  SCOII_PUT_COLUMN (out, n, AROUND, after_first (&entries[i], entries[i].certain_since));
  SCOII_PUT_COLUMN (out, n, PLAIN, entries[i].last - entries[i].open_since);
  SCOII_PUT_COLUMN (out, n, PLAIN, entries[i].x);
  SCOII_PUT_COLUMN (out, n, PLAIN, entries[i].y);
  SCOII_PUT_COLUMN (out, n, PLAIN, entries[i].floor);
  SCOII_PUT_COLUMN (out, n, PLAIN, entries[i].cell);
}

static void
free_roster (ScoiiBlock *block)
{
  ScoiiRoster *roster = (ScoiiRoster *)block;

  g_free (roster->entries);
  g_free (roster->text);
  g_free (roster);
}

static gboolean
get_text (ScoiiReader *reader, ScoiiRoster *roster)
{
  gsize size = scoii_get_count (reader, TEXT_BYTES), packed_size;
  const guint8 *packed = scoii_get_bytes (reader, &packed_size);
  ScoiiReader text;

  roster->text = g_malloc (size + 1);
  roster->block.memory += size;
  if (ZSTD_decompress (roster->text, size, packed, packed_size) != size)
    return FALSE;
  text = scoii_reader_of (roster->text, size);
  for (guint32 i = 0; i < roster->n_entries; i++)
    {
      ScoiiEntry *entry = &roster->entries[i];
      guint64 at;

      entry->name = scoii_get_text (&text);
      entry->hash = at = scoii_name_hash (entry->name);
      while (roster->slots[at % G_N_ELEMENTS (roster->slots)])
        at++;
      roster->slots[at % G_N_ELEMENTS (roster->slots)] = (guint16)(i + 1);
    }
  for (ScoiiEntry *entry = roster->entries; entry < roster->entries + roster->n_entries; entry++)
    {
      entry->carry_in.bytes = scoii_get_bytes (&text, &entry->carry_in.size);
      entry->carry_out.bytes = scoii_get_bytes (&text, &entry->carry_out.size);
    }
  return !text.failed;
}

ScoiiRoster *
scoii_roster_parse (ScoiiReader *reader, guint32 n, guint32 n_floors, guint32 n_cells)
{
  ScoiiRoster *roster = g_new0 (ScoiiRoster, 1);
  ScoiiEntry *entries = roster->entries = g_new0 (ScoiiEntry, n);
  gboolean sound;

  roster->n_entries = n;
  roster->block
      = (ScoiiBlock){ .memory = sizeof *roster + n * sizeof *entries, .free = free_roster };
  sound = get_text (reader, roster);
  SCOII_GET_COLUMN (reader, n, sound &= (entries[i].first = value) >= SCOII_TIME_MIN);
  SCOII_GET_COLUMN (reader, n, {
    entries[i].last = scoii_wrapping_add (entries[i].first, value);
    sound &= entries[i].first <= entries[i].last && entries[i].last < SCOII_TIME_MAX;
  });
  SCOII_GET_COLUMN (reader, n,
                    entries[i].certain_since
                    = value < 0 ? SCOII_TIME_MAX : scoii_wrapping_add (entries[i].first, value));
  SCOII_GET_COLUMN (reader, n,
                    entries[i].open_since = (gint64)((guint64)entries[i].last - (guint64)value));
  SCOII_GET_COLUMN (reader, n, entries[i].x = (gint32)value);
  SCOII_GET_COLUMN (reader, n, entries[i].y = (gint32)value);
  SCOII_GET_COLUMN (reader, n, sound &= (entries[i].floor = (guint32)value) < n_floors);
  SCOII_GET_COLUMN (reader, n, sound &= (entries[i].cell = (guint32)value) <= n_cells);
  if (scoii_reader_require (reader, sound))
    return roster;
  free_roster (&roster->block);
  return NULL;
}

const ScoiiEntry *
scoii_roster_find (const ScoiiRoster *roster, const char *name, guint64 hash)
{
  for (guint64 at = hash;; at++)
    {
      guint slot = roster->slots[at % G_N_ELEMENTS (roster->slots)];

      if (!slot)
        return NULL;
      if (roster->entries[slot - 1].hash == hash
          && strcmp (roster->entries[slot - 1].name, name) == 0)
        return &roster->entries[slot - 1];
    }
}
