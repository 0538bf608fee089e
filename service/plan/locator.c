#include "plan/locator.h"

#include "plan/atlas-private.h"

/* What one version makes of each floor number. */
typedef struct
{
  GPtrArray *floors; /* NULL where the plan lacks it */
  GPtrArray *grids;
} Binding;

struct ScoiiLocator
{
  ScoiiAtlas *atlas;
  guint32 n_floors;
  Binding bindings[];
};

ScoiiLocator *
scoii_locator_new (const ScoiiAtlas *atlas)
{
  ScoiiLocator *locator = g_malloc0 (sizeof *locator + atlas->n_versions * sizeof (Binding));

  locator->atlas = scoii_atlas_ref (atlas);
  for (gsize v = 0; v < atlas->n_versions; v++)
    locator->bindings[v] = (Binding){ g_ptr_array_new (), g_ptr_array_new () };
  return locator;
}

void
scoii_locator_free (ScoiiLocator *locator)
{
  for (gsize v = 0; v < locator->atlas->n_versions; v++)
    {
      g_ptr_array_unref (locator->bindings[v].floors);
      g_ptr_array_unref (locator->bindings[v].grids);
    }
  scoii_atlas_unref (locator->atlas);
  g_free (locator);
}

const ScoiiAtlas *
scoii_locator_get_atlas (const ScoiiLocator *locator)
{
  return locator->atlas;
}

void
scoii_locator_add_floor (ScoiiLocator *locator, const char *name)
{
  g_autofree char *key = g_utf8_casefold (name, -1);

  for (gsize v = 0; v < locator->atlas->n_versions; v++)
    {
      const ScoiiFloor *floor = scoii_atlas_find_floor (locator->atlas, v, key);

      g_ptr_array_add (locator->bindings[v].floors, (void *)floor);
      g_ptr_array_add (locator->bindings[v].grids,
                       (void *)(floor ? floor->grid : scoii_grid_get_empty ()));
    }
  locator->n_floors++;
}

guint32
scoii_locator_get_n_floors (const ScoiiLocator *locator)
{
  return locator->n_floors;
}

/* Returns: how many of @fixes, from the first, have seen @begun versions come into force. */
static gsize
count_alike (const ScoiiAtlas *atlas, gsize begun, const ScoiiFix *fixes, gsize n_fixes)
{
  ScoiiWindow era = { begun > 0 ? atlas->versions[begun - 1].from : SCOII_TIME_MIN,
                      begun < atlas->n_versions ? atlas->versions[begun].from : SCOII_TIME_MAX };
  gsize n = era.from == SCOII_TIME_MIN && era.to == SCOII_TIME_MAX ? n_fixes : 1;

  while (n < n_fixes && scoii_window_holds (era, fixes[n].time))
    n++;
  return n;
}

void
scoii_locator_locate (const ScoiiLocator *locator, ScoiiFix *fixes, gsize n_fixes)
{
  const ScoiiAtlas *atlas = locator->atlas;

  for (gsize i = 0, n; i < n_fixes; i += n)
    {
      gsize begun = scoii_atlas_count_versions (atlas, fixes[i].time);

      n = count_alike (atlas, begun, fixes + i, n_fixes - i);
      if (begun > 0)
        scoii_grid_locate ((const ScoiiGrid *const *)locator->bindings[begun - 1].grids->pdata,
                           atlas->numbers[begun - 1], fixes + i, n);
      else
        for (gsize k = i; k < i + n; k++)
          fixes[k].cell = SCOII_OUTSIDE;
    }
}

gsize
scoii_locator_count_floorless (const ScoiiLocator *locator, const ScoiiFix *fixes, gsize n_fixes)
{
  const ScoiiAtlas *atlas = locator->atlas;
  gsize count = 0;

  for (gsize i = 0; i < n_fixes; i++)
    if (fixes[i].cell == SCOII_OUTSIDE)
      {
        gsize begun = scoii_atlas_count_versions (atlas, fixes[i].time);

        count += begun > 0 && atlas->versions[begun - 1].plan->n_cells > 0
                 && !locator->bindings[begun - 1].floors->pdata[fixes[i].floor];
      }
  return count;
}

guint32
scoii_locator_get_plan_floor (const ScoiiLocator *locator, const ScoiiFix *fix)
{
  gsize begun = scoii_atlas_count_versions (locator->atlas, fix->time);
  const ScoiiFloor *floor = begun ? locator->bindings[begun - 1].floors->pdata[fix->floor] : NULL;

  return floor ? floor->number : 0;
}

gboolean
scoii_locator_is_near (const ScoiiLocator *locator, const ScoiiFix *fix, guint32 cell,
                       double metres)
{
  const ScoiiAtlas *atlas = locator->atlas;
  gsize begun = scoii_atlas_count_versions (atlas, fix->time);
  guint32 index;

  if (begun == 0 || !scoii_atlas_find_index (atlas, begun - 1, cell, &index))
    return FALSE;

  const ScoiiPlan *plan = atlas->versions[begun - 1].plan;
  const ScoiiFloor *floor = locator->bindings[begun - 1].floors->pdata[fix->floor];
  return scoii_plan_find_cell_floor (plan, &plan->cells[index], floor)
         && scoii_shape_is_near (plan->cells[index].shape, atlas->coordinates,
                                 (ScoiiPoint){ fix->x, fix->y }, metres);
}
