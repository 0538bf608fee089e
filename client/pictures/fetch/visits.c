#include "pictures/fetch/visits.h"

typedef struct
{
  const ScoiiSource *source;
  ScoiiScene *scene;
  gboolean whole, bucketed;
  guint64 n_found;
} RowReader;

/* A tenant who has left is not in the plan that is shown, and gets a place with no shape. */
static ScoiiScenePlace *
find_place (ScoiiScene *scene, const char *id, const char *name, const char *floor,
            const char *category)
{
  return scoii_scene_place (scene, id, scene->grouped ? id : name, floor, category);
}

/* The server answers for every tenant of a cell that is asked for by id. */
static gboolean
is_wanted (const ScoiiScene *scene, const char *id, const char *name)
{
  const ScoiiScenePlace *place = scoii_scene_find_place (scene, id, scene->grouped ? id : name);

  return !scene->narrowed || (place && place->wanted);
}

static void
take_row (RowReader *reading, const Scoii__V1__RangeRow *row)
{
  ScoiiScenePlace *place = reading->whole ? reading->scene->whole
                                          : find_place (reading->scene, row->cell, row->name,
                                                        row->floor, row->category);
  ScoiiFigures figures = { scoii_timestamp_ms (row->begin),
                           scoii_timestamp_ms (row->end),
                           { (double)row->fixes, row->objects, row->visits, row->visitors,
                             row->entries, row->dwell_s, row->median_visit_s, row->p95_visit_s,
                             row->peak, row->occupancy, row->density },
                           row->suppressed };

  reading->n_found += row->fixes > 0 || row->visits > 0 || row->suppressed;
  if (reading->bucketed)
    {
      place->buckets = place->buckets ?: g_array_new (FALSE, FALSE, sizeof (ScoiiFigures));
      g_array_append_val (place->buckets, figures);
      return;
    }
  place->total = figures;
  place->visit_lengths = place->visit_lengths ?: g_array_new (FALSE, FALSE, sizeof (guint32));
  g_array_append_vals (place->visit_lengths, row->visit_lengths, (guint)row->n_visit_lengths);
}

static gboolean
take_rows (gconstpointer message, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Scoii__V1__RangeQueryResponse *reply = message;
  RowReader *reading = data;

  if (!reading->whole)
    scoii_source_note_rule (reading->scene, reply->info);
  for (gsize i = 0; i < reply->n_rows; i++)
    if (is_wanted (reading->scene, reply->rows[i]->cell, reply->rows[i]->name))
      take_row (reading, reply->rows[i]);
  return TRUE;
}

void
scoii_choose_measures (const ScoiiSource *source, ScoiiScene *scene, int measure)
{
  scene->visits_only = source->vast && measure >= SCOII_MEASURE_VISITS;
}

gboolean
scoii_fetch_figures (ScoiiSource *source, ScoiiScene *scene, Scoii__V1__RangeQueryRequest request,
                     gboolean whole, GError **error)
{
  RowReader reading = { source, scene, whole, request.every || request.calendar, 0 };
  Scoii__V1__QueryOptions options = *source->options;
  const char *figures[SCOII_N_MEASURES + 1] = { NULL };

  for (int m = 0; m < SCOII_N_MEASURES; m++)
    figures[m] = scoii_measures[m].name;
  request.site = source->site->name;
  request.window = &source->window;
  request.options = &options;
  request.cells = whole ? &request.site : source->cells;
  request.n_cells = whole ? 1 : source->n_cells;
  request.figures = (char **)figures + (scene->visits_only ? SCOII_MEASURE_VISITS : 0);
  request.n_figures = g_strv_length (request.figures);
  if (whole)
    options.group_by = "site";
  if (!scoii_client_each_page (source->client, "RangeQuery", &request, take_rows, &reading, error))
    return FALSE;
  if (whole || reading.bucketed)
    return TRUE;
  return reading.n_found > 0
         || scoii_fetch_lack (source, scene,
                              scene->visits_only ? "These cells have no visit in this window."
                                                 : "No fix in this window lies in these cells.",
                              error);
}

static gboolean
take_spans (gconstpointer message, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Scoii__V1__RangeQueryResponse *reply = message;
  ScoiiScene *scene = data;

  for (gsize i = 0; i < reply->n_rows; i++)
    {
      ScoiiFigures span = { .begin = scoii_timestamp_ms (reply->rows[i]->begin),
                            .end = scoii_timestamp_ms (reply->rows[i]->end) };

      if (!scoii_scene_find_span (scene, &span, NULL))
        g_array_append_val (scene->spans, span);
    }
  return TRUE;
}

