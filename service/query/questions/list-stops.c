/* The indexes give stops in no order, and a listing is by begin. So the window is taken a stretch
 * of time at once, whose stops are gathered and sorted. A page then costs about what it shows. */
#include "query/questions/list-stops.h"

#include "model/limits.h"
#include "query/scans/schedule.h"
#include "query/scans/sieves.h"
#include "query/scans/stops.h"

#define FIRST_STRETCH (SCOII_DAY / 24)
#define FEW_STOPS 4096
#define MOST_STOPS (1 << 18)

typedef struct
{
  ScoiiStop stop;
  const char *object; /* one pointer for each name */
} Found;

/* A stop's place in the listing. Stops of no length can share the first three. */
typedef struct
{
  gint64 begin;
  const char *object;
  guint32 place, n_before;
} Position;

typedef struct
{
  ScoiiQuery *query;
  ScoiiListStopFunc visit;
  gpointer user_data;
  Position first, last; /* of the page, and of the last stop seen */
  ScoiiSieves *sieves;

  const ScoiiSelection *selection;
  gint64 shortest;
  ScoiiChoice choice;
  ScoiiSchedule schedule;
  ScoiiWindow stretch, begins; /* that the stops being gathered overlap, and begin in */
  ScoiiNames *names;
  SCOII_VECTOR (Found) found;
  gsize limit;
} StopListing;

static int
compare_positions (const Position *a, const Position *b)
{
  int order;

  if (a->begin != b->begin)
    return a->begin < b->begin ? -1 : 1;
  order = strcmp (a->object, b->object);
  return order ? order : (a->place > b->place) - (a->place < b->place);
}

static gboolean
give (StopListing *listing, const ScoiiObject *object, ScoiiStop stop, guint32 place)
{
  ScoiiQuery *query = listing->query;
  Position position = { stop.begin, object->name, place, 0 };
  int order = query->resumed ? compare_positions (&position, &listing->first) : 1;
  ScoiiFix later;

  if (listing->last.object && compare_positions (&position, &listing->last) == 0)
    position.n_before = listing->last.n_before + 1;
  listing->last = position;
  if (order < 0 || (order == 0 && position.n_before < listing->first.n_before))
    return TRUE;

  if (stop.ended == SCOII_ENDED_OPEN
      && scoii_object_find_last (
          query->scan, object, scoii_sieves_narrow (listing->sieves, object, stop.end + 1), &later))
    stop.ended = SCOII_ENDED_LOST;
  if (listing->visit (object->name, &stop, listing->user_data))
    return TRUE;
  scoii_put_signed (scoii_query_suspend (query), position.begin);
  scoii_put_text (query->next_page, position.object);
  scoii_put_unsigned (query->next_page, position.place);
  scoii_put_unsigned (query->next_page, position.n_before);
  return FALSE;
}

/* Sets @rest to the part of the window that the stops from the page's first on overlap. */
static gboolean
read_position (StopListing *listing, ScoiiWindow *rest, GError **error)
{
  ScoiiQuery *query = listing->query;

  listing->first.begin = scoii_get_time (&query->position);
  listing->first.object = scoii_get_text (&query->position);
  listing->first.place = scoii_get_count (&query->position, G_MAXUINT32);
  listing->first.n_before = scoii_get_count (&query->position, G_MAXUINT32);
  *rest = query->window;
  if (query->resumed)
    rest->from = MAX (rest->from, listing->first.begin);
  return scoii_query_check_position (query, error);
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
  StopListing listing = { .query = query, .visit = visit, .user_data = user_data };
  ScoiiWindow rest;

  if (!read_position (&listing, &rest, error))
    return FALSE;

  g_autoptr (ScoiiSieves) sieves = listing.sieves = scoii_sieves_new (query->scan, rest.from);
  scoii_stops_of (query, scoii_scan_get_object (query->scan, object), rest, 0, give_in_order,
                  &listing);
  return scoii_scan_finish (query->scan, error);
}

static int
compare_found (gconstpointer left, gconstpointer right)
{
  const Found *a = left, *b = right;

  if (a->stop.begin != b->stop.begin)
    return a->stop.begin < b->stop.begin ? -1 : 1;
  if (a->object != b->object)
    return strcmp (a->object, b->object);
  if (a->stop.cell != b->stop.cell)
    return a->stop.cell < b->stop.cell ? -1 : 1;
  if (a->stop.end != b->stop.end)
    return a->stop.end < b->stop.end ? -1 : 1;
  return (int)a->stop.ended - (int)b->stop.ended;
}

