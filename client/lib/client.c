#include <grpc/byte_buffer_reader.h>

#include "channel-private.h"
#include "client-private.h"
#include "message-private.h"

#define SERVICE (&scoii__v1__scoii_service__descriptor)

struct ScoiiClient
{
  char *server;
  gint64 timeout;
  ScoiiClientOptions options; /* with a relay, for when it needs a channel */
  grpc_channel *channel;
  void **routes; /* registered with the channel, one for each method */
  grpc_metadata authorization;
  gboolean has_token;
  gboolean borrowed; /* the server, channel and routes are another client's */

  GMutex lock;
  GQueue calls; /* of grpc_call: those under way */
  gboolean cancelled;
};

/* One call, with a queue of its own, so that a thread waits for nothing but its own operations. */
typedef struct
{
  ScoiiClient *client;
  const ProtobufCMethodDescriptor *method;
  grpc_completion_queue *queue;
  grpc_call *call;
  GList link; /* in the client's calls */

  grpc_metadata_array headers, trailers;
  grpc_byte_buffer *received;
  grpc_status_code status;
  grpc_slice details;
} ClientCall;

G_DEFINE_QUARK (scoii_rpc_error, scoii_rpc_error)

ScoiiRelayFunc scoii_client_relay;

static gboolean
set_token (ScoiiClient *client, const char *token, GError **error)
{
  if (!token)
    return TRUE;

  g_autofree char *value = g_strconcat ("Bearer ", token, NULL);

  client->has_token = TRUE;
  client->authorization.key = grpc_slice_from_static_string ("authorization");
  client->authorization.value = grpc_slice_from_copied_string (value);
  if (grpc_header_nonbin_value_is_legal (client->authorization.value))
    return TRUE;
  g_set_error (error, SCOII_RPC_ERROR, GRPC_STATUS_INVALID_ARGUMENT,
               "a token must be one line of printable ASCII");
  return FALSE;
}

/* If this fails, the channel is one that fails every call. */
static gboolean
open_channel (ScoiiClient *client, const ScoiiClientOptions *options, GError **error)
{
  g_autoptr (GError) failure = NULL;

  grpc_init ();
  client->channel = scoii_channel_new (client->server, options, &failure);
  if (!client->channel)
    client->channel = grpc_lame_client_channel_create (client->server, GRPC_STATUS_UNAVAILABLE,
                                                       failure->message);
  client->routes = g_new (void *, SERVICE->n_methods);
  for (guint i = 0; i < SERVICE->n_methods; i++)
    {
      g_autofree char *path = g_strconcat ("/", SERVICE->name, "/", SERVICE->methods[i].name, NULL);

      client->routes[i] = grpc_channel_register_call (client->channel, path, NULL, NULL);
    }
  if (!failure)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

ScoiiClient *
scoii_client_new (const ScoiiClientOptions *options, GError **error)
{
  g_autoptr (ScoiiClient) client = g_new0 (ScoiiClient, 1);

  g_mutex_init (&client->lock);
  client->server = g_strdup (options->server ? options->server : SCOII_DEFAULT_SERVER);
  client->timeout = options->timeout;
  if (scoii_client_relay)
    client->options = *options;
  if (!set_token (client, options->token, error)
      || (!scoii_client_relay && !open_channel (client, options, error)))
    return NULL;
  return g_steal_pointer (&client);
}

ScoiiClient *
scoii_client_borrow (const ScoiiClient *owner, const char *token, gint64 timeout, GError **error)
{
  g_autoptr (ScoiiClient) client = g_new (ScoiiClient, 1);

  *client = (ScoiiClient){
    .server = owner->server,
    .timeout = timeout ? timeout : owner->timeout,
    .channel = owner->channel,
    .routes = owner->routes,
    .borrowed = TRUE,
  };
  g_mutex_init (&client->lock);
  return set_token (client, token, error) ? g_steal_pointer (&client) : NULL;
}

void
scoii_client_cancel (ScoiiClient *client)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&client->lock);

  client->cancelled = TRUE;
  for (GList *link = client->calls.head; link; link = link->next)
    grpc_call_cancel (link->data, NULL);
}

