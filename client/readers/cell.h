/* cell.h: the API's Cell as readers build it. Each of its strings and lists is its own. */
#pragma once

#include <glib.h>

#include <scoii/v1/site.pb-c.h>

typedef Scoii__V1__Cell ScoiiDrawnCell;

typedef struct
{
  double x0, y0, x1, y1;
} ScoiiBounds;

#define SCOII_NO_BOUNDS ((ScoiiBounds){ G_MAXDOUBLE, G_MAXDOUBLE, -G_MAXDOUBLE, -G_MAXDOUBLE })

ScoiiDrawnCell *scoii_drawn_cell_new (void);
void scoii_drawn_cell_free (ScoiiDrawnCell *cell);

/* Replaces a string of a cell, unless @text is NULL. @text: (transfer full). */
void scoii_drawn_cell_set (char **field, char *text);
/* Each does nothing if the cell has it already, or for an empty tag. */
void scoii_drawn_cell_add_floor (ScoiiDrawnCell *cell, const char *floor);
void scoii_drawn_cell_add_tag (ScoiiDrawnCell *cell, const char *key, const char *value);
/* Starts a new part, or with @hole adds to the last one. Returns: room for the x and y of each
 * point. */
double *scoii_drawn_cell_add_ring (ScoiiDrawnCell *cell, gboolean hole, gsize n_points);

/* Calls @visit with the x and y of each vertex, which it may change. */
void scoii_drawn_cell_each_vertex (const ScoiiDrawnCell *cell,
                                   void (*visit) (double *xy, gpointer user_data),
                                   gpointer user_data);
/* Widens @bounds to hold the cell. */
void scoii_drawn_cell_measure (const ScoiiDrawnCell *cell, ScoiiBounds *bounds);

/* Returns: (transfer full): the x, ascending, at which the line at @y enters and leaves the cell.
 * This serves drawing and simulation; only the server says which cell a fix is in. */
GArray *scoii_drawn_cell_cross (const ScoiiDrawnCell *cell, double y);
/* Finds a point on the cell's widest stretch at the height @up, the share @along of the way across
 * it. Both are from 0 to 1. */
void scoii_drawn_cell_find_point (const ScoiiDrawnCell *cell, double along, double up, double *xy);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiDrawnCell, scoii_drawn_cell_free)
