#include <stdlib.h>
#include <string.h>

#include "plan/atlas-private.h"

/* A cell of one version. */
typedef struct
{
  const ScoiiCell *cell;
  guint32 version, index;
} Entry;

int
scoii_cell_compare (const ScoiiCell *a, const ScoiiCell *b)
{
  int order = strcmp (a->id, b->id);

  return order ? order : strcmp (a->name, b->name);
}

static int
compare_entries (const void *a, const void *b)
{
  return scoii_cell_compare (((const Entry *)a)->cell, ((const Entry *)b)->cell);
}

static int
compare_names (const void *a, const void *b, void *user_data)
{
  const ScoiiCell **cells = user_data;

  return strcmp (cells[*(const guint32 *)a]->name, cells[*(const guint32 *)b]->name);
}

static int
compare_numbers (const void *a, const void *b)
{
  return (*(const guint32 *)a > *(const guint32 *)b) - (*(const guint32 *)a < *(const guint32 *)b);
}

/* Both sorts are stable: a cell's latest version comes last, and equal names stay in order. */
static void
number_cells (ScoiiAtlas *atlas)
{
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));

  atlas->numbers = g_new (guint32 *, atlas->n_versions);
  for (guint32 v = 0; v < atlas->n_versions; v++)
    {
      const ScoiiPlan *plan = atlas->versions[v].plan;

      atlas->numbers[v] = g_new0 (guint32, plan->n_cells + 1);
      for (guint32 i = 0; i < plan->n_cells; i++)
        g_array_append_vals (entries, &(Entry){ &plan->cells[i], v, i }, 1);
    }
  g_array_sort (entries, compare_entries);

  atlas->cells = g_new0 (const ScoiiCell *, entries->len + 1);
  atlas->boxes = g_new (ScoiiBox, entries->len + 1);
  atlas->by_name = g_new (guint32, entries->len + 1);
  for (guint i = 0; i < entries->len; i++)
    {
      const Entry *entry = &g_array_index (entries, Entry, i);

      if (i == 0 || compare_entries (entry - 1, entry) != 0)
        {
          atlas->by_name[atlas->n_cells] = atlas->n_cells + 1;
          atlas->boxes[++atlas->n_cells] = SCOII_EMPTY_BOX;
        }

      guint32 cell = atlas->numbers[entry->version][entry->index + 1] = atlas->n_cells;
      atlas->cells[cell] = entry->cell;
      atlas->boxes[cell] = scoii_box_union (
          atlas->boxes[cell], atlas->versions[entry->version].plan->boxes[entry->index]);
    }
  g_qsort_with_data (atlas->by_name, (int)atlas->n_cells, sizeof (guint32), compare_names,
                     atlas->cells);
}

ScoiiAtlas *
scoii_atlas_new (ScoiiCoordinates coordinates, const ScoiiPlanVersion *versions, gsize n_versions,
                 const ScoiiFloorAlias *aliases, gsize n_aliases)
{
  ScoiiAtlas *atlas = g_atomic_rc_box_new0 (ScoiiAtlas);

  atlas->coordinates = coordinates;
  atlas->n_versions = n_versions;
  atlas->versions = g_memdup2 (versions, n_versions * sizeof *versions);
  for (gsize v = 0; v < n_versions; v++)
    scoii_plan_ref (versions[v].plan);
  number_cells (atlas);

  atlas->aliases = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (gsize i = 0; i < n_aliases; i++)
    g_hash_table_insert (atlas->aliases, g_utf8_casefold (aliases[i].alias, -1),
                         g_utf8_casefold (aliases[i].floor, -1));
  return atlas;
}

ScoiiAtlas *
scoii_atlas_ref (const ScoiiAtlas *atlas)
{
  return g_atomic_rc_box_acquire ((ScoiiAtlas *)atlas);
}

static void
atlas_clear (void *data)
{
  ScoiiAtlas *atlas = data;

  for (gsize v = 0; v < atlas->n_versions; v++)
    {
      scoii_plan_unref (atlas->versions[v].plan);
      g_free (atlas->numbers[v]);
    }
  g_free (atlas->versions);
  g_free (atlas->numbers);
  g_free (atlas->cells);
  g_free (atlas->boxes);
  g_free (atlas->by_name);
  g_hash_table_unref (atlas->aliases);
}

void
scoii_atlas_unref (ScoiiAtlas *atlas)
{
  g_atomic_rc_box_release_full (atlas, atlas_clear);
}

ScoiiCoordinates
scoii_atlas_get_coordinates (const ScoiiAtlas *atlas)
{
  return atlas->coordinates;
}

