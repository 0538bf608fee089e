#include "test.h"

#include "model/geo.h"

#define DEGREE 10000000
#define DEGREE_METRES (SCOII_EARTH_RADIUS * G_PI / 180)

static double
between (gint32 x0, gint32 y0, gint32 x1, gint32 y1)
{
  return scoii_geo_distance (SCOII_LONLAT, (ScoiiPoint){ x0 * DEGREE, y0 * DEGREE },
                             (ScoiiPoint){ x1 * DEGREE, y1 * DEGREE });
}

static void
test_distances (G_GNUC_UNUSED void **state)
{
  ScoiiPoint origin = { 0, 0 }, a = { -3000, 4000 }, b = { 9000, 4000 };

  assert_true (scoii_geo_distance (SCOII_METRES, origin, a) == 5);
  assert_true (scoii_geo_distance_to_wall (SCOII_METRES, origin, a, b) == 4);
  assert_true (scoii_geo_distance_to_wall (SCOII_METRES, origin, (ScoiiPoint){ -9000, 0 }, a) == 5);
  assert_true (between (180, 10, -180, 10) == 0);
  assert_true (between (17, 90, -120, 90) == 0);
  assert_true (fabs (between (179, 0, -179, 0) - 2 * DEGREE_METRES) < 1e-6);
  assert_true (fabs (between (0, 89, 180, 89) - 2 * DEGREE_METRES) < 1e-6);
  assert_true (fabs (between (0, 30, 180, -30) - 180 * DEGREE_METRES) < 1);
  assert_true (fabs (scoii_geo_distance_to_wall (SCOII_LONLAT, (ScoiiPoint){ 0, 60 * DEGREE },
                                                 (ScoiiPoint){ 1000, 60 * DEGREE - 500 },
                                                 (ScoiiPoint){ 1000, 60 * DEGREE + 500 })
                     - DEGREE_METRES / 20000)
               < 1e-6);
}

/* Returns: a value from @low to @high, often at or near either. */
static gint32
pick (GRand *rand, gint32 low, gint32 high)
{
  double share = pow (g_rand_double (rand), g_rand_boolean (rand) ? 1 : 12);
  gint64 step = (gint64)(share * ((double)high - low));

  return (gint32)(g_rand_boolean (rand) ? low + step : high - step);
}

static ScoiiPoint
pick_point (GRand *rand, ScoiiBox box)
{
  return (ScoiiPoint){ pick (rand, box.x0, box.x1), pick (rand, box.y0, box.y1) };
}

static void
test_boxes_bound_their_points (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();

  for (int trial = 0; trial < 2000; trial++)
    {
      ScoiiCoordinates coordinates = trial % 4 ? SCOII_LONLAT : SCOII_METRES;
      ScoiiBox extent = scoii_geo_extent (coordinates), box;
      ScoiiPoint from = pick_point (rand, extent), corner = pick_point (rand, extent);

      box = (ScoiiBox){ corner.x, corner.y, pick (rand, corner.x, extent.x1),
                        pick (rand, corner.y, extent.y1) };
      double bound = scoii_geo_distance_to_box (coordinates, from, box), least = INFINITY;
      for (gint64 i = 0; i <= 100; i++)
        {
          gint32 y = (gint32)(box.y0 + ((gint64)box.y1 - box.y0) * i / 100);
          const gint32 xs[] = { box.x0, box.x1, CLAMP (from.x, box.x0, box.x1) };

          for (int k = 0; k < 3; k++)
            least = fmin (least, scoii_geo_distance (coordinates, from, (ScoiiPoint){ xs[k], y }));
        }

      double slack = scoii_geo_distance (coordinates, corner, (ScoiiPoint){ box.x0, box.y1 }) / 100;
      assert_true (bound <= least);
      assert_true (bound >= least - slack - 3);
      assert_true (scoii_box_holds (scoii_geo_grow (coordinates, box, least), from.x, from.y));
    }
}

static void
test_reading_points (G_GNUC_UNUSED void **state)
{
  ScoiiPoint point;

  assert_true (scoii_geo_read_point (SCOII_LONLAT, -180, 90, &point, NULL));
  assert_int_equal (point.x, -SCOII_MAX_LONGITUDE);
  assert_false (scoii_geo_read_point (SCOII_LONLAT, 0, 90.000001, &point, NULL));
  assert_false (scoii_geo_read_point (SCOII_METRES, 2000000.001, 0, &point, NULL));
  assert_false (scoii_geo_read_point (SCOII_METRES, NAN, 0, &point, NULL));
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_distances),
    cmocka_unit_test (test_boxes_bound_their_points),
    cmocka_unit_test (test_reading_points),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
