/* Group commit. Callers prepare their batches side by side and queue them; one thread at a time
 * puts all that is waiting into one entry. */
#include "site/intake.h"
#include "site/policy.h"
#include "site/site-private.h"

#define BULK_FIXES 200000 /* in a second */

typedef struct
{
  GList link;
  ScoiiIntake intake;
  const ScoiiCancel *cancel;
  ScoiiIngestFunc done;
  gpointer user_data;
  guint n_drafted; /* of its pieces */
  GError *error;
} Request;

/* The requests at the front of the queue that the next entry deals with, in whole or in part. */
typedef struct
{
  guint n_requests, n_pieces;
  gsize size, n_fixes;
} Draft;

static void
prepare (ScoiiHost *host, Request *request, const ScoiiSnapshot *snapshot)
{
  gsize before = request->intake.memory;

  scoii_intake_prepare (&request->intake, snapshot);
  host->queue_bytes += request->intake.memory - before;
}

void
scoii_site_ingest (ScoiiSite *site, const ScoiiColumns *columns, const ScoiiCancel *cancel,
                   ScoiiIngestFunc done, gpointer user_data)
{
  ScoiiHost *host = site->journal.host;
  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_peek (&site->journal, NULL);
  Request *request = g_new (Request, 1);

  *request = (Request){ .link.data = request,
                        .intake.columns = *columns,
                        .cancel = cancel,
                        .done = done,
                        .user_data = user_data };
  /* Past the budget, a batch waits in the smaller form in which it came. */
  if (snapshot && host->queue_bytes < host->queue_budget)
    prepare (host, request, snapshot);

  /* Once the batch is queued, its caller may be told and let go of the site. */
  g_autoptr (ScoiiSite) held = scoii_site_ref (site);
  g_clear_pointer (&snapshot, scoii_snapshot_unref);
  g_mutex_lock (&held->lock);
  g_queue_push_tail_link (&held->incoming, &request->link);
  g_mutex_unlock (&held->lock);
  scoii_writer_wake (held);
}

void
scoii_writer_wake (ScoiiSite *site)
{
  GThreadPool *writers = site->journal.host->writers;

  g_mutex_lock (&site->lock);
  gboolean idle = !site->writing;
  site->writing = TRUE;
  g_mutex_unlock (&site->lock);
  if (idle && writers)
    g_thread_pool_push (writers, scoii_site_ref (site), NULL);
}

static void
finish_first (ScoiiSite *site)
{
  Request *request = g_queue_pop_head_link (&site->queue)->data;
  const GError *error = request->error ? request->error : request->intake.refusal;
  ScoiiReceipt receipt = scoii_intake_get_receipt (&request->intake);

  request->done (error ? NULL : &receipt, error, request->user_data);
  site->journal.host->queue_bytes -= request->intake.memory;
  scoii_intake_clear (&request->intake);
  g_clear_error (&request->error);
  g_free (request);
}

static guint
count_pieces (const Request *request)
{
  return request->error ? 0 : scoii_intake_count_pieces (&request->intake);
}

/* Returns: FALSE if the entry has no room for all that is left of @request. */
static gboolean
draft_request (Draft *draft, Request *request, gboolean tail_is_full)
{
  for (request->n_drafted = 0; request->n_drafted < count_pieces (request); request->n_drafted++)
    {
      const ScoiiPiece *piece = scoii_intake_get_piece (&request->intake, request->n_drafted);

      if (tail_is_full || draft->size + piece->size > SCOII_ROW_ROOM
          || draft->n_fixes + piece->n_fixes > SCOII_ENTRY_MAX_FIXES)
        return FALSE;
      draft->size += piece->size;
      draft->n_fixes += piece->n_fixes;
      draft->n_pieces++;
    }
  return TRUE;
}

static Draft
make_draft (ScoiiSite *site, const ScoiiSnapshot *base, gboolean tail_is_full)
{
  Draft draft = { 0 };

  for (GList *link = site->queue.head; link; link = link->next)
    {
      Request *request = link->data;

      if (!request->error && scoii_cancel_check (request->cancel, &request->error)
          && !scoii_intake_is_ready (&request->intake, base))
        prepare (site->journal.host, request, base);

      gboolean whole = draft_request (&draft, request, tail_is_full);
      if (whole || request->n_drafted > 0)
        draft.n_requests++;
      if (!whole)
        break;
    }
  return draft;
}

static ScoiiOutcome
append_draft (ScoiiSite *site, const ScoiiSnapshot *base, const Draft *draft, GError **error)
{
  ScoiiEntryHeader header
      = { scoii_token_new (), scoii_host_now (site->journal.host), SCOII_ENTRY_FIXES };
  GByteArray *entry = scoii_entry_begin (&header, draft->size);
  g_autofree ScoiiBatch *batches = g_new (ScoiiBatch, draft->n_pieces);
  ScoiiEffect effect = { .batches = batches };

  for (GList *link = site->queue.head; effect.n_batches < draft->n_pieces; link = link->next)
    {
      const Request *request = link->data;

      for (guint i = 0; i < request->n_drafted; i++)
        {
          const ScoiiPiece *piece = scoii_intake_get_piece (&request->intake, i);
          ScoiiBatch *batch = &batches[effect.n_batches++];

          *batch = request->intake.batch;
          batch->fixes += piece->start;
          batch->n_fixes = piece->n_fixes;
          g_byte_array_append (entry, request->intake.bytes->data + piece->offset,
                               (guint)piece->size);
        }
    }
  return scoii_journal_append (&site->journal, base, &header, entry, &effect, &site->stop, error);
}

