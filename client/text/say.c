#include <stdio.h>
#include <unistd.h>

#include "text/append.h"
#include "text/say.h"

#define ERASE_LINE "\r\033[K"
/* With wrapping off, a narrow terminal cuts the progress line, so that it can still be erased. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

G_DEFINE_QUARK (scoii_command_error, scoii_command_error)

static GMutex lock;
static char *progress;

gboolean
scoii_refuse (GError **error, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (SCOII_COMMAND_ERROR, 0, format, arguments));
  va_end (arguments);
  return FALSE;
}

static void
write_with_progress (GString *out)
{
  if (progress)
    {
      scoii_append_printable (g_string_append (out, WRAP_OFF), progress);
      g_string_append (out, WRAP_ON);
    }
  (void)fputs (out->str, stderr);
}

G_GNUC_PRINTF (2, 0)
static void
say (const char *prefix, const char *format, va_list arguments)
{
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  char *rest = text;

  g_mutex_lock (&lock);

  g_autoptr (GString) out = g_string_append (g_string_new (progress ? ERASE_LINE : ""), prefix);

  while (rest)
    {
      scoii_append_printable (out, strsep (&rest, "\n"));
      g_string_append_c (out, '\n');
    }
  write_with_progress (out);
  g_mutex_unlock (&lock);
}

void
scoii_say (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  say ("", format, arguments);
  va_end (arguments);
}

void
scoii_warn (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  say ("warning: ", format, arguments);
  va_end (arguments);
}

void
scoii_show_progress (const char *line)
{
  if (!isatty (STDERR_FILENO))
    return;
  g_mutex_lock (&lock);

  g_autoptr (GString) out = g_string_new (progress ? ERASE_LINE : "");

  g_free (progress);
  progress = g_strdup (line);
  write_with_progress (out);
  g_mutex_unlock (&lock);
}

const char *
scoii_plural (guint64 count)
{
  return count == 1 ? "" : "s";
}
