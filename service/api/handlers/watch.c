/* Watch. It looks for events only once the caller has read the last ones, so a slow caller falls
 * behind and holds nothing up. */
#include "query/live/watch.h"
#include "api/answer.h"
#include "api/handlers/handlers.h"
#include "api/request.h"

/* Proxies cut a stream that is silent for a minute, and do not pass on pings. */
#define HEARTBEAT (20 * G_TIME_SPAN_SECOND)
#define DEFAULT_DELAY SCOII_MINUTE

typedef Scoii__V1__WatchResponse WatchResponse;

typedef struct
{
  ScoiiCall *call;
  Scoii__V1__WatchRequest *request; /* a copy, from which @question borrows */
  ScoiiQuestion question;
  ScoiiSite *site;
  ScoiiWatch *watch;
  gint64 sent_at; /* on the monotonic clock */
} Watcher;

/* The replies for one step of the watch. */
typedef struct
{
  ScoiiArena *arena;
  GPtrArray *responses;
  ScoiiPage *page; /* of the last */
} Batch;

static void
watcher_free (gpointer data)
{
  Watcher *watcher = data;

  scoii_journal_unwatch (&watcher->site->journal, watcher->call);
  g_clear_pointer (&watcher->watch, scoii_watch_free);
  scoii_site_unref (watcher->site);
  protobuf_c_message_free_unpacked (&watcher->request->base, NULL);
  g_free (watcher);
}

static Watcher *
watcher_new (ScoiiCall *call, ScoiiSite *site, const Scoii__V1__WatchRequest *request)
{
  Watcher *watcher = g_new0 (Watcher, 1);
  g_autofree guint8 *packed = g_malloc (scoii__v1__watch_request__get_packed_size (request));

  watcher->call = call;
  watcher->site = scoii_site_ref (site);
  watcher->request = scoii__v1__watch_request__unpack (
      NULL, scoii__v1__watch_request__pack (request, packed), packed);
  watcher->question = (ScoiiQuestion){ .window = SCOII_ALL_TIME,
                                       .page = watcher->request->resume_token.data,
                                       .page_size = watcher->request->resume_token.len,
                                       .cancel = scoii_call_get_cancel (call) };
  scoii_journal_watch (&site->journal, (ScoiiChangedFunc)scoii_call_wake, call);
  return watcher;
}

static void
send_with_token (Watcher *watcher, WatchResponse *response)
{
  g_autoptr (GBytes) token = scoii_watch_get_token (watcher->watch);

  response->resume_token.data = (guint8 *)g_bytes_get_data (token, &response->resume_token.len);
  scoii_call_send (watcher->call, response);
  watcher->sent_at = g_get_monotonic_time ();
}

static gboolean
begin (ScoiiCall *call, gconstpointer message, GError **error)
{
  const Scoii__V1__WatchRequest *request = message;
  WatchResponse response = SCOII__V1__WATCH_RESPONSE__INIT;
  ScoiiSite *site = scoii_request_find_site (call, request->site, error);
  ScoiiAnswer *answer = site ? scoii_answer_begin (call, request, error) : NULL;

  if (!answer)
    return FALSE;

  Watcher *watcher = watcher_new (call, site, request);
  scoii_call_set_state (call, watcher, watcher_free);
  if (!scoii_answer_read_options (watcher->request->options, &watcher->question, error))
    return FALSE;
  if (watcher->question.settings.delay < 0)
    watcher->question.settings.delay = answer->query->settings.delay
        = MIN (answer->query->settings.delay, DEFAULT_DELAY);
  watcher->watch = scoii_watch_new (answer->query->snapshot, &watcher->question,
                                    SCOII_TEXTS (watcher->request, cells), error);
  if (!watcher->watch)
    return FALSE;

  scoii_answer_finish (answer, &response);
  response.info->window = NULL;
  send_with_token (watcher, &response);
  return TRUE;
}

static void
add_event (const ScoiiEvent *event, gpointer user_data)
{
  static const Scoii__V1__EventKind kinds[] = {
    [SCOII_EVENT_ENTER] = SCOII__V1__EVENT_KIND__EVENT_KIND_ENTER,
    [SCOII_EVENT_EXIT] = SCOII__V1__EVENT_KIND__EVENT_KIND_EXIT,
    [SCOII_EVENT_LOST] = SCOII__V1__EVENT_KIND__EVENT_KIND_LOST,
  };
  Batch *batch = user_data;
  Scoii__V1__Event message = SCOII__V1__EVENT__INIT;

  message.kind = kinds[event->kind];
  message.object = (char *)event->object;
  message.cell = (char *)event->place.id;
  message.name = (char *)event->place.name;
  message.time = scoii_make_time (batch->arena, event->time);
  message.duration_s = scoii_seconds (event->duration);
  while (!batch->page || !scoii_page_add (batch->page, &message))
    {
      WatchResponse *response = scoii_arena_new (batch->arena, watch_response);

      g_ptr_array_add (batch->responses, response);
      batch->page = scoii_page_new (batch->arena, response, "events", 0);
    }
}

static gboolean
send_events (ScoiiCall *call, GError **error)
{
  Watcher *watcher = scoii_call_get_state (call);
  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_peek (&watcher->site->journal, error);
  g_autoptr (GPtrArray) responses = g_ptr_array_new ();
  Batch batch = { scoii_call_get_arena (call), responses, NULL };
  gboolean more = FALSE;

  if (!snapshot
      || !scoii_watch_advance (watcher->watch, snapshot, g_get_real_time () / 1000, add_event,
                               &batch, &more, error))
    return FALSE;
  for (guint i = 0; i + 1 < responses->len; i++)
    scoii_call_send (call, responses->pdata[i]);
  if (responses->len)
    send_with_token (watcher, responses->pdata[responses->len - 1]);
  else if (g_get_monotonic_time () - watcher->sent_at >= HEARTBEAT)
    send_with_token (watcher, scoii_arena_new (batch.arena, watch_response));
  if (more)
    scoii_call_wake (call);
  return TRUE;
}

static gboolean
produce (ScoiiCall *call, GError **error)
{
  const Watcher *watcher = scoii_call_get_state (call);

  while (!send_events (call, error))
    {
      if (!scoii_call_may_retry (call, error))
        return FALSE;

      g_autoptr (ScoiiSnapshot) caught_up
          = scoii_site_read (watcher->site, scoii_call_get_cancel (call), error);
      if (!caught_up)
        return FALSE;
      scoii_call_note_version (call, caught_up->state->garbage_made);
    }
  return TRUE;
}

const ScoiiHandler scoii_handler_watch = { .receive = begin, .produce = produce, .endless = TRUE };
