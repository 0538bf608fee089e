#include "store/folder/reclaim.h"

#include <unistd.h>

#define KEYS_AT_ONCE 256
#define NEAR                                                                                       \
  (4 << 20) /* bytes between two ranges, up to which one compaction costs less than two */

static int
compare_keys (const ScoiiKey *a, const ScoiiKey *b)
{
  int order = memcmp (a->bytes, b->bytes, MIN (a->size, b->size));

  return order ? order : a->size - b->size;
}

static ScoiiKey
last_key (void)
{
  ScoiiKey key = { .size = SCOII_KEY_MAX };

  memset (key.bytes, 0xff, sizeof key.bytes);
  return key;
}

GArray *
scoii_reclaim_note (ScoiiEntered *database, const ScoiiRow *rows, gsize n_rows,
                    rocksdb_writebatch_t *batch, GError **error)
{
  g_autoptr (GArray) files = g_array_new (FALSE, FALSE, sizeof (guint64));
  const ScoiiKey *low = NULL, *high = NULL;

  for (gsize i = 0; i < n_rows; i++)
    {
      const ScoiiKey *key = &rows[i].key;
      ScoiiRecord old;

      if (!scoii_database_look_up (database, key, &old, NULL, error))
        return NULL;
      if (old.size)
        {
          low = low && compare_keys (low, key) < 0 ? low : key;
          high = high && compare_keys (high, key) > 0 ? high : key;
        }

      /* Neighbouring rows share a file. A second note for one does no harm. */
      if (old.ref.file
          && (!files->len || g_array_index (files, guint64, files->len - 1) != old.ref.file))
        {
          g_array_append_val (files, old.ref.file);
          scoii_batch_add_note (batch, SCOII_NOTE_FILE, database->next_note++,
                                &(guint64){ GUINT64_TO_LE (old.ref.file) }, sizeof (guint64));
        }
    }
  if (low)
    scoii_batch_add_note (batch, SCOII_NOTE_RANGE, database->next_note++,
                          (ScoiiKey[]){ *low, *high }, 2 * sizeof (ScoiiKey));
  return g_steal_pointer (&files);
}

/* Adds to @used the values of @keys that lie in @file. */
static gboolean
add_used (ScoiiEntered *database, guint64 file, const ScoiiKey *keys, gsize n_keys, GArray *used,
          GError **error)
{
  for (gsize i = 0; i < n_keys; i++)
    {
      ScoiiRecord record;

      if (!scoii_database_look_up (database, &keys[i], &record, NULL, error))
        return FALSE;
      if (record.ref.file == file)
        g_array_append_val (used, record.ref);
    }
  return TRUE;
}

void
scoii_reclaim_if_unused (ScoiiEntered *database, guint64 file)
{
  ScoiiValueRef table;
  g_autoptr (GArray) keys = scoii_value_file_read_keys (database->values, file, &table, NULL);
  g_autoptr (GArray) used = g_array_new (FALSE, FALSE, sizeof (ScoiiValueRef));

  if (keys && add_used (database, file, (ScoiiKey *)keys->data, keys->len, used, NULL)
      && used->len == 0)
    scoii_value_file_delete (database->values, file, NULL);
}

/* Looks through every row of the store for values in @file, a page at a time. */
static gboolean
search_all_rows (ScoiiDatabase *database, guint64 file, GArray *used, GError **error)
{
  ScoiiKey keys[KEYS_AT_ONCE], start = { 0 }, end = last_key ();

  for (gsize n_keys = KEYS_AT_ONCE; n_keys == KEYS_AT_ONCE; start = keys[KEYS_AT_ONCE - 1])
    {
      g_autoptr (ScoiiEntered) entered = scoii_database_enter (database, TRUE, NULL, error);

      if (!entered
          || !scoii_database_list (entered, &start, start.size > 0, &end, keys, &n_keys, error)
          || !add_used (entered, file, keys, n_keys, used, error))
        return FALSE;
    }
  return TRUE;
}

