/* tail-order.h: puts an object's fixes in a tail in order, once for each scan. */
#pragma once

#include "index/read/scan.h"

/* An object's distinct fixes in a tail, in order. */
typedef struct ScoiiTailOrder
{
  guint32 *indexes;
  guint32 n_fixes;
  guint8 sorted, had_repeats;
} ScoiiTailOrder;

const ScoiiTailOrder *scoii_scan_get_order (ScoiiScan *scan, ScoiiSource *source, guint32 number);
