/* cursor.h: reads one object's fixes in order across the sources, and drops repeats. Queries,
 * folds, merges and rewrites all read through here. */
#pragma once

#include "index/read/object.h"

/* @fixes may be changed. Returns: FALSE to end early. */
typedef gboolean (*ScoiiFixesFunc) (ScoiiFix *fixes, gsize n_fixes, gpointer user_data);

/* Gives the distinct fixes of @object that count in @window, in order, up to SCOII_TRACK_FIXES at a
 * time. They have times, the scan's floors and the view's cells; and x and y if @positions.
 * Returns: FALSE if it ended early. */
gboolean scoii_object_read (ScoiiScan *scan, const ScoiiObject *object, ScoiiWindow window,
                            gboolean positions, ScoiiFixesFunc visit, gpointer user_data);

/* Find the first or last fix that scoii_object_read would give. The last needs no block if it is
 * the last of its source. Returns: FALSE if there is none. */
gboolean scoii_object_find_first (ScoiiScan *scan, const ScoiiObject *object, ScoiiWindow window,
                                  ScoiiFix *fix);
gboolean scoii_object_find_last (ScoiiScan *scan, const ScoiiObject *object, ScoiiWindow window,
                                 ScoiiFix *fix);
