/* config.h: a site's configuration, and a change to it. */
#pragma once

#include "plan/atlas.h"

#define SCOII_MAX_CONFIG_ITEMS 1000 /* groupings with a rule, aliases, and dated plans: each */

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
} ScoiiSiteConfig;

/* In @to, a negative number or a NULL zone keeps the site's value. Each rule and alias replaces the
 * one of its name; a rule with no setting, or an alias of the floor "", removes it. */
typedef struct
{
  ScoiiSiteConfig to;
  gboolean sets_coordinates, sets_pseudonyms;
} ScoiiSiteChange;

#define SCOII_NO_CHANGE ((ScoiiSiteChange){ .to = { .settings = { -1, -1, -1 }, .retention = -1 } })
