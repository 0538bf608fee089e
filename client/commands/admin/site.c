#include "commands/answer.h"
#include "text/duration.h"

#define COLUMNS                                                                                    \
  "site coordinates zone max_gap_s jitter_s min_dwell_s retention_s pseudonyms floor_aliases "     \
  "group_settings accuracy delay_s inside_bias"

static struct
{
  char *coordinates, *zone, *retention, *group;
  char **aliases;
  gboolean pseudonyms, no_pseudonyms, reset, delete;
} given;

typedef Scoii__V1__SiteConfig__FloorAliasesEntry Alias;

/* A configuration, and what it points at. */
typedef struct
{
  Scoii__V1__SiteConfig config;
  Google__Protobuf__Duration retention;
  Scoii__V1__SiteConfig__GroupSettingsEntry group, *groups[1];
  GPtrArray *aliases; /* of Alias */
} Change;

static gboolean
read_settings (Change *change, Scoii__V1__Settings *settings, GError **error)
{
  gboolean any = scoii__v1__settings__get_packed_size (settings) > 0;

  if (given.reset && (any || !given.group))
    return scoii_refuse (error, "--reset goes with --group-by alone");
  if (given.group && !any && !given.reset)
    return scoii_refuse (error, "--group-by needs a setting such as --max-gap, or --reset");
  if (given.group)
    {
      scoii__v1__site_config__group_settings_entry__init (&change->group);
      change->group.key = given.group;
      change->group.value = settings;
      change->groups[0] = &change->group;
      change->config.group_settings = change->groups;
      change->config.n_group_settings = 1;
    }
  else if (any)
    change->config.settings = settings;
  return TRUE;
}

static gboolean
read_aliases (Change *change, GError **error)
{
  for (char **text = given.aliases; text && *text; text++)
    {
      char *equals = strchr (*text, '=');

      if (!equals)
        return scoii_refuse (error, "--alias must be like 20040=F4, not \"%s\"", *text);

      Alias *alias = g_new (Alias, 1);

      scoii__v1__site_config__floor_aliases_entry__init (alias);
      *equals = '\0';
      alias->key = *text;
      alias->value = equals + 1;
      g_ptr_array_add (change->aliases, alias);
    }
  change->config.floor_aliases = (Alias **)change->aliases->pdata;
  change->config.n_floor_aliases = change->aliases->len;
  return TRUE;
}

static gboolean
read_change (Change *change, const ScoiiContext *context, GError **error)
{
  Scoii__V1__SiteConfig *config = &change->config;
  gboolean for_ever = g_strcmp0 (given.retention, "forever") == 0;

  config->zone = given.zone;
  if (given.coordinates)
    {
      int choice = scoii_choose ("--coordinates", given.coordinates, "metres|lonlat", error);

      if (choice < 0)
        return FALSE;
      config->coordinates = choice == 0 ? SCOII__V1__COORDINATES__COORDINATES_METRES
                                        : SCOII__V1__COORDINATES__COORDINATES_LONLAT;
    }
  if (given.pseudonyms && given.no_pseudonyms)
    return scoii_refuse (error, "give only one of --pseudonyms and --no-pseudonyms");
  if (given.pseudonyms || given.no_pseudonyms)
    {
      config->pseudonyms_given_case = SCOII__V1__SITE_CONFIG__PSEUDONYMS_GIVEN_PSEUDONYMS;
      config->pseudonyms = given.pseudonyms;
    }
  return scoii_option_duration ("--retention", for_ever ? "0" : given.retention, &change->retention,
                                &config->retention, error)
         && read_settings (change, context->options->settings, error)
         && read_aliases (change, error);
}

