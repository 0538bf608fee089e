#include <errno.h>

#include "commands/command.h"

#define CHUNK_SIZE (1 << 20)

static gpointer
upload (const ScoiiContext *context, FILE *file, const char *name, GError **error)
{
  Scoii__V1__RestoreRequest request = SCOII__V1__RESTORE_REQUEST__INIT;
  g_autoptr (ScoiiStream) stream = scoii_stream_open (context->client, "Restore");
  g_autofree guint8 *chunk = g_malloc (CHUNK_SIZE);
  guint64 sent = 0;

  request.site = context->arguments[0];
  request.chunk.data = chunk;
  do
    {
      g_autofree char *size = g_format_size (sent);

      scoii_show_progress (size);
      request.chunk.len = fread (chunk, 1, CHUNK_SIZE, file);
      sent += request.chunk.len;
      if (ferror (file))
        {
          scoii_refuse (error, "cannot read %s: %s", name, g_strerror (errno));
          return NULL;
        }
    }
  while (scoii_stream_send (stream, &request) && !feof (file));
  return scoii_stream_finish (stream, error);
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  const char *path = context->arguments[1];
  gboolean piped = g_str_equal (path, "-");
  FILE *file = piped ? stdin : fopen (path, "re");

  if (!file)
    return scoii_refuse (error, "cannot read %s: %s", path, g_strerror (errno));

  scoii_autoreply Scoii__V1__RestoreResponse *reply
      = upload (context, file, piped ? "standard input" : path, error);

  (void)fclose (file);
  if (!reply)
    return FALSE;
  scoii_say ("Restored \"%s\" with %" PRIu64 " fix%s.", context->arguments[0], reply->fixes,
             reply->fixes == 1 ? "" : "es");
  return TRUE;
}

const ScoiiCommand scoii_command_restore = {
  .name = "restore",
  .usage = "SITE FILE",
  .summary = "Make a site from a backup",
  .description
  = "SITE must be free, and need not be the name that was backed up. It appears only "
    "when the whole file is in. The server may use either store, so this is also how a "
    "site moves from a folder to HBase. A FILE of - is standard input.",
  .examples = "scoii restore mall mall.scoii\n"
              "scoii restore mall-last-week mall.scoii",
  .run = run,
};
