#include "commands/answer.h"
#include "commands/percentiles.h"
#include "commands/questions/range-table.h"
#include "readers/geojson.h"

#define MAX_LENGTH_BOUNDS 100

static struct
{
  char *every, *hours, *passing_distance, *look_back, *visit_lengths;
  char *percentiles, *exit_percentiles, *by_label, *compare, *polygon, *figures;
  gboolean passers_by, visits, stops, fixes;
  char **objects, **floors, **categories;
} given;

static struct
{
  const Scoii__V1__RangeQueryRequest *request;
  guint32 buckets;
  double mean_entries;
} asked;

typedef struct
{
  Scoii__V1__RangeQueryRequest request;
  Google__Protobuf__Duration every, look_back, open, close;
  Scoii__V1__OpeningHours hours;
  Google__Protobuf__Duration bounds[MAX_LENGTH_BOUNDS], *bound_pointers[MAX_LENGTH_BOUNDS];
  ScoiiPercentileList percentiles, exit_percentiles;
  Google__Protobuf__Timestamp now;
} Question;

static void
clear_question (Question *question)
{
  g_strfreev (question->request.figures);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Question, clear_question)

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

static gboolean
read_figures (Question *question, GError **error)
{
  Scoii__V1__RangeQueryRequest *request = &question->request;

  if (!scoii_option_every (given.every, &question->every, request, error)
      || !read_visit_lengths (question, error)
      || !scoii_option_duration ("--look-back", given.look_back, &question->look_back,
                                 &request->look_back, error)
      || (given.passing_distance
          && !scoii_option_numbers ("--passing-distance", given.passing_distance,
                                    "a number of metres", &request->passing_distance_m, 1, error))
      || !scoii_option_percentiles ("--percentiles", given.percentiles, 95, &question->percentiles,
                                    error)
      || !scoii_option_percentiles ("--exit-percentiles", given.exit_percentiles, -1,
                                    &question->exit_percentiles, error)
      || (given.compare && scoii_choose ("--compare", given.compare, "previous", error) < 0))
    return FALSE;
  if (given.compare && !scoii_shared.from)
    return scoii_refuse (error, "--compare needs --from, as in --from -7d");
  if (given.by_label && !*given.by_label)
    return scoii_refuse (error, "--by-label needs a label's key, such as role");
  request->passers_by = given.passers_by || given.passing_distance;
  request->percentiles = question->percentiles.items;
  request->n_percentiles = question->percentiles.n;
  request->exit_percentiles = question->exit_percentiles.items;
  request->n_exit_percentiles = question->exit_percentiles.n;
  request->by_label = given.by_label ?: request->by_label;
  request->compare_previous = given.compare != NULL;
  if (given.figures)
    {
      request->figures = g_strsplit (given.figures, ",", -1);
      request->n_figures = g_strv_length (request->figures);
      if (!request->n_figures)
        return scoii_refuse (error, "--figures needs a list, such as visitors,dwell_s");
    }
  for (gsize i = 0; i < request->n_figures; i++)
    g_strstrip (request->figures[i]);
  return TRUE;
}

static void
add_page (ScoiiAnswer *answer, gconstpointer page)
{
  const Scoii__V1__RangeQueryResponse *reply = page;

  scoii_answer_stops (answer, reply->stops, reply->n_stops);
  scoii_answer_fixes (answer, reply->fixes);
  scoii_range_table_add (answer->table, asked.request, reply->rows, reply->n_rows);
  if (asked.buckets == 0 && reply->info->min_objects == 0)
    {
      asked.buckets = reply->buckets;
      asked.mean_entries = reply->mean_entries;
    }
}

static gboolean
list (ScoiiContext *context, Scoii__V1__RangeQueryRequest *request, GError **error)
{
  if (given.visits + given.stops + given.fixes > 1)
    return scoii_refuse (error, "give only one of --visits, --stops and --fixes");
  if (given.every || request->passers_by || given.look_back || given.visit_lengths
      || given.percentiles || given.exit_percentiles || given.by_label || given.compare
      || given.figures)
    return scoii_refuse (error, "--every, and the options that choose or add columns, are for "
                                "figures, not for a list");
  request->list = given.visits  ? SCOII__V1__LISTING__LISTING_VISITS
                  : given.stops ? SCOII__V1__LISTING__LISTING_STOPS
                                : SCOII__V1__LISTING__LISTING_FIXES;
  request->objects = given.objects;
  request->n_objects = scoii_count_values (given.objects);

  ScoiiTable *table = given.fixes ? scoii_context_table (context, SCOII_FIX_COLUMNS)
                                  : scoii_context_brief_table (
                                      context, SCOII_STOP_COLUMNS,
                                      "object,cell,name,floor,category,begin,end,duration_s,ended");
  return scoii_answer (context, "RangeQuery", request, table, add_page, error);
}

