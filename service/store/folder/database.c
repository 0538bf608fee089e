#include "store/folder/database.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOM_TO_OPEN (256 << 10) /* for RocksDB's own small files */
#define NAMES_AT_ONCE 64         /* so that few files pay for the sync of their note */

/* RocksDB 7.8 aborts if it cannot add to its diary, LOG, so that gets nothing but its header. Small
 * levels and files bound what compacting a range of keys rewrites. */
static const char tuning[]
    = "write_buffer_size=16M; max_write_buffer_number=3; max_background_jobs=2;"
      "compression=kNoCompression; level_compaction_dynamic_level_bytes=true;"
      "max_bytes_for_level_base=16M; target_file_size_base=4M; max_compaction_bytes=16M;"
      "max_open_files=256;"
      "allow_fallocate=false; enable_write_thread_adaptive_yield=false;"
      "info_log_level=HEADER_LEVEL; keep_log_file_num=1;"
      "stats_dump_period_sec=0; stats_persist_period_sec=0;"
      "block_based_table_factory={checksum=kXXH3; block_cache=32M; filter_policy=bloomfilter:10;"
      "cache_index_and_filter_blocks=true; pin_l0_filter_and_index_blocks_in_cache=true}";

enum
{
  TAG_VALUE = 1,
  TAG_REF = 2,
};

