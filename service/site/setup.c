#include "site/setup.h"

#include <string.h>

#include "model/calendar.h"
#include "model/limits.h"
#include "plan/grouping.h"
#include "site/identity.h"

static void
put_settings (GByteArray *out, ScoiiSettings settings)
{
  scoii_put_signed (out, settings.max_gap);
  scoii_put_signed (out, settings.jitter);
  scoii_put_signed (out, settings.min_dwell);
}

void
scoii_change_encode (const ScoiiSiteChange *change, guint64 fingerprint, GByteArray *out)
{
  const ScoiiSiteConfig *to = &change->to;

  scoii_put_unsigned (out, change->sets_coordinates ? 1U + to->coordinates : 0);
  scoii_put_unsigned (out, change->sets_pseudonyms ? 1U + !!to->pseudonyms : 0);
  scoii_put_unsigned (out, change->sets_pseudonyms && to->pseudonyms ? fingerprint : 0);
  scoii_put_text (out, to->zone ? to->zone : "");
  put_settings (out, to->settings);
  scoii_put_signed (out, to->retention);
  scoii_put_unsigned (out, to->n_groups);
  for (gsize i = 0; i < to->n_groups; i++)
    {
      scoii_put_text (out, to->groups[i].group_by);
      put_settings (out, to->groups[i].settings);
    }
  scoii_put_unsigned (out, to->n_aliases);
  for (gsize i = 0; i < to->n_aliases; i++)
    {
      scoii_put_text (out, to->aliases[i].alias);
      scoii_put_text (out, to->aliases[i].floor);
    }
}

void
scoii_setup_encode (const ScoiiSetup *setup, GByteArray *out)
{
  scoii_change_encode (&(ScoiiSiteChange){ setup->config, TRUE, TRUE }, setup->fingerprint, out);
}

ScoiiSettings
scoii_settings_fill (ScoiiSettings settings, ScoiiSettings defaults)
{
  return (ScoiiSettings){ settings.max_gap < 0 ? defaults.max_gap : settings.max_gap,
                          settings.jitter < 0 ? defaults.jitter : settings.jitter,
                          settings.min_dwell < 0 ? defaults.min_dwell : settings.min_dwell };
}

static gboolean
read_duration (ScoiiReader *reader, const char *field, gint64 *duration, GError **error)
{
  gint64 given = scoii_get_signed (reader);

  *duration = MAX (given, -1);
  return given <= SCOII_MAX_SETTING
         || scoii_fail (error, SCOII_ERROR_INVALID, "%s is longer than the limit of 100 years",
                        field);
}

static gboolean
read_settings (ScoiiReader *reader, ScoiiSettings *settings, GError **error)
{
  return read_duration (reader, "max_gap", &settings->max_gap, error)
         && read_duration (reader, "jitter", &settings->jitter, error)
         && read_duration (reader, "min_dwell", &settings->min_dwell, error);
}

/* Rules and aliases both begin with their name. */
static const char *
name_at (GArray *list, guint index)
{
  return *(const char **)(list->data + (gsize)index * g_array_get_element_size (list));
}

/* Puts @item, or nothing, in place of the item @name of the sorted @list. */
static gboolean
replace (GArray *list, const char *name, gconstpointer item, const char *field, GError **error)
{
  guint at = list->len;

  while (at > 0 && strcmp (name_at (list, at - 1), name) >= 0)
    at--;
  if (at < list->len && g_str_equal (name_at (list, at), name))
    g_array_remove_index (list, at);
  if (item)
    g_array_insert_vals (list, at, item, 1);
  return list->len <= SCOII_MAX_CONFIG_ITEMS
         || scoii_fail (error, SCOII_ERROR_INVALID, "%s has more than the limit of %d entries",
                        field, SCOII_MAX_CONFIG_ITEMS);
}

