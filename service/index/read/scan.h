/* scan.h: one thread's reading of a view: its sources, their blocks, and what it has cost.
 *
 * The first failure sticks. After it every function finds nothing, so loops end by themselves and
 * the caller checks once, with scoii_scan_finish. What a scan returns lives as long as it does,
 * except for blocks. */
#pragma once

#include "index/format/fixes/tracks.h"
#include "index/format/manifest.h"
#include "index/read/view.h"
#include "model/names.h"
#include "plan/locator.h"

/* A segment or a tail. It numbers its objects and floors in its own way. */
typedef struct
{
  const ScoiiSegmentInfo *segment; /* one of these two is NULL */
  const ScoiiTailPart *tail;
  gint64 first, last;
  guint32 n_objects;
  gboolean stale;                 /* another atlas located it, so its cells mean nothing */
  const ScoiiFormerAtlas *former; /* (nullable): an earlier atlas located it, and still holds */
  gboolean masked;                /* some of its objects may be erased */
  ScoiiHoles holes;               /* the masks for SCOII_EVERY_OBJECT, if any meets its times */
  const struct ScoiiCensusPart *census; /* or NULL */
  struct ScoiiSourceState *state;
} ScoiiSource;

/* Whether the cells that are stored with its fixes are not those of the view's atlas. */
static inline gboolean
scoii_source_needs_locating (const ScoiiSource *source)
{
  return source->stale || (source->segment && source->segment->base);
}

/* Returns: (nullable): the present number of each cell that is stored with its fixes, if some have
 * changed. Its other rows come with the present numbers. */
static inline const guint32 *
scoii_source_get_cells (const ScoiiSource *source)
{
  return source->former ? source->former->cells : NULL;
}

/* Whether some fix of @source may state its own accuracy. */
static inline gboolean
scoii_source_has_accuracy (const ScoiiSource *source)
{
  return source->segment ? source->segment->has_accuracy : source->tail->has_accuracy;
}

typedef struct
{
  guint32 segments;
  guint64 ranges, blocks, bytes, blocks_fetched, fixes_read, fixes_returned, stops_read;
} ScoiiScanStats;

/* Appends to @windows (of ScoiiWindow), in order and apart, when the fixes of @object count. */
typedef void (*ScoiiAllowFunc) (const char *object, GArray *windows, gpointer user_data);

typedef struct
{
  const ScoiiView *view;
  gboolean large;                   /* it belongs to the large query */
  const struct ScoiiCensus *census; /* or NULL */
  gboolean takes_nameless;          /* of the partitions, only the first does */
  gboolean passing; /* what it reads now is too much for the cache, which is left as it is */
  guint pins;       /* callers that hold a piece while they call a visitor */
  ScoiiScanStats stats;
  ScoiiAllowFunc allow; /* may be set before any object is looked at */
  gpointer allow_data;
  GError *error;
  struct ScoiiScanState *state;
} ScoiiScan;

ScoiiScan *scoii_scan_new (const ScoiiView *view, gboolean large, const ScoiiCancel *cancel);
/* A scan that passes over everything once, for background work. It is not charged for memory. */
ScoiiScan *scoii_scan_new_background (const ScoiiView *view, const ScoiiCancel *cancel);
/* Pieces found before are no longer valid. */
void scoii_scan_release_rosters (ScoiiScan *scan);
/* Likewise, but only if the scan has no pins, and holds much of the rosters of other sources than
 * @current (nullable). Every loop over many blocks or objects calls it. */
void scoii_scan_trim_rosters (ScoiiScan *scan, const ScoiiSource *current);
void scoii_scan_free (ScoiiScan *scan);

/* Sources are in order of first, and are opened when they are first met, so that a question pays
 * only for those near its window. These find the one after or before @source that meets @window.
 * With a NULL @source they find the first or the last. Returns: (nullable) */
ScoiiSource *scoii_scan_next_source (ScoiiScan *scan, const ScoiiSource *source,
                                     ScoiiWindow window);
ScoiiSource *scoii_scan_previous_source (ScoiiScan *scan, const ScoiiSource *source,
                                         ScoiiWindow window);

/* Loops over the sources that meet @window, which the body may narrow. */
#define SCOII_EACH_SOURCE(scan, window, source)                                                    \
  for (ScoiiSource *source = NULL;                                                                 \
       ((source) = scoii_scan_next_source ((scan), (source), (window)));)
#define SCOII_EACH_SOURCE_BACKWARDS(scan, window, source)                                          \
  for (ScoiiSource *source = NULL;                                                                 \
       ((source) = scoii_scan_previous_source ((scan), (source), (window)));)

/* Looks for cancellation too; call it every few thousand fixes. Returns: whether to go on. */
gboolean scoii_scan_continues (ScoiiScan *scan);
gboolean scoii_scan_finish (ScoiiScan *scan, GError **error);

/* Counts @bytes more against the memory that queries share, and fails the scan if there is none. */
gboolean scoii_scan_charge (ScoiiScan *scan, gsize bytes);
/* Lets later charges use @bytes that were charged for, and have been freed. */
void scoii_scan_refund (ScoiiScan *scan, gsize bytes);
/* Charges for the growth of a vector. *@charged starts at 0. */
#define scoii_scan_charge_vector(scan, vector, charged)                                            \
  scoii_scan_charge_up_to ((scan), scoii_vector_bytes (vector), (charged))
gboolean scoii_scan_charge_up_to (ScoiiScan *scan, gsize bytes, gsize *charged);

/* Returns: zeroed memory, charged for, that is freed with the scan. */
gpointer scoii_scan_alloc (ScoiiScan *scan, gsize bytes);

const char *scoii_scan_get_floor_name (const ScoiiScan *scan, guint32 floor);

/* Returns: a locator for the view's atlas that knows the scan's floors so far. */
const ScoiiLocator *scoii_scan_get_locator (ScoiiScan *scan);

/* scoii_fix_compare, for fixes that have the scan's floors. */
int scoii_scan_compare_fixes (const ScoiiScan *scan, const ScoiiFix *a, const ScoiiFix *b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiScan, scoii_scan_free)
