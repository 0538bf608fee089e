#include "commands/answer.h"

#define COLUMNS "from_cell from_name to_cell to_name count objects median_travel_s"

static char *max_travel;
static char **skip;

static void
add_page (ScoiiAnswer *answer, gconstpointer page)
{
  const Scoii__V1__FlowsQueryResponse *reply = page;
  ScoiiTable *table = answer->table;

  for (gsize i = 0; i < reply->n_flows; i++)
    {
      const Scoii__V1__Flow *flow = reply->flows[i];

      scoii_table_text (table, flow->from_cell);
      scoii_table_text (table, flow->from_name);
      scoii_table_text (table, flow->to_cell);
      scoii_table_text (table, flow->to_name);
      scoii_table_count (table, flow->count);
      scoii_table_count (table, flow->objects);
      scoii_table_rounded (table, flow->median_travel_s, 3);
    }
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__FlowsQueryRequest request = SCOII__V1__FLOWS_QUERY_REQUEST__INIT;
  Google__Protobuf__Duration length;

  request.skip = skip;
  request.n_skip = scoii_count_values (skip);
  return scoii_option_duration ("--max-travel", max_travel, &length, &request.max_travel, error)
         && scoii_context_load_site (context, error)
         && scoii_answer (context, "FlowsQuery", &request, scoii_context_table (context, COLUMNS),
                          add_page, error);
}

static const GOptionEntry options[] = {
  { "max-travel", 0, 0, G_OPTION_ARG_STRING, &max_travel,
    "The longest time between the two visits; by default 1h", "LENGTH" },
  { "skip", 0, 0, G_OPTION_ARG_STRING_ARRAY, &skip,
    "Pass over visits to cells of this category, or to every `passage`; may be repeated",
    "CATEGORY" },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_flows = {
  .name = "flows",
  .usage = "SITE",
  .summary = "Count how objects go from one cell to the next",
  .description
  = "Counts the pairs of consecutive visits by one object. A pair belongs to the window "
    "in which its second visit begins. --cell keeps the flows from or to a cell.",
  .examples = "scoii flows mall --skip passage --from 2025-03-03 --to 2025-03-10\n"
              "scoii flows mall --cell Bakery --max-travel 15m\n"
              "scoii flows mall --group-by category",
  .options = options,
  .takes = SCOII_TAKES_QUERY | SCOII_TAKES_CELLS,
  .run = run,
};
