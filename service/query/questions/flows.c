/* Each object's visits are walked in order, and each consecutive pair is a trip. A trip is one
 * number, in the list of the place that it leaves: where it goes, and then how long it takes. So
 * sorting a list that is too long for memory brings each flow's trips together, with the median in
 * the middle. Hands share the objects, and then the places. */
#include "query/questions/flows.h"

#include "model/sort.h"
#include "query/kept.h"
#include "query/routes/visits.h"
#include "query/scans/sorter.h"
#include "query/scans/stops.h"

#define MOST_KEPT (1 << 20) /* flows, for later pages */
#define TRAVEL_BITS 42
#define OBJECT_BITS 32
#define FEW_TRIPS 24         /* of an object, among which a repeated flow is found by looking */
#define TASK_TRIPS (1 << 13) /* at least */
#define MOST_TASKS 32

G_STATIC_ASSERT (SCOII_MAX_SETTING < (gint64)1 << TRAVEL_BITS);

typedef SCOII_VECTOR (ScoiiFlow) FlowVector;

typedef struct
{
  ScoiiQuery *query;
  const ScoiiFlowsQuestion *question;
  ScoiiChoice choice;
  ScoiiWindow window;    /* that the first visit of any pair overlaps */
  const guint8 *skipped; /* by place */
  ScoiiFlow first;       /* of the page */
  guint32 n_slices;

  /* Two lists for each place. The first has the trips, whose lowest bit marks one of each object's
   * in a flow. A shared object's come in several lots, so they are not marked, and the second list
   * has where each goes and whose it is. */
  ScoiiSorter trips[SCOII_MAX_HANDS];

  guint32 starts[MOST_TASKS + 1]; /* the first place of each task that measures them */
  FlowVector measured[MOST_TASKS];
} Flows;

/* One task's walk through some objects. */
typedef struct
{
  const Flows *flows;
  ScoiiSorter *trips;
  guint32 object, identity; /* under way */
  gboolean shared;
  ScoiiStop previous;
  SCOII_VECTOR (ScoiiKeyed) own; /* its trips: their two places, and the travel */
} Walker;

/* One task's reading of the lists of a place. */
typedef struct
{
  guint32 from;
  FlowVector *found;
  gsize start, at;   /* in those: the place's first flow, and the one under way */
  guint32 *by_place; /* zeros, to work with */
  gsize n_passed;
  gint64 last_shared;
} Measuring;

static inline gboolean
is_first_in_flow (const ScoiiKeyed *own, gsize index, gboolean sorted)
{
  gboolean first = TRUE;

  for (gsize i = sorted && index ? index - 1 : 0; i < index; i++)
    first &= own[i].key != own[index].key;
  return first;
}

static void
end_object (Walker *walker)
{
  const ScoiiKeyed *own = walker->own.data;
  const gboolean sorted = walker->own.n > FEW_TRIPS;

  if (sorted)
    scoii_sort_keyed (walker->own.data, walker->own.n);
  for (gsize i = 0; i < walker->own.n; i++)
    {
      const guint32 from = (guint32)(own[i].key >> 32), to = (guint32)own[i].key;
      const gboolean first = is_first_in_flow (own, i, sorted);

      *(gint64 *)scoii_sorter_push (walker->trips, 2 * from) = (gint64)scoii_sort_key (
          (gint64)(((guint64)to << TRAVEL_BITS | own[i].value) << 1 | (first && !walker->shared)));
      if (walker->shared && first)
        *(gint64 *)scoii_sorter_push (walker->trips, 2 * from + 1)
            = (gint64)to << OBJECT_BITS | walker->identity;
    }
  walker->own.n = 0;
  walker->previous.cell = SCOII_OUTSIDE;
}

