#include "query/range/batch.h"

#include <math.h>

#include "index/read/marks.h"
#include "query/scans/nameless.h"

#define LEAST_VISITS (1 << 13) /* in a batch, or it is not worth another hand's while */
#define MOST_VISITS (1 << 16)
#define BATCHES_A_HAND 6
#define MERGED_AT_ONCE 1024

/* Returns: how many stored visits a hand may hold, in the two copies that sorting them takes. */
static gsize
get_room (const ScoiiQuery *query)
{
  return scoii_cache_get_work_limit (query->view->cache) / 8 / scoii_count_hands ()
         / sizeof (ScoiiVisit);
}

static void
weigh_source (ScoiiBatches *batches, const ScoiiLot *lot, ScoiiSource *source)
{
  const ScoiiChoice *choice = lot->choice;
  const ScoiiWindow window = scoii_lot_get_window (lot);
  const ScoiiDirectory *directory
      = scoii_scan_get_directory (lot->query->scan, source, SCOII_KIND_CELL_STOPS);

  for (const ScoiiExtent *block = directory->data; block < directory->data + directory->n; block++)
    if (block->longest >= lot->query->settings.min_dwell
        && scoii_window_meets (window, block->first, block->last))
      {
        const double each = (double)block->count / (block->high - block->low + 1);

        batches->stored[SCOII_SEARCH (choice->n_cells, i, choice->cells[i] < block->low)] += each;
        batches->stored[SCOII_SEARCH (choice->n_cells, i, choice->cells[i] <= block->high)] -= each;
      }
}

/* A place with one list is read a source at a time. One with several must fit in memory. */
gboolean
scoii_batches_weigh (ScoiiBatches *batches, const ScoiiLot *lot)
{
  const ScoiiQuery *query = lot->query;
  double most = 0;

  scoii_batches_clear (batches);
  batches->stored = g_new0 (double, lot->choice->n_places + 1);
  if (!query->scan->takes_nameless)
    return TRUE;
  SCOII_EACH_SOURCE (query->scan, scoii_lot_get_window (lot), source)
    if (scoii_nameless_are_stored (query, source))
      weigh_source (batches, lot, source);
  for (guint32 i = 0; i < lot->choice->n_places; i++)
    {
      most = MAX (most, batches->stored[i]);
      batches->stored[i + 1] += batches->stored[i];
    }
  return (lot->n_values == 1 && !lot->schedule->weekly) || most < (double)get_room (query);
}

guint32
scoii_batches_cut (ScoiiBatches *batches, const ScoiiVisits *visits)
{
  const ScoiiLot *lot = visits->lot;
  const guint32 n_places = lot->choice->n_places;
  g_autofree gsize *weights = g_new0 (gsize, n_places + 1);
  gsize held = 0;

  for (guint32 i = 0; i < n_places; i++)
    {
      weights[i] = visits->leaves_stored ? (gsize)ceil (MAX (batches->stored[i], 0)) : 0;
      for (guint32 list = scoii_lot_get_list (lot, i); list < scoii_lot_get_list (lot, i + 1);
           list++)
        weights[i] += scoii_sorters_count (visits->lists, scoii_count_hands (), list);
      batches->n_visits += weights[i];
    }

  const gsize even = batches->n_visits / BATCHES_A_HAND / scoii_count_hands ();
  const gsize most = MIN (CLAMP (even, LEAST_VISITS, MOST_VISITS), get_room (lot->query));
  for (guint32 i = 0; i < n_places; held += weights[i++])
    if (i == 0 || held + weights[i] > most)
      {
        *scoii_vector_push (&batches->starts) = i;
        held = 0;
      }
  *scoii_vector_push (&batches->starts) = n_places;
  return (guint32)batches->starts.n - 1;
}

void
scoii_batches_clear (ScoiiBatches *batches)
{
  g_free (batches->starts.data);
  g_free (batches->stored);
  *batches = (ScoiiBatches){ 0 };
}

