#include "rpc/listener.h"

#include "rpc/call-private.h"
#include "rpc/status.h"

/* How long a caller may leave a reply unread: usually, and when replies fill half their budget. */
#define UNREAD_LIMIT (300 * G_TIME_SPAN_SECOND)
#define UNREAD_LIMIT_WHEN_FULL (5 * G_TIME_SPAN_SECOND)
/* Work ends this much before the caller's deadline, so that the reason still reaches the caller. */
#define DEADLINE_MARGIN_SHARE 20
#define DEADLINE_MARGIN_MOST (100 * G_TIME_SPAN_MILLISECOND)
/* A tick wakes the calls a few at a time, or an event would wait behind a thousand watchers. */
#define TICK_GROUP 16
#define MOST_TICK_GROUPS 64
#define TICK_PAUSE (4 * G_TIME_SPAN_MILLISECOND)

static gint64
find_deadline (const ScoiiCall *call)
{
  gpr_timespec at = gpr_convert_clock_type (call->details.deadline, GPR_CLOCK_MONOTONIC);

  if (at.tv_sec > G_MAXINT32)
    return 0;

  gpr_timespec left = gpr_time_sub (at, gpr_now (GPR_CLOCK_MONOTONIC));
  gint64 micros = MAX (left.tv_sec * G_USEC_PER_SEC + left.tv_nsec / 1000, 0);
  return call->began + micros - MIN (micros / DEADLINE_MARGIN_SHARE, DEADLINE_MARGIN_MOST);
}

static gboolean
authenticate (ScoiiCall *call, GError **error)
{
  grpc_slice header = grpc_empty_slice ();

  if (!call->method->scopes)
    return TRUE;
  for (gsize i = 0; i < call->metadata.count; i++)
    if (grpc_slice_str_cmp (call->metadata.metadata[i].key, "authorization") == 0)
      header = call->metadata.metadata[i].value;
  call->grant = scoii_access_find (call->transport->access, (char *)GRPC_SLICE_START_PTR (header),
                                   GRPC_SLICE_LENGTH (header), error);
  return call->grant
         && scoii_grant_check_scope (call->grant, call->method->scopes, call->method->name, error);
}

static gboolean
admit (ScoiiCall *call, GError **error)
{
  ScoiiTransport *transport = call->transport;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&transport->lock);
  gboolean tokenless = !call->method->scopes;

  if (tokenless && transport->tokenless >= SCOII_MAX_TOKENLESS_CALLS)
    return scoii_fail (error, SCOII_ERROR_EXHAUSTED,
                       "the server has its limit of %d health and reflection calls at once",
                       SCOII_MAX_TOKENLESS_CALLS);
  if (!tokenless && transport->calls.length - transport->tokenless >= SCOII_MAX_CALLS)
    return scoii_fail (error, SCOII_ERROR_EXHAUSTED, "the server has its limit of %d calls at once",
                       SCOII_MAX_CALLS);
  transport->tokenless += !!tokenless;
  call->reservation.job.lane = call->method->scopes == SCOII_SCOPE_INGEST  ? SCOII_LANE_INGEST
                               : call->method->scopes == SCOII_SCOPE_ADMIN ? SCOII_LANE_ADMIN
                                                                           : SCOII_LANE_QUERY;
  call->admitted = TRUE;
  g_queue_push_tail_link (&transport->calls, &call->link);
  return TRUE;
}

static void
on_accepted (gpointer data, gboolean ok)
{
  ScoiiCall *call = data;
  g_autoptr (GError) error = NULL;

  if (ok)
    {
      scoii_listener_accept (call->transport);
      call->began = g_get_monotonic_time ();
      call->cancel.deadline = find_deadline (call);
      call->method = scoii_method_find (call->transport->methods,
                                        (char *)GRPC_SLICE_START_PTR (call->details.method),
                                        GRPC_SLICE_LENGTH (call->details.method));
      if (!call->method)
        scoii_call_refuse (call, GRPC_STATUS_UNIMPLEMENTED, "this server has no such method");
      else if (authenticate (call, &error) && admit (call, &error))
        scoii_call_start (call);
      else
        scoii_call_refuse (call, scoii_status_from_error (error, &call->cancel), error->message);
    }
  scoii_call_unref (call);
}

void
scoii_listener_accept (ScoiiTransport *transport)
{
  grpc_completion_queue *queue = scoii_pool_get_queue (transport->pool);
  ScoiiCall *call = g_new0 (ScoiiCall, 1);

  call->link.data = call->reservation.job.link.data = call;
  call->refs = 1;
  call->transport = transport;
  call->accepted = (ScoiiCompletion){ on_accepted, call };
  call->status = GRPC_STATUS_CANCELLED;
  g_mutex_init (&call->lock);
  grpc_call_details_init (&call->details);
  grpc_metadata_array_init (&call->metadata);

  g_mutex_lock (&transport->lock);
  transport->alive++;
  g_mutex_unlock (&transport->lock);
  /* Once the server is shut down this fails, through the event. */
  grpc_server_request_call (transport->server, &call->grpc, &call->details, &call->metadata, queue,
                            queue, &call->accepted);
}

/* Returns: FALSE for a call that is already being freed. */
static gboolean
try_ref (ScoiiCall *call)
{
  gint refs = g_atomic_int_get (&call->refs);

  while (refs && !g_atomic_int_compare_and_exchange_full (&call->refs, refs, refs + 1, &refs))
    continue;
  return refs > 0;
}

static void
check_call (ScoiiCall *call, gint64 stalled_before, gboolean draining)
{
  GError *error = NULL;

  g_mutex_lock (&call->lock);
  gint64 sending_since = call->sending_since;
  g_mutex_unlock (&call->lock);

  if (sending_since && sending_since < stalled_before)
    grpc_call_cancel_with_status (call->grpc, GRPC_STATUS_RESOURCE_EXHAUSTED,
                                  "the replies were left unread for too long", NULL);
  else if (call->grant && g_atomic_int_get (&call->grant->revoked))
    scoii_fail (&error, SCOII_ERROR_UNAUTHENTICATED, "the token was changed or removed");
  else if (draining && call->method->handler->endless)
    scoii_fail (&error, SCOII_ERROR_UNAVAILABLE, "the server is stopping");
  else if (scoii_cancel_check (&call->cancel, &error) && call->method->handler->produce)
    scoii_call_wake (call);

  if (error)
    scoii_call_stop (call, error);
}

void
scoii_listener_tick (ScoiiTransport *transport)
{
  g_autoptr (GPtrArray) calls = g_ptr_array_new ();
  gboolean full = scoii_budget_get_held (&transport->replies) > transport->replies.limit / 2;
  gint64 stalled_before = g_get_monotonic_time () - (full ? UNREAD_LIMIT_WHEN_FULL : UNREAD_LIMIT);

  g_mutex_lock (&transport->lock);
  gboolean draining = transport->draining;
  for (GList *link = transport->calls.head; link; link = link->next)
    if (try_ref (link->data))
      g_ptr_array_add (calls, link->data);
  g_mutex_unlock (&transport->lock);

  const guint group = MAX (TICK_GROUP, calls->len / MOST_TICK_GROUPS);
  for (guint i = 0; i < calls->len; i++)
    {
      if (i && i % group == 0 && !draining)
        g_usleep (TICK_PAUSE);
      check_call (calls->pdata[i], stalled_before, draining);
      scoii_call_unref (calls->pdata[i]);
    }
}