static gboolean
add_visit (const ScoiiObject *object, const ScoiiStop *visit, gpointer data)
{
  Walker *walker = data;
  const Flows *flows = walker->flows;

  if (flows->skipped[visit->cell])
    return TRUE;
  if (object->number != walker->object)
    end_object (walker);
  walker->object = object->number;
  walker->identity = object->identity;
  walker->shared = object->shared;

  const guint32 from = walker->previous.cell;
  const gint64 travel = visit->begin - walker->previous.end;
  if (from >= flows->first.from && (from > flows->first.from || visit->cell >= flows->first.to)
      && visit->begin >= flows->query->window.from && travel <= flows->question->max_travel
      && (flows->choice.ranks[from] || flows->choice.ranks[visit->cell]))
    *scoii_vector_push (&walker->own)
        = (ScoiiKeyed){ (guint64)from << 32 | visit->cell, (guint64)travel };
  walker->previous = *visit;
  return TRUE;
}

/* The first task has the objects with names, and each other one a slice of the nameless. */
static void
add_objects (ScoiiQuery *query, guint32 task, gpointer data)
{
  Flows *flows = data;
  Walker walker = { flows, .trips = &flows->trips[query->hand] };

  walker.trips->query = query;
  walker.trips->size = sizeof (gint64);
  if (!walker.trips->lists)
    scoii_sorter_begin (walker.trips, 2 * (query->n_places + 1));
  if (task == 0)
    scoii_stops_by_object (query, &flows->choice, flows->window, query->settings.min_dwell,
                           add_visit, &walker);
  else
    scoii_nameless_stops_by_object (query, &flows->choice, flows->window, query->settings.min_dwell,
                                    (ScoiiSlice){ task - 1, flows->n_slices }, add_visit, &walker);
  end_object (&walker);
  g_free (walker.own.data);
}

static void
add_partition (gpointer data)
{
  Flows *flows = data;

  flows->n_slices = scoii_nameless_count_slices (flows->query, &flows->choice, flows->window, TRUE);
  scoii_query_share (flows->query, 1 + flows->n_slices, add_objects, flows);
}

static inline guint32
get_to (gint64 trip)
{
  return (guint32)(scoii_sort_key (trip) >> (TRAVEL_BITS + 1));
}

static inline gint64
get_travel (gint64 trip)
{
  return (gint64)((guint64)trip >> 1 & (((guint64)1 << TRAVEL_BITS) - 1));
}

/* Takes a whole list in no order. To group it by where the trips go, and select each median, is
 * several times quicker than to sort it. */
static void
measure_at_once (gconstpointer records, gsize n, gpointer data)
{
  const gint64 *trips = records;
  const Measuring *measuring = data;
  guint32 *ends = measuring->by_place;
  g_autofree gint64 *grouped = g_new (gint64, n);
  gint64 *places = grouped; /* until they are in the flows */
  gsize n_flows = 0;

  for (gsize i = 0; i < n; i++)
    n_flows += ends[places[n_flows] = get_to (trips[i])]++ == 0;
  scoii_sort_numbers (places, n_flows);

  ScoiiFlow *found = scoii_vector_reserve (measuring->found, n_flows);
  measuring->found->n += n_flows;
  for (guint32 k = 0, start = 0; k < n_flows; start += found[k++].count)
    {
      found[k] = (ScoiiFlow){ measuring->from, (guint32)places[k], .count = ends[places[k]] };
      ends[places[k]] = start;
    }
  for (gsize i = 0; i < n; i++)
    grouped[ends[get_to (trips[i])]++] = trips[i];
  for (ScoiiFlow *flow = found; flow < found + n_flows; flow++)
    {
      gint64 *own = grouped + ends[flow->to] - flow->count;

      for (guint32 i = 0; i < flow->count; i++)
        flow->objects += (guint32)(own[i] & 1);
      flow->median_travel
          = get_travel (scoii_select_number (own, flow->count, (flow->count - 1) / 2));
      ends[flow->to] = 0;
    }
}