/* A note's key is longer than any row's, and sorts after the end of any scan. */
typedef struct __attribute__ ((packed))
{
  guint8 ones[SCOII_KEY_MAX];
  guint8 kind;
  guint64 number; /* big-endian */
} NoteKey;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (rocksdb_pinnableslice_t, rocksdb_pinnableslice_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (rocksdb_readoptions_t, rocksdb_readoptions_destroy)

gboolean
scoii_database_check (char *message, GError **error)
{
  if (!message)
    return TRUE;

  ScoiiError code = SCOII_ERROR_UNAVAILABLE;
  if (g_str_has_prefix (message, "Corruption"))
    code = SCOII_ERROR_DAMAGED;
  else if (g_str_has_prefix (message, "IO error: No space") || strstr (message, "quota exceeded"))
    code = SCOII_ERROR_EXHAUSTED;
  scoii_fail (error, code, "RocksDB: %s", message);
  rocksdb_free (message);
  return FALSE;
}

/* The same call converts in both directions. */
static ScoiiValueRef
little_endian (ScoiiValueRef ref)
{
  return (ScoiiValueRef){ GUINT64_TO_LE (ref.file), GUINT64_TO_LE (ref.offset),
                          GUINT64_TO_LE (ref.size), GUINT64_TO_LE (ref.checksum) };
}

gboolean
scoii_database_look_up (ScoiiEntered *database, const ScoiiKey *key, ScoiiRecord *record,
                        GBytes **value, GError **error)
{
  char *message = NULL;
  g_autoptr (rocksdb_pinnableslice_t) slice = rocksdb_get_pinned (
      database->db, database->reading, (const char *)key->bytes, key->size, &message);

  *record = (ScoiiRecord){ 0 };
  if (!slice)
    return scoii_database_check (message, error);

  gsize size;
  const char *data = rocksdb_pinnableslice_value (slice, &size);
  if (size > 1 && data[0] == TAG_VALUE)
    record->size = size - 1;
  else if (size == 1 + sizeof record->ref && data[0] == TAG_REF)
    record->ref = little_endian (*(ScoiiValueRef *)memcpy (&record->ref, data + 1, size - 1));
  else
    return scoii_fail (error, SCOII_ERROR_DAMAGED, "the data folder has a row of an unknown form");
  if (value && record->size)
    *value = g_bytes_new (data + 1, record->size);
  return TRUE;
}

static gboolean
check_cursor (const rocksdb_iterator_t *cursor, GError **error)
{
  char *message = NULL;

  rocksdb_iter_get_error (cursor, &message);
  return scoii_database_check (message, error);
}

gboolean
scoii_database_list (ScoiiEntered *database, const ScoiiKey *start, gboolean after,
                     const ScoiiKey *end, ScoiiKey *keys, gsize *n_keys, GError **error)
{
  g_autoptr (rocksdb_readoptions_t) options = rocksdb_readoptions_create ();
  rocksdb_readoptions_set_iterate_upper_bound (options, (const char *)end->bytes, end->size);
  g_autoptr (rocksdb_iterator_t) cursor = rocksdb_create_iterator (database->db, options);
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
  return check_cursor (cursor, error);
}

void
scoii_batch_add_row (rocksdb_writebatch_t *batch, const ScoiiRow *row, const ScoiiValueRef *ref)
{
  const char *key = (const char *)row->key.bytes, tag = ref ? TAG_REF : TAG_VALUE;
  if (!row->value)
    {
      rocksdb_writebatch_delete (batch, key, row->key.size);
      return;
    }

  ScoiiValueRef stored = little_endian (ref ? *ref : (ScoiiValueRef){ 0 });
  gsize size = sizeof stored;
  gconstpointer data = ref ? &stored : g_bytes_get_data (row->value, &size);
  rocksdb_writebatch_putv (batch, 1, &key, (gsize[]){ row->key.size }, 2,
                           (const char *[]){ &tag, data }, (gsize[]){ 1, size });
}

static NoteKey
note_key (ScoiiNoteKind kind, guint64 number)
{
  NoteKey key = { .kind = (guint8)kind, .number = GUINT64_TO_BE (number) };

  memset (key.ones, 0xff, sizeof key.ones);
  return key;
}

void
scoii_batch_add_note (rocksdb_writebatch_t *batch, ScoiiNoteKind kind, guint64 number,
                      gconstpointer value, gsize size)
{
  NoteKey key = note_key (kind, number);

  if (value)
    rocksdb_writebatch_put (batch, (const char *)&key, sizeof key, value, size);
  else
    rocksdb_writebatch_delete (batch, (const char *)&key, sizeof key);
}

GArray *
scoii_database_read_notes (ScoiiEntered *database, ScoiiNoteKind kind, GError **error)
{
  NoteKey key = note_key (kind, 0), end = note_key (kind + 1, 0);
  g_autoptr (rocksdb_readoptions_t) options = rocksdb_readoptions_create ();
  rocksdb_readoptions_set_iterate_upper_bound (options, (const char *)&end, sizeof end);
  g_autoptr (rocksdb_iterator_t) cursor = rocksdb_create_iterator (database->db, options);
  g_autoptr (GArray) notes = g_array_new (FALSE, FALSE, sizeof (ScoiiNote));

  for (rocksdb_iter_seek (cursor, (const char *)&key, sizeof key); rocksdb_iter_valid (cursor);
       rocksdb_iter_next (cursor))
    {
      gsize key_size, size;
      const char *found = rocksdb_iter_key (cursor, &key_size);
      const char *value = rocksdb_iter_value (cursor, &size);
      ScoiiNote note = { .range = { { 0 } } };

      memcpy (&key, found, MIN (key_size, sizeof key));
      memcpy (note.range, value, MIN (size, sizeof note.range));
      note.number = GUINT64_FROM_BE (key.number);
      g_array_append_val (notes, note);
    }
  return check_cursor (cursor, error) ? g_steal_pointer (&notes) : NULL;
}

/* The file has the number and its complement. Except at the start it is not synced: a number that a
 * power cut has set back still tells of writes that the log must have. */
static gboolean
save_acknowledged (const ScoiiDatabase *database)
{
  guint64 number = GUINT64_TO_LE (rocksdb_get_latest_sequence_number (database->db));

  return pwrite (database->acknowledged, (guint64[]){ number, ~number }, 16, 0) == 16;
}

/* Returns: FALSE if it is not known, as in a folder of 0.1.0. */
static gboolean
load_acknowledged (const ScoiiDatabase *database, guint64 *number)
{
  guint64 saved[2];
  gboolean known = pread (database->acknowledged, saved, 16, 0) == 16 && saved[0] == ~saved[1];

  *number = known ? GUINT64_FROM_LE (saved[0]) : 0;
  return known;
}

gboolean
scoii_database_write (ScoiiEntered *database, rocksdb_writebatch_t *batch, GError **error)
{
  char *message = NULL;
  gsize size;

  rocksdb_writebatch_data (batch, &size);
  size += 64 << 10; /* for the log's framing, and the file system's whole blocks */
  scoii_reserve_borrow (database->reserve, size);
  rocksdb_write (database->db, database->writing, batch, &message);
  scoii_reserve_repay (database->reserve, size);

  if (message)
    database->must_reopen = TRUE;
  else
    save_acknowledged (database);
  return scoii_database_check (message, error);
}

gboolean
scoii_database_name_file (ScoiiEntered *database, guint64 *file, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&database->naming);

  if (database->files_left == 0)
    {
      g_autoptr (rocksdb_writebatch_t) batch = rocksdb_writebatch_create ();

      for (guint i = 0; i < NAMES_AT_ONCE; i++)
        scoii_batch_add_note (batch, SCOII_NOTE_NEW_FILE, database->next_file + i, "", 0);
      if (!scoii_database_write (database, batch, error))
        return FALSE;
      database->files_left = NAMES_AT_ONCE;
    }
  database->files_left--;
  *file = database->next_file++;
  return TRUE;
}

