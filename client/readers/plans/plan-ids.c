/* Ids for cells that have none, or share one. They come from what the cell is and not from its
 * place in the file, and from its outline only as a last resort, since walls get redrawn. */
#include "readers/plan-file-private.h"

#include <string.h>

#include "text/say.h"

#define MAX_NAME_IN_ID 100
#define HASH_DIGITS 8

static void
hash_vertex (double *xy, gpointer checksum)
{
  for (int i = 0; i < 2; i++)
    {
      guint64 bits;

      memcpy (&bits, &xy[i], sizeof bits);
      bits = GUINT64_TO_LE (bits);
      g_checksum_update (checksum, (const guchar *)&bits, sizeof bits);
    }
}

static void
add_outline (ScoiiDrawnCell *cell)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA1);

  scoii_drawn_cell_each_vertex (cell, hash_vertex, checksum);
  scoii_drawn_cell_set (&cell->id, g_strdup_printf ("%s~%.*s", cell->id, HASH_DIGITS,
                                                    g_checksum_get_string (checksum)));
}

static void
put_floor_before (ScoiiDrawnCell *cell, const char *text)
{
  const char *floor = cell->floors[0];

  scoii_drawn_cell_set (&cell->id, g_strconcat (floor, *floor && *text ? "/" : "", text, NULL));
}

/* Returns: (transfer full): from each id to the number of cells that have it. */
static GHashTable *
count_ids (const GPtrArray *cells)
{
  GHashTable *counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < cells->len; i++)
    {
      const char *id = ((const ScoiiDrawnCell *)cells->pdata[i])->id;

      g_hash_table_insert (
          counts, g_strdup (id),
          GUINT_TO_POINTER (GPOINTER_TO_UINT (g_hash_table_lookup (counts, id)) + 1));
    }
  return counts;
}

static gboolean
is_shared (GHashTable *counts, const ScoiiDrawnCell *cell)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (counts, cell->id)) > 1;
}

/* Sets apart, in @changed, the cells that cannot keep the id that they have. */
static void
start_ids (ScoiiPlanFile *plan, GPtrArray *changed)
{
  g_autoptr (GHashTable) counts = count_ids (plan->cells);
  g_autofree char *example = NULL;
  guint n_shared = 0;

  for (guint i = 0; i < plan->cells->len; i++)
    {
      ScoiiDrawnCell *cell = plan->cells->pdata[i];

      if (*cell->id && !is_shared (counts, cell))
        continue;
      g_ptr_array_add (changed, cell);
      if (*cell->id && n_shared++ == 0)
        example = g_strdup (cell->id);

      const char *text = *cell->id ? cell->id : cell->name;
      gboolean usable = *text && strlen (text) <= MAX_NAME_IN_ID;

      put_floor_before (cell, usable ? text : "");
      if (!usable)
        add_outline (cell);
    }
  if (changed->len > n_shared)
    scoii_remark (plan->notes, "Made ids from floor and name for %u cell%s that had none.",
                  changed->len - n_shared, scoii_plural (changed->len - n_shared));
  if (n_shared > 0)
    scoii_remark (plan->warnings,
                  "%u cells have an id that is repeated, such as \"%s\"; each now has its floor in "
                  "front, and if need be a mark of its outline behind",
                  n_shared, example);
}

void
scoii_plan_file_settle_ids (ScoiiPlanFile *plan)
{
  g_autoptr (GPtrArray) changed = g_ptr_array_new ();

  start_ids (plan, changed);
  if (changed->len == 0)
    return;

  g_autoptr (GHashTable) named = count_ids (plan->cells);

  for (guint i = 0; i < changed->len; i++)
    if (is_shared (named, changed->pdata[i]))
      add_outline (changed->pdata[i]);

  /* What is still shared is drawn twice. */
  g_autoptr (GHashTable) drawn = count_ids (plan->cells);

  for (guint i = changed->len; i-- > 0;)
    {
      ScoiiDrawnCell *cell = changed->pdata[i];
      guint copies = GPOINTER_TO_UINT (g_hash_table_lookup (drawn, cell->id));

      if (copies < 2)
        continue;
      g_hash_table_insert (drawn, g_strdup (cell->id), GUINT_TO_POINTER (copies - 1));
      scoii_drawn_cell_set (&cell->id, g_strdup_printf ("%s-%u", cell->id, copies));
    }
}
