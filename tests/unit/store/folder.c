/* The embedded store against its disk. This program stands in for the C library's writes and syncs,
 * RocksDB's included, to see what is durable when, and to make the disk fail. */
#include "store/folder/folder.h"
#include "rows.h"

#include <errno.h>
#include <fcntl.h>
#include <rocksdb/c.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define SMALL 5000
#define LARGE 300000

static char *path;
static ScoiiStore *store;

static struct
{
  GMutex lock;
  GString *events; /* a letter each: written (lower case) or synced; Log, Value file, Directory */
  gboolean writes_fail, syncs_fail, tables_fail, seems_full;
  _Atomic guint64 table_bytes; /* written to RocksDB's tables */
  _Atomic guint files_opened;  /* in values/ */
  _Atomic gboolean hold_tables, holding;
} disk;

/* Returns: FALSE with errno set if the call is to fail. */
static gboolean
observe (int fd, gboolean sync, gsize size)
{
  char link[32], target[PATH_MAX] = "";

  g_snprintf (link, sizeof link, "/proc/self/fd/%d", fd);
  if (readlink (link, target, sizeof target - 1) < 0)
    return TRUE;

  if (g_str_has_suffix (target, ".sst"))
    {
      disk.table_bytes += size;
      for (; disk.hold_tables; g_usleep (1000))
        disk.holding = TRUE;
      errno = ENOSPC;
      return !disk.tables_fail;
    }

  const char *kind = g_str_has_suffix (target, ".log")      ? "lL"
                     : g_str_has_suffix (target, "/values") ? "dD"
                     : strstr (target, "/values/")          ? "vV"
                                                            : NULL;
  if (!kind)
    return TRUE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&disk.lock);
  if (sync ? disk.syncs_fail : disk.writes_fail)
    {
      errno = sync ? EIO : ENOSPC;
      return FALSE;
    }
  if (!disk.events->len || disk.events->str[disk.events->len - 1] != kind[sync])
    g_string_append_c (disk.events, kind[sync]);
  return TRUE;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t
write (int fd, const void *data, size_t size)
{
  return observe (fd, FALSE, size) ? syscall (SYS_write, fd, data, size) : -1;
}

/* Takes one part at a time, as the system may. */
ssize_t
writev (int fd, const struct iovec *parts, G_GNUC_UNUSED int n_parts)
{
  return write (fd, parts->iov_base, MIN (parts->iov_len, 100000));
}

int
fdatasync (int fd)
{
  return observe (fd, TRUE, 0) ? (int)syscall (SYS_fdatasync, fd) : -1;
}

int
fsync (int fd)
{
  return observe (fd, TRUE, 0) ? (int)syscall (SYS_fsync, fd) : -1;
}

int
openat (int folder, const char *name, int flags, ...)
{
  disk.files_opened += strlen (name) == 16;
  return (int)syscall (SYS_openat, folder, name, flags, 0600);
}

