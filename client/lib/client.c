#include <grpc/byte_buffer_reader.h>
#include <grpc/grpc_security.h>

#include "client-private.h"

#define SERVICE (&scoii__v1__scoii_service__descriptor)

struct ScoiiClient
{
  char *server;
  gint64 timeout;
  grpc_channel *channel;
  void **routes; /* registered with the channel, one for each method */
  grpc_metadata authorization;
  gboolean has_token;
};

G_DEFINE_QUARK (scoii_rpc_error, scoii_rpc_error)

static gboolean
read_pem (const char *path, char **text, GError **error)
{
  if (!path)
    return TRUE;
  if (!g_file_get_contents (path, text, NULL, error))
    return FALSE;
  if (strstr (*text, "-----BEGIN "))
    return TRUE;
  g_set_error (error, SCOII_RPC_ERROR, GRPC_STATUS_INVALID_ARGUMENT, "%s is not a PEM file", path);
  return FALSE;
}

static grpc_channel_credentials *
credentials_new (const ScoiiClientOptions *options, GError **error)
{
  g_autofree char *authorities = NULL;
  g_autofree char *certificate = NULL;
  g_autofree char *key = NULL;

  if (!options->certificate_file != !options->key_file)
    {
      g_set_error (error, SCOII_RPC_ERROR, GRPC_STATUS_INVALID_ARGUMENT,
                   "a client certificate and its key must be given together");
      return NULL;
    }
  if (!options->tls && !options->ca_file && !options->key_file)
    return grpc_insecure_credentials_create ();
  if (!read_pem (options->ca_file, &authorities, error)
      || !read_pem (options->certificate_file, &certificate, error)
      || !read_pem (options->key_file, &key, error))
    return NULL;

  grpc_ssl_pem_key_cert_pair pair = { .private_key = key, .cert_chain = certificate };

  return grpc_ssl_credentials_create (authorities, key ? &pair : NULL, NULL, NULL);
}

static grpc_channel *
channel_new (const char *server, grpc_channel_credentials *credentials)
{
  static const struct
  {
    const char *key;
    int value;
  } settings[] = {
    /* Each filter that a call need not pass makes it quicker. */
    { GRPC_ARG_MINIMAL_STACK, 1 },
    { GRPC_ARG_ENABLE_DEADLINE_CHECKS, 1 },
    { GRPC_ARG_ENABLE_RETRIES, 0 },
    { GRPC_ARG_ENABLE_CHANNELZ, 0 },
    /* http_proxy would apply even to loopback. */
    { GRPC_ARG_ENABLE_HTTP_PROXY, 0 },
    /* Notice a server that has vanished without closing the connection, and one that is back. */
    { GRPC_ARG_KEEPALIVE_TIME_MS, 20000 },
    { GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20000 },
    { GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0 },
    { GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100 },
    { GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000 },
    /* Room for a whole page, so that it need not wait for the window to grow. */
    { GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 4 << 20 },
  };
  grpc_arg args[G_N_ELEMENTS (settings)];

  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    args[i] = (grpc_arg){ GRPC_ARG_INTEGER, (char *)settings[i].key,
                          .value.integer = settings[i].value };
  return grpc_channel_create (server, credentials,
                              &(grpc_channel_args){ G_N_ELEMENTS (args), args });
}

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

ScoiiClient *
scoii_client_new (const ScoiiClientOptions *options, GError **error)
{
  g_autoptr (ScoiiClient) client = g_new0 (ScoiiClient, 1);

  grpc_init ();
  client->server = g_strdup (options->server ? options->server : SCOII_DEFAULT_SERVER);
  client->timeout = options->timeout;
  if (!set_token (client, options->token, error))
    return NULL;

  grpc_channel_credentials *credentials = credentials_new (options, error);

  if (!credentials)
    return NULL;
  client->channel = channel_new (client->server, credentials);
  grpc_channel_credentials_release (credentials);

  client->routes = g_new (void *, SERVICE->n_methods);
  for (guint i = 0; i < SERVICE->n_methods; i++)
    {
      g_autofree char *path = g_strconcat ("/", SERVICE->name, "/", SERVICE->methods[i].name, NULL);

      client->routes[i] = grpc_channel_register_call (client->channel, path, NULL, NULL);
    }
  return g_steal_pointer (&client);
}

void
scoii_client_free (ScoiiClient *client)
{
  g_clear_pointer (&client->channel, grpc_channel_destroy);
  grpc_slice_unref (client->authorization.value);
  g_free (client->routes);
  g_free (client->server);
  g_free (client);
  grpc_shutdown ();
}

