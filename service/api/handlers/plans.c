/* UploadPlan, RemovePlan and UndoPlan. */
#include "api/handlers/handlers.h"
#include "api/handlers/sites.h"
#include "journal/append.h"
#include "state/configure.h"

#define MAX_WARNINGS 1000

typedef struct
{
  char *site;
  gint64 since;
  ScoiiSiteConfig *config; /* for what the vertices mean */
  ScoiiPlanBuilder *builder;
} Upload;

static void
upload_free (gpointer data)
{
  Upload *upload = data;

  g_clear_pointer (&upload->builder, scoii_plan_builder_free);
  g_clear_pointer (&upload->config, scoii_site_config_unref);
  g_free (upload->site);
  g_free (upload);
}

/* Coordinates that are not stated are the site's, and metres for a new one. */
static gboolean
begin (ScoiiCall *call, const Scoii__V1__UploadPlanRequest *request, GError **error)
{
  Upload *upload = g_new (Upload, 1);
  g_autoptr (GError) failure = NULL;
  const ScoiiSnapshot *snapshot = scoii_request_read_site (call, request->site, &failure);
  ScoiiSiteChange change = SCOII_NO_CHANGE;

  *upload = (Upload){ g_strdup (request->site), SCOII_TIME_MIN, NULL, NULL };
  scoii_call_set_state (call, upload, upload_free);
  if (failure && !scoii_error_is (failure, SCOII_ERROR_NOT_FOUND))
    return scoii_pass_on (error, &failure);
  scoii_read_projection (request->projection, &change.to.projection);
  change.sets_coordinates = scoii_read_coordinates (request->coordinates, &change.to.coordinates)
                            || request->projection;
  upload->config
      = scoii_site_config_new (snapshot ? snapshot->state->config : NULL, &change, 0, error);
  if (!upload->config)
    return FALSE;
  upload->builder = scoii_plan_builder_new (upload->config->coordinates);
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

  if (!scoii_read_shape (&arena, message->polygons, message->n_polygons, upload->config, "polygons",
                         &cell.shape, error))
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
  ScoiiSiteChange change = SCOII_NO_CHANGE;

  if (!plan)
    return FALSE;
  scoii_plan_get_cells (plan, &response.cells);
  add_warnings (arena, upload->builder, &response);
  if (!response.cells)
    return scoii_fail (error, SCOII_ERROR_INVALID, "cells: the plan has no usable cell%s%s",
                       response.n_warnings ? "; the first was left out: " : "",
                       response.n_warnings ? response.warnings[0]->message : "");

  change.sets_coordinates = TRUE;
  change.to.coordinates = upload->config->coordinates;
  change.to.projection = upload->config->projection;

  ScoiiSite *site
      = scoii_request_ensure_site (call, upload->site, &change, &response.created, error);
  g_autoptr (ScoiiSnapshot) snapshot = site ? scoii_journal_peek (&site->journal, error) : NULL;
  if (!snapshot
      || (!scoii_site_config_has_same_coordinates (snapshot->state->config, upload->config)
          && !scoii_site_configure (site, &change, scoii_call_get_cancel (call), error))
      || !scoii_site_set_plan (site, plan, upload->since, scoii_call_get_cancel (call), error))
    return FALSE;
  response.site = scoii_sites_describe_changed (arena, site, error);
  if (!response.site)
    return FALSE;
  scoii_call_send (call, &response);
  return TRUE;
}

/* Takes @command. Returns: (nullable): the site as it then is. */
static Scoii__V1__Site *
change_plan (ScoiiCall *call, const char *name, ScoiiCommand command, GError **error)
{
  ScoiiSite *site = scoii_request_find_site (call, name, error);

  if (!site)
    g_byte_array_unref (command.body);
  if (!site || !scoii_journal_submit (&site->journal, command, scoii_call_get_cancel (call), error))
    return NULL;
  return scoii_sites_describe_changed (scoii_call_get_arena (call), site, error);
}

static gboolean
remove_plan (ScoiiCall *call, gconstpointer message, gpointer reply, GError **error)
{
  const Scoii__V1__RemovePlanRequest *request = message;
  Scoii__V1__RemovePlanResponse *response = reply;
  gint64 since = SCOII_TIME_MIN;

  return scoii_read_time (request->since, "since", &since, error)
         && (response->site
             = change_plan (call, request->site, scoii_command_remove_plan (since), error));
}

static gboolean
undo_plan (ScoiiCall *call, gconstpointer message, gpointer reply, GError **error)
{
  const Scoii__V1__UndoPlanRequest *request = message;
  Scoii__V1__UndoPlanResponse *response = reply;

  response->site = change_plan (call, request->site, scoii_command_undo_plan (FALSE), error);
  return response->site != NULL;
}

const ScoiiHandler scoii_handler_remove_plan = { .answer = remove_plan };
const ScoiiHandler scoii_handler_undo_plan = { .answer = undo_plan };
const ScoiiHandler scoii_handler_upload_plan = { .receive = receive, .end = end };
