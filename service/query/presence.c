#include "query/presence.h"

typedef struct
{
  ScoiiQuery *query;
  ScoiiChoice choice;
  ScoiiPresenceFunc visit;
  gpointer user_data;
} Roll;

static gboolean
call_object (const ScoiiObject *object, gpointer user_data)
{
  Roll *roll = user_data;
  ScoiiQuery *query = roll->query;
  ScoiiFix fix;

  if (!*object->name || !scoii_object_find_last (query->scan, object, query->window, &fix))
    return TRUE;
  fix.cell = scoii_query_place_of (query, fix.cell);
  if (roll->choice.named && !roll->choice.ranks[fix.cell])
    return TRUE;
  if (!roll->visit (object->name, &fix, roll->user_data))
    {
      scoii_query_suspend (query, &(ScoiiPosition){ { query->window.to - 1 }, { object->name } });
      return FALSE;
    }
  query->scan->stats.fixes_returned++;
  return TRUE;
}

gboolean
scoii_query_presence (ScoiiQuery *query, gint64 *at, ScoiiTexts places, ScoiiPresenceFunc visit,
                      gpointer user_data, GError **error)
{
  Roll roll = { query, .visit = visit, .user_data = user_data };

  if (!scoii_query_choose (query, places, &roll.choice, error))
    return FALSE;
  if (query->resumed)
    *at = CLAMP (query->position.numbers[0], SCOII_TIME_MIN, SCOII_TIME_MAX);
  query->window = (ScoiiWindow){ *at - query->settings.max_gap, *at + 1 };
  scoii_scan_each_object (query->scan, query->window, query->position.texts[0], call_object, &roll);
  return scoii_scan_finish (query->scan, error);
}
