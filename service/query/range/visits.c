#include "query/range/visits.h"

#include "model/sort.h"
#include "query/scans/stops.h"

#define BYTES_IN_HISTORY 64 /* for a visit, while they are sorted */
#define HOURS_A_WEEK (7 * 24)

typedef struct
{
  ScoiiVisits *visits;
  guint32 n_slices;
} Taking;

/* One task's part. */
typedef struct
{
  ScoiiVisits *visits;
  ScoiiSorter *lists;
  ScoiiVisitVector spread;
} Adding;

static gboolean
has_one_bucket (const ScoiiLot *lot)
{
  return lot->end - lot->start == 1;
}

static void
charge_history (ScoiiVisits *visits)
{
  scoii_scan_charge_up_to (visits->lot->query->scan,
                           visits->history.n * BYTES_IN_HISTORY
                               + scoii_pairs_get_bytes (&visits->returners),
                           &visits->charged);
}

/* Returns: whether the visit may also overlap the lot. */
static gboolean
add_to_history (ScoiiVisits *visits, const ScoiiStop *stop, ScoiiVisit visit)
{
  const ScoiiLot *lot = visits->lot;
  const gint64 time = scoii_schedule_get_window (lot->schedule, lot->end - 1, lot->end).from;

  if (visit.begin < time && visit.end <= time && !lot->query->scan->error)
    {
      if (has_one_bucket (lot))
        scoii_pairs_add (&visits->returners, visit.place - 1, visit.object);
      else
        *scoii_vector_push (&visits->history) = visit;
      charge_history (visits);
    }
  return scoii_stop_overlaps (stop, scoii_lot_get_window (lot));
}

void
scoii_visits_begin (ScoiiVisits *visits)
{
  const ScoiiLot *lot = visits->lot;

  scoii_visits_clear (visits);
  if (visits->look_back)
    scoii_pairs_init (&visits->returners,
                      lot->choice->n_places < 64 ? lot->choice->n_places : G_MAXSIZE);
}

void
scoii_visit_spread (const ScoiiLot *lot, ScoiiVisit visit, ScoiiVisitVector *out)
{
  const ScoiiStop stop = { .begin = visit.begin, .end = visit.end };
  const guint32 first_list = visit.place * scoii_lot_count_series_lists (lot);
  guint64 added[HOURS_A_WEEK / 64 + 1] = { 0 };

  for (const ScoiiPart *part = scoii_schedule_seek (lot->schedule, visit.begin);
       scoii_stop_overlaps (&stop, part->window); part++)
    if (!(added[part->bucket / 64] >> part->bucket % 64 & 1))
      {
        added[part->bucket / 64] |= (guint64)1 << part->bucket % 64;
        visit.place = first_list + part->bucket - lot->start;
        *scoii_vector_push (out) = visit;
      }
}

static gboolean
add_visit (const ScoiiObject *object, const ScoiiStop *stop, gpointer data)
{
  Adding *adding = data;
  const ScoiiLot *lot = adding->visits->lot;
  ScoiiVisit visit = { stop->begin, stop->end, object->identity, lot->choice->ranks[stop->cell] };

  if (adding->visits->look_back && !add_to_history (adding->visits, stop, visit))
    return TRUE;
  visit.place = scoii_lot_get_series (lot, visit.place, object, stop->begin, NULL);
  if (!lot->schedule->weekly)
    {
      *(ScoiiVisit *)scoii_sorter_push (adding->lists, visit.place) = visit;
      return TRUE;
    }
  adding->spread.n = 0;
  scoii_visit_spread (lot, visit, &adding->spread);
  for (gsize i = 0; i < adding->spread.n; i++)
    *(ScoiiVisit *)scoii_sorter_push (adding->lists, adding->spread.data[i].place)
        = adding->spread.data[i];
  return TRUE;
}

