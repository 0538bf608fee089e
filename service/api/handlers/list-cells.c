#include "api/handlers/handlers.h"
#include "api/request.h"
#include "rpc/page.h"

/* Returns: (nullable) */
static const ScoiiPlan *
find_plan (const ScoiiAtlas *atlas, gint64 time)
{
  gsize n;
  const ScoiiPlanVersion *versions = scoii_atlas_get_versions (atlas, &n);

  while (n && versions[n - 1].from > time)
    n--;
  return n ? versions[n - 1].plan : NULL;
}

static gboolean
add_cell (ScoiiPage *page, const ScoiiPlan *plan, const ScoiiCell *cell, double area,
          gboolean geometry)
{
  g_auto (ScoiiArena) arena = { 0 };
  Scoii__V1__Cell message = SCOII__V1__CELL__INIT;

  message.id = (char *)cell->id;
  message.name = (char *)cell->name;
  message.category = (char *)cell->category;
  message.floors = (char **)cell->floors;
  message.n_floors = g_strv_length (message.floors);
  message.tags = (char **)cell->tags;
  message.n_tags = g_strv_length (message.tags);
  message.area_m2 = area;
  if (geometry)
    message.polygons = scoii_make_polygons (&arena, cell->shape, scoii_plan_get_coordinates (plan),
                                            &message.n_polygons);
  return scoii_page_add (page, &message);
}

static gboolean
list_cells (ScoiiCall *call, gconstpointer message, gpointer reply, GError **error)
{
  const Scoii__V1__ListCellsRequest *request = message;
  Scoii__V1__ListCellsResponse *response = reply;
  ScoiiArena *arena = scoii_call_get_arena (call);
  const ScoiiSnapshot *snapshot = scoii_request_read_site (call, request->site, error);
  gint64 time = SCOII_TIME_MAX;
  ScoiiBookmark first;

  if (!snapshot || !scoii_read_time (request->at, "at", &time, error)
      || !scoii_request_read_bookmark (request->page_token, &first, error))
    return FALSE;

  const ScoiiPlan *plan = find_plan (snapshot->view.atlas, time);
  ScoiiPage *page = scoii_page_new (arena, response, "cells", request->page_size);
  guint32 n_cells = 0;
  const ScoiiCell *cells = plan ? scoii_plan_get_cells (plan, &n_cells) : NULL;

  response->coordinates = scoii_make_coordinates (snapshot->state->config->coordinates);
  for (guint32 i = 0; i < n_cells && !response->next_page_token.len; i++)
    if (strcmp (cells[i].id, first.name) >= 0
        && !add_cell (page, plan, &cells[i], scoii_plan_get_area (plan, i), request->geometry))
      response->next_page_token
          = scoii_request_make_bookmark (arena, (ScoiiBookmark){ cells[i].id, 0 });
  return TRUE;
}

const ScoiiHandler scoii_handler_list_cells = { .answer = list_cells };
