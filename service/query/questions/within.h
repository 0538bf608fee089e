/* within.h: the fixes in a box or a shape. */
#pragma once

#include "query/questions/list-fixes.h"
#include "query/scans/squares.h"

/* Edges are included. */
typedef struct
{
  ScoiiBox box;      /* with x0 > x1 it crosses the date line */
  ScoiiShape shape;  /* as drawn, and its parts may overlap; no rings for all of the box */
  const char *floor; /* NULL or "" for every floor */
} ScoiiRegion;

typedef struct
{
  guint64 n_fixes;
  guint32 n_objects;
  const ScoiiSquare *squares; /* a page, by row and column; it lasts as long as the query */
  gsize n_squares;
} ScoiiWithin;

/* Counts the fixes, and by square too unless @grid is NULL. Every page has the same totals.
 * Fails with SCOII_ERROR_INVALID if the shape has no area or too many vertices. */
gboolean scoii_query_within (ScoiiQuery *query, const ScoiiRegion *region,
                             const ScoiiSquaresSpec *grid, ScoiiWithin *within, GError **error);

/* Lists them as scoii_query_list_fixes does. */
gboolean scoii_query_list_within (ScoiiQuery *query, const ScoiiRegion *region,
                                  ScoiiListFixesFunc visit, gpointer user_data, GError **error);