int
fstatvfs (G_GNUC_UNUSED int fd, struct statvfs *status)
{
  *status = (struct statvfs){ .f_frsize = 1, .f_bavail = disk.seems_full ? 0 : G_MAXUINT32 };
  return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void
reopen (void)
{
  GError *error = NULL;

  if (store)
    store->ops->free (store);
  store = scoii_folder_open (path, &error);
  assert_no_error (error);
}

static int
set_up (G_GNUC_UNUSED void **state)
{
  disk.writes_fail = disk.syncs_fail = disk.tables_fail = disk.seems_full = FALSE;
  path = g_dir_make_tmp ("scoii-XXXXXX", NULL);
  reopen ();
  assert_true (store->ops->reclaim (store, NULL));
  g_string_truncate (disk.events, 0);
  return 0;
}

static int
tear_down (G_GNUC_UNUSED void **state)
{
  if (store)
    store->ops->free (g_steal_pointer (&store));
  delete_tree (path);
  g_free (path);
  return 0;
}

/* Returns: (transfer full): the paths of the files in @child whose names end in @suffix. */
static GPtrArray *
files_in (const char *child, const char *suffix)
{
  g_autofree char *folder = g_build_filename (path, child, NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  GPtrArray *files = g_ptr_array_new_with_free_func (g_free);

  for (const char *name; (name = g_dir_read_name (dir));)
    if (g_str_has_suffix (name, suffix))
      g_ptr_array_add (files, g_build_filename (folder, name, NULL));
  return files;
}

static guint
n_value_files (void)
{
  g_autoptr (GPtrArray) files = files_in ("values", "");

  return files->len;
}

static gboolean
is_on_disk (guint seed)
{
  g_autoptr (GBytes) start = value_of (seed, 16);
  g_autoptr (GPtrArray) files = files_in ("keys", "");
  gboolean found = FALSE;

  g_ptr_array_extend_and_steal (files, files_in ("values", ""));
  for (guint i = 0; i < files->len; i++)
    {
      g_autofree char *data = NULL;
      gsize size;

      if (g_file_get_contents (files->pdata[i], &data, &size, NULL))
        found |= memmem (data, size, g_bytes_get_data (start, NULL), 16) != NULL;
    }
  return found;
}

static void
flip_byte (const char *file, off_t offset)
{
  int fd = open (file, O_RDWR);
  char byte;

  assert_int_equal (pread (fd, &byte, 1, offset), 1);
  byte ^= 1;
  assert_int_equal (pwrite (fd, &byte, 1, offset), 1);
  close (fd);
}

static void
expect_error (gboolean ok, GError **error, ScoiiError code, const char *words)
{
  assert_false (ok);
  assert_int_equal ((*error)->code, code);
  assert_non_null (strstr ((*error)->message, words));
  g_clear_error (error);
}

static void
expect_events (const char *wanted)
{
  assert_string_equal (disk.events->str, wanted);
  g_string_truncate (disk.events, 0);
}

static void
test_syncs_before_it_acknowledges (G_GNUC_UNUSED void **state)
{
  static const struct
  {
    gsize size;
    const char *events;
  } cases[] = { { SMALL, "lL" }, { LARGE, "vVDlL" } };

  /* The names of the next files are noted before the first is made. */
  put (store, key_of (0, 2, 0), 0, LARGE);
  expect_events ("lLvVDlL");
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GBytes) value = value_of (i, cases[i].size);
      gboolean swapped;

      put (store, key_of (0, 0, i), i, cases[i].size);
      expect_events (cases[i].events);
      assert_true (store->ops->swap (store, &(ScoiiRow){ key_of (0, 1, i), value }, NULL, &swapped,
                                     NULL, NULL));
      expect_events (cases[i].events);
      erase (store, key_of (0, 0, i));
      expect_events ("lL");
    }
}

static void
test_failed_writes_are_reported_and_mended (G_GNUC_UNUSED void **state)
{
  GError *error = NULL;

  for (guint i = 0; i < 4; i++)
    {
      gsize size = i % 2 ? LARGE : SMALL;
      gboolean *fault = i / 2 ? &disk.syncs_fail : &disk.writes_fail;

      *fault = TRUE;
      expect_error (try_put (store, key_of (0, 0, i), i, size, &error), &error,
                    i / 2 ? SCOII_ERROR_UNAVAILABLE : SCOII_ERROR_EXHAUSTED,
                    i / 2 ? "Input/output error" : "No space");
      *fault = FALSE;
      put (store, key_of (0, 1, i), i, size);
    }
  reopen ();
  for (guint i = 0; i < 4; i++)
    expect (store, key_of (0, 1, i), i, i % 2 ? LARGE : SMALL);
  assert_int_equal (n_value_files (), 2);
}

