#include "api/answer.h"
#include "api/fix-page.h"
#include "api/handlers/handlers.h"
#include "query/questions/within.h"

typedef Scoii__V1__WithinQueryRequest WithinRequest;
typedef Scoii__V1__WithinQueryResponse WithinResponse;

/* A square takes two numbers of up to 5 bytes, and a count of up to 6. */
G_STATIC_ASSERT (SCOII_MOST_SQUARES * 16 <= SCOII_PAGE_BYTES);

static gboolean
read_box (const Scoii__V1__Box *message, const ScoiiSiteConfig *site, ScoiiBox *box, GError **error)
{
  ScoiiPoint low, high;

  if (!scoii_read_point (site, message->x0, message->y0, &low, error)
      || !scoii_read_point (site, message->x1, message->y1, &high, error))
    return FALSE;
  if (low.y > high.y || (low.x > high.x && site->coordinates == SCOII_METRES))
    return scoii_fail (error, SCOII_ERROR_INVALID, "%s",
                       low.y > high.y ? "y0 is above y1" : "x0 is above x1");
  *box = (ScoiiBox){ low.x, low.y, high.x, high.y };
  return TRUE;
}

static gboolean
read_region (ScoiiAnswer *answer, const WithinRequest *request, ScoiiRegion *region, GError **error)
{
  *region = (ScoiiRegion){ scoii_geo_extent (answer->site->coordinates), .floor = request->floor };
  scoii_answer_check_floor (answer, request->floor);
  if (request->box && request->n_polygons)
    return scoii_fail (error, SCOII_ERROR_INVALID, "box: give this or polygons, not both");
  if (request->box)
    return read_box (request->box, answer->site, &region->box, error) || scoii_blame (error, "box");
  return scoii_read_shape (answer->arena, request->polygons, request->n_polygons, answer->site,
                           "polygons", &region->shape, error)
         && (region->shape.n_rings || !request->n_polygons
             || scoii_fail (error, SCOII_ERROR_INVALID, "polygons: the shape has no area"));
}

static gboolean
read_grid (const ScoiiAnswer *answer, const WithinRequest *request, ScoiiSquaresSpec *grid,
           GError **error)
{
  double side = rint (request->grid * scoii_geo_scale (answer->site->coordinates));

  if (!(side >= 1 && side <= G_MAXUINT32))
    return scoii_fail (error, SCOII_ERROR_INVALID, "grid: it must be from %s",
                       answer->site->coordinates == SCOII_LONLAT ? "1e-7 to 429 degrees"
                                                                 : "1 mm to 4,294 km");
  *grid = (ScoiiSquaresSpec){
    (gint64)side,
    request->page_size ? MIN (request->page_size, SCOII_MOST_SQUARES) : SCOII_MOST_SQUARES,
    answer->query->question->min_objects,
  };
  return TRUE;
}

static Scoii__V1__Grid *
make_grid (ScoiiAnswer *answer, gint64 side, const ScoiiSquare *squares, gsize n)
{
  Scoii__V1__Grid *message = scoii_arena_new (answer->arena, grid);

  message->size = scoii_geo_from_units (answer->site->coordinates, side);
  message->n_column = message->n_row = message->n_fixes = n;
  message->column = scoii_arena_array (answer->arena, gint32, n);
  message->row = scoii_arena_array (answer->arena, gint32, n);
  message->fixes = scoii_arena_array (answer->arena, guint64, n);
  for (gsize i = 0; i < n; i++)
    {
      message->column[i] = squares[i].column;
      message->row[i] = squares[i].row;
      message->fixes[i] = squares[i].n_fixes;
    }
  return message;
}

static gboolean
give_counts (ScoiiAnswer *answer, const WithinRequest *request, const ScoiiRegion *region,
             WithinResponse *response, GError **error)
{
  ScoiiSquaresSpec grid = { 0 };
  ScoiiWithin within;

  if ((request->grid != 0 && !read_grid (answer, request, &grid, error))
      || !scoii_query_within (answer->query, region, grid.side ? &grid : NULL, &within, error))
    return FALSE;
  response->suppressed = scoii_answer_suppresses (answer, within.n_objects);
  if (!response->suppressed)
    {
      response->fixes = within.n_fixes;
      response->objects = within.n_objects;
    }
  if (grid.side)
    response->grid = make_grid (answer, grid.side, within.squares, within.n_squares);
  return TRUE;
}

static gboolean
give_listing (ScoiiAnswer *answer, const WithinRequest *request, const ScoiiRegion *region,
              WithinResponse *response, GError **error)
{
  if (request->grid != 0)
    return scoii_fail (error, SCOII_ERROR_INVALID, "grid: give this or list, not both");
  return scoii_query_list_within (answer->query, region, scoii_fix_page_add,
                                  scoii_fix_page_new (answer, request->page_size, &response->list),
                                  error);
}

static gboolean
answer_within (ScoiiCall *call, gconstpointer message, gpointer response, GError **error)
{
  const WithinRequest *request = message;
  ScoiiRegion region;

  if (request->list && !scoii_answer_check_reveal (call, "list", error))
    return FALSE;

  ScoiiAnswer *answer = scoii_answer_begin (call, request, error);
  return answer && read_region (answer, request, &region, error)
         && (request->list ? give_listing : give_counts) (answer, request, &region, response, error)
         && scoii_answer_finish (answer, response);
}

const ScoiiHandler scoii_handler_within_query = { .answer = answer_within };
