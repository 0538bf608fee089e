#include "drawing.h"

#include "plan/grid/grid.h"

#define ROOM SQUARE (0, 0, 4000, 3000)

static void
test_repairs (G_GNUC_UNUSED void **state)
{
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (SCOII_METRES);
  const Drawn drawn[] = {
    { "bow", "POLYGON((0 0,4000 4000,4000 0,0 4000,0 0))", .name = "Bow tie" },
    { "line", .wkt = "POLYGON((0 0,1000 0,2000 0,0 0))" },
    { "nothing", .wkt = "POLYGON EMPTY" },
    { "stutter", "POLYGON((0 0,0 0,4000 0,4000 0,0 3000,0 0))", .floors = "2" },
  };
  gsize n_warnings;
  guint32 n_cells;

  for (gsize i = 0; i < G_N_ELEMENTS (drawn); i++)
    assert_true (drawing_add (builder, drawn[i], NULL));

  g_autoptr (ScoiiPlan) plan = drawing_finish (builder);
  const ScoiiPlanWarning *warnings = scoii_plan_builder_get_warnings (builder, &n_warnings);
  const ScoiiCell *cells = scoii_plan_get_cells (plan, &n_cells);
  assert_int_equal (n_warnings, 3);
  assert_int_equal (warnings[0].kind, SCOII_PLAN_REPAIRED);
  assert_string_equal (warnings[0].name, "Bow tie");
  assert_string_equal (warnings[0].reason, "self-intersection at 2, 2");
  assert_int_equal (warnings[1].kind, SCOII_PLAN_LEFT_OUT);
  assert_string_equal (warnings[2].id, "nothing");
  assert_int_equal (n_cells, 2);
  assert_close (scoii_plan_get_area (plan, 0), 8, 1e-9);
  assert_int_equal (cells[1].shape.rings[0].n_points, 3);
}

