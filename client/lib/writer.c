/* The caller queues batches. A receiver thread opens a stream whenever there are any, and reads its
 * acknowledgements, while a second thread sends on it.
 *
 * A proxy may limit the bytes of a whole stream, as nginx does to 1 MiB unless told otherwise. Once
 * a longer stream has failed as it would then, the writer keeps each stream under that size. */
#include "writer.h"
#include "client-private.h"
#include "message-private.h"

#define MAX_QUEUED_BATCHES 256
#define MAX_QUEUED_BYTES (16 << 20) /* also the most that a server takes in one request */
#define SHORT_STREAM_BYTES (1 << 20)
#define MESSAGE_HEADER_BYTES 5

typedef struct
{
  grpc_slice bytes;
  gpointer data;
} Batch;

struct ScoiiWriter
{
  ScoiiClient *client;
  ScoiiWriterOptions options;
  GThread *receiver;

  GMutex lock;
  GCond changed;
  Batch batches[MAX_QUEUED_BATCHES];  /* by id, as a ring */
  guint64 acknowledged, sent, queued; /* the id of the last batch that has got so far */
  gsize bytes;
  ScoiiStream *stream; /* NULL between attempts */
  gsize stream_bytes;  /* sent on it */
  gboolean short_streams, stream_full;
  gboolean stopping;
  GError *failure;
};

static Batch *
batch_of (ScoiiWriter *writer, guint64 id)
{
  return &writer->batches[id % MAX_QUEUED_BATCHES];
}

static void
batch_clear (const ScoiiWriter *writer, Batch *batch)
{
  grpc_slice_unref (batch->bytes);
  if (writer->options.free_batch_data)
    writer->options.free_batch_data (batch->data);
}

static gpointer
send_batches (gpointer data)
{
  ScoiiWriter *writer = data;
  gboolean open = TRUE;

  g_mutex_lock (&writer->lock);
  while (open && writer->stream)
    {
      if (writer->sent == writer->queued)
        {
          g_cond_wait (&writer->changed, &writer->lock);
          continue;
        }

      ScoiiStream *stream = writer->stream;
      /* The acknowledgement may overtake the end of the send. */
      grpc_slice bytes = grpc_slice_ref (batch_of (writer, writer->sent + 1)->bytes);
      gsize total = writer->stream_bytes + MESSAGE_HEADER_BYTES + GRPC_SLICE_LENGTH (bytes);
      gboolean full = writer->short_streams && writer->stream_bytes && total > SHORT_STREAM_BYTES;

      writer->stream_full = full;
      writer->stream_bytes = total;
      writer->sent += !full;
      g_mutex_unlock (&writer->lock);
      if (full)
        scoii_stream_close (stream);
      open = !full && scoii_stream_send_packed (stream, bytes);
      grpc_slice_unref (bytes);
      g_mutex_lock (&writer->lock);
    }
  g_mutex_unlock (&writer->lock);
  return NULL;
}

static gboolean
take_acknowledgement (ScoiiWriter *writer, ScoiiStream *stream, GError **error)
{
  scoii_autoreply Scoii__V1__IngestResponse *ack = scoii_stream_receive (stream, error);

  if (!ack)
    {
      if (!*error)
        g_set_error (error, SCOII_RPC_ERROR, GRPC_STATUS_UNAVAILABLE,
                     "the server ended the stream");
      return FALSE;
    }

  g_mutex_lock (&writer->lock);
  gboolean due = ack->batch_id == writer->acknowledged + 1 && ack->batch_id <= writer->sent;
  g_mutex_unlock (&writer->lock);

  if (!due || !ack->receipt)
    {
      g_set_error (error, SCOII_RPC_ERROR, GRPC_STATUS_DATA_LOSS,
                   "the server's acknowledgement does not match the batch that was sent");
      return FALSE;
    }

  Batch *batch = batch_of (writer, ack->batch_id);
  gsize size = GRPC_SLICE_LENGTH (batch->bytes);

  if (writer->options.acknowledged)
    writer->options.acknowledged (ack, batch->data, writer->options.user_data);
  batch_clear (writer, batch);

  g_mutex_lock (&writer->lock);
  writer->acknowledged++;
  writer->bytes -= size;
  g_cond_broadcast (&writer->changed);
  g_mutex_unlock (&writer->lock);
  return TRUE;
}

/* Runs one stream, from the first batch not yet acknowledged. The lock is held on entry and on
 * return. Returns: (transfer full): what ended it. */
static GError *
run_stream (ScoiiWriter *writer)
{
  g_autoptr (ScoiiStream) stream = scoii_stream_open (writer->client, "Ingest");
  GThread *sender = g_thread_new ("scoii-send", send_batches, writer);
  GError *cause = NULL;

  writer->stream = stream;
  writer->sent = writer->acknowledged;
  writer->stream_bytes = 0;
  writer->stream_full = FALSE;
  g_mutex_unlock (&writer->lock);

  while (take_acknowledgement (writer, stream, &cause))
    ;

  g_mutex_lock (&writer->lock);
  writer->stream = NULL;
  g_cond_broadcast (&writer->changed);
  g_mutex_unlock (&writer->lock);
  scoii_stream_cancel (stream);
  g_thread_join (sender);
  g_mutex_lock (&writer->lock);
  return cause;
}

