#include "commands/command.h"
#include "simulation/crowd.h"

#define DAY_MS 86400000
#define MAX_DAYS 3660
#define MAX_VISITORS 100000
#define MIN_INTERVAL_MS 100

static struct
{
  ScoiiPlanOptions plan;
  char *from, *interval, *output;
  int days, visitors, seed;
  double error;
} given = { .days = 1, .visitors = 200, .seed = 1, .error = 1 };

typedef struct
{
  ScoiiTable *table;
  int decimals;
} Output;

static gboolean
write_fix (const char *object, gint64 time, const char *floor, const double *xy, gpointer user_data,
           GError **error)
{
  const Output *output = user_data;

  scoii_table_text (output->table, object);
  scoii_table_time (output->table, time);
  scoii_table_text (output->table, floor);
  scoii_table_rounded (output->table, xy[0], output->decimals);
  scoii_table_rounded (output->table, xy[1], output->decimals);
  return scoii_table_check (output->table, error);
}

static gboolean
read_options (const ScoiiContext *context, ScoiiCrowdOptions *options, GError **error)
{
  Google__Protobuf__Timestamp from, *start = NULL;
  Google__Protobuf__Duration length, *interval = NULL;

  if (!scoii_option_time (context, "--from", given.from, &from, &start, error)
      || !scoii_option_duration ("--interval", given.interval, &length, &interval, error))
    return FALSE;
  *options = (ScoiiCrowdOptions){
    .start = start ? scoii_timestamp_ms (start)
                   : (g_get_real_time () / 1000 / DAY_MS - given.days) * DAY_MS,
    .days = given.days,
    .visitors = given.visitors,
    .interval = interval ? scoii_duration_ms (interval) : 2000,
    .error = given.error,
    .seed = (guint32)given.seed,
  };
  if (given.days < 1 || given.days > MAX_DAYS)
    return scoii_refuse (error, "--days must be from 1 to %d", MAX_DAYS);
  if (given.visitors < 1 || given.visitors > MAX_VISITORS)
    return scoii_refuse (error, "--visitors must be from 1 to %d", MAX_VISITORS);
  if (options->interval < MIN_INTERVAL_MS)
    return scoii_refuse (error, "--interval must be at least %dms", MIN_INTERVAL_MS);
  return (given.error >= 0 && given.error <= 1000)
         || scoii_refuse (error, "--error must be from 0 to 1000 metres");
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  ScoiiCrowdOptions options;

  if (!read_options (context, &options, error))
    return FALSE;

  /* Visitors on foot would not get across a plan whose rooms are degrees wide. */
  g_autoptr (ScoiiPlanFile) plan = scoii_plan_file_read (
      context->arguments, &given.plan, SCOII__V1__COORDINATES__COORDINATES_METRES, error);

  if (!plan || !scoii_redirect_output (given.output, error))
    return FALSE;
  scoii_plan_file_report (plan);
  if (context->format == SCOII_FORMAT_TABLE)
    context->format = SCOII_FORMAT_CSV;

  g_autoptr (ScoiiTable) table = scoii_context_table (context, "object time floor x y");
  Output output
      = { table, plan->coordinates == SCOII__V1__COORDINATES__COORDINATES_LONLAT ? 7 : 2 };

  return scoii_crowd_simulate (plan, &options, write_fix, &output, error)
         && scoii_table_finish (table, error);
}

const ScoiiCommand scoii_command_simulate = {
  .name = "simulate",
  .usage = "PLAN...",
  .summary = "Write synthetic visitors for a plan, as CSV",
  .description
  = "Reads the plan as `scoii plan` does, and needs no server. Visitors come between 10:00 and "
    "21:00, walk to a few rooms along the walkways and stairs, stay some minutes in each, and "
    "leave. One in five has been before, and one in fifty is staff and stays all day.\n\n"
    "Positions drift, and now and then have the wrong floor or a silence, unless --error is 0. The "
    "same options and --from give the same rows, in order of time.",
  .examples = "scoii simulate mall.geojson | scoii ingest mall -\n"
              "scoii simulate mall.geojson --days 7 --visitors 1200 --from 2025-03-03 -o week.csv",
  .options = (const GOptionEntry[]){
      { "days", 0, 0, G_OPTION_ARG_INT, &given.days, "How many days; 1 by default", "N" },
      { "visitors", 0, 0, G_OPTION_ARG_INT, &given.visitors, "How many a day; 200 by default",
        "N" },
      { "from", 0, 0, G_OPTION_ARG_STRING, &given.from,
        "The first midnight, in UTC or with an offset; by default the days end last night",
        "TIME" },
      { "interval", 0, 0, G_OPTION_ARG_STRING, &given.interval,
        "The time between a visitor's fixes; 2s by default", "DURATION" },
      { "error", 0, 0, G_OPTION_ARG_DOUBLE, &given.error,
        "The usual error of a position; 1 by default", "METRES" },
      { "seed", 0, 0, G_OPTION_ARG_INT, &given.seed, "Another number gives other visitors", "N" },
      { "output", 'o', 0, G_OPTION_ARG_FILENAME, &given.output,
        "Write to this file in place of standard output", "FILE" },
      SCOII_PLAN_OPTION_ENTRIES (given.plan),
      G_OPTION_ENTRY_NULL,
  },
  .run = run,
};
