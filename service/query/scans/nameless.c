/* A nameless object's pieces lie silences apart. So a piece's stops are its stop rows, if those
 * were made by the question's rule, and otherwise what its own fixes give. */
#include "query/scans/nameless.h"

#include "model/search.h"
#include "model/sort.h"

#define MOST_HELD (1 << 20)
#define SLICE_STOPS (1 << 14)
#define FIXES_A_STOP 4 /* of which the replay costs as much as a stored stop does */
#define SLICES_A_HAND 4

typedef struct
{
  ScoiiStop stop;
  guint32 mark;
} Held;

typedef struct
{
  ScoiiQuery *query;
  const ScoiiChoice *choice;
  ScoiiWindow window;
  gint64 shortest;
  ScoiiSlice slice;
  ScoiiFoundFunc visit;
  gpointer user_data;
  gboolean skips_stored;
  gboolean passing; /* over more stored stops than the cache holds */

  ScoiiSource *source;
  guint32 first_number, end_number; /* of its objects in the slice */
  guint32 number;                   /* of the piece that is being replayed */
  guint8 *seen;                     /* by number: whether it has a fix in the chosen cells */
  ScoiiTimeline timeline;
  ScoiiObject object;

  /* By object, the stops of those with several pieces are held until all the sources are read. Each
   * pass over them takes one range of marks. */
  gboolean by_object, by_piece; /* with both, they are not held */
  guint32 first_mark, end_mark;
  SCOII_VECTOR (Held) held;
  gsize limit, charged;
} Nameless;

static inline gboolean
is_wanted (const Nameless *nameless, guint32 mark)
{
  return mark >= nameless->first_mark && mark < nameless->end_mark && mark != SCOII_MARK_NAMED
         && mark != SCOII_MARK_ABSENT;
}

/* Leaves the later half of the range for another pass. */
static void
shorten_pass (Nameless *nameless)
{
  const guint32 first = MAX (nameless->first_mark, SCOII_MARK_SHARED);
  gsize n = 0;

  nameless->end_mark = first + (nameless->end_mark - first + 1) / 2;
  for (gsize i = 0; i < nameless->held.n; i++)
    if (nameless->held.data[i].mark < nameless->end_mark)
      nameless->held.data[n++] = nameless->held.data[i];
  nameless->held.n = n;
  nameless->limit += nameless->end_mark - first == 1 ? n : 0;
}

static inline void
give (Nameless *nameless, guint32 number, guint32 mark, const ScoiiStop *stop)
{
  ScoiiObject *object = &nameless->object;

  object->shared = mark != SCOII_MARK_OWN;
  object->identity = object->number
      = object->shared ? scoii_census_number_shared (nameless->query->scan->census, mark)
                       : nameless->source->census->base + number;
  nameless->visit (object, stop, nameless->user_data);
}

static inline void
offer (Nameless *nameless, guint32 number, const ScoiiStop *stop)
{
  const ScoiiCensusPart *part = nameless->source->census;
  const guint32 mark = part->marks[number];

  if (!is_wanted (nameless, mark) || !scoii_stop_overlaps (stop, nameless->window))
    return;
  nameless->object.class = part->classes ? part->classes[number] : 0;
  if (!nameless->by_object || nameless->by_piece || mark == SCOII_MARK_OWN)
    {
      give (nameless, number, mark, stop);
      return;
    }
  *scoii_vector_push (&nameless->held) = (Held){ *stop, mark };
  if (nameless->held.n >= nameless->limit)
    shorten_pass (nameless);
}

/* Short and long stops alternate, so they are sifted with no branch. */
static void
offer_rows (G_GNUC_UNUSED ScoiiSource *source, const ScoiiSpan *rows, gsize n_rows, gpointer data)
{
  Nameless *nameless = data;
  const gint64 shortest = nameless->shortest;
  guint16 long_ones[SCOII_BLOCK_SPANS];
  gsize n = 0;

  nameless->query->scan->stats.stops_read += n_rows;
  for (gsize i = 0; i < n_rows; i++)
    {
      long_ones[n] = (guint16)i;
      n += rows[i].last - rows[i].first >= shortest;
    }
  for (gsize i = 0; i < n; i++)
    {
      const ScoiiStop stop = scoii_span_get_stop (&rows[long_ones[i]]);

      offer (nameless, rows[long_ones[i]].object, &stop);
    }
}