static gboolean
ask (ScoiiContext *context, Question *question, GError **error)
{
  if (given.objects)
    return scoii_refuse (error, "--object needs --visits, --stops or --fixes");
  /* With no end, -7d would span an eighth day as soon as one more fix came in. */
  if (given.compare && !scoii_shared.to && *scoii_shared.from == '-')
    {
      question->now = scoii_timestamp_of (context->now);
      context->window->end = &question->now;
    }

  const gboolean done
      = scoii_answer (context, "RangeQuery", &question->request,
                      scoii_range_table_new (context, &question->request), add_page, error);

  context->window->end = scoii_shared.to ? context->window->end : NULL;
  if (done && given.every && !given.figures && asked.buckets > 0
      && context->format == SCOII_FORMAT_TABLE && !context->shared)
    scoii_say ("%" PRIu32 " bucket%s, with a mean of %.1f entries", asked.buckets,
               scoii_plural (asked.buckets), asked.mean_entries);
  return done;
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  g_auto (Question) question = { .request = SCOII__V1__RANGE_QUERY_REQUEST__INIT };
  Scoii__V1__RangeQueryRequest *request = &question.request;
  g_autoptr (ScoiiDrawnCell) shape = NULL;

  if (!read_figures (&question, error) || !read_hours (&question, error)
      || (given.polygon && !(shape = scoii_geojson_load_shape (given.polygon, error)))
      || !scoii_context_load_site (context, error))
    return FALSE;
  request->floors = given.floors;
  request->n_floors = scoii_count_values (given.floors);
  request->categories = given.categories;
  request->n_categories = scoii_count_values (given.categories);
  request->polygons = shape ? shape->polygons : NULL;
  request->n_polygons = shape ? shape->n_polygons : 0;
  asked.request = request;

  const gboolean done = given.visits || given.stops || given.fixes
                            ? list (context, request, error)
                            : ask (context, &question, error);
  asked.request = NULL;
  return done;
}

static const GOptionEntry options[] = {
  { "floor", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.floors,
    "Only the cells on this floor; may be repeated", "F" },
  { "category", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.categories,
    "Only the cells of this category; may be repeated", "CATEGORY" },
  { "polygon", 0, 0, G_OPTION_ARG_FILENAME, &given.polygon,
    "In place of the plan's cells, the one shape that a GeoJSON file's polygons make, in the "
    "site's coordinates and on --floor",
    "FILE" },
  { "every", 0, 0, G_OPTION_ARG_STRING, &given.every,
    "Cut the window into buckets: a length such as 15m, counted from midnight; a unit of the "
    "calendar; or each hour or day of the week, over all the weeks",
    "LENGTH|hour|day|week|month|hour-of-week|day-of-week" },
  { "hours", 0, 0, G_OPTION_ARG_STRING, &given.hours,
    "Count only these hours of each day, which may run past midnight", "HH:MM-HH:MM" },
  { "by-label", 0, 0, G_OPTION_ARG_STRING, &given.by_label,
    "Split each row by the objects' values for this label", "KEY" },
  { "compare", 0, 0, G_OPTION_ARG_STRING, &given.compare,
    "Add each figure of the window before, and its change", "previous" },
  { "percentiles", 0, 0, G_OPTION_ARG_STRING, &given.percentiles,
    "Add these percentiles of the visits' lengths", "P,..." },
  { "exit-percentiles", 0, 0, G_OPTION_ARG_STRING, &given.exit_percentiles,
    "Add exits, the visits that end in the bucket, and these percentiles of their lengths",
    "P,..." },
  { "passers-by", 0, 0, G_OPTION_ARG_NONE, &given.passers_by,
    "Add passers_by, who were in the cell and made no visit, and capture_rate", NULL },
  { "passing-distance", 0, 0, G_OPTION_ARG_STRING, &given.passing_distance,
    "Likewise, and also count as passing those who came this near", "METRES" },
  { "look-back", 0, 0, G_OPTION_ARG_STRING, &given.look_back,
    "Add returning: the visitors who also came within this time before the bucket", "LENGTH" },
  { "visit-lengths", 0, 0, G_OPTION_ARG_STRING, &given.visit_lengths,
    "Add columns that count the visits by length, cut at these lengths", "LENGTH,..." },
  { "figures", 0, 0, G_OPTION_ARG_STRING, &given.figures,
    "Work out only these of the usual figures, which is quicker. fixes and objects take the "
    "longest",
    "COLUMN,..." },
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
    "their empty rows too. Without --from and --to, the window is the site's whole history. SITE "
    "may be a pattern, such as 'store-*'.\n\n"
    "visits and visitors count what overlaps a bucket, so only entries and exits add up across "
    "buckets. To "
    "count the visitors to several cells as one, use --group-by. occupancy is the mean number of "
    "visits under way, and utilisation the share of the time with at least one.\n\n"
    "A table leaves out some columns to fit the screen. It has the most visited cells first or, in "
    "a terminal, draws each bucket's "
    "visitors as a bar. CSV and JSON have every column.",
  .examples = "scoii range mall --from yesterday --to today --top 10\n"
              "scoii range mall --cell Bakery --every hour\n"
              "scoii range mall --group-by site --every day --without role=staff\n"
              "scoii range mall --category food --from -7d --compare previous\n"
              "scoii range clinic --cell Waiting --every hour-of-week --exit-percentiles 50,90\n"
              "scoii range clinic --floor 2 --by-label role --hours 08:00-18:00\n"
              "scoii range airport --polygon queue.geojson --floor 1 --every 15m\n"
              "scoii range 'store-*' --group-by site --from 2025-03 --format csv\n"
              "scoii range mall --cell Bakery --visits --from '2025-03-01 12:00'",
  .options = options,
  .takes = SCOII_TAKES_QUERY | SCOII_TAKES_CELLS,
  .run = run,
};
