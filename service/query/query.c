#include "query/query.h"

#include "index/whole/summary.h"
#include "model/calendar.h"
#include "model/search.h"
#include "model/sort.h"
#include "query/filter.h"
#include "query/hints.h"

#define PAGE_FORMAT 1
#define CELLS_AN_OBJECT 10 /* that it is seen in, as a guess */

GByteArray *
scoii_query_suspend (ScoiiQuery *query)
{
  g_clear_pointer (&query->next_page, g_byte_array_unref);
  query->next_page = g_byte_array_new ();
  scoii_put_unsigned (query->next_page, PAGE_FORMAT);

  const ScoiiWindow window
      = scoii_query_hides_window (query) ? query->question->window : query->window;
  scoii_put_signed (query->next_page, window.from);
  scoii_put_signed (query->next_page, window.to);
  return query->next_page;
}

gboolean
scoii_query_check_position (ScoiiQuery *query, GError **error)
{
  return !query->resumed
         || scoii_reader_require (&query->position, !scoii_reader_left (&query->position))
         || scoii_fail (error, SCOII_ERROR_INVALID, "page_token: it is not one that a reply gave");
}

/* The token keeps the bounds that the first page filled in, so that new fixes do not move them. */
static gboolean
resume (ScoiiQuery *query, const ScoiiQuestion *question, GError **error)
{
  ScoiiReader *token = &query->position;
  ScoiiWindow asked = question->window;

  query->resumed = TRUE;
  scoii_reader_require (token, scoii_get_unsigned (token) == PAGE_FORMAT);
  query->window.from = scoii_get_time (token);
  query->window.to = scoii_get_time (token);
  if (token->failed)
    return scoii_query_check_position (query, error);
  if ((asked.from != SCOII_TIME_MIN && asked.from != query->window.from)
      || (asked.to != SCOII_TIME_MAX && asked.to != query->window.to))
    return scoii_fail (error, SCOII_ERROR_INVALID, "page_token: it belongs to another window");
  return TRUE;
}

static gboolean
fill_window (ScoiiQuery *query, ScoiiWindow asked, GError **error)
{
  ScoiiWindow extent;

  query->window = asked;
  if (scoii_window_is_empty (asked))
    return scoii_fail (error, SCOII_ERROR_INVALID, "window: its begin must come before its end");
  if (asked.from != SCOII_TIME_MIN && asked.to != SCOII_TIME_MAX)
    return TRUE;
  extent = scoii_scan_get_extent (query->scan);
  if (asked.from == SCOII_TIME_MIN)
    query->window.from = extent.from;
  if (asked.to == SCOII_TIME_MAX)
    query->window.to = extent.to;
  return scoii_scan_finish (query->scan, error);
}

static void
warn_of_grouping (ScoiiQuery *query, const char *group_by)
{
  const ScoiiAtlas *atlas = query->view->atlas;
  g_auto (ScoiiHint) hint = { .word = group_by };

  for (guint32 cell = 1; cell <= scoii_atlas_get_n_cells (atlas); cell++)
    for (const char *const *tag = scoii_atlas_get_cell (atlas, cell)->tags; *tag; tag++)
      {
        g_autofree char *known = g_strdup_printf ("tag:%.*s", (int)strcspn (*tag, "="), *tag);

        scoii_hint_offer (&hint, known);
      }
  hint.found = FALSE;
  scoii_hint_warn (&hint, "no cell has a group by", query->warnings);
}

static gboolean
set_options (ScoiiQuery *query, const ScoiiQuestion *question, GError **error)
{
  const char *group_by = question->group_by && *question->group_by ? question->group_by : NULL;

  query->settings = scoii_settings_fill (
      question->settings,
      scoii_site_config_get_settings (query->snapshot->state->config, group_by));
  query->n_places = scoii_atlas_get_n_cells (query->view->atlas);
  if (group_by)
    {
      query->grouping
          = scoii_grouping_new (query->view->atlas, group_by, query->snapshot->name, error);
      if (!query->grouping)
        return FALSE;
      query->n_places = scoii_grouping_get_n_groups (query->grouping);
      if (!query->n_places)
        warn_of_grouping (query, group_by);
    }
  if (!question->only.n && !question->without.n)
    return TRUE;
  query->scan->allow = scoii_label_filter_allow;
  query->scan->allow_data = query->filter
      = scoii_label_filter_new (&query->labeller, question->only, question->without, error);
  return query->filter != NULL;
}

