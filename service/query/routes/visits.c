#include "query/routes/visits.h"

#include "query/hints.h"

#define MOST_CHECKED 100 /* of the categories to skip, for their spelling */
#define ROOMS_IN_LIMIT 5

const guint8 *
scoii_query_mark_skipped (ScoiiQuery *query, ScoiiSkip skip, const ScoiiChoice *spared)
{
  g_autoptr (ScoiiNames) names = scoii_names_new (), known = scoii_names_new ();
  guint8 *skipped = scoii_scan_alloc (query->scan, query->n_places + 1);
  /* Which plan is in force at the site's last fix would tell when that was. */
  const gint64 end
      = scoii_query_hides_window (query) ? query->question->window.to : query->window.to;

  if (!query->grouping)
    scoii_names_add (known, "passage");
  for (gsize i = 0; i < skip.categories.n; i++)
    scoii_names_add (names, skip.categories.items[i]);
  for (guint32 place = 1; (skip.passages || skip.categories.n) && place <= query->n_places; place++)
    {
      const ScoiiCell cell = scoii_query_describe (query, place);
      const gboolean passage
          = !query->grouping && scoii_atlas_get_passage (query->view->atlas, place, end - 1);
      const char *const kinds[] = { query->grouping ? cell.id : cell.category, "passage" };

      skipped[place] = passage && skip.passages;
      for (gsize k = 0; skip.categories.n && k < (passage ? 2 : 1); k++)
        {
          scoii_names_add (known, kinds[k]);
          skipped[place]
              |= scoii_names_find (names, kinds[k], scoii_name_hash (kinds[k])) != SCOII_NO_NAME;
        }
    }
  for (guint32 i = 0; i < MIN (scoii_names_count (names), MOST_CHECKED); i++)
    {
      g_auto (ScoiiHint) hint = { .word = scoii_names_get (names, i) };

      for (guint32 k = 0; k < scoii_names_count (known); k++)
        scoii_hint_offer (&hint, scoii_names_get (known, k));
      scoii_hint_warn (&hint, query->grouping ? "there is no group" : "no cell has the category",
                       query->warnings);
    }
  for (guint32 i = 0; spared && spared->named && i < spared->n_places; i++)
    skipped[spared->places[i]] = FALSE;
  return skipped;
}

typedef struct
{
  ScoiiQuery *query;
  const ScoiiChoice *choice;
  ScoiiWindow window, reach;
  ScoiiVisitFunc visit;
  gpointer user_data;
  gboolean begun; /* an object's visits are being given: */
  guint32 object;
  gsize charged;
} Visiting;

static void
end_object (Visiting *visiting)
{
  const gsize bytes = visiting->begun ? visiting->visit (NULL, visiting->user_data) : 0;

  if (bytes > visiting->charged)
    scoii_scan_charge_up_to (visiting->query->scan, bytes, &visiting->charged);
  visiting->begun = FALSE;
}

static gboolean
give_visit (const ScoiiObject *object, const ScoiiStop *visit, gpointer data)
{
  Visiting *visiting = data;

  if (object->number != visiting->object)
    end_object (visiting);
  visiting->begun = TRUE;
  visiting->object = object->number;
  visiting->visit (visit, visiting->user_data);
  return TRUE;
}

static void
give_all (gpointer data)
{
  Visiting *visiting = data;

  visiting->charged = 0;
  scoii_stops_by_object (visiting->query, visiting->choice, visiting->reach,
                         visiting->query->settings.min_dwell, give_visit, visiting);
  scoii_nameless_stops_by_object (visiting->query, visiting->choice, visiting->reach,
                                  visiting->query->settings.min_dwell, SCOII_ONE_SLICE, give_visit,
                                  visiting);
  end_object (visiting);
}

static void
give_candidate (ScoiiObject *object, G_GNUC_UNUSED ScoiiWindow seen, gpointer data)
{
  Visiting *visiting = data;

  scoii_stops_of (visiting->query, object, visiting->reach, visiting->query->settings.min_dwell,
                  give_visit, visiting);
}

static void
give_candidates (gpointer data)
{
  Visiting *visiting = data;

  visiting->charged = 0;
  scoii_stops_each_candidate (visiting->query, visiting->choice, visiting->window, give_candidate,
                              visiting);
  end_object (visiting);
}

/* Taking every object of the reach is the quicker way, unless the window is a small part of it. */
void
scoii_query_each_visit (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                        ScoiiWindow reach, ScoiiVisitFunc visit, gpointer user_data)
{
  Visiting visiting = { query, choice, window, reach, visit, .user_data = user_data };

  if (scoii_window_is_empty (window))
    return;
  if (window.to - window.from < (reach.to - reach.from) / 3)
    scoii_query_each_partition (query, window, give_candidates, &visiting);
  else
    scoii_query_each_partition_nameless (query, choice, reach, give_all, &visiting);
}

gsize
scoii_query_get_room (const ScoiiQuery *query)
{
  return scoii_cache_get_work_limit (query->view->cache) / ROOMS_IN_LIMIT;
}
