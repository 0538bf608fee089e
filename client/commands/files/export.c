#include "commands/answer.h"
#include "text/output.h"
#include "writers/features.h"

#define FORMATS "csv|jsonl|geojson|mf-json|json"

typedef enum
{
  CSV,
  JSON_LINES,
  GEOJSON,
  MF_JSON,
  JSON,
} ExportFormat;

static struct
{
  char *format, *output;
  char **objects;
  gboolean fixes, stops, visits;
} given;

static void
add_rows (ScoiiAnswer *answer, gconstpointer reply)
{
  const Scoii__V1__RangeQueryResponse *page = reply;

  scoii_answer_stops (answer, page->stops, page->n_stops);
  scoii_answer_fixes (answer, page->fixes);
}

static gboolean
add_features (gconstpointer reply, gpointer writer, GError **error)
{
  const Scoii__V1__RangeQueryResponse *page = reply;

  scoii_answer_warn (page->info);
  for (gsize i = 0; i < page->n_stops; i++)
    if (!scoii_feature_writer_add_stop (writer, page->stops[i], error))
      return FALSE;
  for (ScoiiFixCursor fix = { .columns = page->fixes }; scoii_fix_cursor_next (&fix);)
    if (!scoii_feature_writer_add_fix (writer, &fix, error))
      return FALSE;
  return TRUE;
}

static gboolean
learn_cells (gconstpointer reply, gpointer writer, G_GNUC_UNUSED GError **error)
{
  const Scoii__V1__ListCellsResponse *page = reply;

  for (gsize i = 0; i < page->n_cells; i++)
    scoii_feature_writer_learn_cell (writer, page->cells[i]);
  return TRUE;
}

static gboolean
learn_plans (const ScoiiContext *context, ScoiiFeatureWriter *writer, GError **error)
{
  const Scoii__V1__Site *site = context->site;
  Scoii__V1__ListCellsRequest request = SCOII__V1__LIST_CELLS_REQUEST__INIT;
  Google__Protobuf__Timestamp last_instant;

  request.site = site->name;
  request.geometry = TRUE;
  for (gsize i = 1; i <= site->n_plans; i++)
    {
      request.at = i < site->n_plans ? &last_instant : NULL;
      if (request.at)
        last_instant = scoii_timestamp_of (scoii_timestamp_ms (site->plans[i]->since) - 1);
      if (!scoii_client_each_page (context->client, "ListCells", &request, learn_cells, writer,
                                   error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
write_features (const ScoiiContext *context, Scoii__V1__RangeQueryRequest *request,
                ExportFormat format, GError **error)
{
  const Google__Protobuf__Duration *max_gap = context->options->settings->max_gap;
  const ScoiiFeatureOptions options = {
    .moving = format == MF_JSON,
    .site = context->site->config,
    .zone = context->zone,
    .max_gap = scoii_duration_ms (max_gap ? max_gap : context->site->config->settings->max_gap),
  };
  g_autoptr (ScoiiFeatureWriter) writer = scoii_feature_writer_new (stdout, &options);

  scoii_context_fill (context, request);
  return (request->list == SCOII__V1__LISTING__LISTING_FIXES
          || learn_plans (context, writer, error))
         && scoii_client_each_page (context->client, "RangeQuery", request, add_features, writer,
                                    error)
         && scoii_feature_writer_finish (writer, error);
}

static int
choose_format (GError **error)
{
  int named = scoii_output_choose_format (given.output, FORMATS, error);

  return given.format && named >= 0 ? scoii_choose ("--format", given.format, FORMATS, error)
                                    : named;
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__RangeQueryRequest request = SCOII__V1__RANGE_QUERY_REQUEST__INIT;
  int format = choose_format (error);

  if (format < 0)
    return FALSE;
  if (given.fixes + given.stops + given.visits > 1)
    return scoii_refuse (error, "give only one of --fixes, --stops and --visits");
  if (!scoii_context_load_site (context, error) || !scoii_redirect_output (given.output, error))
    return FALSE;
  request.list = given.stops    ? SCOII__V1__LISTING__LISTING_STOPS
                 : given.visits ? SCOII__V1__LISTING__LISTING_VISITS
                                : SCOII__V1__LISTING__LISTING_FIXES;
  request.objects = given.objects;
  request.n_objects = given.objects ? g_strv_length (given.objects) : 0;
  if (format == GEOJSON || format == MF_JSON)
    return write_features (context, &request, (ExportFormat)format, error);

  context->format = format == CSV    ? SCOII_FORMAT_CSV
                    : format == JSON ? SCOII_FORMAT_JSON
                                     : SCOII_FORMAT_JSON_LINES;
  return scoii_answer (context, "RangeQuery", &request,
                       scoii_context_table (context, given.stops || given.visits
                                                         ? SCOII_STOP_COLUMNS
                                                         : SCOII_FIX_COLUMNS),
                       add_rows, error);
}

const ScoiiCommand scoii_command_export = {
  .name = "export",
  .usage = "SITE",
  .summary = "Write out fixes or stops as CSV, JSON Lines, GeoJSON or MF-JSON",
  .description
  = "Streams the site's fixes by object and time, or its stops by their begin, however many there "
    "are. `scoii ingest` reads the fixes back from every format.\n\n"
    "In GeoJSON each fix is a point, and each stop is a point in its cell. In OGC MF-JSON each "
    "feature is a stretch of one object's path on one floor.",
  .examples = "scoii export mall -o fixes.csv\n"
              "scoii export mall --visits --from 2025-03-01 --to 2025-04-01 --format jsonl\n"
              "scoii export mall --object 02:5c:00:00:00:01 -o path.geojson",
  .options = (const GOptionEntry[]){
      { "fixes", 0, 0, G_OPTION_ARG_NONE, &given.fixes, "Write the fixes, which is the default",
        NULL },
      { "stops", 0, 0, G_OPTION_ARG_NONE, &given.stops, "Write the stops, however short", NULL },
      { "visits", 0, 0, G_OPTION_ARG_NONE, &given.visits,
        "Write the stops that last at least --min-dwell", NULL },
      { "object", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.objects,
        "Only this object; may be repeated", "ID" },
      { "format", 0, 0, G_OPTION_ARG_STRING, &given.format,
        "By default the ending of the output file, or csv", FORMATS },
      { "output", 'o', 0, G_OPTION_ARG_FILENAME, &given.output,
        "Write to this file in place of standard output; a name in .gz is compressed", "FILE" },
      G_OPTION_ENTRY_NULL,
  },
  .takes = SCOII_TAKES_WINDOW | SCOII_TAKES_SETTINGS | SCOII_TAKES_CELLS | SCOII_TAKES_LABELS
           | SCOII_OWN_FORMAT,
  .run = run,
};
