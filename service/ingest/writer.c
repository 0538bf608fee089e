/* Group commit. Callers prepare their batches side by side and queue them. One thread at a time
 * puts all that is waiting into one journal entry, and acknowledges each batch once that is
 * durable. */
#include "ingest/writer.h"

#include "ingest/intake.h"
#include "journal/append.h"
#include "journal/follow.h"

#define BULK_FIXES 200000 /* in a second */

typedef struct
{
  GList link;
  ScoiiIntake intake;
  const ScoiiCancel *cancel;
  ScoiiIngestFunc done;
  gpointer user_data;
  guint n_drafted; /* of its chunks */
  GError *error;
} Waiting;

/* The requests at the front of the queue that the next entry deals with, in whole or in part. */
typedef struct
{
  guint n_requests, n_chunks;
  gsize size, n_fixes;
} Draft;

static void
prepare (ScoiiWriter *writer, Waiting *request, const ScoiiSnapshot *snapshot)
{
  gsize before = request->intake.memory;

  scoii_intake_prepare (&request->intake, snapshot);
  writer->budget->bytes += request->intake.memory - before;
}

void
scoii_writer_add (ScoiiWriter *writer, const ScoiiColumns *columns, const ScoiiCancel *cancel,
                  ScoiiIngestFunc done, gpointer user_data)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_peek (writer->journal, NULL);
  Waiting *request = g_new (Waiting, 1);

  *request = (Waiting){ .link.data = request,
                        .intake.columns = *columns,
                        .cancel = cancel,
                        .done = done,
                        .user_data = user_data };
  /* A prepared batch takes more memory than its message, so past the budget it is queued as it
   * came, and prepared when its turn comes. */
  if (snapshot && writer->budget->bytes < writer->budget->limit)
    prepare (writer, request, snapshot);

  g_clear_pointer (&snapshot, scoii_snapshot_unref);
  g_mutex_lock (&writer->lock);
  g_queue_push_tail_link (&writer->incoming, &request->link);
  g_mutex_unlock (&writer->lock);
}

gboolean
scoii_writer_start (ScoiiWriter *writer)
{
  g_mutex_lock (&writer->lock);
  gboolean idle = !writer->writing;
  writer->writing = TRUE;
  g_mutex_unlock (&writer->lock);
  return idle;
}

/* Tells the caller of the oldest batch that it is durable, or why it is not. */
static void
acknowledge_first (ScoiiWriter *writer)
{
  Waiting *request = g_queue_pop_head_link (&writer->queue)->data;
  const GError *error = request->error ? request->error : request->intake.refusal;
  ScoiiReceipt receipt = scoii_intake_get_receipt (&request->intake);

  request->done (error ? NULL : &receipt, error, request->user_data);
  writer->budget->bytes -= request->intake.memory;
  scoii_intake_clear (&request->intake);
  g_clear_error (&request->error);
  g_free (request);
}

static guint
count_chunks (const Waiting *request)
{
  return request->error ? 0 : scoii_intake_count_chunks (&request->intake);
}

/* Returns: FALSE if the entry has no room for all that is left of @request. */
static gboolean
draft_request (Draft *draft, Waiting *request, gboolean tail_is_full)
{
  for (request->n_drafted = 0; request->n_drafted < count_chunks (request); request->n_drafted++)
    {
      const ScoiiChunk *chunk = scoii_intake_get_chunk (&request->intake, request->n_drafted);

      if (tail_is_full || draft->size + chunk->size > SCOII_ROW_ROOM
          || draft->n_fixes + chunk->n_fixes > SCOII_ENTRY_MAX_FIXES)
        return FALSE;
      draft->size += chunk->size;
      draft->n_fixes += chunk->n_fixes;
      draft->n_chunks++;
    }
  return TRUE;
}

static Draft
make_draft (ScoiiWriter *writer, const ScoiiSnapshot *base, gboolean tail_is_full)
{
  Draft draft = { 0 };

  for (GList *link = writer->queue.head; link; link = link->next)
    {
      Waiting *request = link->data;

      if (!request->error && scoii_cancel_check (request->cancel, &request->error)
          && !scoii_intake_is_ready (&request->intake, base))
        prepare (writer, request, base);

      gboolean whole = draft_request (&draft, request, tail_is_full);
      if (whole || request->n_drafted > 0)
        draft.n_requests++;
      if (!whole)
        break;
    }
  return draft;
}

