/* Fixes are listed from the object kind, which is in the order that a listing promises. */
#include "model/sort.h"
#include "query/listing.h"
#include "query/schedule.h"
#include "query/stops.h"

typedef struct
{
  ScoiiQuery *query;
  ScoiiKeepFunc keep;
  gpointer keep_data;
  ScoiiListFixesFunc visit;
  gpointer user_data;
  const ScoiiObject *object;
  gboolean resuming; /* the page's position is at or after the next fix */
} Listing;

static gboolean
is_before_position (const ScoiiQuery *query, const ScoiiFix *fix)
{
  const gint64 *numbers = query->position.numbers;
  int order;

  if (fix->time != numbers[0])
    return fix->time < numbers[0];
  order = strcmp (scoii_scan_get_floor_name (query->scan, fix->floor), query->position.texts[1]);
  if (order)
    return order < 0;
  return fix->x != numbers[1] ? fix->x < numbers[1] : fix->y < numbers[2];
}

static gboolean
give_fixes (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  Listing *listing = data;
  ScoiiQuery *query = listing->query;
  const ScoiiFix *refused;
  gsize n_taken;

  for (; listing->resuming && n_fixes > 0 && is_before_position (query, fixes); n_fixes--)
    fixes++;
  scoii_place_fixes (query, fixes, n_fixes);
  n_fixes = listing->keep (fixes, n_fixes, listing->keep_data);
  n_taken
      = n_fixes ? listing->visit (listing->object->name, fixes, n_fixes, listing->user_data) : 0;
  query->scan->stats.fixes_returned += n_taken;
  if (n_taken == n_fixes)
    return TRUE;
  refused = &fixes[n_taken];
  scoii_query_suspend (
      query, &(ScoiiPosition){
                 { refused->time, refused->x, refused->y },
                 { listing->object->name, scoii_scan_get_floor_name (query->scan, refused->floor) },
             });
  return FALSE;
}

static gboolean
give_object (Listing *listing, const ScoiiObject *object, ScoiiWindow window)
{
  const ScoiiQuery *query = listing->query;
  int order = query->resumed ? strcmp (object->name, query->position.texts[0]) : 1;

  listing->object = object;
  listing->resuming = order == 0;
  if (listing->resuming)
    window.from = MAX (window.from, query->position.numbers[0]);
  return order < 0
         || scoii_object_read (query->scan, object, scoii_window_cut (window, query->window), TRUE,
                               give_fixes, listing);
}

void
scoii_query_list_candidates (ScoiiQuery *query, ScoiiCandidate *candidates, gsize n_candidates,
                             ScoiiKeepFunc keep, gpointer keep_data, ScoiiListFixesFunc visit,
                             gpointer user_data)
{
  Listing listing = { query, keep, keep_data, visit, user_data, NULL, FALSE };
  g_autofree const char **names = g_new (const char *, n_candidates + 1);
  g_autofree ScoiiKeyed *order = g_new (ScoiiKeyed, n_candidates + 1);

  for (gsize i = 0; i < n_candidates; i++)
    {
      names[i] = candidates[i].object->name;
      order[i].value = i;
    }
  scoii_sort_by_name (order, n_candidates, names);
  for (gsize i = 0; i < n_candidates; i++)
    if (!give_object (&listing, candidates[order[i].value].object,
                      candidates[order[i].value].window))
      return;
}

typedef struct
{
  ScoiiQuery *query;
  ScoiiChoice choice;
  ScoiiSchedule schedule;
  SCOII_VECTOR (ScoiiCandidate) candidates; /* an object's mark is its place here, plus one */
} Selecting;

static gsize
keep_selected (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  const Selecting *selecting = data;
  gsize n = 0;

  for (gsize i = 0; i < n_fixes; i++)
    if ((!selecting->choice.named || selecting->choice.ranks[fixes[i].cell])
        && scoii_schedule_holds (&selecting->schedule, fixes[i].time))
      fixes[n++] = fixes[i];
  return n;
}

static void
add_candidate (Selecting *selecting, ScoiiObject *object, gint64 first, gint64 last)
{
  ScoiiWindow *window;

  if (!object->mark)
    {
      *scoii_vector_push (&selecting->candidates) = (ScoiiCandidate){ object, SCOII_NO_TIME };
      object->mark = (guint32)selecting->candidates.n;
    }
  window = &selecting->candidates.data[object->mark - 1].window;
  *window = scoii_window_add (*window, first, last);
}

static void
add_sightings (ScoiiSource *source, const ScoiiSpan *rows, gsize n_rows, gpointer data)
{
  Selecting *selecting = data;
  ScoiiMember *member;

  for (const ScoiiSpan *row = rows; row < rows + n_rows; row++)
    if (scoii_window_meets (selecting->query->window, row->first, row->last)
        && (member = scoii_scan_get_member (selecting->query->scan, source, row->object)))
      add_candidate (selecting, member->object, row->first, row->last);
}

static gboolean
give_any_object (const ScoiiObject *object, gpointer listing)
{
  return give_object (listing, object, SCOII_ALL_TIME);
}

gboolean
scoii_query_list_fixes (ScoiiQuery *query, const ScoiiSelection *selection,
                        ScoiiListFixesFunc visit, gpointer user_data, GError **error)
{
  Selecting selecting = { .query = query };
  gboolean ready = scoii_query_choose (query, selection->places, &selecting.choice, error)
                   && scoii_schedule_init (&selecting.schedule, query, (ScoiiEvery){ 0 },
                                           selection->hours, error);

  for (gsize i = 0; ready && i < selection->objects.n; i++)
    add_candidate (&selecting, scoii_scan_get_object (query->scan, selection->objects.items[i]),
                   SCOII_TIME_MIN, SCOII_TIME_MAX);
  if (ready && !selection->objects.n && selecting.choice.named)
    scoii_each_sighting (query->scan, &selecting.choice, query->window, add_sightings, &selecting);
  else if (ready && !selection->objects.n)
    scoii_scan_each_object (
        query->scan, query->window, query->position.texts[0], give_any_object,
        &(Listing){ query, keep_selected, &selecting, visit, user_data, NULL, FALSE });
  scoii_query_list_candidates (query, selecting.candidates.data, selecting.candidates.n,
                               keep_selected, &selecting, visit, user_data);
  scoii_schedule_clear (&selecting.schedule);
  g_free (selecting.candidates.data);
  return ready && scoii_scan_finish (query->scan, error);
}
