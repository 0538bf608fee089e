/* What the database relies on placing for, on random walks. That it follows docs/definitions.md to
 * the letter is checked from outside, against the reference. */
#include "plan/drawing.h"

#include "model/search.h"
#include "timeline/timeline.h"

#define WALKS 150
#define FIXES 1500
#define START ((gint64)1709546400000)

/* Eight rooms of 3 m along a corridor. */
enum
{
  CORRIDOR = 1,
  FIRST_ROOM,
  N_CELLS = 9,
};

typedef struct
{
  ScoiiCoordinates coordinates;
  ScoiiAtlas *atlas;
  ScoiiLocator *locator;
} Venue;

/* In degrees the venue lies at 60 N, and the date line runs through its fourth room. */
static ScoiiPoint
to_units (ScoiiCoordinates coordinates, double x, double y)
{
  if (coordinates == SCOII_METRES)
    return (ScoiiPoint){ (gint32)rint (x * 1000), (gint32)rint (y * 1000) };
  x = (x - 10) / 0.00555975;
  return (ScoiiPoint){ (gint32)rint (x + (x > 0 ? -18e8 : 18e8)),
                       (gint32)rint (6e8 + 1e4 + y / 0.0111195) };
}

static ScoiiPlan *
draw_plan (ScoiiCoordinates coordinates, double shift)
{
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (coordinates);

  for (int i = 0; i < N_CELLS; i++)
    {
      double x0 = shift + (i ? 3 * (i - 1) : 0), x1 = x0 + (i ? 3 : 24), y0 = i ? 0 : 3;
      ScoiiPoint corners[]
          = { to_units (coordinates, x0, y0), to_units (coordinates, x1, y0),
              to_units (coordinates, x1, y0 + 3), to_units (coordinates, x0, y0 + 3) };
      ScoiiCell cell = { (char[]){ (char)('a' + i), 0 }, .category = i ? "shop" : "corridor",
                         .shape = { &(ScoiiRing){ corners, 4, FALSE }, 1 } };

      assert_true (scoii_plan_builder_add (builder, &cell, NULL));
    }
  return drawing_finish (builder);
}

/* The walls move at @moved, unless that is SCOII_TIME_MAX. Floor 1 is not in the plan. */
static Venue
venue_new (ScoiiCoordinates coordinates, gint64 moved)
{
  g_autoptr (ScoiiPlan) before = draw_plan (coordinates, 0), after = draw_plan (coordinates, 2);
  const ScoiiPlanVersion versions[] = { { SCOII_TIME_MIN, before }, { moved, after } };
  Venue venue = { coordinates, scoii_atlas_new (coordinates, versions, 2, NULL, 0), NULL };

  venue.locator = scoii_locator_new (venue.atlas);
  scoii_locator_add_floor (venue.locator, "");
  scoii_locator_add_floor (venue.locator, "roof");
  return venue;
}

static void
venue_clear (Venue *venue)
{
  scoii_locator_free (venue->locator);
  scoii_atlas_unref (venue->atlas);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Venue, venue_clear)

/* Returns: a located fix whose median distance from @x, @y is @error metres. */
static ScoiiFix
observe (const Venue *venue, GRand *rand, gint64 time, double x, double y, double error)
{
  double radius = error * sqrt (-log2 (1 - g_rand_double (rand)));
  double angle = g_rand_double_range (rand, 0, 2 * G_PI);
  ScoiiPoint at = to_units (venue->coordinates, x + radius * cos (angle), y + radius * sin (angle));
  ScoiiFix fix = { .time = time, .x = at.x, .y = at.y };

  scoii_locator_locate (venue->locator, &fix, 1);
  return fix;
}

#define PICK(rand, ...)                                                                            \
  ((gint64[]){                                                                                     \
      __VA_ARGS__ })[g_rand_int_range (rand, 0, G_N_ELEMENTS (((gint64[]){ __VA_ARGS__ })))]

typedef struct
{
  Venue venue;
  ScoiiSettings settings;
  const guint32 *groups;
  ScoiiFix fixes[FIXES];
} Walk;

