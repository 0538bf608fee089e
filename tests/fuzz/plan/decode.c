/* A stored plan. If it decodes, the locator must agree with a test of every wall. */
#include "fuzz.h"

#include "plan/grouping.h"
#include "plan/locator.h"

static void
check_cell (const ScoiiAtlas *atlas, guint32 number)
{
  const ScoiiCell *cell = scoii_atlas_get_cell (atlas, number);
  g_autoptr (ScoiiLocator) locator = scoii_locator_new (atlas);
  ScoiiBox box = scoii_atlas_get_box (atlas, number);
  ScoiiPoint points[3]
      = { cell->shape.rings[0].points[0], { box.x0 / 2 + box.x1 / 2, box.y0 / 2 + box.y1 / 2 } };
  const char *floor = cell->floors[0];

  scoii_atlas_find_point (atlas, cell->id, 0, &floor, &points[2]);
  scoii_locator_add_floor (locator, floor);
  for (gsize i = 0; i < G_N_ELEMENTS (points); i++)
    {
      ScoiiFix fix = { .x = points[i].x, .y = points[i].y };

      scoii_locator_locate (locator, &fix, 1);
      if (fix.cell == SCOII_OUTSIDE)
        g_assert_false (scoii_shape_covers (cell->shape, points[i]));
      else
        g_assert_true (scoii_locator_is_near (locator, &fix, fix.cell, 0));
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (ScoiiPlan) plan = scoii_plan_decode (bytes, NULL);

  if (!plan)
    return 0;

  g_autoptr (ScoiiAtlas) atlas = scoii_atlas_new (
      scoii_plan_get_coordinates (plan), &(ScoiiPlanVersion){ SCOII_TIME_MIN, plan }, 1, NULL, 0);
  scoii_grouping_free (scoii_grouping_new (atlas, "tag:brand", "site", NULL));
  for (guint32 cell = 1; cell <= scoii_atlas_get_n_cells (atlas); cell++)
    check_cell (atlas, cell);
  return 0;
}
