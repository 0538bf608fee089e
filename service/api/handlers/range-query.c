#include "api/answer.h"
#include "api/buckets.h"
#include "api/fix-page.h"
#include "api/handlers/handlers.h"
#include "api/request.h"
#include "query/cell-filter.h"
#include "query/hints.h"
#include "query/questions/range.h"

typedef Scoii__V1__RangeQueryRequest RangeRequest;
typedef Scoii__V1__RangeQueryResponse RangeResponse;

typedef struct
{
  ScoiiAnswer *answer;
  const ScoiiRangeQuestion *question;
} Rows;

/* A row's message, with what it points at. */
typedef struct
{
  Scoii__V1__RangeRow message;
  double percentiles[SCOII_MAX_PERCENTILES], exit_percentiles[SCOII_MAX_PERCENTILES];
} RowMessage;

static gboolean
read_length_bounds (ScoiiArena *arena, const RangeRequest *request, ScoiiRangeQuestion *question,
                    GError **error)
{
  gsize n = request->n_visit_length_bounds;

  if (n > SCOII_MAX_LENGTH_BOUNDS)
    return scoii_fail (error, SCOII_ERROR_INVALID, "visit_length_bounds: the limit is %d",
                       SCOII_MAX_LENGTH_BOUNDS);

  gint64 *bounds = scoii_arena_array (arena, gint64, n);
  question->length_bounds = bounds;
  question->n_length_bounds = n;
  for (gsize i = 0; i < n; i++)
    {
      if (!scoii_read_duration (request->visit_length_bounds[i], "visit_length_bounds", &bounds[i],
                                error))
        return FALSE;
      if (i > 0 && bounds[i] <= bounds[i - 1])
        return scoii_fail (error, SCOII_ERROR_INVALID, "visit_length_bounds: they must ascend");
    }
  return TRUE;
}

/* A label's values may be names, so a token needs to have been given the key, or to see ids. */
static gboolean
read_by_label (ScoiiCall *call, const char *key, ScoiiRangeQuestion *question, GError **error)
{
  const ScoiiGrant *grant = scoii_call_get_grant (call);

  if (!*key)
    return TRUE;
  if (strchr (key, '='))
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "by_label: give a label's key alone, such as role, not \"%s\"", key);
  question->by_label = key;
  return scoii_grant_check_label (grant, key, error)
         && (grant->labels || scoii_answer_check_reveal (call, "by_label", error));
}

static gboolean
read_figures (const RangeRequest *request, ScoiiRangeQuestion *question, GError **error)
{
  static const struct
  {
    const char *name;
    ScoiiFigure figure;
  } known[] = {
    { "fixes", SCOII_FIGURE_FIXES },
    { "objects", SCOII_FIGURE_OBJECTS },
    { "visits", SCOII_FIGURE_VISITS },
    { "visitors", SCOII_FIGURE_VISITORS },
    { "entries", SCOII_FIGURE_ENTRIES },
    { "dwell_s", SCOII_FIGURE_DWELL },
    { "median_visit_s", SCOII_FIGURE_MEDIAN },
    { "p95_visit_s", SCOII_FIGURE_P95 },
    { "peak", SCOII_FIGURE_PEAK },
    { "occupancy", SCOII_FIGURE_OCCUPANCY },
    { "density", SCOII_FIGURE_DENSITY },
    { "utilisation", SCOII_FIGURE_UTILISATION },
    { "mean_entries", SCOII_FIGURE_MEAN_ENTRIES },
  };

  question->figures = !request->n_figures    ? SCOII_FIGURE_ALL
                      : question->passers_by ? SCOII_FIGURE_VISITORS
                                             : 0;
  for (gsize i = 0; i < request->n_figures; i++)
    {
      g_auto (ScoiiHint) hint = { .word = request->figures[i] };
      gsize k = 0;

      while (k < G_N_ELEMENTS (known) && !g_str_equal (known[k].name, hint.word))
        k++;
      if (k < G_N_ELEMENTS (known))
        {
          question->figures |= known[k].figure;
          continue;
        }
      while (k-- > 0)
        scoii_hint_offer (&hint, known[k].name);

      g_autofree char *advice = scoii_hint_describe (&hint);
      return scoii_fail (error, SCOII_ERROR_INVALID, "figures: there is no figure \"%.100s\"%s%s",
                         hint.word, *advice ? "." : "", advice);
    }
  return TRUE;
}

