/* watch.h: stops as they begin and end. A watch pulls from one snapshot after another, so it never
 * holds up Ingest. Use it from one thread at a time. */
#pragma once

#include "query/live/trackers.h"

typedef struct ScoiiWatch ScoiiWatch;

/* Starts after @snapshot, or after the token that is @question's page. The window is ignored.
 * @question and @places must outlive the watch. */
ScoiiWatch *scoii_watch_new (const ScoiiSnapshot *snapshot, const ScoiiQuestion *question,
                             ScoiiTexts places, GError **error);
void scoii_watch_free (ScoiiWatch *watch);

/* Gives the events up to @snapshot, which is no older than the last. Call it when the site changes,
 * and about once a second so that silences are noticed; @now is Unix milliseconds. After a backlog
 * it may stop early and set *@more: send what there is, and call it again. The events of one call
 * may need several replies, of which only the last may carry the new token. After
 * SCOII_ERROR_MISSING, drop the call's events and call it again with a new snapshot. */
gboolean scoii_watch_advance (ScoiiWatch *watch, const ScoiiSnapshot *snapshot, gint64 now,
                              ScoiiEventFunc visit, gpointer user_data, gboolean *more,
                              GError **error);

/* Returns: (transfer full): what resumes after the events so far. It holds no object id. */
GBytes *scoii_watch_get_token (const ScoiiWatch *watch);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiWatch, scoii_watch_free)
