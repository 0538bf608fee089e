/* sites.h: a site as the API describes it. */
#pragma once

#include "api/request.h"

/* Returns: (nullable): a site that the call has just changed, without its status, in @arena. */
Scoii__V1__Site *scoii_sites_describe_changed (ScoiiArena *arena, ScoiiSite *site, GError **error);