static double *
to_seconds (const gint64 *lengths, gsize n, double *seconds)
{
  for (gsize i = 0; i < n; i++)
    seconds[i] = scoii_seconds (lengths[i]);
  return seconds;
}

static void
set_figures (const Rows *rows, RowMessage *held, const ScoiiRangeRow *row)
{
  const ScoiiRangeQuestion *question = rows->question;
  const guint asked = question->figures;
  Scoii__V1__RangeRow *message = &held->message;

  *message = (Scoii__V1__RangeRow)SCOII__V1__RANGE_ROW__INIT;
  message->begin = scoii_make_time (rows->answer->arena, row->bucket.from);
  message->end = scoii_make_time (rows->answer->arena, row->bucket.to);
  message->open_s = scoii_seconds (row->open);
  message->suppressed = row->suppressed;
  if (row->suppressed)
    return;
  message->fixes = asked & SCOII_FIGURE_FIXES ? row->fixes : 0;
  message->objects = asked & SCOII_FIGURE_OBJECTS ? row->objects : 0;
  message->visits = row->visits;
  message->visitors = asked & SCOII_FIGURE_VISITORS ? row->visitors : 0;
  message->entries = asked & SCOII_FIGURE_ENTRIES ? row->entries : 0;
  message->exits = row->exits;
  message->dwell_s = asked & SCOII_FIGURE_DWELL ? scoii_seconds (row->dwell) : 0;
  message->median_visit_s = asked & SCOII_FIGURE_MEDIAN ? scoii_seconds (row->median_visit) : 0;
  message->p95_visit_s = asked & SCOII_FIGURE_P95 ? scoii_seconds (row->p95_visit) : 0;
  message->peak = asked & SCOII_FIGURE_PEAK ? row->peak : 0;
  message->occupancy = asked & SCOII_FIGURE_OCCUPANCY ? row->occupancy : 0;
  message->density = asked & SCOII_FIGURE_DENSITY ? row->density : 0;
  message->utilisation = asked & SCOII_FIGURE_UTILISATION ? row->utilisation : 0;
  message->passers_by = row->passers_by;
  message->capture_rate = row->capture_rate;
  message->returning = row->returning;
  message->visit_lengths = (guint32 *)row->lengths;
  message->n_visit_lengths = question->n_length_bounds ? question->n_length_bounds + 1 : 0;
  message->n_visit_percentiles_s = question->percentiles.n;
  message->visit_percentiles_s
      = to_seconds (row->percentiles, question->percentiles.n, held->percentiles);
  message->n_exit_percentiles_s = question->exit_percentiles.n;
  message->exit_percentiles_s
      = to_seconds (row->exit_percentiles, question->exit_percentiles.n, held->exit_percentiles);
}

static gboolean
add_row (const ScoiiRangeRow *row, gpointer user_data)
{
  const Rows *rows = user_data;
  ScoiiAnswer *answer = rows->answer;
  const ScoiiCell cell = scoii_query_describe (answer->query, row->place);
  const guint32 in_day = scoii_calendar_count_in_week (rows->question->every.unit) / 7;
  RowMessage now, previous;
  Scoii__V1__RangeRow *message = &now.message;

  set_figures (rows, &now, row);
  message->cell = (char *)cell.id;
  message->name = (char *)cell.name;
  message->floor = scoii_answer_join_floors (answer, &cell);
  message->category = (char *)cell.category;
  message->label = (char *)row->label;
  message->weekday = in_day ? row->number / in_day + 1 : 0;
  message->hour = in_day ? row->number % in_day : 0;
  if (row->previous)
    {
      set_figures (rows, &previous, row->previous);
      message->previous = &previous.message;
    }
  return scoii_page_add (answer->page, message);
}

