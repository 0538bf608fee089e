/* grid-private.h: the layout that grid-build.c writes and grid.c reads.
 *
 * A slot describes a square whose side is a power of two. Its low bits give its kind, and the rest:
 *   VALUE  the answer for the whole square.
 *   NODE   the offset of 4 by 4 slots: two levels of the quadtree in one cache line.
 *   LIST   the offset of the square's list, as a patch.
 * Word 0 is the slot for everywhere beyond the box. The coarse grid follows it, row by row. */
#pragma once

#include "plan/grid/grid.h"
#include "plan/grid/patch.h"

#define SLOT_BITS CLOSING_BITS /* so that a closing word is a VALUE slot */
#define SLOT_VALUE 0U
#define SLOT_NODE 1U
#define SLOT_LIST 2U

#define NODE_SHIFT 2
#define NODE_SIDE (1U << NODE_SHIFT)

struct ScoiiGrid
{
  guint32 x0, y0, width, height; /* of the box, modulo 2^32; the sizes are x1 - x0 and y1 - y0 */
  guint32 shift, columns;        /* of the coarse grid */
  guint32 *words;
  ScoiiPatchWall *walls;
  gsize size;
};
