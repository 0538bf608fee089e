#include "query/questions/presence.h"

typedef struct
{
  ScoiiQuery *query;
  ScoiiChoice choice;
  ScoiiPresenceFunc visit;
  gpointer user_data;
} Presence;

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
  if (!presence->visit (object->name, &fix, presence->user_data))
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
