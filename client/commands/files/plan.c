#include "commands/command.h"
#include "readers/plan-file.h"

#define MESSAGE_BYTES (1 << 20)
#define MAX_WARNINGS_SHOWN 50

static ScoiiPlanOptions given;
static char *from;

static Scoii__V1__UploadPlanResponse *
upload (ScoiiClient *client, Scoii__V1__UploadPlanRequest *request, const GPtrArray *cells,
        GError **error)
{
  g_autoptr (ScoiiStream) stream = scoii_stream_open (client, "UploadPlan");
  gsize bytes = 0;

  request->cells = (Scoii__V1__Cell **)cells->pdata;
  for (guint i = 0; i < cells->len; i++)
    {
      bytes += scoii__v1__cell__get_packed_size (request->cells[request->n_cells++]);
      if (bytes < MESSAGE_BYTES && i + 1 < cells->len)
        continue;
      if (!scoii_stream_send (stream, request))
        break;
      request->cells += request->n_cells;
      request->n_cells = bytes = 0;
    }
  return scoii_stream_finish (stream, error);
}

static void
report_warnings (const Scoii__V1__UploadPlanResponse *reply)
{
  gsize shown = MIN (reply->n_warnings, MAX_WARNINGS_SHOWN);

  for (gsize i = 0; i < shown; i++)
    {
      const Scoii__V1__PlanWarning *warning = reply->warnings[i];

      scoii_warn ("%s cell %s%s%s%s: %s", warning->skipped ? "left out" : "repaired", warning->cell,
                  *warning->name ? " (" : "", warning->name, *warning->name ? ")" : "",
                  warning->message);
    }
  if (reply->repaired + reply->skipped > shown)
    scoii_warn ("and %zu more were repaired or left out", reply->repaired + reply->skipped - shown);
}

/* Returns: the version that @request made. */
static const Scoii__V1__PlanVersion *
find_version (const Scoii__V1__Site *site, const Scoii__V1__UploadPlanRequest *request)
{
  for (gsize i = 0; i < site->n_plans; i++)
    if (!site->plans[i]->since == !request->since
        && scoii_timestamp_ms (site->plans[i]->since) == scoii_timestamp_ms (request->since))
      return site->plans[i];
  return NULL;
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__UploadPlanRequest request = SCOII__V1__UPLOAD_PLAN_REQUEST__INIT;
  Google__Protobuf__Timestamp since;

  if (!scoii_context_load_site (context, error))
    {
      if (!g_error_matches (*error, SCOII_RPC_ERROR, GRPC_STATUS_NOT_FOUND))
        return FALSE;
      g_clear_error (error);
    }
  if (!scoii_option_time (context, "--from", from, &since, &request.since, error))
    return FALSE;

  g_autoptr (ScoiiPlanFile) plan
      = scoii_plan_file_read (context->arguments + 1, &given,
                              context->site ? context->site->config->coordinates
                                            : SCOII__V1__COORDINATES__COORDINATES_UNSPECIFIED,
                              error);

  if (!plan)
    return FALSE;
  scoii_plan_file_report (plan);
  request.site = context->arguments[0];
  request.coordinates = plan->coordinates;

  scoii_autoreply Scoii__V1__UploadPlanResponse *reply
      = upload (context->client, &request, plan->cells, error);

  if (!reply)
    return FALSE;
  report_warnings (reply);
  if (reply->created)
    scoii_say ("Made the site \"%s\", in UTC; `scoii site --zone` changes that.", request.site);

  const Scoii__V1__PlanVersion *version = find_version (reply->site, &request);
  g_autoptr (ScoiiTable) table
      = scoii_context_table (context, "site coordinates cells repaired skipped floors");

  scoii_table_text (table, request.site);
  scoii_table_text (table, scoii_site_coordinates (reply->site));
  scoii_table_count (table, reply->cells);
  scoii_table_count (table, reply->repaired);
  scoii_table_count (table, reply->skipped + plan->n_skipped);
  scoii_table_list (table, version ? version->floors : NULL, version ? version->n_floors : 0);
  return scoii_table_finish (table, error);
}

const ScoiiCommand scoii_command_plan = {
  .name = "plan",
  .usage = "SITE FILE...",
  .summary = "Load a site's floor plan, making the site if need be",
  .description
  = "Each FILE is GeoJSON, an OpenStreetMap indoor export, or IMDF as a folder or ZIP. Together "
    "they replace the plan, and the fixes already stored are located anew. With --from they are "
    "added as a version that is in force from that time.\n\n"
    "Each polygon is a cell, with the properties id, name, floor, category and tags. Usual names "
    "such as level and ref are understood, and --map names the rest. Where there are several files "
    "and one names no floor, its floor is the file's name or its folder's.\n\n"
    "Points and lines are skipped and counted. A polygon that crosses itself is repaired, and one "
    "with no area is left out; both are named.",
  .examples = "scoii plan mall mall.geojson\n"
              "scoii plan campus imdf.zip --language fr\n"
              "scoii plan ward rooms.geojson --map name=RoomLabel --coordinates metres\n"
              "scoii plan mall F1.geojson F2.geojson --control-points points.csv\n"
              "scoii plan mall refit.geojson --from 2025-09-01",
  .options = (const GOptionEntry[]){
      { "from", 0, 0, G_OPTION_ARG_STRING, &from,
        "Add a version in force from this time, and keep the others", "TIME" },
      SCOII_PLAN_OPTION_ENTRIES (given),
      G_OPTION_ENTRY_NULL,
  },
  .run = run,
};