/* The first task has the objects with names, and each other one a slice of the nameless. */
static void
take_part (ScoiiQuery *query, guint32 task, gpointer data)
{
  const Taking *taking = data;
  ScoiiVisits *visits = taking->visits;
  const ScoiiLot *lot = visits->lot;
  const gint64 shortest = query->settings.min_dwell;
  Adding adding = { visits, .lists = &visits->lists[query->hand] };
  ScoiiWindow window = scoii_lot_get_window (lot);

  window.from -= visits->look_back;
  if (!adding.lists->lists)
    {
      *adding.lists = (ScoiiSorter){ .size = sizeof (ScoiiVisit), .sort = scoii_visits_sort };
      scoii_sorter_begin (adding.lists, scoii_lot_get_list (lot, lot->choice->n_places));
    }
  adding.lists->query = query;
  if (task == 0)
    scoii_stops_in (query, lot->choice, window, shortest, add_visit, &adding);
  else
    scoii_nameless_replay_in (query, lot->choice, window, shortest,
                              (ScoiiSlice){ task - 1, taking->n_slices }, add_visit, &adding);
  if (!visits->leaves_stored)
    scoii_nameless_stops_in (query, lot->choice, window, shortest, add_visit, &adding);
  g_free (adding.spread.data);
}

void
scoii_visits_take (ScoiiVisits *visits)
{
  const ScoiiLot *lot = visits->lot;
  Taking taking = { .visits = visits };

  if (visits->leaves_stored)
    taking.n_slices
        = scoii_nameless_count_slices (lot->query, lot->choice, scoii_lot_get_window (lot), FALSE);
  visits->charged = 0;
  charge_history (visits);
  scoii_query_share (lot->query, 1 + taking.n_slices, take_part, &taking);
}

static guint64
owner_key (const ScoiiVisit *visit)
{
  return (guint64)visit->place << 32 | visit->object;
}

/* An object's visits to a place do not overlap, so their ends order them. */
static void
sort_history (ScoiiVisit *history, gsize n)
{
  g_autofree ScoiiKeyed *order = g_new (ScoiiKeyed, n);
  g_autofree ScoiiVisit *before = g_memdup2 (history, n * sizeof *history);

  for (gsize i = 0; i < n; i++)
    order[i] = (ScoiiKeyed){ scoii_sort_key (history[i].begin + history[i].end), i };
  scoii_sort_keyed (order, n);
  for (gsize i = 0; i < n; i++)
    order[i].key = owner_key (&history[order[i].value]);
  scoii_sort_keyed (order, n);
  for (gsize i = 0; i < n; i++)
    history[i] = before[order[i].value];
}

void
scoii_visits_end (ScoiiVisits *visits)
{
  if (visits->history.n)
    sort_history (visits->history.data, visits->history.n);
}

gboolean
scoii_visits_came_before (const ScoiiVisits *visits, guint32 rank, guint32 object, gint64 time)
{
  if (has_one_bucket (visits->lot))
    return scoii_pairs_has (&visits->returners, rank - 1, object);

  const ScoiiVisit *history = visits->history.data;
  const guint64 owner = owner_key (&(ScoiiVisit){ .object = object, .place = rank });
  const gsize n = SCOII_SEARCH (visits->history.n, i,
                                owner_key (&history[i]) != owner
                                    ? owner_key (&history[i]) < owner
                                    : history[i].begin < time && history[i].end <= time);

  return n > 0 && owner_key (&history[n - 1]) == owner
         && scoii_stop_overlaps (
             &(ScoiiStop){ .begin = history[n - 1].begin, .end = history[n - 1].end },
             (ScoiiWindow){ time - visits->look_back, time });
}

void
scoii_visits_clear (ScoiiVisits *visits)
{
  for (guint hand = 0; hand < SCOII_MAX_HANDS; hand++)
    scoii_sorter_clear (&visits->lists[hand]);
  scoii_pairs_clear (&visits->returners);
  g_free (visits->history.data);
  *visits = (ScoiiVisits){ visits->lot, .look_back = visits->look_back };
}
