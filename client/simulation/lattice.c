#include "simulation/lattice.h"

#include <math.h>
#include <string.h>

#define MAX_NODES 60000
#define FINEST_STEP_M 1.0
#define METRES_IN_DEGREE 111195.0

/* What it costs to leave or enter a node. */
#define COST_WALKWAY 2
#define COST_STAIRS 3
#define COST_ROOM 20
#define COST_OUTSIDE 60
#define COST_NO_STAIRS 1200 /* on top, for going through a ceiling */
#define N_QUEUES 2048       /* more than any step costs */

typedef struct
{
  int column, row, floor, length;
} Move;

/* Each is next to its opposite. */
static const Move moves[]
    = { { 1, 0, 0, 2 },   { -1, 0, 0, 2 }, { 0, 1, 0, 2 },  { 0, -1, 0, 2 }, { 1, 1, 0, 3 },
        { -1, -1, 0, 3 }, { 1, -1, 0, 3 }, { -1, 1, 0, 3 }, { 0, 0, 1, 4 },  { 0, 0, -1, 4 } };

struct ScoiiLattice
{
  ScoiiBounds bounds;
  double metres[2]; /* in a unit of the plan's x, and of its y */
  double step;
  int columns, rows, n_nodes;
  GPtrArray *floors;
  GHashTable *floor_numbers;
  guint8 *costs;
  GHashTable *signposts; /* by goal: for each node, the move that leads towards it */
};

ScoiiUse
scoii_cell_get_use (const ScoiiDrawnCell *cell)
{
  static const struct
  {
    const char *word;
    ScoiiUse use;
  } words[] = { { "walkway", SCOII_USE_WALKWAY }, { "corridor", SCOII_USE_WALKWAY },
                { "hallway", SCOII_USE_WALKWAY }, { "hall", SCOII_USE_WALKWAY },
                { "lobby", SCOII_USE_WALKWAY },   { "area", SCOII_USE_WALKWAY },
                { "floor", SCOII_USE_WALKWAY },   { "entrance", SCOII_USE_ENTRANCE },
                { "stairs", SCOII_USE_STAIRS },   { "escalator", SCOII_USE_STAIRS },
                { "elevator", SCOII_USE_STAIRS }, { "lift", SCOII_USE_STAIRS } };

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (g_ascii_strcasecmp (cell->category, words[i].word) == 0)
      return words[i].use;
  return cell->n_floors > 1 ? SCOII_USE_STAIRS : SCOII_USE_ROOM;
}

static guint
get_floor_number (const ScoiiLattice *lattice, const char *floor)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (lattice->floor_numbers, floor));
}

static int
compare_floors (gconstpointer a, gconstpointer b)
{
  return strverscmp (*(char *const *)a, *(char *const *)b);
}

static void
number_floors (ScoiiLattice *lattice, const GPtrArray *cells)
{
  for (guint i = 0; i < cells->len; i++)
    {
      const ScoiiDrawnCell *cell = cells->pdata[i];

      for (gsize k = 0; k < cell->n_floors; k++)
        if (g_hash_table_insert (lattice->floor_numbers, cell->floors[k], NULL))
          g_ptr_array_add (lattice->floors, cell->floors[k]);
    }
  g_ptr_array_sort (lattice->floors, compare_floors);
  for (guint i = 0; i < lattice->floors->len; i++)
    g_hash_table_insert (lattice->floor_numbers, lattice->floors->pdata[i], GUINT_TO_POINTER (i));
}

/* Returns: the first column (@axis 0) or row whose middle is at or beyond @position. */
static int
find_line (const ScoiiLattice *lattice, int axis, double position)
{
  double from_corner = position - (axis ? lattice->bounds.y0 : lattice->bounds.x0);

  return (int)CLAMP (ceil (from_corner * lattice->metres[axis] / lattice->step - 0.5), 0,
                     axis ? lattice->rows : lattice->columns);
}

typedef struct
{
  const ScoiiDrawnCell *cell;
  ScoiiBounds bounds;
} Boxed;