gboolean
scoii_fetch_spans (ScoiiSource *source, ScoiiScene *scene, Scoii__V1__RangeQueryRequest request,
                   GError **error)
{
  /* A place that is named has a row in every bucket. The smallest is likely to cost the least. */
  const ScoiiScenePlace *place = NULL;

  for (guint i = scene->shapes->len; i-- > 0 && !place;)
    place = ((ScoiiShape *)scene->shapes->pdata[i])->place;
  if (!place)
    return TRUE;
  request.site = source->site->name;
  request.window = &source->window;
  request.options = source->options;
  request.cells = (char **)&place->id;
  request.n_cells = 1;
  request.figures = (char *[]){ "visits" };
  request.n_figures = 1;
  return scoii_client_each_page (source->client, "RangeQuery", &request, take_spans, scene, error);
}

static gboolean
take_flows (gconstpointer message, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Scoii__V1__FlowsQueryResponse *reply = message;
  ScoiiScene *scene = data;

  scoii_source_note_rule (scene, reply->info);
  for (gsize i = 0; i < reply->n_flows; i++)
    {
      const Scoii__V1__Flow *given = reply->flows[i];

      if (!is_wanted (scene, given->from_cell, given->from_name)
          && !is_wanted (scene, given->to_cell, given->to_name))
        continue;

      ScoiiFlow flow
          = { find_place (scene, given->from_cell, given->from_name, "", ""),
              find_place (scene, given->to_cell, given->to_name, "", ""), given->count, 0 };

      g_array_append_val (scene->flows, flow);
    }
  return TRUE;
}

static int
compare_flows (gconstpointer a, gconstpointer b)
{
  const ScoiiFlow *one = a, *other = b;

  return (one->count < other->count) - (one->count > other->count);
}

/* Returns: (transfer container): what flows should skip to pass over the scene's passages. */
static GPtrArray *
name_passages (const ScoiiScene *scene)
{
  GPtrArray *names = g_ptr_array_new ();

  for (guint i = 0; i < scene->places->len; i++)
    {
      const ScoiiScenePlace *place = scene->places->pdata[i];

      /* The flows of a passage that is shown like a room are wanted too. */
      if (place->wanted && place->shape && place->shape->passage && !place->passage
          && !scene->grouped)
        {
          g_ptr_array_set_size (names, 0);
          break;
        }
      if (place->passage && (scene->grouped || names->len == 0))
        g_ptr_array_add (names, scene->grouped ? place->id : "passage");
    }
  return names;
}

gboolean
scoii_fetch_flows (ScoiiSource *source, ScoiiScene *scene, Scoii__V1__FlowsQueryRequest request,
                   GError **error)
{
  g_autoptr (GPtrArray) passages = name_passages (scene);

  request.site = source->site->name;
  request.window = &source->window;
  request.options = source->options;
  request.cells = source->cells;
  request.n_cells = source->n_cells;
  scoii_scene_note_list (scene, "Flows pass over cells of the category", request.skip,
                         request.n_skip);
  if (request.n_skip == 0 && passages->len > 0)
    {
      scoii_scene_note (scene, "Flows pass over passages.");
      request.skip = (char **)passages->pdata;
      request.n_skip = passages->len;
    }
  if (!scoii_client_each_page (source->client, "FlowsQuery", &request, take_flows, scene, error))
    return FALSE;
  g_array_sort (scene->flows, compare_flows);
  return TRUE;
}

static gboolean
take_steps (RowReader *reading, const Scoii__V1__FixColumns *fixes, GError **error)
{
  ScoiiScene *scene = reading->scene;
  g_autofree ScoiiFloor **floors = g_new0 (ScoiiFloor *, fixes->n_floors + 1);
  double units = scene->lonlat ? 1e7 : 1e3;
  gint64 time = 0;

  for (gsize i = 0; i < MAX (fixes->n_floors, 1); i++)
    if (!scoii_source_find_floor (reading->source, scene, fixes->n_floors ? fixes->floors[i] : "",
                                  &floors[i], error))
      return FALSE;
  for (gsize i = 0; i < fixes->n_x; i++)
    {
      ScoiiStep step = { time += fixes->time_delta_ms[i],
                         { fixes->x[i] / units, fixes->y[i] / units },
                         floors[fixes->n_floor_index ? fixes->floor_index[i] : 0],
                         scene->objects->len - 1,
                         FALSE };

      if (scene->steps->len > 0)
        {
          const ScoiiStep *last = &g_array_index (scene->steps, ScoiiStep, scene->steps->len - 1);

          step.joined = last->object == step.object && last->floor == step.floor
                        && step.time - last->time <= scene->max_gap
                        && !(scene->lonlat && fabs (step.at.x - last->at.x) > 180);
        }
      g_array_append_val (scene->steps, step);
    }
  return TRUE;
}

