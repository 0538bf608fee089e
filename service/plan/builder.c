/* builder.c: checks and gathers the cells of a new plan. */
#include <string.h>

#include "plan/plan-private.h"
#include "plan/repair/repair.h"

struct ScoiiPlanBuilder
{
  ScoiiCoordinates coordinates;
  ScoiiRepairer *repairer;
  GArray *cells, *warnings;
  GHashTable *ids;
  GStringChunk *text;
  GPtrArray *owned; /* the cells' lists, rings and vertices */
  gsize n_vertices, n_text;
};

ScoiiPlanBuilder *
scoii_plan_builder_new (ScoiiCoordinates coordinates)
{
  ScoiiPlanBuilder *builder = g_new0 (ScoiiPlanBuilder, 1);

  builder->coordinates = coordinates;
  builder->repairer = scoii_repairer_new (coordinates);
  builder->cells = g_array_new (FALSE, FALSE, sizeof (ScoiiCell));
  builder->warnings = g_array_new (FALSE, FALSE, sizeof (ScoiiPlanWarning));
  builder->ids = g_hash_table_new (g_str_hash, g_str_equal);
  builder->text = g_string_chunk_new (1 << 16);
  builder->owned = g_ptr_array_new_with_free_func (g_free);
  return builder;
}

void
scoii_plan_builder_free (ScoiiPlanBuilder *builder)
{
  scoii_repairer_free (builder->repairer);
  g_array_unref (builder->cells);
  g_array_unref (builder->warnings);
  g_hash_table_unref (builder->ids);
  g_string_chunk_free (builder->text);
  g_ptr_array_unref (builder->owned);
  g_free (builder);
}

static void *
own (ScoiiPlanBuilder *builder, void *memory)
{
  g_ptr_array_add (builder->owned, memory);
  return memory;
}

/* Replaces @text by a copy of the builder's. */
static gboolean
copy_text (ScoiiPlanBuilder *builder, const char **text, const char *what, gsize most,
           GError **error)
{
  const char *given = *text ? *text : "";
  gsize length = strlen (given);

  if (length > most)
    return scoii_fail (error, SCOII_ERROR_INVALID, "%s is longer than %zu bytes", what, most);
  if (!g_utf8_validate_len (given, length, NULL))
    return scoii_fail (error, SCOII_ERROR_INVALID, "%s is not UTF-8", what);
  builder->n_text += length + 1;
  if (builder->n_text > SCOII_MAX_PLAN_TEXT_BYTES)
    return scoii_fail (error, SCOII_ERROR_INVALID, "the plan has more than %d MiB of text",
                       SCOII_MAX_PLAN_TEXT_BYTES >> 20);
  *text = g_string_chunk_insert (builder->text, given);
  return TRUE;
}

static gboolean
copy_list (ScoiiPlanBuilder *builder, const char *const **list, const char *what, gsize most,
           GError **error)
{
  guint n = *list ? g_strv_length ((char **)*list) : 0;

  if (n > SCOII_MAX_CELL_LIST)
    return scoii_fail (error, SCOII_ERROR_INVALID, "it has more than %d floors or tags",
                       SCOII_MAX_CELL_LIST);

  const char **copy = own (builder, g_new0 (const char *, n + 1));
  for (guint i = 0; i < n; i++)
    {
      copy[i] = (*list)[i];
      if (!copy_text (builder, &copy[i], what, most, error))
        return FALSE;
    }
  *list = copy;
  return TRUE;
}

static gboolean
count_vertices (ScoiiPlanBuilder *builder, const ScoiiCell *cell, gsize *total, GError **error)
{
  *total = builder->n_vertices
           + scoii_shape_count_vertices (cell->shape) * g_strv_length ((char **)cell->floors);
  return *total <= SCOII_MAX_PLAN_VERTICES
         || scoii_fail (error, SCOII_ERROR_INVALID,
                        "the plan has more than %d vertices over all its floors",
                        SCOII_MAX_PLAN_VERTICES);
}

