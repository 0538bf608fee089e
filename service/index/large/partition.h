/* partition.h: for a question about more objects than fit in memory at once. */
#pragma once

#include "index/large/census.h"

typedef void (*ScoiiPartitionFunc) (gpointer user_data);

/* Calls @take with *@scan set to a new scan. For the large query it may do so several times, and
 * each scan then sees only the objects in one range of names. They come in the order of names, and
 * share its floors. Objects' numbers go on from one partition to the next. The partitions are sized
 * for the objects of @window. Their costs and any failure are left in the scan itself, and the last
 * one's memory stays charged until the next call.
 *
 * With @spec, a census may be taken, as scoii_census_take says of @share. */
void scoii_scan_each_partition (ScoiiScan **scan, ScoiiWindow window, const ScoiiCensusSpec *spec,
                                double share, ScoiiPartitionFunc take, gpointer user_data);

/* Frees the last partition, and the census, sooner than that. */
void scoii_scan_drop_partition (ScoiiScan *scan);

/* Returns: about what part of @source's objects the scan takes by name. */
double scoii_scan_get_named_share (const ScoiiScan *scan, const ScoiiSource *source);

/* Whether all the names of the scan's partition come before @name. */
gboolean scoii_scan_ends_before (const ScoiiScan *scan, const char *name);

gboolean scoii_scan_is_last_partition (const ScoiiScan *scan);