/* Stays and jumps, with shared instants, silences, wrong floors and some stated errors. */
static void
walk_init (Walk *walk, GRand *rand)
{
  static const guint32 groups[N_CELLS + 1] = { 0, 1, 2, 2, 0, 3, 3, 1, 4, 4 };
  const gint64 interval = PICK (rand, 2000, 10000, 10000, 40000), stated = PICK (rand, 0, 0, 0, 4);
  const double error = (double)PICK (rand, 0, 30, 50, 70, 100, 300, 600) / 100;
  gint64 time = PICK (rand, START, -2 * SCOII_HOUR) + g_rand_int_range (rand, 0, SCOII_HOUR);
  double x = 1, y = 1;

  walk->venue = venue_new (g_rand_boolean (rand) ? SCOII_METRES : SCOII_LONLAT,
                           time + interval * FIXES / 2);
  walk->groups = PICK (rand, 0, 0, 1) ? groups : NULL;
  walk->settings = (ScoiiSettings){
    PICK (rand, 600000, 600000, 3 * SCOII_HOUR, 45000),
    PICK (rand, 60000, 60000, 0, 200000),
    0,
    PICK (rand, SCOII_ACCURACY_AUTO, SCOII_ACCURACY_AUTO, 30, 300),
    PICK (rand, 300000, 300000, 60000, 0, 3, SCOII_HOUR),
    PICK (rand, 0, 50, 50, 100),
  };
  for (gsize i = 0; i < FIXES; i++)
    {
      time += PICK (rand, 0, interval, interval, g_rand_int_range (rand, 0, 3 * (gint32)interval));
      if (g_rand_int_range (rand, 0, 1000) == 0)
        time += g_rand_int_range (rand, 0, 2 * SCOII_HOUR);
      if (g_rand_int_range (rand, 0, 25) == 0)
        {
          x = g_rand_double_range (rand, -2, 26);
          y = g_rand_double_range (rand, -1, 6);
        }
      walk->fixes[i] = observe (&walk->venue, rand, time, x, y, error);
      if (g_rand_int_range (rand, 0, 50) == 0)
        walk->fixes[i].floor = 1;
      if (stated && g_rand_int_range (rand, 0, (gint32)stated) == 0)
        walk->fixes[i].accuracy = (guint32)PICK (rand, 1, 50, 500, SCOII_MAX_ACCURACY);
    }
  scoii_locator_locate (walk->venue.locator, walk->fixes, FIXES);
}

static void
walk_clear (Walk *walk)
{
  venue_clear (&walk->venue);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Walk, walk_clear)

/* A timeline, and the stops that it has emitted. */
typedef struct
{
  ScoiiTimeline timeline;
  GArray *stops;
} Machine;

static void
collect (const ScoiiStop *stop, gpointer stops)
{
  g_array_append_vals (stops, stop, 1);
}

static void
machine_init (Machine *machine, const Venue *venue, ScoiiSettings settings, const guint32 *groups)
{
  machine->stops = g_array_new (FALSE, FALSE, sizeof (ScoiiStop));
  scoii_timeline_init (&machine->timeline, settings, collect, machine->stops);
  scoii_timeline_bind (&machine->timeline, venue->locator, groups);
}

static void
machine_clear (Machine *machine)
{
  scoii_timeline_clear (&machine->timeline);
  g_array_unref (machine->stops);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Machine, machine_clear)

static GBytes *
save (const Machine *machine)
{
  GByteArray *carry = g_byte_array_new ();

  scoii_timeline_save (&machine->timeline, carry);
  return g_byte_array_free_to_bytes (carry);
}

static gboolean
carries_agree (const Machine *a, const Machine *b)
{
  g_autoptr (GBytes) first = save (a), second = save (b);

  return g_bytes_equal (first, second);
}

