#include "commands/answer.h"
#include "commands/ahead.h"
#include "lib/fixes.h"
#include "text/append.h"
#include "text/duration.h"

typedef struct
{
  ScoiiAnswer answer;
  ScoiiPageFunc add;
  char *understood;
  guint32 min_objects;
  gboolean enough;             /* the table wants no more pages */
  Scoii__V1__Explanation read; /* by all the pages */
} Reading;

void
scoii_context_fill (const ScoiiContext *context, gpointer request)
{
  char **site = scoii_find_field (request, "site");
  Scoii__V1__Window **window = scoii_find_field (request, "window");
  Scoii__V1__QueryOptions **options = scoii_find_field (request, "options");
  const ProtobufCFieldDescriptor *cells = protobuf_c_message_descriptor_get_field_by_name (
      ((ProtobufCMessage *)request)->descriptor, "cells");

  *site = context->site->name;
  if (window)
    *window = context->window;
  if (options)
    *options = context->options;
  if (cells)
    {
      G_STRUCT_MEMBER (char **, request, cells->offset) = context->cells;
      G_STRUCT_MEMBER (size_t, request, cells->quantifier_offset) = context->n_cells;
    }
}

char *
scoii_describe_window (const ScoiiContext *context, const Scoii__V1__Window *window)
{
  ScoiiClock clock = { .zone = context->zone };
  GString *text = g_string_new (NULL);

  if (window->begin)
    scoii_append_local_time (text, &clock, scoii_timestamp_ms (window->begin));
  g_string_append (text, window->begin ? " to " : "the first to ");
  if (window->end)
    scoii_append_local_time (text, &clock, scoii_timestamp_ms (window->end));
  else
    g_string_append (text, "the last");
  g_string_append_printf (text, " (%s)",
                          context->zone_lacking ? "UTC" : context->site->config->zone);
  return g_string_free (text, FALSE);
}

static void
describe_length (GString *text, const char *name, const Google__Protobuf__Duration *length)
{
  g_autofree char *value = scoii_duration_format (scoii_duration_ms (length));

  if (length)
    g_string_append_printf (text, ", %s %s", name, value);
}

char *
scoii_describe_settings (const Scoii__V1__Settings *settings)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gboolean stated = settings->accuracy_case == SCOII__V1__SETTINGS__ACCURACY_ACCURACY_M;

  describe_length (text, "max-gap", settings->max_gap);
  describe_length (text, "jitter", settings->jitter);
  describe_length (text, "min-dwell", settings->min_dwell);
  if (stated)
    g_string_append_printf (text, ", accuracy %g", settings->accuracy_m);
  else if (settings->accuracy_case)
    g_string_append (text, ", accuracy auto");
  /* The rest have no effect on exact positions. */
  if (!stated || settings->accuracy_m > 0)
    {
      describe_length (text, "delay", settings->delay);
      if (settings->inside_bias_given_case)
        g_string_append_printf (text, ", inside-bias %g", settings->inside_bias);
    }
  return g_strdup (text->len ? text->str + strlen (", ") : "");
}

static char *
describe_info (const ScoiiContext *context, const Scoii__V1__QueryInfo *info)
{
  g_autofree char *settings = scoii_describe_settings (info->settings);

  if (!info->window || !info->window->begin || !info->window->end)
    return g_steal_pointer (&settings);

  g_autofree char *window = scoii_describe_window (context, info->window);

  return g_strdup_printf ("%s; %s", window, settings);
}

static void
add_explanation (Scoii__V1__Explanation *sum, const Scoii__V1__Explanation *page)
{
  sum->segments = MAX (sum->segments, page->segments);
  sum->ranges += page->ranges;
  sum->blocks += page->blocks;
  sum->blocks_fetched += page->blocks_fetched;
  sum->bytes += page->bytes;
  sum->fixes_read += page->fixes_read;
  sum->fixes_returned += page->fixes_returned;
  sum->stops_read += page->stops_read;
}

void
scoii_answer_warn (const Scoii__V1__QueryInfo *info)
{
  for (gsize i = 0; info && i < info->n_warnings; i++)
    scoii_warn ("%s", info->warnings[i]);
}

static gboolean
read_page (gconstpointer page, gpointer data, GError **error)
{
  Reading *reading = data;
  Scoii__V1__QueryInfo **field = scoii_find_field (page, "info");
  const Scoii__V1__QueryInfo *info = field ? *field : NULL;
  const ScoiiContext *context = reading->answer.context;

  for (gsize i = 0; context->shared && info && i < info->n_warnings; i++)
    scoii_warn ("%s: %s", context->site->name, info->warnings[i]);
  if (!context->shared)
    scoii_answer_warn (info);
  if (info)
    reading->min_objects = info->min_objects;
  if (info && info->settings && !reading->understood)
    reading->understood = describe_info (context, info);
  if (info && info->explanation)
    add_explanation (&reading->read, info->explanation);
  reading->add (&reading->answer, page);
  if (!scoii_table_check (reading->answer.table, error))
    return FALSE;
  reading->enough = scoii_table_is_full (reading->answer.table);
  return !reading->enough;
}