ScoiiQuery *
scoii_query_new_on_view (const ScoiiSnapshot *snapshot, const ScoiiView *view,
                         const ScoiiQuestion *question, GError **error)
{
  g_autoptr (ScoiiQuery) query = g_new (ScoiiQuery, 1);
  *query = (ScoiiQuery){
    .snapshot = snapshot,
    .question = question,
    .view = view,
    .warnings = g_ptr_array_new_with_free_func (g_free),
    .scan = question->background ? scoii_scan_new_background (view, question->cancel)
                                 : scoii_scan_new (view, question->partitioned, question->cancel),
    .partitioned = question->partitioned,
    .position = scoii_reader_of (question->page, question->page_size),
  };
  query->labeller = (ScoiiLabeller){ snapshot, &query->window, question->cancel,
                                     &query->scan->error, .still = question->still };
  if (!snapshot->state->config->time_zone)
    {
      scoii_calendar_find_zone (snapshot->state->config->zone, error);
      if (error && *error)
        (*error)->code = SCOII_ERROR_PRECONDITION;
      g_prefix_error (
          error, "this server's tzdata lacks the site's zone, so install it or change the zone: ");
      return NULL;
    }
  if (!set_options (query, question, error)
      || (question->page_size && !resume (query, question, error))
      || ((!query->resumed || scoii_query_hides_window (query))
          && !fill_window (query, question->window, error)))
    return NULL;
  return g_steal_pointer (&query);
}

ScoiiQuery *
scoii_query_new (const ScoiiSnapshot *snapshot, const ScoiiQuestion *question, GError **error)
{
  return scoii_query_new_on_view (snapshot, &snapshot->view, question, error);
}

void
scoii_query_free (ScoiiQuery *query)
{
  if (!query)
    return;
  scoii_scan_free (query->scan);
  g_clear_pointer (&query->grouping, scoii_grouping_free);
  scoii_labeller_clear (&query->labeller);
  g_clear_pointer (&query->filter, scoii_label_filter_free);
  g_clear_pointer (&query->next_page, g_byte_array_unref);
  g_ptr_array_unref (query->warnings);
  g_free (query);
}

void
scoii_query_each_partition (ScoiiQuery *query, ScoiiWindow window, ScoiiPartitionFunc take,
                            gpointer user_data)
{
  scoii_scan_each_partition (&query->scan, window, NULL, 0, take, user_data);
}

/* Returns: about what part of the objects in @window have a fix in the chosen cells. A corridor has
 * far more than its share, which shows in how many blocks its sightings fill. */
static double
guess_share (const ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window)
{
  const guint32 n_cells = scoii_atlas_get_n_cells (query->view->atlas);
  double chosen = choice->n_cells, all = MAX (n_cells, 1);

  if (chosen * CELLS_AN_OBJECT >= all)
    return 1;
  SCOII_EACH_SOURCE (query->scan, window, source)
    if (source->segment && !source->stale)
      {
        const ScoiiDirectory *blocks
            = scoii_scan_get_directory (query->scan, source, SCOII_KIND_CELL);

        for (gsize k = 0; k < blocks->n; k++)
          if (scoii_window_meets (window, blocks->data[k].first, blocks->data[k].last))
            {
              const ScoiiExtent *block = &blocks->data[k];
              const gsize first = SCOII_SEARCH (choice->n_cells, i, choice->cells[i] < block->low);
              const gsize end = SCOII_SEARCH (choice->n_cells, i, choice->cells[i] <= block->high);

              chosen += (double)(end - first) * block->count / (block->high - block->low + 1);
              all += block->count;
            }
      }
  return MIN (1, CELLS_AN_OBJECT * chosen / all);
}

