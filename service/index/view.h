/* view.h: a site's fixes as of one journal slot, and what can be done with them as a whole. A view
 * only points at things: whoever made it keeps them alive and unchanged. */
#pragma once

#include "index/cache.h"
#include "index/tail.h"
#include "plan/atlas.h"

typedef struct
{
  ScoiiStore *store;
  ScoiiCache *cache;
  guint32 site; /* its number, which is never used again */
  guint64 slot;

  /* Segments and tails of another revision are located again as they are read. */
  const ScoiiAtlas *atlas;
  guint64 revision;
  /* Segments made with another max_gap or jitter have their stops made again as they are read. */
  ScoiiSettings settings;

  gint64 horizon; /* earlier fixes are gone; SCOII_TIME_MIN without retention */
  /* NULL, or from an object's name to a guint64 slot: it is gone from every segment and tail whose
   * basis is below that. */
  GHashTable *masks;

  const ScoiiSegmentInfo *segments;
  gsize n_segments;
  const ScoiiTailPart *tails; /* oldest first */
  gsize n_tails;
} ScoiiView;

/* What goes into a new segment. A fold has tails, a merge segments, and a rewrite one segment. */
typedef struct
{
  const guint64 *segments; /* ids, all in the view */
  gsize n_segments;
  gsize n_tails; /* the view's oldest */
} ScoiiInputs;

/* Writes the distinct fixes of @inputs, less those that are gone, as the segment @id, under the
 * view's atlas and settings. If there is none it writes no row, and @info has no fixes. It takes
 * about 100 MiB. SCOII_ERROR_MISSING means that a segment of the view has been deleted. */
gboolean scoii_view_build (const ScoiiView *view, const ScoiiInputs *inputs, guint64 id,
                           const ScoiiCancel *cancel, ScoiiSegmentInfo *info, GError **error);

/* Sets *@holds to whether the segment has fixes that a mask hides, and so needs a rewrite. */
gboolean scoii_view_holds_masked (const ScoiiView *view, guint64 segment, const ScoiiCancel *cancel,
                                  gboolean *holds, GError **error);

/* @batch is borrowed. Returns: FALSE, with @error set, to stop. */
typedef gboolean (*ScoiiBatchFunc) (const ScoiiBatch *batch, gpointer user_data, GError **error);

/* Gives every distinct fix, in batches of up to 65,536, in an order that loads back quickly. */
gboolean scoii_view_dump (const ScoiiView *view, ScoiiBatchFunc visit, gpointer user_data,
                          const ScoiiCancel *cancel, GError **error);

typedef struct
{
  ScoiiWindow extent; /* exact; from >= to if there is no fix */
  /* The rest count repeats until they are merged, and what is gone until it is rewritten. */
  ScoiiBox box;
  guint64 n_fixes, n_outside, n_tail_fixes, bytes;
  gint64 interval; /* the usual time between an object's fixes, or 0 */
} ScoiiSummary;

gboolean scoii_view_summarize (const ScoiiView *view, const ScoiiCancel *cancel,
                               ScoiiSummary *summary, GError **error);

typedef struct
{
  guint64 n_blocks, n_fixes;
  GPtrArray *problems;  /* of char *, the caller's; gets up to 1,000 */
  gboolean saw_missing; /* a problem may only mean that the view is out of date */
} ScoiiCheckReport;

/* Reads every row from the store, and verifies the checksums and that the indexes agree. Damage is
 * a problem in @report, not a failure. */
gboolean scoii_view_check (const ScoiiView *view, const ScoiiCancel *cancel,
                           ScoiiCheckReport *report, GError **error);