static gboolean
take_path (gconstpointer message, gpointer data, GError **error)
{
  const Scoii__V1__TrajectoryQueryResponse *reply = message;
  RowReader *reading = data;
  ScoiiScene *scene = reading->scene;
  guint object = scene->objects->len - 1;

  scoii_source_note_rule (scene, reply->info);
  /* The id as it was typed must not get into a picture of a site with pseudonyms. */
  if (!scene->objects->pdata[object])
    scene->objects->pdata[object] = scoii_printable (reply->info->object);
  for (gsize i = 0; i < reply->n_stops; i++)
    {
      const Scoii__V1__Stop *stop = reply->stops[i];
      ScoiiStay stay = { find_place (scene, stop->cell, stop->name, stop->floor, stop->category),
                         scoii_timestamp_ms (stop->begin), scoii_timestamp_ms (stop->end), object };

      if (stay.place->wanted && !stay.place->passage && stay.end - stay.begin >= scene->min_dwell)
        g_array_append_val (scene->stays, stay);
    }
  return !reply->fixes || take_steps (reading, reply->fixes, error);
}

gboolean
scoii_fetch_path (ScoiiSource *source, ScoiiScene *scene, const char *object, GError **error)
{
  Scoii__V1__TrajectoryQueryRequest request = SCOII__V1__TRAJECTORY_QUERY_REQUEST__INIT;
  RowReader reading = { .source = source, .scene = scene };
  guint n_steps = scene->steps->len;

  request.site = source->site->name;
  request.window = &source->window;
  request.options = source->options;
  request.object = (char *)object;
  g_ptr_array_add (scene->objects, NULL);
  for (request.fixes = 0; request.fixes < 2; request.fixes++)
    if (!scoii_client_each_page (source->client, "TrajectoryQuery", &request, take_path, &reading,
                                 error))
      return FALSE;
  if (scene->steps->len == n_steps)
    {
      const char *stored = scene->objects->pdata[scene->objects->len - 1];

      scoii_scene_note (scene, "The object %s has no fixes in this window.", stored);
      scoii_scene_warn (scene, "\"%s\" has no fixes in this window", object);
    }
  return TRUE;
}

/* A fix or two on another floor is an error of positioning, unless there is little else. */
static void
keep_walked_floors (ScoiiScene *scene)
{
  g_autoptr (GHashTable) walked = g_hash_table_new (NULL, NULL);
  ScoiiStep *steps = (ScoiiStep *)scene->steps->data;

  for (guint i = 0, run = 0; i < scene->steps->len; i++)
    {
      run = i > 0 && steps[i].floor == steps[i - 1].floor ? run + 1 : 1;
      if (steps[i].floor && (run >= 4 || scene->steps->len < 100))
        g_hash_table_add (walked, steps[i].floor);
    }
  for (guint f = 0; f < scene->floors->len; f++)
    for (guint i = 0; i < scene->stays->len; i++)
      if (scoii_floor_holds (scene->floors->pdata[f],
                             g_array_index (scene->stays, ScoiiStay, i).place->shape))
        g_hash_table_add (walked, scene->floors->pdata[f]);
  if (g_hash_table_size (walked) == 0)
    return;
  for (guint i = 0; i < scene->steps->len; i++)
    if (!g_hash_table_contains (walked, steps[i].floor))
      steps[i].floor = NULL;
  for (guint i = scene->floors->len; i-- > 0;)
    if (!g_hash_table_contains (walked, scene->floors->pdata[i]))
      g_ptr_array_remove_index (scene->floors, i);
}

void
scoii_frame_path (ScoiiScene *scene, gboolean fixed, gboolean alone)
{
  ScoiiExtent plan = scene->extent;
  double slack = fixed ? 0 : MAX (plan.x1 - plan.x0, plan.y1 - plan.y0) / 2;
  ScoiiExtent near = { plan.x0 - slack, plan.y0 - slack, plan.x1 + slack, plan.y1 + slack };
  guint unseen = 0;

  if (alone)
    keep_walked_floors (scene);
  for (guint i = 0; i < scene->steps->len; i++)
    {
      const ScoiiStep *step = &g_array_index (scene->steps, ScoiiStep, i);
      ScoiiXY at = { fixed ? scoii_scene_unwrap (scene, step->at.x) : step->at.x, step->at.y };

      if (!step->floor
          || (slack >= 0 && !scoii_extent_meets (near, (ScoiiExtent){ at.x, at.y, at.x, at.y })))
        {
          unseen++;
          continue;
        }
      /* A lone fix may be on the wrong floor, and so far from this one's walls. */
      if (step->joined || step->floor->shapes->len == 0)
        step->floor->extent = scoii_extent_with (step->floor->extent, at);
      scene->extent = scoii_extent_with (scene->extent, at);
    }
  if (unseen > 0)
    scoii_scene_note (scene, "Not shown, being on other floors or far off: %u of %u fixes.", unseen,
                      scene->steps->len);
}
