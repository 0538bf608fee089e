/* upkeep.h: folding, merging and rewriting, and clearing away what they leave. Each function does
 * its work in the calling thread, which must have entered the site's lane of that kind. */
#pragma once

#include "site/policy.h"
#include "site/site-private.h"

/* build.c. SCOII_ERROR_MISSING means that other work came first: look again at what is left. */

/* Folds every tail. */
gboolean scoii_upkeep_fold (ScoiiSite *site, const ScoiiCancel *cancel, GError **error);

/* Takes one step towards @goal, if any is left. */
gboolean scoii_upkeep_merge (ScoiiSite *site, const ScoiiGoal *goal, const ScoiiCancel *cancel,
                             GError **error);

/* tidy.c */

gboolean scoii_upkeep_needs_tidy (ScoiiSite *site, gint64 now);

/* Writes a checkpoint, and deletes the rows that are garbage. With @thorough it looks everywhere,
 * and spares nothing for queries that are under way. */
gboolean scoii_upkeep_tidy (ScoiiSite *site, gboolean thorough, const ScoiiCancel *cancel,
                            GError **error);

/* Marks a site as deleted, and deletes its rows but for the head. It needs no lane. */
gboolean scoii_upkeep_purge (ScoiiHost *host, guint32 number, const ScoiiCancel *cancel,
                             GError **error);
