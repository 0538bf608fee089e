/* site-private.h: a site's parts, for the files of site/ that work on them. */
#pragma once

#include "site/journal.h"

struct ScoiiSite
{
  gint references;
  ScoiiJournal journal;
  ScoiiCancel stop; /* ends its background work */

  GMutex lock;          /* for the members from here to the next gap */
  GQueue incoming;      /* batches that the writer has not seen */
  gboolean writing;     /* the writer is running, or about to */
  GError *fold_failure; /* why the last fold failed, or NULL */
  GArray *own_claims;   /* of guint64: the tokens of claims whose work is under way here */

  /* The writer's own. */
  GQueue queue;
  gint64 second_began;
  gsize second_fixes;

  _Atomic gboolean parked; /* the writer is waiting for a fold */
  _Atomic gint64 bulk_at;  /* when fixes last came very fast */

  ScoiiGate lanes[SCOII_N_LANES];
  _Atomic gint64 rested_at[SCOII_N_LANES], rest[SCOII_N_LANES]; /* before the lane's next job */

  /* The slots up to which tidying has covered the commands, the journal and the segments. */
  _Atomic guint64 tidied, trimmed, swept;
  _Atomic gint64 swept_at; /* the time of the last sweep of everything, or 0 */
};

ScoiiSite *scoii_site_new (ScoiiHost *host, guint32 number, const char *name);

static inline gboolean
scoii_site_is_bulk_loading (ScoiiSite *site, gint64 now)
{
  return !scoii_elapsed (now, site->bulk_at, SCOII_SECOND);
}

/* writer.c */

/* Has a thread call scoii_writer_run, unless one is doing so. */
void scoii_writer_wake (ScoiiSite *site);
/* Appends what is queued. If nothing is, it looks for other servers' entries. */
void scoii_writer_run (ScoiiSite *site);