/* Finishes both. Returns: how many stops each has from @since on, which must be the same. */
static guint
assert_same_stops (Machine *a, Machine *b, gint64 since)
{
  guint n[2] = { 0, 0 };

  for (int i = 0; i < 2; i++)
    {
      Machine *machine = i ? b : a;

      scoii_timeline_finish (&machine->timeline, SCOII_ENDED_OPEN);
      for (guint k = 0; k < machine->stops->len; k++)
        n[i] += g_array_index (machine->stops, ScoiiStop, k).begin >= since;
    }
  assert_int_equal (n[0], n[1]);
  if (n[0])
    assert_memory_equal (&g_array_index (a->stops, ScoiiStop, a->stops->len - n[0]),
                         &g_array_index (b->stops, ScoiiStop, b->stops->len - n[0]),
                         n[0] * sizeof (ScoiiStop));
  return n[0];
}

static void
test_batches_and_carries_change_nothing (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  guint n_stops = 0;

  for (int i = 0; i < WALKS; i++)
    {
      g_auto (Walk) walk;
      g_auto (Machine) singly, reloaded, at_once;

      walk_init (&walk, rand);
      machine_init (&singly, &walk.venue, walk.settings, walk.groups);
      machine_init (&reloaded, &walk.venue, walk.settings, walk.groups);
      machine_init (&at_once, &walk.venue, walk.settings, walk.groups);
      for (int done = 0, n; done < FIXES; done += n)
        {
          ScoiiStop open;

          n = g_rand_int_range (rand, 1, MIN (40, FIXES - done) + 1);
          for (int k = done; k < done + n; k++)
            scoii_timeline_feed (&singly.timeline, &walk.fixes[k], 1);
          scoii_timeline_feed (&reloaded.timeline, walk.fixes + done, (gsize)n);

          g_autoptr (GBytes) carry = save (&reloaded);

          assert_true (scoii_timeline_load (&reloaded.timeline, g_bytes_get_data (carry, NULL),
                                            g_bytes_get_size (carry), N_CELLS));
          assert_true (carries_agree (&singly, &reloaded));
          assert_true (scoii_timeline_peek (&reloaded.timeline, &open));
          assert_int_equal (open.end, walk.fixes[done + n - 1].time);
          assert_int_equal (scoii_timeline_get_cell (&reloaded.timeline),
                            scoii_timeline_get_cell (&singly.timeline));
        }
      scoii_timeline_feed (&at_once.timeline, walk.fixes, FIXES);
      assert_true (carries_agree (&at_once, &reloaded));
      n_stops += assert_same_stops (&at_once, &reloaded, SCOII_TIME_MIN);
    }
  assert_true (n_stops > 10 * WALKS);
}

/* Returns: whether a standing holds at @time. If so, it must give @cell. */
static gboolean
check_standing (const ScoiiStandings *standings, gint64 time, guint32 located, guint32 cell)
{
  const ScoiiStanding *all = standings->closed.data;
  const gsize at = SCOII_SEARCH (standings->closed.n, i, all[i].to <= time);

  if (at == standings->closed.n || all[at].from > time)
    return FALSE;
  assert_int_equal (all[at].cell == SCOII_UNKNOWN_CELL ? located : all[at].cell, cell);
  return TRUE;
}

/* Feeds @walk in batches, and records in @found from the fix @start on, as a build does. */
static void
record (const Walk *walk, GRand *rand, int start, ScoiiWhereabouts *found)
{
  g_auto (Machine) machine;

  machine_init (&machine, &walk->venue, walk->settings, NULL);
  scoii_timeline_feed (&machine.timeline, walk->fixes, (gsize)start);

  g_autoptr (GBytes) carry = save (&machine);
  assert_true (scoii_timeline_load (&machine.timeline, g_bytes_get_data (carry, NULL),
                                    g_bytes_get_size (carry), N_CELLS));
  scoii_whereabouts_init (found, walk->settings);
  scoii_timeline_record (&machine.timeline, found);
  for (int done = start, n; done < FIXES; done += n)
    {
      n = g_rand_int_range (rand, 1, MIN (300, FIXES - done) + 1);
      scoii_timeline_feed (&machine.timeline, walk->fixes + done, (gsize)n);
    }
  scoii_timeline_finish (&machine.timeline, SCOII_ENDED_OPEN);
  scoii_whereabouts_end_object (found);
}