static void
paint (ScoiiLattice *lattice, const Boxed *boxed)
{
  static const guint8 costs[] = { [SCOII_USE_ROOM] = COST_ROOM,
                                  [SCOII_USE_WALKWAY] = COST_WALKWAY,
                                  [SCOII_USE_ENTRANCE] = COST_WALKWAY,
                                  [SCOII_USE_STAIRS] = COST_STAIRS };
  const ScoiiDrawnCell *cell = boxed->cell;

  for (int row = find_line (lattice, 1, boxed->bounds.y0);
       row < find_line (lattice, 1, boxed->bounds.y1); row++)
    {
      g_autoptr (GArray) crossings = scoii_drawn_cell_cross (
          cell, lattice->bounds.y0 + (row + 0.5) * lattice->step / lattice->metres[1]);

      for (guint i = 0; i + 1 < crossings->len; i += 2)
        for (gsize k = 0; k < cell->n_floors; k++)
          {
            int first = find_line (lattice, 0, g_array_index (crossings, double, i));
            int end = find_line (lattice, 0, g_array_index (crossings, double, i + 1));
            int floor = (int)get_floor_number (lattice, cell->floors[k]);

            memset (&lattice->costs[(floor * lattice->rows + row) * lattice->columns + first],
                    costs[scoii_cell_get_use (cell)], (gsize)(end - first));
          }
    }
}

static int
compare_larger_first (gconstpointer a, gconstpointer b)
{
  const ScoiiBounds *p = &((const Boxed *)a)->bounds, *q = &((const Boxed *)b)->bounds;
  double more = (q->x1 - q->x0) * (q->y1 - q->y0) - (p->x1 - p->x0) * (p->y1 - p->y0);

  return (more > 0) - (more < 0);
}

static void
lay_out (ScoiiLattice *lattice, gboolean lonlat)
{
  const ScoiiBounds *b = &lattice->bounds;

  lattice->metres[1] = lonlat ? METRES_IN_DEGREE : 1;
  lattice->metres[0] = lonlat ? METRES_IN_DEGREE * cos ((b->y0 + b->y1) / 2 * G_PI / 180) : 1;

  double width = (b->x1 - b->x0) * lattice->metres[0],
         height = (b->y1 - b->y0) * lattice->metres[1];
  double per_floor = MAX (MAX_NODES / (double)lattice->floors->len, 1);

  lattice->step = fmax (fmax (FINEST_STEP_M, sqrt (width * height / per_floor)),
                        fmax (width, height) / per_floor);
  lattice->columns = (int)(width / lattice->step) + 1;
  lattice->rows = (int)(height / lattice->step) + 1;
  lattice->n_nodes = lattice->columns * lattice->rows * (int)lattice->floors->len;
  lattice->costs
      = memset (g_malloc ((gsize)lattice->n_nodes), COST_OUTSIDE, (gsize)lattice->n_nodes);
}

ScoiiLattice *
scoii_lattice_new (const ScoiiPlanFile *plan)
{
  ScoiiLattice *lattice = g_new0 (ScoiiLattice, 1);
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (Boxed));

  lattice->bounds = SCOII_NO_BOUNDS;
  lattice->floors = g_ptr_array_new ();
  lattice->floor_numbers = g_hash_table_new (g_str_hash, g_str_equal);
  lattice->signposts = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  for (guint i = 0; i < plan->cells->len; i++)
    {
      Boxed boxed = { plan->cells->pdata[i], SCOII_NO_BOUNDS };

      scoii_drawn_cell_measure (boxed.cell, &boxed.bounds);
      scoii_drawn_cell_measure (boxed.cell, &lattice->bounds);
      g_array_append_val (boxes, boxed);
    }
  number_floors (lattice, plan->cells);
  lay_out (lattice, plan->coordinates == SCOII__V1__COORDINATES__COORDINATES_LONLAT);
  g_array_sort (boxes, compare_larger_first);
  for (guint i = 0; i < boxes->len; i++)
    paint (lattice, &g_array_index (boxes, Boxed, i));
  return lattice;
}

void
scoii_lattice_free (ScoiiLattice *lattice)
{
  g_ptr_array_unref (lattice->floors);
  g_hash_table_unref (lattice->floor_numbers);
  g_hash_table_unref (lattice->signposts);
  g_free (lattice->costs);
  g_free (lattice);
}

const GPtrArray *
scoii_lattice_get_floors (const ScoiiLattice *lattice)
{
  return lattice->floors;
}

ScoiiPlace
scoii_lattice_pick (const ScoiiLattice *lattice, const ScoiiDrawnCell *cell, GRand *rand)
{
  double along = g_rand_double_range (rand, 0.15, 0.85),
         up = g_rand_double_range (rand, 0.15, 0.85);
  double xy[2];

  scoii_drawn_cell_find_point (cell, along, up, xy);
  return (ScoiiPlace){ get_floor_number (lattice, cell->floors[0]),
                       (xy[0] - lattice->bounds.x0) * lattice->metres[0],
                       (xy[1] - lattice->bounds.y0) * lattice->metres[1] };
}

