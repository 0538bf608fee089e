/* writer.h: pipelined ingest. A writer keeps several batches in flight on the Ingest stream. After
 * a lost connection it sends again those that were not acknowledged, which is safe because a fix
 * sent twice counts once. Call a writer from one thread at a time.
 *
 * A batch of up to 1,000,000 bytes also gets through a proxy that limits a call to 1 MiB. */
#pragma once

#include "client.h"

typedef struct ScoiiWriter ScoiiWriter;

/* The batch is durable. Called once for each batch, in order, on a thread of the writer's own. */
typedef void (*ScoiiAckFunc) (const Scoii__V1__IngestResponse *ack, gpointer batch_data,
                              gpointer user_data);
/* Sending failed and will be tried again. Called once for each outage, on the same thread. */
typedef void (*ScoiiRetryFunc) (const GError *cause, gpointer user_data);

/* Any field may be left zero. */
typedef struct
{
  ScoiiAckFunc acknowledged;
  ScoiiRetryFunc retrying;
  GDestroyNotify free_batch_data; /* after the acknowledgement, or when there will be none */
  gpointer user_data;
  gint64 patience; /* milliseconds of outage after which to give up, by default a minute */
} ScoiiWriterOptions;

ScoiiWriter *scoii_writer_new (ScoiiClient *client, const ScoiiWriterOptions *options);

/* Numbers @batch and queues a copy of it, first waiting for room. Takes @batch_data in any case.
 * Returns: FALSE once the writer has given up. */
gboolean scoii_writer_send (ScoiiWriter *writer, Scoii__V1__IngestRequest *batch,
                            gpointer batch_data, GError **error);

/* Waits until every batch so far is acknowledged and its callback has returned. */
gboolean scoii_writer_flush (ScoiiWriter *writer, GError **error);

/* Abandons the batches that are not yet acknowledged. They may be stored or not. */
void scoii_writer_free (ScoiiWriter *writer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiWriter, scoii_writer_free)
