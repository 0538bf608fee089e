/* fetch.h: how a scan gets a segment's blocks: from the cache, or else from the store. */
#pragma once

#include "index/format/roster.h"
#include "index/read/scan.h"

/* Returns: (nullable) */
const ScoiiManifest *scoii_scan_get_manifest (ScoiiScan *scan, ScoiiSource *source);
/* Returns: (nullable): the roster's page of that number. */
const ScoiiRoster *scoii_scan_get_roster (ScoiiScan *scan, ScoiiSource *source, guint32 number);

/* Returns: the directory of a kind that has one, empty after a failure. */
const ScoiiDirectory *scoii_scan_get_directory (ScoiiScan *scan, ScoiiSource *source,
                                                ScoiiKind kind);

/* Returns: (transfer full) (nullable): a ScoiiTracks, ScoiiFootprints, ScoiiDigests or ScoiiSpans,
 * as the kind has. Release it with scoii_block_unref. */
gconstpointer scoii_scan_get_block (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind,
                                    guint32 number);

/* @block is borrowed. Returns: FALSE to end early. */
typedef gboolean (*ScoiiBlockFunc) (gconstpointer block, const ScoiiExtent *extent,
                                    gpointer user_data);

/* Visits the blocks with the rising @numbers, fetching many at a time.
 * Returns: FALSE if it ended early. */
gboolean scoii_scan_each_block (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind,
                                const guint32 *numbers, gsize n_numbers, ScoiiBlockFunc visit,
                                gpointer user_data);

/* Gives @fixes, which come from @source and have the scan's floors, the cells of the view's atlas.
 */
void scoii_scan_update_cells (ScoiiScan *scan, const ScoiiSource *source, ScoiiFix *fixes,
                              gsize n_fixes);

/* Returns: the scan's number for each of the source's *@n_floors floors. */
const guint32 *scoii_scan_get_floors (ScoiiScan *scan, ScoiiSource *source, guint32 *n_floors);
