/* grid-build.c: quarters the floor again and again, keeping for each square only the walls that
 * meet it. A square with none is painted with its one value. One that is small enough stores its
 * list of walls, and any other gets a node of smaller squares. */
#include <string.h>

#include "plan/grid/grid-private.h"

/* How fine the squares get: there may be so many along the walls, and as many in the coarse grid.
 * The limit goes by the number of walls, so a wide plan with few of them stays small. */
#define SQUARES_PER_WALL 48
#define SQUARES_IN_ALL ((gsize)2 << 20)
#define CROWDED 12 /* ends of walls in a square that is split, however small it is */

/* Beyond these, in all and for each wall, the plan is refused. */
#define WORDS_IN_ALL ((gsize)32 << 20)
#define WORDS_PER_WALL 16
#define STEPS_PER_WORD 16

#define NODE_WORDS (NODE_SIDE * NODE_SIDE)
#define RECENT_BITS 10

typedef struct
{
  ScoiiPatches *patches;
  GArray *words;
  guint32 leaf_shift;
  gsize most_words;
  guint32 recent[1 << RECENT_BITS]; /* lists by their hash, since squares along a wall agree */
} Build;

/* Rows of slots. */
typedef struct
{
  guint32 offset, columns, shift;
  gint64 x0, y0;
} Table;

static gboolean
within_budget (const Build *build)
{
  return build->words->len <= build->most_words
         && build->patches->n_steps <= build->most_words * STEPS_PER_WORD;
}

/* Returns: the slot for the list of @square. */
static guint32
store_list (Build *build, const ScoiiPatch *square)
{
  const guint32 *list = scoii_patches_get_list (build->patches, square);
  guint32 hash = 0;

  for (guint32 i = 0; i < square->length; i++)
    hash = (hash ^ list[i]) * 0x9e3779b1U;

  guint32 *offset = &build->recent[hash >> (32 - RECENT_BITS)];
  if (*offset == 0 || *offset + square->length > build->words->len
      || memcmp (&g_array_index (build->words, guint32, *offset), list,
                 square->length * sizeof *list)
             != 0)
    {
      *offset = build->words->len;
      g_array_append_vals (build->words, list, square->length);
    }
  return *offset << SLOT_BITS | SLOT_LIST;
}

/* Sets the slots that @box covers. */
static void
paint (Build *build, const Table *table, ScoiiBox box, guint32 slot)
{
  guint32 *slots = &g_array_index (build->words, guint32, table->offset);
  gint64 west = (box.x0 - table->x0) >> table->shift, east = (box.x1 - table->x0) >> table->shift;
  gint64 south = (box.y0 - table->y0) >> table->shift, north = (box.y1 - table->y0) >> table->shift;

  for (gint64 row = south; row <= north; row++)
    for (gint64 column = west; column <= east; column++)
      slots[row * table->columns + column] = slot;
}

/* Fills the slots of @square, whose side is 2^@shift but whose box is cut to the grid's. */
static void
fill (Build *build, Table table, const ScoiiPatch *square, guint32 shift)
{
  ScoiiBox box = square->box;

  if (square->length == 1)
    {
      paint (build, &table, box, *scoii_patches_get_list (build->patches, square));
      return;
    }
  if (shift == table.shift)
    {
      if (shift < NODE_SHIFT || (shift <= build->leaf_shift && square->n_ends <= CROWDED))
        {
          paint (build, &table, box, store_list (build, square));
          return;
        }

      guint32 offset = (build->words->len + NODE_WORDS - 1) / NODE_WORDS * NODE_WORDS;
      g_array_set_size (build->words, offset + NODE_WORDS);
      paint (build, &table, box, offset << SLOT_BITS | SLOT_NODE);
      table = (Table){ offset, NODE_SIDE, shift - NODE_SHIFT, box.x0, box.y0 };
    }

  gint64 half = (gint64)1 << (shift - 1);
  for (gint64 y = box.y0; y <= box.y1; y += half)
    for (gint64 x = box.x0; x <= box.x1 && within_budget (build); x += half)
      {
        ScoiiBox part = { (gint32)x, (gint32)y, (gint32)MIN (x + half - 1, box.x1),
                          (gint32)MIN (y + half - 1, box.y1) };
        ScoiiPatch quarter = scoii_patches_narrow (build->patches, square, part);

        fill (build, table, &quarter, shift - 1);
      }
}

/* Returns: the shift of the smallest squares of which @budget cover the walls. */
static guint32
choose_leaf_shift (const ScoiiPatches *patches, gsize budget)
{
  guint64 length = 0;
  guint32 shift = 1;

  for (guint32 i = 0; i < patches->n_walls; i++)
    {
      ScoiiBox box = scoii_wall_box (patches->walls[i].wall);

      length += (guint64)((gint64)box.x1 - box.x0 + box.y1 - box.y0);
    }
  while (shift < 31 && length >> shift > budget)
    shift++;
  return shift;
}

static guint64
count_coarse_slots (const ScoiiGrid *grid)
{
  return ((guint64)(grid->width >> grid->shift) + 1) * ((guint64)(grid->height >> grid->shift) + 1);
}

/* Lays the coarse grid over @box, a whole number of nodes above the smallest squares. */
static void
lay_out (ScoiiGrid *grid, ScoiiBox box, guint32 leaf_shift, gsize budget)
{
  grid->x0 = (guint32)box.x0;
  grid->y0 = (guint32)box.y0;
  grid->width = (guint32)box.x1 - grid->x0;
  grid->height = (guint32)box.y1 - grid->y0;
  grid->shift = leaf_shift;
  while (grid->shift < 30 && count_coarse_slots (grid) > budget)
    grid->shift += NODE_SHIFT;
  grid->columns = (grid->width >> grid->shift) + 1;
}

ScoiiGrid *
scoii_grid_new (const ScoiiGridShape *shapes, guint32 n_shapes, gsize all_vertices, GError **error)
{
  g_autoptr (ScoiiGrid) grid = g_new0 (ScoiiGrid, 1);
  g_autoptr (GArray) words = g_array_new (FALSE, TRUE, sizeof (guint32));
  g_auto (ScoiiPatches) patches;
  ScoiiPatch root = scoii_patches_init (&patches, shapes, n_shapes);
  gsize budget = patches.n_walls * CLAMP (SQUARES_IN_ALL / all_vertices, 2, SQUARES_PER_WALL);
  Build build = { &patches, words, choose_leaf_shift (&patches, budget),
                  .most_words = patches.n_walls * (WORDS_IN_ALL / all_vertices + WORDS_PER_WALL) };

  lay_out (grid, root.box, build.leaf_shift, budget);
  g_array_set_size (words, 1 + (guint)count_coarse_slots (grid));
  fill (&build, (Table){ 1, grid->columns, grid->shift, root.box.x0, root.box.y0 }, &root,
        MAX (grid->shift, g_bit_storage (MAX (grid->width, grid->height))));
  if (!within_budget (&build))
    {
      scoii_fail (error, SCOII_ERROR_INVALID, "the cells overlap too much to index");
      return NULL;
    }

  grid->words = g_aligned_alloc (words->len, sizeof (guint32), NODE_WORDS * sizeof (guint32));
  memcpy (grid->words, words->data, words->len * sizeof (guint32));
  grid->walls = g_steal_pointer (&patches.walls);
  grid->size = words->len * sizeof (guint32) + patches.n_walls * sizeof (ScoiiPatchWall);
  return g_steal_pointer (&grid);
}
