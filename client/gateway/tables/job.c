#include "gateway/tables/job.h"

#include "gateway/tables/launcher.h"
#include "gateway/tables/words.h"
#include "lib/client-private.h"

#define MAX_TABLES 16
#define MAX_WATCHES 200
/* Proxies refuse a response whose headers pass 4 KiB. */
#define MAX_NOTES 10
#define LONGEST_NOTE 300

static GMutex lock;
static GCond table_ended;
static guint n_tables, n_watches;

static gboolean
take_turn (const ScoiiExchange *exchange, GError **error)
{
  gboolean endless = exchange->endless;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (endless && n_watches == MAX_WATCHES)
    return scoii_http_fail (error, GRPC_STATUS_UNAVAILABLE,
                            "the gateway has its limit of %d event streams", MAX_WATCHES);
  while (!endless && n_tables == MAX_TABLES)
    {
      if (g_cancellable_is_cancelled (exchange->gone))
        return scoii_http_fail (error, GRPC_STATUS_UNAVAILABLE, SCOII_CUT_SHORT);
      g_cond_wait_until (&table_ended, &lock, g_get_monotonic_time () + G_TIME_SPAN_SECOND);
    }
  ++*(endless ? &n_watches : &n_tables);
  return TRUE;
}

void
scoii_job_free (ScoiiJob *job)
{
  g_mutex_lock (&lock);
  --*(job->exchange->endless ? &n_watches : &n_tables);
  g_cond_signal (&table_ended);
  g_mutex_unlock (&lock);

  g_clear_object (&job->worker);
  g_clear_error (&job->failure);
  g_string_free (job->content, TRUE);
  g_free (job);
}

static void
append_text (GString *frames, ScoiiFrameKind kind, const char *text)
{
  if (text)
    scoii_frame_append (frames, kind, text, strlen (text));
}

ScoiiJob *
scoii_job_start (ScoiiExchange *exchange, const ScoiiJobOptions *options, GError **error)
{
  g_auto (GStrv) words
      = scoii_query_words (options->command, exchange->parts[0], exchange->query, error);
  ScoiiClient *client = words ? scoii_exchange_client (exchange, exchange->token, 0, error) : NULL;

  if (!client || !take_turn (exchange, error))
    return NULL;

  g_autoptr (ScoiiJob) job = g_new (ScoiiJob, 1);

  *job = (ScoiiJob){
    .exchange = exchange,
    .client = client,
    .worker = scoii_launcher_launch (error),
    .content = g_string_new (NULL),
  };
  if (!job->worker)
    return NULL;

  GString *frames = job->content;

  append_text (frames, SCOII_FRAME_WORD, options->format);
  for (char **word = words; *word; word++)
    append_text (frames, SCOII_FRAME_WORD, *word);
  append_text (frames, SCOII_FRAME_TOKEN, exchange->token);
  if (options->place)
    scoii_frame_append (frames, SCOII_FRAME_PLACE, g_bytes_get_data (options->place, NULL),
                        g_bytes_get_size (options->place));
  scoii_frame_append (frames, SCOII_FRAME_COMMAND, &options->command, sizeof (gpointer));
  scoii_frames_send (job->worker, frames);
  return g_steal_pointer (&job);
}

/* A header holds only ASCII. A long note is cut between characters. */
static void
add_note (ScoiiJob *job, const char *line)
{
  g_autofree char *name = g_strdup_printf ("Scoii-Note-%u", ++job->n_notes);
  g_autoptr (GString) note = g_string_new (NULL);

  for (const guchar *at = (const guchar *)line; *at && (note->len < LONGEST_NOTE || *at >> 6 == 2);
       at++)
    g_string_append_printf (note, g_ascii_isprint (*at) && *at != '%' ? "%c" : "%%%02X", *at);
  scoii_exchange_set_header (job->exchange, name, note->str);
}

static void
make_call (ScoiiJob *job)
{
  const char *method = job->content->str;
  gsize head = strlen (method) + 1;
  grpc_slice request = grpc_slice_from_copied_buffer (method + head, job->content->len - head);
  g_autoptr (GString) frame = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  grpc_slice reply = grpc_empty_slice ();

  if (scoii_client_call_packed (job->client, method, request, &reply, &error))
    scoii_frame_append (frame, SCOII_FRAME_REPLY, GRPC_SLICE_START_PTR (reply),
                        GRPC_SLICE_LENGTH (reply));
  else
    scoii_frame_append_end (frame, error);
  grpc_slice_unref (request);
  grpc_slice_unref (reply);
  if (!g_cancellable_is_cancelled (job->exchange->gone))
    scoii_frames_send (job->worker, frame);
}

ScoiiFrameKind
scoii_job_next (ScoiiJob *job)
{
  GCancellable *gone = job->exchange->gone;
  ScoiiFrameKind kind;

  while ((kind = scoii_frame_receive (job->worker, job->content, gone)) == SCOII_FRAME_NOTE
         || kind == SCOII_FRAME_CALL)
    if (kind == SCOII_FRAME_CALL)
      make_call (job);
    else
      for (char *rest = job->content->str; rest && *rest && job->n_notes < MAX_NOTES;)
        add_note (job, g_strstrip (strsep (&rest, "\n")));

  const char *content = job->content->str;

  if (kind == SCOII_FRAME_NONE)
    scoii_http_fail (&job->failure, GRPC_STATUS_UNAVAILABLE, "%s",
                     g_cancellable_is_cancelled (gone)
                         ? SCOII_CUT_SHORT
                         : "the gateway's worker was killed, or could not be started");
  else if (kind == SCOII_FRAME_END && content[0] != GRPC_STATUS_OK)
    scoii_http_fail (&job->failure, (grpc_status_code)content[0], "%s", content + 1);
  return kind == SCOII_FRAME_NONE ? SCOII_FRAME_END : kind;
}
