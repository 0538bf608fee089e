#include "plan/grid/patch.h"

ScoiiPatch
scoii_patches_init (ScoiiPatches *patches, const ScoiiGridShape *shapes, guint32 n_shapes)
{
  ScoiiPatch root = { .box = SCOII_EMPTY_BOX };
  guint32 n = 0;

  *patches = (ScoiiPatches){ .lists = g_array_new (FALSE, FALSE, sizeof (guint32)) };
  for (guint32 i = 0; i < n_shapes; i++)
    patches->n_walls += (guint32)scoii_shape_count_vertices (shapes[i].shape);
  patches->walls = g_new (ScoiiPatchWall, patches->n_walls);

  guint32 *list = (guint32 *)g_array_set_size (patches->lists, patches->n_walls + 1)->data;
  for (const ScoiiGridShape *s = shapes; s != shapes + n_shapes; s++)
    {
      for (guint32 r = 0; r < s->shape.n_rings; r++)
        for (guint32 i = 0; i < s->shape.rings[r].n_points; i++, n++)
          {
            patches->walls[n]
                = (ScoiiPatchWall){ scoii_ring_wall (&s->shape.rings[r], i), s->value };
            list[n] = n << WALL_BITS | WALL_MARK;
          }
      list[n - 1] |= WALL_LAST;
      root.box = scoii_box_union (root.box, scoii_shape_get_box (s->shape));
    }
  list[n] = 0;
  root.length = n + 1;
  root.n_ends = 2 * n;
  return root;
}

void
scoii_patches_clear (ScoiiPatches *patches)
{
  g_free (patches->walls);
  g_array_unref (patches->lists);
}

/* A shape with no wall in @box either misses it, or covers it and hides those that follow. */
ScoiiPatch
scoii_patches_narrow (ScoiiPatches *patches, const ScoiiPatch *parent, ScoiiBox box)
{
  ScoiiPatch child = { box, .list = parent->list + parent->length };
  ScoiiPoint corner = { box.x0, box.y0 };
  guint32 odd = 0, own = 0; /* at the corner: all the crossings, and those of the walls kept */

  if (patches->lists->len < child.list + parent->length)
    g_array_set_size (patches->lists, child.list + parent->length);
  patches->n_steps += parent->length;

  const guint32 *word = scoii_patches_get_list (patches, parent);
  guint32 *list = &g_array_index (patches->lists, guint32, child.list), *out = list, *first = list;
  guint32 closing = word[parent->length - 1];

  for (; *word & WALL_MARK; word++)
    {
      const ScoiiPatchWall *w = &patches->walls[*word >> WALL_BITS];
      ScoiiWide side = scoii_wall_side (w->wall, corner.x, corner.y);

      odd ^= scoii_patch_count_wall (w->wall, corner, side, parent->box.x0) ^ !!(*word & WALL_ODD);
      if (scoii_wall_meets (w->wall, box))
        {
          own ^= scoii_patch_count_wall (w->wall, corner, side, box.x0);
          child.n_ends += (guint32)(scoii_box_holds (box, w->wall.low.x, w->wall.low.y)
                                    + scoii_box_holds (box, w->wall.high.x, w->wall.high.y));
          *out++ = *word & ~(WALL_LAST | WALL_ODD);
        }
      if (!(*word & WALL_LAST))
        continue;
      if (out > first)
        out[-1] |= WALL_LAST | (odd != own ? WALL_ODD : 0);
      else if (odd)
        {
          closing = w->value << CLOSING_BITS;
          break;
        }
      first = out;
      odd = own = 0;
    }
  *out++ = closing;
  child.length = (guint32)(out - list);
  return child;
}