static void
test_reclaim_takes_bytes_off_the_disk (G_GNUC_UNUSED void **state)
{
  /* The even seeds are erased: from a file that stays, from a table, and from the log. */
  ScoiiRow rows[5];
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    rows[i] = (ScoiiRow){ key_of (0, 0, i), value_of (i, LARGE) };
  assert_true (store->ops->put (store, rows, G_N_ELEMENTS (rows), NULL, NULL));
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    g_bytes_unref (rows[i].value);
  for (guint i = 5; i < 9; i++)
    {
      put (store, key_of (0, 0, i), i, SMALL);
      if (i == 6)
        reopen ();
    }

  for (guint i = 0; i < 9; i += 2)
    {
      erase (store, key_of (0, 0, i));
      assert_true (is_on_disk (i));
    }
  assert_true (store->ops->reclaim (store, NULL));
  for (guint i = 0; i < 9; i++)
    {
      assert_int_equal (is_on_disk (i), i % 2);
      expect (store, key_of (0, 0, i), i, i % 2 == 0 ? 0 : i < 5 ? LARGE : SMALL);
    }
}

static void
test_reclaim_costs_what_was_deleted (G_GNUC_UNUSED void **state)
{
  /* 64 MB in tables, which the first reclaim puts in order, and 20 files. */
  for (guint i = 0; i < 640; i++)
    put (store, key_of (0, 0, i), i, 100000);
  for (guint i = 0; i < 20; i++)
    put (store, key_of (0, 1, i), 1000 + i, LARGE);
  for (guint i = 0; i < 640; i += 40)
    erase (store, key_of (0, 0, i));
  assert_true (store->ops->reclaim (store, NULL));

  erase (store, key_of (0, 0, 301));
  erase (store, key_of (0, 1, 7));
  disk.table_bytes = 0;
  disk.files_opened = 0;
  assert_true (store->ops->reclaim (store, NULL));
  assert_in_range (disk.table_bytes, 1, 24 << 20);
  assert_int_equal (disk.files_opened, 1);
  assert_false (is_on_disk (301));

  disk.table_bytes = 0;
  disk.files_opened = 0;
  assert_true (store->ops->reclaim (store, NULL));
  assert_int_equal (disk.table_bytes + disk.files_opened, 0);
}

static gpointer
reclaim (G_GNUC_UNUSED gpointer data)
{
  return GINT_TO_POINTER (store->ops->reclaim (store, NULL));
}

static void
test_reclaims_hold_up_nobody (G_GNUC_UNUSED void **state)
{
  put (store, key_of (0, 0, 0), 0, SMALL);
  erase (store, key_of (0, 0, 0));
  disk.hold_tables = TRUE;
  GThread *first = g_thread_new ("first", reclaim, NULL);
  while (!disk.holding)
    g_usleep (1000);
  GThread *second = g_thread_new ("second", reclaim, NULL);

  /* These would never return if they had to wait for the compaction. */
  alarm (120);
  for (guint i = 1; i < 20; i++)
    {
      g_usleep (2000);
      put (store, key_of (0, 0, i), i, SMALL);
      expect (store, key_of (0, 0, i), i, SMALL);
    }
  alarm (0);
  disk.hold_tables = FALSE;
  assert_non_null (g_thread_join (first));
  assert_non_null (g_thread_join (second));
}

/* Whatever is freed on this disk is at once taken by something else. */
static void
test_a_greedy_neighbour_leaves_the_last_resort (G_GNUC_UNUSED void **state)
{
  g_autofree char *file = g_build_filename (path, "reserve", NULL);
  struct stat status;

  for (guint i = 0; i < 30; i++)
    put (store, key_of (0, 0, i), i, 100000);
  erase (store, key_of (0, 0, 0));
  disk.seems_full = TRUE;
  assert_true (store->ops->reclaim (store, NULL));
  assert_int_equal (stat (file, &status), 0);
  assert_in_range (status.st_blocks * 512, 1 << 20, SCOII_RESERVE_LAST_RESORT);
  reopen ();
  erase (store, key_of (0, 0, 1));
}

