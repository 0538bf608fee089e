#include "simulation/lattice.h"

#define MAX_NODES 60000
#define FINEST_STEP_M 1.0

/* What it costs to leave or enter a node. */
#define COST_PASSAGE 2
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
  double step; /* metres between nodes */
  int columns, rows, n_nodes;
  guint8 *costs;
  GHashTable *signposts; /* by goal: for each node, the move that leads towards it */
};

static ScoiiPlace
get_place (const ScoiiLattice *lattice, int node)
{
  int column = node % lattice->columns, row = node / lattice->columns % lattice->rows;

  return (ScoiiPlace){ (guint)(node / lattice->columns / lattice->rows),
                       (column + 0.5) * lattice->step, (row + 0.5) * lattice->step };
}

ScoiiLattice *
scoii_lattice_new (const ScoiiVenue *venue)
{
  static const guint8 costs[] = { [SCOII_USE_NONE] = COST_OUTSIDE,
                                  [SCOII_USE_ROOM] = COST_ROOM,
                                  [SCOII_USE_PASSAGE] = COST_PASSAGE,
                                  [SCOII_USE_ENTRANCE] = COST_PASSAGE,
                                  [SCOII_USE_STAIRS] = COST_STAIRS };
  ScoiiLattice *lattice = g_new0 (ScoiiLattice, 1);
  const double per_floor = MAX (MAX_NODES / (double)venue->floors->len, 1);

  lattice->step = fmax (fmax (FINEST_STEP_M, sqrt (venue->width * venue->height / per_floor)),
                        fmax (venue->width, venue->height) / per_floor);
  lattice->columns = (int)(venue->width / lattice->step) + 1;
  lattice->rows = (int)(venue->height / lattice->step) + 1;
  lattice->n_nodes = lattice->columns * lattice->rows * (int)venue->floors->len;
  lattice->signposts = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  lattice->costs = g_malloc ((gsize)lattice->n_nodes);
  for (int node = 0; node < lattice->n_nodes; node++)
    lattice->costs[node]
        = costs[scoii_venue_get_use (venue, scoii_venue_locate (venue, get_place (lattice, node)))];
  return lattice;
}

void
scoii_lattice_free (ScoiiLattice *lattice)
{
  g_hash_table_unref (lattice->signposts);
  g_free (lattice->costs);
  g_free (lattice);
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
  g_array_append_val (g_array_set_size (way, 0), from);
  while (node != goal && (node += get_offset (lattice, &moves[signposts[node]])) != goal)
    g_array_append_vals (way, (ScoiiPlace[]){ get_place (lattice, node) }, 1);
  g_array_append_val (way, to);
}
