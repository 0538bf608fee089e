/* The embedded store against its disk. This program stands in for the C library's writes and syncs,
 * RocksDB's included, to see what is durable when, and to make the disk fail. */
#include "store/folder/folder.h"
#include "rows.h"

#include <errno.h>
#include <fcntl.h>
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
  guint64 room;
  gboolean writes_fail, syncs_fail;
} disk;

/* Returns: FALSE with errno set if the call is to fail. */
static gboolean
observe (int fd, gboolean sync)
{
  char link[32], target[PATH_MAX] = "";

  g_snprintf (link, sizeof link, "/proc/self/fd/%d", fd);
  if (readlink (link, target, sizeof target - 1) < 0)
    return TRUE;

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
  return observe (fd, FALSE) ? syscall (SYS_write, fd, data, size) : -1;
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
  return observe (fd, TRUE) ? (int)syscall (SYS_fdatasync, fd) : -1;
}

int
fsync (int fd)
{
  return observe (fd, TRUE) ? (int)syscall (SYS_fsync, fd) : -1;
}

int
fstatvfs (G_GNUC_UNUSED int fd, struct statvfs *status)
{
  *status = (struct statvfs){ .f_frsize = 1, .f_bavail = disk.room };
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
  disk.room = G_MAXUINT32;
  disk.writes_fail = disk.syncs_fail = FALSE;
  path = g_dir_make_tmp ("scoii-XXXXXX", NULL);
  reopen ();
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
test_nearly_full_disk_can_be_read_and_emptied (G_GNUC_UNUSED void **state)
{
  GError *error = NULL;

  put (store, key_of (0, 0, 0), 0, LARGE);
  disk.room = SCOII_FOLDER_RESERVE;
  expect_error (try_put (store, key_of (0, 0, 1), 1, SMALL, &error), &error, SCOII_ERROR_EXHAUSTED,
                "is full");
  expect (store, key_of (0, 0, 0), 0, LARGE);
  put (store, key_of (0, 0, 2), 2, 100);
  erase (store, key_of (0, 0, 0));
  assert_int_equal (n_value_files (), 0);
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
test_reclaim_deletes_what_a_crash_left (G_GNUC_UNUSED void **state)
{
  put (store, key_of (0, 0, 0), 0, LARGE);

  g_autoptr (GPtrArray) files = files_in ("values", "");
  g_autofree char *data = NULL;
  static const gssize sizes[] = { 0, 5, 14, 1000, LARGE };
  assert_true (g_file_get_contents (files->pdata[0], &data, NULL, NULL));
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      g_autofree char *copy = g_strdup_printf ("%s/values/%016x", path, 2 * i + 1);
      assert_true (g_file_set_contents (copy, data, sizes[i], NULL));
    }

  assert_true (store->ops->reclaim (store, NULL));
  assert_int_equal (n_value_files (), 1);
  expect (store, key_of (0, 0, 0), 0, LARGE);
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
  expect_error (store->ops->reclaim (store, &error), &error, SCOII_ERROR_DAMAGED, name);
  expect (store, row.key, 0, LARGE);
  flip_byte (file, 1000);
  expect_error (store->ops->get (store, &row, 1, NULL, &error), &error, SCOII_ERROR_DAMAGED, name);
  assert_int_equal (truncate (file, 2000), 0);
  expect_error (store->ops->get (store, &row, 1, NULL, &error), &error, SCOII_ERROR_DAMAGED, name);
  assert_int_equal (unlink (file), 0);
  expect_error (store->ops->get (store, &row, 1, NULL, &error), &error, SCOII_ERROR_DAMAGED, name);
}

static void
test_log_may_be_cut_short_but_not_damaged (G_GNUC_UNUSED void **state)
{
  GError *error = NULL;

  for (guint i = 0; i < 3; i++)
    put (store, key_of (0, 0, i), i, SMALL);
  store->ops->free (g_steal_pointer (&store));

  g_autoptr (GPtrArray) logs = files_in ("keys", ".log");
  flip_byte (logs->pdata[0], 100);
  expect_error (scoii_folder_open (path, &error) != NULL, &error, SCOII_ERROR_DAMAGED, path);
  flip_byte (logs->pdata[0], 100);
  assert_int_equal (truncate (logs->pdata[0], 2 * SMALL + 1000), 0);
  reopen ();
  expect (store, key_of (0, 0, 1), 1, SMALL);
  expect (store, key_of (0, 0, 2), 0, 0);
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
    TEST (test_nearly_full_disk_can_be_read_and_emptied),
    TEST (test_reclaim_takes_bytes_off_the_disk),
    TEST (test_reclaim_deletes_what_a_crash_left),
    TEST (test_damaged_values_are_named),
    TEST (test_log_may_be_cut_short_but_not_damaged),
    TEST (test_refusals),
    TEST (test_private),
  };

  disk.events = g_string_new (NULL);
  return cmocka_run_group_tests (tests, NULL, NULL);
}
