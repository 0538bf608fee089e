/* client-private.h: what unary calls, streams and the writer share. */
#pragma once

#include <grpc/grpc.h>

#include "client.h"

/* One call, with a queue of its own, so that a thread waits for nothing but its own operations. */
typedef struct
{
  ScoiiClient *client;
  const ProtobufCMethodDescriptor *method;
  grpc_completion_queue *queue;
  grpc_call *call;

  grpc_metadata_array headers, trailers;
  grpc_byte_buffer *received;
  grpc_status_code status;
  grpc_slice details;
} ScoiiCall;

/* @timeout is in milliseconds, or 0 for none. */
G_GNUC_INTERNAL void scoii_call_init (ScoiiCall *call, ScoiiClient *client, const char *method,
                                      gint64 timeout);
/* Cancels the call if it is still going. Every start must have been waited for. */
G_GNUC_INTERNAL void scoii_call_clear (ScoiiCall *call);

/* Starts the @n operations of the given @types. @message is borrowed until the wait for @tag. */
G_GNUC_INTERNAL void scoii_call_start (ScoiiCall *call, const grpc_op_type *types, gsize n,
                                       grpc_byte_buffer *message, void *tag);
G_GNUC_INTERNAL gboolean scoii_call_wait (ScoiiCall *call, void *tag);

/* Turns the status that was received into an error, unless it is OK. */
G_GNUC_INTERNAL gboolean scoii_call_check (ScoiiCall *call, GError **error);
/* Returns: (transfer full): the message that was received, or NULL with @error set. */
G_GNUC_INTERNAL gpointer scoii_call_take_reply (ScoiiCall *call, GError **error);

/* Returns: (transfer full): the bytes of @message. */
G_GNUC_INTERNAL grpc_slice scoii_message_pack (gconstpointer message);
/* Returns: (transfer full): a message for scoii_reply_clear, or NULL if @bytes is not a @type. */
G_GNUC_INTERNAL gpointer scoii_message_unpack (const ProtobufCMessageDescriptor *type,
                                               grpc_slice bytes);

G_GNUC_INTERNAL gboolean scoii_stream_send_packed (ScoiiStream *stream, grpc_slice bytes);
/* Makes sending and receiving fail at once. Any thread may call it. */
G_GNUC_INTERNAL void scoii_stream_cancel (ScoiiStream *stream);