static gboolean
offer_block (gconstpointer data, G_GNUC_UNUSED const ScoiiExtent *extent, gpointer user_data)
{
  const ScoiiSpans *block = data;
  Nameless *nameless = user_data;
  const gsize first
      = SCOII_SEARCH (block->n_spans, i, block->spans[i].object < nameless->first_number);
  const gsize end = SCOII_SEARCH (block->n_spans, i, block->spans[i].object < nameless->end_number);

  offer_rows (nameless->source, block->spans + first, end - first, nameless);
  return TRUE;
}

static void
offer_by_object (Nameless *nameless)
{
  ScoiiScan *scan = nameless->query->scan;
  const ScoiiDirectory *directory
      = scoii_scan_get_directory (scan, nameless->source, SCOII_KIND_OBJECT_STOPS);
  ScoiiNumbers numbers = { 0 };

  for (guint32 number = scoii_directory_seek (directory, nameless->first_number, SCOII_TIME_MIN);
       number < directory->n && directory->data[number].low < nameless->end_number; number++)
    *scoii_vector_push (&numbers) = number;
  scan->passing = nameless->passing;
  scoii_scan_each_block (scan, nameless->source, SCOII_KIND_OBJECT_STOPS, numbers.data, numbers.n,
                         offer_block, nameless);
  scan->passing = FALSE;
  g_free (numbers.data);
}

static void
offer_replayed (const ScoiiStop *stop, gpointer data)
{
  Nameless *nameless = data;

  if (stop->end - stop->begin >= nameless->shortest
      && (nameless->by_object || nameless->choice->ranks[stop->cell]))
    offer (nameless, nameless->number, stop);
}

static void
note_seen (G_GNUC_UNUSED ScoiiSource *source, const ScoiiSpan *rows, gsize n_rows, gpointer data)
{
  const Nameless *nameless = data;

  for (gsize i = 0; i < n_rows; i++)
    nameless->seen[rows[i].object] = TRUE;
}

/* Whether it pays to find out first which objects were in the chosen cells. */
static gboolean
is_narrow (const ScoiiQuery *query, const ScoiiChoice *choice)
{
  return choice->n_cells * 2 < scoii_atlas_get_n_cells (query->view->atlas);
}

static void
replay_source (Nameless *nameless)
{
  const ScoiiQuery *query = nameless->query;
  ScoiiSource *source = nameless->source;
  const ScoiiWindow reach = scoii_timeline_widen (query->settings, nameless->window);
  g_autofree guint8 *seen = nameless->seen
      = is_narrow (query, nameless->choice) && !source->stale
            ? g_malloc0 (source->n_objects)
            : scoii_find_near_cell (query->scan, source, nameless->choice, reach);

  if (seen && !source->stale)
    scoii_each_row (query->scan, source, SCOII_KIND_CELL, nameless->choice, reach, 0, note_seen,
                    nameless);
  for (guint32 number = nameless->first_number;
       number < nameless->end_number && !query->scan->error; number++)
    {
      const guint32 mark = source->census->marks[number];

      /* By object, another piece may be the one that is in the chosen cells. */
      if (!is_wanted (nameless, mark)
          || (seen && !seen[number] && !(nameless->by_object && mark != SCOII_MARK_OWN)))
        continue;

      const ScoiiObject object = *scoii_scan_get_member (query->scan, source, number)->object;
      nameless->number = number;
      scoii_query_replay (query, &object, SCOII_ALL_TIME, &nameless->timeline, NULL, NULL);
      scoii_timeline_finish (&nameless->timeline, SCOII_ENDED_OPEN);
    }
}

static gboolean
has_nameless (const ScoiiSource *source)
{
  return source->census && source->census->n_named < source->n_objects;
}

gboolean
scoii_nameless_are_stored (const ScoiiQuery *query, const ScoiiSource *source)
{
  return has_nameless (source) && !query->grouping && !source->stale
         && scoii_segment_has_stops (source->segment, query->settings);
}

/* Returns: about how many stops, however short, the sources in @window have stored. */
static gsize
count_stored (const ScoiiQuery *query, ScoiiWindow window)
{
  gsize n_blocks = 0;

  SCOII_EACH_SOURCE (query->scan, window, source)
    if (scoii_nameless_are_stored (query, source))
      n_blocks += scoii_scan_get_directory (query->scan, source, SCOII_KIND_OBJECT_STOPS)->n;
  return n_blocks * SCOII_BLOCK_SPANS;
}

