#include "commands/answer.h"
#include "text/duration.h"

#define MAX_LENGTH_BOUNDS 100
#define FIGURES                                                                                    \
  "fixes objects visits visitors entries dwell_s median_visit_s p95_visit_s peak occupancy "       \
  "density"

static struct
{
  char *every, *hours, *passing_distance, *look_back, *visit_lengths;
  gboolean passers_by, visits, stops, fixes;
  char **objects;
} given;

static struct
{
  guint32 buckets;
  double mean_entries;
} summary;

typedef struct
{
  Scoii__V1__RangeQueryRequest request;
  Google__Protobuf__Duration every, look_back, open, close;
  Scoii__V1__OpeningHours hours;
  Google__Protobuf__Duration bounds[MAX_LENGTH_BOUNDS], *bound_pointers[MAX_LENGTH_BOUNDS];
} Question;

static gboolean
read_time_of_day (const GMatchInfo *match, int group, Google__Protobuf__Duration *time)
{
  g_autofree char *hour = g_match_info_fetch (match, group);
  g_autofree char *minute = g_match_info_fetch (match, group + 1);
  gint64 minutes
      = g_ascii_strtoll (hour, NULL, 10) * 60 + (minute ? g_ascii_strtoll (minute, NULL, 10) : 0);

  *time = scoii_duration_of (minutes * 60000);
  return minutes <= (gint64)24 * 60;
}

