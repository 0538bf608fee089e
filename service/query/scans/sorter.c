/* Runs are written as they are. Most lists fit in memory one at a time, and are sorted just once,
 * when they are read. A longer one has its part of each run sorted in place, and then merged. */
#include "query/scans/sorter.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "model/search.h"
#include "model/sort.h"

#define BYTES_A_LIST 256 /* that a run should have, or reading it back is mostly system calls */
#define BUFFER_BYTES (1 << 20)
#define GATHERED_SHARES 3
#define LEAST_READ 64        /* records */
#define FREE_BYTES (1 << 16) /* are not worth an account */

/* One run's part of a list. */
typedef struct
{
  int file;
  guint64 next, end; /* in it, in records */
  guint8 *buffer;
  gsize at, n;
  gboolean borrowed; /* the buffer is the list that never went to the file */
} Run;

typedef struct
{
  ScoiiScan *scan;
  gboolean in_order;
  ScoiiRecordsFunc visit;
  gpointer user_data;

  const ScoiiSorter *sorter; /* any of them */
  SCOII_VECTOR (Run) runs;
  gsize charged;
} ListReader;

static void
sort_records (const ScoiiSorter *sorter, gpointer records, gsize n)
{
  if (sorter->sort)
    sorter->sort (records, n);
  else
    scoii_sort_numbers (records, n);
}

static void
free_records (ScoiiSorter *sorter)
{
  for (guint32 i = 0; i < sorter->n_lists; i++)
    {
      g_free (sorter->lists[i].records);
      sorter->lists[i] = (ScoiiSorterList){ 0 };
    }
  sorter->bytes = 0;
}

void
scoii_sorter_clear (ScoiiSorter *sorter)
{
  free_records (sorter);
  if (sorter->starts.n)
    close (sorter->file);
  g_free (sorter->lists);
  g_free (sorter->starts.data);
  scoii_scan_free (sorter->account);
  *sorter = (ScoiiSorter){ sorter->query, sorter->size, .sort = sorter->sort };
}

void
scoii_sorter_begin (ScoiiSorter *sorter, guint32 n_lists)
{
  scoii_sorter_clear (sorter);
  sorter->lists = g_new0 (ScoiiSorterList, n_lists);
  sorter->n_lists = n_lists;
}

static void
fail (ScoiiScan *scan, const char *cause)
{
  if (!scan->error)
    scoii_fail (
        &scan->error, SCOII_ERROR_PRECONDITION,
        "a question so large needs a temporary file in the server's %s, which TMPDIR sets: %s",
        g_get_tmp_dir (), cause);
}

/* The file has no name, so it is gone when it is closed, even by a crash. */
static gboolean
open_file (ScoiiSorter *sorter)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;

  if ((sorter->file = g_file_open_tmp ("scoii-XXXXXX", &path, &error)) < 0)
    {
      fail (sorter->query->scan, error->message);
      return FALSE;
    }
  g_unlink (path);
  *scoii_vector_push (&sorter->starts) = 0;
  return TRUE;
}

static void
write_at (ScoiiScan *scan, int file, const guint8 *bytes, gsize size, guint64 offset)
{
  for (gssize n; size > 0 && !scan->error; bytes += n, size -= (gsize)n, offset += (gsize)n)
    if ((n = TEMP_FAILURE_RETRY (pwrite (file, bytes, size, (off_t)offset))) <= 0)
      {
        fail (scan, g_strerror (errno));
        return;
      }
}

static void
spill (ScoiiSorter *sorter)
{
  g_autoptr (GByteArray) waiting = g_byte_array_new ();

  for (guint32 i = 0; i < sorter->n_lists && (sorter->starts.n || open_file (sorter)); i++)
    {
      const ScoiiSorterList *list = &sorter->lists[i];
      const guint64 end = sorter->starts.data[sorter->starts.n - 1] + list->n;

      g_byte_array_append (waiting, list->records, (guint)(list->n * sorter->size));
      *scoii_vector_push (&sorter->starts) = end;
      if (waiting->len < BUFFER_BYTES && i + 1 < sorter->n_lists)
        continue;
      write_at (sorter->query->scan, sorter->file, waiting->data, waiting->len,
                end * sorter->size - waiting->len);
      g_byte_array_set_size (waiting, 0);
    }
  free_records (sorter);
}

