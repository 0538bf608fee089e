/* site.h: one site: reading it, changing it and looking after it. Any thread may call any function.
 * Those that take @cancel wait for the store, and @cancel may be NULL. After
 * SCOII_ERROR_UNAVAILABLE or _CANCELLED a change may still happen. Once the site is deleted they
 * fail with SCOII_ERROR_NOT_FOUND. Object ids are given as the caller sent them. */
#pragma once

#include "site/snapshot.h"

typedef struct ScoiiSite ScoiiSite;

ScoiiSite *scoii_site_ref (ScoiiSite *site);
void scoii_site_unref (ScoiiSite *site);

/* Returns: (transfer full): a snapshot with all that any server has acknowledged by now. */
ScoiiSnapshot *scoii_site_read (ScoiiSite *site, const ScoiiCancel *cancel, GError **error);

/* Never waits, and fails only if the site is deleted. Returns: (transfer full): the newest snapshot
 * that this server has, which holds whatever was done through it. */
ScoiiSnapshot *scoii_site_peek (ScoiiSite *site, GError **error);

/* Is called from any thread, under a lock: it must only wake something up. */
typedef void (*ScoiiChangedFunc) (gpointer user_data);

/* Calls @changed whenever scoii_site_peek has something new, also if it came through another
 * server. After scoii_site_unwatch returns there is no further call. */
void scoii_site_watch (ScoiiSite *site, ScoiiChangedFunc changed, gpointer user_data);
void scoii_site_unwatch (ScoiiSite *site, gpointer user_data);

/* Before retention grows, what has expired is removed, so that it cannot come back. */
gboolean scoii_site_configure (ScoiiSite *site, const ScoiiSiteChange *change,
                               const ScoiiCancel *cancel, GError **error);

/* Adds the version in force from @from; SCOII_TIME_MIN replaces every version. A site with neither
 * a plan nor fixes takes the plan's coordinates. */
gboolean scoii_site_set_plan (ScoiiSite *site, ScoiiPlan *plan, gint64 from,
                              const ScoiiCancel *cancel, GError **error);

typedef struct
{
  const char *object;
  ScoiiLabel label; /* a NULL value takes the key off within the window */
} ScoiiLabelEdit;

/* Checks all the edits, and then applies them in order. */
gboolean scoii_site_label (ScoiiSite *site, const ScoiiLabelEdit *edits, gsize n_edits,
                           const ScoiiCancel *cancel, GError **error);

typedef struct
{
  const char *const *objects;
  gsize n_objects;
  gboolean block; /* also drops their future fixes */
  gboolean wait;  /* also waits until no stored row holds them */
} ScoiiErasure;

gboolean scoii_site_erase (ScoiiSite *site, const ScoiiErasure *erasure, const ScoiiCancel *cancel,
                           GError **error);

/* Folds the tail. With @merge it also merges as far as the size limits allow, brings every segment
 * up to date, and gives back the space. */
gboolean scoii_site_compact (ScoiiSite *site, gboolean merge, const ScoiiCancel *cancel,
                             GError **error);

/* Verifies the checkpoint, the journal and every segment. The caller makes @report's problems. */
gboolean scoii_site_check (ScoiiSite *site, const ScoiiCancel *cancel, ScoiiCheckReport *report,
                           gsize *n_segments, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiSite, scoii_site_unref)