/* Too many stops came: ends the stretch sooner, and drops those after it. */
static void
shorten_stretch (StopListing *listing)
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
  StopListing *listing = data;

  if (scoii_window_holds (listing->begins, stop->begin) && listing->choice.ranks[stop->cell]
      && scoii_stop_overlaps (stop, scoii_schedule_seek (&listing->schedule, stop->begin)->window))
    *scoii_vector_push (&listing->found) = (Found){
      *stop, scoii_names_get (listing->names,
                              scoii_names_add_hashed (listing->names, object->name, object->hash))
    };
  if (listing->found.n == listing->limit)
    shorten_stretch (listing);
  return TRUE;
}

static void
gather_partition (gpointer data)
{
  StopListing *listing = data;

  scoii_stops_in (listing->query, &listing->choice, listing->stretch, listing->shortest, gather,
                  listing);
}

static void
gather_objects (StopListing *listing)
{
  ScoiiQuery *query = listing->query;
  const ScoiiTexts objects = listing->selection->objects;
  g_autoptr (ScoiiNames) seen = scoii_names_new ();

  for (gsize i = 0; i < objects.n; i++)
    {
      guint32 n_seen = scoii_names_count (seen);

      if (scoii_names_add (seen, objects.items[i]) == n_seen)
        scoii_stops_of (query, scoii_scan_get_object (query->scan, objects.items[i]),
                        listing->stretch, listing->shortest, gather, listing);
      scoii_scan_trim_rosters (query->scan, NULL);
    }
}

/* Gives the stops that begin in the stretch, or before it if it is the first. It may end sooner.
 * Returns: FALSE if one was refused. */
static gboolean
give_stretch (StopListing *listing)
{
  ScoiiQuery *query = listing->query;
  g_autoptr (ScoiiNames) names = listing->names = scoii_names_new ();

  listing->begins = listing->stretch;
  if (listing->stretch.from == query->window.from)
    listing->begins.from = SCOII_TIME_MIN;
  listing->found.n = 0;
  listing->limit = MOST_STOPS;
  listing->last.object = NULL;
  if (listing->selection->objects.n)
    gather_objects (listing);
  else
    scoii_query_each_partition (query, listing->stretch, gather_partition, listing);
  listing->stretch.to = listing->begins.to;

  qsort (listing->found.data, listing->found.n, sizeof (Found), compare_found);
  for (const Found *found = listing->found.data; found < listing->found.data + listing->found.n;
       found++)
    {
      ScoiiObject object;

      scoii_object_init (query->scan, &object, found->object, scoii_name_hash (found->object));
      if (query->scan->error || !give (listing, &object, found->stop, found->stop.cell))
        return FALSE;
      scoii_scan_trim_rosters (query->scan, NULL);
    }
  return !query->scan->error;
}

gboolean
scoii_query_list_stops (ScoiiQuery *query, const ScoiiSelection *selection, gboolean only_visits,
                        ScoiiListStopFunc visit, gpointer user_data, GError **error)
{
  StopListing listing = { query, visit, user_data, .selection = selection,
                          .shortest = only_visits ? query->settings.min_dwell : 0 };
  ScoiiWindow rest;
  gboolean ready = read_position (&listing, &rest, error)
                   && scoii_query_choose (query, selection->places, &listing.choice, error)
                   && scoii_schedule_init (&listing.schedule, query, (ScoiiEvery){ 0 },
                                           selection->hours, error);
  g_autoptr (ScoiiSieves) sieves = listing.sieves = scoii_sieves_new (query->scan, rest.from);

  (void)scoii_vector_reserve (&listing.found, 1);
  for (gint64 length = FIRST_STRETCH; ready && !scoii_window_is_empty (rest);)
    {
      listing.stretch = (ScoiiWindow){ rest.from, MIN (rest.to, rest.from + length) };
      if (!give_stretch (&listing))
        break;
      rest.from = listing.stretch.to;
      length = MIN (listing.stretch.to - listing.stretch.from, SCOII_TIME_MAX / 4)
               * (listing.found.n < FEW_STOPS ? 4 : 1);
    }
  scoii_schedule_clear (&listing.schedule);
  g_free (listing.found.data);
  return ready && scoii_scan_finish (query->scan, error);
}