/* Appends the rows that are visits of nameless objects, with their series as place. */
static void
take_rows (ScoiiSource *source, const ScoiiSpan *rows, gsize n_rows, gpointer data)
{
  ScoiiBatchReader *reader = data;
  const ScoiiQuery *query = reader->meter.query;
  const ScoiiLot *lot = reader->meter.visits->lot;
  const ScoiiWindow window = scoii_lot_get_window (lot);
  const ScoiiCensus census = *query->scan->census;
  const ScoiiCensusPart part = *source->census;
  const guint32 *ranks = lot->choice->ranks, n_values = lot->n_values;
  const gint64 shortest = query->settings.min_dwell;
  ScoiiVisit *out = scoii_vector_reserve (&reader->found, n_rows);

  query->scan->stats.stops_read += n_rows;
  for (const ScoiiSpan *row = rows; row < rows + n_rows; row++)
    __builtin_prefetch (&part.marks[row->object]);
  for (const ScoiiSpan *row = rows; row < rows + n_rows; row++)
    {
      const ScoiiSpan span = *row;
      const guint32 mark = part.marks[span.object];

      *out = (ScoiiVisit){ span.first, span.last, scoii_census_number (&census, &part, span.object),
                           (ranks[span.cell] - 1) * n_values
                               + (part.classes ? part.classes[span.object] : 0) };
      out += (mark != SCOII_MARK_NAMED) & (mark != SCOII_MARK_ABSENT)
             & (span.last - span.first >= shortest) & (span.first < window.to)
             & (MAX (span.first, span.last - 1) >= window.from);
    }
  reader->found.n = (gsize)(out - reader->found.data);
}

/* Returns: (nullable): the next source after @source (nullable) that has stored visits. */
static ScoiiSource *
find_source (const ScoiiBatchReader *reader, const ScoiiSource *source)
{
  const ScoiiQuery *query = reader->meter.query;
  const ScoiiVisits *visits = reader->meter.visits;
  const ScoiiWindow window = scoii_lot_get_window (visits->lot);
  ScoiiSource *next = NULL;

  while (visits->leaves_stored && query->scan->census
         && (source = next = scoii_scan_next_source (query->scan, source, window))
         && !scoii_nameless_are_stored (query, next))
    ;
  return next;
}

static void
read_source (ScoiiBatchReader *reader)
{
  const ScoiiQuery *query = reader->meter.query;

  scoii_each_row (query->scan, reader->unread, SCOII_KIND_CELL_STOPS, &reader->cells,
                  scoii_lot_get_window (reader->meter.visits->lot), query->settings.min_dwell,
                  take_rows, reader);
  scoii_scan_charge_up_to (query->scan, 2 * reader->found.n * sizeof (ScoiiVisit),
                           &reader->charged);
  reader->unread = query->scan->error ? NULL : find_source (reader, reader->unread);
}

static void
read_on (ScoiiBatchReader *reader)
{
  reader->found.n = (gsize)(reader->end - reader->at);
  memmove (reader->found.data, reader->at, reader->found.n * sizeof *reader->at);
  read_source (reader);
  scoii_visits_sort (reader->found.data, reader->found.n);
  reader->at = reader->found.data;
  reader->end = reader->at + reader->found.n;
}

/* Gives the meter the @n @listed visits, and among them the stored ones up to @end. */
static void
give_merged (ScoiiBatchReader *reader, const ScoiiVisit *listed, gsize n, const ScoiiVisit *end)
{
  ScoiiVisit merged[MERGED_AT_ONCE];

  while (n > 0 && reader->at < end)
    {
      gsize count = 0;

      for (; count < MERGED_AT_ONCE && n > 0 && reader->at < end; count++)
        if (reader->at->begin < listed->begin)
          merged[count] = *reader->at++;
        else
          {
            merged[count] = *listed++;
            n--;
          }
      scoii_meter_add (&reader->meter, merged, count);
    }
  scoii_meter_add (&reader->meter, listed, n);
  scoii_meter_add (&reader->meter, reader->at, (gsize)(end - reader->at));
  reader->at += end - reader->at;
}

/* Gives the next @n @listed visits, and the stored ones that begin before the last of those; or
 * with none, all that are left. No visit of a source begins before it does. */