/* Frees all of @file that no row needs. Its table lists the rows to ask about. If the table is
 * damaged then all rows are asked, so that one site's damage does not stop another's erasure. */
static gboolean
scrub_file (ScoiiDatabase *database, guint64 file, GError **error)
{
  ScoiiValueRef table;
  g_autoptr (GArray) keys = scoii_value_file_read_keys (database->values, file, &table, NULL);
  g_autoptr (GArray) used = g_array_new (FALSE, FALSE, sizeof (ScoiiValueRef));

  if (keys)
    {
      g_autoptr (ScoiiEntered) entered = scoii_database_enter (database, TRUE, NULL, error);

      if (!entered || !add_used (entered, file, (ScoiiKey *)keys->data, keys->len, used, error))
        return FALSE;
      if (used->len)
        g_array_append_val (used, table);
    }
  else if (!search_all_rows (database, file, used, error))
    return FALSE;
  return used->len ? scoii_value_file_keep_only (database->values, file, used, error)
                   : scoii_value_file_delete (database->values, file, error);
}

static int
compare_ranges (gconstpointer a, gconstpointer b)
{
  return compare_keys (((const ScoiiNote *)a)->range, ((const ScoiiNote *)b)->range);
}

static gboolean
is_near (rocksdb_t *db, const ScoiiKey *end, const ScoiiKey *next)
{
  uint64_t size = 0;
  char *message = NULL;

  if (compare_keys (end, next) < 0)
    rocksdb_approximate_sizes (
        db, 1, (const char *[]){ (const char *)end->bytes }, (gsize[]){ end->size },
        (const char *[]){ (const char *)next->bytes }, (gsize[]){ next->size }, &size, &message);
  return scoii_database_check (message, NULL) && size < NEAR;
}

static uint64_t
count_failures (rocksdb_t *db)
{
  uint64_t count = 0;

  rocksdb_property_int (db, "rocksdb.background-errors", &count);
  return count;
}

/* Rewrites RocksDB's files for the first of the sorted @ranges from *@next, and those near it. If
 * that range is still in memory, this also ends the log that holds it. */
static gboolean
compact_next (ScoiiDatabase *database, const GArray *ranges, guint *next, GError **error)
{
  g_autoptr (ScoiiEntered) entered = scoii_database_enter (database, TRUE, NULL, error);
  if (!entered)
    return FALSE;

  const ScoiiNote *notes = (const ScoiiNote *)ranges->data;
  const ScoiiKey *low = &notes[*next].range[0], *high = &notes[*next].range[1];
  while (++*next < ranges->len && is_near (entered->db, high, &notes[*next].range[0]))
    if (compare_keys (high, &notes[*next].range[1]) < 0)
      high = &notes[*next].range[1];

  /* Compaction returns no status, but RocksDB counts its failures. */
  uint64_t failures = count_failures (entered->db);
  rocksdb_compactoptions_t *options = rocksdb_compactoptions_create ();
  rocksdb_compactoptions_set_exclusive_manual_compaction (options, FALSE);
  rocksdb_compactoptions_set_bottommost_level_compaction (options, 3); /* unless just written */
  guint64 loan = scoii_database_room_to_rewrite (entered);
  scoii_reserve_borrow (entered->reserve, loan);
  rocksdb_compact_range_opt (entered->db, options, (const char *)low->bytes, low->size,
                             (const char *)high->bytes, high->size);
  scoii_reserve_repay (entered->reserve, loan);
  rocksdb_compactoptions_destroy (options);
  if (count_failures (entered->db) == failures)
    return TRUE;

  entered->must_reopen = TRUE;
  return scoii_reserve_can_lend (entered->reserve, loan + SCOII_RESERVE_LAST_RESORT, error)
         && scoii_fail (error, SCOII_ERROR_UNAVAILABLE,
                        "RocksDB cannot rewrite its files in keys/; check the disk");
}

/* What one reclaim has to do. */
typedef struct
{
  GArray *files, *ranges; /* of ScoiiNote */
  gboolean complete;      /* as SCOII_NOTE_COMPLETE */
} Backlog;

