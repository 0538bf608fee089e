#include "commands/questions/watch.h"

#include <unistd.h>

#include "commands/answer.h"
#include "commands/questions/watch-rows.h"
#include "commands/questions/webhook.h"
#include "text/output.h"

ScoiiWatchRelay scoii_watch_relay;

static char *resume_file, *over, *url, *secret_file;
static gboolean snapshot, count, positions, insecure;

typedef struct
{
  const ScoiiContext *context;
  Scoii__V1__WatchRequest request;
  ScoiiWatchRows printed, posted; /* either may have no table */
  GByteArray *token;
  ScoiiRetry retry;
  gboolean begun, broken;

  ScoiiWebhook *webhook;
  FILE *body_file; /* which the posted table writes */
  char *body;
  gsize body_size;
} Watch;

static void
clear_watch (Watch *watch)
{
  g_clear_pointer (&watch->printed.table, scoii_table_free);
  g_clear_pointer (&watch->posted.table, scoii_table_free);
  g_clear_pointer (&watch->webhook, scoii_webhook_free);
  g_clear_pointer (&watch->body_file, fclose);
  free (watch->body);
  g_byte_array_unref (watch->token);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Watch, clear_watch)

static gboolean
load_token (Watch *watch, GError **error)
{
  g_autofree char *text = NULL;
  gsize length;

  if (scoii_watch_relay.from)
    g_byte_array_append (watch->token, g_bytes_get_data (scoii_watch_relay.from, NULL),
                         (guint)g_bytes_get_size (scoii_watch_relay.from));
  if (!resume_file || !g_file_test (resume_file, G_FILE_TEST_EXISTS))
    return TRUE;
  if (!g_file_get_contents (resume_file, &text, &length, error))
    return FALSE;
  g_byte_array_append (watch->token, (guint8 *)text, (guint)length);
  return TRUE;
}

/* The token is kept after its events are out, so that none is lost if the program is ended. */
static gboolean
keep_token (Watch *watch, const ProtobufCBinaryData *token, GError **error)
{
  if (!token->len)
    return TRUE;
  g_byte_array_append (g_byte_array_set_size (watch->token, 0), token->data, (guint)token->len);
  return !resume_file || scoii_output_update (resume_file, token->data, token->len, error);
}

static gboolean
post_row (guint64 salt, gpointer data, GError **error)
{
  Watch *watch = data;

  if (!scoii_table_flush (watch->posted.table, error))
    return FALSE;

  g_autofree char *body = g_strchomp (g_strndup (watch->body, watch->body_size));
  (void)fseek (watch->body_file, 0, SEEK_SET);
  return scoii_webhook_deliver (watch->webhook, body, salt, error);
}

static gboolean
print_rows (Watch *watch, const Scoii__V1__WatchResponse *reply, GError **error)
{
  ScoiiTable *table = watch->printed.table;

  if (!scoii_watch_add_rows (&watch->printed, reply, error))
    return FALSE;
  /* An aligned table's header waits for rows to measure. */
  return (watch->context->format == SCOII_FORMAT_TABLE && !scoii_table_get_n_rows (table))
         || scoii_table_flush (table, error);
}

static gboolean
add_reply (gconstpointer message, gpointer data, GError **error)
{
  const Scoii__V1__WatchResponse *reply = message;
  Watch *watch = data;

  if (!watch->begun)
    scoii_answer_warn (reply->info);
  if ((watch->posted.table && !scoii_watch_add_rows (&watch->posted, reply, error))
      || (watch->printed.table && !print_rows (watch, reply, error))
      || !keep_token (watch, &reply->resume_token, error))
    return FALSE;
  if (scoii_watch_relay.replied)
    scoii_watch_relay.replied (reply);
  else if (!watch->begun || watch->broken)
    scoii_say ("Watching \"%s\"%s.", watch->context->site->name, watch->begun ? " again" : "");
  watch->begun = TRUE;
  watch->broken = FALSE;
  /* A watch may be accepted and then fail at once, which must not shorten the pauses. */
  if (!reply->info)
    watch->retry.since = 0;
  return TRUE;
}

