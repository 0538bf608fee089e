/* chores.h: upkeep that a caller waits for. It runs in the caller's thread. */
#pragma once

#include "site/site.h"

/* Takes the fixes that have expired out of the tail and the segments. */
gboolean scoii_chores_expire (ScoiiSite *site, const ScoiiCancel *cancel, GError **error);

/* Takes all that has been erased out of every row, and off the disk as far as the store can. */
gboolean scoii_chores_scrub (ScoiiSite *site, const ScoiiCancel *cancel, GError **error);