static void
backlog_clear (Backlog *backlog)
{
  g_clear_pointer (&backlog->files, g_array_unref);
  g_clear_pointer (&backlog->ranges, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Backlog, backlog_clear)

/* With no notes to go by, deleted values may be anywhere. A file that is being written is spared:
 * it keeps its SCOII_NOTE_NEW_FILE until a record names it. */
static gboolean
add_everything (ScoiiEntered *database, Backlog *backlog, GError **error)
{
  g_autoptr (GArray) files = scoii_value_file_list (database->values, error);
  g_autoptr (GArray) unnamed
      = files ? scoii_database_read_notes (database, SCOII_NOTE_NEW_FILE, error) : NULL;
  if (!unnamed)
    return FALSE;

  for (guint i = 0; i < files->len; i++)
    {
      guint64 file = g_array_index (files, guint64, i);
      guint j = 0;

      while (j < unnamed->len && g_array_index (unnamed, ScoiiNote, j).number != file)
        j++;
      if (j == unnamed->len)
        g_array_append_val (backlog->files, ((ScoiiNote){ .file = GUINT64_TO_LE (file) }));
    }
  g_array_append_val (backlog->ranges, ((ScoiiNote){ .range = { { 0 }, last_key () } }));
  return TRUE;
}

static gboolean
read_backlog (ScoiiDatabase *database, Backlog *backlog, GError **error)
{
  g_autoptr (ScoiiEntered) entered = scoii_database_enter (database, TRUE, NULL, error);
  g_autoptr (GArray) complete
      = entered ? scoii_database_read_notes (entered, SCOII_NOTE_COMPLETE, error) : NULL;

  backlog->complete = complete && complete->len > 0;
  return complete && (backlog->files = scoii_database_read_notes (entered, SCOII_NOTE_FILE, error))
         && (backlog->ranges = scoii_database_read_notes (entered, SCOII_NOTE_RANGE, error))
         && (backlog->complete || add_everything (entered, backlog, error));
}

static gboolean
delete_notes (ScoiiDatabase *database, const Backlog *backlog, GError **error)
{
  g_autoptr (ScoiiEntered) entered = scoii_database_enter (database, TRUE, NULL, error);
  g_autoptr (rocksdb_writebatch_t) batch = rocksdb_writebatch_create ();

  for (guint i = 0; i < backlog->files->len; i++)
    scoii_batch_add_note (batch, SCOII_NOTE_FILE,
                          g_array_index (backlog->files, ScoiiNote, i).number, NULL, 0);
  for (guint i = 0; i < backlog->ranges->len; i++)
    scoii_batch_add_note (batch, SCOII_NOTE_RANGE,
                          g_array_index (backlog->ranges, ScoiiNote, i).number, NULL, 0);
  if (!backlog->complete)
    scoii_batch_add_note (batch, SCOII_NOTE_COMPLETE, 0, "", 0);
  return entered
         && (rocksdb_writebatch_count (batch) == 0 || scoii_database_write (entered, batch, error));
}

gboolean
scoii_reclaim (ScoiiDatabase *database, GError **error)
{
  g_auto (Backlog) backlog = { 0 };
  if (!read_backlog (database, &backlog, error))
    return FALSE;

  for (guint i = 0; i < backlog.files->len; i++)
    if (!scrub_file (database, GUINT64_FROM_LE (g_array_index (backlog.files, ScoiiNote, i).file),
                     error))
      return FALSE;
  if (backlog.files->len && fsync (database->values) < 0)
    return scoii_value_file_fail (error, "sync");

  g_array_sort (backlog.ranges, compare_ranges);
  for (guint next = 0; next < backlog.ranges->len;)
    if (!compact_next (database, backlog.ranges, &next, error))
      return FALSE;

  /* A reader keeps RocksDB's old files on the disk until it leaves. No compaction of ours is under
   * way now, so this waits only for single reads and writes. */
  if (backlog.ranges->len)
    scoii_database_drain (database);
  return delete_notes (database, &backlog, error);
}
