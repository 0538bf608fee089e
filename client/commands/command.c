#include "commands/command.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "spelling.h"
#include "text/duration.h"
#include "text/output.h"
#include "text/relative-time.h"
#include "zone.h"

#define SITES_TO_NAME 10
#define LONGEST_CRS_CODE 24

ScoiiSharedOptions scoii_shared;

/* What the context points into. A process runs one command. */
static struct
{
  Scoii__V1__QueryOptions options;
  Scoii__V1__Settings settings;
  Google__Protobuf__Duration max_gap, jitter, min_dwell, delay;
  Scoii__V1__Window window;
  Google__Protobuf__Timestamp from, to;
  Scoii__V1__GetSiteResponse *site;
  ScoiiOutput *output;   /* what stdout is redirected to, or NULL */
  FILE *standard_output; /* what stdout was before */
} held = { .options = SCOII__V1__QUERY_OPTIONS__INIT,
           .settings = SCOII__V1__SETTINGS__INIT,
           .window = SCOII__V1__WINDOW__INIT };

/* An empty variable counts as not set. */
static const char *
or_environment (const char *given, const char *variable)
{
  const char *value = g_getenv (variable);

  return given || !value || !*value ? given : value;
}

static ScoiiClient *
client_new (gint64 timeout, GError **error)
{
  g_autofree char *token = NULL;

  if (scoii_shared.token_file
      && !g_file_get_contents (scoii_shared.token_file, &token, NULL, error))
    return NULL;

  const char *tls = or_environment (NULL, "SCOII_TLS");
  const ScoiiClientOptions options = {
    .server = or_environment (scoii_shared.server, "SCOII_SERVER"),
    .token = or_environment (token ? g_strstrip (token) : NULL, "SCOII_TOKEN"),
    .tls = scoii_shared.tls || (tls && !g_str_equal (tls, "0")),
    .ca_file = or_environment (scoii_shared.ca_file, "SCOII_TLS_CA"),
    .certificate_file = or_environment (scoii_shared.certificate_file, "SCOII_TLS_CERT"),
    .key_file = or_environment (scoii_shared.key_file, "SCOII_TLS_KEY"),
    .timeout = timeout,
  };

  const char *const secrets[]
      = { scoii_shared.token_file, options.ca_file, options.certificate_file, options.key_file };

  for (gsize i = 0; i < G_N_ELEMENTS (secrets); i++)
    if (secrets[i])
      scoii_output_spare (secrets[i]);

  /* Left to gRPC, a bare name would mean port 443, and a URL or a bare port would be looked up. */
  if (options.server
      && (!strchr (options.server, ':') || g_str_has_prefix (options.server, "http://")
          || g_str_has_prefix (options.server, "https://")))
    {
      scoii_refuse (error,
                    "the server must be HOST:PORT, as in " SCOII_DEFAULT_SERVER ", not \"%s\"",
                    options.server);
      return NULL;
    }
  return scoii_client_new (&options, error);
}

gpointer
scoii_find_field (gconstpointer message, const char *name)
{
  const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name (
      ((const ProtobufCMessage *)message)->descriptor, name);

  return field ? G_STRUCT_MEMBER_P (message, field->offset) : NULL;
}

gsize
scoii_count_values (char **values)
{
  return values ? g_strv_length (values) : 0;
}

static gboolean
read_settings (Scoii__V1__Settings *settings, GError **error)
{
  const ScoiiSharedOptions *given = &scoii_shared;

  if (given->accuracy && g_ascii_strcasecmp (given->accuracy, "auto") == 0)
    {
      settings->accuracy_case = SCOII__V1__SETTINGS__ACCURACY_ACCURACY_AUTO;
      settings->accuracy_auto = TRUE;
    }
  else if (given->accuracy)
    {
      settings->accuracy_case = SCOII__V1__SETTINGS__ACCURACY_ACCURACY_M;
      if (!scoii_option_numbers ("--accuracy", given->accuracy, "a number of metres, or auto",
                                 &settings->accuracy_m, 1, error))
        return FALSE;
    }
  if (given->inside_bias)
    {
      settings->inside_bias_given_case = SCOII__V1__SETTINGS__INSIDE_BIAS_GIVEN_INSIDE_BIAS;
      if (!scoii_option_numbers ("--inside-bias", given->inside_bias, "a number from 0 to 1",
                                 &settings->inside_bias, 1, error))
        return FALSE;
    }
  return scoii_option_duration ("--max-gap", given->max_gap, &held.max_gap, &settings->max_gap,
                                error)
         && scoii_option_duration ("--jitter", given->jitter, &held.jitter, &settings->jitter,
                                   error)
         && scoii_option_duration ("--min-dwell", given->min_dwell, &held.min_dwell,
                                   &settings->min_dwell, error)
         && scoii_option_duration ("--delay", given->delay, &held.delay, &settings->delay, error);
}

