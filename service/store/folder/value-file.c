#include "store/folder/value-file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct __attribute__ ((packed))
{
  guint32 table_size;
  guint64 table_checksum;
} Head;

typedef struct
{
  char text[17];
} Name;

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC (Descriptor, close, -1)

static Name
name_of (guint64 file)
{
  Name name;

  g_snprintf (name.text, sizeof name.text, "%016" G_GINT64_MODIFIER "x", file);
  return name;
}

gboolean
scoii_value_file_fail (GError **error, const char *verb)
{
  int cause = errno;

  return scoii_fail (
      error, cause == ENOSPC || cause == EDQUOT ? SCOII_ERROR_EXHAUSTED : SCOII_ERROR_UNAVAILABLE,
      "cannot %s the data folder: %s", verb, g_strerror (cause));
}

static gboolean
fail_damaged (GError **error, guint64 file, const char *how)
{
  return scoii_fail (error, SCOII_ERROR_DAMAGED, "the data file values/%s %s", name_of (file).text,
                     how);
}

static gboolean
write_parts (int fd, struct iovec *parts, gsize n_parts)
{
  while (n_parts)
    {
      ssize_t written = TEMP_FAILURE_RETRY (writev (fd, parts, (int)MIN (n_parts, IOV_MAX)));
      if (written < 0)
        return FALSE;

      gsize left = (gsize)written;
      for (; n_parts && left >= parts->iov_len; parts++, n_parts--)
        left -= parts->iov_len;
      if (n_parts)
        *parts = (struct iovec){ (char *)parts->iov_base + left, parts->iov_len - left };
    }
  return TRUE;
}

gboolean
scoii_value_file_write (int folder, const ScoiiRow *rows, gsize n_rows, ScoiiValueRef *places,
                        GError **error)
{
  g_autoptr (GByteArray) table = g_byte_array_new ();
  for (gsize i = 0; i < n_rows; i++)
    {
      guint32 size = GUINT32_TO_LE ((guint32)g_bytes_get_size (rows[i].value));

      g_byte_array_append (table, (const guint8 *)&rows[i].key, 1u + rows[i].key.size);
      g_byte_array_append (table, (const guint8 *)&size, sizeof size);
    }

  guint64 file;
  if (getentropy (&file, sizeof file) < 0)
    return scoii_value_file_fail (error, "name a file in");
  file |= 1;

  Head head = { GUINT32_TO_LE (table->len), GUINT64_TO_LE (XXH3_64bits (table->data, table->len)) };
  g_autofree struct iovec *parts = g_new (struct iovec, n_rows + 2);
  guint64 offset = sizeof head + table->len;
  parts[0] = (struct iovec){ &head, sizeof head };
  parts[1] = (struct iovec){ table->data, table->len };
  for (gsize i = 0; i < n_rows; i++)
    {
      gsize size;
      gconstpointer data = g_bytes_get_data (rows[i].value, &size);

      parts[i + 2] = (struct iovec){ (gpointer)data, size };
      places[i] = (ScoiiValueRef){ file, offset, size, XXH3_64bits (data, size) };
      offset += size;
    }

  Name name = name_of (file);
  g_auto (Descriptor) fd
      = openat (folder, name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd >= 0 && write_parts (fd, parts, n_rows + 2) && fdatasync (fd) == 0 && fsync (folder) == 0)
    return TRUE;

  scoii_value_file_fail (error, "write to");
  if (fd >= 0)
    unlinkat (folder, name.text, 0);
  return FALSE;
}

static GBytes *
read_checked (int fd, const ScoiiValueRef *place, GError **error)
{
  g_autofree guint8 *data = g_malloc (place->size);
  ssize_t got = TEMP_FAILURE_RETRY (pread (fd, data, place->size, (off_t)place->offset));

  if (got < 0)
    scoii_value_file_fail (error, "read from");
  else if ((guint64)got < place->size)
    fail_damaged (error, place->file, "is cut short");
  else if (XXH3_64bits (data, place->size) != place->checksum)
    fail_damaged (error, place->file, "fails its checksum");
  else
    return g_bytes_new_take (g_steal_pointer (&data), place->size);
  return NULL;
}

