#include "commands/command.h"

static gboolean merge;

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__CompactRequest request = SCOII__V1__COMPACT_REQUEST__INIT;

  if (!scoii_context_load_site (context, error))
    return FALSE;
  request.site = context->site->name;
  request.merge = merge;

  scoii_autoreply Scoii__V1__CompactResponse *reply
      = scoii_client_call (context->client, "Compact", &request, error);

  if (!reply)
    return FALSE;

  g_autoptr (ScoiiTable) table = scoii_context_table (context, "site segments bytes");

  scoii_table_text (table, request.site);
  scoii_table_count (table, reply->segments);
  scoii_table_count (table, reply->bytes);
  return scoii_table_finish (table, error);
}

const ScoiiCommand scoii_command_compact = {
  .name = "compact",
  .usage = "SITE",
  .summary = "Fold the newest fixes into a segment now",
  .description = "The server does this by itself, and answers are the same either way. After a "
                 "large load it makes queries as quick, and the data as small, as they will get. "
                 "The command returns when the work is committed.",
  .examples = "scoii compact mall\n"
              "scoii compact mall --merge",
  .options = (const GOptionEntry[]){
      { "merge", 0, 0, G_OPTION_ARG_NONE, &merge, "Also merge the segments into as few as can be",
        NULL },
      G_OPTION_ENTRY_NULL,
  },
  .takes = SCOII_ANY_ZONE,
  .run = run,
};