/* Returns: how much one hand may hold, while it fills a sorter and again while it reads one. */
static gsize
get_share (const ScoiiScan *scan)
{
  return scoii_cache_get_work_limit (scan->view->cache) / 8 / scoii_count_hands ();
}

void
scoii_sorter_make_room (ScoiiSorter *sorter, ScoiiSorterList *list)
{
  ScoiiScan *scan = sorter->query->scan;
  const gsize share = get_share (scan);

  if (scan->error)
    free_records (sorter);
  else if (sorter->bytes > CLAMP ((gsize)sorter->n_lists * BYTES_A_LIST, share, 2 * share))
    spill (sorter);

  /* Hands may share malloc's lock, so once the lists are known to be long they grow less often. */
  const gsize least = sorter->starts.n ? share / 4 / sorter->n_lists / sorter->size : 0;
  const guint32 more = (guint32)MAX (list->capacity / 2 + 8, least);
  list->capacity += more;
  list->records = g_realloc_n (list->records, list->capacity, sorter->size);
  sorter->bytes += more * sorter->size;
  if (sorter->bytes <= MAX (sorter->charged, FREE_BYTES))
    return;
  sorter->account = sorter->account ?: scoii_scan_new_like (scan);
  scoii_scan_charge_up_to (sorter->account, sorter->bytes, &sorter->charged);
  scoii_scan_absorb (scan, sorter->account);
}

/* Loops over the pairs of where @list begins and ends in each run. */
#define EACH_RUN(sorter, list, start)                                                              \
  for (const guint64 *start = (sorter)->starts.n ? (sorter)->starts.data + (list) : NULL;          \
       (start) && (start) + 1 < (sorter)->starts.data + (sorter)->starts.n;                        \
       (start) += (sorter)->n_lists)

gsize
scoii_sorters_count (const ScoiiSorter *sorters, guint n, guint32 list)
{
  gsize count = 0;

  for (const ScoiiSorter *sorter = sorters; sorter < sorters + n; sorter++)
    {
      count += sorter->lists ? sorter->lists[list].n : 0;
      EACH_RUN (sorter, list, start)
      count += start[1] - start[0];
    }
  return count;
}

/* Sorting takes as much again. Returns: (transfer full): room for @n records. */
static guint8 *
allocate (ListReader *reader, gsize n)
{
  scoii_scan_charge_up_to (reader->scan, 2 * n * reader->sorter->size, &reader->charged);
  return g_malloc_n (n, reader->sorter->size);
}

static void
read_run (const ListReader *reader, const Run *run, gsize n, guint8 *out)
{
  const gsize size = reader->sorter->size;

  if (pread (run->file, out, n * size, (off_t)(run->next * size)) != (gssize)(n * size))
    fail (reader->scan, "it cannot be read back");
}

static void
give (const ListReader *reader, gpointer records, gsize n)
{
  if (reader->in_order)
    sort_records (reader->sorter, records, n);
  reader->visit (records, n, reader->user_data);
}

static void
give_at_once (ListReader *reader, gsize count)
{
  const gsize size = reader->sorter->size;
  g_autofree guint8 *records = allocate (reader, count);
  guint8 *out = records;

  for (const Run *run = reader->runs.data; run < reader->runs.data + reader->runs.n; run++)
    {
      if (run->borrowed)
        memcpy (out, run->buffer, run->n * size);
      else
        read_run (reader, run, run->end - run->next, out);
      out += (run->n + run->end - run->next) * size;
    }
  if (!reader->scan->error)
    give (reader, records, count);
}

static void
sort_run (ListReader *reader, const Run *run)
{
  const gsize n = run->end - run->next, size = reader->sorter->size;

  if (run->borrowed)
    {
      sort_records (reader->sorter, run->buffer, run->n);
      return;
    }

  g_autofree guint8 *records = allocate (reader, n);
  read_run (reader, run, n, records);
  if (!reader->scan->error)
    sort_records (reader->sorter, records, n);
  write_at (reader->scan, run->file, records, n * size, run->next * size);
}