static void
test_failed_compaction_is_reported_and_repeated (G_GNUC_UNUSED void **state)
{
  put (store, key_of (0, 0, 0), 0, SMALL);
  put (store, key_of (0, 0, 1), 1, SMALL);
  reopen ();
  erase (store, key_of (0, 0, 0));
  reopen ();

  disk.tables_fail = TRUE;
  assert_false (store->ops->reclaim (store, NULL));
  expect (store, key_of (0, 0, 1), 1, SMALL);
  disk.tables_fail = FALSE;
  assert_true (is_on_disk (0));
  assert_true (store->ops->reclaim (store, NULL));
  assert_false (is_on_disk (0));
}

static char *
read_file (const char *file, gsize *size)
{
  char *data = NULL;

  assert_true (g_file_get_contents (file, &data, size, NULL));
  return data;
}

static char *
log_path (void)
{
  g_autoptr (GPtrArray) logs = files_in ("keys", ".log");

  const char *newest = "";

  for (guint i = 0; i < logs->len; i++)
    newest = strcmp (logs->pdata[i], newest) > 0 ? logs->pdata[i] : newest;
  return g_strdup (newest);
}

static gsize
log_size (void)
{
  g_autofree char *log = log_path ();
  gsize size;

  g_free (read_file (log, &size));
  return size;
}

/* Writes a row, and then cuts the power before the write is acknowledged: the store closes, and
 * nothing but the log shows the write. Returns: where in the log it begins. */
static gsize
write_until_power_cut (guint seed, gsize size)
{
  g_autofree char *file = g_build_filename (path, "acknowledged", NULL);
  gsize begin = log_size (), length;
  g_autofree char *before = read_file (file, &length);

  put (store, key_of (0, 0, seed), seed, size);
  store->ops->free (g_steal_pointer (&store));
  assert_true (g_file_set_contents (file, before, (gssize)length, NULL));
  return begin;
}

static void
zero_log (gsize begin, gsize end)
{
  g_autofree char *log = log_path ();
  gsize size;
  g_autofree char *data = read_file (log, &size);

  memset (data + begin, 0, MIN (end, size) - begin);
  assert_true (g_file_set_contents (log, data, (gssize)size, NULL));
}

static void
test_file_of_an_unfinished_write_is_deleted (G_GNUC_UNUSED void **state)
{
  put (store, key_of (0, 0, 0), 0, LARGE);

  g_autofree char *log = log_path ();
  assert_int_equal (truncate (log, (off_t)write_until_power_cut (1, LARGE)), 0);
  assert_int_equal (n_value_files (), 2);
  reopen ();
  assert_int_equal (n_value_files (), 1);
  expect (store, key_of (0, 0, 0), 0, LARGE);
}

/* Version 0.1.0 left no notes of deleted values or unfinished files. */
static void
test_reclaim_without_notes (G_GNUC_UNUSED void **state)
{
  g_autofree char *keys = g_build_filename (path, "keys", NULL);
  g_autoptr (GBytes) one = value_of (1, LARGE), two = value_of (2, LARGE);

  put (store, key_of (0, 0, 0), 0, SMALL);
  assert_true (store->ops->put (
      store, (ScoiiRow[]){ { key_of (0, 0, 1), one }, { key_of (0, 0, 2), two } }, 2, NULL, NULL));
  erase (store, key_of (0, 0, 0));
  erase (store, key_of (0, 0, 1));
  store->ops->free (g_steal_pointer (&store));

  char *message = NULL;
  rocksdb_options_t *options = rocksdb_options_create ();
  rocksdb_writeoptions_t *writing = rocksdb_writeoptions_create ();
  rocksdb_writebatch_t *batch = rocksdb_writebatch_create ();
  rocksdb_t *db = rocksdb_open (options, keys, &message);
  g_autofree char *end = g_strnfill (SCOII_KEY_MAX + 1, '\xff');
  rocksdb_writebatch_delete_range (batch, end, SCOII_KEY_MAX, end, SCOII_KEY_MAX + 1);
  rocksdb_write (db, writing, batch, &message);
  assert_null (message);
  rocksdb_close (db);
  rocksdb_writebatch_destroy (batch);
  rocksdb_writeoptions_destroy (writing);
  rocksdb_options_destroy (options);

  g_autoptr (GPtrArray) files = files_in ("values", "");
  g_autofree char *data = read_file (files->pdata[0], NULL);
  static const gssize sizes[] = { 0, 5, 14, 1000, LARGE };
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      g_autofree char *copy = g_strdup_printf ("%s/values/%016x", path, 2 * i + 1);
      assert_true (g_file_set_contents (copy, data, sizes[i], NULL));
    }

  reopen ();
  assert_true (store->ops->reclaim (store, NULL));
  assert_int_equal (n_value_files (), 1);
  assert_false (is_on_disk (0) || is_on_disk (1));
  expect (store, key_of (0, 0, 2), 2, LARGE);
}