/* Asks if a retention would remove fixes that the site now has. */
static gboolean
confirm_retention (const ScoiiContext *context, gint64 retention, GError **error)
{
  const Scoii__V1__Window *extent = context->site ? context->site->status->extent : NULL;
  gint64 cut = g_get_real_time () / 1000 - retention;

  if (retention == 0 || !extent || scoii_timestamp_ms (extent->begin) >= cut)
    return TRUE;

  Google__Protobuf__Timestamp end = scoii_timestamp_of (cut);
  Scoii__V1__Window doomed = *extent;
  gboolean all = scoii_timestamp_ms (extent->end) <= cut;

  doomed.end = all ? extent->end : &end;

  g_autofree char *window = scoii_describe_window (context, &doomed);
  g_autofree char *length = scoii_duration_format (retention);

  return scoii_confirm (error, "Keeping %s removes for good %s fixes of \"%s\" from %s.", length,
                        all ? "ALL the" : "the", context->site->name, window);
}

static gboolean
delete_site (ScoiiContext *context, GError **error)
{
  Scoii__V1__DeleteSiteRequest request = SCOII__V1__DELETE_SITE_REQUEST__INIT;

  if (!scoii_context_load_status (context, error))
    return FALSE;

  const Scoii__V1__Site *site = context->site;

  request.site = site->name;
  if (!scoii_confirm (
          error,
          "This removes for good the site \"%s\", with its plan, its labels and its %" PRIu64
          " fix%s.",
          site->name, site->status->fixes, site->status->fixes == 1 ? "" : "es"))
    return FALSE;

  scoii_autoreply Scoii__V1__DeleteSiteResponse *reply
      = scoii_client_call (context->client, "DeleteSite", &request, error);

  if (reply)
    scoii_say ("Deleted the site \"%s\".", site->name);
  return reply != NULL;
}

static gboolean
show (const ScoiiContext *context, const Scoii__V1__Site *site, GError **error)
{
  const Scoii__V1__SiteConfig *config = site->config;
  g_autoptr (ScoiiTable) table = scoii_context_table (context, COLUMNS);
  g_auto (GStrv) aliases = g_new0 (char *, config->n_floor_aliases + 1);
  g_auto (GStrv) groups = g_new0 (char *, config->n_group_settings + 1);
  gint64 retention = scoii_duration_ms (config->retention);

  for (gsize i = 0; i < config->n_floor_aliases; i++)
    aliases[i]
        = g_strjoin ("=", config->floor_aliases[i]->key, config->floor_aliases[i]->value, NULL);
  for (gsize i = 0; i < config->n_group_settings; i++)
    {
      g_autofree char *settings = scoii_describe_settings (config->group_settings[i]->value);

      groups[i] = g_strjoin (": ", config->group_settings[i]->key, settings, NULL);
    }

  scoii_table_text (table, site->name);
  scoii_table_text (table, scoii_site_coordinates (site));
  scoii_table_text (table, config->zone);
  scoii_table_seconds (table, scoii_duration_ms (config->settings->max_gap));
  scoii_table_seconds (table, scoii_duration_ms (config->settings->jitter));
  scoii_table_seconds (table, scoii_duration_ms (config->settings->min_dwell));
  if (retention > 0)
    scoii_table_seconds (table, retention);
  else
    scoii_table_blank (table);
  scoii_table_text (table, config->pseudonyms ? "on" : "off");
  scoii_table_list (table, aliases, config->n_floor_aliases);
  scoii_table_list (table, groups, config->n_group_settings);
  if (config->settings->accuracy_case == SCOII__V1__SETTINGS__ACCURACY_ACCURACY_M)
    scoii_table_rounded (table, config->settings->accuracy_m, 2);
  else
    scoii_table_text (table, "auto");
  scoii_table_seconds (table, scoii_duration_ms (config->settings->delay));
  scoii_table_real (table, config->settings->inside_bias);
  return scoii_table_finish (table, error);
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  g_autoptr (GPtrArray) aliases = g_ptr_array_new_with_free_func (g_free);
  Change change = { .config = SCOII__V1__SITE_CONFIG__INIT, .aliases = aliases };
  Scoii__V1__UpdateSiteRequest request = SCOII__V1__UPDATE_SITE_REQUEST__INIT;
  g_autoptr (GError) absence = NULL;

  if (!read_change (&change, context, error))
    return FALSE;

  gboolean changes = scoii__v1__site_config__get_packed_size (&change.config) > 0;

  if (given.delete)
    return changes ? scoii_refuse (error, "--delete goes with no other change")
                   : delete_site (context, error);

  if (!(given.retention ? scoii_context_load_status : scoii_context_load_site) (context, &absence)
      && !g_error_matches (absence, SCOII_RPC_ERROR, GRPC_STATUS_NOT_FOUND))
    {
      g_propagate_error (error, g_steal_pointer (&absence));
      return FALSE;
    }
  if (context->site && !changes)
    return show (context, context->site, error);
  if (given.retention && !confirm_retention (context, scoii_duration_ms (&change.retention), error))
    return FALSE;

  request.site = context->arguments[0];
  request.config = &change.config;
  request.create = TRUE;

  scoii_autoreply Scoii__V1__UpdateSiteResponse *reply
      = scoii_client_call (context->client, "UpdateSite", &request, error);

  if (!reply)
    return FALSE;
  scoii_say ("%s the site \"%s\".", reply->created ? "Created" : "Changed", request.site);
  return show (context, reply->site, error);
}

