/* times.h: percentiles of more lengths of time than may fit in memory. */
#pragma once

#include "model/percentiles.h"
#include "query/scans/sorter.h"

/* @list has @n records, each of which is a gint64. Sets one of @picked for each percentile, unless
 * @n is 0. */
void scoii_times_pick (ScoiiSorter *times, guint32 list, gsize n, ScoiiPercentiles percentiles,
                       gint64 *picked);