void
scoii_client_free (ScoiiClient *client)
{
  grpc_slice_unref (client->authorization.value);
  g_mutex_clear (&client->lock);
  if (!client->borrowed && client->channel)
    {
      grpc_channel_destroy (client->channel);
      g_free (client->routes);
      grpc_shutdown ();
    }
  if (!client->borrowed)
    g_free (client->server);
  g_free (client);
}

static const ProtobufCMethodDescriptor *
find_method (const char *name)
{
  const ProtobufCMethodDescriptor *method
      = protobuf_c_service_descriptor_get_method_by_name (SERVICE, name);

  if (!method)
    g_error ("the service has no method %s", name);
  return method;
}

static void
call_init (ClientCall *call, ScoiiClient *client, const char *method, gint64 timeout)
{
  if (!client->channel)
    open_channel (client, &client->options, NULL);

  gpr_timespec deadline = scoii_deadline_after (timeout);

  *call = (ClientCall){
    .client = client,
    .method = find_method (method),
    .queue = grpc_completion_queue_create_for_pluck (NULL),
  };
  scoii_channel_let_reconnect (client->channel, call->queue);
  call->call = grpc_channel_create_registered_call (
      client->channel, NULL, GRPC_PROPAGATE_DEFAULTS, call->queue,
      client->routes[call->method - SERVICE->methods], deadline, NULL);
  call->link.data = call->call;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&client->lock);

  g_queue_push_tail_link (&client->calls, &call->link);
  if (client->cancelled)
    grpc_call_cancel (call->call, NULL);
}

/* Cancels the call if it is still going. Every start must have been waited for. */
static void
call_clear (ClientCall *call)
{
  g_mutex_lock (&call->client->lock);
  g_queue_unlink (&call->client->calls, &call->link);
  g_mutex_unlock (&call->client->lock);
  grpc_byte_buffer_destroy (call->received);
  grpc_slice_unref (call->details);
  grpc_metadata_array_destroy (&call->headers);
  grpc_metadata_array_destroy (&call->trailers);
  grpc_call_unref (call->call);
  grpc_completion_queue_destroy (call->queue);
}

/* Starts the @n operations of the given @types. @message is borrowed until the wait for @tag. */
static void
call_start (ClientCall *call, const grpc_op_type *types, gsize n, grpc_byte_buffer *message,
            void *tag)
{
  grpc_op ops[6] = { 0 };

  for (gsize i = 0; i < n; i++)
    {
      grpc_op *op = &ops[i];

      op->op = types[i];
      switch (types[i])
        {
        case GRPC_OP_SEND_INITIAL_METADATA:
          op->data.send_initial_metadata.count = call->client->has_token ? 1 : 0;
          op->data.send_initial_metadata.metadata = &call->client->authorization;
          break;
        case GRPC_OP_SEND_MESSAGE:
          op->data.send_message.send_message = message;
          break;
        case GRPC_OP_RECV_INITIAL_METADATA:
          op->data.recv_initial_metadata.recv_initial_metadata = &call->headers;
          break;
        case GRPC_OP_RECV_MESSAGE:
          op->data.recv_message.recv_message = &call->received;
          break;
        case GRPC_OP_RECV_STATUS_ON_CLIENT:
          op->data.recv_status_on_client.trailing_metadata = &call->trailers;
          op->data.recv_status_on_client.status = &call->status;
          op->data.recv_status_on_client.status_details = &call->details;
          break;
        default:
          break;
        }
    }

  grpc_call_error refusal = grpc_call_start_batch (call->call, ops, n, tag, NULL);

  if (refusal != GRPC_CALL_OK)
    g_error ("%s is misused: %s", call->method->name, grpc_call_error_to_string (refusal));
}

static gboolean
call_wait (ClientCall *call, void *tag)
{
  return grpc_completion_queue_pluck (call->queue, tag, scoii_deadline_after (0), NULL).success;
}

