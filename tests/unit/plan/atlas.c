/* Two dated plans: at time 100 the unit "u1" passes from Books to Tea, and the hall grows. */
#include "drawing.h"

#include "plan/grouping.h"

enum
{
  HALL = 1,
  BOOKS,
  TEA,
  UPSTAIRS,
};

static const ScoiiPoint in_unit = { 1000, 1000 };

static int
set_up (void **state)
{
  g_autoptr (ScoiiPlan) before
      = PLAN ({ "hall", SQUARE (0, 0, 10000, 10000), "G", "Hall", .category = "old" },
              { "u1", SQUARE (0, 0, 4000, 3000), "G", "Books", "shop", "brand=b,quiet" });
  g_autoptr (ScoiiPlan) after
      = PLAN ({ "hall", SQUARE (0, 0, 20000, 10000), "G", .name = "Hall" },
              { "u1", SQUARE (0, 0, 4000, 4000), "G", "Tea", "cafe", "brands=x,brand=a" },
              { "u2", SQUARE (0, 0, 1000, 1000), "Étage,2", "hall", .category = "shop" });
  const ScoiiPlanVersion versions[] = { { 0, before }, { 100, after } };
  const ScoiiFloorAlias aliases[] = { { "Lobby", "g" }, { "2", "G" }, { "20040", "F4" } };

  *state = scoii_atlas_new (SCOII_METRES, versions, 2, aliases, G_N_ELEMENTS (aliases));
  return 0;
}

static int
tear_down (void **state)
{
  scoii_atlas_unref (*state);
  return 0;
}

static void
test_cells (void **state)
{
  const ScoiiAtlas *atlas = *state;
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (guint32));

  assert_int_equal (scoii_atlas_get_n_cells (atlas), UPSTAIRS);
  assert_string_equal (scoii_atlas_get_cell (atlas, HALL)->category, "");
  assert_string_equal (scoii_atlas_get_cell_at (atlas, HALL, 99)->category, "old");
  assert_null (scoii_atlas_get_cell_at (atlas, HALL, -1));
  assert_null (scoii_atlas_get_cell_at (atlas, BOOKS, 100));
  assert_int_equal (scoii_atlas_get_box (atlas, HALL).x1, 20000);

  assert_int_equal (scoii_atlas_find_cells (atlas, "u", found), 0);
  assert_int_equal (scoii_atlas_find_cells (atlas, "u1", found), 2);
  assert_int_equal (scoii_atlas_find_cells (atlas, "hall", found), 2);
  assert_int_equal (scoii_atlas_find_cells (atlas, "Tea", found), 1);
  assert_memory_equal (found->data, ((guint32[]){ BOOKS, TEA, HALL, UPSTAIRS, TEA }), 20);
}

static void
test_areas (void **state)
{
  assert_close (scoii_atlas_get_area (*state, HALL, -1), 88, 1e-9);
  assert_close (scoii_atlas_get_area (*state, HALL, 100), 184, 1e-9);
  assert_close (scoii_atlas_get_area (*state, TEA, 0), 16, 1e-9);
  assert_close (scoii_atlas_get_area (*state, BOOKS, 100), 12, 1e-9);
}

static void
test_points (void **state)
{
  const char *floor;
  ScoiiPoint point;

  assert_int_equal (scoii_atlas_find_point (*state, "u1", -1, &floor, &point), SCOII_CELL_UNKNOWN);
  assert_int_equal (scoii_atlas_find_point (*state, "u2", 99, &floor, &point), SCOII_CELL_UNKNOWN);
  assert_int_equal (scoii_atlas_find_point (*state, "Tea", 99, &floor, &point), SCOII_CELL_UNKNOWN);
  assert_int_equal (scoii_atlas_find_point (*state, "Books", 99, &floor, &point), SCOII_CELL_FOUND);
  assert_int_equal (point.y, 1500);
  assert_int_equal (scoii_atlas_find_point (*state, "u1", 100, &floor, &point), SCOII_CELL_FOUND);
  assert_string_equal (floor, "G");
  assert_int_equal (point.x, 2000);
  assert_int_equal (point.y, 2000);

  /* "hall" is the id of one cell and the name of another. */
  assert_int_equal (scoii_atlas_find_point (*state, "hall", 100, &floor, &point), SCOII_CELL_FOUND);
  assert_string_equal (floor, "G");
}

