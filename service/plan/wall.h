/* wall.h: the exact tests on one edge of a polygon. Products of whole units need 128 bits. */
#pragma once

#include "model/geo.h"

__extension__ typedef __int128 ScoiiWide;

/* @low is never north of @high. */
typedef struct
{
  ScoiiPoint low, high;
} ScoiiWall;

static inline ScoiiBox
scoii_wall_box (ScoiiWall wall)
{
  return (ScoiiBox){ MIN (wall.low.x, wall.high.x), wall.low.y, MAX (wall.low.x, wall.high.x),
                     wall.high.y };
}

/* Returns: above 0 if @x, @y lies east of the wall's line, and 0 if on it. */
static inline ScoiiWide
scoii_wall_side (ScoiiWall wall, gint64 x, gint64 y)
{
  return (ScoiiWide)((gint64)wall.high.y - wall.low.y) * (x - wall.low.x)
         - (ScoiiWide)((gint64)wall.high.x - wall.low.x) * (y - wall.low.y);
}

/* Whether a ray going west from @point, which is on @side, crosses @wall. A point on no wall is in
 * a shape if an odd number do. */
static inline gboolean
scoii_wall_is_crossed (ScoiiWall wall, ScoiiPoint point, ScoiiWide side)
{
  return (wall.low.y <= point.y) & (wall.high.y > point.y) & (side > 0);
}

/* Whether @point, which is on @side, lies on @wall. */
static inline gboolean
scoii_wall_holds (ScoiiWall wall, ScoiiPoint point, ScoiiWide side)
{
  return G_UNLIKELY (side == 0) && scoii_box_holds (scoii_wall_box (wall), point.x, point.y);
}

static inline gboolean
scoii_wall_meets (ScoiiWall wall, ScoiiBox box)
{
  gboolean leans_east = wall.high.x > wall.low.x;

  return scoii_box_meets (scoii_wall_box (wall), box)
         && scoii_wall_side (wall, box.x1, leans_east ? box.y0 : box.y1) >= 0
         && scoii_wall_side (wall, box.x0, leans_east ? box.y1 : box.y0) <= 0;
}
