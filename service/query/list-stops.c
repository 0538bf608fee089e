/* Stops are listed a stretch of time at once, so that a page costs what it shows. */
#include "model/limits.h"
#include "query/listing.h"
#include "query/schedule.h"
#include "query/stops.h"

#define FIRST_STRETCH (SCOII_DAY / 24)
#define FEW_STOPS 4096
#define MOST_STOPS (1 << 18)

typedef struct
{
  ScoiiStop stop;
  const ScoiiObject *object;
} Found;

typedef struct
{
  ScoiiQuery *query;
  ScoiiListStopFunc visit;
  gpointer user_data;
  /* The begin, place and object that the last stop was listed by, and how many have had them. */
  ScoiiPosition reached;

  ScoiiChoice choice;
  ScoiiSchedule schedule;
  ScoiiWindow begins; /* of the stops being gathered */
  SCOII_VECTOR (Found) found;
  gsize limit;
} Listing;

static int
compare_positions (const ScoiiPosition *a, const ScoiiPosition *b)
{
  int order;

  if (a->numbers[0] != b->numbers[0])
    return a->numbers[0] < b->numbers[0] ? -1 : 1;
  order = strcmp (a->texts[0], b->texts[0]);
  return order ? order : (a->numbers[1] > b->numbers[1]) - (a->numbers[1] < b->numbers[1]);
}

/* Stops of no length can share a position, so it also counts those listed. */
static gboolean
give (Listing *listing, const ScoiiObject *object, ScoiiStop stop, guint32 place)
{
  ScoiiQuery *query = listing->query;
  ScoiiPosition position = { { stop.begin, place }, { object->name } };
  int order = query->resumed ? compare_positions (&position, &query->position) : 1;
  ScoiiFix later;

  if (listing->reached.texts[0] && compare_positions (&position, &listing->reached) == 0)
    position.numbers[2] = listing->reached.numbers[2] + 1;
  listing->reached = position;
  if (order < 0 || (order == 0 && position.numbers[2] < query->position.numbers[2]))
    return TRUE;

  if (stop.ended == SCOII_ENDED_OPEN
      && scoii_object_find_last (query->scan, object, (ScoiiWindow){ stop.end + 1, SCOII_TIME_MAX },
                                 &later))
    stop.ended = SCOII_ENDED_LOST;
  if (listing->visit (object->name, &stop, listing->user_data))
    return TRUE;
  scoii_query_suspend (query, &position);
  return FALSE;
}

/* Returns: the part of the window that the stops from the page's position on overlap. */
static ScoiiWindow
get_rest (const ScoiiQuery *query)
{
  ScoiiWindow rest = query->window;

  if (query->resumed)
    rest.from = MAX (rest.from, query->position.numbers[0]);
  return rest;
}

static gboolean
give_in_order (const ScoiiObject *object, const ScoiiStop *stop, gpointer listing)
{
  return give (listing, object, *stop, 0);
}

gboolean
scoii_query_trajectory (ScoiiQuery *query, const char *object, ScoiiListStopFunc visit,
                        gpointer user_data, GError **error)
{
  Listing listing = { .query = query, .visit = visit, .user_data = user_data };

  scoii_stops_of (query, scoii_scan_get_object (query->scan, object), get_rest (query), 0,
                  give_in_order, &listing);
  return scoii_scan_finish (query->scan, error);
}

static int
compare_found (gconstpointer left, gconstpointer right)
{
  const Found *a = left, *b = right;

  if (a->stop.begin != b->stop.begin)
    return a->stop.begin < b->stop.begin ? -1 : 1;
  if (a->object != b->object)
    return strcmp (a->object->name, b->object->name);
  if (a->stop.cell != b->stop.cell)
    return a->stop.cell < b->stop.cell ? -1 : 1;
  if (a->stop.end != b->stop.end)
    return a->stop.end < b->stop.end ? -1 : 1;
  return (int)a->stop.ended - (int)b->stop.ended;
}

/* Too many stops came: ends the stretch sooner, and drops those after it. */
static void
shorten_stretch (Listing *listing)
{
  Found *found = listing->found.data;

  qsort (found, listing->found.n, sizeof *found, compare_found);
  listing->begins.to
      = MAX (found[listing->found.n / 2].stop.begin, listing->query->window.from) + 1;
  while (found[listing->found.n - 1].stop.begin >= listing->begins.to)
    listing->found.n--;
  listing->limit = MAX (MOST_STOPS, listing->found.n * 2);
}

static gboolean
gather (const ScoiiObject *object, const ScoiiStop *stop, gpointer data)
{
  Listing *listing = data;

  if (scoii_window_holds (listing->begins, stop->begin) && listing->choice.ranks[stop->cell]
      && scoii_stop_overlaps (stop, scoii_schedule_seek (&listing->schedule, stop->begin)->window))
    *scoii_vector_push (&listing->found) = (Found){ *stop, object };
  if (listing->found.n == listing->limit)
    shorten_stretch (listing);
  return TRUE;
}

/* Gives the stops that begin in @stretch, or before it if it is the first. It may end sooner.
 * Returns: FALSE if one was refused. */
static gboolean
give_stretch (Listing *listing, const ScoiiSelection *selection, gint64 shortest,
              ScoiiWindow *stretch)
{
  ScoiiQuery *query = listing->query;
  const guint32 epoch = ++query->epoch;

  listing->begins = *stretch;
  if (stretch->from == query->window.from)
    listing->begins.from = SCOII_TIME_MIN;
  listing->found.n = 0;
  listing->limit = MOST_STOPS;
  if (!selection->objects.n)
    scoii_stops_in (query, &listing->choice, *stretch, shortest, gather, listing);
  for (gsize i = 0; i < selection->objects.n; i++)
    {
      ScoiiObject *object = scoii_scan_get_object (query->scan, selection->objects.items[i]);

      if (object->mark != epoch)
        scoii_stops_of (query, object, *stretch, shortest, gather, listing);
      object->mark = epoch;
    }
  stretch->to = listing->begins.to;

  qsort (listing->found.data, listing->found.n, sizeof (Found), compare_found);
  for (const Found *found = listing->found.data; found < listing->found.data + listing->found.n;
       found++)
    if (!give (listing, found->object, found->stop, found->stop.cell))
      return FALSE;
  return !query->scan->error;
}

gboolean
scoii_query_list_stops (ScoiiQuery *query, const ScoiiSelection *selection, gboolean only_visits,
                        ScoiiListStopFunc visit, gpointer user_data, GError **error)
{
  Listing listing = { .query = query, .visit = visit, .user_data = user_data };
  ScoiiWindow rest = get_rest (query);
  gboolean ready = scoii_query_choose (query, selection->places, &listing.choice, error)
                   && scoii_schedule_init (&listing.schedule, query, (ScoiiEvery){ 0 },
                                           selection->hours, error);

  (void)scoii_vector_reserve (&listing.found, 1);
  for (gint64 length = FIRST_STRETCH; ready && !scoii_window_is_empty (rest);)
    {
      ScoiiWindow stretch = { rest.from, MIN (rest.to, rest.from + length) };

      if (!give_stretch (&listing, selection, only_visits ? query->settings.min_dwell : 0,
                         &stretch))
        break;
      rest.from = stretch.to;
      length = MIN (stretch.to - stretch.from, SCOII_TIME_MAX / 4)
               * (listing.found.n < FEW_STOPS ? 4 : 1);
    }
  scoii_schedule_clear (&listing.schedule);
  g_free (listing.found.data);
  return ready && scoii_scan_finish (query->scan, error);
}
