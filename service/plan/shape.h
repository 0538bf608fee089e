/* shape.h: a polygon in whole units, with holes and several parts allowed. Its walls are straight
 * in x and y, and belong to it. */
#pragma once

#include "plan/wall.h"

/* The first point need not be repeated at the end, and is not in a shape that we made. */
typedef struct
{
  const ScoiiPoint *points;
  guint32 n_points;
  gboolean hole; /* in the last ring before it that is not a hole */
} ScoiiRing;

typedef struct
{
  const ScoiiRing *rings;
  guint32 n_rings;
} ScoiiShape;

/* A shape, and what a fix in it is given: a number from 1, below 2^30. */
typedef struct
{
  ScoiiShape shape;
  guint32 value;
} ScoiiGridShape;

/* Returns: the vertex after @i. */
static inline ScoiiPoint
scoii_ring_next (const ScoiiRing *ring, guint32 i)
{
  return ring->points[i + 1 < ring->n_points ? i + 1 : 0];
}

/* Returns: the wall that begins at the vertex @i. */
static inline ScoiiWall
scoii_ring_wall (const ScoiiRing *ring, guint32 i)
{
  ScoiiPoint a = ring->points[i], b = scoii_ring_next (ring, i);

  return a.y <= b.y ? (ScoiiWall){ a, b } : (ScoiiWall){ b, a };
}

ScoiiBox scoii_shape_get_box (ScoiiShape shape);
gsize scoii_shape_count_vertices (ScoiiShape shape);

/* Returns: twice the area of @shape in square units, which is what ranks cells. */
ScoiiWide scoii_shape_get_size (ScoiiShape shape);

/* Exact, for a valid shape. It looks at every wall: locating many points is the locator's job. */
gboolean scoii_shape_covers (ScoiiShape shape, ScoiiPoint point);

/* Whether @point is in @shape or at most @metres from a wall. */
gboolean scoii_shape_is_near (ScoiiShape shape, ScoiiCoordinates coordinates, ScoiiPoint point,
                              double metres);