static gint64
get_key (const ListReader *reader, const Run *run, gsize index)
{
  return *(const gint64 *)(gconstpointer)(run->buffer + index * reader->sorter->size);
}

/* Returns: how many of the run's next records are in its buffer, up to @most. */
static gsize
fill (const ListReader *reader, Run *run, gsize most)
{
  if (run->at == run->n && run->next < run->end)
    {
      run->at = 0;
      run->n = MIN (most, run->end - run->next);
      run->buffer = run->buffer ?: g_malloc_n (run->n, reader->sorter->size);
      read_run (reader, run, run->n, run->buffer);
      run->next += run->n;
    }
  return MIN (run->n - run->at, most);
}

/* Each round takes, from every run, the records up to the least key after which a run has more than
 * it offers. No record that is left comes before those. */
static void
merge (ListReader *reader)
{
  const gsize size = reader->sorter->size;
  const gsize most = MAX (BUFFER_BYTES / size / reader->runs.n, LEAST_READ);
  Run *const runs = reader->runs.data, *const end = runs + reader->runs.n;
  g_autoptr (GByteArray) round = g_byte_array_new ();

  for (const Run *run = runs; run < end && !reader->scan->error; run++)
    sort_run (reader, run);
  while (scoii_scan_continues (reader->scan))
    {
      gint64 bound = G_MAXINT64;

      for (Run *run = runs; run < end; run++)
        {
          const gsize n = fill (reader, run, most);

          if (run->at + n < run->n || run->next < run->end)
            bound = MIN (bound, get_key (reader, run, run->at + n - 1));
        }
      g_byte_array_set_size (round, 0);
      for (Run *run = runs; run < end; run++)
        {
          const gsize n = SCOII_SEARCH (MIN (run->n - run->at, most), i,
                                        get_key (reader, run, run->at + i) <= bound);

          if (n)
            g_byte_array_append (round, run->buffer + run->at * size, (guint)(n * size));
          run->at += n;
        }
      if (!round->len || reader->scan->error)
        return;
      give (reader, round->data, round->len / size);
    }
}

static gboolean
read_list (ListReader reader, const ScoiiSorter *sorters, guint n, guint32 list)
{
  const gsize count = scoii_sorters_count (sorters, n, list);
  gboolean given = TRUE;

  for (const ScoiiSorter *sorter = sorters; count && sorter < sorters + n; sorter++)
    {
      const ScoiiSorterList *held = sorter->lists ? &sorter->lists[list] : NULL;

      if (!held)
        continue;
      reader.sorter = sorter;
      if (held->n == count)
        {
          give (&reader, held->records, count);
          return TRUE;
        }
      EACH_RUN (sorter, list, start)
      if (start[0] < start[1])
        *scoii_vector_push (&reader.runs) = (Run){ sorter->file, start[0], .end = start[1] };
      if (held->n)
        *scoii_vector_push (&reader.runs)
            = (Run){ .buffer = held->records, .n = held->n, .borrowed = TRUE };
    }
  if (reader.runs.n
      && count * reader.sorter->size
             <= get_share (reader.scan) * (reader.in_order ? 1 : GATHERED_SHARES))
    give_at_once (&reader, count);
  else if (reader.runs.n && (given = reader.in_order))
    merge (&reader);
  for (gsize i = 0; i < reader.runs.n; i++)
    if (!reader.runs.data[i].borrowed)
      g_free (reader.runs.data[i].buffer);
  g_free (reader.runs.data);
  scoii_scan_refund (reader.scan, reader.charged);
  return given;
}

gboolean
scoii_sorters_gather (ScoiiScan *scan, const ScoiiSorter *sorters, guint n, guint32 list,
                      ScoiiRecordsFunc visit, gpointer user_data)
{
  return read_list ((ListReader){ scan, FALSE, visit, .user_data = user_data }, sorters, n, list);
}

void
scoii_sorters_read (ScoiiScan *scan, const ScoiiSorter *sorters, guint n, guint32 list,
                    ScoiiRecordsFunc visit, gpointer user_data)
{
  read_list ((ListReader){ scan, TRUE, visit, .user_data = user_data }, sorters, n, list);
}
