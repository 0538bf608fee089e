/* turns.h: for a question about more objects than fit in memory at once. */
#pragma once

#include "index/scan.h"

typedef void (*ScoiiTurnFunc) (gpointer user_data);

/* Calls @take once or more, each time with *@scan set to a new scan that sees only some of the
 * objects. Every object is in one turn, and numbers go on from one turn to the next. The turns are
 * sized for the objects of @window. Their costs and any failure are left in the scan itself. */
void scoii_scan_take_turns (ScoiiScan **scan, ScoiiWindow window, ScoiiTurnFunc take,
                            gpointer user_data);
