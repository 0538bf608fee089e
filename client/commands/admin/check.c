#include "commands/command.h"

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__CheckRequest request = SCOII__V1__CHECK_REQUEST__INIT;

  if (!scoii_context_load_site (context, error))
    return FALSE;
  request.site = context->site->name;

  scoii_autoreply Scoii__V1__CheckResponse *reply
      = scoii_client_call (context->client, "Check", &request, error);

  if (!reply)
    return FALSE;

  g_autoptr (ScoiiTable) table
      = scoii_context_table (context, "site segments blocks fixes problems");

  scoii_table_text (table, request.site);
  scoii_table_count (table, reply->segments);
  scoii_table_count (table, reply->blocks);
  scoii_table_count (table, reply->fixes);
  scoii_table_count (table, reply->n_problems);
  for (gsize i = 0; i < reply->n_problems; i++)
    scoii_say ("%s", reply->problems[i]);
  return scoii_table_finish (table, error)
         && (reply->n_problems == 0
             || scoii_refuse (error, "the site \"%s\" is damaged; restore it from a backup",
                              request.site));
}

const ScoiiCommand scoii_command_check = {
  .name = "check",
  .usage = "SITE",
  .summary = "Verify what is stored",
  .description
  = "Reads every block of the site, to verify its checksum and that the indexes agree. "
    "Each problem is named on standard error, and makes the exit status 1.",
  .examples = "scoii check mall",
  .run = run,
};