static ScoiiOutcome
append_draft (ScoiiWriter *writer, const ScoiiSnapshot *base, const Draft *draft, GError **error)
{
  if (!scoii_reserve_admit (writer->journal->node->store->reserve, draft->size, error))
    return SCOII_IN_DOUBT;

  ScoiiEntryHeader header
      = { scoii_token_new (), scoii_node_now (writer->journal->node), SCOII_ENTRY_FIXES };
  GByteArray *entry = scoii_entry_begin (&header, draft->size);
  g_autofree ScoiiBatch *batches = g_new (ScoiiBatch, draft->n_chunks);
  ScoiiEffect effect = { .batches = batches };

  for (GList *link = writer->queue.head; effect.n_batches < draft->n_chunks; link = link->next)
    {
      const Waiting *request = link->data;

      for (guint i = 0; i < request->n_drafted; i++)
        {
          const ScoiiChunk *chunk = scoii_intake_get_chunk (&request->intake, i);
          ScoiiBatch *batch = &batches[effect.n_batches++];

          *batch = request->intake.batch;
          batch->fixes += chunk->start;
          batch->n_fixes = chunk->n_fixes;
          g_byte_array_append (entry, request->intake.bytes->data + chunk->offset,
                               (guint)chunk->size);
        }
    }
  return scoii_journal_append (writer->journal, base, &header, entry, &effect, writer->stop, error);
}

/* No fix is to be stored, so no append proves that @base was up to date. Read on, since a newer
 * plan or rule could have accepted what was rejected. */
static ScoiiOutcome
confirm_draft (ScoiiWriter *writer, const ScoiiSnapshot *base, GError **error)
{
  g_autoptr (ScoiiSnapshot) last = scoii_journal_read (writer->journal, writer->stop, error);

  if (!last)
    return SCOII_IN_DOUBT;
  return last->view.slot == base->view.slot
                 || (!writer->compactor->stalled
                     && last->state->rules_changed == base->state->rules_changed)
             ? SCOII_APPENDED
             : SCOII_OVERTAKEN;
}

static ScoiiOutcome
write_once (ScoiiWriter *writer, Draft *draft, GError **error)
{
  g_autoptr (ScoiiSnapshot) base
      = scoii_journal_get_base (writer->journal, FALSE, writer->stop, error);

  if (!base)
    return SCOII_IN_DOUBT;

  gboolean full = scoii_policy_tail_is_full (base);
  *draft = make_draft (writer, base, full);
  writer->compactor->stalled = FALSE;
  if (full && draft->n_requests < writer->queue.length
      && !scoii_compactor_stall (writer->compactor, error))
    return SCOII_IN_DOUBT;
  return draft->n_chunks > 0 ? append_draft (writer, base, draft, error)
                             : confirm_draft (writer, base, error);
}

static void
note_progress (ScoiiWriter *writer, gsize n_fixes)
{
  ScoiiNode *node = writer->journal->node;
  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_peek (writer->journal, NULL);
  gint64 now = scoii_node_now (node);

  if (scoii_elapsed (now, writer->second_began, SCOII_SECOND))
    {
      writer->second_began = now;
      writer->second_fixes = 0;
    }
  writer->second_fixes += n_fixes;
  if (writer->second_fixes >= BULK_FIXES || writer->compactor->stalled)
    writer->compactor->bulk_at = now;
  if (snapshot && scoii_policy_needs_fold (snapshot, writer->compactor->stalled, now))
    scoii_compactors_signal (writer->compactor->shared);
}

static void
write_entry (ScoiiWriter *writer)
{
  g_autoptr (GError) error = NULL;
  ScoiiOutcome outcome;
  Draft draft = { 0 };

  scoii_semaphore_acquire (&writer->journal->appending, NULL, NULL);
  do
    outcome = write_once (writer, &draft, &error);
  while (outcome == SCOII_OVERTAKEN);
  scoii_semaphore_release (&writer->journal->appending);

  /* The failure is the store's or the site's, so every queued batch gets it. */
  while (error && writer->queue.head)
    {
      Waiting *request = writer->queue.head->data;

      if (!request->error)
        request->error = g_error_copy (error);
      acknowledge_first (writer);
    }
  if (error)
    {
      writer->compactor->stalled = FALSE;
      return;
    }

  note_progress (writer, draft.n_fixes);
  for (guint i = 0; i < draft.n_requests; i++)
    {
      Waiting *request = writer->queue.head->data;

      for (; request->n_drafted > 0; request->n_drafted--)
        scoii_intake_advance (&request->intake);
      if (count_chunks (request) == 0)
        acknowledge_first (writer);
    }
}

/* Returns: whether there is more to write. If not, the writer has stopped. */
static gboolean
take_incoming (ScoiiWriter *writer, gboolean stalled)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&writer->lock);

  while (writer->incoming.head)
    g_queue_push_tail_link (&writer->queue, g_queue_pop_head_link (&writer->incoming));
  writer->writing = writer->queue.head && !stalled;
  return writer->writing;
}

static gboolean
has_work (ScoiiWriter *writer)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&writer->lock);

  return writer->incoming.head || writer->queue.head;
}

gboolean
scoii_writer_run (ScoiiWriter *writer, GThreadPool *pool)
{
  if (writer->journal->node->store->shared && !has_work (writer))
    scoii_journal_catch_up (writer->journal, writer->stop, NULL);
  for (gboolean first = TRUE; take_incoming (writer, !first && writer->compactor->stalled);
       first = FALSE)
    {
      if (!first && pool && g_thread_pool_unprocessed (pool) > 0)
        return TRUE;
      write_entry (writer);
    }
  return FALSE;
}