/* Returns: whether the stream ended for its length, so that the next may follow at once. A proxy's
 * HTTP status 413 arrives as UNKNOWN, and its reset of a stream under way as INTERNAL. */
static gboolean
was_too_long (ScoiiWriter *writer, const GError *cause)
{
  if (writer->short_streams)
    return writer->stream_full && writer->acknowledged == writer->sent;
  writer->short_streams
      = writer->stream_bytes > SHORT_STREAM_BYTES
        && (cause->code == GRPC_STATUS_UNKNOWN || cause->code == GRPC_STATUS_INTERNAL);
  return writer->short_streams;
}

static gpointer
run_streams (gpointer data)
{
  ScoiiWriter *writer = data;
  ScoiiRetry retry = { .patience = writer->options.patience };

  g_mutex_lock (&writer->lock);
  while (!writer->stopping && !writer->failure)
    {
      guint64 before = writer->acknowledged;

      if (before == writer->queued)
        {
          g_cond_wait (&writer->changed, &writer->lock);
          continue;
        }

      g_autoptr (GError) cause = run_stream (writer);

      if (writer->acknowledged > before)
        retry.since = 0;
      if (writer->stopping || was_too_long (writer, cause)
          || writer->acknowledged == writer->queued)
        continue;

      gboolean first = retry.since == 0;
      gint64 pause = scoii_retry_pause (&retry, cause);

      if (pause < 0)
        {
          writer->failure = g_steal_pointer (&cause);
          g_cond_broadcast (&writer->changed);
          break;
        }
      if (first && writer->options.retrying)
        {
          g_mutex_unlock (&writer->lock);
          writer->options.retrying (cause, writer->options.user_data);
          g_mutex_lock (&writer->lock);
        }

      gint64 resume = g_get_monotonic_time () + pause;

      while (!writer->stopping && g_cond_wait_until (&writer->changed, &writer->lock, resume))
        ;
    }
  g_mutex_unlock (&writer->lock);
  return NULL;
}

ScoiiWriter *
scoii_writer_new (ScoiiClient *client, const ScoiiWriterOptions *options)
{
  ScoiiWriter *writer = g_new0 (ScoiiWriter, 1);

  writer->client = client;
  writer->options = *options;
  g_mutex_init (&writer->lock);
  g_cond_init (&writer->changed);
  writer->receiver = g_thread_new ("scoii-ack", run_streams, writer);
  return writer;
}

static gboolean
check_failure (const ScoiiWriter *writer, GError **error)
{
  if (writer->failure)
    g_propagate_error (error, g_error_copy (writer->failure));
  return !writer->failure;
}

static gboolean
enqueue (ScoiiWriter *writer, const Batch *batch, GError **error)
{
  gsize size = GRPC_SLICE_LENGTH (batch->bytes);

  if (size > MAX_QUEUED_BYTES)
    {
      g_set_error (error, SCOII_RPC_ERROR, GRPC_STATUS_INVALID_ARGUMENT,
                   "a batch of %zu bytes is over the limit of %d MiB", size,
                   MAX_QUEUED_BYTES >> 20);
      return FALSE;
    }

  g_mutex_lock (&writer->lock);
  while (!writer->failure
         && (writer->queued - writer->acknowledged == MAX_QUEUED_BATCHES
             || writer->bytes + size > MAX_QUEUED_BYTES))
    g_cond_wait (&writer->changed, &writer->lock);

  gboolean working = check_failure (writer, error);

  if (working)
    {
      *batch_of (writer, ++writer->queued) = *batch;
      writer->bytes += size;
      g_cond_broadcast (&writer->changed);
    }
  g_mutex_unlock (&writer->lock);
  return working;
}

gboolean
scoii_writer_send (ScoiiWriter *writer, Scoii__V1__IngestRequest *batch, gpointer batch_data,
                   GError **error)
{
  batch->batch_id = writer->queued + 1;

  Batch packed = { scoii_message_pack (batch), batch_data };

  if (enqueue (writer, &packed, error))
    return TRUE;
  batch_clear (writer, &packed);
  return FALSE;
}

gboolean
scoii_writer_flush (ScoiiWriter *writer, GError **error)
{
  g_mutex_lock (&writer->lock);
  while (!writer->failure && writer->acknowledged < writer->queued)
    g_cond_wait (&writer->changed, &writer->lock);

  gboolean working = check_failure (writer, error);

  g_mutex_unlock (&writer->lock);
  return working;
}

void
scoii_writer_free (ScoiiWriter *writer)
{
  g_mutex_lock (&writer->lock);
  writer->stopping = TRUE;
  if (writer->stream)
    scoii_stream_cancel (writer->stream);
  g_cond_broadcast (&writer->changed);
  g_mutex_unlock (&writer->lock);
  g_thread_join (writer->receiver);

  for (guint64 id = writer->acknowledged + 1; id <= writer->queued; id++)
    batch_clear (writer, batch_of (writer, id));
  g_clear_error (&writer->failure);
  g_cond_clear (&writer->changed);
  g_mutex_clear (&writer->lock);
  g_free (writer);
}