/* Deletes the files of the writes that a crash or a failure cut short. */
static gboolean
delete_unnamed_files (ScoiiDatabase *database, GError **error)
{
  g_autoptr (GArray) notes = scoii_database_read_notes (database, SCOII_NOTE_NEW_FILE, error);
  g_autoptr (rocksdb_writebatch_t) batch = rocksdb_writebatch_create ();

  database->files_left = 0;
  if (!notes || notes->len == 0)
    return notes != NULL;
  for (guint i = 0; i < notes->len; i++)
    {
      guint64 file = g_array_index (notes, ScoiiNote, i).number;

      if (!scoii_value_file_delete (database->values, file, error))
        return FALSE;
      scoii_batch_add_note (batch, SCOII_NOTE_NEW_FILE, file, NULL, 0);
    }
  return (fsync (database->values) == 0 || scoii_value_file_fail (error, "sync"))
         && scoii_database_write (database, batch, error);
}

/* @mode is how to treat damage in the log. Opening for reading changes no file. */
static rocksdb_t *
open_rocksdb (const ScoiiDatabase *database, int mode, gboolean to_write, GError **error)
{
  g_autofree char *path = g_build_filename (database->path, "keys", NULL);
  char *message = NULL;

  rocksdb_options_set_wal_recovery_mode (database->options, mode);
  rocksdb_t *db = to_write ? rocksdb_open (database->options, path, &message)
                           : rocksdb_open_for_read_only (database->options, path, 0, &message);
  scoii_database_check (message, error);
  return db;
}

/* Gives the sequence number that recovery in @mode would reach. Each changed record adds one. */
static gboolean
try_recovery (const ScoiiDatabase *database, int mode, guint64 *reached, GError **error)
{
  rocksdb_t *db = open_rocksdb (database, mode, FALSE, error);

  if (db)
    {
      *reached = rocksdb_get_latest_sequence_number (db);
      rocksdb_close (db);
    }
  return db != NULL;
}

/* Lets the end of the log go only if the operator has asked for that. @count is the changes that it
 * is known to have held. */
static gboolean
accept_loss (const ScoiiDatabase *database, guint64 count, GError **error)
{
  g_autofree char *what
      = count ? g_strdup_printf ("the last %" G_GUINT64_FORMAT " or more acknowledged changes to "
                                 "its rows",
                                 count)
              : g_strdup ("its last write or writes, which may have been acknowledged");

  if (!database->recover)
    return scoii_fail (error, SCOII_ERROR_DAMAGED,
                       "the store's log is damaged. Restore a backup, or copy the folder and start "
                       "once with --recover, which drops %s",
                       what);
  g_warning (
      "the store's log is damaged, and --recover drops %s. Run \"scoii check\" on each site. "
      "Then send again the latest fixes, and repeat the latest changes and erasures",
      what);
  return TRUE;
}

/* A power cut can leave the log's last write with pages of zeros. That write was not acknowledged,
 * so it may be dropped. But the damage is to an acknowledged write if a later write follows it,
 * since each is synced before the next begins, or if the file "acknowledged" says so. */
static gboolean
judge_damaged_log (const ScoiiDatabase *database, GError **error)
{
  guint64 sound, last = 0, acknowledged;
  gboolean known = load_acknowledged (database, &acknowledged);

  if (!try_recovery (database, rocksdb_point_in_time_recovery, &sound, error))
    return FALSE;
  try_recovery (database, rocksdb_skip_any_corrupted_records_recovery, &last, NULL);
  last = MAX (last, acknowledged);
  return (known && last <= sound) || accept_loss (database, MAX (last, sound) - sound, error);
}