void
scoii_call_init (ScoiiCall *call, ScoiiClient *client, const char *method, gint64 timeout)
{
  gpr_timespec deadline = gpr_inf_future (GPR_CLOCK_MONOTONIC);

  *call = (ScoiiCall){
    .client = client,
    .method = protobuf_c_service_descriptor_get_method_by_name (SERVICE, method),
    .queue = grpc_completion_queue_create_for_pluck (NULL),
  };
  if (!call->method)
    g_error ("the service has no method %s", method);
  if (timeout > 0)
    deadline = gpr_time_add (gpr_now (GPR_CLOCK_MONOTONIC),
                             gpr_time_from_millis (timeout, GPR_TIMESPAN));
  call->call = grpc_channel_create_registered_call (
      client->channel, NULL, GRPC_PROPAGATE_DEFAULTS, call->queue,
      client->routes[call->method - SERVICE->methods], deadline, NULL);
}

void
scoii_call_clear (ScoiiCall *call)
{
  grpc_byte_buffer_destroy (call->received);
  grpc_slice_unref (call->details);
  grpc_metadata_array_destroy (&call->headers);
  grpc_metadata_array_destroy (&call->trailers);
  grpc_call_unref (call->call);
  grpc_completion_queue_destroy (call->queue);
}

void
scoii_call_start (ScoiiCall *call, const grpc_op_type *types, gsize n, grpc_byte_buffer *message,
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

gboolean
scoii_call_wait (ScoiiCall *call, void *tag)
{
  return grpc_completion_queue_pluck (call->queue, tag, gpr_inf_future (GPR_CLOCK_MONOTONIC), NULL)
      .success;
}

gboolean
scoii_call_check (ScoiiCall *call, GError **error)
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
  else if (*details)
    g_set_error_literal (error, SCOII_RPC_ERROR, (int)call->status, details);
  else
    g_set_error (error, SCOII_RPC_ERROR, (int)call->status, "%s failed with gRPC status %d",
                 call->method->name, call->status);
  return FALSE;
}

gpointer
scoii_call_take_reply (ScoiiCall *call, GError **error)
{
  grpc_byte_buffer_reader reader;
  gpointer reply = NULL;

  if (call->received && grpc_byte_buffer_reader_init (&reader, call->received))
    {
      grpc_slice bytes = grpc_byte_buffer_reader_readall (&reader);

      reply = scoii_message_unpack (call->method->output, bytes);
      grpc_slice_unref (bytes);
      grpc_byte_buffer_reader_destroy (&reader);
    }
  g_clear_pointer (&call->received, grpc_byte_buffer_destroy);
  if (!reply)
    g_set_error (error, SCOII_RPC_ERROR, GRPC_STATUS_INTERNAL, "%s did not answer with a %s",
                 call->client->server, call->method->output->name);
  return reply;
}

typedef struct
{
  ScoiiCall call;
  grpc_byte_buffer *request;
} Unary;

static void
unary_start (Unary *unary, ScoiiClient *client, const char *method, gconstpointer request)
{
  static const grpc_op_type everything[] = {
    GRPC_OP_SEND_INITIAL_METADATA, GRPC_OP_SEND_MESSAGE, GRPC_OP_SEND_CLOSE_FROM_CLIENT,
    GRPC_OP_RECV_INITIAL_METADATA, GRPC_OP_RECV_MESSAGE, GRPC_OP_RECV_STATUS_ON_CLIENT,
  };
  grpc_slice bytes = scoii_message_pack (request);

  scoii_call_init (&unary->call, client, method, client->timeout);
  g_assert (((const ProtobufCMessage *)request)->descriptor == unary->call.method->input);
  unary->request = grpc_raw_byte_buffer_create (&bytes, 1);
  grpc_slice_unref (bytes);
  scoii_call_start (&unary->call, everything, G_N_ELEMENTS (everything), unary->request, unary);
}

static gpointer
unary_finish (Unary *unary, GError **error)
{
  gpointer reply = NULL;

  scoii_call_wait (&unary->call, unary);
  if (scoii_call_check (&unary->call, error))
    reply = scoii_call_take_reply (&unary->call, error);
  grpc_byte_buffer_destroy (unary->request);
  scoii_call_clear (&unary->call);
  return reply;
}

gpointer
scoii_client_call (ScoiiClient *client, const char *method, gconstpointer request, GError **error)
{
  Unary unary;

  unary_start (&unary, client, method, request);
  return unary_finish (&unary, error);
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
  gboolean more = TRUE;
  Unary unary;

  unary_start (&unary, client, method, request);
  while (more)
    {
      scoii_autoreply ProtobufCMessage *page = unary_finish (&unary, error);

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