static void
test_whereabouts_are_what_each_fix_would_have_told (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  guint n_instants = 0, n_heads = 0, n_placing = 0, n_placed = 0;

  for (int i = 0; i < WALKS; i++)
    {
      const int start = (int)PICK (rand, 0, g_rand_int_range (rand, 0, FIXES));
      g_auto (Walk) walk;
      g_auto (Machine) watcher;
      g_auto (ScoiiWhereabouts) found;

      walk_init (&walk, rand);
      walk.settings.accuracy *= PICK (rand, 0, 1, 1, 1, 1);
      walk.settings.delay = PICK (rand, walk.settings.delay, walk.settings.delay, 61000);
      record (&walk, rand, start, &found);
      walk.settings.delay = MIN (walk.settings.delay, SCOII_HEADS_DELAY);
      machine_init (&watcher, &walk.venue, walk.settings, NULL);
      for (const ScoiiFix *fix = walk.fixes; fix < walk.fixes + FIXES; fix++)
        {
          const gint64 next = fix + 1 < walk.fixes + FIXES ? fix[1].time : SCOII_TIME_MAX;
          const gint64 lost = fix->time + walk.settings.max_gap + 1;
          ScoiiStop open;

          scoii_timeline_feed (&watcher.timeline, fix, 1);
          if (fix < walk.fixes + start || next == fix->time)
            continue;
          scoii_timeline_peek (&watcher.timeline, &open);
          n_instants++;
          n_heads += check_standing (&found.heads, fix->time, 0, open.cell) ? 1 : 0;
          check_standing (&found.heads, MIN (next, lost) - 1, 0, open.cell);
          if (lost < next)
            check_standing (&found.heads, lost, 0, SCOII_OUTSIDE);
          n_placing += walk.settings.accuracy != 0;
          if (check_standing (&found.placed, fix->time, fix->cell,
                              scoii_timeline_get_cell (&watcher.timeline)))
            n_placed++;
        }
    }
  assert_true (n_heads > n_instants * 0.95);
  assert_true (n_placed > n_placing * 0.95);
}

/* The second machine starts in the middle: with nothing, or with the carry of another past. */
static void
test_what_is_certain_does_not_depend_on_the_past (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  guint n_compared = 0;

  for (int i = 0; i < 4 * WALKS; i++)
    {
      g_auto (Walk) walk;
      g_auto (Machine) whole, late;
      gsize start = (gsize)g_rand_int_range (rand, 20, FIXES / 2);

      walk_init (&walk, rand);
      while (walk.fixes[start].time == walk.fixes[start - 1].time)
        start++;
      machine_init (&whole, &walk.venue, walk.settings, walk.groups);
      machine_init (&late, &walk.venue, walk.settings, walk.groups);
      scoii_timeline_feed (&whole.timeline, walk.fixes, start);
      if (i % 2)
        scoii_timeline_restart (&late.timeline, walk.fixes[start - 1].time + 1);
      else
        {
          for (gsize k = (start - 1) % 3; k < start; k += 3)
            scoii_timeline_feed (&late.timeline, &walk.fixes[k], 1);

          g_autoptr (GBytes) carry = save (&late);

          assert_true (scoii_timeline_load (&late.timeline, g_bytes_get_data (carry, NULL),
                                            g_bytes_get_size (carry), N_CELLS));
        }
      for (gsize k = start; k < FIXES; k++)
        {
          scoii_timeline_feed (&whole.timeline, &walk.fixes[k], 1);
          scoii_timeline_feed (&late.timeline, &walk.fixes[k], 1);
          if (k % 16 == 0 && scoii_timeline_get_certain_since (&late.timeline) < SCOII_TIME_MAX)
            assert_true (carries_agree (&whole, &late));
        }
      n_compared += assert_same_stops (&whole, &late,
                                       scoii_timeline_get_certain_since (&late.timeline) + 1);
    }
  assert_true (n_compared > 10 * WALKS);
}

