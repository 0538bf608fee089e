/* fetch-visits.c: the answers that are made of visits: figures, flows and an object's path. */
#include "pictures/fetch.h"

typedef struct
{
  const ScoiiSource *source;
  ScoiiScene *scene;
  gboolean whole, bucketed;
  guint64 n_found, n_suppressed;
} Reading;

/* A tenant who has left is not in the plan that is shown, and gets a place with no shape. */
static ScoiiPlace *
find_place (ScoiiScene *scene, const char *id, const char *name, const char *floor,
            const char *category)
{
  return scoii_scene_place (scene, id, scene->grouped ? id : name, floor, category);
}

static void
take_row (Reading *reading, const Scoii__V1__RangeRow *row)
{
  ScoiiPlace *place = reading->whole ? reading->scene->whole
                                     : find_place (reading->scene, row->cell, row->name, row->floor,
                                                   row->category);
  ScoiiFigures figures = { scoii_timestamp_ms (row->begin),
                           scoii_timestamp_ms (row->end),
                           { (double)row->fixes, row->objects, row->visits, row->visitors,
                             row->entries, row->dwell_s, row->median_visit_s, row->p95_visit_s,
                             row->peak, row->occupancy, row->density },
                           row->suppressed };

  place->wanted = TRUE;
  reading->n_found += row->fixes > 0 || row->visits > 0 || row->suppressed;
  reading->n_suppressed += row->suppressed != 0;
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
  Reading *reading = data;

  if (!reading->whole)
    scoii_source_note_rule (reading->scene, reply->info);
  for (gsize i = 0; i < reply->n_rows; i++)
    take_row (reading, reply->rows[i]);
  return TRUE;
}

gboolean
scoii_fetch_figures (ScoiiSource *source, ScoiiScene *scene, Scoii__V1__RangeQueryRequest request,
                     gboolean whole, GError **error)
{
  Reading reading = { source, scene, whole, request.every || request.calendar, 0, 0 };
  Scoii__V1__QueryOptions options = *source->options;

  request.site = source->site->name;
  request.window = &source->window;
  request.options = &options;
  request.cells = whole ? &request.site : source->cells;
  request.n_cells = whole ? 1 : source->n_cells;
  if (whole)
    options.group_by = "site";
  if (!scoii_client_each_page (source->client, "RangeQuery", &request, take_rows, &reading, error))
    return FALSE;
  if (whole || reading.bucketed)
    return TRUE;
  if (reading.n_suppressed > 0)
    scoii_scene_note (scene, "Figures about too few people are withheld, and shown as none.");
  return reading.n_found > 0
         || scoii_fetch_lack (source, scene, "No fix in this window lies in these cells.", error);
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

/* Returns: (transfer container): the categories that only walkways have. */
static GPtrArray *
find_walkway_categories (const ScoiiScene *scene)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *categories = g_ptr_array_new ();

  for (int walkways = 0; walkways < 2; walkways++)
    for (guint i = 0; i < scene->places->len; i++)
      {
        const ScoiiPlace *place = scene->places->pdata[i];

        if (place->shape && place->walkway == walkways && *place->category
            && g_hash_table_add (seen, place->category) && walkways)
          g_ptr_array_add (categories, place->category);
      }
  return categories;
}

gboolean
scoii_fetch_flows (ScoiiSource *source, ScoiiScene *scene, Scoii__V1__FlowsQueryRequest request,
                   GError **error)
{
  g_autoptr (GPtrArray) walkways = find_walkway_categories (scene);

  request.site = source->site->name;
  request.window = &source->window;
  request.options = source->options;
  request.cells = source->cells;
  request.n_cells = source->n_cells;
  if (request.n_skip == 0)
    {
      request.skip = (char **)walkways->pdata;
      request.n_skip = walkways->len;
    }
  if (!scoii_client_each_page (source->client, "FlowsQuery", &request, take_flows, scene, error))
    return FALSE;
  g_array_sort (scene->flows, compare_flows);
  scoii_scene_note_list (scene, "Flows pass over cells of the category", request.skip,
                         request.n_skip);
  return TRUE;
}

static void
take_steps (Reading *reading, const Scoii__V1__FixColumns *fixes)
{
  ScoiiScene *scene = reading->scene;
  g_autofree const ScoiiFloor **floors = g_new0 (const ScoiiFloor *, fixes->n_floors + 1);
  double units = scene->lonlat ? 1e7 : 1e3;
  gint64 time = 0;

  for (gsize i = 0; i < MAX (fixes->n_floors, 1); i++)
    floors[i]
        = scoii_source_find_floor (reading->source, scene, fixes->n_floors ? fixes->floors[i] : "");
  for (gsize i = 0; i < fixes->n_x; i++)
    {
      ScoiiStep step = { time += fixes->time_delta_ms[i],
                         { fixes->x[i] / units, fixes->y[i] / units },
                         floors[fixes->n_floor_index ? fixes->floor_index[i] : 0],
                         FALSE };

      if (scene->steps->len > 0)
        {
          const ScoiiStep *last = &g_array_index (scene->steps, ScoiiStep, scene->steps->len - 1);

          step.joined = last->floor == step.floor && step.time - last->time <= scene->max_gap
                        && !(scene->lonlat && fabs (step.at.x - last->at.x) > 180);
        }
      g_array_append_val (scene->steps, step);
    }
}

static gboolean
take_path (gconstpointer message, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Scoii__V1__TrajectoryQueryResponse *reply = message;
  Reading *reading = data;
  ScoiiScene *scene = reading->scene;

  scoii_source_note_rule (scene, reply->info);
  for (gsize i = 0; i < reply->n_stops; i++)
    {
      const Scoii__V1__Stop *stop = reply->stops[i];
      ScoiiStay stay = { find_place (scene, stop->cell, stop->name, stop->floor, stop->category),
                         scoii_timestamp_ms (stop->begin), scoii_timestamp_ms (stop->end) };

      if (stay.place->wanted && !stay.place->walkway && stay.end - stay.begin >= scene->min_dwell)
        g_array_append_val (scene->stays, stay);
    }
  if (reply->fixes)
    take_steps (reading, reply->fixes);
  return TRUE;
}

gboolean
scoii_fetch_path (ScoiiSource *source, ScoiiScene *scene, const char *object, GError **error)
{
  Scoii__V1__TrajectoryQueryRequest request = SCOII__V1__TRAJECTORY_QUERY_REQUEST__INIT;
  Reading reading = { .source = source, .scene = scene };

  request.site = source->site->name;
  request.window = &source->window;
  request.options = source->options;
  request.object = (char *)object;
  scene->object = scoii_printable (object);
  for (request.fixes = 0; request.fixes < 2; request.fixes++)
    if (!scoii_client_each_page (source->client, "TrajectoryQuery", &request, take_path, &reading,
                                 error))
      return FALSE;
  if (scene->steps->len == 0 && !scene->lack)
    scene->lack = "The object has no fixes in this window.";
  return TRUE;
}