/* The flow at @at is the first whose median is not found. @n_passed of its trips came before. */
static void
pick_medians (gconstpointer records, gsize n, gpointer data)
{
  const gint64 *trips = records;
  Measuring *measuring = data;

  for (gsize i = 0; i < n;)
    {
      ScoiiFlow *flow = &measuring->found->data[measuring->at];
      const gsize here = MIN (n - i, flow->count - measuring->n_passed);
      const gsize middle = (flow->count - 1) / 2 - measuring->n_passed;

      if (middle < here)
        flow->median_travel = get_travel (trips[i + middle]);
      i += here;
      measuring->n_passed
          = measuring->n_passed + here < flow->count ? measuring->n_passed + here : 0;
      measuring->at += measuring->n_passed == 0;
    }
}

static void
count_trips (gconstpointer records, gsize n, gpointer data)
{
  const gint64 *trips = records;
  Measuring *measuring = data;
  FlowVector *found = measuring->found;
  ScoiiFlow *flow = found->n > measuring->start ? &found->data[found->n - 1] : NULL;

  for (gsize i = 0; i < n; i++)
    {
      const guint32 to = get_to (trips[i]);

      if (!flow || flow->to != to)
        *(flow = scoii_vector_push (found)) = (ScoiiFlow){ measuring->from, .to = to };
      flow->count++;
      flow->objects += (guint32)(trips[i] & 1);
    }
}

static void
count_shared (gconstpointer records, gsize n, gpointer data)
{
  const gint64 *makers = records;
  Measuring *measuring = data;
  ScoiiFlow *found = measuring->found->data;

  for (gsize i = 0; i < n; measuring->last_shared = makers[i++])
    {
      while (found[measuring->at].to < makers[i] >> OBJECT_BITS)
        measuring->at++;
      found[measuring->at].objects += makers[i] != measuring->last_shared;
    }
}

static void
measure_places (ScoiiQuery *query, guint32 task, gpointer data)
{
  Flows *flows = data;
  FlowVector *found = &flows->measured[task];
  const guint n_hands = scoii_count_hands ();
  g_autofree guint32 *by_place = g_new0 (guint32, query->n_places + 1);

  for (guint32 from = flows->starts[task]; from < flows->starts[task + 1] && !query->scan->error;
       from++)
    {
      Measuring measuring = { from, found, found->n, found->n, by_place, .last_shared = -1 };

      if (!scoii_sorters_gather (query->scan, flows->trips, n_hands, 2 * from, measure_at_once,
                                 &measuring))
        {
          scoii_sorters_read (query->scan, flows->trips, n_hands, 2 * from, count_trips,
                              &measuring);
          scoii_sorters_read (query->scan, flows->trips, n_hands, 2 * from, pick_medians,
                              &measuring);
        }
      measuring.at = measuring.start;
      if (!query->scan->error)
        scoii_sorters_read (query->scan, flows->trips, n_hands, 2 * from + 1, count_shared,
                            &measuring);
    }
}

/* Measures the flows from the places that begin with *@from, which moves past them: as many as
 * could have MOST_KEPT flows. */
static void
measure_flows (Flows *flows, guint32 *from, FlowVector *found)
{
  const guint32 n_places = flows->query->n_places;
  g_autofree gsize *counts = g_new (gsize, n_places + 1);
  gsize n_trips = 0, n_flows = 0, held = 0;
  guint32 end = *from, n_tasks = 0;

  for (; end <= n_places && n_flows < MOST_KEPT; end++)
    {
      n_trips += counts[end] = scoii_sorters_count (flows->trips, scoii_count_hands (), 2 * end);
      n_flows += MIN (counts[end], n_places);
    }
  for (const gsize enough = MAX (n_trips / MOST_TASKS + 1, TASK_TRIPS); *from < end;
       held += counts[(*from)++])
    if (n_tasks == 0 || held >= enough)
      {
        flows->starts[n_tasks++] = *from;
        held = 0;
      }
  flows->starts[n_tasks] = end;
  scoii_query_share (flows->query, n_tasks, measure_places, flows);
  for (FlowVector *part = flows->measured; part < flows->measured + n_tasks; part++)
    {
      if (part->n)
        memcpy (scoii_vector_reserve (found, part->n), part->data, part->n * sizeof *part->data);
      found->n += part->n;
      g_free (part->data);
      *part = (FlowVector){ 0 };
    }
}

