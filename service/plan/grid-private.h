/* grid-private.h: the layout that grid-build.c writes and grid.c reads.
 *
 * A slot describes a square whose side is a power of two. Its low bits give its kind, and the rest:
 *   VALUE  the answer for the whole square.
 *   NODE   the offset of 4 by 4 slots: two levels of the quadtree in one cache line.
 *   LIST   the offset of a word for each wall that meets the square, shape by shape, and then a
 *          VALUE slot for a point in none of those shapes.
 * Word 0 is the slot for everywhere beyond the box. The coarse grid follows it, row by row. */
#pragma once

#include "plan/grid.h"
#include "plan/wall.h"

#define SLOT_BITS 2
#define SLOT_VALUE 0U
#define SLOT_NODE 1U
#define SLOT_LIST 2U

#define NODE_SHIFT 2
#define NODE_SIDE (1U << NODE_SHIFT)

/* The low bits of a word in a list; the rest is the wall's number. */
#define WALL_BITS 3
#define WALL_MARK 1U /* on every wall, to tell it from the closing slot */
#define WALL_LAST 2U /* of its shape */
#define WALL_ODD 4U  /* on a last wall: what the shape's other walls add to the count */

typedef struct
{
  ScoiiWall wall;
  guint32 value;
} ScoiiGridWall;

struct ScoiiGrid
{
  guint32 x0, y0, width, height; /* of the box, modulo 2^32; the sizes are x1 - x0 and y1 - y0 */
  guint32 shift, columns;        /* of the coarse grid */
  guint32 *words;
  ScoiiGridWall *walls;
  gsize size;
};

/* A wall's share in the count of crossings west of @point, in a square whose western edge is at
 * @west. The walls that miss the square cross that ray more or less often only as it passes a
 * vertex west of the square, where they join a wall that meets it. Counting such vertices here
 * makes the share of all those other walls the same throughout the square. */
static inline guint32
scoii_grid_count_wall (ScoiiWall wall, ScoiiPoint point, ScoiiWide side, gint32 west)
{
  return (guint32)(scoii_wall_is_crossed (wall, point, side)
                   ^ ((wall.low.x < west) & (wall.low.y > point.y))
                   ^ ((wall.high.x < west) & (wall.high.y > point.y)));
}