/* Follows the stream until it breaks. Returns: whether to go on. */
static gboolean
follow (Watch *watch, GError **error)
{
  g_autoptr (GError) cause = NULL;

  watch->request.resume_token = (ProtobufCBinaryData){ watch->token->len, watch->token->data };
  if (scoii_client_each_reply (watch->context->client, "Watch", &watch->request, add_reply, watch,
                               &cause))
    g_set_error (&cause, SCOII_RPC_ERROR, GRPC_STATUS_UNAVAILABLE, "the server ended the stream");

  gint64 pause
      = watch->begun && !scoii_watch_relay.replied ? scoii_retry_pause (&watch->retry, cause) : -1;

  if (pause < 0 && resume_file && strstr (cause->message, "resume_token: "))
    return scoii_refuse (error, "%s holds no place in this site: remove it to start from now",
                         resume_file);
  if (pause < 0)
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }
  if (!watch->broken)
    scoii_warn ("%s; trying again", cause->message);
  watch->broken = TRUE;
  g_usleep ((gulong)pause);
  return TRUE;
}

static gboolean
read_options (Scoii__V1__WatchRequest *request, GError **error)
{
  guint64 most = 0;

  if (scoii_shared.sort || scoii_shared.top)
    return scoii_refuse (error,
                         "--%s needs a table that ends, and a watch never does. "
                         "`scoii presence --count` can rank the cells as they are now.",
                         scoii_shared.sort ? "sort" : "top");
  if (over && !g_ascii_string_to_unsigned (over, 10, 0, G_MAXUINT32, &most, NULL))
    return scoii_refuse (error, "--over: \"%s\" is not a number of heads", over);
  if (snapshot && (count || over))
    return scoii_refuse (error, "--%s begins with how things stand anyway, so leave out --snapshot",
                         count ? "count" : "over");
  if (url && positions)
    return scoii_refuse (error, "--positions come too quickly for --post");
  if (!url && (secret_file || insecure))
    return scoii_refuse (error, "--%s needs --post", insecure ? "insecure" : "secret-file");
  request->snapshot = snapshot;
  request->count = count;
  request->positions = positions;
  request->over_given_case = over ? SCOII__V1__WATCH_REQUEST__OVER_GIVEN_OVER
                                  : SCOII__V1__WATCH_REQUEST__OVER_GIVEN__NOT_SET;
  request->over = (guint32)most;
  return TRUE;
}

/* Each command line has a place of its own, which the same line finds again. */
static gboolean
choose_resume_file (const Watch *watch, GError **error)
{
  const char *given = scoii_shared.server ? scoii_shared.server : g_getenv ("SCOII_SERVER");
  const char *server = given && *given ? given : SCOII_DEFAULT_SERVER;
  const guint size = (guint)scoii__v1__watch_request__get_packed_size (&watch->request);
  GByteArray *bytes = g_byte_array_set_size (g_byte_array_new (), size);

  scoii__v1__watch_request__pack (&watch->request, bytes->data);
  g_byte_array_append (bytes, (const guint8 *)url, (guint)strlen (url) + 1);
  g_byte_array_append (bytes, (const guint8 *)server, (guint)strlen (server));

  g_autoptr (GBytes) key = g_byte_array_free_to_bytes (bytes);
  if (!(resume_file = scoii_webhook_get_state_path ("watch", key, error)))
    return FALSE;
  scoii_say ("Keeping the place reached in %s.", resume_file);
  return TRUE;
}

