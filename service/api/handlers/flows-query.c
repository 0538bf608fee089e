#include "api/answer.h"
#include "api/handlers/handlers.h"
#include "query/questions/flows.h"

#define DEFAULT_MAX_TRAVEL 3600000

static gboolean
add_flow (const ScoiiFlow *flow, gpointer user_data)
{
  ScoiiAnswer *answer = user_data;
  ScoiiCell from = scoii_query_describe (answer->query, flow->from);
  ScoiiCell to = scoii_query_describe (answer->query, flow->to);
  Scoii__V1__Flow message = SCOII__V1__FLOW__INIT;

  message.from_cell = (char *)from.id;
  message.from_name = (char *)from.name;
  message.to_cell = (char *)to.id;
  message.to_name = (char *)to.name;
  message.count = flow->count;
  message.objects = flow->objects;
  message.median_travel_s = scoii_seconds (flow->median_travel);
  return scoii_answer_suppresses (answer, flow->objects) || scoii_page_add (answer->page, &message);
}

static gboolean
answer_flows (ScoiiCall *call, gconstpointer message, gpointer response, GError **error)
{
  const Scoii__V1__FlowsQueryRequest *request = message;
  ScoiiFlowsQuestion question
      = { SCOII_TEXTS (request, cells), SCOII_TEXTS (request, skip), DEFAULT_MAX_TRAVEL };
  ScoiiAnswer *answer = scoii_answer_begin (call, request, error);

  if (!answer
      || !scoii_read_duration (request->max_travel, "max_travel", &question.max_travel, error))
    return FALSE;
  answer->page = scoii_page_new (answer->arena, response, "flows", request->page_size);
  return scoii_query_flows (answer->query, &question, add_flow, answer, error)
         && scoii_answer_finish (answer, response);
}

const ScoiiHandler scoii_handler_flows_query = { .answer = answer_flows };
