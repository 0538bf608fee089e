#include "api/answer.h"
#include "api/fix-page.h"
#include "api/handlers/handlers.h"

static gboolean
answer_trajectory (ScoiiCall *call, gconstpointer message, gpointer reply, GError **error)
{
  const Scoii__V1__TrajectoryQueryRequest *request = message;
  Scoii__V1__TrajectoryQueryResponse *response = reply;
  ScoiiAnswer *answer = scoii_answer_begin (call, request, error);
  const char *object = answer ? scoii_answer_set_subject (answer, request->object, error) : NULL;

  if (!object)
    return FALSE;
  if (request->fixes)
    return scoii_query_list_fixes (
               answer->query, &(ScoiiSelection){ .objects = { &object, 1 } }, scoii_fix_page_add,
               scoii_fix_page_new (answer, request->page_size, &response->fixes), error)
           && scoii_answer_finish (answer, response);

  answer->page = scoii_page_new (answer->arena, response, "stops", request->page_size);
  return scoii_query_trajectory (answer->query, object, scoii_answer_add_stop, answer, error)
         && scoii_answer_finish (answer, response);
}

const ScoiiHandler scoii_handler_trajectory_query = { .answer = answer_trajectory };