/* Turns the status that was received into an error, unless it is OK. */
static gboolean
call_check (ClientCall *call, GError **error)
{
  if (call->status == GRPC_STATUS_OK)
    return TRUE;

  g_autofree char *details = g_utf8_make_valid ((const char *)GRPC_SLICE_START_PTR (call->details),
                                                (gssize)GRPC_SLICE_LENGTH (call->details));
  gboolean connected
      = grpc_channel_check_connectivity_state (call->client->channel, 0) == GRPC_CHANNEL_READY;
  /* gRPC wraps the cause of a failed connection in its own bookkeeping, parted by colons. */
  const char *cause = g_strrstr (details, ": ");

  if (call->status == GRPC_STATUS_UNAVAILABLE && !connected)
    g_set_error (error, SCOII_RPC_ERROR, (int)call->status, "cannot reach the server at %s: %s",
                 call->client->server, cause ? cause + 2 : details);
  else if (g_str_has_suffix (details, "http2 header with status: 413"))
    g_set_error (error, SCOII_RPC_ERROR, (int)call->status,
                 "the proxy at %s refuses so large a request (HTTP status 413); for nginx, set "
                 "client_max_body_size 0",
                 call->client->server);
  else if (*details)
    g_set_error_literal (error, SCOII_RPC_ERROR, (int)call->status, details);
  else
    g_set_error (error, SCOII_RPC_ERROR, (int)call->status, "%s failed with gRPC status %d",
                 call->method->name, call->status);
  return FALSE;
}

static void
call_refuse_reply (const ClientCall *call, GError **error)
{
  g_set_error (error, SCOII_RPC_ERROR, GRPC_STATUS_INTERNAL, "%s did not answer with a %s",
               call->client->server, call->method->output->name);
}

/* Moves the message that was received to @bytes. */
static gboolean
call_take_bytes (ClientCall *call, grpc_slice *bytes, GError **error)
{
  grpc_byte_buffer_reader reader;
  gboolean taken = call->received && grpc_byte_buffer_reader_init (&reader, call->received);

  if (taken)
    {
      *bytes = grpc_byte_buffer_reader_readall (&reader);
      grpc_byte_buffer_reader_destroy (&reader);
    }
  else
    call_refuse_reply (call, error);
  g_clear_pointer (&call->received, grpc_byte_buffer_destroy);
  return taken;
}

/* Takes @bytes. Returns: (transfer full): the reply that they hold, or NULL with @error set. */
static gpointer
call_unpack (const ClientCall *call, grpc_slice bytes, GError **error)
{
  gpointer reply = scoii_message_unpack (call->method->output, bytes);

  grpc_slice_unref (bytes);
  if (!reply)
    call_refuse_reply (call, error);
  return reply;
}

/* Returns: (transfer full): the message that was received, or NULL with @error set. */
static gpointer
call_take_reply (ClientCall *call, GError **error)
{
  grpc_slice bytes;

  return call_take_bytes (call, &bytes, error) ? call_unpack (call, bytes, error) : NULL;
}

typedef struct
{
  ClientCall call;
  grpc_byte_buffer *request;
} Unary;

static void
unary_start_packed (Unary *unary, ScoiiClient *client, const char *method, grpc_slice request)
{
  static const grpc_op_type everything[] = {
    GRPC_OP_SEND_INITIAL_METADATA, GRPC_OP_SEND_MESSAGE, GRPC_OP_SEND_CLOSE_FROM_CLIENT,
    GRPC_OP_RECV_INITIAL_METADATA, GRPC_OP_RECV_MESSAGE, GRPC_OP_RECV_STATUS_ON_CLIENT,
  };

  call_init (&unary->call, client, method, client->timeout);
  unary->request = grpc_raw_byte_buffer_create (&request, 1);
  call_start (&unary->call, everything, G_N_ELEMENTS (everything), unary->request, unary);
}

static void
unary_start (Unary *unary, ScoiiClient *client, const char *method, gconstpointer request)
{
  grpc_slice bytes = scoii_message_pack (request);

  unary_start_packed (unary, client, method, bytes);
  grpc_slice_unref (bytes);
  g_assert (((const ProtobufCMessage *)request)->descriptor == unary->call.method->input);
}

