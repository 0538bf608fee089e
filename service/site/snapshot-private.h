/* snapshot-private.h: how a snapshot is made, and what the rest of site/ may see of it. */
#pragma once

#include "site/host.h"
#include "site/state.h"

struct ScoiiSnapshot
{
  gint references;
  const ScoiiHost *host;
  char *name; /* a GRefString */
  ScoiiState *state;
  ScoiiView view;
  gint64 opened; /* when the oldest tail got its first fix */
  gsize tail_fixes, tail_bytes;
  ScoiiTailPart tails[];
};

/* Takes the site, the slot and the tails from @view, and the rest from @state as of @now. */
ScoiiSnapshot *scoii_snapshot_new (const ScoiiHost *host, char *name, const ScoiiState *state,
                                   const ScoiiView *view, gint64 opened, gint64 now);
/* Returns: (transfer full): a copy whose retention counts from @now. */
ScoiiSnapshot *scoii_snapshot_as_of (const ScoiiSnapshot *snapshot, gint64 now);

/* Returns: the time before which retention drops fixes at @now. It moves once a second. */
gint64 scoii_horizon (const ScoiiState *state, gint64 now);

/* Sets *@pseudonyms to the key if the site needs one, and else to NULL. */
gboolean scoii_snapshot_get_key (const ScoiiSnapshot *snapshot, const ScoiiPseudonyms **pseudonyms,
                                 GError **error);

/* Returns: the slot up to which every fix is in a segment. */
static inline guint64
scoii_snapshot_get_floor (const ScoiiSnapshot *snapshot)
{
  return snapshot->view.n_tails ? snapshot->tails[0].basis - 1 : snapshot->view.slot;
}
