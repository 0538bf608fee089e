#include "daemon/log.h"

#include <grpc/support/log.h>
#include <jansson.h>
#include <stdio.h>

typedef enum
{
  LEVEL_ERROR,
  LEVEL_WARNING,
  LEVEL_INFO,
  LEVEL_DEBUG,
} Level;

static const char *const level_names[] = { "error", "warning", "info", "debug", NULL };
static Level least = LEVEL_INFO;
static gboolean as_json;

/* Writes "TIME LEVEL MESSAGE key=value ...", where the values are as in JSON. */
static void
append_text (GString *line, json_t *entry)
{
  const char *key;
  json_t *value;
  guint n = 0;

  json_object_foreach (entry, key, value)
  {
    g_autofree char *text = n < 3 ? g_strdup (json_string_value (value))
                                  : json_dumps (value, JSON_ENCODE_ANY | JSON_REAL_PRECISION (9));

    if (n >= 3)
      g_string_append_printf (line, " %s=", key);
    else if (n > 0)
      g_string_append_c (line, ' ');
    for (const char *c = text; *c; c++)
      g_string_append_c (line, g_ascii_iscntrl (*c) ? ' ' : *c);
    n++;
  }
}

/* @fields is (transfer full) (nullable). */
static void
write_entry (Level level, const char *message, json_t *fields)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *time = g_date_time_format (now, "%FT%T.%fZ");
  g_autofree char *text = g_utf8_make_valid (message, -1);
  g_autoptr (GString) line = g_string_new (NULL);
  json_auto_t *entry
      = json_pack ("{ss ss ss}", "time", time, "level", level_names[level], "message", text);

  json_object_update_new (entry, fields);
  if (as_json)
    {
      g_autofree char *json = json_dumps (entry, JSON_COMPACT | JSON_REAL_PRECISION (9));

      g_string_append (line, json);
    }
  else
    append_text (line, entry);
  g_string_append_c (line, '\n');
  (void)fputs (line->str, stderr);
}

static GLogWriterOutput
write_glib (GLogLevelFlags flags, const GLogField *fields, gsize n_fields,
            G_GNUC_UNUSED gpointer data)
{
  Level level = flags & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL) ? LEVEL_ERROR
                : flags & G_LOG_LEVEL_WARNING                      ? LEVEL_WARNING
                : flags & G_LOG_LEVEL_DEBUG                        ? LEVEL_DEBUG
                                                                   : LEVEL_INFO;

  for (gsize i = 0; i < n_fields && level <= least; i++)
    if (g_str_equal (fields[i].key, "MESSAGE"))
      write_entry (level, fields[i].value, NULL);
  return G_LOG_WRITER_HANDLED;
}

/* Limits a kind of message to one a second. @last keeps the second of the latest. */
static gboolean
is_due (gint *last)
{
  gint now = (gint)(g_get_monotonic_time () / G_USEC_PER_SEC) + 1;

  return g_atomic_int_exchange (last, now) != now;
}

/* gRPC logs every failed handshake, so any stranger could fill the log. */
static void
write_grpc (gpr_log_func_args *args)
{
  static gint last;

  if (least == LEVEL_DEBUG || (least >= LEVEL_WARNING && is_due (&last)))
    write_entry (LEVEL_WARNING, args->message, json_pack ("{ss}", "from", "grpc"));
}

gboolean
scoii_log_init (const char *level, const char *format, GError **error)
{
  if (level && !g_strv_contains (level_names, level))
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "--log-level: \"%s\" is not debug, info, warning or error", level);
  if (format && !g_str_equal (format, "text") && !g_str_equal (format, "json"))
    return scoii_fail (error, SCOII_ERROR_INVALID, "--log-format: \"%s\" is not text or json",
                       format);

  for (Level each = LEVEL_ERROR; each <= LEVEL_DEBUG; each++)
    if (g_strcmp0 (level, level_names[each]) == 0)
      least = each;
  as_json = g_strcmp0 (format, "json") == 0;
  g_log_set_writer_func (write_glib, NULL, NULL);
  gpr_set_log_function (write_grpc);
  return TRUE;
}

void
scoii_log_call (const char *method, const char *status, const char *token, gint64 micros)
{
  if (least == LEVEL_DEBUG)
    write_entry (LEVEL_DEBUG, "call",
                 json_pack ("{ss ss sf ss*}", "method", method, "status", status, "seconds",
                            (double)micros / G_USEC_PER_SEC, "caller", token));
}

void
scoii_log_fault (const char *method, const char *message)
{
  static gint last;

  if (is_due (&last))
    write_entry (LEVEL_ERROR, message, json_pack ("{ss}", "method", method));
}

void
scoii_log_fatal (const char *message)
{
  write_entry (LEVEL_ERROR, message, NULL);
}
