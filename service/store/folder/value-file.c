#include "store/folder/value-file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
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
scoii_value_file_write (int folder, guint64 file, const ScoiiRow *rows, gsize n_rows,
                        ScoiiValueRef *refs, GError **error)
{
  g_autoptr (GByteArray) table = g_byte_array_new ();
  for (gsize i = 0; i < n_rows; i++)
    {
      guint32 size = GUINT32_TO_LE ((guint32)g_bytes_get_size (rows[i].value));

      g_byte_array_append (table, (const guint8 *)&rows[i].key, 1u + rows[i].key.size);
      g_byte_array_append (table, (const guint8 *)&size, sizeof size);
    }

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
      refs[i] = (ScoiiValueRef){ file, offset, size, XXH3_64bits (data, size) };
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
read_checked (int fd, const ScoiiValueRef *ref, GError **error)
{
  g_autofree guint8 *data = g_malloc (ref->size);
  ssize_t got = TEMP_FAILURE_RETRY (pread (fd, data, ref->size, (off_t)ref->offset));

  if (got < 0)
    scoii_value_file_fail (error, "read from");
  else if ((guint64)got < ref->size)
    fail_damaged (error, ref->file, "is cut short");
  else if (XXH3_64bits (data, ref->size) != ref->checksum)
    fail_damaged (error, ref->file, "fails its checksum");
  else
    return g_bytes_new_take (g_steal_pointer (&data), ref->size);
  return NULL;
}

GBytes *
scoii_value_file_read (int folder, const ScoiiValueRef *ref, GError **error)
{
  g_auto (Descriptor) fd = openat (folder, name_of (ref->file).text, O_RDONLY | O_CLOEXEC);

  if (fd >= 0)
    return read_checked (fd, ref, error);
  if (errno == ENOENT)
    fail_damaged (error, ref->file, "is missing");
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
read_table (int fd, guint64 file, ScoiiValueRef *table, GError **error)
{
  struct stat status;
  Head head = { 0 };

  if (fd < 0 || fstat (fd, &status) < 0 || pread (fd, &head, sizeof head, 0) < 0)
    {
      scoii_value_file_fail (error, "read from");
      return NULL;
    }

  *table = (ScoiiValueRef){ file, sizeof head, GUINT32_FROM_LE (head.table_size),
                            GUINT64_FROM_LE (head.table_checksum) };
  if (table->offset + table->size <= (guint64)status.st_size)
    return read_checked (fd, table, error);
  fail_damaged (error, file, "is cut short");
  return NULL;
}

GArray *
scoii_value_file_read_keys (int folder, guint64 file, ScoiiValueRef *table, GError **error)
{
  g_autoptr (GArray) keys = g_array_new (FALSE, FALSE, sizeof (ScoiiKey));
  g_auto (Descriptor) fd = openat (folder, name_of (file).text, O_RDONLY | O_CLOEXEC);
  if (fd < 0 && errno == ENOENT)
    return g_steal_pointer (&keys);

  g_autoptr (GBytes) bytes = read_table (fd, file, table, error);
  if (!bytes)
    return NULL;

  const guint8 *entries = g_bytes_get_data (bytes, NULL);
  for (gsize at = 0; at < table->size; at += 1 + entries[at] + sizeof (guint32))
    {
      ScoiiKey key = { .size = entries[at] };

      if (key.size > SCOII_KEY_MAX || table->size - at < 1 + key.size + sizeof (guint32))
        {
          fail_damaged (error, file, "has a table that makes no sense");
          return NULL;
        }
      memcpy (key.bytes, entries + at + 1, key.size);
      g_array_append_val (keys, key);
    }
  *table = (ScoiiValueRef){ .file = file, .size = table->offset + table->size };
  return g_steal_pointer (&keys);
}

static int
compare_offsets (gconstpointer a, gconstpointer b)
{
  guint64 x = ((const ScoiiValueRef *)a)->offset, y = ((const ScoiiValueRef *)b)->offset;

  return (x > y) - (x < y);
}

gboolean
scoii_value_file_keep_only (int folder, guint64 file, GArray *refs, GError **error)
{
  g_auto (Descriptor) fd = openat (folder, name_of (file).text, O_RDWR | O_CLOEXEC);
  struct stat status;
  if (fd < 0 || fstat (fd, &status) < 0)
    return errno == ENOENT || scoii_value_file_fail (error, "open a file in");

  gboolean ok = TRUE, changed = FALSE;
  guint64 begin = 0;
  g_array_sort (refs, compare_offsets);
  for (guint i = 0; ok && i <= refs->len; i++)
    {
      ScoiiValueRef next = i < refs->len ? g_array_index (refs, ScoiiValueRef, i)
                                         : (ScoiiValueRef){ .offset = (guint64)status.st_size };

      if (begin < next.offset)
        {
          changed = TRUE;
          ok = fallocate (fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)begin,
                          (off_t)(next.offset - begin))
               == 0;
        }
      begin = next.offset + next.size;
    }
  return (ok && (!changed || fdatasync (fd) == 0))
         || scoii_value_file_fail (error, "free part of a file in");
}
