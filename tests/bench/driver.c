/* driver.c: sends prepared requests through the client library, and records when each reply came.
 *
 * Standard input holds the requests, each a 32-bit length and the message. Standard output gets,
 * for each reply, a Record and the message. Numbers are in the machine's byte order. */
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"
#include "lib/client.h"

/* Times are nanoseconds of CLOCK_MONOTONIC. */
typedef struct
{
  gint64 request, sent, received, length;
} Record;

typedef struct
{
  GByteArray *bytes;
  Record record;
} Log;

static char *method = "Ingest";
static int n_streams = 1, depth = 1, n_rounds = 1;
static gint64 shift, interval;

static const GOptionEntry entries[] = {
  { "method", 0, 0, G_OPTION_ARG_STRING, &method, "The method of every request", "NAME" },
  { "streams", 0, 0, G_OPTION_ARG_INT, &n_streams, "Ingest streams, which take turns", "N" },
  { "depth", 0, 0, G_OPTION_ARG_INT, &depth, "Batches in flight on each stream", "N" },
  { "interval", 0, 0, G_OPTION_ARG_INT64, &interval, "The least time between requests", "NS" },
  { "rounds", 0, 0, G_OPTION_ARG_INT, &n_rounds, "How often to send all the batches", "N" },
  { "shift", 0, 0, G_OPTION_ARG_INT64, &shift, "Added to the fixes' times after a round", "MS" },
  { NULL },
};

static const char *server;
static ScoiiClient *client;
static GPtrArray *requests;
static gint64 began;

static void
require (gboolean holds, const char *otherwise, const GError *error)
{
  if (holds)
    return;
  g_printerr ("bench-driver: %s\n", error ? error->message : otherwise);
  _Exit (EXIT_FAILURE);
}

static void
wait_for_turn (gint64 request)
{
  gint64 early = began + request * interval - now ();

  if (early > 0)
    g_usleep ((gulong)early / 1000);
}

static GPtrArray *
read_requests (const ProtobufCMessageDescriptor *type)
{
  GPtrArray *read = g_ptr_array_new ();
  guint32 length;

  while (fread (&length, sizeof length, 1, stdin) == 1)
    {
      g_autofree guint8 *bytes = g_malloc (length);
      ProtobufCMessage *request = fread (bytes, 1, length, stdin) == length
                                      ? protobuf_c_message_unpack (type, NULL, length, bytes)
                                      : NULL;

      require (request != NULL, "a request is malformed", NULL);
      g_ptr_array_add (read, request);
    }
  return read;
}

/* Logs a reply. A later page counts from the end of this. */
static gboolean
log_reply (gconstpointer reply, gpointer user_data, G_GNUC_UNUSED GError **error)
{
  Log *log = user_data;

  log->record.received = now ();
  log->record.length = (gint64)protobuf_c_message_get_packed_size (reply);
  g_byte_array_append (log->bytes, (const guint8 *)&log->record, sizeof log->record);
  g_byte_array_set_size (log->bytes, log->bytes->len + (guint)log->record.length);
  protobuf_c_message_pack (reply, log->bytes->data + log->bytes->len - log->record.length);
  log->record.sent = now ();
  return TRUE;
}

static void
print_log (Log *log)
{
  require (fwrite (log->bytes->data, 1, log->bytes->len, stdout) == log->bytes->len
               && fflush (stdout) == 0,
           "cannot write the replies", NULL);
  g_byte_array_set_size (log->bytes, 0);
}

static gboolean
print_reply (gconstpointer reply, gpointer user_data, GError **error)
{
  log_reply (reply, user_data, error);
  print_log (user_data);
  return TRUE;
}