void
scoii_lattice_locate (const ScoiiLattice *lattice, ScoiiPlace place, double *xy)
{
  xy[0] = lattice->bounds.x0 + place.x / lattice->metres[0];
  xy[1] = lattice->bounds.y0 + place.y / lattice->metres[1];
}

static int
find_node (const ScoiiLattice *lattice, ScoiiPlace place)
{
  int column = (int)CLAMP (place.x / lattice->step, 0, lattice->columns - 1);
  int row = (int)CLAMP (place.y / lattice->step, 0, lattice->rows - 1);

  return ((int)place.floor * lattice->rows + row) * lattice->columns + column;
}

static inline int
get_offset (const ScoiiLattice *lattice, const Move *move)
{
  return (move->floor * lattice->rows + move->row) * lattice->columns + move->column;
}

/* Dijkstra's search, with a queue for each distance since the steps cost little. */
typedef struct
{
  gint64 *distances;
  guint8 *signposts;
  GArray *queues[N_QUEUES];
  gsize n_queued;
} Search;

static void
reach (Search *search, int node, gint64 distance, gsize back)
{
  GArray **queue = &search->queues[distance % N_QUEUES];

  if (search->distances[node] != 0 && search->distances[node] <= distance)
    return;
  if (!*queue)
    *queue = g_array_new (FALSE, FALSE, sizeof node);
  g_array_append_val (*queue, node);
  search->n_queued++;
  search->distances[node] = distance;
  search->signposts[node] = (guint8)back;
}

static void
spread (const ScoiiLattice *lattice, Search *search, int node)
{
  int column = node % lattice->columns, row = node / lattice->columns % lattice->rows;

  for (gsize i = 0; i < G_N_ELEMENTS (moves); i++)
    {
      const Move *move = &moves[i];
      int next = node + get_offset (lattice, move);

      if ((guint)(column + move->column) >= (guint)lattice->columns
          || (guint)(row + move->row) >= (guint)lattice->rows
          || (guint)next >= (guint)lattice->n_nodes)
        continue;

      int here = lattice->costs[node], there = lattice->costs[next];
      int cost = (here + there) * move->length;

      if (move->floor && (here != COST_STAIRS || there != COST_STAIRS))
        cost += COST_NO_STAIRS;
      reach (search, next, search->distances[node] + cost, i ^ 1);
    }
}

static guint8 *
search_from (const ScoiiLattice *lattice, int goal)
{
  g_autofree gint64 *distances = g_new0 (gint64, (gsize)lattice->n_nodes);
  Search search = { .distances = distances, .signposts = g_malloc ((gsize)lattice->n_nodes) };

  reach (&search, goal, 1, 0);
  for (gint64 distance = 1; search.n_queued > 0; distance++)
    {
      GArray *queue = search.queues[distance % N_QUEUES];

      if (!queue || queue->len == 0)
        continue;
      for (guint i = 0; i < queue->len; i++)
        if (distances[g_array_index (queue, int, i)] == distance)
          spread (lattice, &search, g_array_index (queue, int, i));
      search.n_queued -= queue->len;
      g_array_set_size (queue, 0);
    }
  for (gsize i = 0; i < N_QUEUES; i++)
    g_clear_pointer (&search.queues[i], g_array_unref);
  return search.signposts;
}

void
scoii_lattice_route (ScoiiLattice *lattice, ScoiiPlace from, ScoiiPlace to, GArray *way)
{
  int node = find_node (lattice, from), goal = find_node (lattice, to);
  guint8 *signposts = g_hash_table_lookup (lattice->signposts, GINT_TO_POINTER (goal));

  if (!signposts)
    {
      signposts = search_from (lattice, goal);
      g_hash_table_insert (lattice->signposts, GINT_TO_POINTER (goal), signposts);
    }
  while (node != goal && (node += get_offset (lattice, &moves[signposts[node]])) != goal)
    {
      int column = node % lattice->columns, row = node / lattice->columns % lattice->rows;
      ScoiiPlace place = { (guint)(node / lattice->columns / lattice->rows),
                           (column + 0.5) * lattice->step, (row + 0.5) * lattice->step };

      g_array_append_val (way, place);
    }
}