static gboolean
unary_finish_packed (Unary *unary, grpc_slice *reply, GError **error)
{
  call_wait (&unary->call, unary);

  gboolean done = call_check (&unary->call, error) && call_take_bytes (&unary->call, reply, error);

  grpc_byte_buffer_destroy (unary->request);
  call_clear (&unary->call);
  return done;
}

static gpointer
unary_finish (Unary *unary, GError **error)
{
  grpc_slice reply;

  return unary_finish_packed (unary, &reply, error) ? call_unpack (&unary->call, reply, error)
                                                    : NULL;
}

static gpointer
call_by_relay (ScoiiClient *client, const char *method, gconstpointer request, GError **error)
{
  const ClientCall call = { .client = client, .method = find_method (method) };
  grpc_slice bytes = scoii_message_pack (request), reply;
  gboolean answered = scoii_client_relay (method, bytes, &reply, error);

  grpc_slice_unref (bytes);
  return answered ? call_unpack (&call, reply, error) : NULL;
}

gpointer
scoii_client_call (ScoiiClient *client, const char *method, gconstpointer request, GError **error)
{
  Unary unary;

  if (!client->channel)
    return call_by_relay (client, method, request, error);
  unary_start (&unary, client, method, request);
  return unary_finish (&unary, error);
}

gboolean
scoii_client_call_packed (ScoiiClient *client, const char *method, grpc_slice request,
                          grpc_slice *reply, GError **error)
{
  Unary unary;

  unary_start_packed (&unary, client, method, request);
  return unary_finish_packed (&unary, reply, error);
}

struct ScoiiPending
{
  Unary unary;
};

ScoiiPending *
scoii_client_start_packed (ScoiiClient *client, const char *method, grpc_slice request)
{
  ScoiiPending *pending = g_new (ScoiiPending, 1);

  unary_start_packed (&pending->unary, client, method, request);
  return pending;
}

gpointer
scoii_pending_finish (ScoiiPending *pending, GError **error)
{
  gpointer reply = unary_finish (&pending->unary, error);

  g_free (pending);
  return reply;
}

void
scoii_pending_free (ScoiiPending *pending)
{
  grpc_call_cancel (pending->unary.call.call, NULL);

  gpointer reply = scoii_pending_finish (pending, NULL);
  scoii_reply_clear (&reply);
}

static ProtobufCBinaryData *
token_field (ProtobufCMessage *message, const char *name)
{
  const ProtobufCFieldDescriptor *field
      = protobuf_c_message_descriptor_get_field_by_name (message->descriptor, name);

  if (!field)
    g_error ("%s has no %s", message->descriptor->name, name);
  return G_STRUCT_MEMBER_P (message, field->offset);
}

gboolean
scoii_client_each_page (ScoiiClient *client, const char *method, gpointer request,
                        ScoiiReplyFunc visit, gpointer user_data, GError **error)
{
  ProtobufCBinaryData *token = token_field (request, "page_token");
  const ProtobufCBinaryData first = *token;
  Unary unary;

  for (gboolean begun = FALSE, more = TRUE; more; begun = TRUE)
    {
      scoii_autoreply ProtobufCMessage *page
          = begun ? unary_finish (&unary, error)
                  : scoii_client_call (client, method, request, error);

      if (!page)
        return FALSE;

      /* The server makes the next page while the caller works on this one. */
      *token = *token_field (page, "next_page_token");
      more = token->len > 0;
      if (more)
        unary_start (&unary, client, method, request);
      *token = first;

      if (visit (page, user_data, error))
        continue;
      if (more)
        {
          grpc_call_cancel (unary.call.call, NULL);
          scoii_reply_clear (&page);
          page = unary_finish (&unary, NULL);
        }
      return FALSE;
    }
  return TRUE;
}

/* Operations are told apart by their tags: the stream for sending headers, @closed for sending, the
 * received message for receiving, and @ended for the status. */
struct ScoiiStream
{
  ClientCall call;
  gboolean closed;
  gboolean ended;
};

static gboolean
perform (ScoiiStream *stream, grpc_op_type type, grpc_byte_buffer *message, void *tag)
{
  call_start (&stream->call, &type, 1, message, tag);
  return call_wait (&stream->call, tag);
}