void
scoii_query_each_partition_nameless (ScoiiQuery *query, const ScoiiChoice *choice,
                                     ScoiiWindow window, ScoiiPartitionFunc take,
                                     gpointer user_data)
{
  ScoiiCensusSpec spec = {
    window,
    scoii_timeline_widen (query->settings, window),
    query->settings,
    query->grouping != NULL,
    .others = query->scan->allow ? SCOII_OTHERS_VARY : SCOII_OTHERS_COUNT,
    .classes = query->classes,
    .parting = query->parting,
  };
  g_autoptr (GPtrArray) exceptions = g_ptr_array_new ();
  gboolean others_count;

  if (query->filter && scoii_label_filter_list (query->filter, exceptions, &others_count))
    {
      spec.exceptions = (ScoiiTexts){ (const char *const *)exceptions->pdata, exceptions->len };
      spec.others = others_count ? SCOII_OTHERS_COUNT : SCOII_OTHERS_HIDDEN;
    }
  scoii_scan_each_partition (&query->scan, window, &spec,
                             choice ? guess_share (query, choice, window) : 0, take, user_data);
}

typedef struct
{
  ScoiiQuery model; /* the query itself may change while the tasks run */
  ScoiiQueryTaskFunc run;
  gpointer user_data;
} Sharing;

static void
run_task (ScoiiScan *scan, guint hand, guint32 task, gpointer data)
{
  const Sharing *sharing = data;
  ScoiiQuery query = sharing->model;

  query.scan = scan;
  query.hand = hand;
  sharing->run (&query, task, sharing->user_data);
}

void
scoii_query_share (ScoiiQuery *query, guint32 n_tasks, ScoiiQueryTaskFunc run, gpointer user_data)
{
  scoii_scan_share (query->scan, n_tasks, run_task, &(Sharing){ *query, run, user_data });
}

gboolean
scoii_query_must_split (ScoiiQuery *query)
{
  if (!query->partitioned || !scoii_error_is (query->scan->error, SCOII_ERROR_EXHAUSTED))
    return FALSE;
  g_clear_error (&query->scan->error);
  return TRUE;
}

void
scoii_query_bind (const ScoiiQuery *query, ScoiiTimeline *timeline)
{
  scoii_timeline_bind (timeline,
                       query->settings.accuracy ? scoii_scan_get_locator (query->scan) : NULL,
                       query->grouping ? scoii_grouping_get_map (query->grouping) : NULL);
}

typedef struct
{
  const ScoiiQuery *query;
  ScoiiTimeline *timeline;
  gboolean (*goes_on) (gpointer user_data);
  gpointer user_data;
} Replay;

/* Each lot may have brought a new floor. */
static gboolean
feed (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  const Replay *replay = data;

  scoii_query_bind (replay->query, replay->timeline);
  scoii_timeline_feed (replay->timeline, fixes, n_fixes);
  return !replay->goes_on || replay->goes_on (replay->user_data);
}

void
scoii_query_replay (const ScoiiQuery *query, const ScoiiObject *object, ScoiiWindow window,
                    ScoiiTimeline *timeline, gboolean (*goes_on) (gpointer user_data),
                    gpointer user_data)
{
  scoii_object_read (query->scan, object, window, query->settings.accuracy != 0, feed,
                     &(Replay){ query, timeline, goes_on, user_data });
}

ScoiiCell
scoii_query_describe (const ScoiiQuery *query, guint32 place)
{
  static const char *const none[] = { NULL };
  const char *name = "";

  if (place != SCOII_OUTSIDE && !query->grouping)
    return *scoii_atlas_get_cell (query->view->atlas, place);
  if (place != SCOII_OUTSIDE)
    name = scoii_grouping_get_name (query->grouping, place);
  return (ScoiiCell){ .id = name, .name = name, .category = "", .floors = none, .tags = none };
}

void
scoii_query_put_place (ScoiiQuery *query, guint32 place)
{
  ScoiiCell cell = scoii_query_describe (query, place);

  scoii_put_text (query->next_page, cell.id);
  scoii_put_text (query->next_page, cell.name);
}