/* With nothing to append, the receipts still hold only if @base is the last. */
static ScoiiOutcome
confirm_draft (ScoiiSite *site, const ScoiiSnapshot *base, GError **error)
{
  g_autoptr (ScoiiSnapshot) last = scoii_journal_read (&site->journal, &site->stop, error);

  if (!last)
    return SCOII_IN_DOUBT;
  return last->view.slot == base->view.slot
                 || (!site->parked && last->state->terms == base->state->terms)
             ? SCOII_APPENDED
             : SCOII_OVERTAKEN;
}

/* Asks for a fold. Fails if the last one failed, rather than keep the callers waiting. */
static gboolean
park (ScoiiSite *site, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&site->lock);

  if (site->fold_failure)
    {
      g_propagate_prefixed_error (error, g_error_copy (site->fold_failure),
                                  "the tail is full and cannot be folded: ");
      return FALSE;
    }
  site->parked = TRUE;
  return TRUE;
}

static ScoiiOutcome
write_once (ScoiiSite *site, Draft *draft, GError **error)
{
  g_autoptr (ScoiiSnapshot) base
      = scoii_journal_get_base (&site->journal, FALSE, &site->stop, error);

  if (!base)
    return SCOII_IN_DOUBT;

  gboolean full = scoii_policy_tail_is_full (base);
  *draft = make_draft (site, base, full);
  site->parked = FALSE;
  if (full && draft->n_requests < site->queue.length && !park (site, error))
    return SCOII_IN_DOUBT;
  return draft->n_pieces > 0 ? append_draft (site, base, draft, error)
                             : confirm_draft (site, base, error);
}

static void
note_progress (ScoiiSite *site, gsize n_fixes)
{
  ScoiiHost *host = site->journal.host;
  g_autoptr (ScoiiSnapshot) snapshot = scoii_journal_peek (&site->journal, NULL);
  gint64 now = scoii_host_now (host);

  if (scoii_elapsed (now, site->second_began, SCOII_SECOND))
    {
      site->second_began = now;
      site->second_fixes = 0;
    }
  site->second_fixes += n_fixes;
  if (site->second_fixes >= BULK_FIXES || site->parked)
    site->bulk_at = now;
  if (snapshot && scoii_policy_needs_fold (snapshot, site->parked, now))
    scoii_host_stir (host, SCOII_LANE_FOLD);
}

static void
write_entry (ScoiiSite *site)
{
  g_autoptr (GError) error = NULL;
  ScoiiOutcome outcome;
  Draft draft = { 0 };

  scoii_gate_enter (&site->journal.turn, NULL, NULL);
  do
    outcome = write_once (site, &draft, &error);
  while (outcome == SCOII_OVERTAKEN);
  scoii_gate_leave (&site->journal.turn);

  /* Those behind would fare no better. */
  while (error && site->queue.head)
    {
      Request *request = site->queue.head->data;

      if (!request->error)
        request->error = g_error_copy (error);
      finish_first (site);
    }
  if (error)
    {
      site->parked = FALSE;
      return;
    }

  note_progress (site, draft.n_fixes);
  for (guint i = 0; i < draft.n_requests; i++)
    {
      Request *request = site->queue.head->data;

      for (; request->n_drafted > 0; request->n_drafted--)
        scoii_intake_advance (&request->intake);
      if (count_pieces (request) == 0)
        finish_first (site);
    }
}

/* Returns: whether there is more to write. If not, the writer has stopped. */
static gboolean
take_incoming (ScoiiSite *site, gboolean parked)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&site->lock);

  while (site->incoming.head)
    g_queue_push_tail_link (&site->queue, g_queue_pop_head_link (&site->incoming));
  site->writing = site->queue.head && !parked;
  return site->writing;
}

static gboolean
has_work (ScoiiSite *site)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&site->lock);

  return site->incoming.head || site->queue.head;
}

void
scoii_writer_run (ScoiiSite *site)
{
  ScoiiHost *host = site->journal.host;

  if (host->store->shared && !has_work (site))
    scoii_journal_catch_up (&site->journal, &site->stop, NULL);
  for (gboolean first = TRUE; take_incoming (site, !first && site->parked); first = FALSE)
    {
      /* Other sites are waiting for a thread. */
      if (!first && host->writers && g_thread_pool_unprocessed (host->writers) > 0)
        {
          g_thread_pool_push (host->writers, scoii_site_ref (site), NULL);
          return;
        }
      write_entry (site);
    }
}