static void
give_listed (gconstpointer records, gsize n, gpointer data)
{
  const ScoiiVisit *listed = records;
  ScoiiBatchReader *reader = data;
  const gint64 end = n ? listed[n - 1].begin + 1 : G_MAXINT64;

  for (;; read_on (reader))
    {
      const gint64 bound = reader->unread ? MIN (reader->unread->first, end) : end;
      const gsize ready = SCOII_SEARCH (n, i, listed[i].begin < bound);

      give_merged (reader, listed, ready,
                   reader->at
                       + SCOII_SEARCH (reader->end - reader->at, i, reader->at[i].begin < bound));
      if (bound == end)
        return;
      listed += ready;
      n -= ready;
    }
}

static void
give_list (ScoiiBatchReader *reader, guint32 list)
{
  scoii_meter_begin (&reader->meter, list);
  scoii_sorters_read (reader->meter.query->scan, reader->meter.visits->lists, scoii_count_hands (),
                      list, give_listed, reader);
  if (reader->unread || reader->at < reader->end)
    give_listed (reader->at, 0, reader);
  scoii_meter_end (&reader->meter);
}

static void
swap_vectors (ScoiiBatchReader *reader)
{
  const ScoiiVisitVector found = reader->found;

  reader->found = reader->other;
  reader->other = found;
}

/* Puts what was found in the order of the @n lists from @first on. Returns: (transfer full): where
 * each one ends. */
static guint32 *
sort_by_list (ScoiiBatchReader *reader, guint32 first, guint32 n)
{
  const ScoiiLot *lot = reader->meter.visits->lot;
  guint32 *ends = g_new0 (guint32, n + 1);

  reader->other.n = 0;
  if (lot->schedule->weekly)
    {
      for (gsize i = 0; i < reader->found.n; i++)
        scoii_visit_spread (lot, reader->found.data[i], &reader->other);
      swap_vectors (reader);
      reader->other.n = 0;
    }

  const ScoiiVisit *found = reader->found.data, *end = found + reader->found.n;
  ScoiiVisit *sorted = scoii_vector_reserve (&reader->other, reader->found.n);
  for (const ScoiiVisit *visit = found; visit < end; visit++)
    ends[visit->place - first + 1]++;
  for (guint32 i = 1; i < n; i++)
    ends[i] += ends[i - 1];
  for (const ScoiiVisit *visit = found; visit < end; visit++)
    sorted[ends[visit->place - first]++] = *visit;
  swap_vectors (reader);
  return ends;
}

void
scoii_batch_read (ScoiiBatchReader *reader, const ScoiiBatches *batches, guint32 number)
{
  const ScoiiLot *lot = reader->meter.visits->lot;
  const guint32 *places = batches->starts.data + number;
  const guint32 first = scoii_lot_get_list (lot, places[0]);
  const guint32 n_lists = scoii_lot_get_list (lot, places[1]) - first;

  /* Stops are only stored where each place is a cell. */
  reader->cells
      = (ScoiiChoice){ .cells = lot->choice->places + places[0], .n_cells = places[1] - places[0] };
  reader->unread = find_source (reader, NULL);
  reader->found.n = reader->other.n = 0;
  (void)scoii_vector_reserve (&reader->other, 1);
  reader->at = reader->end = scoii_vector_reserve (&reader->found, 1);
  if (n_lists == 1 && !lot->schedule->weekly)
    {
      give_list (reader, first);
      return;
    }
  while (reader->unread)
    read_source (reader);

  g_autofree guint32 *ends = sort_by_list (reader, first, n_lists);
  for (guint32 i = 0; i < n_lists && !reader->meter.query->scan->error; i++)
    {
      reader->at = reader->found.data + (i ? ends[i - 1] : 0);
      reader->end = reader->found.data + ends[i];
      scoii_visits_sort (reader->at, (gsize)(reader->end - reader->at));
      give_list (reader, first + i);
    }
}

void
scoii_batch_reader_clear (ScoiiBatchReader *reader)
{
  scoii_meter_clear (&reader->meter);
  g_free (reader->found.data);
  g_free (reader->other.data);
}
