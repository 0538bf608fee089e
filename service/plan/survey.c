/* survey.c: how much of each cell no smaller cell takes, and a point that lies in that part.
 * Each floor is carved into trapezoids that one cell wins, and a cell's area is the sum of its own.
 * Subtracting polygons from each other would take quadratic time where cells nest. */
#include "plan/carve.h"
#include "plan/plan-private.h"

/* Beyond this much carving, in all and for each vertex, the plan is refused. */
#define STEPS_IN_ALL 400000000
#define STEPS_PER_VERTEX 200

#define LATTICE_LEVELS 4

/* The middle of the largest piece that a cell has won on the floor in hand. */
typedef struct
{
  double area, x, y;
} Piece;

typedef struct
{
  ScoiiPlan *plan;
  Piece *largest; /* for each cell */
  const ScoiiFloor *floor;
  guint32 index; /* of the cell in hand */
} PlanSurvey;

static void
add_piece (const ScoiiTrapezoid *t, gpointer user_data)
{
  PlanSurvey *survey = user_data;
  const double corners[4][2] = { { t->west[0], t->y[0] },
                                 { t->west[1], t->y[1] },
                                 { t->east[1], t->y[1] },
                                 { t->east[0], t->y[0] } };
  Piece piece
      = { 0, (t->west[0] + t->west[1] + t->east[0] + t->east[1]) / 4, (t->y[0] + t->y[1]) / 2 };

  /* The southern edge has nothing under it. */
  for (int i = 0; i < 3; i++)
    piece.area
        += scoii_geo_area_under (survey->plan->coordinates, t->y[0], corners[i], corners[i + 1]);
  survey->plan->records[t->value - 1].area += MAX (piece.area, 0);
  if (piece.area > survey->largest[t->value - 1].area)
    survey->largest[t->value - 1] = piece;
}

static gboolean
is_own (const PlanSurvey *survey, double x, double y)
{
  return scoii_grid_find (survey->floor->grid, (ScoiiPoint){ (gint32)rint (x), (gint32)rint (y) })
         == survey->index + 1;
}

/* Makes @x, @y the fixed point of the cell in hand, if it owns that point. */
static gboolean
try_point (PlanSurvey *survey, double x, double y)
{
  ScoiiPlan *plan = survey->plan;
  ScoiiCellRecord *record = &plan->records[survey->index];

  if (!is_own (survey, x, y))
    return FALSE;
  record->point = (ScoiiPoint){ (gint32)rint (x), (gint32)rint (y) };
  record->point_floor
      = scoii_plan_find_cell_floor (plan, &plan->cells[survey->index], survey->floor);
  return TRUE;
}

/* Tries the middle of the box, and then of ever smaller parts of it. The point should be clear of
 * the walls, so that it stays in the cell when they are drawn a little differently. */
static gboolean
try_lattice (PlanSurvey *survey)
{
  ScoiiBox box = survey->plan->boxes[survey->index];

  for (int level = 0, side = 1; level < LATTICE_LEVELS; level++, side *= 2)
    for (int row = 0; row < side; row++)
      for (int column = 0; column < side; column++)
        {
          double dx = ((double)box.x1 - box.x0) / side / 4, x = box.x0 + (4 * column + 2) * dx;
          double dy = ((double)box.y1 - box.y0) / side / 4, y = box.y0 + (4 * row + 2) * dy;

          if (is_own (survey, x - dx, y - dy) && is_own (survey, x + dx, y - dy)
              && is_own (survey, x - dx, y + dy) && is_own (survey, x + dx, y + dy)
              && try_point (survey, x, y))
            return TRUE;
        }
  return FALSE;
}

static void
find_point (PlanSurvey *survey)
{
  Piece largest = survey->largest[survey->index];
  ScoiiShape shape = survey->plan->cells[survey->index].shape;

  if (largest.area == 0 || survey->plan->records[survey->index].point_floor || try_lattice (survey)
      || try_point (survey, largest.x, largest.y))
    return;
  /* In a sliver, the only whole points may be its vertices. */
  for (const ScoiiRing *ring = shape.rings; ring != shape.rings + shape.n_rings; ring++)
    for (guint32 i = 0; i < ring->n_points; i++)
      if (try_point (survey, ring->points[i].x, ring->points[i].y))
        return;
}

static gboolean
survey_floor (PlanSurvey *survey, gsize *budget)
{
  const GArray *members = survey->floor->members;
  const ScoiiGridShape *shapes = (const ScoiiGridShape *)members->data;

  for (guint i = 0; i < members->len; i++)
    {
      survey->largest[shapes[i].value - 1].area = 0;
      *budget += scoii_shape_count_vertices (shapes[i].shape) * STEPS_PER_VERTEX;
    }
  if (!scoii_carve (shapes, members->len, budget, add_piece, survey))
    return FALSE;
  for (guint i = 0; i < members->len; i++)
    {
      survey->index = shapes[i].value - 1;
      find_point (survey);
    }
  return TRUE;
}

gboolean
scoii_plan_survey (ScoiiPlan *plan, GError **error)
{
  g_autofree Piece *largest = g_new (Piece, plan->n_cells);
  PlanSurvey survey = { plan, .largest = largest };
  gsize budget = STEPS_IN_ALL;

  for (guint32 i = 0; i < plan->n_floors; i++)
    {
      survey.floor = plan->sorted_floors[i];
      if (!survey_floor (&survey, &budget))
        return scoii_fail (error, SCOII_ERROR_INVALID,
                           "floor \"%s\": the cells overlap too much to measure",
                           survey.floor->name);
    }
  /* So that a room of 12 square metres has just that. */
  for (guint32 i = 0; i < plan->n_cells; i++)
    plan->records[i].area = rint (plan->records[i].area * 1e9) / 1e9;
  return TRUE;
}