const ScoiiPlanVersion *
scoii_atlas_get_versions (const ScoiiAtlas *atlas, gsize *n_versions)
{
  *n_versions = atlas->n_versions;
  return atlas->versions;
}

guint32
scoii_atlas_get_n_cells (const ScoiiAtlas *atlas)
{
  return atlas->n_cells;
}

const ScoiiCell *
scoii_atlas_get_cell (const ScoiiAtlas *atlas, guint32 cell)
{
  return atlas->cells[cell];
}

ScoiiBox
scoii_atlas_get_box (const ScoiiAtlas *atlas, guint32 cell)
{
  return atlas->boxes[cell];
}

gsize
scoii_atlas_count_versions (const ScoiiAtlas *atlas, gint64 time)
{
  gsize n = atlas->n_versions;

  while (n > 0 && atlas->versions[n - 1].from > time)
    n--;
  return n;
}

gboolean
scoii_atlas_find_index (const ScoiiAtlas *atlas, gsize version, guint32 cell, guint32 *index)
{
  const guint32 *numbers = atlas->numbers[version] + 1;
  const guint32 n_cells = atlas->versions[version].plan->n_cells;
  /* Often a version has all the atlas's cells. */
  const guint32 *found = cell - 1 < n_cells && numbers[cell - 1] == cell
                             ? &numbers[cell - 1]
                             : bsearch (&cell, numbers, n_cells, sizeof cell, compare_numbers);

  *index = found ? (guint32)(found - numbers) : 0;
  return found != NULL;
}

const ScoiiCell *
scoii_atlas_get_cell_at (const ScoiiAtlas *atlas, guint32 cell, gint64 time)
{
  gsize begun = scoii_atlas_count_versions (atlas, time);
  guint32 index;

  if (begun == 0 || !scoii_atlas_find_index (atlas, begun - 1, cell, &index))
    return NULL;
  return &atlas->versions[begun - 1].plan->cells[index];
}

/* Returns: the plan that describes @cell at @time. Every cell is in at least one. */
static const ScoiiPlan *
find_description (const ScoiiAtlas *atlas, guint32 cell, gint64 time, guint32 *index)
{
  gsize step = 0;

  while (!scoii_atlas_find_index (atlas, scoii_atlas_get_fallback (atlas, time, step), cell, index))
    step++;
  return atlas->versions[scoii_atlas_get_fallback (atlas, time, step)].plan;
}

double
scoii_atlas_get_area (const ScoiiAtlas *atlas, guint32 cell, gint64 time)
{
  guint32 index;
  const ScoiiPlan *plan = find_description (atlas, cell, time, &index);

  return scoii_plan_get_area (plan, index);
}

ScoiiPassage
scoii_atlas_get_passage (const ScoiiAtlas *atlas, guint32 cell, gint64 time)
{
  guint32 index;
  const ScoiiPlan *plan = find_description (atlas, cell, time, &index);

  return scoii_plan_get_passage (plan, index);
}

/* Returns: the cell at the place @i in the order of ids or of names, and that text of it. */
static guint32
cell_in_order (const ScoiiAtlas *atlas, gboolean by_name, guint32 i, const char **text)
{
  guint32 cell = by_name ? atlas->by_name[i] : i + 1;

  *text = by_name ? atlas->cells[cell]->name : atlas->cells[cell]->id;
  return cell;
}

