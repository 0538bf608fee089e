/* squares.h: counts fixes by the squares of a grid, one page of squares at a time. Its memory
 * follows the size of a page, and not the number of squares that have fixes. */
#pragma once

#include "index/format/fixes/footprints.h"
#include "index/read/object.h"

#define SCOII_MOST_SQUARES 200000

typedef struct ScoiiSquares ScoiiSquares;

/* Its western and southern edges are @column and @row times the side. */
typedef struct
{
  gint32 row, column;
  guint64 n_fixes;
} ScoiiSquare;

typedef struct
{
  gint64 side;         /* in units, from 1 to G_MAXUINT32 */
  gsize page;          /* the most squares to give, up to SCOII_MOST_SQUARES */
  guint32 min_objects; /* squares with fewer are left out */
} ScoiiSquaresSpec;

/* Counts the squares that come after @last (nullable), by row and column. */
ScoiiSquares *scoii_squares_new (ScoiiScan *scan, ScoiiSquaresSpec spec, const ScoiiSquare *last);
void scoii_squares_free (ScoiiSquares *squares);

void scoii_squares_add (ScoiiSquares *squares, const ScoiiObject *object, const ScoiiFix *fixes,
                        gsize n_fixes);

/* Returns: FALSE, adding nothing, unless @footprint lies in one square. */
gboolean scoii_squares_add_footprint (ScoiiSquares *squares, const ScoiiObject *object,
                                      const ScoiiFootprint *footprint);

/* Call it once all fixes have been added. Returns: TRUE if they must all be added again, because so
 * many squares were left out that the page is not full yet. Ending it sooner would tell of them. */
gboolean scoii_squares_end_pass (ScoiiSquares *squares);

/* Sets *@more to whether squares follow. Returns: the page, which lasts as long as the scan. */
const ScoiiSquare *scoii_squares_get_page (ScoiiSquares *squares, gsize *n_squares, gboolean *more);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiSquares, scoii_squares_free)