GBytes *
scoii_value_file_read (int folder, const ScoiiValueRef *place, GError **error)
{
  g_auto (Descriptor) fd = openat (folder, name_of (place->file).text, O_RDONLY | O_CLOEXEC);

  if (fd >= 0)
    return read_checked (fd, place, error);
  if (errno == ENOENT)
    fail_damaged (error, place->file, "is missing");
  else
    scoii_value_file_fail (error, "read from");
  return NULL;
}

GArray *
scoii_value_file_list (int folder, GError **error)
{
  struct dirent **entries;
  int n_entries = scandirat (folder, ".", &entries, NULL, NULL);
  if (n_entries < 0)
    {
      scoii_value_file_fail (error, "list");
      return NULL;
    }

  GArray *files = g_array_new (FALSE, FALSE, sizeof (guint64));
  for (int i = 0; i < n_entries; i++)
    {
      guint64 file = g_ascii_strtoull (entries[i]->d_name, NULL, 16);

      if (g_str_equal (entries[i]->d_name, name_of (file).text))
        g_array_append_val (files, file);
      free (entries[i]);
    }
  free (entries);
  return files;
}

gboolean
scoii_value_file_delete (int folder, guint64 file, GError **error)
{
  return unlinkat (folder, name_of (file).text, 0) == 0 || errno == ENOENT
         || scoii_value_file_fail (error, "delete from");
}

static GBytes *
read_table (int fd, guint64 file, GError **error)
{
  struct stat status;
  Head head = { 0 };

  if (fstat (fd, &status) < 0 || pread (fd, &head, sizeof head, 0) < 0)
    {
      scoii_value_file_fail (error, "read from");
      return NULL;
    }

  ScoiiValueRef table = { file, sizeof head, GUINT32_FROM_LE (head.table_size),
                          GUINT64_FROM_LE (head.table_checksum) };
  if (table.offset + table.size <= (guint64)status.st_size)
    return read_checked (fd, &table, error);
  fail_damaged (error, file, "is cut short");
  return NULL;
}

static gboolean
punch (int fd, gsize begin, gsize end, GError **error)
{
  if (begin == end
      || (fallocate (fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)begin,
                     (off_t)(end - begin))
              == 0
          && fdatasync (fd) == 0))
    return TRUE;
  return scoii_value_file_fail (error, "free part of a file in");
}

gboolean
scoii_value_file_trim (int folder, guint64 file, gboolean scrub, ScoiiHomeFunc home,
                       gpointer user_data, GError **error)
{
  g_auto (Descriptor) fd = openat (folder, name_of (file).text, O_RDWR | O_CLOEXEC);
  if (fd < 0)
    return errno == ENOENT || scoii_value_file_fail (error, "read from");

  g_autoptr (GBytes) table = read_table (fd, file, error);
  if (!table)
    return FALSE;

  gsize table_size;
  const guint8 *entries = g_bytes_get_data (table, &table_size);
  gsize offset = sizeof (Head) + table_size;
  gsize unused = offset; /* where the run of unused values that ends at @offset begins */
  gboolean used = FALSE;
  for (gsize at = 0; at < table_size && (scrub || !used);)
    {
      ScoiiKey key = { .size = entries[at] };
      guint32 size;
      guint64 current;

      if (key.size > SCOII_KEY_MAX || table_size - at < 1 + key.size + sizeof size)
        return fail_damaged (error, file, "has a table that makes no sense");
      memcpy (key.bytes, entries + at + 1, key.size);
      memcpy (&size, entries + at + 1 + key.size, sizeof size);
      at += 1 + key.size + sizeof size;

      if (!home (&key, &current, user_data, error)
          || (current == file && scrub && !punch (fd, unused, offset, error)))
        return FALSE;
      offset += GUINT32_FROM_LE (size);
      if (current == file)
        {
          used = TRUE;
          unused = offset;
        }
    }

  return used ? punch (fd, unused, offset, error) : scoii_value_file_delete (folder, file, error);
}
