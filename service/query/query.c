#include "query/query.h"

#include "model/sort.h"
#include "query/filter.h"

#define PAGE_FORMAT 1

void
scoii_query_suspend (ScoiiQuery *query, const ScoiiPosition *position)
{
  GByteArray *token = g_byte_array_new ();

  scoii_put_unsigned (token, PAGE_FORMAT);
  scoii_put_signed (token, query->window.from);
  scoii_put_signed (token, query->window.to);
  for (gsize i = 0; i < G_N_ELEMENTS (position->numbers); i++)
    scoii_put_signed (token, position->numbers[i]);
  for (gsize i = 0; i < G_N_ELEMENTS (position->texts); i++)
    scoii_put_text (token, position->texts[i] ? position->texts[i] : "");
  g_clear_pointer (&query->next_page, g_bytes_unref);
  query->next_page = g_byte_array_free_to_bytes (token);
}

static gint64
get_bounded (ScoiiReader *reader)
{
  gint64 number = scoii_get_signed (reader);

  scoii_reader_require (reader, number >= SCOII_TIME_MIN && number <= SCOII_TIME_MAX);
  return number;
}

/* The token keeps the bounds that the first page filled in, so that new fixes do not move them. */
static gboolean
resume (ScoiiQuery *query, const ScoiiQuestion *question, GError **error)
{
  ScoiiReader reader = scoii_reader_of (question->page, question->page_size);
  ScoiiWindow asked = question->window;

  query->resumed = scoii_reader_require (&reader, scoii_get_unsigned (&reader) == PAGE_FORMAT);
  query->window.from = get_bounded (&reader);
  query->window.to = get_bounded (&reader);
  for (gsize i = 0; i < G_N_ELEMENTS (query->position.numbers); i++)
    query->position.numbers[i] = get_bounded (&reader);
  for (gsize i = 0; i < G_N_ELEMENTS (query->position.texts); i++)
    query->position.texts[i] = scoii_get_text (&reader);
  if (reader.failed || scoii_reader_left (&reader))
    return scoii_fail (error, SCOII_ERROR_INVALID, "page_token: it is not one that a reply gave");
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

static gboolean
set_options (ScoiiQuery *query, const ScoiiQuestion *question, GError **error)
{
  const char *group_by = question->group_by && *question->group_by ? question->group_by : NULL;
  ScoiiSettings own = scoii_snapshot_get_settings (query->snapshot, group_by);
  ScoiiSettings asked = question->settings;

  query->settings = (ScoiiSettings){
    asked.max_gap < 0 ? own.max_gap : asked.max_gap,
    asked.jitter < 0 ? own.jitter : asked.jitter,
    asked.min_dwell < 0 ? own.min_dwell : asked.min_dwell,
  };
  query->n_places = scoii_atlas_get_n_cells (query->view->atlas);
  if (group_by)
    {
      query->grouping = scoii_grouping_new (query->view->atlas, group_by,
                                            scoii_snapshot_get_name (query->snapshot), error);
      if (!query->grouping)
        return FALSE;
      query->n_places = scoii_grouping_get_n_groups (query->grouping);
    }
  if (!question->only.n && !question->without.n)
    return TRUE;
  query->scan->allow = scoii_label_filter_allow;
  query->scan->allow_data = query->filter
      = scoii_label_filter_new (query->snapshot, question->only, question->without, error);
  return query->filter != NULL;
}

ScoiiQuery *
scoii_query_new_on_view (const ScoiiSnapshot *snapshot, const ScoiiView *view,
                         const ScoiiQuestion *question, GError **error)
{
  g_autoptr (ScoiiQuery) query = g_new (ScoiiQuery, 1);

  *query = (ScoiiQuery){
    .snapshot = snapshot,
    .view = view,
    .scan = scoii_scan_new (view, question->cancel),
    .thrifty = question->thrifty,
    .position.texts = { "", "", "", "" },
  };
  if (!set_options (query, question, error)
      || !(question->page_size ? resume (query, question, error)
                               : fill_window (query, question->window, error)))
    return NULL;
  return g_steal_pointer (&query);
}

ScoiiQuery *
scoii_query_new (const ScoiiSnapshot *snapshot, const ScoiiQuestion *question, GError **error)
{
  return scoii_query_new_on_view (snapshot, scoii_snapshot_get_view (snapshot), question, error);
}

void
scoii_query_free (ScoiiQuery *query)
{
  if (!query)
    return;
  scoii_scan_free (query->scan);
  g_clear_pointer (&query->grouping, scoii_grouping_free);
  g_clear_pointer (&query->filter, scoii_label_filter_free);
  g_clear_pointer (&query->next_page, g_bytes_unref);
  g_free (query);
}

void
scoii_query_take_turns (ScoiiQuery *query, ScoiiWindow window, ScoiiTurnFunc take,
                        gpointer user_data)
{
  if (query->thrifty)
    scoii_scan_take_turns (&query->scan, window, take, user_data);
  else
    take (user_data);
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

guint32
scoii_query_seek_place (const ScoiiQuery *query, const char *id, const char *name)
{
  guint32 low = 1, high = query->n_places + 1;

  while (low < high)
    {
      guint32 middle = (low + high) / 2;
      ScoiiCell cell = scoii_query_describe (query, middle);
      int order = strcmp (cell.id, id);

      if (order < 0 || (order == 0 && strcmp (cell.name, name) < 0))
        low = middle + 1;
      else
        high = middle;
    }
  return low;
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
  else if (query->grouping)
    return scoii_fail (error, SCOII_ERROR_NOT_FOUND, "cells: there is no group \"%s\"", name);
  else if (!scoii_atlas_find_cells (query->view->atlas, name, found))
    return scoii_fail (error, SCOII_ERROR_NOT_FOUND, "cells: no cell has the id or name \"%s\"",
                       name);
  return TRUE;
}

gboolean
scoii_query_choose (ScoiiQuery *query, ScoiiTexts names, ScoiiChoice *choice, GError **error)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (ScoiiNames) seen = scoii_names_new ();
  g_autofree gint64 *sorted = NULL;
  guint32 *places, n = 0;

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
  scoii_query_choose_places (query, places, n, choice);
  choice->named = names.n > 0;
  return TRUE;
}