static gboolean
read_groups (ScoiiSetup *setup, ScoiiReader *reader, GError **error)
{
  for (guint n = scoii_get_count (reader, scoii_reader_left (reader)); n > 0; n--)
    {
      ScoiiGroupRule rule = { .group_by = scoii_get_text (reader) };

      if (!scoii_name_require (rule.group_by, "a grouping in group_settings", error)
          || !scoii_grouping_check (rule.group_by, error)
          || !read_settings (reader, &rule.settings, error))
        return FALSE;

      gboolean set
          = rule.settings.max_gap >= 0 || rule.settings.jitter >= 0 || rule.settings.min_dwell >= 0;
      if (!replace (setup->groups, rule.group_by, set ? &rule : NULL, "group_settings", error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_aliases (ScoiiSetup *setup, ScoiiReader *reader, GError **error)
{
  for (guint n = scoii_get_count (reader, scoii_reader_left (reader)); n > 0; n--)
    {
      ScoiiFloorAlias alias;

      alias.alias = scoii_get_text (reader);
      alias.floor = scoii_get_text (reader);
      if (!scoii_name_require (alias.alias, "an alias in floor_aliases", error)
          || !scoii_name_require (alias.floor, "a floor in floor_aliases", error)
          || !replace (setup->aliases, alias.alias, *alias.floor ? &alias : NULL, "floor_aliases",
                       error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_change (ScoiiSetup *setup, ScoiiReader *reader, GError **error)
{
  ScoiiSiteConfig *config = &setup->config;
  guint coordinates = scoii_get_count (reader, 1 + SCOII_LONLAT);
  guint pseudonyms = scoii_get_count (reader, 2);
  guint64 fingerprint = scoii_get_unsigned (reader);
  const char *zone = scoii_get_text (reader);
  ScoiiSettings settings;
  gint64 retention;

  if (!read_settings (reader, &settings, error)
      || !read_duration (reader, "retention", &retention, error)
      || !read_groups (setup, reader, error) || !read_aliases (setup, reader, error))
    return FALSE;
  if (reader->failed)
    return scoii_fail (error, SCOII_ERROR_INVALID, "the configuration makes no sense");
  if (pseudonyms == 2 && fingerprint == 0)
    return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                       "pseudonyms need a key: start the server with --pseudonym-key");

  if (coordinates)
    config->coordinates = (ScoiiCoordinates)(coordinates - 1);
  if (pseudonyms)
    setup->fingerprint = pseudonyms == 2 ? fingerprint : 0;
  config->pseudonyms = setup->fingerprint != 0;
  if (*zone)
    config->zone = zone;
  config->settings = scoii_settings_fill (settings, config->settings);
  if (retention >= 0)
    config->retention = retention;
  setup->zone = scoii_calendar_find_zone (config->zone, error);
  return setup->zone != NULL;
}

static void
adopt_text (ScoiiSetup *setup)
{
  ScoiiGroupRule *groups = (ScoiiGroupRule *)setup->groups->data;
  ScoiiFloorAlias *aliases = (ScoiiFloorAlias *)setup->aliases->data;

  for (guint i = 0; i < setup->groups->len; i++)
    groups[i].group_by = g_string_chunk_insert (setup->text, groups[i].group_by);
  for (guint i = 0; i < setup->aliases->len; i++)
    {
      aliases[i].alias = g_string_chunk_insert (setup->text, aliases[i].alias);
      aliases[i].floor = g_string_chunk_insert (setup->text, aliases[i].floor);
    }
  setup->config.zone = g_string_chunk_insert (setup->text, setup->config.zone);
  setup->config.groups = groups;
  setup->config.n_groups = setup->groups->len;
  setup->config.aliases = aliases;
  setup->config.n_aliases = setup->aliases->len;
}

ScoiiSetup *
scoii_setup_new (const ScoiiSetup *old, ScoiiReader *change, GError **error)
{
  g_autoptr (ScoiiSetup) setup = g_new0 (ScoiiSetup, 1);

  setup->references = 1;
  setup->text = g_string_chunk_new (64);
  setup->groups = g_array_new (FALSE, FALSE, sizeof (ScoiiGroupRule));
  setup->aliases = g_array_new (FALSE, FALSE, sizeof (ScoiiFloorAlias));
  setup->config
      = old ? old->config : (ScoiiSiteConfig){ .zone = "UTC", .settings = SCOII_DEFAULT_SETTINGS };
  setup->fingerprint = old ? old->fingerprint : 0;
  g_array_append_vals (setup->groups, setup->config.groups, (guint)setup->config.n_groups);
  g_array_append_vals (setup->aliases, setup->config.aliases, (guint)setup->config.n_aliases);
  if (!read_change (setup, change, error))
    return NULL;
  adopt_text (setup);
  return g_steal_pointer (&setup);
}

ScoiiSetup *
scoii_setup_ref (ScoiiSetup *setup)
{
  g_atomic_int_inc (&setup->references);
  return setup;
}

void
scoii_setup_unref (ScoiiSetup *setup)
{
  if (!g_atomic_int_dec_and_test (&setup->references))
    return;
  g_clear_pointer (&setup->zone, g_time_zone_unref);
  g_string_chunk_free (setup->text);
  g_array_unref (setup->groups);
  g_array_unref (setup->aliases);
  g_free (setup);
}

gboolean
scoii_setup_has_same_aliases (const ScoiiSetup *a, const ScoiiSetup *b)
{
  gboolean same = a->config.n_aliases == b->config.n_aliases;

  for (gsize i = 0; same && i < a->config.n_aliases; i++)
    same = g_str_equal (a->config.aliases[i].alias, b->config.aliases[i].alias)
           && g_str_equal (a->config.aliases[i].floor, b->config.aliases[i].floor);
  return same;
}