static void
test_refusals (G_GNUC_UNUSED void **state)
{
  g_autofree char *long_text = g_strnfill (SCOII_MAX_CELL_TEXT_BYTES + 1, 'x');
  g_autofree char *commas = g_strnfill (SCOII_MAX_CELL_LIST, ',');
  const struct
  {
    Drawn drawn;
    const char *message;
  } cases[] = {
    { { "", .wkt = ROOM }, "cell number 2: its id is empty" },
    { { long_text, .wkt = ROOM }, "cell number 2: its id is longer than 255 bytes" },
    { { "first", .wkt = ROOM }, "cell \"first\": another cell has the same id" },
    { { "a", ROOM, .name = long_text }, "cell \"a\": its name is longer than 2048 bytes" },
    { { "a", ROOM, .tags = "ok,\xff" }, "cell \"a\": a tag is not UTF-8" },
    { { "a", ROOM, .floors = commas }, "cell \"a\": it has more than 256 floors or tags" },
    { { "a", .wkt = SQUARE (0, 0, 1, 900000001) },
      "cell \"a\": a vertex is beyond the site's coordinates" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (SCOII_LONLAT);
      g_autoptr (GError) error = NULL;

      assert_true (drawing_add (builder, (Drawn){ "first", .wkt = ROOM }, NULL));
      assert_false (drawing_add (builder, cases[i].drawn, &error));
      assert_true (g_error_matches (error, SCOII_ERROR, SCOII_ERROR_INVALID));
      assert_string_equal (error->message, cases[i].message);
    }
}

static void
test_vertices_count_on_each_floor (G_GNUC_UNUSED void **state)
{
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (SCOII_METRES);
  g_autoptr (GError) error = NULL;
  ScoiiRing ring = { .n_points = SCOII_MAX_PLAN_VERTICES / 2 + 1 };
  ScoiiCell cell = { "a", .floors = (const char *[]){ "1", "2", NULL }, .shape = { &ring, 1 } };

  assert_false (scoii_plan_builder_add (builder, &cell, &error));
  assert_non_null (strstr (error->message, "more than 5000000 vertices"));
}

static void
test_areas (G_GNUC_UNUSED void **state)
{
  g_autoptr (ScoiiPlan) plan
      = PLAN ({ "a hall", SQUARE (0, 0, 10000, 10000), .floors = "G,1,g" },
              { "b shop", ROOM, .floors = "g" }, { "c twin", ROOM, .floors = "G" });
  const char *const *floors = scoii_plan_get_floors (plan);

  assert_close (scoii_plan_get_area (plan, 0), 88 + 100, 1e-9);
  assert_true (scoii_plan_get_area (plan, 1) == 12);
  assert_true (scoii_plan_get_area (plan, 2) == 0);
  assert_string_equal (floors[0], "1");
  assert_string_equal (floors[1], "G");
  assert_null (floors[2]);
}

static void
test_a_scribble_is_refused (G_GNUC_UNUSED void **state)
{
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (SCOII_METRES);
  g_autoptr (GError) error = NULL;
  ScoiiPoint points[2000];
  ScoiiRing ring = { points, G_N_ELEMENTS (points), FALSE };

  for (gint32 i = 0; i < (gint32)ring.n_points; i++)
    points[i] = (ScoiiPoint){ i * i % 9973, i * i % 7919 };
  assert_false (
      scoii_plan_builder_add (builder, &(ScoiiCell){ "a", .shape = { &ring, 1 } }, &error));
  assert_string_equal (error->message, "cell \"a\": its walls are too tangled to repair");
}

static void
test_the_globe (G_GNUC_UNUSED void **state)
{
  const Drawn drawn[] = {
    { "room", .wkt = SQUARE (0, 600000000, 1000, 600001000) },
    { "world", .wkt = SQUARE (-1800000000, -900000000, 1800000000, 900000000) },
    { .id = NULL },
  };
  g_autoptr (ScoiiPlan) plan = drawing_plan (SCOII_LONLAT, drawn);
  g_autoptr (ScoiiAtlas) atlas = drawing_atlas (plan);

  assert_close (scoii_plan_get_area (plan, 0), 11.119508 * 11.119508 / 2, 1e-3);
  assert_close (scoii_plan_get_area (plan, 1) + scoii_plan_get_area (plan, 0),
                4 * G_PI * SCOII_EARTH_RADIUS * SCOII_EARTH_RADIUS, 1);
  assert_string_equal (drawing_locate (atlas, 0, "", (ScoiiPoint){ 1000, 600001000 }), "room");
  assert_string_equal (drawing_locate (atlas, 0, "", (ScoiiPoint){ 1001, 600001000 }), "world");
  assert_string_equal (drawing_locate (atlas, 0, "", (ScoiiPoint){ 1800000000, 900000000 }),
                       "world");
}

static void
test_a_cell_across_the_date_line (G_GNUC_UNUSED void **state)
{
  const Drawn drawn[] = {
    { "pier", .wkt = "POLYGON((1799999000 0,-1799998000 0,-1799998000 1000,1799999000 1000,"
                     "1799999000 0),(1799999900 100,-1799999900 100,-1799999900 200,"
                     "1799999900 200,1799999900 100))" },
    { "shed", .wkt = SQUARE (1799999000, 2000, -1800000000, 3000) },
    { .id = NULL },
  };
  g_autoptr (ScoiiPlan) plan = drawing_plan (SCOII_LONLAT, drawn);
  g_autoptr (ScoiiAtlas) atlas = drawing_atlas (plan);

  assert_close (scoii_plan_get_area (plan, 0), 11.119508 * 11.119508 * (3 - 0.02), 1e-3);
  assert_close (scoii_plan_get_area (plan, 1), 11.119508 * 11.119508, 1e-3);
  assert_string_equal (drawing_locate (atlas, 0, "", (ScoiiPoint){ 1799999500, 500 }), "pier");
  assert_string_equal (drawing_locate (atlas, 0, "", (ScoiiPoint){ -1799998500, 500 }), "pier");
  assert_string_equal (drawing_locate (atlas, 0, "", (ScoiiPoint){ -1799999950, 150 }), "");
  assert_string_equal (drawing_locate (atlas, 0, "", (ScoiiPoint){ 1799999500, 2500 }), "shed");
  assert_string_equal (drawing_locate (atlas, 0, "", (ScoiiPoint){ 0, 500 }), "");
}

/* Returns: what is made of @hall, a cell of 40 by 8 m, with eight shops of 5 m inside it along its
 * southern wall and eight more beyond its northern one, and then @other. */
static ScoiiPassage
judge_hall (Drawn hall, Drawn other)
{
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (SCOII_METRES);

  hall.id = "hall";
  hall.wkt = SQUARE (0, 5000, 40000, 13000);
  assert_true (drawing_add (builder, hall, NULL));
  assert_true (!other.id || drawing_add (builder, other, NULL));
  for (int i = 0; i < 16; i++)
    {
      int x = i / 2 * 5000, y = 5000 + i % 2 * 8000;
      g_autofree char *id = g_strdup_printf ("shop %d", i);
      g_autofree char *wkt = g_strdup_printf ("POLYGON((%d %d,%d %d,%d %d,%d %d,%d %d))", x, y,
                                              x + 5000, y, x + 5000, y + 5000, x, y + 5000, x, y);

      assert_true (drawing_add (builder, (Drawn){ id, .wkt = wkt }, NULL));
    }

  g_autoptr (ScoiiPlan) built = drawing_finish (builder);
  g_autoptr (GBytes) stored = scoii_plan_encode (built);
  g_autoptr (ScoiiPlan) plan = scoii_plan_decode (stored, NULL);

  for (guint32 i = 1; i <= 16; i++)
    assert_int_equal (scoii_plan_get_passage (plan, i), SCOII_PASSAGE_NO);
  assert_int_equal (scoii_plan_get_passage (plan, 0), scoii_plan_get_passage (built, 0));
  return scoii_plan_get_passage (plan, 0);
}

static void
test_passages (G_GNUC_UNUSED void **state)
{
  const Drawn plain = { .id = NULL };
  const Drawn marked = { "way", SQUARE (0, 0, 9000, 2000), .category = "corridor" };
  const Drawn tagged = { "way", SQUARE (0, 0, 9000, 2000), .tags = "passage=yes" };
  g_autoptr (ScoiiPlan) store = PLAN ({ "a store", .wkt = SQUARE (0, 0, 30000, 30000) },
                                      { "concession", .wkt = SQUARE (2000, 2000, 28000, 28000) });

  assert_int_equal (judge_hall (plain, plain), SCOII_PASSAGE_INFERRED);
  assert_int_equal (judge_hall (plain, tagged), SCOII_PASSAGE_INFERRED);
  assert_int_equal (judge_hall (plain, marked), SCOII_PASSAGE_NO);
  assert_int_equal (judge_hall ((Drawn){ .tags = "passage=no" }, plain), SCOII_PASSAGE_NO);
  assert_int_equal (judge_hall ((Drawn){ .tags = "passage=yes" }, marked), SCOII_PASSAGE_MARKED);
  assert_int_equal (judge_hall ((Drawn){ .category = "Walkway" }, plain), SCOII_PASSAGE_MARKED);
  assert_int_equal (judge_hall ((Drawn){ .category = "walkway", .tags = "passage=No" }, plain),
                    SCOII_PASSAGE_NO);
  assert_int_equal (scoii_plan_get_passage (store, 0), SCOII_PASSAGE_NO);
}

static void
test_an_airport_is_small (G_GNUC_UNUSED void **state)
{
  enum
  {
    N = 500
  };
  ScoiiPoint points[N][3];
  ScoiiRing rings[N];
  ScoiiGridShape shapes[N];

  for (gint32 i = 0; i < N; i++)
    {
      gint32 at = i < N - 1 ? i * 10000 : 0, side = i < N - 1 ? 9000 : 5000000;

      memcpy (points[i], (ScoiiPoint[]){ { at, at }, { at + side, at }, { at, at + side } },
              sizeof points[i]);
      rings[i] = (ScoiiRing){ points[i], 3, FALSE };
      shapes[i] = (ScoiiGridShape){ { &rings[i], 1 }, (guint32)i + 1 };
    }

  g_autoptr (ScoiiGrid) grid = scoii_grid_new (shapes, N, (gsize)3 * N, NULL);
  assert_in_range (scoii_grid_get_size (grid), 1, 2 << 20);
  assert_int_equal (scoii_grid_find (grid, (ScoiiPoint){ 24500, 24500 }), 3);
  assert_int_equal (scoii_grid_find (grid, (ScoiiPoint){ 24500, 24501 }), N);
}

static void
test_stored_form (G_GNUC_UNUSED void **state)
{
  g_autoptr (ScoiiPlan) plan
      = PLAN ({ "b", "POLYGON((0 0,9000 0,0 9000,0 0),(10 10,20 10,10 20,10 10))", "1,2", "咖啡",
                "shop", "wifi,brand=x" },
              { "a", .wkt = ROOM });
  g_autoptr (GBytes) bytes = scoii_plan_encode (plan);
  g_autoptr (ScoiiPlan) copy = scoii_plan_decode (bytes, NULL);
  g_autoptr (ScoiiAtlas) atlas = drawing_atlas (copy);
  const ScoiiCell *cell = scoii_atlas_get_cell (atlas, 2);

  assert_string_equal (cell->name, "咖啡");
  assert_string_equal (cell->category, "shop");
  assert_string_equal (cell->floors[1], "2");
  assert_string_equal (cell->tags[1], "brand=x");
  assert_null (cell->tags[2]);
  assert_close (scoii_plan_get_area (copy, 1), 2 * (40.5 - 50e-6), 1e-9);
  assert_string_equal (drawing_locate (atlas, 0, "2", (ScoiiPoint){ 15, 15 }), "b");
  assert_string_equal (drawing_locate (atlas, 0, "2", (ScoiiPoint){ 14, 15 }), "");

  for (gsize size = 0; size < g_bytes_get_size (bytes); size++)
    {
      g_autoptr (GBytes) cut = g_bytes_new_from_bytes (bytes, 0, size);
      g_autoptr (GError) error = NULL;

      assert_null (scoii_plan_decode (cut, &error));
      assert_true (g_error_matches (error, SCOII_ERROR, SCOII_ERROR_DAMAGED));
    }
}

static void
test_an_empty_plan (G_GNUC_UNUSED void **state)
{
  g_autoptr (ScoiiPlan) plan = PLAN ({ .id = NULL });
  g_autoptr (GBytes) bytes = scoii_plan_encode (plan);
  g_autoptr (ScoiiPlan) copy = scoii_plan_decode (bytes, NULL);
  g_autoptr (ScoiiAtlas) atlas = drawing_atlas (copy);

  assert_null (scoii_plan_get_floors (copy)[0]);
  assert_string_equal (drawing_locate (atlas, 0, "", (ScoiiPoint){ 0, 0 }), "");
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_repairs),
    cmocka_unit_test (test_refusals),
    cmocka_unit_test (test_vertices_count_on_each_floor),
    cmocka_unit_test (test_areas),
    cmocka_unit_test (test_a_scribble_is_refused),
    cmocka_unit_test (test_the_globe),
    cmocka_unit_test (test_a_cell_across_the_date_line),
    cmocka_unit_test (test_passages),
    cmocka_unit_test (test_an_airport_is_small),
    cmocka_unit_test (test_stored_form),
    cmocka_unit_test (test_an_empty_plan),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
