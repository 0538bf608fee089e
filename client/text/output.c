#include "text/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "text/say.h"

#define MAX_LINKS 40
#define SECTOR_SIZE 512

struct ScoiiOutput
{
  char *name; /* for messages */
  FILE *file;
  FILE *gzip;     /* compresses into @file's descriptor, or NULL */
  char *target;   /* the file to replace, or NULL when writing directly */
  char **partial; /* the element of partials that names the file being written, or NULL */
};

/* The unfinished files, where a signal handler can find them. Whoever takes a name owns it. */
static char *partials[8];

static GArray *inputs; /* of struct stat */
G_LOCK_DEFINE_STATIC (inputs);

static gboolean
is_same_file (const struct stat *a, const struct stat *b)
{
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void
scoii_output_spare (const char *path)
{
  struct stat status;

  if ((g_str_equal (path, "-") ? fstat (STDIN_FILENO, &status) : stat (path, &status)) != 0
      || !S_ISREG (status.st_mode))
    return;
  G_LOCK (inputs);
  inputs = inputs ?: g_array_new (FALSE, FALSE, sizeof status);
  g_array_append_val (inputs, status);
  G_UNLOCK (inputs);
}

static gboolean
check_not_input (const ScoiiOutput *output, const char *path, GError **error)
{
  struct stat status;
  gboolean found = FALSE;

  if (stat (path, &status) != 0)
    return TRUE;
  G_LOCK (inputs);
  for (guint i = 0; inputs && i < inputs->len; i++)
    found |= is_same_file (&status, &g_array_index (inputs, struct stat, i));
  G_UNLOCK (inputs);
  return !found
         || scoii_refuse (error, "will not overwrite %s, which this command reads", output->name);
}

static gboolean
refuse_write (const ScoiiOutput *output, GError **error)
{
  return scoii_refuse (error, "cannot write %s: %s", output->name, g_strerror (errno ?: EIO));
}

/* Follows the links at @path, even to a file that does not exist yet.
 * Returns: (transfer full): the regular file to replace or make; or NULL if @path is anything else.
 * That includes a file that is already open: /dev/stdout and /dev/fd/3 lead through /proc. */
static char *
find_target (const char *path)
{
  g_autofree char *target = g_strdup (path);
  struct stat status;

  if (!*path || g_str_has_suffix (path, "/")
      || (stat (path, &status) == 0 && !S_ISREG (status.st_mode)))
    return NULL;
  for (int i = 0; i < MAX_LINKS; i++)
    {
      g_autofree char *link = g_file_read_link (target, NULL);

      if (!link)
        return g_steal_pointer (&target);

      g_autofree char *named = g_path_get_dirname (target);
      g_autofree char *folder = realpath (named, NULL);

      if (!folder || g_str_has_prefix (folder, "/proc/"))
        break;
      g_free (target);
      target = g_path_is_absolute (link) ? g_strdup (link) : g_build_filename (folder, link, NULL);
    }
  return NULL;
}

static void
discard_and_end (int number)
{
  for (gsize i = 0; i < G_N_ELEMENTS (partials); i++)
    {
      const char *partial = g_atomic_pointer_exchange (&partials[i], NULL);

      if (partial)
        (void)unlink (partial);
    }
  (void)raise (number);
}

/* Leaves alone a signal that the command handles, or that its caller ignores. */
static void
discard_on_signals (void)
{
  static const int numbers[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ };
  const struct sigaction discard = { .sa_handler = discard_and_end, .sa_flags = (int)SA_RESETHAND };
  struct sigaction present;

  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (sigaction (numbers[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
      (void)sigaction (numbers[i], &discard, NULL);
}

/* Returns: the descriptor of a new file beside the target, or -1 with errno set. */
static int
open_partial (ScoiiOutput *output)
{
  /* A rename would replace even a file that its owner has made read-only. */
  if (access (output->target, W_OK) != 0 && errno != ENOENT)
    return -1;
  discard_on_signals ();

  g_autofree char *folder = g_path_get_dirname (output->target);
  char *partial = g_build_filename (folder, "scoii-partial-XXXXXX", NULL);

  for (gsize i = 0; !output->partial; i++)
    {
      g_assert (i < G_N_ELEMENTS (partials));
      if (g_atomic_pointer_compare_and_exchange (&partials[i], NULL, partial))
        output->partial = &partials[i];
    }
  return g_mkstemp_full (partial, O_WRONLY | O_CLOEXEC, 0600);
}

ScoiiOutput *
scoii_output_open (const char *path, GError **error)
{
  g_autoptr (ScoiiOutput) output = g_new0 (ScoiiOutput, 1);
  gboolean standard = g_str_equal (path, "-");

  output->name = g_strdup (standard ? "standard output" : path);
  if (!check_not_input (output, standard ? "/dev/stdout" : path, error))
    return NULL;
  output->target = standard ? NULL : find_target (path);

  int descriptor = output->target ? open_partial (output)
                   : standard || g_str_equal (path, "/dev/stdout")
                       ? fcntl (STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                       : open (path, O_WRONLY | O_APPEND | O_CLOEXEC);

  output->file = descriptor < 0 ? NULL : fdopen (descriptor, "w");
  if (output->file)
    return g_steal_pointer (&output);
  refuse_write (output, error);
  return NULL;
}

FILE *
scoii_output_get_file (const ScoiiOutput *output)
{
  return output->gzip ?: output->file;
}

static ssize_t
write_gzip (void *stream, const char *bytes, size_t size)
{
  return (ssize_t)gzfwrite (bytes, 1, size, stream);
}

static int
close_gzip (void *stream)
{
  return gzclose (stream) == Z_OK ? 0 : EOF;
}

void
scoii_output_compress (ScoiiOutput *output)
{
  if (g_ascii_strcasecmp (strrchr (output->name, '.') ?: "", ".gz") == 0)
    output->gzip
        = fopencookie (gzdopen (fcntl (fileno (output->file), F_DUPFD_CLOEXEC, 0), "w"), "w",
                       (cookie_io_functions_t){ .write = write_gzip, .close = close_gzip });
}

/* Makes a rename survive a power cut. A folder that may be written but not read cannot be synced.
 */
static gboolean
sync_folder_of (const char *path)
{
  g_autofree char *name = g_path_get_dirname (path);
  int folder = open (name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  if (folder < 0)
    return errno == EACCES;

  gboolean synced = fsync (folder) == 0;

  return close (folder) == 0 && synced;
}

gboolean
scoii_output_commit (ScoiiOutput *output, GError **error)
{
  if ((output->gzip && (ferror (output->gzip) || fclose (g_steal_pointer (&output->gzip)) != 0))
      || fflush (output->file) != 0 || ferror (output->file))
    return refuse_write (output, error);
  if (!output->target)
    return TRUE;
  if (!check_not_input (output, output->target, error))
    return FALSE;
  if (fsync (fileno (output->file)) != 0
      || rename (g_atomic_pointer_get (output->partial) ?: "", output->target) != 0)
    return refuse_write (output, error);
  g_free (g_atomic_pointer_exchange (output->partial, NULL));
  output->partial = NULL;
  return sync_folder_of (output->target) || refuse_write (output, error);
}

void
scoii_output_free (ScoiiOutput *output)
{
  g_autofree char *partial
      = output->partial ? g_atomic_pointer_exchange (output->partial, NULL) : NULL;

  if (output->gzip)
    (void)fclose (output->gzip);
  if (output->file)
    (void)fclose (output->file);
  if (partial)
    (void)unlink (partial);
  g_free (output->name);
  g_free (output->target);
  g_free (output);
}

gboolean
scoii_output_save (const char *path, const void *bytes, gsize size, GError **error)
{
  g_autoptr (ScoiiOutput) output = scoii_output_open (path, error);

  return output
         && (size == 0 || fwrite (bytes, size, 1, output->file) == 1
             || refuse_write (output, error))
         && scoii_output_commit (output, error);
}

/* A disk writes one sector whole or not at all, and the file's length stays as it is. */
gboolean
scoii_output_update (const char *path, const void *bytes, gsize size, GError **error)
{
  struct stat status;
  gboolean fits = size <= SECTOR_SIZE && stat (path, &status) == 0 && S_ISREG (status.st_mode)
                  && (gsize)status.st_size == size;
  int descriptor = fits ? open (path, O_WRONLY | O_CLOEXEC) : -1;
  gboolean written = descriptor >= 0 && write (descriptor, bytes, size) == (gssize)size;

  return (descriptor >= 0 && close (descriptor) == 0 && written)
         || scoii_output_save (path, bytes, size, error);
}

int
scoii_output_choose_format (const char *path, const char *formats, GError **error)
{
  /* The endings by which a person or a program would expect a certain format. */
  g_auto (GStrv) telling = g_strsplit (
      "7z arrow avro br bz2 csv db dbf duckdb dxf feather fgb geojson gml gpkg gpx gz h5 htm html "
      "jpeg jpg json jsonl kml kmz lz4 mf-json ndjson ods orc parquet pdf png rar shp sql sqlite "
      "svg "
      "tar tgz tsv xls xlsx xml xz yaml zip zst",
      " ", -1);
  g_auto (GStrv) choices = g_strsplit (formats, "|", -1);
  g_autofree char *name = g_ascii_strdown (path ?: "", -1);

  if (*formats && g_str_has_suffix (name, ".gz"))
    name[strlen (name) - strlen (".gz")] = '\0';

  const char *ending = strrchr (name, '.') ? strrchr (name, '.') + 1 : "";

  for (int i = 0; choices[i]; i++)
    if (g_str_equal (choices[i], g_str_equal (ending, "ndjson") ? "jsonl" : ending))
      return i;
  if (!g_strv_contains ((const char *const *)telling, ending))
    return 0;

  g_autofree char *listed = g_strjoinv (", .", choices);

  scoii_refuse (error, "%s: this command does not write .%s files; end the name in .%s%s%s", path,
                ending, *formats ? listed : "scoii", *formats ? ", and add .gz to compress it" : "",
                g_str_equal (ending, "parquet")
                    ? ". The Python package writes Parquet: `python -m scoii export SITE FOLDER`"
                    : "");
  return -1;
}