/* Sets @database->db, for writing if *@to_write. Clears that if the disk is too full. */
static gboolean
recover_rocksdb (ScoiiDatabase *database, gboolean *to_write, GError **error)
{
  int mode = rocksdb_tolerate_corrupted_tail_records_recovery;

  for (;;)
    {
      g_autoptr (GError) failure = NULL;

      if ((database->db = open_rocksdb (database, mode, *to_write, &failure)))
        break;
      if (failure->code == SCOII_ERROR_EXHAUSTED && *to_write)
        *to_write = FALSE;
      else if (failure->code != SCOII_ERROR_DAMAGED || mode == rocksdb_point_in_time_recovery)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      else if (judge_damaged_log (database, error))
        mode = rocksdb_point_in_time_recovery;
      else
        return FALSE;
    }

  /* RocksDB takes a log that is cut short, or missing, for a whole one. */
  guint64 reached = rocksdb_get_latest_sequence_number (database->db), acknowledged;
  load_acknowledged (database, &acknowledged);
  if (mode == rocksdb_point_in_time_recovery || acknowledged <= reached
      || accept_loss (database, acknowledged - reached, error))
    return TRUE;
  g_clear_pointer (&database->db, rocksdb_close);
  return FALSE;
}

static gboolean
begin_writing (ScoiiDatabase *database, GError **error)
{
  rocksdb_options_set_create_if_missing (database->options, FALSE);
  if (database->acknowledged < 0)
    database->acknowledged
        = openat (database->root, "acknowledged", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (database->acknowledged < 0 || !save_acknowledged (database)
      || fdatasync (database->acknowledged) < 0)
    return scoii_value_file_fail (error, "write to");
  database->recover = FALSE;
  return delete_unnamed_files (database, error);
}

guint64
scoii_database_room_to_rewrite (const ScoiiDatabase *database)
{
  g_autofree char *path = g_build_filename (database->path, "keys", NULL);
  g_autoptr (GDir) files = g_dir_open (path, 0, NULL);
  guint64 size = 0;

  for (const char *name; files && size < SCOII_RESERVE_SIZE && (name = g_dir_read_name (files));)
    {
      g_autofree char *file = g_build_filename (path, name, NULL);
      struct stat status;

      size += stat (file, &status) == 0 ? (guint64)status.st_size : 0;
    }
  /* The log becomes a table, and then the tables are merged. */
  return MIN (2 * size, SCOII_RESERVE_SIZE);
}

/* Nobody else may be entered. On a full disk it succeeds, but leaves @must_reopen set. */
static gboolean
reopen (ScoiiDatabase *database, GError **error)
{
  gboolean to_write = scoii_reserve_can_lend (database->reserve, ROOM_TO_OPEN, NULL);
  if (!database->must_reopen || (database->db && !to_write))
    return TRUE;

  g_clear_pointer (&database->db, rocksdb_close);
  guint64 loan = scoii_database_room_to_rewrite (database);
  scoii_reserve_borrow (database->reserve, loan);
  scoii_reserve_borrow (database->reserve, ROOM_TO_OPEN);
  gboolean ok = recover_rocksdb (database, &to_write, error)
                && (!to_write || begin_writing (database, error));
  scoii_reserve_repay (database->reserve, loan + ROOM_TO_OPEN);
  database->must_reopen = !ok || !to_write;
  return ok;
}

ScoiiEntered *
scoii_database_enter (ScoiiDatabase *database, gboolean to_write, const ScoiiCancel *cancel,
                      GError **error)
{
  while (scoii_cancel_check (cancel, error))
    {
      pthread_rwlock_rdlock (&database->in_use);
      if (database->db && !(to_write && database->must_reopen))
        return database;
      scoii_database_leave (database);

      pthread_rwlock_wrlock (&database->in_use);
      gboolean ok = reopen (database, error)
                    && (!to_write || !database->must_reopen
                        || scoii_fail (error, SCOII_ERROR_EXHAUSTED,
                                       "the disk of the data folder is full, and its reserve is "
                                       "spent: free some space"));
      scoii_database_leave (database);
      if (!ok)
        break;
    }
  return NULL;
}

void
scoii_database_leave (ScoiiEntered *database)
{
  pthread_rwlock_unlock (&database->in_use);
}

void
scoii_database_drain (ScoiiDatabase *database)
{
  pthread_rwlock_wrlock (&database->in_use);
  scoii_database_leave (database);
}

static gboolean
make_child (const ScoiiDatabase *database, const char *name)
{
  return mkdirat (database->root, name, 0700) == 0 || errno == EEXIST;
}

static gboolean
sync_entries (const ScoiiDatabase *database)
{
  int parent = openat (database->root, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  /* A parent that we may not read was not changed by us. */
  if (parent >= 0)
    {
      fsync (parent);
      close (parent);
    }
  return fsync (database->root) == 0;
}

static gboolean
lock_folder (ScoiiDatabase *database, GError **error)
{
  if (g_mkdir_with_parents (database->path, 0700) == 0)
    database->root = open (database->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (database->root < 0 || !make_child (database, "keys"))
    return scoii_value_file_fail (error, "open");
  if (flock (database->root, LOCK_EX | LOCK_NB) == 0)
    return TRUE;
  return errno == EWOULDBLOCK ? scoii_fail (error, SCOII_ERROR_PRECONDITION,
                                            "the data folder is in use by another server")
                              : scoii_value_file_fail (error, "lock");
}

static gboolean
open_values (ScoiiDatabase *database)
{
  database->values = openat (database->root, "values", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return database->values >= 0;
}

static gboolean
finish_making (ScoiiDatabase *database, GError **error)
{
  g_autofree char *path = g_canonicalize_filename (database->path, NULL);

  if (!make_child (database, "values") || !sync_entries (database) || !open_values (database))
    return scoii_value_file_fail (error, "open");
  g_message ("made a new, empty store in %s", path);
  return TRUE;
}

gboolean
scoii_database_open (ScoiiDatabase *database, const char *path, gboolean recover, GError **error)
{
  guint64 random[2];

  *database = (ScoiiDatabase){
    .root = -1,
    .values = -1,
    .path = g_strdup (path),
    .acknowledged = -1,
    .recover = recover,
    .options = rocksdb_options_create (),
    .reading = rocksdb_readoptions_create (),
    .writing = rocksdb_writeoptions_create (),
    .in_use = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
    .must_reopen = TRUE,
  };
  g_mutex_init (&database->naming);
  rocksdb_writeoptions_set_sync (database->writing, TRUE);
  if (!lock_folder (database, error))
    return FALSE;

  /* Each run numbers its notes and files from a random start, to keep clear of earlier runs'. */
  if (getentropy (random, sizeof random) < 0)
    return scoii_value_file_fail (error, "name the files of");
  database->next_note = random[0];
  database->next_file = random[1] / 2 + 1;

  /* values/ is made last, so a folder that has it but no keys has lost them, and is not new. */
  gboolean is_new = !open_values (database);
  if (is_new && errno != ENOENT)
    return scoii_value_file_fail (error, "open");
  if (!is_new && faccessat (database->root, "keys/CURRENT", F_OK, 0) < 0 && errno == ENOENT)
    return scoii_fail (error, SCOII_ERROR_DAMAGED, "the data file keys/CURRENT is missing");
  database->acknowledged = openat (database->root, "acknowledged", O_RDWR | O_CLOEXEC);
  database->reserve = scoii_reserve_new (database->root, is_new);

  char *message = NULL;
  rocksdb_get_options_from_string (database->options, tuning, database->options, &message);
  rocksdb_options_set_create_if_missing (database->options, (unsigned char)is_new);
  if (!scoii_database_check (message, error)
      || (is_new && !scoii_reserve_can_lend (database->reserve, ROOM_TO_OPEN, error))
      || !reopen (database, error))
    return FALSE;
  return !is_new || finish_making (database, error);
}

void
scoii_database_clear (ScoiiDatabase *database)
{
  const int files[] = { database->acknowledged, database->values, database->root };

  g_clear_pointer (&database->db, rocksdb_close);
  g_clear_pointer (&database->reserve, scoii_reserve_free);
  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    if (files[i] >= 0)
      close (files[i]);
  rocksdb_options_destroy (database->options);
  rocksdb_readoptions_destroy (database->reading);
  rocksdb_writeoptions_destroy (database->writing);
  pthread_rwlock_destroy (&database->in_use);
  g_mutex_clear (&database->naming);
  g_free (database->path);
}