/* Returns: how many of the @n @found were taken. */
static gsize
give_flows (const ScoiiFlow *found, gsize n, ScoiiFlowFunc visit, gpointer user_data)
{
  gsize i = 0;

  while (i < n && visit (&found[i], user_data))
    i++;
  return i;
}

/* The next page begins with the @rest (transfer full), which has every flow after it if @whole. */
static void
suspend (ScoiiQuery *query, GBytes *rest, gboolean whole)
{
  const ScoiiFlow *first = g_bytes_get_data (rest, NULL);

  scoii_query_suspend (query);
  scoii_query_put_place (query, first->from);
  scoii_query_put_place (query, first->to);
  if (whole)
    scoii_query_keep_rows (query, SCOII_KEPT_FLOWS, rest);
  else
    {
      scoii_put_unsigned (query->next_page, 0);
      g_bytes_unref (rest);
    }
}

static void
answer_afresh (Flows *flows, ScoiiFlowFunc visit, gpointer user_data)
{
  ScoiiQuery *query = flows->query;
  FlowVector found = { 0 };
  guint32 from = flows->first.from;
  gsize n_given = 0;

  query->parting = flows->question->max_travel + 1;
  scoii_query_each_partition_nameless (query, &flows->choice, flows->window, add_partition, flows);
  scoii_scan_drop_partition (query->scan);
  while (from <= query->n_places && n_given == found.n && !query->scan->error)
    {
      found.n = 0;
      measure_flows (flows, &from, &found);
      n_given = give_flows (found.data, found.n, visit, user_data);
    }
  while (n_given < found.n && from <= query->n_places && found.n < MOST_KEPT && !query->scan->error)
    measure_flows (flows, &from, &found);
  if (n_given < found.n)
    suspend (query, g_bytes_new (found.data + n_given, (found.n - n_given) * sizeof (ScoiiFlow)),
             from > query->n_places && !query->scan->error);
  for (guint hand = 0; hand < SCOII_MAX_HANDS; hand++)
    scoii_sorter_clear (&flows->trips[hand]);
  g_free (found.data);
}

gboolean
scoii_query_flows (ScoiiQuery *query, const ScoiiFlowsQuestion *question, ScoiiFlowFunc visit,
                   gpointer user_data, GError **error)
{
  const guint32 from = scoii_query_get_place (query), to = scoii_query_get_place (query);
  g_autoptr (GBytes) kept = scoii_query_recall_rows (query, SCOII_KEPT_FLOWS);
  Flows flows = {
    .query = query,
    .question = question,
    .window = { query->window.from - question->max_travel - 1, query->window.to },
    .first = { from, .to = to },
  };

  if (!scoii_query_check_position (query, error)
      || !scoii_query_choose (query, question->places, &flows.choice, error))
    return FALSE;
  if (query->n_places >> (63 - TRAVEL_BITS))
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "flows take up to 2 million cells, in all the plan's versions");
  flows.skipped = scoii_query_mark_skipped (query, (ScoiiSkip){ question->skip, FALSE }, NULL);
  if (kept)
    {
      gsize size;
      const ScoiiFlow *found = g_bytes_get_data (kept, &size);
      const gsize given
          = give_flows (found, size / sizeof *found, visit, user_data) * sizeof *found;

      if (given < size)
        suspend (query, g_bytes_new_from_bytes (kept, given, size - given), TRUE);
    }
  else if (!scoii_window_is_empty (query->window))
    answer_afresh (&flows, visit, user_data);
  return scoii_scan_finish (query->scan, error);
}
