#include "state/config.h"

#include <string.h>

#include "model/calendar.h"
#include "model/limits.h"
#include "plan/grouping.h"
#include "state/identity.h"

#define MAX_CRS_BYTES 16384

typedef struct
{
  ScoiiSiteConfig config;
  GStringChunk *text;
  GArray *groups, *aliases;
} OwnedConfig;

static void
put_settings (GByteArray *out, ScoiiSettings settings)
{
  scoii_put_signed (out, settings.max_gap);
  scoii_put_signed (out, settings.jitter);
  scoii_put_signed (out, settings.min_dwell);
  scoii_put_signed (out, settings.accuracy);
  scoii_put_signed (out, settings.delay);
  scoii_put_signed (out, settings.inside_bias);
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
  scoii_put_unsigned (out, to->projection.crs != NULL);
  if (!to->projection.crs)
    return;
  scoii_put_text (out, to->projection.crs);
  scoii_put_real (out, to->projection.origin_x);
  scoii_put_real (out, to->projection.origin_y);
  scoii_put_real (out, to->projection.metres_per_unit);
}

void
scoii_site_config_encode (const ScoiiSiteConfig *config, GByteArray *out)
{
  scoii_change_encode (&(ScoiiSiteChange){ *config, TRUE, TRUE }, config->fingerprint, out);
}

