#include "site/rows.h"

#define SITE_END 6 /* the offset in a key of what follows the site */
#define REMOVE_ROWS 4096

static ScoiiKey
site_key (guint32 site, char class_)
{
  ScoiiKey key = scoii_key_start (site, class_);

  scoii_key_add (&key, site, 4);
  return key;
}

static ScoiiKey
numbered_key (guint32 site, char class_, guint64 slot)
{
  ScoiiKey key = site_key (site, class_);

  scoii_key_add (&key, slot, 8);
  return key;
}

ScoiiKey
scoii_slot_key (guint32 site, guint64 slot)
{
  return numbered_key (site, SCOII_CLASS_JOURNAL, slot);
}

static ScoiiKey
chunk_key (guint32 site, ScoiiBlobKind kind, guint64 slot, guint32 chunk)
{
  ScoiiKey key = numbered_key (site, SCOII_CLASS_BLOB, slot);

  scoii_key_add (&key, kind, 1);
  scoii_key_add (&key, chunk, 4);
  return key;
}

static gboolean
parse_head (const ScoiiRow *row, ScoiiHead *head, GError **error)
{
  ScoiiReader reader;

  if (!row->value)
    return scoii_fail (error, SCOII_ERROR_DAMAGED, "the site's head row is missing");
  if (!scoii_row_open (row, &reader, error))
    {
      g_prefix_error (error, "the site's head row: ");
      return FALSE;
    }
  head->floor = scoii_get_unsigned (&reader);
  head->checkpoint = scoii_get_unsigned (&reader);
  head->hunger = scoii_get_unsigned (&reader);
  head->deleted = scoii_get_count (&reader, 1) != 0;
  return scoii_reader_require (&reader,
                               head->floor <= head->checkpoint && head->checkpoint < G_MAXINT64)
         || scoii_fail (error, SCOII_ERROR_DAMAGED, "the site's head row makes no sense");
}

static GBytes *
seal_head (const ScoiiKey *key, const ScoiiHead *head)
{
  GByteArray *out = g_byte_array_new ();

  scoii_put_unsigned (out, head->floor);
  scoii_put_unsigned (out, head->checkpoint);
  scoii_put_unsigned (out, head->hunger);
  scoii_put_unsigned (out, head->deleted ? 1 : 0);
  return scoii_row_seal (key, out);
}

gboolean
scoii_head_read (const ScoiiRows *rows, ScoiiHead *head, GError **error)
{
  ScoiiRow row = { site_key (rows->site, SCOII_CLASS_HEAD), NULL };

  if (!rows->store->ops->get (rows->store, &row, 1, rows->cancel, error))
    return FALSE;

  g_autoptr (GBytes) value = row.value;
  return parse_head (&(ScoiiRow){ row.key, value }, head, error);
}

gboolean
scoii_head_raise (const ScoiiRows *rows, ScoiiHead *head, GError **error)
{
  const ScoiiHead least = *head;

  for (gboolean swapped = FALSE; !swapped;)
    {
      ScoiiRow row = { site_key (rows->site, SCOII_CLASS_HEAD), NULL };
      ScoiiHead old = { 0 };

      if (!rows->store->ops->get (rows->store, &row, 1, rows->cancel, error))
        return FALSE;

      /* A site can be deleted even if its head cannot be read. */
      g_autoptr (GBytes) expected = row.value;
      if (least.deleted)
        parse_head (&row, &old, NULL);
      else if ((expected || least.checkpoint || least.hunger) && !parse_head (&row, &old, error))
        return FALSE;

      *head = (ScoiiHead){ MAX (old.floor, least.floor), MAX (old.checkpoint, least.checkpoint),
                           MAX (old.hunger, least.hunger), old.deleted || least.deleted };
      if (head->deleted)
        *head = (ScoiiHead){ .deleted = TRUE };

      g_autoptr (GBytes) value = row.value = seal_head (&row.key, head);
      if (expected && g_bytes_equal (value, expected))
        break;
      if (!rows->store->ops->swap (rows->store, &row, expected, &swapped, rows->cancel, error))
        return FALSE;
    }
  return TRUE;
}

typedef struct
{
  ScoiiBlobFunc keep;
  gconstpointer user_data;
  GArray *doomed;
  ScoiiKey last;
  gsize n_seen;
} Removal;

static gboolean
consider_row (const ScoiiRow *row, gpointer user_data)
{
  Removal *removal = user_data;

  removal->last = row->key;
  removal->n_seen++;
  if (!removal->keep
      || !removal->keep ((ScoiiBlobKind)scoii_key_read (&row->key, SITE_END + 8, 1),
                         scoii_key_read (&row->key, SITE_END, 8), removal->user_data))
    g_array_append_val (removal->doomed, row->key);
  return TRUE;
}

