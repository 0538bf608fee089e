/* hands.h: lets idle processors help with a large question. A hand is one thread's part in it. */
#pragma once

#include "index/read/scan.h"

#define SCOII_MAX_HANDS 4

/* Returns: how many hands a question may have, its own among them. */
guint scoii_count_hands (void);

/* @scan belongs to the @hand, which is numbered from 0 for the caller's own. */
typedef void (*ScoiiTaskFunc) (ScoiiScan *scan, guint hand, guint32 task, gpointer user_data);

/* Runs each of the tasks once, and returns when all are done. The caller's thread takes task 0,
 * with
 * @scan, and as many more as no other thread is free for. The others' scans have its census, but
 * apply no labels, so they are only for nameless objects. Their costs and any failure are left in
 * @scan. */
void scoii_scan_share (ScoiiScan *scan, guint32 n_tasks, ScoiiTaskFunc run, gpointer user_data);

/* Returns: (transfer full): an empty scan of the same view, for the same question. */
ScoiiScan *scoii_scan_new_like (const ScoiiScan *scan);

/* Adds the costs of @part to @whole, and moves its failure there. */
void scoii_scan_absorb (ScoiiScan *whole, ScoiiScan *part);