ScoiiSettings
scoii_settings_fill (ScoiiSettings settings, ScoiiSettings defaults)
{
#define FILL(member) (settings.member < 0 ? defaults.member : settings.member)
  return (ScoiiSettings){ FILL (max_gap),  FILL (jitter), FILL (min_dwell),
                          FILL (accuracy), FILL (delay),  FILL (inside_bias) };
#undef FILL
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

/* The API has checked these, so a larger one can only be damage. */
static gint64
get_up_to (ScoiiReader *reader, gint64 most)
{
  gint64 value = reader->format > 1 ? scoii_get_signed (reader) : -1;

  return scoii_reader_require (reader, value <= most) ? MAX (value, -1) : -1;
}

static gboolean
read_settings (ScoiiReader *reader, ScoiiSettings *settings, GError **error)
{
  if (!read_duration (reader, "max_gap", &settings->max_gap, error)
      || !read_duration (reader, "jitter", &settings->jitter, error)
      || !read_duration (reader, "min_dwell", &settings->min_dwell, error))
    return FALSE;
  settings->accuracy = get_up_to (reader, SCOII_ACCURACY_AUTO);
  settings->delay = get_up_to (reader, SCOII_MAX_DELAY);
  settings->inside_bias = get_up_to (reader, 100);
  return TRUE;
}

static gboolean
read_projection (ScoiiReader *reader, ScoiiProjection *projection, GError **error)
{
  if (reader->format == 1 || !scoii_get_count (reader, 1))
    return TRUE;
  projection->crs = scoii_get_text (reader);
  projection->origin_x = scoii_get_real (reader);
  projection->origin_y = scoii_get_real (reader);
  projection->metres_per_unit = scoii_get_real (reader);
  if (!*projection->crs)
    *projection = SCOII_NO_PROJECTION;
  if (strlen (projection->crs) > MAX_CRS_BYTES)
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "projection: crs is longer than the limit of %d bytes", MAX_CRS_BYTES);
  return (isfinite (projection->origin_x) && isfinite (projection->origin_y)
          && projection->metres_per_unit >= 1e-6 && projection->metres_per_unit <= 1e6)
         || scoii_fail (error, SCOII_ERROR_INVALID,
                        "projection: it needs an origin, and metres_per_unit from 1e-6 to 1e6");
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
read_groups (OwnedConfig *owned, ScoiiReader *reader, GError **error)
{
  for (guint n = scoii_get_count (reader, scoii_reader_left (reader)); n > 0; n--)
    {
      ScoiiGroupRule rule = { .group_by = scoii_get_text (reader) };

      if (!scoii_name_require (rule.group_by, "a grouping in group_settings", error)
          || !scoii_grouping_check (rule.group_by, error)
          || !read_settings (reader, &rule.settings, error))
        return FALSE;

      gboolean set = memcmp (&rule.settings, &SCOII_KEEP_SETTINGS, sizeof rule.settings) != 0;
      if (!replace (owned->groups, rule.group_by, set ? &rule : NULL, "group_settings", error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_aliases (OwnedConfig *owned, ScoiiReader *reader, GError **error)
{
  for (guint n = scoii_get_count (reader, scoii_reader_left (reader)); n > 0; n--)
    {
      ScoiiFloorAlias alias;

      alias.alias = scoii_get_text (reader);
      alias.floor = scoii_get_text (reader);
      if (!scoii_name_require (alias.alias, "an alias in floor_aliases", error)
          || !scoii_name_require (alias.floor, "a floor in floor_aliases", error)
          || !replace (owned->aliases, alias.alias, *alias.floor ? &alias : NULL, "floor_aliases",
                       error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_change (OwnedConfig *owned, ScoiiReader *reader, GError **error)
{
  ScoiiSiteConfig *config = &owned->config;
  guint coordinates = scoii_get_count (reader, 1 + SCOII_LONLAT);
  guint pseudonyms = scoii_get_count (reader, 2);
  guint64 fingerprint = scoii_get_unsigned (reader);
  const char *zone = scoii_get_text (reader);
  ScoiiSettings settings;
  gint64 retention;

  if (!read_settings (reader, &settings, error)
      || !read_duration (reader, "retention", &retention, error)
      || !read_groups (owned, reader, error) || !read_aliases (owned, reader, error)
      || !read_projection (reader, &config->projection, error))
    return FALSE;
  if (reader->failed)
    return scoii_fail (error, SCOII_ERROR_INVALID, "the configuration makes no sense");
  if (pseudonyms == 2 && fingerprint == 0)
    return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                       "pseudonyms need a key: start the server with --pseudonym-key");

  if (coordinates)
    config->coordinates = (ScoiiCoordinates)(coordinates - 1);
  if (config->coordinates == SCOII_LONLAT)
    config->projection = SCOII_NO_PROJECTION;
  if (pseudonyms)
    config->fingerprint = pseudonyms == 2 ? fingerprint : 0;
  config->pseudonyms = config->fingerprint != 0;
  if (*zone)
    config->zone = zone;
  config->settings = scoii_settings_fill (settings, config->settings);
  if (retention >= 0)
    config->retention = retention;
  /* A site must open even on a machine that lacks its zone, so that the zone can be changed. */
  config->time_zone = scoii_calendar_find_zone (config->zone, NULL);
  return TRUE;
}

static void
adopt_text (OwnedConfig *owned)
{
  ScoiiGroupRule *groups = (ScoiiGroupRule *)owned->groups->data;
  ScoiiFloorAlias *aliases = (ScoiiFloorAlias *)owned->aliases->data;

  for (guint i = 0; i < owned->groups->len; i++)
    groups[i].group_by = g_string_chunk_insert (owned->text, groups[i].group_by);
  for (guint i = 0; i < owned->aliases->len; i++)
    {
      aliases[i].alias = g_string_chunk_insert (owned->text, aliases[i].alias);
      aliases[i].floor = g_string_chunk_insert (owned->text, aliases[i].floor);
    }
  owned->config.zone = g_string_chunk_insert (owned->text, owned->config.zone);
  owned->config.projection.crs = g_string_chunk_insert (owned->text, owned->config.projection.crs);
  owned->config.groups = groups;
  owned->config.n_groups = owned->groups->len;
  owned->config.aliases = aliases;
  owned->config.n_aliases = owned->aliases->len;
}

ScoiiSiteConfig *
scoii_site_config_decode (const ScoiiSiteConfig *old, ScoiiReader *change, GError **error)
{
  OwnedConfig *owned = g_atomic_rc_box_new (OwnedConfig);
  g_autoptr (ScoiiSiteConfig) config = &owned->config;

  *owned = (OwnedConfig){
    old ? *old
        : (ScoiiSiteConfig){ .zone = "UTC",
                             .settings = SCOII_DEFAULT_SETTINGS,
                             .projection = SCOII_NO_PROJECTION },
    g_string_chunk_new (64),
    g_array_new (FALSE, FALSE, sizeof (ScoiiGroupRule)),
    g_array_new (FALSE, FALSE, sizeof (ScoiiFloorAlias)),
  };
  config->time_zone = NULL;
  g_array_append_vals (owned->groups, config->groups, (guint)config->n_groups);
  g_array_append_vals (owned->aliases, config->aliases, (guint)config->n_aliases);
  if (!read_change (owned, change, error))
    return NULL;
  adopt_text (owned);
  return g_steal_pointer (&config);
}

ScoiiSiteConfig *
scoii_site_config_new (const ScoiiSiteConfig *old, const ScoiiSiteChange *change,
                       guint64 fingerprint, GError **error)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();

  if (change->to.zone)
    {
      g_autoptr (GTimeZone) zone = scoii_calendar_find_zone (change->to.zone, error);

      if (!zone)
        return NULL;
    }
  scoii_change_encode (change, fingerprint, bytes);

  ScoiiReader reader = scoii_reader_of (bytes->data, bytes->len);
  return scoii_site_config_decode (old, &reader, error);
}

ScoiiSiteConfig *
scoii_site_config_ref (ScoiiSiteConfig *config)
{
  return g_atomic_rc_box_acquire (config);
}

static void
clear_owned (gpointer data)
{
  OwnedConfig *owned = data;

  g_clear_pointer (&owned->config.time_zone, g_time_zone_unref);
  g_string_chunk_free (owned->text);
  g_array_unref (owned->groups);
  g_array_unref (owned->aliases);
}

void
scoii_site_config_unref (ScoiiSiteConfig *config)
{
  g_atomic_rc_box_release_full (config, clear_owned);
}

gboolean
scoii_site_config_has_same_coordinates (const ScoiiSiteConfig *a, const ScoiiSiteConfig *b)
{
  const ScoiiProjection *p = &a->projection, *q = &b->projection;

  return a->coordinates == b->coordinates && g_str_equal (p->crs, q->crs)
         && p->origin_x == q->origin_x && p->origin_y == q->origin_y
         && p->metres_per_unit == q->metres_per_unit;
}

gboolean
scoii_site_config_has_same_aliases (const ScoiiSiteConfig *a, const ScoiiSiteConfig *b)
{
  gboolean same = a->n_aliases == b->n_aliases;

  for (gsize i = 0; same && i < a->n_aliases; i++)
    same = g_str_equal (a->aliases[i].alias, b->aliases[i].alias)
           && g_str_equal (a->aliases[i].floor, b->aliases[i].floor);
  return same;
}

ScoiiSettings
scoii_site_config_get_settings (const ScoiiSiteConfig *config, const char *group_by)
{
  for (gsize i = 0; group_by && i < config->n_groups; i++)
    if (g_str_equal (config->groups[i].group_by, group_by))
      return scoii_settings_fill (config->groups[i].settings, config->settings);
  return config->settings;
}