/* Returns: the first place in the order of ids or of names that is not before @wanted. */
static guint32
seek (const ScoiiAtlas *atlas, gboolean by_name, const char *wanted)
{
  guint32 low = 0, high = atlas->n_cells;
  const char *text;

  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;

      cell_in_order (atlas, by_name, middle, &text);
      if (strcmp (text, wanted) < 0)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

guint
scoii_atlas_find_cells (const ScoiiAtlas *atlas, const char *text, GArray *cells)
{
  guint before = cells->len;

  for (gboolean by_name = FALSE; by_name <= TRUE; by_name++)
    for (guint32 i = seek (atlas, by_name, text); i < atlas->n_cells; i++)
      {
        const char *found;
        guint32 cell = cell_in_order (atlas, by_name, i, &found);

        if (!g_str_equal (found, text))
          break;
        if (!by_name || !g_str_equal (atlas->cells[cell]->id, text))
          g_array_append_val (cells, cell);
      }
  if (cells->len > before)
    qsort (&g_array_index (cells, guint32, before), cells->len - before, sizeof (guint32),
           compare_numbers);
  return cells->len - before;
}

/* Returns: how many cells of @version, up to two, have @wanted as their id or as their name.
 * @index is set to that of the last. */
static guint
count_called (const ScoiiAtlas *atlas, gsize version, gboolean by_name, const char *wanted,
              guint32 *index)
{
  guint n = 0;

  for (guint32 i = seek (atlas, by_name, wanted); i < atlas->n_cells && n < 2; i++)
    {
      const char *text;
      guint32 found, cell = cell_in_order (atlas, by_name, i, &text);

      if (!g_str_equal (text, wanted))
        break;
      if (scoii_atlas_find_index (atlas, version, cell, &found))
        {
          *index = found;
          n++;
        }
    }
  return n;
}

ScoiiCellMatch
scoii_atlas_find_point (const ScoiiAtlas *atlas, const char *text, gint64 time, const char **floor,
                        ScoiiPoint *point)
{
  gsize begun = scoii_atlas_count_versions (atlas, time);
  guint32 index = 0;
  guint n = 0;

  for (gboolean by_name = FALSE; begun > 0 && *text && n == 0 && by_name <= TRUE; by_name++)
    n = count_called (atlas, begun - 1, by_name, text, &index);
  if (n != 1)
    return n ? SCOII_CELL_AMBIGUOUS : SCOII_CELL_UNKNOWN;

  const ScoiiPlan *plan = atlas->versions[begun - 1].plan;
  const ScoiiCellRecord *record = &plan->records[index];

  if (!record->point_floor)
    return SCOII_CELL_COVERED;
  *floor = plan->cells[index].floors[record->point_floor - 1];
  *point = record->point;
  return SCOII_CELL_FOUND;
}

static const ScoiiCellTraits open_air = { 0, SCOII_PASSAGE_MARKED };

ScoiiCellTraits
scoii_atlas_get_traits (const ScoiiAtlas *atlas, guint32 cell, gint64 time)
{
  const gsize begun = scoii_atlas_count_versions (atlas, time);
  guint32 index;

  return cell != SCOII_OUTSIDE && begun && scoii_atlas_find_index (atlas, begun - 1, cell, &index)
             ? atlas->versions[begun - 1].plan->traits[index + 1]
             : open_air;
}

ScoiiFloorMap
scoii_atlas_get_map (const ScoiiAtlas *atlas, gint64 time, guint32 floor)
{
  static const guint32 outside = SCOII_OUTSIDE;
  gsize begun = scoii_atlas_count_versions (atlas, time);
  const ScoiiPlan *plan = begun ? atlas->versions[begun - 1].plan : NULL;

  if (!plan || floor == 0 || floor > plan->n_floors)
    return (ScoiiFloorMap){ scoii_grid_get_empty (), &outside, &open_air, FALSE };
  return (ScoiiFloorMap){ plan->sorted_floors[floor - 1]->grid, atlas->numbers[begun - 1],
                          plan->traits, plan->sorted_floors[floor - 1]->has_passages };
}

const ScoiiFloor *
scoii_atlas_find_floor (const ScoiiAtlas *atlas, gsize version, const char *key)
{
  const ScoiiPlan *plan = atlas->versions[version].plan;
  const ScoiiFloor *floor = g_hash_table_lookup (plan->floors, key);
  const char *target = g_hash_table_lookup (atlas->aliases, key);

  if (!floor && target)
    floor = g_hash_table_lookup (plan->floors, target);
  if (!floor && !*key && g_hash_table_size (plan->floors) == 1)
    floor = plan->listed_floors[0];
  return floor;
}

/* Returns: what @key stands for, unless a plan has a floor of that very name. */
static const char *
follow_alias (const ScoiiAtlas *atlas, const char *key)
{
  const char *target = g_hash_table_lookup (atlas->aliases, key);

  for (gsize v = 0; v < atlas->n_versions; v++)
    if (g_hash_table_contains (atlas->versions[v].plan->floors, key))
      return key;
  return target ? target : key;
}

gboolean
scoii_atlas_is_same_floor (const ScoiiAtlas *atlas, const char *a, const char *b)
{
  g_autofree char *key_a = g_utf8_casefold (a, -1);
  g_autofree char *key_b = g_utf8_casefold (b, -1);

  for (gsize v = 0; v < atlas->n_versions; v++)
    {
      const ScoiiFloor *floor = scoii_atlas_find_floor (atlas, v, key_a);

      if (floor && floor == scoii_atlas_find_floor (atlas, v, key_b))
        return TRUE;
    }
  return g_str_equal (follow_alias (atlas, key_a), follow_alias (atlas, key_b));
}
