#include "plan/grid/grid-private.h"

#define BATCH 256

/* A fix on its way down. */
typedef struct
{
  const guint32 *slot;
  const ScoiiGrid *grid;
  guint32 u, v; /* from the corner of the grid's box */
  guint32 shift;
} Descent;

const ScoiiGrid *
scoii_grid_get_empty (void)
{
  static guint32 words[2];
  static const ScoiiGrid empty = { .columns = 1, .words = words };

  return &empty;
}

static inline Descent
enter (const ScoiiGrid *grid, gint32 x, gint32 y)
{
  guint32 u = (guint32)x - grid->x0, v = (guint32)y - grid->y0;
  guint32 inside = (u <= grid->width) & (v <= grid->height);
  guint32 offset = 1 + (v >> grid->shift) * grid->columns + (u >> grid->shift);

  return (Descent){ grid->words + (offset & -inside), grid, u, v, grid->shift };
}

/* Moves into the node that @slot names. */
static inline void
descend (Descent *d, guint32 slot)
{
  d->shift -= NODE_SHIFT;
  d->slot = d->grid->words + (slot >> SLOT_BITS) + (d->v >> d->shift) % NODE_SIDE * NODE_SIDE
            + (d->u >> d->shift) % NODE_SIDE;
}

static inline guint32
test_walls (const Descent *d)
{
  const ScoiiGrid *grid = d->grid;
  const guint32 *word = grid->words + (*d->slot >> SLOT_BITS);
  ScoiiPoint point = { (gint32)(grid->x0 + d->u), (gint32)(grid->y0 + d->v) };
  gint32 west = (gint32)(grid->x0 + (d->u >> d->shift << d->shift));
  guint32 odd = 0;

  for (; *word & WALL_MARK; word++)
    {
      const ScoiiPatchWall *w = &grid->walls[*word >> WALL_BITS];
      ScoiiWide side = scoii_wall_side (w->wall, point.x, point.y);

      odd ^= scoii_patch_count_wall (w->wall, point, side, west) ^ !!(*word & WALL_ODD);
      if (scoii_wall_holds (w->wall, point, side) || (odd & !!(*word & WALL_LAST)))
        return w->value;
    }
  return *word >> SLOT_BITS;
}

guint32
scoii_grid_find (const ScoiiGrid *grid, ScoiiPoint point)
{
  Descent d = enter (grid, point.x, point.y);

  while (*d.slot & SLOT_NODE)
    descend (&d, *d.slot);
  return *d.slot & SLOT_LIST ? test_walls (&d) : *d.slot >> SLOT_BITS;
}

void
scoii_grid_find_all (const ScoiiGrid *grid, const ScoiiPoint *points, guint32 n, guint32 *values)
{
  Descent descents[SCOII_MOST_PROBES];
  guint32 going = (1U << n) - 1, listed = 0;

  for (guint32 i = 0; i < n; i++)
    descents[i] = enter (grid, points[i].x, points[i].y);
  while (going)
    {
      guint32 deeper = 0;

      for (; going; going &= going - 1)
        {
          int i = __builtin_ctz (going);

          values[i] = *descents[i].slot;
          deeper |= (values[i] & SLOT_NODE) << i;
          listed |= (guint32) !!(values[i] & SLOT_LIST) << i;
        }
      for (going = deeper; deeper; deeper &= deeper - 1)
        descend (&descents[__builtin_ctz (deeper)], values[__builtin_ctz (deeper)]);
    }
  for (; listed; listed &= listed - 1)
    values[__builtin_ctz (listed)] = test_walls (&descents[__builtin_ctz (listed)]) << SLOT_BITS;
  for (guint32 i = 0; i < n; i++)
    values[i] >>= SLOT_BITS;
}

gboolean
scoii_grid_find_box (const ScoiiGrid *grid, ScoiiBox box, gsize effort, guint32 *value)
{
  ScoiiBox all = { (gint32)grid->x0, (gint32)grid->y0, (gint32)(grid->x0 + grid->width),
                   (gint32)(grid->y0 + grid->height) };

  *value = 0;
  if (!scoii_box_meets (all, box))
    return TRUE;

  gsize west = ((guint32)MAX (box.x0, all.x0) - grid->x0) >> grid->shift;
  gsize east = ((guint32)MIN (box.x1, all.x1) - grid->x0) >> grid->shift;
  gsize south = ((guint32)MAX (box.y0, all.y0) - grid->y0) >> grid->shift;
  gsize north = ((guint32)MIN (box.y1, all.y1) - grid->y0) >> grid->shift;
  const guint32 *slots = grid->words + 1;
  guint32 slot = scoii_box_contains (all, box) ? slots[south * grid->columns + west] : SLOT_VALUE;

  if (slot & (SLOT_NODE | SLOT_LIST) || (east - west + 1) * (north - south + 1) > effort)
    return FALSE;
  for (gsize row = south; row <= north; row++)
    for (gsize column = west; column <= east; column++)
      if (slots[row * grid->columns + column] != slot)
        return FALSE;
  *value = slot >> SLOT_BITS;
  return TRUE;
}

/* All the fixes go down a level together, and are sorted by the kind of their slot without a
 * branch. So their cache misses overlap, and only the test of walls can mispredict. */
static void
locate_batch (const ScoiiGrid *const *grids, const guint32 *cells, ScoiiFix *fixes, guint32 n)
{
  Descent descents[BATCH];
  guint32 slots[BATCH];
  guint8 going[BATCH], listed[BATCH];
  guint32 n_going = 0, n_listed = 0;

  for (guint32 i = 0; i < n; i++)
    {
      __builtin_prefetch (&fixes[i] + BATCH, 1);
      descents[i] = enter (grids[fixes[i].floor], fixes[i].x, fixes[i].y);
      __builtin_prefetch (descents[i].slot);
      going[n_going++] = (guint8)i;
    }
  while (n_going > 0)
    {
      guint32 n_left = 0;

      for (guint32 k = 0; k < n_going; k++)
        {
          guint8 i = going[k];
          guint32 slot = slots[i] = *descents[i].slot;

          going[n_left] = listed[n_listed] = i;
          n_left += slot & SLOT_NODE;
          n_listed += !!(slot & SLOT_LIST);
        }
      n_going = n_left;
      for (guint32 k = 0; k < n_going; k++)
        {
          descend (&descents[going[k]], slots[going[k]]);
          __builtin_prefetch (descents[going[k]].slot);
        }
    }
  for (guint32 k = 0; k < n_listed; k++)
    slots[listed[k]] = test_walls (&descents[listed[k]]) << SLOT_BITS;
  for (guint32 i = 0; i < n; i++)
    fixes[i].cell = cells[slots[i] >> SLOT_BITS];
}

void
scoii_grid_locate (const ScoiiGrid *const *grids, const guint32 *cells, ScoiiFix *fixes,
                   gsize n_fixes)
{
  for (gsize i = 0; i < n_fixes; i += BATCH)
    locate_batch (grids, cells, fixes + i, (guint32)MIN (BATCH, n_fixes - i));
}

gsize
scoii_grid_get_size (const ScoiiGrid *grid)
{
  return grid->size;
}

void
scoii_grid_free (ScoiiGrid *grid)
{
  g_aligned_free (grid->words);
  g_free (grid->walls);
  g_free (grid);
}
