#include "journal/rows.h"

#define SITE_END 6 /* the offset in a key of what follows the site */
#define ENTRY_SLOTS_A_SCAN (1 << 17)
#define BLOB_SLOTS_A_SCAN (1 << 21) /* few slots have a blob */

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
  head->watermark = scoii_get_unsigned (&reader);
  head->checkpoint = scoii_get_unsigned (&reader);
  head->starved = scoii_get_unsigned (&reader);
  head->deleted = scoii_get_count (&reader, 1) != 0;
  return scoii_reader_require (&reader,
                               head->watermark <= head->checkpoint && head->checkpoint < G_MAXINT64)
         || scoii_fail (error, SCOII_ERROR_DAMAGED, "the site's head row makes no sense");
}

static GBytes *
seal_head (const ScoiiKey *key, const ScoiiHead *head)
{
  GByteArray *out = g_byte_array_new ();

  scoii_put_unsigned (out, head->watermark);
  scoii_put_unsigned (out, head->checkpoint);
  scoii_put_unsigned (out, head->starved);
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
      else if ((expected || least.checkpoint || least.starved) && !parse_head (&row, &old, error))
        return FALSE;

      *head = (ScoiiHead){ MAX (old.watermark, least.watermark),
                           MAX (old.checkpoint, least.checkpoint), MAX (old.starved, least.starved),
                           old.deleted || least.deleted };

      g_autoptr (GBytes) value = row.value = seal_head (&row.key, head);
      if (expected && g_bytes_equal (value, expected))
        break;
      if (!rows->store->ops->swap (rows->store, &row, expected, &swapped, rows->cancel, error))
        return FALSE;
    }
  return TRUE;
}

/* HBase steps over the markers of deleted rows until it compacts them away, which may be a week. So
 * no one scan covers more than @width of the slots up to @dense, past which few rows have been
 * deleted. */
static gboolean
remove_numbered (const ScoiiRows *rows, char class_, guint64 first, guint64 dense, guint64 end,
                 guint64 width, ScoiiKeyFunc keep, gconstpointer user_data, gsize *n_removed,
                 GError **error)
{
  for (guint64 next; first < end; first = next)
    {
      next = first + width < dense ? first + width : end;
      if (!scoii_rows_remove (rows->store, numbered_key (rows->site, class_, first),
                              numbered_key (rows->site, class_, next), keep, user_data, n_removed,
                              rows->cancel, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
scoii_slots_remove (const ScoiiRows *rows, const ScoiiHead *head, guint64 first, gsize *n_removed,
                    GError **error)
{
  return remove_numbered (rows, SCOII_CLASS_JOURNAL, first, head->watermark,
                          head->deleted ? G_MAXINT64 : head->watermark + 1, ENTRY_SLOTS_A_SCAN,
                          NULL, NULL, n_removed, error);
}

guint64
scoii_blob_read_key (const ScoiiKey *key, ScoiiBlobKind *kind)
{
  *kind = (ScoiiBlobKind)scoii_key_read (key, SITE_END + 8, 1);
  return scoii_key_read (key, SITE_END, 8);
}

gboolean
scoii_blobs_remove (const ScoiiRows *rows, const ScoiiHead *head, ScoiiKeyFunc keep,
                    gconstpointer user_data, gsize *n_removed, GError **error)
{
  return remove_numbered (rows, SCOII_CLASS_BLOB, 0, head->checkpoint, G_MAXINT64,
                          BLOB_SLOTS_A_SCAN, keep, user_data, n_removed, error);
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
              guint8 *format, GError **error)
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
  *format = reader.format;
  *n_chunks = scoii_get_count (&reader, G_MAXUINT / SCOII_STORE_MAX_VALUE);
  g_byte_array_append (out, reader.at, (guint)scoii_reader_left (&reader));
  return *n_chunks > 0 || scoii_fail (error, SCOII_ERROR_DAMAGED, "a row makes no sense");
}

GBytes *
scoii_blob_read (const ScoiiRows *rows, ScoiiBlobKind kind, guint64 slot, guint8 *format,
                 GError **error)
{
  g_autoptr (GByteArray) out = g_byte_array_new ();

  for (guint32 i = 0, n_chunks = 1; i < n_chunks; i++)
    if (!append_chunk (rows, chunk_key (rows->site, kind, slot, i), out, &n_chunks, format, error))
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

ScoiiPlan *
scoii_plan_fetch (gconstpointer rows, guint64 id, GError **error)
{
  g_autoptr (GBytes) bytes = scoii_blob_read (rows, SCOII_BLOB_PLAN, id, &(guint8){ 0 }, error);

  return bytes ? scoii_plan_decode (bytes, error) : NULL;
}
