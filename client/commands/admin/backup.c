#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "commands/command.h"

typedef struct
{
  const char *name;
  FILE *file;
  guint64 size;
} Copy;

static gboolean
refuse_write (const Copy *copy, GError **error)
{
  return scoii_refuse (error, "cannot write %s: %s", copy->name, g_strerror (errno));
}

static gboolean
write_chunk (gconstpointer reply, gpointer data, GError **error)
{
  const ProtobufCBinaryData *chunk = &((const Scoii__V1__BackupResponse *)reply)->chunk;
  Copy *copy = data;

  if (chunk->len > 0 && fwrite (chunk->data, chunk->len, 1, copy->file) != 1)
    return refuse_write (copy, error);
  copy->size += chunk->len;

  g_autofree char *size = g_format_size (copy->size);

  scoii_show_progress (size);
  return TRUE;
}

static gboolean
download (const ScoiiContext *context, Copy *copy, GError **error)
{
  Scoii__V1__BackupRequest request = SCOII__V1__BACKUP_REQUEST__INIT;

  request.site = context->site->name;
  if (isatty (fileno (copy->file)))
    return scoii_refuse (error, "a backup is not for a terminal; name a file, or use a pipe");
  return scoii_client_each_reply (context->client, "Backup", &request, write_chunk, copy, error)
         && (fflush (copy->file) == 0 || refuse_write (copy, error));
}

static gboolean
sync_folder_of (const char *path)
{
  g_autofree char *name = g_path_get_dirname (path);
  int folder = open (name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  if (folder < 0)
    return FALSE;

  gboolean synced = fsync (folder) == 0;

  return close (folder) == 0 && synced;
}

/* The file gets its name only when it is whole and on disk, so that a failure spares the last one.
 */
static gboolean
download_to_file (const ScoiiContext *context, Copy *copy, GError **error)
{
  g_autofree char *partial = g_strconcat (copy->name, ".partial-XXXXXX", NULL);
  int descriptor = g_mkstemp_full (partial, O_WRONLY | O_CLOEXEC, 0600);

  copy->file = descriptor < 0 ? NULL : fdopen (descriptor, "w");
  if (!copy->file)
    return refuse_write (copy, error);

  gboolean done = download (context, copy, error)
                  && ((fsync (descriptor) == 0 && rename (partial, copy->name) == 0
                       && sync_folder_of (copy->name))
                      || refuse_write (copy, error));

  (void)fclose (copy->file);
  if (!done)
    g_unlink (partial);
  return done;
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  const char *path = context->arguments[1];
  gboolean piped = g_str_equal (path, "-");
  Copy copy = { .name = piped ? "standard output" : path, .file = stdout };

  if (!piped && g_file_test (path, G_FILE_TEST_EXISTS)
      && !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return scoii_refuse (error, "%s is not a regular file; - writes to standard output", path);
  if (!scoii_context_load_site (context, error)
      || !(piped ? download : download_to_file) (context, &copy, error))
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
  .run = run,
};
