/* grid.h: one floor's index, a quadtree under a coarse grid. A square that no wall crosses answers
 * at once, and the others keep their few walls for an exact test. Any thread may read a grid. */
#pragma once

#include "plan/shape.h"

#define SCOII_MOST_PROBES 8

typedef struct ScoiiGrid ScoiiGrid;

/* The first of @shapes that covers a point wins it; none may be empty. @all_vertices counts theirs
 * and those of every grid that shares one memory budget with this one. Fails with
 * SCOII_ERROR_INVALID if the walls are too tangled to index within that budget. */
ScoiiGrid *scoii_grid_new (const ScoiiGridShape *shapes, guint32 n_shapes, gsize all_vertices,
                           GError **error);
void scoii_grid_free (ScoiiGrid *grid);

/* Returns: (transfer none): a grid with no shapes. */
const ScoiiGrid *scoii_grid_get_empty (void);

/* Returns: the value at @point, or 0. */
guint32 scoii_grid_find (const ScoiiGrid *grid, ScoiiPoint point);

/* The same for up to SCOII_MOST_PROBES @points, and quicker, since their cache misses overlap. */
void scoii_grid_find_all (const ScoiiGrid *grid, const ScoiiPoint *points, guint32 n,
                          guint32 *values);

/* Finds the one @value that all of @box has, if at most @effort coarse squares show it. */
gboolean scoii_grid_find_box (const ScoiiGrid *grid, ScoiiBox box, gsize effort, guint32 *value);

/* Sets each fix's cell to @cells[value], where the value is found in @grids[its floor]. */
void scoii_grid_locate (const ScoiiGrid *const *grids, const guint32 *cells, ScoiiFix *fixes,
                        gsize n_fixes);

/* Returns: the bytes that @grid holds. */
gsize scoii_grid_get_size (const ScoiiGrid *grid);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiGrid, scoii_grid_free)