static gboolean
read_hours (Question *question, GError **error)
{
  if (!given.hours)
    return TRUE;

  g_autoptr (GRegex) form = g_regex_new (
      "^([0-9]{1,2})(?::([0-5][0-9]))? *- *([0-9]{1,2})(?::([0-5][0-9]))?$", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  if (!g_regex_match (form, given.hours, 0, &match) || !read_time_of_day (match, 1, &question->open)
      || !read_time_of_day (match, 3, &question->close))
    return scoii_refuse (error, "--hours must be like 09:00-21:00, not \"%s\"", given.hours);
  scoii__v1__opening_hours__init (&question->hours);
  question->hours.open = &question->open;
  question->hours.close = &question->close;
  question->request.hours = &question->hours;
  return TRUE;
}

static gboolean
read_visit_lengths (Question *question, GError **error)
{
  g_auto (GStrv) lengths = g_strsplit (given.visit_lengths ? given.visit_lengths : "", ",", -1);
  guint n = g_strv_length (lengths);

  if (n > MAX_LENGTH_BOUNDS)
    return scoii_refuse (error, "--visit-lengths takes at most %d lengths", MAX_LENGTH_BOUNDS);
  for (guint i = 0; i < n; i++)
    if (!scoii_option_duration ("--visit-lengths", g_strstrip (lengths[i]), &question->bounds[i],
                                &question->bound_pointers[i], error))
      return FALSE;
  question->request.visit_length_bounds = question->bound_pointers;
  question->request.n_visit_length_bounds = n;
  return TRUE;
}

static void
add_figures (ScoiiTable *table, const Scoii__V1__RangeRow *row)
{
  scoii_table_count (table, row->fixes);
  scoii_table_count (table, row->objects);
  scoii_table_count (table, row->visits);
  scoii_table_count (table, row->visitors);
  scoii_table_count (table, row->entries);
  scoii_table_rounded (table, row->dwell_s, 3);
  scoii_table_rounded (table, row->visits ? row->median_visit_s : NAN, 3);
  scoii_table_rounded (table, row->visits ? row->p95_visit_s : NAN, 3);
  scoii_table_count (table, row->peak);
  scoii_table_real (table, row->open_s > 0 ? row->occupancy : NAN);
  scoii_table_real (table, row->open_s > 0 ? row->density : NAN);
  if (given.passers_by)
    {
      scoii_table_count (table, row->passers_by);
      scoii_table_real (table, row->visitors || row->passers_by ? row->capture_rate : NAN);
    }
  if (given.look_back)
    scoii_table_count (table, row->returning);
  for (gsize i = 0; i < row->n_visit_lengths; i++)
    scoii_table_count (table, row->visit_lengths[i]);
}

static void
add_page (ScoiiAnswer *answer, gconstpointer page)
{
  const Scoii__V1__RangeQueryResponse *reply = page;
  ScoiiTable *table = answer->table;

  scoii_answer_stops (answer, reply->stops, reply->n_stops);
  scoii_answer_fixes (answer, reply->fixes);
  for (gsize i = 0; i < reply->n_rows; i++)
    {
      const Scoii__V1__RangeRow *row = reply->rows[i];

      scoii_table_text (table, row->cell);
      scoii_table_text (table, row->name);
      scoii_table_text (table, row->floor);
      scoii_table_text (table, row->category);
      scoii_table_timestamp (table, row->begin);
      scoii_table_timestamp (table, row->end);
      if (!row->suppressed)
        add_figures (table, row);
      scoii_table_end_row (table);
    }
  if (summary.buckets == 0 && reply->info->min_objects == 0)
    {
      summary.buckets = reply->buckets;
      summary.mean_entries = reply->mean_entries;
    }
}

/* Returns: (transfer full): the names of the columns that were asked for besides the usual ones,
 * each after a space. */
static GString *
name_extra_columns (const Scoii__V1__RangeQueryRequest *request)
{
  GString *names = g_string_new (given.passers_by ? " passers_by capture_rate" : "");

  if (given.look_back)
    g_string_append (names, " returning");
  for (gsize i = 0; request->n_visit_length_bounds > 0 && i <= request->n_visit_length_bounds; i++)
    {
      g_autofree char *bound = scoii_duration_format (
          i > 0 ? scoii_duration_ms (request->visit_length_bounds[i - 1]) : 0);

      g_string_append_printf (names, " visits_from_%s", bound);
    }
  return names;
}

static ScoiiTable *
figures_table (const ScoiiContext *context, const Scoii__V1__RangeQueryRequest *request)
{
  g_autoptr (GString) extra = name_extra_columns (request);
  g_autofree char *columns
      = g_strconcat ("cell name floor category begin end " FIGURES, extra->str, NULL);
  g_autofree char *brief = g_strconcat (
      given.every ? "begin cell name fixes visits visitors entries median_visit_s peak occupancy"
                  : "cell name " FIGURES,
      extra->str, NULL);
  ScoiiTable *table = scoii_context_brief_table (context, columns, g_strdelimit (brief, " ", ','));

  if (given.every)
    scoii_table_show_bars (table, "visitors");
  return table;
}

static gboolean
list (ScoiiContext *context, Scoii__V1__RangeQueryRequest *request, GError **error)
{
  if (given.visits + given.stops + given.fixes > 1)
    return scoii_refuse (error, "give only one of --visits, --stops and --fixes");
  if (given.every || given.passers_by || given.look_back || given.visit_lengths)
    return scoii_refuse (error, "--every, --passers-by, --look-back and --visit-lengths are for "
                                "figures, not for a list");
  request->list = given.visits  ? SCOII__V1__LISTING__LISTING_VISITS
                  : given.stops ? SCOII__V1__LISTING__LISTING_STOPS
                                : SCOII__V1__LISTING__LISTING_FIXES;
  request->objects = given.objects;
  request->n_objects = scoii_count_values (given.objects);
  return scoii_answer (
      context, "RangeQuery", request,
      scoii_context_table (context, given.fixes ? SCOII_FIX_COLUMNS : SCOII_STOP_COLUMNS), add_page,
      error);
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Question question = { .request = SCOII__V1__RANGE_QUERY_REQUEST__INIT };
  Scoii__V1__RangeQueryRequest *request = &question.request;

  given.passers_by |= given.passing_distance != NULL;
  request->passers_by = given.passers_by;
  if (!scoii_option_every (given.every, &question.every, request, error)
      || !read_hours (&question, error) || !read_visit_lengths (&question, error)
      || !scoii_option_duration ("--look-back", given.look_back, &question.look_back,
                                 &request->look_back, error)
      || (given.passing_distance
          && !scoii_option_numbers ("--passing-distance", given.passing_distance,
                                    "a number of metres", &request->passing_distance_m, 1, error))
      || !scoii_context_load_site (context, error))
    return FALSE;

  if (given.visits || given.stops || given.fixes)
    return list (context, request, error);
  if (given.objects)
    return scoii_refuse (error, "--object needs --visits, --stops or --fixes");
  if (!scoii_answer (context, "RangeQuery", request, figures_table (context, request), add_page,
                     error))
    return FALSE;
  if (given.every && summary.buckets > 0 && context->format == SCOII_FORMAT_TABLE)
    scoii_say ("%" PRIu32 " bucket%s, with a mean of %.1f entries", summary.buckets,
               scoii_plural (summary.buckets), summary.mean_entries);
  return TRUE;
}

static const GOptionEntry options[] = {
  { "every", 0, 0, G_OPTION_ARG_STRING, &given.every,
    "Cut the window into buckets: a length such as 15m, counted from midnight, or a day, week or "
    "month of the calendar",
    "LENGTH|day|week|month" },
  { "hours", 0, 0, G_OPTION_ARG_STRING, &given.hours,
    "Count only these hours of each day, which may run past midnight", "HH:MM-HH:MM" },
  { "passers-by", 0, 0, G_OPTION_ARG_NONE, &given.passers_by,
    "Add passers_by, who were in the cell and made no visit, and capture_rate", NULL },
  { "passing-distance", 0, 0, G_OPTION_ARG_STRING, &given.passing_distance,
    "Likewise, and also count as passing those who came this near", "METRES" },
  { "look-back", 0, 0, G_OPTION_ARG_STRING, &given.look_back,
    "Add returning: the visitors who also came within this time before the bucket", "LENGTH" },
  { "visit-lengths", 0, 0, G_OPTION_ARG_STRING, &given.visit_lengths,
    "Add columns that count the visits by length, cut at these lengths", "LENGTH,..." },
  { "visits", 0, 0, G_OPTION_ARG_NONE, &given.visits, "List the visits in place of figures", NULL },
  { "stops", 0, 0, G_OPTION_ARG_NONE, &given.stops, "List every stop, however short", NULL },
  { "fixes", 0, 0, G_OPTION_ARG_NONE, &given.fixes, "List the fixes", NULL },
  { "object", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.objects,
    "List only this object; may be repeated", "OBJECT" },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_range = {
  .name = "range",
  .usage = "SITE",
  .summary = "Count the visitors to cells, and how long they stayed",
  .description
  = "Gives a row for each cell and bucket that has a fix or a visit. Cells named with --cell get "
    "their empty rows too. Without --from and --to, the window is the site's whole history.\n\n"
    "visits and visitors count what overlaps a bucket, so only entries add up across buckets. To "
    "count the visitors to several cells as one, use --group-by.\n\n"
    "A table leaves out some columns to fit the screen, and in a terminal draws each bucket's "
    "visitors as a bar. CSV and JSON have every column.",
  .examples = "scoii range mall --from 2025-03-01 --to 2025-03-02\n"
              "scoii range mall --cell Bakery --every 1h\n"
              "scoii range mall --group-by site --every day --without role=staff\n"
              "scoii range mall --hours 09:00-21:00 --passing-distance 3 --format csv\n"
              "scoii range mall --cell Bakery --visits --from '2025-03-01 12:00'",
  .options = options,
  .takes = SCOII_TAKES_QUERY | SCOII_TAKES_CELLS,
  .run = run,
};
