#include <stdlib.h>
#include <string.h>

#include "plan/plan-private.h"

typedef struct
{
  ScoiiWide size;
  guint32 index;
} Rank;

static int
compare_ranks (const void *left, const void *right)
{
  const Rank *a = left, *b = right;

  if (a->size != b->size)
    return a->size < b->size ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

static int
compare_floors (const void *a, const void *b)
{
  return strcmp ((*(ScoiiFloor *const *)a)->name, (*(ScoiiFloor *const *)b)->name);
}

static void
floor_free (void *data)
{
  ScoiiFloor *floor = data;

  g_free (floor->key);
  g_array_unref (floor->members);
  g_clear_pointer (&floor->grid, scoii_grid_free);
  g_free (floor);
}

/* Returns: the floor called @name, which is made if need be. Its least spelling names it. */
static ScoiiFloor *
ensure_floor (ScoiiPlan *plan, const char *name)
{
  g_autofree char *key = g_utf8_casefold (name, -1);
  ScoiiFloor *floor = g_hash_table_lookup (plan->floors, key);

  if (!floor)
    {
      floor = g_new0 (ScoiiFloor, 1);
      floor->key = g_steal_pointer (&key);
      floor->members = g_array_new (FALSE, FALSE, sizeof (ScoiiGridShape));
      g_hash_table_insert (plan->floors, floor->key, floor);
    }
  if (!floor->name || strcmp (name, floor->name) < 0)
    floor->name = name;
  return floor;
}

/* Puts each cell on its floors, smallest first. Returns: the vertices on all floors. */
static gsize
fill_floors (ScoiiPlan *plan)
{
  g_autofree Rank *ranks = g_new (Rank, plan->n_cells + 1);
  gsize n_vertices = 0;

  for (guint32 i = 0; i < plan->n_cells; i++)
    ranks[i] = (Rank){ scoii_shape_get_size (plan->cells[i].shape), i };
  qsort (ranks, plan->n_cells, sizeof *ranks, compare_ranks);

  for (const Rank *rank = ranks; rank != ranks + plan->n_cells; rank++)
    {
      const ScoiiCell *cell = &plan->cells[rank->index];
      ScoiiGridShape member = { cell->shape, rank->index + 1 };

      for (const char *const *name = cell->floors; *name; name++)
        {
          ScoiiFloor *floor = ensure_floor (plan, *name);
          GArray *members = floor->members;

          plan->listed_floors[name - plan->lists] = floor;
          if (members->len
              && g_array_index (members, ScoiiGridShape, members->len - 1).value == member.value)
            continue;
          g_array_append_val (members, member);
          n_vertices += scoii_shape_count_vertices (cell->shape);
        }
    }
  return n_vertices;
}

static gboolean
index_floor (ScoiiFloor *floor, gsize all_vertices, GError **error)
{
  floor->grid = scoii_grid_new ((const ScoiiGridShape *)floor->members->data, floor->members->len,
                                all_vertices, error);
  if (!floor->grid)
    g_prefix_error (error, "floor \"%s\": ", floor->name);
  return floor->grid != NULL;
}

gboolean
scoii_plan_index (ScoiiPlan *plan, GError **error)
{
  GHashTableIter iter;
  void *floor;
  gsize n_floors = 0;

  plan->floors = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, floor_free);
  plan->listed_floors = g_new0 (const ScoiiFloor *, plan->n_listed);
  gsize all_vertices = fill_floors (plan);

  plan->floor_names = g_new0 (const char *, g_hash_table_size (plan->floors) + 1);
  plan->sorted_floors = g_new0 (ScoiiFloor *, g_hash_table_size (plan->floors) + 1);
  g_hash_table_iter_init (&iter, plan->floors);
  while (g_hash_table_iter_next (&iter, NULL, &floor))
    plan->sorted_floors[n_floors++] = floor;
  qsort (plan->sorted_floors, n_floors, sizeof (ScoiiFloor *), compare_floors);
  for (guint32 i = 0; i < n_floors; i++)
    {
      if (!index_floor (plan->sorted_floors[i], all_vertices, error))
        return FALSE;
      plan->sorted_floors[i]->number = i + 1;
      plan->floor_names[i] = plan->sorted_floors[i]->name;
    }
  plan->n_floors = (guint32)n_floors;
  return TRUE;
}

guint32
scoii_plan_find_cell_floor (const ScoiiPlan *plan, const ScoiiCell *cell, const ScoiiFloor *floor)
{
  const ScoiiFloor **floors = plan->listed_floors + (cell->floors - plan->lists);

  for (guint32 i = 0; floors[i]; i++)
    if (floors[i] == floor)
      return i + 1;
  return 0;
}

const char *
scoii_cell_find_tag (const ScoiiCell *cell, const char *key)
{
  gsize length = strlen (key);

  for (const char *const *tag = cell->tags; *tag; tag++)
    if (g_str_has_prefix (*tag, key) && ((*tag)[length] == '=' || (*tag)[length] == '\0'))
      return (*tag)[length] ? *tag + length + 1 : key;
  return "";
}

ScoiiPlan *
scoii_plan_ref (ScoiiPlan *plan)
{
  return g_atomic_rc_box_acquire (plan);
}

static void
plan_clear (void *data)
{
  ScoiiPlan *plan = data;

  g_free (plan->stored);
  g_free (plan->cells);
  g_free (plan->rings);
  g_free (plan->lists);
  g_free (plan->boxes);
  g_free (plan->traits);
  g_free (plan->listed_floors);
  g_free (plan->floor_names);
  g_free (plan->sorted_floors);
  g_clear_pointer (&plan->floors, g_hash_table_unref);
}

void
scoii_plan_unref (ScoiiPlan *plan)
{
  g_atomic_rc_box_release_full (plan, plan_clear);
}

ScoiiCoordinates
scoii_plan_get_coordinates (const ScoiiPlan *plan)
{
  return plan->coordinates;
}

const ScoiiCell *
scoii_plan_get_cells (const ScoiiPlan *plan, guint32 *n_cells)
{
  *n_cells = plan->n_cells;
  return plan->cells;
}

double
scoii_plan_get_area (const ScoiiPlan *plan, guint32 index)
{
  return plan->records[index].area;
}

ScoiiPassage
scoii_plan_get_passage (const ScoiiPlan *plan, guint32 index)
{
  return plan->traits[index + 1].passage;
}

const char *const *
scoii_plan_get_floors (const ScoiiPlan *plan)
{
  return plan->floor_names;
}
