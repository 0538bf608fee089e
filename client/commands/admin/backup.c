#include <errno.h>
#include <unistd.h>

#include "commands/command.h"
#include "text/output.h"

typedef struct
{
  const char *name;
  FILE *file;
  guint64 size;
} Copy;

static gboolean
write_chunk (gconstpointer reply, gpointer data, GError **error)
{
  const ProtobufCBinaryData *chunk = &((const Scoii__V1__BackupResponse *)reply)->chunk;
  Copy *copy = data;

  if (chunk->len > 0 && fwrite (chunk->data, chunk->len, 1, copy->file) != 1)
    return scoii_refuse (error, "cannot write %s: %s", copy->name, g_strerror (errno));
  copy->size += chunk->len;

  g_autofree char *size = g_format_size (copy->size);

  scoii_show_progress (size);
  return TRUE;
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__BackupRequest request = SCOII__V1__BACKUP_REQUEST__INIT;
  const char *path = context->arguments[1];
  g_autoptr (ScoiiOutput) output
      = scoii_output_choose_format (path, "", error) < 0 ? NULL : scoii_output_open (path, error);

  if (!output || !scoii_context_load_site (context, error))
    return FALSE;

  Copy copy = { .name = g_str_equal (path, "-") ? "standard output" : path,
                .file = scoii_output_get_file (output) };

  if (isatty (fileno (copy.file)))
    return scoii_refuse (error, "a backup is not for a terminal; name a file, or use a pipe");
  request.site = context->site->name;
  if (!scoii_client_each_reply (context->client, "Backup", &request, write_chunk, &copy, error)
      || !scoii_output_commit (output, error))
    return FALSE;

  g_autofree char *size = g_format_size (copy.size);

  scoii_say ("Backed up \"%s\" to %s (%s).", context->site->name, copy.name, size);
  return TRUE;
}

const ScoiiCommand scoii_command_backup = {
  .name = "backup",
  .usage = "SITE FILE",
  .summary = "Copy a site to a file",
  .description
  = "Takes a consistent copy of the site's settings, plans, labels and fixes, while "
    "ingest goes on. Only its owner may read the file, and it replaces an older one only "
    "when it is whole. A FILE of - is standard output.",
  .examples = "scoii backup mall mall.scoii\n"
              "scoii backup mall - | scoii restore mall - --server cluster:7411",
  .takes = SCOII_ANY_ZONE,
  .run = run,
};