guint32
scoii_nameless_count_slices (const ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                             gboolean with_stored)
{
  if (!query->scan->takes_nameless)
    return 0;

  gsize most = (gsize)SLICES_A_HAND * scoii_count_hands ();
  gsize n_stops = with_stored ? count_stored (query, window) : 0;
  SCOII_EACH_SOURCE (query->scan, window, source)
    if (has_nameless (source) && !scoii_nameless_are_stored (query, source))
      {
        n_stops += source->segment->n_fixes / FIXES_A_STOP + 1;
        /* Each slice would find out again who came near. */
        if (is_narrow (query, choice) || (source->stale && choice->n_cells == 1))
          most = scoii_count_hands ();
      }
  return (guint32)MIN ((n_stops + SLICE_STOPS - 1) / SLICE_STOPS, most);
}

static void
read_sources (Nameless *nameless)
{
  const ScoiiQuery *query = nameless->query;

  SCOII_EACH_SOURCE (query->scan, nameless->window, source)
    {
      const ScoiiSlice slice = nameless->slice;

      if (!has_nameless (source))
        continue;
      nameless->source = source;
      nameless->first_number = (guint32)((guint64)source->n_objects * slice.number / slice.count);
      nameless->end_number
          = (guint32)((guint64)source->n_objects * (slice.number + 1) / slice.count);
      if (!scoii_nameless_are_stored (query, source))
        replay_source (nameless);
      else if (nameless->by_object)
        offer_by_object (nameless);
      else if (!nameless->skips_stored)
        scoii_each_row (query->scan, source, SCOII_KIND_CELL_STOPS, nameless->choice,
                        nameless->window, nameless->shortest, offer_rows, nameless);
      /* Sorting takes as much again. */
      scoii_scan_charge_up_to (query->scan, nameless->held.n * 2 * sizeof (Held),
                               &nameless->charged);
    }
}

/* The census lets an object's pieces come only in the order of their times, so a stable sort by
 * object leaves each one's stops in order. */
static void
give_held (Nameless *nameless)
{
  const gsize n = nameless->query->scan->error ? 0 : nameless->held.n;
  g_autofree ScoiiKeyed *order = g_new (ScoiiKeyed, n + 1);

  for (gsize i = 0; i < n; i++)
    order[i] = (ScoiiKeyed){ nameless->held.data[i].mark, i };
  scoii_sort_keyed (order, n);
  for (gsize i = 0; i < n; i++)
    give (nameless, 0, (guint32)order[i].key, &nameless->held.data[order[i].value].stop);
  nameless->held.n = 0;
}

static void
run (Nameless nameless)
{
  const ScoiiScan *scan = nameless.query->scan;

  if (!scan->takes_nameless)
    return;
  nameless.object = (ScoiiObject){ .name = "?", .nameless = TRUE };
  nameless.passing = nameless.by_object
                     && count_stored (nameless.query, nameless.window) * sizeof (ScoiiSpan)
                            > scoii_cache_get_work_limit (scan->view->cache);
  scoii_timeline_init (&nameless.timeline, nameless.query->settings, offer_replayed, &nameless);
  for (const guint32 end = SCOII_MARK_SHARED + scan->census->n_shared;
       nameless.first_mark < end && !scan->error; nameless.first_mark = nameless.end_mark)
    {
      nameless.end_mark = end;
      nameless.limit
          = MIN (MOST_HELD, scoii_cache_get_work_limit (scan->view->cache) / (8 * sizeof (Held)))
            + 1;
      read_sources (&nameless);
      give_held (&nameless);
    }
  scoii_timeline_clear (&nameless.timeline);
  g_free (nameless.held.data);
}

void
scoii_nameless_stops_in (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                         gint64 shortest, ScoiiFoundFunc visit, gpointer user_data)
{
  run ((Nameless){ query, choice, window, shortest, SCOII_ONE_SLICE, visit,
                   .user_data = user_data });
}

void
scoii_nameless_replay_in (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                          gint64 shortest, ScoiiSlice slice, ScoiiFoundFunc visit,
                          gpointer user_data)
{
  run (
      (Nameless){ query, choice, window, shortest, slice, visit, user_data, .skips_stored = TRUE });
}

void
scoii_nameless_stops_by_object (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                                gint64 shortest, ScoiiSlice slice, ScoiiFoundFunc visit,
                                gpointer user_data)
{
  run ((Nameless){ query, choice, window, shortest, slice, visit, user_data, .by_object = TRUE,
                   .by_piece = query->parting > 0 });
}
