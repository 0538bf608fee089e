#include "plan/shape.h"

ScoiiBox
scoii_shape_get_box (ScoiiShape shape)
{
  ScoiiBox box = SCOII_EMPTY_BOX;

  for (const ScoiiRing *ring = shape.rings; ring != shape.rings + shape.n_rings; ring++)
    for (guint32 i = 0; i < ring->n_points; i++)
      scoii_box_add (&box, ring->points[i].x, ring->points[i].y);
  return box;
}

gsize
scoii_shape_count_vertices (ScoiiShape shape)
{
  gsize count = 0;

  for (guint32 i = 0; i < shape.n_rings; i++)
    count += shape.rings[i].n_points;
  return count;
}

gboolean
scoii_shape_covers (ScoiiShape shape, ScoiiPoint point)
{
  gboolean inside = FALSE;

  for (const ScoiiRing *ring = shape.rings; ring != shape.rings + shape.n_rings; ring++)
    for (guint32 i = 0; i < ring->n_points; i++)
      {
        ScoiiWall wall = scoii_ring_wall (ring, i);
        ScoiiWide side = scoii_wall_side (wall, point.x, point.y);

        if (scoii_wall_holds (wall, point, side))
          return TRUE;
        inside ^= scoii_wall_is_crossed (wall, point, side);
      }
  return inside;
}

gboolean
scoii_shape_is_near (ScoiiShape shape, ScoiiCoordinates coordinates, ScoiiPoint point,
                     double metres)
{
  for (const ScoiiRing *ring = shape.rings; ring != shape.rings + shape.n_rings; ring++)
    for (guint32 i = 0; i < ring->n_points; i++)
      if (scoii_geo_distance_to_wall (coordinates, point, ring->points[i],
                                      scoii_ring_next (ring, i))
          <= metres)
        return TRUE;
  return scoii_shape_covers (shape, point);
}

ScoiiWide
scoii_shape_get_size (ScoiiShape shape)
{
  ScoiiWide size = 0;

  for (const ScoiiRing *ring = shape.rings; ring != shape.rings + shape.n_rings; ring++)
    {
      ScoiiWide sum = 0;

      for (guint32 i = 0; i < ring->n_points; i++)
        {
          ScoiiPoint a = ring->points[i], b = scoii_ring_next (ring, i);

          sum += (ScoiiWide)a.x * b.y - (ScoiiWide)a.y * b.x;
        }
      size += ring->hole ? -ABS (sum) : ABS (sum);
    }
  return size;
}