static gboolean
sorts_before (ScoiiCell cell, const char *id, const char *name)
{
  int order = strcmp (cell.id, id);

  return (order ? order : strcmp (cell.name, name)) < 0;
}

guint32
scoii_query_get_place (ScoiiQuery *query)
{
  const char *id = scoii_get_text (&query->position), *name = scoii_get_text (&query->position);

  return 1
         + (guint32)SCOII_SEARCH (
             query->n_places, i,
             sorts_before (scoii_query_describe (query, (guint32)i + 1), id, name));
}

void
scoii_query_choose_places (ScoiiQuery *query, const guint32 *places, guint32 n_places,
                           ScoiiChoice *choice)
{
  const guint32 n_cells = scoii_atlas_get_n_cells (query->view->atlas);
  guint32 *ranks = scoii_scan_alloc (query->scan, (query->n_places + 1) * sizeof *ranks);
  guint32 *cells, *cell_ranks;

  for (guint32 i = 0; i < n_places; i++)
    ranks[places[i]] = i + 1;
  *choice = (ScoiiChoice){ TRUE, places, n_places, ranks, places, n_places, ranks };
  if (!query->grouping)
    return;
  choice->cells = cells = scoii_scan_alloc (query->scan, n_cells * sizeof *cells);
  choice->cell_ranks = cell_ranks = scoii_scan_alloc (query->scan, (n_cells + 1) * sizeof *cells);
  choice->n_cells = 0;
  for (guint32 cell = 1; cell <= n_cells; cell++)
    if ((cell_ranks[cell] = ranks[scoii_query_place_of (query, cell)]))
      cells[choice->n_cells++] = cell;
}

static gboolean
find_places (const ScoiiQuery *query, const char *name, GArray *found, GError **error)
{
  guint32 group = query->grouping ? scoii_grouping_find (query->grouping, name) : SCOII_OUTSIDE;

  if (group != SCOII_OUTSIDE)
    g_array_append_val (found, group);
  if (query->grouping ? group != SCOII_OUTSIDE
                      : scoii_atlas_find_cells (query->view->atlas, name, found) > 0)
    return TRUE;

  g_auto (ScoiiHint) hint = { .word = name };
  for (guint32 place = 1; place <= query->n_places; place++)
    {
      scoii_hint_offer (&hint, scoii_query_describe (query, place).name);
      scoii_hint_offer (&hint, scoii_query_describe (query, place).id);
    }

  g_autofree char *advice = scoii_hint_describe (&hint);
  return scoii_fail (error, SCOII_ERROR_NOT_FOUND, "cells: %s \"%s\"%s%s",
                     query->grouping ? "there is no group" : "no cell has the id or name", name,
                     *advice ? "." : "", advice);
}

gboolean
scoii_query_choose (ScoiiQuery *query, ScoiiTexts names, ScoiiChoice *choice, GError **error)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (ScoiiNames) seen = scoii_names_new ();
  g_autofree gint64 *sorted = NULL;
  guint32 *places, n = 0, n_kept = 0;

  for (gsize i = 0; i < names.n; i++)
    {
      guint32 n_seen = scoii_names_count (seen);

      if (scoii_names_add (seen, names.items[i]) == n_seen
          && !find_places (query, names.items[i], found, error))
        return FALSE;
    }
  sorted = g_new (gint64, found->len + 1);
  for (guint i = 0; i < found->len; i++)
    sorted[i] = g_array_index (found, guint32, i);
  scoii_sort_numbers (sorted, found->len);

  places
      = scoii_scan_alloc (query->scan, (names.n ? found->len : query->n_places) * sizeof *places);
  for (guint i = 0; i < found->len; i++)
    if (i == 0 || sorted[i] != sorted[i - 1])
      places[n++] = (guint32)sorted[i];
  for (; !names.n && n < query->n_places; n++)
    places[n] = n + 1;
  for (guint32 i = 0; i < n; i++)
    if (!query->kept || query->kept[places[i]])
      places[n_kept++] = places[i];
  scoii_query_choose_places (query, places, n_kept, choice);
  choice->named = names.n > 0 || query->kept;
  return TRUE;
}