static gboolean
remove_range (const ScoiiRows *rows, ScoiiKey start, ScoiiKey end, Removal removal,
              gsize *n_removed, GError **error)
{
  ScoiiStore *store = rows->store;
  g_autoptr (GArray) doomed = removal.doomed = g_array_new (FALSE, FALSE, sizeof (ScoiiKey));

  do
    {
      removal.n_seen = 0;
      g_array_set_size (doomed, 0);
      if (!store->ops->scan (store, &start, &end, REMOVE_ROWS, TRUE, consider_row, &removal,
                             rows->cancel, error))
        return FALSE;
      if (doomed->len > 0
          && !store->ops->remove (store, (ScoiiKey *)doomed->data, doomed->len, rows->cancel,
                                  error))
        return FALSE;
      *n_removed += doomed->len;
      start = removal.last;
      scoii_key_add (&start, 0, 1);
    }
  while (removal.n_seen == REMOVE_ROWS);
  return TRUE;
}

gboolean
scoii_slots_remove (const ScoiiRows *rows, guint64 first, guint64 last, gsize *n_removed,
                    GError **error)
{
  return first > last
         || remove_range (rows, scoii_slot_key (rows->site, first),
                          scoii_slot_key (rows->site, last + 1), (Removal){ 0 }, n_removed, error);
}

gboolean
scoii_blobs_remove (const ScoiiRows *rows, ScoiiBlobFunc keep, gconstpointer user_data,
                    gsize *n_removed, GError **error)
{
  return remove_range (rows, numbered_key (rows->site, SCOII_CLASS_BLOB, 0),
                       numbered_key (rows->site, SCOII_CLASS_BLOB, G_MAXUINT64),
                       (Removal){ .keep = keep, .user_data = user_data }, n_removed, error);
}

gboolean
scoii_blob_write (const ScoiiRows *rows, ScoiiBlobKind kind, guint64 slot, const guint8 *bytes,
                  gsize size, GError **error)
{
  guint32 n_chunks = (guint32)(size / SCOII_ROW_ROOM + 1);

  for (guint32 i = 0; i < n_chunks; i++)
    {
      gsize offset = (gsize)i * SCOII_ROW_ROOM;
      ScoiiRow row = { chunk_key (rows->site, kind, slot, i), NULL };
      GByteArray *out = g_byte_array_new ();

      scoii_put_unsigned (out, n_chunks);
      g_byte_array_append (out, bytes + offset, (guint)MIN (size - offset, SCOII_ROW_ROOM));

      g_autoptr (GBytes) value = scoii_row_seal (&row.key, out);
      row.value = value;
      if (!rows->store->ops->put (rows->store, &row, 1, rows->cancel, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
append_chunk (const ScoiiRows *rows, ScoiiKey key, GByteArray *out, guint32 *n_chunks,
              GError **error)
{
  ScoiiRow row = { key, NULL };
  ScoiiReader reader;

  if (!rows->store->ops->get (rows->store, &row, 1, rows->cancel, error))
    return FALSE;

  g_autoptr (GBytes) value = row.value;
  if (!value)
    return scoii_fail (error, SCOII_ERROR_MISSING, "a row is missing");
  if (!scoii_row_open (&row, &reader, error))
    return FALSE;
  *n_chunks = scoii_get_count (&reader, G_MAXUINT / SCOII_STORE_MAX_VALUE);
  g_byte_array_append (out, reader.at, (guint)scoii_reader_left (&reader));
  return *n_chunks > 0 || scoii_fail (error, SCOII_ERROR_DAMAGED, "a row makes no sense");
}

GBytes *
scoii_blob_read (const ScoiiRows *rows, ScoiiBlobKind kind, guint64 slot, GError **error)
{
  g_autoptr (GByteArray) out = g_byte_array_new ();

  for (guint32 i = 0, n_chunks = 1; i < n_chunks; i++)
    if (!append_chunk (rows, chunk_key (rows->site, kind, slot, i), out, &n_chunks, error))
      {
        g_prefix_error (error, "the %s of slot %" G_GUINT64_FORMAT ": ",
                        kind == SCOII_BLOB_PLAN      ? "plan"
                        : kind == SCOII_BLOB_OBJECTS ? "labels"
                                                     : "checkpoint",
                        slot);
        return NULL;
      }
  return g_byte_array_free_to_bytes (g_steal_pointer (&out));
}