static const GOptionEntry options[] = {
  { "coordinates", 0, 0, G_OPTION_ARG_STRING, &given.coordinates,
    "What x and y are, by default metres; fixed once the site has a plan or fixes",
    "metres|lonlat" },
  { "zone", 0, 0, G_OPTION_ARG_STRING, &given.zone,
    "Its IANA time zone, such as Europe/Paris; by default UTC", "ZONE" },
  { "alias", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.aliases,
    "Match what a feed sends to a floor of the plan; SENT= removes the alias; may be repeated",
    "SENT=FLOOR" },
  { "retention", 0, 0, G_OPTION_ARG_STRING, &given.retention,
    "Remove fixes when they are older than this, as in 90d", "LENGTH|forever" },
  { "pseudonyms", 0, 0, G_OPTION_ARG_NONE, &given.pseudonyms,
    "Store keyed pseudonyms in place of object ids; fixed once the site has any", NULL },
  { "no-pseudonyms", 0, 0, G_OPTION_ARG_NONE, &given.no_pseudonyms,
    "Store the ids as they are sent", NULL },
  { "group-by", 0, 0, G_OPTION_ARG_STRING, &given.group, "Set the stop rule for this grouping only",
    "site|floor|category|tag:KEY" },
  { "reset", 0, 0, G_OPTION_ARG_NONE, &given.reset,
    "With --group-by, go back to the site's stop rule", NULL },
  { "delete", 0, 0, G_OPTION_ARG_NONE, &given.delete, "Remove the site with everything in it",
    NULL },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_site = {
  .name = "site",
  .usage = "SITE",
  .summary = "Create, change, show or delete a site",
  .description
  = "Creates the site if there is none, makes the changes asked for, and shows its settings. A new "
    "site has a max-gap of 10m, and a jitter and min-dwell of 1m. It estimates the accuracy of its "
    "positions by itself. The stop rule and floor aliases "
    "apply when reading, so a change also corrects answers about the past.\n\n"
    "Deleting, and a retention that would remove fixes now, ask first.",
  .examples = "scoii site mall --zone Europe/Paris\n"
              "scoii site birds --coordinates lonlat --max-gap 6h\n"
              "scoii site mall --group-by site --max-gap 1h\n"
              "scoii site factory --accuracy 0.3\n"
              "scoii site mall --alias 20040=F4 --retention 90d\n"
              "scoii site trial --delete",
  .options = options,
  .takes = SCOII_TAKES_SETTINGS | SCOII_TAKES_YES | SCOII_ANY_ZONE,
  .run = run,
};