static void
test_a_stop_has_a_located_fix_nearby (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();

  for (int i = 0; i < WALKS; i++)
    {
      g_auto (Walk) walk;
      g_auto (Machine) machine;

      walk_init (&walk, rand);
      machine_init (&machine, &walk.venue, walk.settings, NULL);
      scoii_timeline_feed (&machine.timeline, walk.fixes, FIXES);
      scoii_timeline_finish (&machine.timeline, SCOII_ENDED_OPEN);
      for (guint s = 0; s < 3 * machine.stops->len; s++)
        {
          ScoiiStop stop = g_array_index (machine.stops, ScoiiStop, s / 3);
          gint64 instant = stop.begin + MAX (stop.end - stop.begin - 1, 0) * (s % 3) / 2;
          ScoiiWindow wide
              = scoii_timeline_widen (walk.settings, (ScoiiWindow){ instant, instant + 1 });
          gboolean found = FALSE;

          for (gsize k = 0; k < FIXES && !found; k++)
            found
                = walk.fixes[k].cell == stop.cell && scoii_window_holds (wide, walk.fixes[k].time);
          assert_true (found);
        }
    }
}

static void
test_a_tag_on_a_wall_forgets (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  g_auto (Venue) venue = venue_new (SCOII_METRES, SCOII_TIME_MAX);
  const gint64 end = START + SCOII_DAY;
  const gint64 restart = scoii_timeline_find_start (SCOII_DEFAULT_SETTINGS, end);
  g_auto (Machine) whole, late;

  machine_init (&whole, &venue, SCOII_DEFAULT_SETTINGS, NULL);
  machine_init (&late, &venue, SCOII_DEFAULT_SETTINGS, NULL);
  scoii_timeline_restart (&late.timeline, restart);
  for (gint64 time = START; time < end; time += 5000)
    {
      ScoiiFix fix = observe (&venue, rand, time, 6, 1.5, 1);

      scoii_timeline_feed (&whole.timeline, &fix, 1);
      if (time < restart)
        continue;
      scoii_timeline_feed (&late.timeline, &fix, 1);
      if (time >= end - SCOII_HOUR)
        assert_int_equal (scoii_timeline_get_cell (&late.timeline),
                          scoii_timeline_get_cell (&whole.timeline));
    }

  g_autoptr (GBytes) carry = save (&whole);

  assert_in_range (end - restart, 0, 90 * SCOII_MINUTE);
  assert_in_range (g_bytes_get_size (carry), 1, 200);
  assert_in_range (scoii_timeline_get_error (&whole.timeline), 70, 200);
}

/* It spends 40 s at one station and 20 s at the next, 50 times. */
static void
test_a_cart_makes_every_stop (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (int i = 0; i < 8; i++)
    {
      g_auto (Venue) venue = venue_new (i % 2 ? SCOII_LONLAT : SCOII_METRES, SCOII_TIME_MAX);
      g_auto (Machine) machine;

      machine_init (&machine, &venue, SCOII_DEFAULT_SETTINGS, NULL);
      for (gint64 second = 0; second < 3000; second += 1 + i / 4)
        {
          ScoiiFix fix = observe (&venue, rand, START + (i * 397 + second) * 1000,
                                  second % 60 < 40 ? 7.5 : 10.5, 1.5, 0.3);

          scoii_timeline_feed (&machine.timeline, &fix, 1);
        }
      scoii_timeline_finish (&machine.timeline, SCOII_ENDED_OPEN);
      assert_int_equal (machine.stops->len, 100);
    }
}

static void
test_a_feed_that_names_rooms_is_taken_at_its_word (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  g_auto (Venue) venue = venue_new (SCOII_METRES, SCOII_TIME_MAX);
  ScoiiSettings exact = SCOII_DEFAULT_SETTINGS;
  g_auto (Machine) placed, unplaced;
  gint64 time = START;

  exact.accuracy = 0;
  machine_init (&placed, &venue, SCOII_DEFAULT_SETTINGS, NULL);
  machine_init (&unplaced, &venue, exact, NULL);
  for (int i = 0, room = 0; i < FIXES; i++, time += g_rand_int_range (rand, 1, 40000))
    {
      ScoiiStop open[2];

      room = g_rand_int_range (rand, 0, 5) ? room : g_rand_int_range (rand, 0, 4);

      ScoiiFix fix = observe (&venue, rand, time, 1.5 + 3 * room, 1.5, 0);

      scoii_timeline_feed (&placed.timeline, &fix, 1);
      scoii_timeline_feed (&unplaced.timeline, &fix, 1);
      scoii_timeline_peek (&placed.timeline, &open[0]);
      scoii_timeline_peek (&unplaced.timeline, &open[1]);
      assert_memory_equal (&open[0], &open[1], sizeof *open); /* so events are no later either */
    }
  assert_true (assert_same_stops (&placed, &unplaced, SCOII_TIME_MIN) > 50);
}

