/* RocksDB, in keys/, has a record for each row: a tag, then the value itself or its place in a file
 * of values/. Large writes go to such files, because RocksDB would write each byte at least twice
 * and keep it until some later compaction. A file is durable before any record names it. */
#include "store/folder/folder.h"

#include "store/folder/value-file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <rocksdb/c.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#define FILE_FROM (128 << 10) /* bytes in a write, from which a file repays its extra syncs */
#define SMALL_WRITE 1024      /* may use half the reserve, so that a full store can be emptied */
#define SCAN_PAGE 256
#define N_STRIPES 16

/* Recovery tolerates a write cut short by a crash, but not damage before it. */
static const char tuning[]
    = "write_buffer_size=16M; max_write_buffer_number=3; max_background_jobs=2;"
      "compression=kNoCompression; level_compaction_dynamic_level_bytes=true;"
      "target_file_size_base=16M; max_open_files=256; allow_fallocate=false;"
      "wal_recovery_mode=kTolerateCorruptedTailRecords; enable_write_thread_adaptive_yield=false;"
      "info_log_level=WARN_LEVEL; keep_log_file_num=1; max_log_file_size=1M;"
      "stats_dump_period_sec=0; stats_persist_period_sec=0;"
      "block_based_table_factory={checksum=kXXH3; block_cache=32M; filter_policy=bloomfilter:10;"
      "cache_index_and_filter_blocks=true; pin_l0_filter_and_index_blocks_in_cache=true}";

enum
{
  TAG_VALUE = 1,
  TAG_PLACE = 2,
};

typedef struct
{
  ScoiiStore store;
  char *path;
  int root; /* locked */
  int values;
  rocksdb_options_t *options;
  rocksdb_readoptions_t *reading;
  rocksdb_writeoptions_t *writing;

  pthread_rwlock_t gate;     /* shared by every call, and exclusive while @db is reopened */
  rocksdb_t *db;             /* NULL if that failed */
  gint broken;               /* atomic: a write failed, and RocksDB takes no more until reopened */
  GMutex stripes[N_STRIPES]; /* a key's stripe is held from reading it to changing it */
} Folder;

/* What RocksDB holds for a key: a value, a place, or neither. */
typedef struct
{
  GBytes *value;
  ScoiiValueRef place;
} Record;

