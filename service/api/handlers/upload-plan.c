#include "api/handlers/handlers.h"
#include "api/handlers/sites.h"

#define MAX_WARNINGS 1000

typedef struct
{
  char *site;
  gint64 since;
  ScoiiCoordinates coordinates;
  ScoiiPlanBuilder *builder;
} Upload;

static void
upload_free (gpointer data)
{
  Upload *upload = data;

  g_clear_pointer (&upload->builder, scoii_plan_builder_free);
  g_free (upload->site);
  g_free (upload);
}

/* Coordinates that are not stated are the site's, and metres for a new one. */
static gboolean
begin (ScoiiCall *call, const Scoii__V1__UploadPlanRequest *request, GError **error)
{
  Upload *upload = g_new (Upload, 1);
  g_autoptr (GError) failure = NULL;

  *upload = (Upload){ g_strdup (request->site), SCOII_TIME_MIN, SCOII_METRES, NULL };
  scoii_call_set_state (call, upload, upload_free);
  if (!scoii_read_coordinates (request->coordinates, &upload->coordinates))
    {
      const ScoiiSnapshot *snapshot = scoii_request_read_site (call, request->site, &failure);

      if (snapshot)
        upload->coordinates = snapshot->state->config->coordinates;
      else if (!g_error_matches (failure, SCOII_ERROR, SCOII_ERROR_NOT_FOUND))
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
    }
  upload->builder = scoii_plan_builder_new (upload->coordinates);
  return scoii_read_time (request->since, "since", &upload->since, error);
}

static const char *const *
end_with_null (ScoiiArena *arena, char *const *texts, gsize n)
{
  const char **list = scoii_arena_array (arena, const char *, n + 1);

  for (gsize i = 0; i < n; i++)
    list[i] = texts[i];
  list[n] = NULL;
  return list;
}

static gboolean
add_cell (const Upload *upload, const Scoii__V1__Cell *message, GError **error)
{
  g_auto (ScoiiArena) arena = { 0 };
  ScoiiCell cell = { .id = message->id,
                     .name = message->name,
                     .category = message->category,
                     .floors = end_with_null (&arena, message->floors, message->n_floors),
                     .tags = end_with_null (&arena, message->tags, message->n_tags) };

  if (!scoii_read_shape (&arena, message->polygons, message->n_polygons, upload->coordinates,
                         "polygons", &cell.shape, error))
    {
      g_prefix_error (error, "cell \"%.255s\": ", cell.id);
      return FALSE;
    }
  return scoii_plan_builder_add (upload->builder, &cell, error);
}

static gboolean
receive (ScoiiCall *call, gconstpointer message, GError **error)
{
  const Scoii__V1__UploadPlanRequest *request = message;

  if (!scoii_call_get_state (call) && !begin (call, request, error))
    return FALSE;
  for (gsize i = 0; i < request->n_cells; i++)
    if (!scoii_cancel_check (scoii_call_get_cancel (call), error)
        || !add_cell (scoii_call_get_state (call), request->cells[i], error))
      return FALSE;
  return TRUE;
}

static void
add_warnings (ScoiiArena *arena, const ScoiiPlanBuilder *builder,
              Scoii__V1__UploadPlanResponse *response)
{
  gsize n;
  const ScoiiPlanWarning *warnings = scoii_plan_builder_get_warnings (builder, &n);

  response->warnings = scoii_arena_array (arena, Scoii__V1__PlanWarning *, MAX_WARNINGS);
  for (gsize i = 0; i < n; i++)
    {
      gboolean skipped = warnings[i].kind == SCOII_PLAN_LEFT_OUT;

      ++*(skipped ? &response->skipped : &response->repaired);
      if (i >= MAX_WARNINGS)
        continue;

      Scoii__V1__PlanWarning *message = scoii_arena_new (arena, plan_warning);
      message->cell = (char *)warnings[i].id;
      message->name = (char *)warnings[i].name;
      message->skipped = skipped;
      message->message = (char *)warnings[i].reason;
      response->warnings[response->n_warnings++] = message;
    }
}

static gboolean
end (ScoiiCall *call, GError **error)
{
  const Upload *upload = scoii_call_get_state (call);
  ScoiiArena *arena = scoii_call_get_arena (call);
  Scoii__V1__UploadPlanResponse response = SCOII__V1__UPLOAD_PLAN_RESPONSE__INIT;
  g_autoptr (ScoiiPlan) plan = scoii_plan_builder_finish (upload->builder, error);
  ScoiiSite *site = plan ? scoii_request_ensure_site (call, upload->site, &SCOII_NO_CHANGE,
                                                      &response.created, error)
                         : NULL;

  if (!site
      || !scoii_site_set_plan (site, plan, upload->since, scoii_call_get_cancel (call), error))
    return FALSE;
  response.site = scoii_sites_describe_changed (arena, site, error);
  if (!response.site)
    return FALSE;
  scoii_plan_get_cells (plan, &response.cells);
  add_warnings (arena, upload->builder, &response);
  scoii_call_send (call, &response);
  return TRUE;
}

const ScoiiHandler scoii_handler_upload_plan = { .receive = receive, .end = end };