static gboolean
give_rows (ScoiiAnswer *answer, const RangeRequest *request, const ScoiiHours *hours,
           RangeResponse *response, GError **error)
{
  ScoiiRangeQuestion question = {
    .places = SCOII_TEXTS (request, cells),
    .hours = hours,
    .passers_by = request->passers_by || request->passing_distance_m > 0,
    .passing_distance = request->passing_distance_m,
    .compare = request->compare_previous,
  };
  Rows rows = { answer, &question };
  ScoiiRangeTotals totals = { 0 };

  if (request->n_objects)
    return scoii_fail (error, SCOII_ERROR_INVALID, "objects: it needs list");
  if (!(question.passing_distance >= 0 && question.passing_distance <= SCOII_EARTH_RADIUS))
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "passing_distance_m: it must be from 0 to the Earth's radius");
  if (!scoii_read_every (request->every, request->calendar, &question.every, error)
      || !scoii_read_duration (request->look_back, "look_back", &question.look_back, error)
      || !read_length_bounds (answer->arena, request, &question, error)
      || !scoii_read_percentiles (answer->arena, request->percentiles, request->n_percentiles,
                                  "percentiles", &question.percentiles, error)
      || !scoii_read_percentiles (answer->arena, request->exit_percentiles,
                                  request->n_exit_percentiles, "exit_percentiles",
                                  &question.exit_percentiles, error)
      || !read_figures (request, &question, error)
      || !read_by_label (answer->call, request->by_label, &question, error))
    return FALSE;

  answer->page = scoii_page_new (answer->arena, response, "rows", request->page_size);
  if (!scoii_query_range (answer->query, &question, add_row, &rows, &totals, error))
    return FALSE;
  response->buckets = totals.buckets;
  if (totals.buckets)
    response->mean_entries = (double)totals.entries / totals.buckets;
  return TRUE;
}

static gboolean
give_listing (ScoiiAnswer *answer, const RangeRequest *request, const ScoiiHours *hours,
              RangeResponse *response, GError **error)
{
  const char **objects = scoii_arena_array (answer->arena, const char *, request->n_objects);
  ScoiiSelection selection
      = { SCOII_TEXTS (request, cells), { objects, request->n_objects }, hours };

  for (gsize i = 0; i < request->n_objects; i++)
    if (!(objects[i] = scoii_answer_identify (answer, request->objects[i], "objects", error)))
      return FALSE;

  if (request->list == SCOII__V1__LISTING__LISTING_FIXES)
    return scoii_query_list_fixes (
        answer->query, &selection, scoii_fix_page_add,
        scoii_fix_page_new (answer, request->page_size, &response->fixes), error);
  answer->page = scoii_page_new (answer->arena, response, "stops", request->page_size);
  return scoii_query_list_stops (answer->query, &selection,
                                 request->list == SCOII__V1__LISTING__LISTING_VISITS,
                                 scoii_answer_add_stop, answer, error);
}

/* Returns: (nullable): the floors of a polygon, as the latest plan spells them, ending with NULL. A
 * shape is drawn on one floor, so to take it on all of them would count people who were not there.
 */
static const char *const *
read_floors (ScoiiArena *arena, const RangeRequest *request, const ScoiiAtlas *atlas,
             GError **error)
{
  const char **floors = scoii_arena_array (arena, const char *, request->n_floors + 1);
  gsize n_versions;
  const ScoiiPlanVersion *versions = scoii_atlas_get_versions (atlas, &n_versions);

  floors[request->n_floors] = NULL;
  for (gsize i = 0; i < request->n_floors; i++)
    floors[i] = request->floors[i];
  if (!n_versions)
    return floors;

  const char *const *known = scoii_plan_get_floors (versions[n_versions - 1].plan);
  if (!request->n_floors && known[0] && known[1])
    {
      g_autofree char *all = g_strjoinv (", ", (GStrv)known);

      scoii_fail (error, SCOII_ERROR_INVALID,
                  "floors: say which floor the polygon is on. The plan has %.1000s", all);
      return NULL;
    }
  for (gsize i = 0; i < MIN (request->n_floors, SCOII_MAX_CELL_LIST); i++)
    for (const char *const *floor = known; *floor; floor++)
      if (scoii_atlas_is_same_floor (atlas, request->floors[i], *floor))
        floors[i] = *floor;
  return request->n_floors ? floors : known;
}