static void
record_clear (Record *record)
{
  g_clear_pointer (&record->value, g_bytes_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Record, record_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (rocksdb_iterator_t, rocksdb_iter_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (rocksdb_pinnableslice_t, rocksdb_pinnableslice_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (rocksdb_readoptions_t, rocksdb_readoptions_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (rocksdb_writebatch_t, rocksdb_writebatch_destroy)

/* Takes @message, which RocksDB leaves NULL on success. */
static gboolean
succeeded (char *message, GError **error)
{
  if (!message)
    return TRUE;

  ScoiiError code = SCOII_ERROR_UNAVAILABLE;
  if (g_str_has_prefix (message, "Corruption"))
    code = SCOII_ERROR_DAMAGED;
  else if (g_str_has_prefix (message, "IO error: No space"))
    code = SCOII_ERROR_EXHAUSTED;
  scoii_fail (error, code, "RocksDB: %s", message);
  rocksdb_free (message);
  return FALSE;
}

static gboolean
has_room (const Folder *folder, gsize size, GError **error)
{
  struct statvfs disk;
  if (fstatvfs (folder->root, &disk) < 0)
    return scoii_value_file_fail (error, "measure");

  guint64 room = (guint64)disk.f_bavail * disk.f_frsize;
  if (room >= size + SCOII_FOLDER_RESERVE / (size <= SMALL_WRITE ? 2u : 1u))
    return TRUE;
  return scoii_fail (error, SCOII_ERROR_EXHAUSTED,
                     "the disk of the data folder is full: %u MiB are free, and %u are kept spare",
                     (guint)(room >> 20), SCOII_FOLDER_RESERVE >> 20);
}

/* The caller has the gate to itself. Opening writes, so a full disk keeps the old handle. */
static gboolean
mend (Folder *folder, GError **error)
{
  if (!g_atomic_int_get (&folder->broken))
    return TRUE;
  if (folder->db && !has_room (folder, 0, error))
    return FALSE;

  g_autofree char *path = g_build_filename (folder->path, "keys", NULL);
  char *message = NULL;
  g_clear_pointer (&folder->db, rocksdb_close);
  folder->db = rocksdb_open (folder->options, path, &message);
  g_atomic_int_set (&folder->broken, !folder->db);
  return succeeded (message, error);
}

typedef Folder Entered;

static void
leave (Entered *folder)
{
  pthread_rwlock_unlock (&folder->gate);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Entered, leave)

static Entered *
enter (ScoiiStore *store, gboolean to_write, const ScoiiCancel *cancel, GError **error)
{
  Folder *folder = (Folder *)store;

  while (scoii_cancel_check (cancel, error))
    {
      pthread_rwlock_rdlock (&folder->gate);
      if (folder->db && !(to_write && g_atomic_int_get (&folder->broken)))
        return folder;
      leave (folder);

      pthread_rwlock_wrlock (&folder->gate);
      gboolean mended = mend (folder, error);
      leave (folder);
      if (!mended)
        break;
    }
  return NULL;
}

/* The same call converts in both directions. */
static ScoiiValueRef
little_endian (ScoiiValueRef place)
{
  return (ScoiiValueRef){ GUINT64_TO_LE (place.file), GUINT64_TO_LE (place.offset),
                          GUINT64_TO_LE (place.size), GUINT64_TO_LE (place.checksum) };
}

static gboolean
look_up (const Folder *folder, const ScoiiKey *key, Record *record, GError **error)
{
  char *message = NULL;
  g_autoptr (rocksdb_pinnableslice_t) slice = rocksdb_get_pinned (
      folder->db, folder->reading, (const char *)key->bytes, key->size, &message);
  if (!slice)
    return succeeded (message, error);

  gsize size;
  const char *data = rocksdb_pinnableslice_value (slice, &size);
  if (size > 1 && data[0] == TAG_VALUE)
    record->value = g_bytes_new (data + 1, size - 1);
  else if (size == 1 + sizeof record->place && data[0] == TAG_PLACE)
    {
      memcpy (&record->place, data + 1, sizeof record->place);
      record->place = little_endian (record->place);
    }
  else
    return scoii_fail (error, SCOII_ERROR_DAMAGED, "the data folder has a row of an unknown form");
  return TRUE;
}

static gboolean
home_of (const ScoiiKey *key, guint64 *file, gpointer folder, GError **error)
{
  g_auto (Record) record = { 0 };
  gboolean ok = look_up (folder, key, &record, error);

  *file = record.place.file;
  return ok;
}

/* A value may be replaced and freed while it is read. It is damaged only if its record stays. */
static gboolean
read_value (const Folder *folder, const ScoiiKey *key, GBytes **value, GError **error)
{
  g_autoptr (GError) failure = NULL;

  for (guint64 tried = 0;;)
    {
      Record record = { 0 };

      if (!look_up (folder, key, &record, error))
        return FALSE;
      *value = record.value;
      if (!record.place.file)
        return TRUE;
      if (record.place.file == tried)
        break;

      tried = record.place.file;
      g_clear_error (&failure);
      *value = scoii_value_file_read (folder->values, &record.place, &failure);
      if (*value)
        return TRUE;
    }
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
folder_get (ScoiiStore *store, ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
            GError **error)
{
  g_autoptr (Entered) folder = enter (store, FALSE, cancel, error);
  gboolean ok = folder != NULL;

  for (gsize i = 0; i < n_rows; i++)
    {
      rows[i].value = NULL;
      ok = ok && scoii_cancel_check (cancel, error)
           && read_value (folder, &rows[i].key, &rows[i].value, error);
    }
  for (gsize i = 0; !ok && i < n_rows; i++)
    g_clear_pointer (&rows[i].value, g_bytes_unref);
  return ok;
}

/* Lists the next keys of [start, end), leaving out @start itself if @after. */
static gboolean
list_keys (ScoiiStore *store, const ScoiiKey *start, gboolean after, const ScoiiKey *end,
           ScoiiKey *keys, gsize *n_keys, const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (Entered) folder = enter (store, FALSE, cancel, error);
  if (!folder)
    return FALSE;

  g_autoptr (rocksdb_readoptions_t) options = rocksdb_readoptions_create ();
  rocksdb_readoptions_set_iterate_upper_bound (options, (const char *)end->bytes, end->size);
  g_autoptr (rocksdb_iterator_t) cursor = rocksdb_create_iterator (folder->db, options);
  char from[SCOII_KEY_MAX + 1] = { 0 };
  gsize n = 0;

  memcpy (from, start->bytes, start->size);
  for (rocksdb_iter_seek (cursor, from, start->size + (after ? 1u : 0));
       n < *n_keys && rocksdb_iter_valid (cursor); rocksdb_iter_next (cursor), n++)
    {
      gsize size;
      const char *key = rocksdb_iter_key (cursor, &size);

      if (size > SCOII_KEY_MAX)
        return scoii_fail (error, SCOII_ERROR_DAMAGED,
                           "the data folder has a key that is not ours");
      keys[n] = (ScoiiKey){ .size = (guint8)size };
      memcpy (keys[n].bytes, key, size);
    }
  *n_keys = n;

  char *message = NULL;
  rocksdb_iter_get_error (cursor, &message);
  return succeeded (message, error);
}

/* Nothing is held while @visit runs, so it may use the store. */
static gboolean
folder_scan (ScoiiStore *store, const ScoiiKey *start, const ScoiiKey *end, gsize limit,
             gboolean keys_only, ScoiiRowFunc visit, gpointer user_data, const ScoiiCancel *cancel,
             GError **error)
{
  ScoiiKey keys[SCAN_PAGE];
  ScoiiRow row = { .key = *start };

  for (gboolean after = FALSE; limit; after = TRUE)
    {
      gsize wanted = MIN (limit, SCAN_PAGE), n_keys = wanted;

      if (!list_keys (store, &row.key, after, end, keys, &n_keys, cancel, error))
        return FALSE;
      for (gsize i = 0; i < n_keys; i++)
        {
          row.key = keys[i];
          if (!keys_only && !folder_get (store, &row, 1, cancel, error))
            return FALSE;
          if (!keys_only && !row.value)
            continue;

          gboolean more = visit (&row, user_data);
          g_clear_pointer (&row.value, g_bytes_unref);
          if (!more)
            return TRUE;
          limit--;
        }
      if (n_keys < wanted)
        break;
    }
  return TRUE;
}

static void
add_record (rocksdb_writebatch_t *batch, const ScoiiKey *key, char tag, gconstpointer data,
            gsize size)
{
  rocksdb_writebatch_putv (batch, 1, (const char *[]){ (const char *)key->bytes },
                           (gsize[]){ key->size }, 2, (const char *[]){ &tag, data },
                           (gsize[]){ 1, size });
}

/* Fills @batch with the records of @rows; a NULL value deletes. Sets *@file if it writes one. */
static gboolean
stage (const Folder *folder, const ScoiiRow *rows, gsize n_rows, rocksdb_writebatch_t *batch,
       guint64 *file, GError **error)
{
  gsize size = 0;
  for (gsize i = 0; i < n_rows && rows[i].value; i++)
    size += g_bytes_get_size (rows[i].value);
  if (size && !has_room (folder, size, error))
    return FALSE;

  g_autofree ScoiiValueRef *places = size >= FILE_FROM ? g_new (ScoiiValueRef, n_rows) : NULL;
  if (places && !scoii_value_file_write (folder->values, rows, n_rows, places, error))
    return FALSE;
  *file = places ? places->file : 0;

  for (gsize i = 0; i < n_rows; i++)
    if (places)
      {
        ScoiiValueRef stored = little_endian (places[i]);
        add_record (batch, &rows[i].key, TAG_PLACE, &stored, sizeof stored);
      }
    else if (rows[i].value)
      add_record (batch, &rows[i].key, TAG_VALUE, g_bytes_get_data (rows[i].value, NULL),
                  g_bytes_get_size (rows[i].value));
    else
      rocksdb_writebatch_delete (batch, (const char *)rows[i].key.bytes, rows[i].key.size);
  return TRUE;
}

/* Writes @batch, and adds to @vacated the files that held the old values of its @rows. */
static gboolean
commit (Folder *folder, const ScoiiRow *rows, gsize n_rows, rocksdb_writebatch_t *batch,
        GHashTable *vacated, GError **error)
{
  for (gsize i = 0; i < n_rows; i++)
    {
      guint64 file;

      if (!home_of (&rows[i].key, &file, folder, error))
        return FALSE;
      if (file && !g_hash_table_contains (vacated, &file))
        g_hash_table_add (vacated, g_memdup2 (&file, sizeof file));
    }

  char *message = NULL;
  rocksdb_write (folder->db, folder->writing, batch, &message);
  if (message)
    g_atomic_int_set (&folder->broken, TRUE);
  return succeeded (message, error);
}

static void
for_stripes (Folder *folder, guint stripes, void (*action) (GMutex *mutex))
{
  for (guint i = 0; i < N_STRIPES; i++)
    if (stripes >> i & 1)
      action (&folder->stripes[i]);
}

/* Puts or deletes @rows. Given @swapped, does so only if the one row holds @expected. */
static gboolean
change (ScoiiStore *store, const ScoiiRow *rows, gsize n_rows, GBytes *expected, gboolean *swapped,
        const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (Entered) folder = enter (store, TRUE, cancel, error);
  g_autoptr (rocksdb_writebatch_t) batch = rocksdb_writebatch_create ();
  guint64 file = 0;
  if (!folder || !stage (folder, rows, n_rows, batch, &file, error))
    return FALSE;

  guint stripes = 0;
  for (gsize i = 0; i < n_rows; i++)
    stripes |= 1u << XXH3_64bits (rows[i].key.bytes, rows[i].key.size) % N_STRIPES;

  g_autoptr (GHashTable) vacated
      = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  g_autoptr (GBytes) current = NULL;
  for_stripes (folder, stripes, g_mutex_lock);
  gboolean ok = !swapped || read_value (folder, &rows->key, &current, error);
  gboolean wanted
      = ok && (current && expected ? g_bytes_equal (current, expected) : current == expected);
  if (wanted)
    ok = commit (folder, rows, n_rows, batch, vacated, error);
  for_stripes (folder, stripes, g_mutex_unlock);
  if (swapped)
    *swapped = ok && wanted;

  /* A file that cannot be freed now is left to folder_reclaim, which reports why. So is that of a
   * failed commit, whose records may yet be recovered from the log. */
  if (file && !wanted)
    scoii_value_file_delete (folder->values, file, NULL);
  GHashTableIter each;
  g_hash_table_iter_init (&each, vacated);
  for (gpointer old; ok && g_hash_table_iter_next (&each, &old, NULL);)
    scoii_value_file_trim (folder->values, *(guint64 *)old, FALSE, home_of, folder, NULL);
  return ok;
}

static gboolean
folder_put (ScoiiStore *store, const ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
            GError **error)
{
  return change (store, rows, n_rows, NULL, NULL, cancel, error);
}

static gboolean
folder_swap (ScoiiStore *store, const ScoiiRow *row, GBytes *expected, gboolean *swapped,
             const ScoiiCancel *cancel, GError **error)
{
  *swapped = FALSE;
  return change (store, row, 1, expected, swapped, cancel, error);
}

static gboolean
folder_remove (ScoiiStore *store, const ScoiiKey *keys, gsize n_keys, const ScoiiCancel *cancel,
               GError **error)
{
  g_autofree ScoiiRow *rows = g_new0 (ScoiiRow, n_keys);

  for (gsize i = 0; i < n_keys; i++)
    rows[i].key = keys[i];
  return change (store, rows, n_keys, NULL, NULL, cancel, error);
}

/* Flushes the log away, and rewrites every table without its deleted and replaced records. */
static gboolean
compact (ScoiiStore *store, GError **error)
{
  g_autoptr (Entered) folder = enter (store, TRUE, NULL, error);
  if (!folder)
    return FALSE;

  rocksdb_compactoptions_t *options = rocksdb_compactoptions_create ();
  rocksdb_compactoptions_set_bottommost_level_compaction (options, 2); /* always */
  rocksdb_compact_range_opt (folder->db, options, NULL, 0, NULL, 0);
  rocksdb_compactoptions_destroy (options);

  /* Compaction reports nothing, but after it has failed so does any write. */
  g_autoptr (rocksdb_writebatch_t) nothing = rocksdb_writebatch_create ();
  return commit (folder, NULL, 0, nothing, NULL, error);
}

/* A file whose table is unreadable was cut short by a crash, unless a record names it. */
typedef struct
{
  ScoiiStore *store;
  guint64 file;
  gboolean needed;
} Search;

static gboolean
search_row (const ScoiiRow *row, gpointer user_data)
{
  Search *search = user_data;
  g_autoptr (Entered) folder = enter (search->store, FALSE, NULL, NULL);
  guint64 file;

  search->needed = !folder || !home_of (&row->key, &file, folder, NULL) || file == search->file;
  return !search->needed;
}

static gboolean
scrub (ScoiiStore *store, guint64 file, GError **error)
{
  g_autoptr (GError) failure = NULL;
  Entered *folder = enter (store, TRUE, NULL, error);
  if (!folder)
    return FALSE;

  gboolean ok = scoii_value_file_trim (folder->values, file, TRUE, home_of, folder, &failure);
  leave (folder);
  if (ok)
    return TRUE;

  Search search = { store, file, FALSE };
  ScoiiKey first = { 0 }, end = { .size = SCOII_KEY_MAX };
  memset (end.bytes, 0xff, sizeof end.bytes);
  if (failure->code == SCOII_ERROR_DAMAGED
      && folder_scan (store, &first, &end, G_MAXSIZE, TRUE, search_row, &search, NULL, NULL)
      && !search.needed)
    return scoii_value_file_delete (folder->values, file, error);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
folder_reclaim (ScoiiStore *store, GError **error)
{
  Folder *folder = (Folder *)store;

  /* With the gate shut, no file is half-way between being written and being recorded. */
  pthread_rwlock_wrlock (&folder->gate);
  g_autoptr (GArray) files
      = mend (folder, error) ? scoii_value_file_list (folder->values, error) : NULL;
  leave (folder);
  if (!files)
    return FALSE;

  for (guint i = 0; i < files->len; i++)
    if (!scrub (store, g_array_index (files, guint64, i), error))
      return FALSE;
  if (fsync (folder->values) < 0)
    return scoii_value_file_fail (error, "sync");
  if (!compact (store, error))
    return FALSE;

  /* A reader keeps the old tables on the disk until it leaves. */
  pthread_rwlock_wrlock (&folder->gate);
  leave (folder);
  return TRUE;
}

static void
folder_free (ScoiiStore *store)
{
  Folder *folder = (Folder *)store;

  g_clear_pointer (&folder->db, rocksdb_close);
  rocksdb_options_destroy (folder->options);
  rocksdb_readoptions_destroy (folder->reading);
  rocksdb_writeoptions_destroy (folder->writing);
  if (folder->values >= 0)
    close (folder->values);
  if (folder->root >= 0)
    close (folder->root);
  pthread_rwlock_destroy (&folder->gate);
  for_stripes (folder, G_MAXUINT, g_mutex_clear);
  g_free (folder->path);
  g_free (folder);
}

static gboolean
make_child (const Folder *folder, const char *name)
{
  return mkdirat (folder->root, name, 0700) == 0 || errno == EEXIST;
}

static gboolean
sync_entries (const Folder *folder)
{
  int parent = openat (folder->root, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  /* A parent that we may not read was not changed by us. */
  if (parent >= 0)
    {
      fsync (parent);
      close (parent);
    }
  return fsync (folder->root) == 0;
}

static gboolean
attach (Folder *folder, GError **error)
{
  if (g_mkdir_with_parents (folder->path, 0700) == 0)
    folder->root = open (folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder->root < 0 || !make_child (folder, "keys"))
    return scoii_value_file_fail (error, "open");
  if (flock (folder->root, LOCK_EX | LOCK_NB) < 0)
    return errno == EWOULDBLOCK ? scoii_fail (error, SCOII_ERROR_PRECONDITION,
                                              "the data folder is in use by another server")
                                : scoii_value_file_fail (error, "lock");

  /* values/ is made last, so a folder that has it but no keys has lost them, and is not new. */
  gboolean is_new = faccessat (folder->root, "values", F_OK, 0) < 0;
  if (!is_new && faccessat (folder->root, "keys/CURRENT", F_OK, 0) < 0 && errno == ENOENT)
    return scoii_fail (error, SCOII_ERROR_DAMAGED, "the data file keys/CURRENT is missing");

  char *message = NULL;
  rocksdb_get_options_from_string (folder->options, tuning, folder->options, &message);
  rocksdb_options_set_create_if_missing (folder->options, (unsigned char)is_new);
  if (!succeeded (message, error) || !mend (folder, error))
    return FALSE;
  rocksdb_options_set_create_if_missing (folder->options, FALSE);

  if (make_child (folder, "values") && sync_entries (folder))
    folder->values = openat (folder->root, "values", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return folder->values >= 0 || scoii_value_file_fail (error, "open");
}

ScoiiStore *
scoii_folder_open (const char *path, GError **error)
{
  static const ScoiiStoreOps ops = { folder_get,    folder_scan,    folder_put, folder_swap,
                                     folder_remove, folder_reclaim, folder_free };
  Folder *folder = g_new (Folder, 1);

  *folder = (Folder){
    .store.ops = &ops,
    .path = g_strdup (path),
    .root = -1,
    .values = -1,
    .options = rocksdb_options_create (),
    .reading = rocksdb_readoptions_create (),
    .writing = rocksdb_writeoptions_create (),
    .gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
    .broken = TRUE,
  };
  for_stripes (folder, G_MAXUINT, g_mutex_init);
  rocksdb_writeoptions_set_sync (folder->writing, TRUE);

  g_autoptr (GError) failure = NULL;
  if (attach (folder, &failure))
    return &folder->store;

  /* Unlike a gateway, a folder does not come back by itself. */
  if (failure->code == SCOII_ERROR_UNAVAILABLE)
    failure->code = SCOII_ERROR_PRECONDITION;
  g_propagate_prefixed_error (error, g_steal_pointer (&failure), "%s: ", path);
  folder_free (&folder->store);
  return NULL;
}