static gboolean
read_pages (Reading *reading, const char *method, gpointer request, GError **error)
{
  const ScoiiContext *context = reading->answer.context;
  ProtobufCBinaryData *token = scoii_find_field (request, "page_token");

  if (token && !context->ahead)
    return scoii_client_each_page (context->client, method, request, read_page, reading, error);

  scoii_autoreply gpointer reply
      = context->ahead ? scoii_ahead_call (context->ahead, context, method, request, error)
                       : scoii_client_call (context->client, method, request, error);

  if (!reply || !read_page (reply, reading, error))
    return FALSE;
  if (!token)
    return TRUE;
  *token = *(ProtobufCBinaryData *)scoii_find_field (reply, "next_page_token");

  const gboolean done
      = !token->len
        || scoii_client_each_page (context->client, method, request, read_page, reading, error);

  *token = (ProtobufCBinaryData){ 0 };
  return done;
}

void
scoii_answer_say_rows (const ScoiiContext *context, const ScoiiTable *table, const char *about)
{
  const guint64 n_rows = scoii_table_get_n_rows (table);

  if (context->format != SCOII_FORMAT_TABLE)
    return;
  if (scoii_table_is_full (table))
    scoii_say ("the first %" PRIu64 " of more rows; %s", context->top, about);
  else if (context->top && n_rows > context->top)
    scoii_say ("%" PRIu64 " of %" PRIu64 " rows; %s", context->top, n_rows, about);
  else
    scoii_say ("%" PRIu64 " row%s; %s", n_rows, scoii_plural (n_rows), about);
}

static void
say_notes (const Reading *reading)
{
  const ScoiiContext *context = reading->answer.context;
  const Scoii__V1__Explanation *read = &reading->read;
  static gboolean told_of_token;

  if (reading->understood && !context->shared)
    scoii_answer_say_rows (context, reading->answer.table, reading->understood);
  if (reading->min_objects > 0 && !told_of_token)
    scoii_say ("For this token, figures about fewer than %" PRIu32
               " objects are blank or left out.",
               reading->min_objects);
  told_of_token = TRUE;
  if (context->options->explain)
    scoii_say ("Scan plan:\n"
               "  segments        %" PRIu32 "\n"
               "  ranges          %" PRIu64 "\n"
               "  blocks          %" PRIu64 " (%" PRIu64 " not in the cache)\n"
               "  bytes           %" PRIu64 "\n"
               "  fixes read      %" PRIu64 "\n"
               "  fixes returned  %" PRIu64 "\n"
               "  stops read      %" PRIu64,
               read->segments, read->ranges, read->blocks, read->blocks_fetched, read->bytes,
               read->fixes_read, read->fixes_returned, read->stops_read);
}

gboolean
scoii_answer (ScoiiContext *context, const char *method, gpointer request, ScoiiTable *table,
              ScoiiPageFunc add, GError **error)
{
  Reading reading = { .answer = { .context = context, .table = table }, .add = add };

  scoii_context_fill (context, request);
  if (scoii_find_field (request, "options") && !scoii_shared.columns)
    scoii_table_tidy (table);

  gboolean done = scoii_table_check (table, error)
                  && (read_pages (&reading, method, request, error) || reading.enough)
                  && scoii_table_finish (table, error);

  if (done)
    say_notes (&reading);
  g_free (reading.understood);
  scoii_table_free (table);
  return done;
}

void
scoii_answer_stops (ScoiiAnswer *answer, Scoii__V1__Stop *const *stops, gsize n)
{
  ScoiiTable *table = answer->table;

  for (gsize i = 0; i < n; i++)
    {
      const Scoii__V1__Stop *stop = stops[i];

      scoii_table_text (table, stop->object);
      scoii_table_text (table, stop->cell);
      scoii_table_text (table, stop->name);
      scoii_table_text (table, stop->floor);
      scoii_table_text (table, stop->category);
      scoii_table_list (table, stop->tags, stop->n_tags);
      scoii_table_timestamp (table, stop->begin);
      scoii_table_timestamp (table, stop->end);
      scoii_table_rounded (table, stop->duration_s, 3);
      scoii_table_text (table, scoii_ending_name (stop->ended));
    }
}

void
scoii_answer_fixes (ScoiiAnswer *answer, const Scoii__V1__FixColumns *fixes)
{
  ScoiiTable *table = answer->table;
  const ScoiiSiteUnits *units = &answer->context->units;

  for (ScoiiFixCursor fix = { .columns = fixes }; scoii_fix_cursor_next (&fix);)
    {
      scoii_table_text (table, fix.object);
      scoii_table_time (table, fix.time);
      scoii_table_text (table, fix.floor);
      scoii_table_fixed (table, scoii_site_units_to_fixed (units, 0, fix.x), units->decimals);
      scoii_table_fixed (table, scoii_site_units_to_fixed (units, 1, fix.y), units->decimals);
      scoii_table_text (table, fix.cell);
      scoii_table_text (table, fix.cell_name);
      scoii_answer_accuracy (answer, fix.accuracy_cm / 100.0);
    }
}

void
scoii_answer_accuracy (ScoiiAnswer *answer, double metres)
{
  if (metres > 0)
    scoii_table_rounded (answer->table, metres, 2);
  else
    scoii_table_blank (answer->table);
}

void
scoii_answer_located_fix (ScoiiAnswer *answer, const Scoii__V1__LocatedFix *fix)
{
  ScoiiTable *table = answer->table;
  int decimals = answer->context->units.decimals;

  scoii_table_text (table, fix->object);
  scoii_table_timestamp (table, fix->time);
  scoii_table_text (table, fix->floor);
  scoii_table_rounded (table, fix->x, decimals);
  scoii_table_rounded (table, fix->y, decimals);
  scoii_table_text (table, fix->cell);
  scoii_table_text (table, fix->name);
}
