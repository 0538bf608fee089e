#include "api/answer.h"
#include "api/handlers/handlers.h"
#include "query/questions/presence.h"

typedef struct
{
  ScoiiAnswer *answer;
  gint64 at;
} Instant;

static gboolean
add_presence (const char *object, const ScoiiFix *fix, guint32 placed, gpointer user_data)
{
  const Instant *instant = user_data;
  const ScoiiCell cell = scoii_query_describe (instant->answer->query, placed);
  Scoii__V1__Presence message = SCOII__V1__PRESENCE__INIT;

  message.fix = scoii_answer_make_fix (instant->answer, object, fix);
  message.placed_cell = (char *)cell.id;
  message.placed_name = (char *)cell.name;
  message.age_s = scoii_seconds (instant->at - fix->time);
  return scoii_page_add (instant->answer->page, &message);
}

static gboolean
answer_presence (ScoiiCall *call, gconstpointer message, gpointer reply, GError **error)
{
  const Scoii__V1__PresenceQueryRequest *request = message;
  Scoii__V1__PresenceQueryResponse *response = reply;
  ScoiiAnswer *answer = scoii_answer_begin (call, request, error);
  Instant instant = { answer, g_get_real_time () / 1000 };

  if (!answer || !scoii_read_time (request->at, "at", &instant.at, error))
    return FALSE;
  answer->page = scoii_page_new (answer->arena, response, "present", request->page_size);
  if (!scoii_query_presence (answer->query, &instant.at, SCOII_TEXTS (request, cells), add_presence,
                             &instant, error))
    return FALSE;
  response->at = scoii_make_time (answer->arena, instant.at);
  return scoii_answer_finish (answer, response);
}

const ScoiiHandler scoii_handler_presence_query = { .answer = answer_presence };
