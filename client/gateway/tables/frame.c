#include "gateway/tables/frame.h"

#include "lib/client.h"

typedef struct
{
  guint32 kind, size;
} FrameHead;

void
scoii_frame_append (GString *out, ScoiiFrameKind kind, const void *bytes, gsize size)
{
  const FrameHead head = { kind, (guint32)size };

  g_string_append_len (out, (const char *)&head, sizeof head);
  g_string_append_len (out, bytes, (gssize)size);
}

void
scoii_frame_append_end (GString *out, const GError *error)
{
  int code = !error                             ? GRPC_STATUS_OK
             : error->domain == SCOII_RPC_ERROR ? error->code
                                                : GRPC_STATUS_INVALID_ARGUMENT;
  g_autoptr (GString) end = g_string_append_c (g_string_new (NULL), (char)code);

  g_string_append (end, error ? error->message : "");
  scoii_frame_append (out, SCOII_FRAME_END, end->str, end->len);
}

gboolean
scoii_frames_send (GSocketConnection *socket, GString *frames)
{
  gboolean sent = g_output_stream_write_all (g_io_stream_get_output_stream (G_IO_STREAM (socket)),
                                             frames->str, frames->len, NULL, NULL, NULL);

  g_string_truncate (frames, 0);
  return sent;
}

static gboolean
receive (GSocketConnection *socket, void *bytes, gsize size, GCancellable *cancellable)
{
  gsize n_read;

  return g_input_stream_read_all (g_io_stream_get_input_stream (G_IO_STREAM (socket)), bytes, size,
                                  &n_read, cancellable, NULL)
         && n_read == size;
}

ScoiiFrameKind
scoii_frame_receive (GSocketConnection *socket, GString *content, GCancellable *cancellable)
{
  FrameHead head;

  return receive (socket, &head, sizeof head, cancellable)
                 && receive (socket, g_string_set_size (content, head.size)->str, head.size,
                             cancellable)
             ? (ScoiiFrameKind)head.kind
             : SCOII_FRAME_NONE;
}