static ScoiiShape
copy_shape (ScoiiPlanBuilder *builder, ScoiiShape shape)
{
  ScoiiRing *rings = own (builder, g_memdup2 (shape.rings, shape.n_rings * sizeof *rings));

  for (ScoiiRing *ring = rings; ring != rings + shape.n_rings; ring++)
    ring->points = own (builder, g_memdup2 (ring->points, ring->n_points * sizeof (ScoiiPoint)));
  return (ScoiiShape){ rings, shape.n_rings };
}

/* Adds @cell, whose id is already copied. */
static gboolean
add_cell (ScoiiPlanBuilder *builder, ScoiiCell cell, GError **error)
{
  static const char *const only_floor[] = { "", NULL };
  const char *fault;
  gsize n_drawn;

  if (!cell.floors || !cell.floors[0])
    cell.floors = only_floor;
  if (!g_hash_table_add (builder->ids, (char *)cell.id))
    return scoii_fail (error, SCOII_ERROR_INVALID, "another cell has the same id");
  if (!copy_text (builder, &cell.name, "its name", SCOII_MAX_CELL_TEXT_BYTES, error)
      || !copy_text (builder, &cell.category, "its category", SCOII_MAX_CELL_TEXT_BYTES, error)
      || !copy_list (builder, &cell.floors, "a floor", SCOII_MAX_NAME_BYTES, error)
      || !copy_list (builder, &cell.tags, "a tag", SCOII_MAX_CELL_TEXT_BYTES, error)
      || !count_vertices (builder, &cell, &n_drawn, error)
      || !scoii_repairer_repair (builder->repairer, &cell.shape, &fault, error)
      || !count_vertices (builder, &cell, &builder->n_vertices, error))
    return FALSE;

  if (fault)
    {
      ScoiiPlanWarning warning
          = { cell.shape.n_rings ? SCOII_PLAN_REPAIRED : SCOII_PLAN_LEFT_OUT, cell.id, cell.name,
              g_string_chunk_insert (builder->text, fault) };

      g_array_append_val (builder->warnings, warning);
    }
  if (cell.shape.n_rings > 0)
    {
      cell.shape = copy_shape (builder, cell.shape);
      g_array_append_val (builder->cells, cell);
    }
  return TRUE;
}

gboolean
scoii_plan_builder_add (ScoiiPlanBuilder *builder, const ScoiiCell *cell, GError **error)
{
  guint number = g_hash_table_size (builder->ids) + 1;
  ScoiiCell copy = *cell;

  if (number > SCOII_MAX_PLAN_CELLS)
    return scoii_fail (error, SCOII_ERROR_INVALID, "the plan has more than %d cells",
                       SCOII_MAX_PLAN_CELLS);
  if (!copy.id || !*copy.id)
    return scoii_fail (error, SCOII_ERROR_INVALID, "cell number %u: its id is empty", number);
  if (!copy_text (builder, &copy.id, "its id", SCOII_MAX_NAME_BYTES, error))
    {
      g_prefix_error (error, "cell number %u: ", number);
      return FALSE;
    }
  if (!add_cell (builder, copy, error))
    {
      g_prefix_error (error, "cell \"%s\": ", copy.id);
      return FALSE;
    }
  return TRUE;
}

const ScoiiPlanWarning *
scoii_plan_builder_get_warnings (const ScoiiPlanBuilder *builder, gsize *n_warnings)
{
  *n_warnings = builder->warnings->len;
  return (const ScoiiPlanWarning *)builder->warnings->data;
}

static int
compare_ids (const void *a, const void *b)
{
  return strcmp (((const ScoiiCell *)a)->id, ((const ScoiiCell *)b)->id);
}

ScoiiPlan *
scoii_plan_builder_finish (ScoiiPlanBuilder *builder, GError **error)
{
  g_array_sort (builder->cells, compare_ids);

  g_autoptr (ScoiiPlan) plan = scoii_plan_pack (
      builder->coordinates, (const ScoiiCell *)builder->cells->data, builder->cells->len);
  g_ptr_array_set_size (builder->owned, 0);
  if (!scoii_plan_unpack (plan, error) || !scoii_plan_index (plan, error)
      || !scoii_plan_survey (plan, error))
    return NULL;
  scoii_plan_find_passages (plan);
  return g_steal_pointer (&plan);
}