static gpointer
feed_stream (gpointer user_data)
{
  g_autoptr (ScoiiStream) stream = scoii_stream_open (client, method);
  g_autofree Record *flying = g_new (Record, (gsize)depth);
  gint64 first = GPOINTER_TO_INT (user_data), n_sent = 0, n_received = 0;
  gint64 n_own = (requests->len - first + n_streams - 1) / n_streams;
  Log log = { .bytes = g_byte_array_new () };

  while (n_received < n_own * n_rounds)
    if (n_sent < n_own * n_rounds && n_sent - n_received < depth)
      {
        gint64 index = first + n_sent % n_own * n_streams;
        gint64 number = n_sent / n_own * requests->len + index;
        Scoii__V1__IngestRequest *batch = requests->pdata[index];

        wait_for_turn (number);
        flying[n_sent++ % depth] = (Record){ .request = number, .sent = now () };
        scoii_stream_send (stream, batch); /* receiving tells of a failure */
        batch->columns->time_delta_ms[0] += shift;
      }
    else
      {
        g_autoptr (GError) error = NULL;
        scoii_autoreply Scoii__V1__IngestResponse *ack = scoii_stream_receive (stream, &error);

        require (ack != NULL, "the stream ended early", error);
        log.record = flying[n_received++ % depth];
        log_reply (ack, &log, NULL);
      }
  print_log (&log);
  g_byte_array_unref (log.bytes);
  return NULL;
}

static void
feed (void)
{
  g_autofree GThread **threads = g_new (GThread *, (gsize)n_streams);

  for (int i = 0; i < n_streams; i++)
    threads[i] = g_thread_new ("stream", feed_stream, GINT_TO_POINTER (i));
  for (int i = 0; i < n_streams; i++)
    g_thread_join (threads[i]);
}

static gboolean
call (ProtobufCMessage *request, Log *log, GError **error)
{
  scoii_autoreply ProtobufCMessage *reply = NULL;

  if (protobuf_c_message_descriptor_get_field_by_name (request->descriptor, "page_token"))
    return scoii_client_each_page (client, method, request, log_reply, log, error);
  reply = scoii_client_call (client, method, request, error);
  return reply && log_reply (reply, log, error);
}

/* Each watcher has a connection of its own, as separate programs would. */
static gpointer
watch (gpointer request)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (ScoiiClient) own
      = scoii_client_new (&(ScoiiClientOptions){ .server = server }, &error);
  Log log = { .bytes = g_byte_array_new () };

  require (own && scoii_client_each_reply (own, method, request, print_reply, &log, &error),
           "a watch failed", error);
  g_byte_array_unref (log.bytes);
  return NULL;
}

static void
watch_each (void)
{
  for (guint i = 1; i < requests->len; i++)
    g_thread_unref (g_thread_new ("watch", watch, requests->pdata[i]));
  watch (requests->pdata[0]);
}

static void
call_each (void)
{
  Log log = { .bytes = g_byte_array_new () };

  for (guint i = 0; i < requests->len; i++)
    {
      g_autoptr (GError) error = NULL;
      gboolean answered;

      wait_for_turn (i);
      log.record = (Record){ .request = i, .sent = now () };
      answered = call (requests->pdata[i], &log, &error);
      require (answered, "a call failed", error);
    }
  print_log (&log);
  g_byte_array_unref (log.bytes);
}

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("HOST:PORT <REQUESTS >REPLIES");
  g_autoptr (GError) error = NULL;
  Scoii__V1__ListSitesRequest greeting = SCOII__V1__LIST_SITES_REQUEST__INIT;
  scoii_autoreply ProtobufCMessage *connected = NULL;
  const ProtobufCMethodDescriptor *described;
  gboolean parsed;

  g_option_context_add_main_entries (context, entries, NULL);
  parsed = g_option_context_parse (context, &argc, &argv, &error);
  require (parsed && argc == 2 && n_streams > 0 && depth > 0, "see --help", error);
  described = protobuf_c_service_descriptor_get_method_by_name (
      &scoii__v1__scoii_service__descriptor, method);
  require (described != NULL, "there is no such method", NULL);
  g_assert (described);
  requests = read_requests (described->input);

  server = argv[1];
  client = scoii_client_new (&(ScoiiClientOptions){ .server = server }, &error);
  connected = client ? scoii_client_call (client, "ListSites", &greeting, &error) : NULL;
  require (connected != NULL, "cannot connect", error);

  began = now ();
  if (g_str_equal (method, "Ingest"))
    feed ();
  else if (g_str_equal (method, "Watch"))
    watch_each ();
  else
    call_each ();
  scoii_client_free (client);
  return EXIT_SUCCESS;
}
