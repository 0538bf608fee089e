/* writer.h: puts a site's batches into its journal, and acknowledges them. */
#pragma once

#include "compact/compactor.h"
#include "ingest/columns.h"

/* The memory of the prepared batches that wait in all of a server's writers. */
typedef struct
{
  gsize limit;
  _Atomic gsize bytes;
} ScoiiQueueBudget;

/* Set the first four, and zero the rest. */
typedef struct
{
  ScoiiJournal *journal;
  ScoiiCompactor *compactor;
  ScoiiQueueBudget *budget;
  const ScoiiCancel *stop;

  GMutex lock;      /* for these two */
  GQueue incoming;  /* batches that the writing thread has not seen */
  gboolean writing; /* there is such a thread, or is about to be */

  /* That thread's own. */
  GQueue queue;
  gint64 second_began;
  gsize second_fixes;
} ScoiiWriter;

/* Checks and locates a batch in this thread, and queues it. @columns is copied, but what it points
 * to, and @cancel, must last until @done is called. */
void scoii_writer_add (ScoiiWriter *writer, const ScoiiColumns *columns, const ScoiiCancel *cancel,
                       ScoiiIngestFunc done, gpointer user_data);

/* Returns: TRUE if no thread was writing. The caller must then have one call scoii_writer_run. */
gboolean scoii_writer_start (ScoiiWriter *writer);

/* Appends what is queued. If nothing is, it looks for other servers' entries. If work is waiting in
 * @pool (nullable), it stops after one entry. Returns: TRUE if so, when it must be called again. */
gboolean scoii_writer_run (ScoiiWriter *writer, GThreadPool *pool);
