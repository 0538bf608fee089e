/* The subject's stops are cut into bouts: runs of stops with no long break. For each bout, the
 * others' stops are read in just its few places and its span of time, and compared with the
 * subject's. */
#include "query/questions/contacts.h"

#include "model/limits.h"
#include "model/search.h"
#include "model/sort.h"
#include "query/motion/meetings.h"
#include "query/routes/visits.h"

#define BOUT_GAP (SCOII_DAY / 48)
#define BOUT_STOPS 128

typedef struct
{
  ScoiiQuery *query;
  const char *subject;
  const guint8 *skipped;
  ScoiiContactFunc visit;
  gpointer user_data;
  SCOII_VECTOR (ScoiiStop) stops; /* the subject's, cut to the window */
  const ScoiiStop *bout, *bout_end;
  ScoiiWindow span; /* of the bout */
  ScoiiMeetings meetings;
} Contacts;

static gboolean
add_own_stop (G_GNUC_UNUSED const ScoiiObject *object, const ScoiiStop *stop, gpointer data)
{
  Contacts *contacts = data;
  ScoiiWindow inside
      = scoii_window_cut (contacts->query->window, (ScoiiWindow){ stop->begin, stop->end });

  if (!scoii_window_is_empty (inside) && !contacts->skipped[stop->cell])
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
  if (overlap > 0 && !g_str_equal (object->name, contacts->subject))
    scoii_meetings_add (&contacts->meetings,
                        &(ScoiiMeeting){ object->name, .part = stop->cell, .length = overlap });
  return TRUE;
}

static void
search_bout (gpointer data)
{
  Contacts *contacts = data;
  ScoiiQuery *query = contacts->query;
  const gsize n_stops = (gsize)(contacts->bout_end - contacts->bout);
  gint64 sorted[BOUT_STOPS];
  guint32 places[BOUT_STOPS], n_places = 0;
  ScoiiChoice choice;

  for (gsize i = 0; i < n_stops; i++)
    sorted[i] = contacts->bout[i].cell;
  scoii_sort_numbers (sorted, n_stops);
  for (gsize i = 0; i < n_stops; i++)
    if (i == 0 || sorted[i] != sorted[i - 1])
      places[n_places++] = (guint32)sorted[i];
  scoii_query_choose_places (query, places, n_places, &choice);
  scoii_stops_in (query, &choice, contacts->span, 1, add_meeting, contacts);
}

/* Each has a scan of its own, so that the objects met in one are not held during the next. */
static void
search_bouts (Contacts *contacts)
{
  const ScoiiStop *stop = contacts->stops.data, *end = stop + contacts->stops.n;

  while (stop < end && !contacts->query->scan->error)
    {
      contacts->bout = stop++;
      while (stop < end && stop - contacts->bout < BOUT_STOPS
             && stop->begin - stop[-1].end < BOUT_GAP)
        stop++;
      contacts->bout_end = stop;
      contacts->span = (ScoiiWindow){ contacts->bout->begin, stop[-1].end };
      scoii_query_each_partition (contacts->query, contacts->span, search_bout, contacts);
    }
}

static gboolean
join_meetings (ScoiiMeeting *meeting, const ScoiiMeeting *later, G_GNUC_UNUSED gpointer data)
{
  if (meeting->part == later->part)
    meeting->length += later->length;
  return meeting->part == later->part;
}

static gboolean
give_contact (const ScoiiMeeting *meetings, gsize n, gpointer data)
{
  const Contacts *contacts = data;
  g_autofree ScoiiSharedPlace *places = g_new (ScoiiSharedPlace, n);
  ScoiiContact contact = { meetings->object, 0, places, n };

  for (gsize i = 0; i < n; i++)
    {
      places[i] = (ScoiiSharedPlace){ meetings[i].part, meetings[i].length };
      contact.overlap += meetings[i].length;
    }
  return contacts->visit (&contact, contacts->user_data);
}

gboolean
scoii_query_contacts (ScoiiQuery *query, const char *object, ScoiiTexts skip,
                      ScoiiContactFunc visit, gpointer user_data, GError **error)
{
  Contacts contacts
      = { query, object, scoii_query_mark_skipped (query, (ScoiiSkip){ skip, FALSE }, NULL), visit,
          .user_data = user_data };
  const gboolean sound
      = scoii_meetings_init (&contacts.meetings, query, join_meetings, &contacts, error);

  if (sound)
    scoii_stops_of (query, scoii_scan_get_object (query->scan, object), query->window, 1,
                    add_own_stop, &contacts);
  if (contacts.stops.n)
    {
      search_bouts (&contacts);
      scoii_meetings_give (&contacts.meetings, give_contact);
    }
  scoii_meetings_clear (&contacts.meetings);
  g_free (contacts.stops.data);
  return sound && scoii_scan_finish (query->scan, error);
}