ScoiiStream *
scoii_stream_open_timed (ScoiiClient *client, const char *method, gint64 timeout)
{
  static const grpc_op_type headers[] = { GRPC_OP_SEND_INITIAL_METADATA };
  static const grpc_op_type outcome[]
      = { GRPC_OP_RECV_INITIAL_METADATA, GRPC_OP_RECV_STATUS_ON_CLIENT };
  ScoiiStream *stream = g_new0 (ScoiiStream, 1);

  call_init (&stream->call, client, method, timeout);
  call_start (&stream->call, headers, G_N_ELEMENTS (headers), NULL, stream);
  call_start (&stream->call, outcome, G_N_ELEMENTS (outcome), NULL, &stream->ended);
  return stream;
}

ScoiiStream *
scoii_stream_open (ScoiiClient *client, const char *method)
{
  return scoii_stream_open_timed (client, method, 0);
}

gboolean
scoii_stream_send_packed (ScoiiStream *stream, grpc_slice bytes)
{
  grpc_byte_buffer *message = grpc_raw_byte_buffer_create (&bytes, 1);
  gboolean sent = perform (stream, GRPC_OP_SEND_MESSAGE, message, &stream->closed);

  grpc_byte_buffer_destroy (message);
  return sent;
}

gboolean
scoii_stream_send (ScoiiStream *stream, gconstpointer request)
{
  g_assert (((const ProtobufCMessage *)request)->descriptor == stream->call.method->input);

  grpc_slice bytes = scoii_message_pack (request);
  gboolean sent = scoii_stream_send_packed (stream, bytes);

  grpc_slice_unref (bytes);
  return sent;
}

void
scoii_stream_close (ScoiiStream *stream)
{
  if (!stream->closed)
    perform (stream, GRPC_OP_SEND_CLOSE_FROM_CLIENT, NULL, &stream->closed);
  stream->closed = TRUE;
}

static void
await_end (ScoiiStream *stream)
{
  if (!stream->ended)
    call_wait (&stream->call, &stream->ended);
  stream->ended = TRUE;
}

gboolean
scoii_stream_receive_packed (ScoiiStream *stream, grpc_slice *reply, GError **error)
{
  perform (stream, GRPC_OP_RECV_MESSAGE, NULL, &stream->call.received);
  if (stream->call.received)
    return call_take_bytes (&stream->call, reply, error);
  await_end (stream);
  call_check (&stream->call, error);
  return FALSE;
}

gpointer
scoii_stream_receive (ScoiiStream *stream, GError **error)
{
  grpc_slice reply;

  return scoii_stream_receive_packed (stream, &reply, error)
             ? call_unpack (&stream->call, reply, error)
             : NULL;
}

gpointer
scoii_stream_finish (ScoiiStream *stream, GError **error)
{
  scoii_stream_close (stream);
  perform (stream, GRPC_OP_RECV_MESSAGE, NULL, &stream->call.received);
  await_end (stream);
  return call_check (&stream->call, error) ? call_take_reply (&stream->call, error) : NULL;
}

void
scoii_stream_cancel (ScoiiStream *stream)
{
  grpc_call_cancel (stream->call.call, NULL);
}

void
scoii_stream_free (ScoiiStream *stream)
{
  scoii_stream_cancel (stream);
  await_end (stream);
  call_wait (&stream->call, stream);
  call_clear (&stream->call);
  g_free (stream);
}

gboolean
scoii_client_each_reply (ScoiiClient *client, const char *method, gconstpointer request,
                         ScoiiReplyFunc visit, gpointer user_data, GError **error)
{
  g_autoptr (ScoiiStream) stream = scoii_stream_open (client, method);

  if (scoii_stream_send (stream, request))
    scoii_stream_close (stream);
  for (;;)
    {
      scoii_autoreply gpointer reply = scoii_stream_receive (stream, error);

      if (!reply)
        return stream->ended && stream->call.status == GRPC_STATUS_OK;
      if (!visit (reply, user_data, error))
        return FALSE;
    }
}
