#include "gateway/tables/worker.h"

#include <unistd.h>

#include "commands/options.h"
#include "commands/questions/watch.h"
#include "commands/sites.h"
#include "gateway/tables/frame.h"
#include "lib/client-private.h"

#define SORT_MIB 64 /* less than a command has, since many workers run at once */

static GSocketConnection *gateway;

static void
send_frame (ScoiiFrameKind kind, const void *bytes, gsize size)
{
  g_autoptr (GString) frame = g_string_sized_new (size + 16);

  scoii_frame_append (frame, kind, bytes, size);
  if (!scoii_frames_send (gateway, frame))
    _exit (EXIT_SUCCESS);
}

static ssize_t
write_frame (void *kind, const char *bytes, size_t size)
{
  send_frame (*(const ScoiiFrameKind *)kind, bytes, size);
  return (ssize_t)size;
}

/* The stream has no buffer: a table has its own, and a note is written whole. */
static FILE *
open_frames (ScoiiFrameKind *kind)
{
  FILE *file = fopencookie (kind, "w", (cookie_io_functions_t){ .write = write_frame });

  (void)setvbuf (file, NULL, _IONBF, 0);
  return file;
}

static void
relay_reply (const Scoii__V1__WatchResponse *reply)
{
  if (reply->reset)
    send_frame (SCOII_FRAME_RESET, NULL, 0);
  if (reply->resume_token.len > 0)
    send_frame (SCOII_FRAME_PLACE, reply->resume_token.data, reply->resume_token.len);
}

static gboolean
relay_call (const char *method, grpc_slice request, grpc_slice *reply, GError **error)
{
  g_autoptr (GString) content = g_string_append_c (g_string_new (method), '\0');

  g_string_append_len (content, (const char *)GRPC_SLICE_START_PTR (request),
                       (gssize)GRPC_SLICE_LENGTH (request));
  send_frame (SCOII_FRAME_CALL, content->str, content->len);
  switch (scoii_frame_receive (gateway, content, NULL))
    {
    case SCOII_FRAME_REPLY:
      *reply = grpc_slice_from_copied_buffer (content->str, content->len);
      return TRUE;
    case SCOII_FRAME_END:
      g_set_error_literal (error, SCOII_RPC_ERROR, content->str[0], content->str + 1);
      return FALSE;
    default:
      _exit (EXIT_SUCCESS);
    }
}

/* Adds to @words. Returns: the command. */
static const ScoiiCommand *
receive_job (GStrvBuilder *words)
{
  g_autoptr (GString) content = g_string_new (NULL);

  for (;;)
    switch (scoii_frame_receive (gateway, content, NULL))
      {
      case SCOII_FRAME_WORD:
        g_strv_builder_add (words, content->str);
        break;
      case SCOII_FRAME_TOKEN:
        g_setenv ("SCOII_TOKEN", content->str, TRUE);
        break;
      case SCOII_FRAME_PLACE:
        scoii_watch_relay.from = g_bytes_new (content->str, content->len);
        break;
      case SCOII_FRAME_COMMAND:
        return *(const ScoiiCommand **)(gpointer)content->str;
      default:
        _exit (EXIT_SUCCESS);
      }
}

/* Ending the process ends its calls, so scoiid stops working for a caller who has left. */
static gpointer
end_with_gateway (G_GNUC_UNUSED gpointer data)
{
  g_socket_condition_wait (g_socket_connection_get_socket (gateway), G_IO_HUP, NULL, NULL);
  _exit (EXIT_SUCCESS);
}

void
scoii_worker_run (GSocketConnection *socket)
{
  static ScoiiFrameKind output = SCOII_FRAME_OUTPUT, note = SCOII_FRAME_NOTE;
  GStrvBuilder *builder = g_strv_builder_new ();
  GError *error = NULL;
  ScoiiContext context;

  gateway = socket;
  stdout = open_frames (&output);
  stderr = open_frames (&note);
  scoii_table_sort_mib = SORT_MIB;
  scoii_watch_relay.replied = relay_reply;
  scoii_client_relay = relay_call;
  g_strv_builder_add (builder, "scoii");

  const ScoiiCommand *command = receive_job (builder);
  char **words = g_strv_builder_end (builder);
  char **arguments = scoii_command_parse (command, &words, &error);

  g_thread_new ("gateway", end_with_gateway, NULL);

  gboolean done = arguments && scoii_context_init (&context, command, arguments, &error)
                  && scoii_run_on_sites (command, &context, &error)
                  && scoii_context_finish (&error);
  GString *end = g_string_new (NULL);

  if (!done && !error)
    g_set_error_literal (&error, SCOII_RPC_ERROR, GRPC_STATUS_UNKNOWN, "");
  scoii_frame_append_end (end, done ? NULL : error);
  scoii_frames_send (gateway, end);
  _exit (EXIT_SUCCESS);
}