static void
test_names_that_give_no_point (G_GNUC_UNUSED void **state)
{
  g_autoptr (ScoiiPlan) plan = PLAN ({ "a", SQUARE (0, 0, 9, 9), .name = "Toilets" },
                                     { "b", SQUARE (0, 0, 9, 9), .name = "Toilets" },
                                     { "c", SQUARE (20, 0, 29, 9), .name = "" });
  g_autoptr (ScoiiAtlas) atlas = drawing_atlas (plan);
  const char *floor;
  ScoiiPoint at;

  assert_int_equal (scoii_atlas_find_point (atlas, "Toilets", 0, &floor, &at),
                    SCOII_CELL_AMBIGUOUS);
  assert_int_equal (scoii_atlas_find_point (atlas, "b", 0, &floor, &at), SCOII_CELL_COVERED);
  assert_int_equal (scoii_atlas_find_point (atlas, "", 0, &floor, &at), SCOII_CELL_UNKNOWN);
}

static void
test_floors (void **state)
{
  assert_string_equal (drawing_locate (*state, 0, "LOBBY", in_unit), "u1");
  assert_string_equal (drawing_locate (*state, 0, "", in_unit), "u1");
  assert_string_equal (drawing_locate (*state, 100, "", in_unit), "");
  assert_string_equal (drawing_locate (*state, 100, "éTAGE", in_unit), "u2");
  assert_string_equal (drawing_locate (*state, 0, "2", in_unit), "u1");
  assert_string_equal (drawing_locate (*state, 100, "2", in_unit), "u2");

  assert_true (scoii_atlas_is_same_floor (*state, "lobby", "G"));
  assert_true (scoii_atlas_is_same_floor (*state, "f4", "20040"));
  assert_false (scoii_atlas_is_same_floor (*state, "Étage", "G"));
  assert_false (scoii_atlas_is_same_floor (*state, "roof", "cellar"));
}

static void
test_mixed_times (void **state)
{
  g_autoptr (ScoiiLocator) locator = scoii_locator_new (*state);
  const gint64 times[] = { 100, 99, -1, 0, 0, 500, -1, 100 };
  const guint32 cells[] = { TEA, BOOKS, 0, BOOKS, BOOKS, TEA, 0, 0 };
  ScoiiFix fixes[8];

  scoii_locator_add_floor (locator, "g");
  scoii_locator_add_floor (locator, "roof");
  for (int i = 0; i < 8; i++)
    fixes[i] = (ScoiiFix){ times[i], in_unit.x, in_unit.y, .floor = i >= 6, .cell = 9 };
  scoii_locator_locate (locator, fixes, 8);
  for (int i = 0; i < 8; i++)
    assert_int_equal (fixes[i].cell, cells[i]);
  assert_int_equal (scoii_locator_count_floorless (locator, fixes, 8), 1);

  ScoiiFix passing = { 0, 7000, 7000, .floor = 0 };
  assert_true (scoii_locator_is_near (locator, &passing, BOOKS, 5));
  assert_false (scoii_locator_is_near (locator, &passing, BOOKS, 4.999));
  assert_false (scoii_locator_is_near (locator, &passing, TEA, 5));
  assert_true (scoii_locator_is_near (locator, &passing, HALL, 0));
  passing.floor = 1;
  assert_false (scoii_locator_is_near (locator, &passing, BOOKS, 5));
}

static void
test_groups (void **state)
{
  const char *cases[][5] = {
    { "site", "mall", "mall", "mall", "mall" }, { "floor", "G", "G", "G", "Étage;2" },
    { "category", "", "shop", "cafe", "shop" }, { "tag:brand", "", "b", "a", "" },
    { "tag:quiet", "", "quiet", "", "" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (ScoiiGrouping) grouping = scoii_grouping_new (*state, cases[i][0], "mall", NULL);

      for (guint32 cell = HALL; cell <= UPSTAIRS; cell++)
        {
          guint32 group = scoii_grouping_get_map (grouping)[cell];

          assert_string_equal (group ? scoii_grouping_get_name (grouping, group) : "",
                               cases[i][cell]);
          assert_int_equal (scoii_grouping_find (grouping, cases[i][cell]), group);
        }
    }

  g_autoptr (ScoiiGrouping) categories = scoii_grouping_new (*state, "category", "mall", NULL);
  assert_int_equal (scoii_grouping_get_n_groups (categories), 2);
  assert_close (scoii_grouping_get_area (categories, 1, 0), 16, 1e-9);
  assert_close (scoii_grouping_get_area (categories, 2, 0), 12, 1e-9);
  assert_close (scoii_grouping_get_area (categories, 2, 100), 2, 1e-9);
  assert_false (scoii_grouping_check ("tag:", NULL));
  assert_false (scoii_grouping_check ("name", NULL));
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_cells),
    cmocka_unit_test (test_areas),
    cmocka_unit_test (test_points),
    cmocka_unit_test (test_floors),
    cmocka_unit_test (test_names_that_give_no_point),
    cmocka_unit_test (test_mixed_times),
    cmocka_unit_test (test_groups),
  };

  return cmocka_run_group_tests (tests, set_up, tear_down);
}
