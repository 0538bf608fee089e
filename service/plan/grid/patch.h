/* patch.h: a box of a floor, with a list of the few walls that decide who owns its points. Lists
 * are made from the whole floor down, each from its parent's.
 *
 * A list has a word for each wall that meets the box, shape by shape in the order in which they
 * win. It closes with the value of a point in none of those shapes, shifted by CLOSING_BITS. */
#pragma once

#include "plan/shape.h"

/* The low bits of a wall's word; the rest is its number. */
#define WALL_BITS 3
#define WALL_MARK 1U /* on every wall, to tell it from the closing word */
#define WALL_LAST 2U /* of its shape */
#define WALL_ODD 4U  /* on a last wall: what the shape's other walls add to the count */
#define CLOSING_BITS 2

typedef struct
{
  ScoiiWall wall;
  guint32 value;
} ScoiiPatchWall;

typedef struct
{
  ScoiiPatchWall *walls;
  guint32 n_walls;
  GArray *lists; /* of the patches under way, from the root down */
  gsize n_steps; /* of work so far */
} ScoiiPatches;

typedef struct
{
  ScoiiBox box;
  guint32 list, length; /* in ScoiiPatches.lists, with the closing word */
  guint32 n_ends;       /* of walls, in the box */
} ScoiiPatch;

/* Numbers the walls of @shapes, of which there is at least one. Returns: the patch of them all. */
ScoiiPatch scoii_patches_init (ScoiiPatches *patches, const ScoiiGridShape *shapes,
                               guint32 n_shapes);
void scoii_patches_clear (ScoiiPatches *patches);

/* Returns: the patch of @box, which lies in @parent's. It lasts until @parent's next child. */
ScoiiPatch scoii_patches_narrow (ScoiiPatches *patches, const ScoiiPatch *parent, ScoiiBox box);

/* Returns: (transfer none): valid until the next patch is made. */
static inline const guint32 *
scoii_patches_get_list (const ScoiiPatches *patches, const ScoiiPatch *patch)
{
  return &g_array_index (patches->lists, guint32, patch->list);
}

/* A point is in a shape if a ray going west from it crosses an odd number of its walls, but a list
 * has only the walls that meet the patch. As the point moves north, the parity of the others
 * changes just where the ray passes a vertex that one of them shares with a listed wall. So a
 * listed wall also counts its ends that are west of the patch and north of the point. What is left
 * is the same for every point of the patch, and is kept as WALL_ODD. Returns: whether @wall has an
 * odd number of ends north of @y and west of the edge @west. */
static inline guint32
scoii_patch_count_ends (ScoiiWall wall, gint32 west, gint32 y)
{
  return (guint32)(((wall.low.x < west) & (wall.low.y > y))
                   ^ ((wall.high.x < west) & (wall.high.y > y)));
}

/* Returns: the share of @wall in the count for @point, which is on @side. */
static inline guint32
scoii_patch_count_wall (ScoiiWall wall, ScoiiPoint point, ScoiiWide side, gint32 west)
{
  return (guint32)scoii_wall_is_crossed (wall, point, side)
         ^ scoii_patch_count_ends (wall, west, point.y);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiPatches, scoii_patches_clear)
