#include "commands/admin/check-accuracy.h"

static gboolean accuracy;
static ScoiiFeedOptions feed;

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__CheckRequest request = SCOII__V1__CHECK_REQUEST__INIT;

  if (accuracy)
    return scoii_check_accuracy (context, &feed, error);
  if (feed.like || feed.error || feed.interval)
    return scoii_refuse (error, "--like, --error and --interval go with --accuracy");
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
  .summary = "Verify what is stored, or how well each room is counted",
  .description
  = "Reads every block of the site, to verify its checksum and that the indexes agree. "
    "Each problem is named on standard error, and makes the exit status 1.\n\n"
    "--accuracy instead simulates visits to each room of the latest plan, with the site's error, "
    "interval and settings, and lists the rooms that are counted badly, worst first. Nothing is "
    "sent to the server. `found` is the percentage of true visits that were reported in the right "
    "room, `right` the percentage of reported visits that were true, and `count_error` how far off "
    "the number of visits was, in percent. A room is listed if the harmonic mean of `found` and "
    "`right` is under 67. All rooms are taken to be equally busy; a quiet room beside a busy one "
    "fares worse.\n\n"
    "Give --like, --error or --interval to see what another positioning system would do.",
  .examples = "scoii check mall\n"
              "scoii check mall --accuracy\n"
              "scoii check mall --accuracy --like wifi --interval 30s",
  .options = (const GOptionEntry[]){
      { "accuracy", 0, 0, G_OPTION_ARG_NONE, &accuracy,
        "Say which rooms are too small for the site's positioning", NULL },
      SCOII_FEED_OPTION_ENTRIES (feed),
      G_OPTION_ENTRY_NULL,
  },
  .takes = SCOII_ANY_ZONE,
  .run = run,
};
