/* partition.h: for a question about more objects than fit in memory at once. */
#pragma once

#include "index/read/scan.h"

typedef void (*ScoiiPartitionFunc) (gpointer user_data);

/* Calls @take once or more, each time with *@scan set to a new scan that sees only the objects in
 * one range of names. Objects' numbers go on from one partition to the next. The partitions are
 * sized for the objects of @window. Their costs and any failure are left in the scan itself. */
void scoii_scan_each_partition (ScoiiScan **scan, ScoiiWindow window, ScoiiPartitionFunc take,
                                gpointer user_data);