static void
test_damaged_file_stops_no_erasure (G_GNUC_UNUSED void **state)
{
  g_autoptr (GBytes) one = value_of (1, LARGE), two = value_of (2, LARGE);

  assert_true (store->ops->put (
      store, (ScoiiRow[]){ { key_of (0, 0, 1), one }, { key_of (0, 0, 2), two } }, 2, NULL, NULL));
  g_autoptr (GPtrArray) files = files_in ("values", "");
  flip_byte (files->pdata[0], 14);

  erase (store, key_of (0, 0, 1));
  assert_true (store->ops->reclaim (store, NULL));
  assert_false (is_on_disk (1));
  expect (store, key_of (0, 0, 2), 2, LARGE);

  erase (store, key_of (0, 0, 2));
  assert_true (store->ops->reclaim (store, NULL));
  assert_int_equal (n_value_files (), 0);
}

static void
test_damaged_values_are_named (G_GNUC_UNUSED void **state)
{
  put (store, key_of (0, 0, 0), 0, LARGE);

  g_autoptr (GPtrArray) files = files_in ("values", "");
  const char *file = files->pdata[0], *name = strrchr (file, '/');
  ScoiiRow row = { .key = key_of (0, 0, 0) };
  GError *error = NULL;

  flip_byte (file, 14);
  expect (store, row.key, 0, LARGE);
  flip_byte (file, 1000);
  expect_error (store->ops->get (store, &row, 1, NULL, &error), &error, SCOII_ERROR_DAMAGED, name);
  assert_int_equal (truncate (file, 2000), 0);
  expect_error (store->ops->get (store, &row, 1, NULL, &error), &error, SCOII_ERROR_DAMAGED, name);
  assert_int_equal (unlink (file), 0);
  expect_error (store->ops->get (store, &row, 1, NULL, &error), &error, SCOII_ERROR_DAMAGED, name);
}

/* Each page of the write in turn is zeroed, alone or with all that follow, or is where it ends. */
static void
test_torn_write_does_not_stop_the_store (G_GNUC_UNUSED void **state)
{
  enum
  {
    PAGE = 4096,
    SIZE = 10 * PAGE
  };

  for (guint i = 0; i < 3 * SIZE / PAGE; i++)
    {
      put (store, key_of (0, 1, i), i, SMALL);
      if (i % 2)
        reopen (); /* so that the torn write is its log's first */

      g_autofree char *log = log_path ();
      gsize begin = write_until_power_cut (i, SIZE), page = (begin / PAGE + i / 3) * PAGE;
      begin = MAX (begin, page);
      if (i % 3 == 2)
        assert_int_equal (truncate (log, (off_t)begin), 0);
      else
        zero_log (begin, i % 3 ? G_MAXSIZE : page + PAGE);
      reopen ();
      expect (store, key_of (0, 1, i), i, SMALL);
      expect (store, key_of (0, 0, i), 0, 0);
    }
}

static void
keep_warning (G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
              const char *message, gpointer kept)
{
  g_string_append (kept, message);
}