static ScoiiPlan *
make_plan (ScoiiArena *arena, const RangeRequest *request, const ScoiiSnapshot *site,
           GError **error)
{
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (site->state->config->coordinates);
  ScoiiCell cell = { .id = "polygon", .name = "polygon" };
  g_autoptr (ScoiiPlan) plan = NULL;
  gsize n_vertices = 0;
  guint32 n_cells;

  for (gsize i = 0; i < request->n_polygons; i++)
    for (gsize j = 0; j < request->polygons[i]->n_rings; j++)
      n_vertices += request->polygons[i]->rings[j]->n_xy / 2;
  if (n_vertices * MAX (request->n_floors, 1) > SCOII_MAX_QUERY_VERTICES)
    {
      scoii_fail (error, SCOII_ERROR_INVALID,
                  "polygons: the limit is %d vertices, counted once for each floor",
                  SCOII_MAX_QUERY_VERTICES);
      return NULL;
    }
  if (!(cell.floors = read_floors (arena, request, site->view.atlas, error))
      || !scoii_read_shape (arena, request->polygons, request->n_polygons, site->state->config,
                            "polygons", &cell.shape, error)
      || !scoii_plan_builder_add (builder, &cell, error)
      || !(plan = scoii_plan_builder_finish (builder, error)))
    return NULL;
  scoii_plan_get_cells (plan, &n_cells);
  if (n_cells)
    return g_steal_pointer (&plan);
  scoii_fail (error, SCOII_ERROR_INVALID, "polygons: the shape has no area");
  return NULL;
}

/* Begins an answer in a plan whose one cell is the request's shape. */
static ScoiiAnswer *
begin_in_polygon (ScoiiCall *call, const RangeRequest *request, GError **error)
{
  ScoiiArena *arena = scoii_call_get_arena (call);
  const Scoii__V1__QueryOptions *options = request->options;

  if (request->n_cells || request->n_categories
      || (options && (*options->layer || *options->group_by)))
    {
      scoii_fail (error, SCOII_ERROR_INVALID,
                  "polygons: the shape is the only cell, so it cannot go with cells, categories, a "
                  "layer or a grouping");
      return NULL;
    }

  const ScoiiSnapshot *site = scoii_request_read_site (call, request->site, error);
  g_autoptr (ScoiiPlan) plan = site ? make_plan (arena, request, site, error) : NULL;
  if (!plan)
    return NULL;

  ScoiiAnswer *answer
      = scoii_answer_begin_on (call, request,
                               scoii_arena_keep (arena, scoii_snapshot_in_plan (site, plan),
                                                 (GDestroyNotify)scoii_snapshot_unref),
                               error);
  g_autoptr (ScoiiScan) scan = scoii_scan_new (&site->view, FALSE, scoii_call_get_cancel (call));

  for (gsize i = 0; answer && i < request->n_floors; i++)
    scoii_check_floor (scan, request->floors[i], !answer->query->question->min_objects,
                       answer->query->warnings);
  return answer;
}

static ScoiiAnswer *
begin_in_cells (ScoiiCall *call, const RangeRequest *request, GError **error)
{
  ScoiiAnswer *answer = scoii_answer_begin (call, request, error);

  return answer
                 && scoii_query_filter_cells (answer->query, SCOII_TEXTS (request, floors),
                                              SCOII_TEXTS (request, categories), error)
             ? answer
             : NULL;
}

static gboolean
answer_range (ScoiiCall *call, gconstpointer message, gpointer response, GError **error)
{
  const RangeRequest *request = message;
  ScoiiHours hours = { 0 };

  if ((request->list || request->n_objects) && !scoii_answer_check_reveal (call, "list", error))
    return FALSE;

  ScoiiAnswer *answer
      = (request->n_polygons ? begin_in_polygon : begin_in_cells) (call, request, error);
  return answer && scoii_read_hours (request->hours, &hours, error)
         && (request->list ? give_listing : give_rows) (
             answer, request, request->hours ? &hours : NULL, response, error)
         && scoii_answer_finish (answer, response);
}

const ScoiiHandler scoii_handler_range_query = { .answer = answer_range };
