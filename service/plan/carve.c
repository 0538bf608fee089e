/* carve.c: halves the floor into patches of few walls, and cuts each into bands within which no
 * wall ends or crosses another. Positions are measured from the patch's corner, for precision. */
#include "plan/carve.h"

#include <stdlib.h>

#include "model/vector.h"
#include "plan/grid/patch.h"

#define FEW_WALLS 16
#define FEW_ENDS 8
#define HAIR 1e-5 /* of a unit: more than rounding, and less than matters */

#define EDGE G_MAXUINT32

/* A wall that runs through a band, or an edge of the patch. */
typedef struct
{
  double x, y, slope;  /* a point of it, and how far it goes east for each unit north */
  double south, north; /* its x at the edges of the band */
  guint32 shape;       /* in Carving.shapes, or EDGE */
} Line;

typedef struct
{
  guint32 value;
  gboolean holds; /* the point that has been reached, going east */
} Shape;

typedef struct
{
  ScoiiPatches *patches;
  gsize budget;
  ScoiiTrapezoidFunc visit;
  gpointer user_data;

  ScoiiBox box;
  SCOII_VECTOR (Line) lines;
  SCOII_VECTOR (Shape) shapes; /* in the order in which they win; the last holds everywhere */
} Carving;

static gboolean
within_budget (const Carving *c)
{
  return c->patches->n_steps <= c->budget;
}

static int
compare_lines (const void *left, const void *right)
{
  const Line *a = left, *b = right;
  double step = (a->south + a->north) - (b->south + b->north);

  return (step > 0) - (step < 0);
}

/* Sorts the lines from west to east across the middle of a band. If any two cross in it, then so do
 * two neighbours. Returns: where the first of those do, or else @north. */
static double
order_lines (Carving *c, double south, double north)
{
  Line *lines = c->lines.data;
  double first = north;

  c->patches->n_steps += c->lines.n * g_bit_storage (c->lines.n);
  for (Line *line = lines; line != lines + c->lines.n; line++)
    {
      line->south = line->x + (south - line->y) * line->slope;
      line->north = line->x + (north - line->y) * line->slope;
    }
  qsort (lines, c->lines.n, sizeof *lines, compare_lines);
  for (gsize i = 1; i < c->lines.n; i++)
    {
      double below = lines[i].south - lines[i - 1].south;
      double above = lines[i].north - lines[i - 1].north;

      if (MIN (below, above) > -HAIR)
        continue;

      double y = south + (north - south) * below / (below - above);
      if (y > south + HAIR && y < first - HAIR)
        first = y;
    }
  return first;
}

/* Gives the trapezoids between the ordered lines, and leaves the shapes as it found them. */
static void
cross_band (Carving *c, double south, double north)
{
  const Line *lines = c->lines.data, *end = lines + c->lines.n;
  Shape *shapes = c->shapes.data;
  double x = c->box.x0, y = c->box.y0;
  gboolean in_patch = FALSE;
  guint32 winner = 0;

  for (const Line *line = lines; line != end; line++)
    {
      for (; !shapes[winner].holds; winner++)
        c->patches->n_steps++;
      if (in_patch && shapes[winner].value
          && line->south + line->north > line[-1].south + line[-1].north + HAIR)
        c->visit (&(ScoiiTrapezoid){ { y + south, y + north },
                                     { x + line[-1].south, x + line[-1].north },
                                     { x + line->south, x + line->north },
                                     shapes[winner].value },
                  c->user_data);
      if (line->shape == EDGE)
        in_patch = !in_patch;
      else
        shapes[line->shape].holds ^= TRUE;
      winner = MIN (winner, line->shape);
    }
  for (const Line *line = lines; line != end; line++)
    if (line->shape != EDGE)
      shapes[line->shape].holds ^= TRUE;
}

