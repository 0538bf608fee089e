#include "commands/answer.h"

static gboolean fixes;

static void
add_page (ScoiiAnswer *answer, gconstpointer page)
{
  const Scoii__V1__TrajectoryQueryResponse *reply = page;

  scoii_answer_stops (answer, reply->stops, reply->n_stops);
  scoii_answer_fixes (answer, reply->fixes);
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__TrajectoryQueryRequest request = SCOII__V1__TRAJECTORY_QUERY_REQUEST__INIT;

  if (!scoii_context_load_site (context, error))
    return FALSE;
  request.object = context->arguments[1];
  request.fixes = fixes;

  ScoiiTable *table
      = fixes ? scoii_context_table (context, SCOII_FIX_COLUMNS)
              : scoii_context_brief_table (context, SCOII_STOP_COLUMNS,
                                           "begin,end,duration_s,cell,name,floor,category,ended");

  return scoii_answer (context, "TrajectoryQuery", &request, table, add_page, error);
}

static const GOptionEntry options[] = {
  { "fixes", 0, 0, G_OPTION_ARG_NONE, &fixes, "List the fixes in place of the stops", NULL },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_trajectory = {
  .name = "trajectory",
  .usage = "SITE OBJECT",
  .summary = "List where an object stopped, in order",
  .description
  = "Lists the stops that overlap the window, each with its whole length. A stop ended "
    "because the object moved, because it was lost in a silence, or is still open. An "
    "object with no fixes gives an empty answer.",
  .examples = "scoii trajectory mall 3c:22:fb:10:aa:07\n"
              "scoii trajectory mall trolley-12 --from 2025-03-01 --jitter 0s\n"
              "scoii trajectory mall trolley-12 --fixes --format csv",
  .options = options,
  .takes = SCOII_TAKES_QUERY,
  .run = run,
};
