#include <string.h>

#include "plan/grid-private.h"

/* How fine the squares get. Each wall earns a share of a budget, which pays for the squares along
 * the walls and again for the coarse grid. So the size follows the vertices, and not the extent. */
#define SQUARES_PER_WALL 48
#define SQUARES_IN_ALL ((gsize)2 << 20)
#define CROWDED 12 /* ends of walls in a square that is split, however small it is */

/* Beyond these, in all and for each wall, the plan is refused. */
#define WORDS_IN_ALL ((gsize)32 << 20)
#define WORDS_PER_WALL 16
#define TESTS_PER_WORD 16

#define NODE_WORDS (NODE_SIDE * NODE_SIDE)
#define RECENT_BITS 10

typedef struct
{
  ScoiiGrid *grid;
  GArray *words;
  GArray *lists; /* the lists of the squares under way, from the root down */
  guint32 leaf_shift;
  gsize most_words;
  gint64 tests_left;
  guint32 recent[1 << RECENT_BITS]; /* lists by their hash, since squares along a wall agree */
} Build;

/* Rows of slots. */
typedef struct
{
  guint32 offset, columns, shift;
  guint64 u, v; /* of its corner */
} Table;

typedef struct
{
  guint64 u, v;
  guint32 shift;
  ScoiiBox box;   /* cut to the grid's */
  guint32 list;   /* its offset in Build.lists */
  guint32 length; /* with the closing slot */
  guint32 n_ends;
} Square;

static gboolean
within_budget (const Build *build)
{
  return build->tests_left >= 0 && build->words->len <= build->most_words;
}

/* Makes @child's list from its parent's. A shape with no wall in @child either misses it, or covers
 * it and hides those that follow. */
static void
narrow (Build *build, const Square *parent, Square *child)
{
  ScoiiPoint corner = { child->box.x0, child->box.y0 };
  guint32 odd = 0, own = 0; /* at the corner: all the crossings, and those of the walls kept */

  child->list = parent->list + parent->length;
  if (build->lists->len < child->list + parent->length)
    g_array_set_size (build->lists, child->list + parent->length);
  build->tests_left -= parent->length;

  const guint32 *word = &g_array_index (build->lists, guint32, parent->list);
  guint32 *list = &g_array_index (build->lists, guint32, child->list), *out = list, *first = list;
  guint32 closing = word[parent->length - 1];

  for (; *word & WALL_MARK; word++)
    {
      const ScoiiGridWall *w = &build->grid->walls[*word >> WALL_BITS];
      ScoiiWide side = scoii_wall_side (w->wall, corner.x, corner.y);

      odd ^= scoii_grid_count_wall (w->wall, corner, side, parent->box.x0) ^ !!(*word & WALL_ODD);
      if (scoii_wall_meets (w->wall, child->box))
        {
          own ^= scoii_grid_count_wall (w->wall, corner, side, child->box.x0);
          child->n_ends
              += (guint32)(scoii_box_holds (child->box, w->wall.low.x, w->wall.low.y)
                           + scoii_box_holds (child->box, w->wall.high.x, w->wall.high.y));
          *out++ = *word & ~(WALL_LAST | WALL_ODD);
        }
      if (!(*word & WALL_LAST))
        continue;
      if (out > first)
        out[-1] |= WALL_LAST | (odd != own ? WALL_ODD : 0);
      else if (odd)
        {
          closing = w->value << SLOT_BITS;
          break;
        }
      first = out;
      odd = own = 0;
    }
  *out++ = closing;
  child->length = (guint32)(out - list);
}