gboolean
scoii_context_init (ScoiiContext *context, const ScoiiCommand *command, char **arguments,
                    GError **error)
{
  const ScoiiSharedOptions *given = &scoii_shared;
  Google__Protobuf__Duration length, *timeout = NULL;

  *context = (ScoiiContext){
    .arguments = arguments,
    .n_arguments = (int)scoii_count_values (arguments),
    .now = g_get_real_time () / 1000,
    .options = &held.options,
    .cells = given->cells,
    .n_cells = scoii_count_values (given->cells),
    .any_zone = (command->takes & SCOII_ANY_ZONE) && !given->from && !given->to,
    .zone = g_time_zone_new_utc (),
  };
  held.options.settings = &held.settings;
  held.options.only = given->only;
  held.options.n_only = scoii_count_values (given->only);
  held.options.without = given->without;
  held.options.n_without = scoii_count_values (given->without);
  held.options.explain = given->explain;
  if (given->layer)
    held.options.layer = given->layer;
  if (given->group_by)
    held.options.group_by = given->group_by;

  int format = given->format ? scoii_choose ("--format", given->format, SCOII_FORMAT_NAMES, error)
                             : SCOII_FORMAT_TABLE;

  if (format < 0 || !scoii_option_duration ("--timeout", given->timeout, &length, &timeout, error)
      || !read_settings (&held.settings, error))
    return FALSE;
  if (given->top
      && !g_ascii_string_to_unsigned (given->top, 10, 1, G_MAXINT64, &context->top, NULL))
    return scoii_refuse (error, "--top must be a whole number from 1 up, not \"%s\"", given->top);
  context->format = (ScoiiFormat)format;
  context->timeout = scoii_duration_ms (timeout);
  context->client = client_new (context->timeout, error);
  return context->client != NULL;
}

gboolean
scoii_context_finish (GError **error)
{
  stdout = held.standard_output ?: stdout;
  if (held.output)
    return scoii_output_commit (held.output, error);
  return (fflush (stdout) == 0 && !ferror (stdout))
         || scoii_refuse (error, "cannot write the output: %s", g_strerror (errno));
}

void
scoii_context_clear (ScoiiContext *context)
{
  stdout = held.standard_output ?: stdout;
  g_clear_pointer (&held.output, scoii_output_free);
  scoii_reply_clear (&held.site);
  g_clear_pointer (&context->client, scoii_client_free);
  g_clear_pointer (&context->zone, g_time_zone_unref);
}

/* Adds to @error what the user may have meant by the site's name. */
static void
suggest_site (const ScoiiContext *context, GError **error)
{
  const Scoii__V1__ListSitesRequest request = SCOII__V1__LIST_SITES_REQUEST__INIT;
  scoii_autoreply Scoii__V1__ListSitesResponse *reply
      = scoii_client_call (context->client, "ListSites", &request, NULL);

  if (!reply)
    return;

  const char *name = context->arguments[0];
  g_autofree char **names = g_new0 (char *, reply->n_sites + 1);

  for (gsize i = 0; i < reply->n_sites; i++)
    names[i] = reply->sites[i]->name;

  const char *meant = scoii_nearest_word (name, (const char *const *)names);
  g_autofree char *all = g_strjoinv (", ", names);
  g_autofree char *hint
      = meant                            ? g_strdup_printf ("Did you mean \"%s\"?", meant)
        : reply->n_sites == 0            ? g_strdup ("`scoii site` or `scoii plan` makes one.")
        : reply->n_sites > SITES_TO_NAME ? g_strdup ("`scoii status` lists the sites.")
                                         : g_strdup_printf ("The sites are: %s", all);

  g_clear_error (error);
  g_set_error (error, SCOII_RPC_ERROR, GRPC_STATUS_NOT_FOUND, "there is no site \"%s\". %s", name,
               hint);
}

const char *
scoii_site_coordinates (const Scoii__V1__Site *site)
{
  const Scoii__V1__Projection *projection = site->config->projection;

  if (projection)
    return strlen (projection->crs) <= LONGEST_CRS_CODE ? projection->crs : "projected";
  return site->config->coordinates == SCOII__V1__COORDINATES__COORDINATES_LONLAT ? "lonlat"
                                                                                 : "metres";
}