/* Returns: the percentage of the time that 40 people who stand at @y are placed in rooms. */
static gint64
count_time_inside (ScoiiCoordinates coordinates, double y, gint64 inside_bias)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_auto (Venue) venue = venue_new (coordinates, SCOII_TIME_MAX);
  ScoiiSettings settings = SCOII_DEFAULT_SETTINGS;
  g_auto (Machine) machine;
  gint64 inside = 0;

  settings.inside_bias = inside_bias;
  machine_init (&machine, &venue, settings, NULL);
  for (int i = 0; i < 40 * 60; i++)
    {
      ScoiiFix fix
          = observe (&venue, rand, START + i / 60 * SCOII_DAY + i % 60 * SCOII_SLOT, 10.5, y, 0.5);

      scoii_timeline_feed (&machine.timeline, &fix, 1);
    }
  scoii_timeline_finish (&machine.timeline, SCOII_ENDED_OPEN);
  for (guint i = 0; i < machine.stops->len; i++)
    {
      ScoiiStop stop = g_array_index (machine.stops, ScoiiStop, i);

      inside += stop.cell >= FIRST_ROOM ? stop.end - stop.begin : 0;
    }
  return inside * 100 / (40 * 59 * SCOII_SLOT);
}

static void
test_inside_bias_moves_those_by_the_window (G_GNUC_UNUSED void **state)
{
  for (ScoiiCoordinates kind = SCOII_METRES; kind <= SCOII_LONLAT; kind++)
    {
      assert_in_range (count_time_inside (kind, 1.5, 0), 95, 100);
      assert_in_range (count_time_inside (kind, 4.5, 100), 0, 5);
      assert_true (count_time_inside (kind, 3.3, 100) > count_time_inside (kind, 3.3, 0) + 30);
    }
}

static void
test_a_damaged_carry_does_no_harm (G_GNUC_UNUSED void **state)
{
  g_autoptr (GRand) rand = test_rand_new ();
  guint n_refused = 0;

  for (int i = 0; i < WALKS; i++)
    {
      g_auto (Walk) walk;
      g_auto (Machine) machine;

      walk_init (&walk, rand);
      machine_init (&machine, &walk.venue, walk.settings, walk.groups);
      scoii_timeline_feed (&machine.timeline, walk.fixes, FIXES / 4);

      g_autoptr (GBytes) carry = save (&machine);

      for (gsize at = 0, size = g_bytes_get_size (carry); at < size; at++)
        {
          g_autofree guint8 *bytes = g_memdup2 (g_bytes_get_data (carry, NULL), size);

          bytes[at] = (guint8)g_rand_int (rand);
          n_refused += !scoii_timeline_load (&machine.timeline, bytes, size, N_CELLS);
          scoii_timeline_finish (&machine.timeline, SCOII_ENDED_OPEN);
        }
      for (guint s = 0; s < machine.stops->len; s++)
        assert_in_range (g_array_index (machine.stops, ScoiiStop, s).cell, 1, N_CELLS);
    }
  assert_true (n_refused > WALKS);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_batches_and_carries_change_nothing),
    cmocka_unit_test (test_whereabouts_are_what_each_fix_would_have_told),
    cmocka_unit_test (test_what_is_certain_does_not_depend_on_the_past),
    cmocka_unit_test (test_a_stop_has_a_located_fix_nearby),
    cmocka_unit_test (test_a_tag_on_a_wall_forgets),
    cmocka_unit_test (test_a_cart_makes_every_stop),
    cmocka_unit_test (test_a_feed_that_names_rooms_is_taken_at_its_word),
    cmocka_unit_test (test_inside_bias_moves_those_by_the_window),
    cmocka_unit_test (test_a_damaged_carry_does_no_harm),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