/* Expects a refusal, and then that recovery keeps row 0 and tells of @loss. */
static void
expect_recovery (const char *loss)
{
  g_autoptr (GString) warning = g_string_new (NULL);
  GError *error = NULL;

  for (gsize i = 0; i < 2; i++)
    expect_error (scoii_folder_open (path, &error) != NULL, &error, SCOII_ERROR_DAMAGED,
                  i ? loss : "--recover");

  GLogFunc usual = g_log_set_default_handler (keep_warning, warning);
  store = scoii_folder_recover (path, &error);
  g_log_set_default_handler (usual, NULL);
  assert_no_error (error);
  assert_non_null (strstr (warning->str, loss));
  reopen ();
  expect (store, key_of (0, 0, 0), 0, SMALL);
}

static void
test_acknowledged_writes_are_dropped_only_on_request (G_GNUC_UNUSED void **state)
{
  g_autofree char *acknowledged = g_build_filename (path, "acknowledged", NULL);

  for (guint harm = 0; harm < 4; harm++)
    {
      put (store, key_of (0, 0, 0), 0, SMALL);

      g_autofree char *log = log_path ();
      g_autofree char *stale = read_file (acknowledged, NULL);
      gsize begin = log_size ();
      for (guint i = 1; i < 4; i++)
        put (store, key_of (0, (guint8)(harm + 1), i), i, 40000);
      store->ops->free (g_steal_pointer (&store));

      if (harm == 0)
        zero_log (log_size () - 4096, G_MAXSIZE);
      else if (harm == 1)
        assert_int_equal (truncate (log, (off_t)begin + 100), 0);
      else if (harm == 2)
        {
          /* A power cut has set the file back, but the later writes show that this was synced. */
          flip_byte (log, (off_t)begin + 100);
          assert_true (g_file_set_contents (acknowledged, stale, 16, NULL));
        }
      else
        {
          zero_log (log_size () - 4096, G_MAXSIZE);
          assert_int_equal (unlink (acknowledged), 0);
        }
      expect_recovery ((const char *[]){ "last 1 or", "last 3 or", "last 3 or", "may have" }[harm]);
    }
}

static void
test_refusals (G_GNUC_UNUSED void **state)
{
  g_autofree char *current = g_build_filename (path, "keys", "CURRENT", NULL);
  GError *error = NULL;

  expect_error (scoii_folder_open (path, &error) != NULL, &error, SCOII_ERROR_PRECONDITION,
                "in use");
  expect_error (scoii_folder_open (current, &error) != NULL, &error, SCOII_ERROR_PRECONDITION,
                "Not a directory");
  store->ops->free (g_steal_pointer (&store));
  assert_int_equal (unlink (current), 0);
  expect_error (scoii_folder_open (path, &error) != NULL, &error, SCOII_ERROR_DAMAGED, "CURRENT");
}

static void
test_private (G_GNUC_UNUSED void **state)
{
  for (const char *const *child = (const char *[]){ "keys", "values", NULL }; *child; child++)
    {
      g_autofree char *folder = g_build_filename (path, *child, NULL);
      struct stat status;

      assert_int_equal (stat (folder, &status), 0);
      assert_int_equal (status.st_mode & 0777, 0700);
    }
}

int
main (void)
{
#define TEST(name) cmocka_unit_test_setup_teardown (name, set_up, tear_down)
  const struct CMUnitTest tests[] = {
    TEST (test_syncs_before_it_acknowledges),
    TEST (test_failed_writes_are_reported_and_mended),
    TEST (test_reclaim_takes_bytes_off_the_disk),
    TEST (test_reclaim_costs_what_was_deleted),
    TEST (test_reclaims_hold_up_nobody),
    TEST (test_a_greedy_neighbour_leaves_the_last_resort),
    TEST (test_failed_compaction_is_reported_and_repeated),
    TEST (test_file_of_an_unfinished_write_is_deleted),
    TEST (test_reclaim_without_notes),
    TEST (test_damaged_file_stops_no_erasure),
    TEST (test_damaged_values_are_named),
    TEST (test_torn_write_does_not_stop_the_store),
    TEST (test_acknowledged_writes_are_dropped_only_on_request),
    TEST (test_refusals),
    TEST (test_private),
  };

  disk.events = g_string_new (NULL);
  return cmocka_run_group_tests (tests, NULL, NULL);
}
