#include "api/answer.h"
#include "api/handlers/handlers.h"
#include "query/questions/near.h"

#define DEFAULT_NEIGHBOURS 10

static gboolean
read_near (const Scoii__V1__NearQueryRequest *request, const ScoiiSiteConfig *site, ScoiiNear *near,
           GError **error)
{
  *near = (ScoiiNear){ .k = request->k ? request->k : DEFAULT_NEIGHBOURS,
                       .floor = request->floor,
                       .objects = request->objects };
  if (near->k > SCOII_MAX_NEIGHBOURS)
    return scoii_fail (error, SCOII_ERROR_INVALID, "k: the limit is %d", SCOII_MAX_NEIGHBOURS);
  if (!request->point)
    return scoii_fail (error, SCOII_ERROR_INVALID, "point: it is missing");
  return scoii_read_point (site, request->point->x, request->point->y, &near->point, error)
         || scoii_blame (error, "point");
}

static gboolean
answer_near (ScoiiCall *call, gconstpointer request, gpointer response, GError **error)
{
  ScoiiAnswer *answer = scoii_answer_begin (call, request, error);
  const ScoiiNeighbour *found;
  ScoiiNear near;
  gsize n;

  if (!answer || !read_near (request, answer->site, &near, error)
      || !scoii_query_near (answer->query, &near, &found, &n, error))
    return FALSE;

  scoii_answer_check_floor (answer, near.floor);

  ScoiiPage *page = scoii_page_new (answer->arena, response, "neighbours", 0);
  for (gsize i = 0; i < n; i++)
    {
      Scoii__V1__Neighbour message = SCOII__V1__NEIGHBOUR__INIT;

      message.fix = scoii_answer_make_fix (answer, found[i].object, &found[i].fix);
      message.distance_m = found[i].metres;
      if (!scoii_page_add (page, &message))
        return scoii_fail (error, SCOII_ERROR_INVALID,
                           "k: with names this long, only %zu neighbours fit in a reply", i);
    }
  return scoii_answer_finish (answer, response);
}

const ScoiiHandler scoii_handler_near_query = { .answer = answer_near };
