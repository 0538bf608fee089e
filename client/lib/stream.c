#include "client-private.h"

/* Operations are told apart by their tags: the stream for the greeting, @closed for sending, the
 * received message for receiving, and @ended for the status. */
struct ScoiiStream
{
  ScoiiCall call;
  gboolean closed;
  gboolean ended;
};

static gboolean
perform (ScoiiStream *stream, grpc_op_type type, grpc_byte_buffer *message, void *tag)
{
  scoii_call_start (&stream->call, &type, 1, message, tag);
  return scoii_call_wait (&stream->call, tag);
}

ScoiiStream *
scoii_stream_open (ScoiiClient *client, const char *method)
{
  static const grpc_op_type greeting[] = { GRPC_OP_SEND_INITIAL_METADATA };
  static const grpc_op_type outcome[]
      = { GRPC_OP_RECV_INITIAL_METADATA, GRPC_OP_RECV_STATUS_ON_CLIENT };
  ScoiiStream *stream = g_new0 (ScoiiStream, 1);

  scoii_call_init (&stream->call, client, method, 0);
  scoii_call_start (&stream->call, greeting, G_N_ELEMENTS (greeting), NULL, stream);
  scoii_call_start (&stream->call, outcome, G_N_ELEMENTS (outcome), NULL, &stream->ended);
  return stream;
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
    scoii_call_wait (&stream->call, &stream->ended);
  stream->ended = TRUE;
}

gpointer
scoii_stream_receive (ScoiiStream *stream, GError **error)
{
  perform (stream, GRPC_OP_RECV_MESSAGE, NULL, &stream->call.received);
  if (stream->call.received)
    return scoii_call_take_reply (&stream->call, error);
  await_end (stream);
  scoii_call_check (&stream->call, error);
  return NULL;
}

gpointer
scoii_stream_finish (ScoiiStream *stream, GError **error)
{
  scoii_stream_close (stream);
  perform (stream, GRPC_OP_RECV_MESSAGE, NULL, &stream->call.received);
  await_end (stream);
  return scoii_call_check (&stream->call, error) ? scoii_call_take_reply (&stream->call, error)
                                                 : NULL;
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
  scoii_call_wait (&stream->call, stream);
  scoii_call_clear (&stream->call);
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