/* Returns: the slot for the list of @square. */
static guint32
store_list (Build *build, const Square *square)
{
  const guint32 *list = &g_array_index (build->lists, guint32, square->list);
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

/* Sets the slots that @square covers. */
static void
paint (Build *build, const Table *table, const Square *square, guint32 slot)
{
  guint64 u1 = square->u + (guint64)((gint64)square->box.x1 - square->box.x0);
  guint64 v1 = square->v + (guint64)((gint64)square->box.y1 - square->box.y0);
  guint32 *slots = &g_array_index (build->words, guint32, table->offset);

  for (guint64 row = (square->v - table->v) >> table->shift; row <= (v1 - table->v) >> table->shift;
       row++)
    for (guint64 column = (square->u - table->u) >> table->shift;
         column <= (u1 - table->u) >> table->shift; column++)
      slots[row * table->columns + column] = slot;
}

static void fill (Build *build, const Table *table, const Square *square);

static void
split (Build *build, const Table *table, const Square *parent) // NOLINT(misc-no-recursion)
{
  gint64 half = (gint64)1 << (parent->shift - 1);

  for (guint32 quarter = 0; quarter < 4 && within_budget (build); quarter++)
    {
      gint64 east = quarter & 1 ? half : 0, north = quarter & 2 ? half : 0;
      gint64 x = parent->box.x0 + east, y = parent->box.y0 + north;

      if (x > parent->box.x1 || y > parent->box.y1)
        continue;

      Square child = { .u = parent->u + (guint64)east,
                       .v = parent->v + (guint64)north,
                       .shift = parent->shift - 1,
                       .box = { (gint32)x, (gint32)y, (gint32)MIN (x + half - 1, parent->box.x1),
                                (gint32)MIN (y + half - 1, parent->box.y1) } };
      narrow (build, parent, &child);
      fill (build, table, &child);
    }
}

static void
fill (Build *build, const Table *table, const Square *square) // NOLINT(misc-no-recursion)
{
  if (square->length == 1)
    paint (build, table, square, g_array_index (build->lists, guint32, square->list));
  else if (square->shift > table->shift)
    split (build, table, square);
  else if (square->shift < NODE_SHIFT
           || (square->shift <= build->leaf_shift && square->n_ends <= CROWDED))
    paint (build, table, square, store_list (build, square));
  else
    {
      guint32 offset = (build->words->len + NODE_WORDS - 1) / NODE_WORDS * NODE_WORDS;
      Table node = { offset, NODE_SIDE, square->shift - NODE_SHIFT, square->u, square->v };

      g_array_set_size (build->words, offset + NODE_WORDS);
      paint (build, table, square, offset << SLOT_BITS | SLOT_NODE);
      split (build, &node, square);
    }
}

/* Numbers the walls, and lists them all in @root. Returns: their length along both axes. */
static guint64
list_walls (Build *build, const ScoiiGridShape *shapes, guint32 n_shapes, Square *root)
{
  guint32 *list = (guint32 *)build->lists->data, n = 0;
  guint64 length = 0;

  for (const ScoiiGridShape *s = shapes; s != shapes + n_shapes; s++)
    {
      for (guint32 r = 0; r < s->shape.n_rings; r++)
        for (guint32 i = 0; i < s->shape.rings[r].n_points; i++, n++)
          {
            ScoiiWall wall = scoii_ring_wall (&s->shape.rings[r], i);
            ScoiiBox box = scoii_wall_box (wall);

            build->grid->walls[n] = (ScoiiGridWall){ wall, s->value };
            list[n] = n << WALL_BITS | WALL_MARK;
            root->box = scoii_box_union (root->box, box);
            length += (guint64)((gint64)box.x1 - box.x0 + box.y1 - box.y0);
          }
      list[n - 1] |= WALL_LAST;
    }
  list[n] = SLOT_VALUE;
  root->length = n + 1;
  root->n_ends = 2 * n;
  return length;
}

static guint64
count_coarse_slots (const ScoiiGrid *grid)
{
  return ((guint64)(grid->width >> grid->shift) + 1) * ((guint64)(grid->height >> grid->shift) + 1);
}

/* Chooses the sides of the smallest squares, of the coarse grid and of @root. */
static void
choose_sides (Build *build, Square *root, guint64 wall_length, gsize budget)
{
  ScoiiGrid *grid = build->grid;

  grid->x0 = (guint32)root->box.x0;
  grid->y0 = (guint32)root->box.y0;
  grid->width = (guint32)root->box.x1 - grid->x0;
  grid->height = (guint32)root->box.y1 - grid->y0;
  for (build->leaf_shift = 1; build->leaf_shift < 31 && wall_length >> build->leaf_shift > budget;)
    build->leaf_shift++;
  for (grid->shift = build->leaf_shift; grid->shift < 30 && count_coarse_slots (grid) > budget;)
    grid->shift += NODE_SHIFT;
  grid->columns = (grid->width >> grid->shift) + 1;
  root->shift = MAX (grid->shift, g_bit_storage (MAX (grid->width, grid->height)));
}

ScoiiGrid *
scoii_grid_new (const ScoiiGridShape *shapes, guint32 n_shapes, gsize all_vertices, GError **error)
{
  g_autoptr (ScoiiGrid) grid = g_new0 (ScoiiGrid, 1);
  g_autoptr (GArray) words = g_array_new (FALSE, TRUE, sizeof (guint32));
  g_autoptr (GArray) lists = g_array_new (FALSE, FALSE, sizeof (guint32));
  Build build = { .grid = grid, .words = words, .lists = lists };
  Square root = { .box = SCOII_EMPTY_BOX };
  gsize n_walls = 0;

  for (guint32 i = 0; i < n_shapes; i++)
    n_walls += scoii_shape_count_vertices (shapes[i].shape);
  grid->walls = g_new (ScoiiGridWall, n_walls);
  g_array_set_size (lists, (guint)n_walls + 1);
  guint64 wall_length = list_walls (&build, shapes, n_shapes, &root);
  choose_sides (&build, &root, wall_length,
                n_walls * CLAMP (SQUARES_IN_ALL / all_vertices, 2, SQUARES_PER_WALL));
  build.most_words = n_walls * (WORDS_IN_ALL / all_vertices + WORDS_PER_WALL);
  build.tests_left = (gint64)build.most_words * TESTS_PER_WORD;

  g_array_set_size (words, 1 + (guint)count_coarse_slots (grid));
  fill (&build, &(Table){ .offset = 1, .columns = grid->columns, .shift = grid->shift }, &root);
  if (!within_budget (&build))
    {
      scoii_fail (error, SCOII_ERROR_INVALID, "the cells overlap too much to index");
      return NULL;
    }

  grid->words = g_aligned_alloc (words->len, sizeof (guint32), NODE_WORDS * sizeof (guint32));
  memcpy (grid->words, words->data, words->len * sizeof (guint32));
  grid->size = words->len * sizeof (guint32) + n_walls * sizeof (ScoiiGridWall);
  return g_steal_pointer (&grid);
}
