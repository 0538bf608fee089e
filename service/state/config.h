/* config.h: a site's configuration, and a change to it. */
#pragma once

#include "model/bytes.h"
#include "model/geo.h"
#include "plan/atlas.h"

#define SCOII_MAX_CONFIG_ITEMS 1000 /* each, of group rules, aliases and dated plans */

/* A negative setting is the site's. */
typedef struct
{
  const char *group_by;
  ScoiiSettings settings;
} ScoiiGroupRule;

typedef struct
{
  ScoiiCoordinates coordinates;
  const char *zone;
  ScoiiSettings settings;
  const ScoiiGroupRule *groups; /* sorted */
  gsize n_groups;
  const ScoiiFloorAlias *aliases; /* sorted */
  gsize n_aliases;
  gint64 retention; /* milliseconds; 0 keeps fixes for ever */
  gboolean pseudonyms;
  ScoiiProjection projection;

  /* These are worked out, so a change leaves them out. */
  GTimeZone *time_zone; /* NULL if this machine lacks the zone */
  guint64 fingerprint;  /* of the key that makes its pseudonyms, or 0 */
} ScoiiSiteConfig;

/* In @to, a negative number, or a NULL zone or crs, keeps the site's value. Each rule and alias
 * replaces the one of its name; a rule with no setting, or an alias of the floor "", removes it. */
typedef struct
{
  ScoiiSiteConfig to;
  gboolean sets_coordinates, sets_pseudonyms;
} ScoiiSiteChange;

#define SCOII_KEEP_SETTINGS ((ScoiiSettings){ -1, -1, -1, -1, -1, -1 })
#define SCOII_NO_CHANGE                                                                            \
  ((ScoiiSiteChange){ .to = { .settings = SCOII_KEEP_SETTINGS, .retention = -1 } })

/* @fingerprint is that of the server's key, or 0. */
void scoii_change_encode (const ScoiiSiteChange *change, guint64 fingerprint, GByteArray *out);

/* Writes the change that turns the defaults into @config. */
void scoii_site_config_encode (const ScoiiSiteConfig *config, GByteArray *out);

/* Applies an encoded change to @old, or to the defaults if that is NULL. Fails with
 * SCOII_ERROR_INVALID, naming the field, or with SCOII_ERROR_PRECONDITION for want of a key.
 * Returns: (transfer full): a configuration that owns its text, and never changes. */
ScoiiSiteConfig *scoii_site_config_decode (const ScoiiSiteConfig *old, ScoiiReader *change,
                                           GError **error);
/* Likewise for a change that is not encoded, whose zone this machine must have. */
ScoiiSiteConfig *scoii_site_config_new (const ScoiiSiteConfig *old, const ScoiiSiteChange *change,
                                        guint64 fingerprint, GError **error);
ScoiiSiteConfig *scoii_site_config_ref (ScoiiSiteConfig *config);
void scoii_site_config_unref (ScoiiSiteConfig *config);

/* Whether x and y mean the same in both. */
gboolean scoii_site_config_has_same_coordinates (const ScoiiSiteConfig *a,
                                                 const ScoiiSiteConfig *b);
gboolean scoii_site_config_has_same_aliases (const ScoiiSiteConfig *a, const ScoiiSiteConfig *b);

/* Returns: the stop rule for the grouping @group_by, or the site's if that is NULL or has none. */
ScoiiSettings scoii_site_config_get_settings (const ScoiiSiteConfig *config, const char *group_by);

/* Returns: @settings, with each negative one taken from @defaults. */
ScoiiSettings scoii_settings_fill (ScoiiSettings settings, ScoiiSettings defaults);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiSiteConfig, scoii_site_config_unref)
