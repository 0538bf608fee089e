#include "query/questions/presence.h"

#include "query/live/heads.h"
#include "query/motion/standings.h"
#include "query/scans/stops.h"

/* The length, in max_gaps, of a run that shows where its object is. */
#define LONG_RUN_GAPS (SCOII_ENOUGH_FIXES + 1)

typedef struct
{
  ScoiiQuery *query;
  ScoiiChoice choice;
  ScoiiPresenceFunc visit;
  gpointer user_data;
} Presence;

typedef struct
{
  ScoiiQuery *query;
  ScoiiTimeline timeline;
  guint32 *heads; /* by place */
  /* Whether segments whose stops were made with the delay @of_stops have the heads that are wanted.
   */
  gboolean stored;
  gint64 of_stops;
} HeadTally;

static guint32
find_placed (ScoiiQuery *query, const ScoiiObject *object, const ScoiiFix *fix)
{
  ScoiiSpan row;

  if (!query->settings.accuracy)
    return fix->cell;
  if (scoii_standing_find (query, object, SCOII_KIND_PLACED, fix->time, &row))
    return row.count ? fix->cell : scoii_query_place_of (query, row.cell);

  g_auto (ScoiiTimeline) timeline;
  scoii_timeline_init (&timeline, query->settings, scoii_ignore_stop, NULL);
  scoii_stops_resume (query, object, fix->time + 1, &timeline);
  return scoii_timeline_get_cell (&timeline);
}

static gboolean
give_object (const ScoiiObject *object, gpointer user_data)
{
  Presence *presence = user_data;
  ScoiiQuery *query = presence->query;
  ScoiiFix fix;

  if (!*object->name || !scoii_object_find_last (query->scan, object, query->window, &fix))
    return TRUE;
  fix.cell = scoii_query_place_of (query, fix.cell);
  if (presence->choice.named && !presence->choice.ranks[fix.cell])
    return TRUE;
  if (!presence->visit (object->name, &fix, find_placed (query, object, &fix), presence->user_data))
    {
      scoii_put_signed (scoii_query_suspend (query), query->window.to - 1);
      scoii_put_text (query->next_page, object->name);
      return FALSE;
    }
  query->scan->stats.fixes_returned++;
  return TRUE;
}

gboolean
scoii_query_presence (ScoiiQuery *query, gint64 *at, ScoiiTexts places, ScoiiPresenceFunc visit,
                      gpointer user_data, GError **error)
{
  Presence presence = { query, .visit = visit, .user_data = user_data };

  if (query->resumed)
    *at = scoii_get_time (&query->position);

  const char *first = scoii_get_text (&query->position);
  if (!scoii_query_check_position (query, error)
      || !scoii_query_choose (query, places, &presence.choice, error))
    return FALSE;
  query->window = (ScoiiWindow){ *at - query->settings.max_gap, *at + 1 };
  scoii_scan_each_object (query->scan, query->window, first, give_object, &presence);
  return scoii_scan_finish (query->scan, error);
}

/* The whole state of an object that has long been in one place would take all its fixes there, but
 * the last few tell the place. Returns: whether they did. */
static gboolean
replay_lately (HeadTally *tally, const ScoiiObject *object, gint64 last)
{
  const ScoiiQuery *query = tally->query;
  const ScoiiSettings settings = query->settings;

  for (gint64 gaps = 0; gaps <= LONG_RUN_GAPS; gaps += LONG_RUN_GAPS)
    {
      const ScoiiWindow window
          = { scoii_timeline_find_start (settings, last - gaps * settings.max_gap), last + 1 };

      scoii_timeline_restart (&tally->timeline, window.from);
      scoii_query_replay (query, object, window, &tally->timeline, NULL, NULL);
      if (scoii_timeline_knows_place (&tally->timeline))
        return TRUE;
    }
  return FALSE;
}

static gboolean
find_stored (HeadTally *tally, const ScoiiObject *object, ScoiiSpan *row)
{
  ScoiiQuery *query = tally->query;
  const gint64 of_heads = query->settings.delay;

  query->settings.delay = tally->of_stops;

  const gboolean found
      = scoii_standing_find (query, object, SCOII_KIND_HEADS, query->window.to - 1, row);
  query->settings.delay = of_heads;
  return found;
}

/* Returns: the place in which @object is a head, or outside. */
static guint32
find_head (HeadTally *tally, const ScoiiObject *object)
{
  ScoiiQuery *query = tally->query;
  ScoiiSpan row;
  ScoiiStop open;
  ScoiiFix fix;

  if (tally->stored && find_stored (tally, object, &row))
    return row.cell;
  if (!scoii_object_find_last (query->scan, object, query->window, &fix))
    return SCOII_OUTSIDE;
  if (!replay_lately (tally, object, fix.time))
    scoii_stops_resume (query, object, fix.time + 1, &tally->timeline);
  return scoii_timeline_peek (&tally->timeline, &open) ? open.cell : SCOII_OUTSIDE;
}

static gboolean
count_object (const ScoiiObject *object, gpointer user_data)
{
  HeadTally *tally = user_data;

  if (*object->name)
    tally->heads[find_head (tally, object)]++;
  return TRUE;
}

gboolean
scoii_query_heads (ScoiiQuery *query, gint64 *at, ScoiiTexts places, ScoiiHeadsFunc visit,
                   gpointer user_data, GError **error)
{
  g_autofree guint32 *heads = g_new0 (guint32, query->n_places + 1);
  HeadTally tally = { .query = query, .heads = heads };
  ScoiiChoice choice;

  if (query->resumed)
    *at = scoii_get_time (&query->position);

  const guint32 first = scoii_query_get_place (query);
  if (!scoii_query_check_position (query, error)
      || !scoii_query_choose (query, places, &choice, error))
    return FALSE;
  scoii_heads_set_delay (query);
  tally.of_stops = query->view->settings.delay;
  tally.stored = !query->grouping
                 && (!query->settings.accuracy
                     || query->settings.delay == MIN (tally.of_stops, SCOII_HEADS_DELAY));
  query->window = (ScoiiWindow){ *at - query->settings.max_gap, *at + 1 };
  scoii_timeline_init (&tally.timeline, query->settings, scoii_ignore_stop, NULL);
  scoii_scan_each_object (query->scan, query->window, "", count_object, &tally);
  scoii_timeline_clear (&tally.timeline);

  for (const guint32 *place = choice.places; place < choice.places + choice.n_places; place++)
    {
      const guint32 shown = heads[*place] < query->question->min_objects ? 0 : heads[*place];

      if (*place < first
          || !(shown || choice.named
               || scoii_heads_list_empty (query->view->atlas, query->grouping, *place, *at))
          || visit (*place, shown, user_data))
        continue;
      scoii_put_signed (scoii_query_suspend (query), *at);
      scoii_query_put_place (query, *place);
      break;
    }
  return scoii_scan_finish (query->scan, error);
}