static gboolean
get_site (ScoiiContext *context, gboolean status, GError **error)
{
  Scoii__V1__GetSiteRequest request = SCOII__V1__GET_SITE_REQUEST__INIT;
  g_autoptr (GError) failure = NULL;

  request.site = context->arguments[0];
  request.status = status;
  context->site = NULL;
  scoii_reply_clear (&held.site);
  held.site = scoii_client_call (context->client, "GetSite", &request, &failure);
  if (!held.site)
    {
      if (g_error_matches (failure, SCOII_RPC_ERROR, GRPC_STATUS_NOT_FOUND))
        suggest_site (context, &failure);
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  context->site = held.site->site;
  return TRUE;
}

static gboolean
load_site (ScoiiContext *context, gboolean status, GError **error)
{
  if (!context->ahead && !get_site (context, status, error))
    return FALSE;

  GTimeZone *zone = scoii_zone_find (context->site->config->zone);

  if (!zone && !context->any_zone)
    return scoii_refuse (error,
                         "this machine lacks the time zone %s; install or update tzdata, or give "
                         "the site another with `scoii site --zone`",
                         context->site->config->zone);
  g_time_zone_unref (context->zone);
  context->zone = zone ?: g_time_zone_new_utc ();
  context->zone_lacking = !zone;
  context->window = &held.window;
  context->units
      = scoii_site_units_of (context->site->config->coordinates, context->site->config->projection);

  if (!scoii_option_time (context, "--from", scoii_shared.from, &held.from, &held.window.begin,
                          error)
      || !scoii_option_time (context, "--to", scoii_shared.to, &held.to, &held.window.end, error))
    return FALSE;
  if (held.window.begin && held.window.end
      && scoii_timestamp_ms (&held.from) >= scoii_timestamp_ms (&held.to))
    return scoii_refuse (error, "--from must be before --to. A window leaves out its end, so a "
                                "whole day runs to the next date");
  return TRUE;
}

gboolean
scoii_context_load_site (ScoiiContext *context, GError **error)
{
  return load_site (context, FALSE, error);
}

gboolean
scoii_context_load_status (ScoiiContext *context, GError **error)
{
  return load_site (context, TRUE, error);
}

static ScoiiTable *
table_new (const ScoiiContext *context, const char *columns, const char *brief)
{
  g_autofree char *all = g_strconcat (context->shared ? "site " : "", columns, NULL);
  g_autofree char *some = g_strconcat (context->shared ? "site," : "", brief, NULL);
  ScoiiTable *table = scoii_table_new (stdout, context->format, context->zone, all);

  if (scoii_shared.columns || (brief && context->format == SCOII_FORMAT_TABLE))
    scoii_table_select (table, scoii_shared.columns ?: some);
  if (scoii_shared.sort)
    scoii_table_sort (table, scoii_shared.sort);
  if (context->top)
    scoii_table_keep_top (table, context->top);
  return table;
}

ScoiiTable *
scoii_context_table (const ScoiiContext *context, const char *columns)
{
  return scoii_context_brief_table (context, columns, NULL);
}

ScoiiTable *
scoii_context_brief_table (const ScoiiContext *context, const char *columns, const char *brief)
{
  if (!context->shared)
    return table_new (context, columns, brief);
  if (!*context->shared)
    *context->shared = table_new (context, columns, brief);
  scoii_table_set_zone (*context->shared, context->zone);
  return scoii_table_continue (*context->shared, context->arguments[0]);
}

void
scoii_context_rank (const ScoiiContext *context, ScoiiTable *table, const char *columns)
{
  if (context->format == SCOII_FORMAT_TABLE || context->top)
    scoii_table_sort (table, columns);
}

void
scoii_table_timestamp (ScoiiTable *table, const Google__Protobuf__Timestamp *time)
{
  if (time)
    scoii_table_time (table, scoii_timestamp_ms (time));
  else
    scoii_table_blank (table);
}

gboolean
scoii_context_is_lonlat (const ScoiiContext *context)
{
  return context->site->config->coordinates == SCOII__V1__COORDINATES__COORDINATES_LONLAT;
}

int
scoii_context_decimals (const ScoiiContext *context)
{
  return context->units.decimals;
}

gboolean
scoii_option_time (const ScoiiContext *context, const char *option, const char *text,
                   Google__Protobuf__Timestamp *storage, Google__Protobuf__Timestamp **field,
                   GError **error)
{
  gint64 time;

  if (!text)
    return TRUE;
  if (!scoii_relative_time_parse (text, context->zone, context->now, &time, error))
    {
      g_prefix_error (error, "%s: ", option);
      return FALSE;
    }
  *storage = scoii_timestamp_of (time);
  *field = storage;
  return TRUE;
}

gboolean
scoii_option_duration (const char *option, const char *text, Google__Protobuf__Duration *storage,
                       Google__Protobuf__Duration **field, GError **error)
{
  gint64 length;

  if (!text)
    return TRUE;
  if (!scoii_duration_parse (text, &length, error))
    {
      g_prefix_error (error, "%s: ", option);
      return FALSE;
    }
  *storage = scoii_duration_of (length);
  *field = storage;
  return TRUE;
}

gboolean
scoii_option_every (const char *text, Google__Protobuf__Duration *storage, gpointer request,
                    GError **error)
{
  static const struct
  {
    const char *name, *length;
    Scoii__V1__CalendarUnit unit;
  } calendar[] = {
    { "day", "1d", SCOII__V1__CALENDAR_UNIT__CALENDAR_UNIT_DAY },
    { "week", "1w", SCOII__V1__CALENDAR_UNIT__CALENDAR_UNIT_WEEK },
    { "month", "1mo", SCOII__V1__CALENDAR_UNIT__CALENDAR_UNIT_MONTH },
    { "hour-of-week", "hour_of_week", SCOII__V1__CALENDAR_UNIT__CALENDAR_UNIT_HOUR_OF_WEEK },
    { "day-of-week", "day_of_week", SCOII__V1__CALENDAR_UNIT__CALENDAR_UNIT_DAY_OF_WEEK },
  };

  for (gsize i = 0; text && i < G_N_ELEMENTS (calendar); i++)
    if (g_str_equal (text, calendar[i].name) || g_str_equal (text, calendar[i].length))
      {
        *(Scoii__V1__CalendarUnit *)scoii_find_field (request, "calendar") = calendar[i].unit;
        return TRUE;
      }
  if (g_strcmp0 (text, "hour") == 0)
    text = "1h";
  if (text && g_ascii_isalpha (*text))
    return scoii_refuse (error,
                         "--every must be a length such as 15m, or hour, day, week, month, "
                         "hour-of-week or day-of-week, not \"%s\"",
                         text);
  if (!scoii_option_duration ("--every", text, storage, scoii_find_field (request, "every"), error))
    return FALSE;
  return !text || scoii_duration_ms (storage) > 0
         || scoii_refuse (error, "--every must be longer than 0");
}

gboolean
scoii_option_numbers (const char *option, const char *text, const char *form, double *numbers,
                      guint n, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", -1);
  gboolean valid = g_strv_length (parts) == n;

  for (guint i = 0; valid && i < n; i++)
    {
      char *end;

      numbers[i] = g_ascii_strtod (g_strstrip (parts[i]), &end);
      valid = *parts[i] && !*end && isfinite (numbers[i]);
    }
  return valid || scoii_refuse (error, "%s must be %s, not \"%s\"", option, form, text);
}

gboolean
scoii_confirm (GError **error, const char *format, ...)
{
  va_list arguments;
  char answer[16] = "";

  if (scoii_shared.yes)
    return TRUE;

  va_start (arguments, format);
  g_autofree char *consequence = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  scoii_say ("%s", consequence);
  (void)fputs ("Go ahead? [y/N] ", stderr);

  gboolean answered = fgets (answer, sizeof answer, stdin) != NULL;

  if (!answered || !isatty (STDIN_FILENO))
    (void)fputc ('\n', stderr);
  g_strstrip (answer);
  if (g_ascii_strcasecmp (answer, "y") == 0 || g_ascii_strcasecmp (answer, "yes") == 0)
    return TRUE;
  return scoii_refuse (error, "nothing was changed%s",
                       answered ? "" : "; give --yes to go ahead without being asked");
}

int
scoii_choose (const char *option, const char *value, const char *choices, GError **error)
{
  g_auto (GStrv) words = g_strsplit (choices, "|", -1);

  for (int i = 0; words[i]; i++)
    if (g_ascii_strcasecmp (value, words[i]) == 0)
      return i;

  g_autofree char *listed = g_strjoinv (", ", words);

  scoii_refuse (error, "%s must be one of %s, not \"%s\"", option, listed, value);
  return -1;
}

gboolean
scoii_redirect_output (const char *path, GError **error)
{
  held.output = scoii_output_open (path ?: "-", error);
  if (!held.output)
    return FALSE;
  scoii_output_compress (held.output);
  held.standard_output = stdout;
  stdout = scoii_output_get_file (held.output);
  return TRUE;
}
