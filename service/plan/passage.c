/* passage.c: tells passages from rooms. A tag or a category says so where it can. Many plans have
 * neither, and there a passage is known by its shape: many smaller cells face it, and along more
 * wall than a compact room of its area could have. docs/definitions.md has the rule. */
#include "plan/plan-private.h"
#include "plan/ruler.h"

#define ACROSS_WALL_MM 500 /* beyond the thickness of a wall */
#define LEAST_NEIGHBOURS 5
/* The square of the frontage over the area. It is 16 for a square room with neighbours all round,
 * and 24 for a corridor six times as long as it is wide. */
#define LEAST_THINNESS 24

/* The smaller cells that face a cell on the floor in hand. */
typedef struct
{
  guint32 n_neighbours, latest;
  gint64 length; /* of their walls that do, in millimetres */
} Frontage;

static gboolean
is_among (const char *word, const char *const *words)
{
  while (*words && g_ascii_strcasecmp (word, *words) != 0)
    words++;
  return *words != NULL;
}

static gboolean
has_passage_category (const ScoiiCell *cell)
{
  /* IMDF's and OpenStreetMap's words are among these. */
  static const char *const words[]
      = { "walkway", "corridor", "hallway", "concourse",     "circulation", "aisle",
          "passage", "area",     "level",   "movingwalkway", "footbridge",  NULL };

  return is_among (cell->category, words);
}

static gboolean
is_tagged (const ScoiiCell *cell, gboolean passage)
{
  static const char *const tags[2][4] = { { "no", "false" }, { "yes", "true", "passage" } };

  return is_among (scoii_cell_find_tag (cell, "passage"), tags[passage]);
}

/* Adds the wall from @a to @b of the cell numbered @own to the frontage of any larger cell that
 * lies just beyond its middle. */
static void
add_wall (const ScoiiPlan *plan, const ScoiiFloor *floor, guint32 own, ScoiiPoint a, ScoiiPoint b,
          Frontage *frontages)
{
  ScoiiPoint middle = { (gint32)(((gint64)a.x + b.x) / 2), (gint32)(((gint64)a.y + b.y) / 2) };
  ScoiiRuler ruler = scoii_ruler_at (plan->coordinates, middle.y);
  ScoiiOffset wall = scoii_ruler_measure (ruler, a, b);

  for (gint64 across = -ACROSS_WALL_MM; across <= ACROSS_WALL_MM; across += 2L * ACROSS_WALL_MM)
    {
      ScoiiOffset step = ABS (wall.east) > ABS (wall.north) ? (ScoiiOffset){ 0, across }
                                                            : (ScoiiOffset){ across, 0 };
      guint32 faced = scoii_grid_find (floor->grid, scoii_ruler_move (ruler, middle, step));

      if (plan->traits[faced].size <= plan->traits[own].size)
        continue;
      frontages[faced].n_neighbours += frontages[faced].latest != own;
      frontages[faced].latest = own;
      frontages[faced].length += scoii_offset_length (wall);
    }
}

static void
infer_passages (ScoiiPlan *plan, const ScoiiFloor *floor, Frontage *frontages)
{
  const ScoiiGridShape *first = (const ScoiiGridShape *)floor->members->data;
  const ScoiiGridShape *end = first + floor->members->len;

  for (const ScoiiGridShape *member = first; member < end; member++)
    {
      if (has_passage_category (&plan->cells[member->value - 1]))
        return;
      frontages[member->value] = (Frontage){ 0 };
    }
  for (const ScoiiGridShape *member = first; member < end; member++)
    for (const ScoiiRing *ring = member->shape.rings;
         ring < member->shape.rings + member->shape.n_rings; ring++)
      for (guint32 i = 0; i < ring->n_points; i++)
        add_wall (plan, floor, member->value, ring->points[i], scoii_ring_next (ring, i),
                  frontages);
  for (const ScoiiGridShape *member = first; member < end; member++)
    {
      ScoiiCellTraits *traits = &plan->traits[member->value];
      ScoiiWide metres = frontages[member->value].length / 1000;

      if (frontages[member->value].n_neighbours >= LEAST_NEIGHBOURS
          && metres * metres >= (ScoiiWide)LEAST_THINNESS * traits->size && !traits->passage
          && !is_tagged (&plan->cells[member->value - 1], FALSE))
        traits->passage = SCOII_PASSAGE_INFERRED;
    }
}

void
scoii_plan_find_passages (ScoiiPlan *plan)
{
  g_autofree Frontage *frontages = g_new0 (Frontage, plan->n_cells + 1);

  plan->traits = g_new0 (ScoiiCellTraits, plan->n_cells + 1);
  plan->traits[SCOII_OUTSIDE].passage = SCOII_PASSAGE_MARKED;
  for (guint32 i = 0; i < plan->n_cells; i++)
    {
      const ScoiiCell *cell = &plan->cells[i];
      gboolean marked
          = is_tagged (cell, TRUE) || (has_passage_category (cell) && !is_tagged (cell, FALSE));

      /* The thousandth keeps a whole number of square metres from being rounded either way. */
      plan->traits[i + 1] = (ScoiiCellTraits){
        (guint32)MIN (plan->records[i].area + 1.001, SCOII_LARGEST_SIZE),
        marked ? SCOII_PASSAGE_MARKED : SCOII_PASSAGE_NO,
      };
    }
  for (guint32 i = 0; i < plan->n_floors; i++)
    infer_passages (plan, plan->sorted_floors[i], frontages);
  for (guint32 i = 0; i < plan->n_floors; i++)
    {
      ScoiiFloor *floor = plan->sorted_floors[i];

      for (guint k = 0; k < floor->members->len && !floor->has_passages; k++)
        floor->has_passages
            = plan->traits[g_array_index (floor->members, ScoiiGridShape, k).value].passage != 0;
    }
}
