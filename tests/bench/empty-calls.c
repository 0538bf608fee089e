/* empty-calls.c: calls the health check on the client library's channel, and prints the
 * nanoseconds that each call took. That is the least that any question can cost. */
#include <grpc/byte_buffer.h>
#include <stdlib.h>

#include "clock.h"
#include "lib/channel-private.h"

#define WARM_UP 100

static gboolean
check (grpc_channel *channel, void *route)
{
  gpr_timespec never = scoii_deadline_after (0);
  grpc_completion_queue *queue = grpc_completion_queue_create_for_pluck (NULL);
  grpc_call *call = grpc_channel_create_registered_call (channel, NULL, GRPC_PROPAGATE_DEFAULTS,
                                                         queue, route, never, NULL);
  grpc_byte_buffer *request = grpc_raw_byte_buffer_create (NULL, 0), *reply = NULL;
  grpc_metadata_array headers = { 0 }, trailers = { 0 };
  grpc_status_code status = GRPC_STATUS_UNKNOWN;
  grpc_slice details = grpc_empty_slice ();
  const grpc_op ops[] = {
    { .op = GRPC_OP_SEND_INITIAL_METADATA },
    { .op = GRPC_OP_SEND_MESSAGE, .data.send_message = { request } },
    { .op = GRPC_OP_SEND_CLOSE_FROM_CLIENT },
    { .op = GRPC_OP_RECV_INITIAL_METADATA, .data.recv_initial_metadata = { &headers } },
    { .op = GRPC_OP_RECV_MESSAGE, .data.recv_message = { &reply } },
    { .op = GRPC_OP_RECV_STATUS_ON_CLIENT,
      .data.recv_status_on_client = { &trailers, &status, &details, NULL } },
  };

  if (grpc_call_start_batch (call, ops, G_N_ELEMENTS (ops), call, NULL) == GRPC_CALL_OK)
    grpc_completion_queue_pluck (queue, call, never, NULL);
  grpc_byte_buffer_destroy (request);
  grpc_byte_buffer_destroy (reply);
  grpc_slice_unref (details);
  grpc_metadata_array_destroy (&headers);
  grpc_metadata_array_destroy (&trailers);
  grpc_call_unref (call);
  grpc_completion_queue_destroy (queue);
  return status == GRPC_STATUS_OK;
}

int
main (int argc, char **argv)
{
  grpc_channel *channel;
  void *route;

  if (argc != 3)
    {
      g_printerr ("usage: bench-empty-calls HOST:PORT COUNT\n");
      return EXIT_FAILURE;
    }
  grpc_init ();
  channel = scoii_channel_new (argv[1], &(ScoiiClientOptions){ 0 }, NULL);
  route = grpc_channel_register_call (channel, "/grpc.health.v1.Health/Check", NULL, NULL);

  g_autoptr (GString) printed = g_string_new (NULL);

  for (gint64 i = -WARM_UP, count = g_ascii_strtoll (argv[2], NULL, 10); i < count; i++)
    {
      gint64 began = now ();

      if (!check (channel, route))
        {
          g_printerr ("bench-empty-calls: the health check failed\n");
          return EXIT_FAILURE;
        }
      if (i >= 0)
        g_string_append_printf (printed, "%" G_GINT64_FORMAT "\n", now () - began);
    }
  g_print ("%s", printed->str);
  grpc_channel_destroy (channel);
  return EXIT_SUCCESS;
}