static gboolean
prepare_to_post (Watch *watch, const char *columns, GError **error)
{
  g_autofree char *with_site = g_strconcat ("site ", columns, NULL);

  if (!(watch->webhook = scoii_webhook_new (url, secret_file, insecure, error))
      || (!resume_file && !choose_resume_file (watch, error)))
    return FALSE;
  if (!(watch->body_file = open_memstream (&watch->body, &watch->body_size)))
    return scoii_refuse (error, "out of memory");
  watch->posted = (ScoiiWatchRows){
    watch->context,
    &watch->request,
    scoii_table_new (watch->body_file, SCOII_FORMAT_JSON_LINES, watch->context->zone, with_site),
    post_row,
    watch,
  };
  if (scoii_shared.columns)
    scoii_table_select (watch->posted.table, scoii_shared.columns);
  return scoii_table_check (watch->posted.table, error);
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  g_auto (Watch) watch = { .context = context,
                           .request = SCOII__V1__WATCH_REQUEST__INIT,
                           .token = g_byte_array_new (),
                           .retry.patience = G_MAXINT64 };

  if (!read_options (&watch.request, error) || !scoii_context_load_site (context, error))
    return FALSE;
  scoii_context_fill (context, &watch.request);
  /* An array would never be closed. */
  if (context->format == SCOII_FORMAT_JSON)
    context->format = SCOII_FORMAT_JSON_LINES;

  g_autofree char *columns = scoii_watch_get_columns (&watch.request);
  /* A service's output goes to a log, which must not gather ids. */
  if (!url || (isatty (STDOUT_FILENO) && !scoii_shared.columns))
    watch.printed = (ScoiiWatchRows){ context, &watch.request,
                                      .table = scoii_context_table (context, columns) };
  if ((url ? prepare_to_post (&watch, columns, error)
           : scoii_table_check (watch.printed.table, error))
      && load_token (&watch, error))
    while (follow (&watch, error))
      ;
  return FALSE;
}

static const GOptionEntry options[] = {
  { "snapshot", 0, 0, G_OPTION_ARG_NONE, &snapshot, "Begin with who is in each cell", NULL },
  { "count", 0, 0, G_OPTION_ARG_NONE, &count,
    "In place of objects, give each cell's heads, and then those that change", NULL },
  { "over", 0, 0, G_OPTION_ARG_STRING, &over,
    "In place of objects, tell when a cell's heads pass N, and when they fall back", "N" },
  { "positions", 0, 0, G_OPTION_ARG_NONE, &positions,
    "Also give each object's latest fix, up to four times a second", NULL },
  { "resume", 0, 0, G_OPTION_ARG_FILENAME, &resume_file,
    "Keep the place reached in this file, and start from there if it exists", "FILE" },
  { "post", 0, 0, G_OPTION_ARG_FILENAME, &url,
    "Deliver each row to this address as signed JSON, in order, until it is accepted", "URL" },
  { "secret-file", 0, 0, G_OPTION_ARG_FILENAME, &secret_file,
    "Sign with this secret; by default one is made for the address", "FILE" },
  { "insecure", 0, 0, G_OPTION_ARG_NONE, &insecure, "Allow plain http beyond this machine", NULL },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_watch = {
  .name = "watch",
  .usage = "SITE",
  .summary = "Follow objects as they enter and leave cells",
  .description
  = "Writes an enter event when a stop begins, and exit or lost when it ends, until it is "
    "interrupted. Events follow the stop rule, so one is known only when the fix that decides it "
    "arrives. A longer --delay than the default of 60s gives later events, and truer ones where "
    "positions are poor. JSON has an object on each line.\n\n"
    "A cell's heads are the objects that have entered it and not left, as in presence --count. "
    "With --snapshot, --count or --positions, a reset row says to forget all that came before: the "
    "rows after it tell how things stand.\n\n"
    "After a lost connection it keeps trying, and goes on where it left off. With --resume or "
    "--post it does so from one run to the next.",
  .examples = "scoii watch hospital --cell 'Isolation room'\n"
              "scoii watch mall --group-by site --count --format json\n"
              "scoii watch airport --cell Security --over 40 --post https://example.org/alerts",
  .options = options,
  .takes = SCOII_TAKES_CELLS | SCOII_TAKES_SETTINGS | SCOII_TAKES_LABELS | SCOII_TAKES_GROUPS,
  .run = run,
};
