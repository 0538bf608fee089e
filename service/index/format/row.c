#include "index/format/row.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define REMOVE_ROWS 4096

ScoiiKey
scoii_key_start (guint64 spread, char class_)
{
  guint64 mixed = spread * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);

  return (ScoiiKey){ 2, { (guint8)((mixed >> 56) * SCOII_KEY_HASHES >> 8), (guint8)class_ } };
}

void
scoii_key_add (ScoiiKey *key, guint64 number, guint size)
{
  while (size-- > 0)
    key->bytes[key->size++] = (guint8)(number >> (8 * size));
}

guint64
scoii_key_read (const ScoiiKey *key, guint offset, guint size)
{
  guint64 number = 0;

  for (guint i = 0; i < size; i++)
    number = number << 8 | key->bytes[offset + i];
  return number;
}

static guint64
checksum (const ScoiiKey *key, const guint8 *bytes, gsize size)
{
  return GUINT64_TO_LE (XXH3_64bits (bytes, size) ^ XXH3_64bits (key->bytes, key->size));
}

GBytes *
scoii_row_seal (const ScoiiKey *key, GByteArray *payload)
{
  guint64 sum;

  scoii_put_unsigned (payload, SCOII_FORMAT);
  sum = checksum (key, payload->data, payload->len);
  g_byte_array_append (payload, (const guint8 *)&sum, sizeof sum);
  return g_byte_array_free_to_bytes (payload);
}

gboolean
scoii_row_open (const ScoiiRow *row, ScoiiReader *payload, GError **error)
{
  gsize size;
  const guint8 *bytes = g_bytes_get_data (row->value, &size);
  guint64 sum;

  if (size < SCOII_ROW_OVERHEAD)
    return scoii_fail (error, SCOII_ERROR_DAMAGED, "the row is cut short");
  size -= sizeof sum;
  sum = checksum (&row->key, bytes, size);
  if (memcmp (&sum, bytes + size, sizeof sum) != 0)
    return scoii_fail (error, SCOII_ERROR_DAMAGED, "the row fails its checksum");
  if (bytes[size - 1] > SCOII_FORMAT)
    return scoii_fail (
        error, SCOII_ERROR_PRECONDITION,
        "the store is in format %u, which a newer scoiid wrote; this one reads up to %u",
        bytes[size - 1], SCOII_FORMAT);
  *payload = scoii_reader_of (bytes, size - 1);
  payload->format = bytes[size - 1];
  return TRUE;
}

static gboolean
collect_key (const ScoiiRow *row, gpointer keys)
{
  g_array_append_vals (keys, &row->key, 1);
  return TRUE;
}

gboolean
scoii_rows_remove (ScoiiStore *store, ScoiiKey start, ScoiiKey end, ScoiiKeyFunc keep,
                   gconstpointer user_data, gsize *n_removed, const ScoiiCancel *cancel,
                   GError **error)
{
  for (gboolean more = TRUE; more;)
    {
      g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (ScoiiKey));
      gsize n = 0;

      if (!store->ops->scan (store, &start, &end, REMOVE_ROWS, TRUE, collect_key, found, cancel,
                             error))
        return FALSE;

      ScoiiKey *keys = (ScoiiKey *)found->data;
      if ((more = found->len == REMOVE_ROWS))
        {
          start = keys[REMOVE_ROWS - 1];
          scoii_key_add (&start, 0, 1);
        }
      for (guint i = 0; i < found->len; i++)
        if (!keep || !keep (&keys[i], user_data))
          keys[n++] = keys[i];
      if (n > 0 && !store->ops->remove (store, keys, n, cancel, error))
        return FALSE;
      *n_removed += n;
    }
  return TRUE;
}
