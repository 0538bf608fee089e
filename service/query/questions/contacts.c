/* The subject's stops are cut into bouts: runs of stops with no long break. For each bout, the
 * others' stops are read in just its few places and its span of time, and compared with the
 * subject's. */
#include "query/questions/contacts.h"

#include "model/limits.h"
#include "model/search.h"
#include "model/sort.h"
#include "query/scans/stops.h"

#define BOUT_GAP (SCOII_DAY / 48)
#define BOUT_STOPS 128

typedef struct
{
  const ScoiiObject *object;
  ScoiiSharedPlace shared;
} Meeting;

typedef struct
{
  ScoiiQuery *query;
  const ScoiiObject *subject;
  const char *first_object;       /* of the page */
  SCOII_VECTOR (ScoiiStop) stops; /* the subject's, cut to the window */
  const ScoiiStop *bout, *bout_end;
  SCOII_VECTOR (Meeting) meetings;
  gsize charged;
} Contacts;

static gboolean
add_own_stop (G_GNUC_UNUSED const ScoiiObject *object, const ScoiiStop *stop, gpointer data)
{
  Contacts *contacts = data;
  ScoiiWindow inside
      = scoii_window_cut (contacts->query->window, (ScoiiWindow){ stop->begin, stop->end });

  if (!scoii_window_is_empty (inside))
    *scoii_vector_push (&contacts->stops)
        = (ScoiiStop){ inside.from, inside.to, .cell = stop->cell };
  return TRUE;
}

static gboolean
add_meeting (const ScoiiObject *object, const ScoiiStop *stop, gpointer data)
{
  Contacts *contacts = data;
  const ScoiiStop *own = contacts->bout;
  gint64 overlap = 0;

  own += SCOII_SEARCH (contacts->bout_end - own, i, own[i].end <= stop->begin);
  for (; own < contacts->bout_end && own->begin < stop->end; own++)
    if (own->cell == stop->cell)
      overlap += MAX (0, MIN (own->end, stop->end) - MAX (own->begin, stop->begin));
  if (overlap > 0 && object != contacts->subject
      && strcmp (object->name, contacts->first_object) >= 0)
    *scoii_vector_push (&contacts->meetings) = (Meeting){ object, { stop->cell, overlap } };
  return TRUE;
}

static void
search_bout (Contacts *contacts, ScoiiChoice *choice, guint32 *places)
{
  ScoiiQuery *query = contacts->query;
  const gsize n_stops = (gsize)(contacts->bout_end - contacts->bout);
  gint64 sorted[BOUT_STOPS];
  guint32 n_places = 0;

  for (gsize i = 0; i < n_stops; i++)
    sorted[i] = contacts->bout[i].cell;
  scoii_sort_numbers (sorted, n_stops);
  for (gsize i = 0; i < n_stops; i++)
    if (i == 0 || sorted[i] != sorted[i - 1])
      places[n_places++] = (guint32)sorted[i];
  scoii_query_choose_places (query, places, n_places, choice);
  scoii_stops_in (query, choice, (ScoiiWindow){ contacts->bout->begin, contacts->bout_end[-1].end },
                  1, add_meeting, contacts);
  scoii_scan_charge_vector (query->scan, &contacts->meetings, &contacts->charged);
}

static void
search_bouts (Contacts *contacts)
{
  const ScoiiStop *stop = contacts->stops.data, *end = stop + contacts->stops.n;
  guint32 places[BOUT_STOPS];
  ScoiiChoice choice;

  while (stop < end && !contacts->query->scan->error)
    {
      contacts->bout = stop++;
      while (stop < end && stop - contacts->bout < BOUT_STOPS
             && stop->begin - stop[-1].end < BOUT_GAP)
        stop++;
      contacts->bout_end = stop;
      search_bout (contacts, &choice, places);
    }
}

static int
compare_meetings (gconstpointer left, gconstpointer right)
{
  const Meeting *a = left, *b = right;

  if (a->object != b->object)
    return strcmp (a->object->name, b->object->name);
  return (a->shared.place > b->shared.place) - (a->shared.place < b->shared.place);
}

static void
give_contacts (Contacts *contacts, ScoiiContactFunc visit, gpointer user_data)
{
  const Meeting *meeting = contacts->meetings.data, *end = meeting + contacts->meetings.n;
  g_autofree ScoiiSharedPlace *places = g_new (ScoiiSharedPlace, contacts->meetings.n + 1);

  qsort (contacts->meetings.data, contacts->meetings.n, sizeof *meeting, compare_meetings);
  while (meeting < end)
    {
      ScoiiContact contact = { .object = meeting->object->name, .places = places };

      for (; meeting < end && meeting->object->name == contact.object; meeting++)
        {
          if (!contact.n_places || places[contact.n_places - 1].place != meeting->shared.place)
            places[contact.n_places++] = (ScoiiSharedPlace){ meeting->shared.place, 0 };
          places[contact.n_places - 1].overlap += meeting->shared.overlap;
          contact.overlap += meeting->shared.overlap;
        }
      if (!visit (&contact, user_data))
        {
          scoii_put_text (scoii_query_suspend (contacts->query), contact.object);
          return;
        }
    }
}

gboolean
scoii_query_contacts (ScoiiQuery *query, const char *object, ScoiiContactFunc visit,
                      gpointer user_data, GError **error)
{
  Contacts contacts = { .query = query, .subject = scoii_scan_get_object (query->scan, object) };

  contacts.first_object = scoii_get_text (&query->position);
  if (!scoii_query_check_position (query, error))
    return FALSE;
  (void)scoii_vector_reserve (&contacts.stops, 1);
  (void)scoii_vector_reserve (&contacts.meetings, 1);
  scoii_stops_of (query, contacts.subject, query->window, 1, add_own_stop, &contacts);
  search_bouts (&contacts);
  give_contacts (&contacts, visit, user_data);
  g_free (contacts.stops.data);
  g_free (contacts.meetings.data);
  return scoii_scan_finish (query->scan, error);
}
