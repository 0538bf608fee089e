/* sightings.h: the scan plan for cells. It finds which objects had fixes in some cells, and when,
 * from the cell kind and the tails, without decoding a fix. */
#pragma once

#include "index/format/spans.h"
#include "query/query.h"

/* Gets rows of the chosen cells. Some may be outside the window. */
typedef void (*ScoiiRowsFunc) (ScoiiSource *source, const ScoiiSpan *rows, gsize n_rows,
                               gpointer user_data);

/* Visits the rows of a kind by cell, in the blocks that have one of at least @shortest that may
 * meet @window. @source must not be stale. */
void scoii_each_row (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind,
                     const ScoiiChoice *choice, ScoiiWindow window, gint64 shortest,
                     ScoiiRowsFunc visit, gpointer user_data);

/* Whether the scan takes so few of @source's objects by name that to read those one by one is
 * quicker than to pass over the rows of the chosen cells. */
gboolean scoii_prefers_pieces (const ScoiiScan *scan, const ScoiiSource *source,
                               const ScoiiChoice *choice);

/* A stale source has no rows by cell. But for one cell, such as a polygon that is asked about, its
 * rows by space tell who came near. Returns: (transfer full): by the source's numbers, whether the
 * object has a fix in the cell's box during @window; or NULL in any other case. */
guint8 *scoii_find_near_cell (ScoiiScan *scan, ScoiiSource *source, const ScoiiChoice *choice,
                              ScoiiWindow window);

/* In a sighting: the row spans the object's fixes wherever they lie. */
#define SCOII_ANY_CELL G_MAXUINT32

/* Visits rows that between them span every fix in the chosen cells during @window: the cell kind's,
 * one for each fix of a tail, and one with SCOII_ANY_CELL for each object of a source that is
 * stale, or whose pieces the scan prefers. */
void scoii_each_sighting (ScoiiScan *scan, const ScoiiChoice *choice, ScoiiWindow window,
                          ScoiiRowsFunc visit, gpointer user_data);

/* @seen spans those of its fixes that made it a candidate. */
typedef void (*ScoiiCandidateFunc) (ScoiiObject *object, ScoiiWindow seen, gpointer user_data);

/* Visits, once each, at least the objects that have a fix in the chosen cells during @window, but
 * not the empty one, nor the nameless. */
void scoii_each_candidate (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                           ScoiiCandidateFunc visit, gpointer user_data);