/* Finds the lines just north of @level, and which shapes hold west of them all. */
static void
gather (Carving *c, const guint32 *word, gint32 level)
{
  guint32 odd = 0;

  c->lines.n = c->shapes.n = 0;
  *scoii_vector_push (&c->lines) = (Line){ .shape = EDGE };
  *scoii_vector_push (&c->lines) = (Line){ (double)c->box.x1 - c->box.x0, .shape = EDGE };
  for (; *word & WALL_MARK; word++, c->patches->n_steps++)
    {
      const ScoiiPatchWall *w = &c->patches->walls[*word >> WALL_BITS];
      ScoiiPoint low = w->wall.low, high = w->wall.high;

      odd ^= scoii_patch_count_ends (w->wall, c->box.x0, level) ^ !!(*word & WALL_ODD);
      if (low.y <= level && high.y > level)
        *scoii_vector_push (&c->lines)
            = (Line){ (double)low.x - c->box.x0, (double)low.y - c->box.y0,
                      ((double)high.x - low.x) / ((double)high.y - low.y),
                      .shape = (guint32)c->shapes.n };
      if (*word & WALL_LAST)
        {
          *scoii_vector_push (&c->shapes) = (Shape){ w->value, (gboolean)odd };
          odd = 0;
        }
    }
  *scoii_vector_push (&c->shapes) = (Shape){ *word >> CLOSING_BITS, TRUE };
}

/* Returns: the next level north of @level at which a wall ends, or the patch does. */
static gint32
find_next_level (const Carving *c, const guint32 *word, gint32 level)
{
  gint32 next = c->box.y1;

  for (; *word & WALL_MARK; word++)
    {
      ScoiiWall wall = c->patches->walls[*word >> WALL_BITS].wall;

      if (wall.high.y > level)
        next = MIN (next, wall.low.y > level ? wall.low.y : wall.high.y);
    }
  return next;
}

static void
cut_into_bands (Carving *c, const ScoiiPatch *patch)
{
  const guint32 *list = scoii_patches_get_list (c->patches, patch);

  c->box = patch->box;
  for (gint32 level = c->box.y0, next; level < c->box.y1 && within_budget (c); level = next)
    {
      next = find_next_level (c, list, level);
      gather (c, list, level);

      double south = (double)level - c->box.y0, end = (double)next - c->box.y0, north = end;
      while (south < end && within_budget (c))
        {
          double crossing = order_lines (c, south, north);

          if (crossing < north)
            north = crossing;
          else
            {
              cross_band (c, south, north);
              south = north;
              north = end;
            }
        }
    }
}

/* Halving stops where it no longer helps, as along a wall that many shapes share. @longest is the
 * length of the list two halvings ago. */
static void
halve (Carving *c, const ScoiiPatch *patch, guint32 parent_length, guint32 longest)
{
  ScoiiBox halves[2] = { patch->box, patch->box };
  gint64 width = (gint64)patch->box.x1 - patch->box.x0;
  gint64 height = (gint64)patch->box.y1 - patch->box.y0;

  if (patch->length <= FEW_WALLS || MAX (width, height) < 2
      || (patch->n_ends <= FEW_ENDS && patch->length == longest))
    {
      cut_into_bands (c, patch);
      return;
    }
  if (width > height)
    halves[0].x1 = halves[1].x0 = (gint32)(patch->box.x0 + width / 2);
  else
    halves[0].y1 = halves[1].y0 = (gint32)(patch->box.y0 + height / 2);
  for (int i = 0; i < 2 && within_budget (c); i++)
    {
      ScoiiPatch half = scoii_patches_narrow (c->patches, patch, halves[i]);

      halve (c, &half, patch->length, parent_length);
    }
}

gboolean
scoii_carve (const ScoiiGridShape *shapes, guint32 n_shapes, gsize *budget,
             ScoiiTrapezoidFunc visit, gpointer user_data)
{
  g_auto (ScoiiPatches) patches;
  ScoiiPatch root = scoii_patches_init (&patches, shapes, n_shapes);
  Carving c = { &patches, *budget, visit, .user_data = user_data };

  halve (&c, &root, 0, 0);
  g_free (c.lines.data);
  g_free (c.shapes.data);
  *budget -= MIN (*budget, patches.n_steps);
  return within_budget (&c);
}
