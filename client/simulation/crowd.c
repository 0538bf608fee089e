#include "simulation/crowd.h"

#include <math.h>

#include "simulation/lattice.h"

#define MAX_ROOMS 300
#define MAX_DOORS 8
#define FIRST_STAFF 0xff000001 /* the same people each day */
#define WALK_M_PER_S 1.1
#define FLOOR_CHANGE_S 15
#define MINUTE_MS 60000
#define MINUTES_IN_DAY 1440
#define DAY_S 86400

/* A cell that people go to, and the one place in it that routes lead to. */
typedef struct
{
  const ScoiiDrawnCell *cell;
  ScoiiPlace place;
  double weight; /* its own and that of those before it */
} Goal;

typedef struct
{
  ScoiiPlace place;
  double second; /* of the day */
} Step;

typedef struct
{
  guint32 time; /* milliseconds into the day */
  guint32 visitor;
  ScoiiPlace place;
} Sighting;

typedef struct
{
  const ScoiiCrowdOptions *options;
  ScoiiLattice *lattice;
  GRand *rand;
  GArray *rooms, *doors;           /* Goal */
  GArray *steps, *way;             /* of the visit under way */
  GArray *minutes[MINUTES_IN_DAY]; /* Sighting: those not yet given out */
  guint32 n_known;                 /* visitors so far */

  ScoiiSightingFunc take;
  gpointer user_data;
} Crowd;

static double
draw_normal (GRand *rand)
{
  double radius = sqrt (-2 * log (1 - g_rand_double (rand)));

  return radius * cos (2 * G_PI * g_rand_double (rand));
}

/* Fills @goals with a random few of the cells that have @use, or of any if that is negative. */
static void
choose_goals (Crowd *crowd, const GPtrArray *cells, int use, guint most, GArray *goals)
{
  g_autoptr (GPtrArray) fitting = g_ptr_array_new ();
  double weight = 0;

  for (guint i = 0; i < cells->len; i++)
    if (use < 0 || scoii_cell_get_use (cells->pdata[i]) == (ScoiiUse)use)
      g_ptr_array_add (fitting, cells->pdata[i]);
  while (fitting->len > 0 && goals->len < most)
    {
      const ScoiiDrawnCell *cell = g_ptr_array_steal_index_fast (
          fitting, (guint)g_rand_int_range (crowd->rand, 0, (gint32)fitting->len));
      Goal goal = { cell, scoii_lattice_pick (crowd->lattice, cell, crowd->rand),
                    weight += pow (goals->len + 3, -0.8) };

      g_array_append_val (goals, goal);
    }
}

static const Goal *
draw_goal (const Crowd *crowd, const GArray *goals)
{
  const Goal *goal = &g_array_index (goals, Goal, 0);
  double weight = g_rand_double (crowd->rand) * goal[goals->len - 1].weight;

  while (goal->weight < weight)
    goal++;
  return goal;
}

static Step
get_last_step (const Crowd *crowd)
{
  return g_array_index (crowd->steps, Step, crowd->steps->len - 1);
}

static void
step_to (Crowd *crowd, ScoiiPlace place, double pause)
{
  Step last = get_last_step (crowd);
  Step next = { place, last.second + pause
                           + hypot (place.x - last.place.x, place.y - last.place.y) / WALK_M_PER_S
                           + (place.floor != last.place.floor ? FLOOR_CHANGE_S : 0) };

  g_array_append_val (crowd->steps, next);
}

static void
walk_to (Crowd *crowd, const Goal *goal)
{
  g_array_set_size (crowd->way, 0);
  scoii_lattice_route (crowd->lattice, get_last_step (crowd).place, goal->place, crowd->way);
  for (guint i = 0; i < crowd->way->len; i++)
    step_to (crowd, g_array_index (crowd->way, ScoiiPlace, i), 0);
  step_to (crowd, goal->place, 0);
}

static void
stay_in (Crowd *crowd, const Goal *goal, double seconds)
{
  for (double end = get_last_step (crowd).second + seconds; get_last_step (crowd).second < end;)
    {
      step_to (crowd, scoii_lattice_pick (crowd->lattice, goal->cell, crowd->rand), 0);
      step_to (crowd, get_last_step (crowd).place, g_rand_double_range (crowd->rand, 20, 80));
    }
}

static void
plan_visit (Crowd *crowd, double arrival, gboolean staff)
{
  const Goal *door = draw_goal (crowd, crowd->doors);
  Step first = { door->place, arrival };

  g_array_append_val (g_array_set_size (crowd->steps, 0), first);
  for (int left = staff ? 1 : g_rand_int_range (crowd->rand, 2, 9); left > 0; left--)
    {
      const Goal *room = draw_goal (crowd, crowd->rooms);

      walk_to (crowd, room);
      stay_in (crowd, room, staff ? 9 * 3600 : fmin (240 * exp (draw_normal (crowd->rand)), 7200));
    }
  walk_to (crowd, door);
}

static ScoiiPlace
find_place (const Step *before, double second)
{
  const Step *after = before + 1;
  double share = (second - before->second) / (after->second - before->second);

  return (ScoiiPlace){ (share < 0.5 ? before : after)->place.floor,
                       before->place.x + share * (after->place.x - before->place.x),
                       before->place.y + share * (after->place.y - before->place.y) };
}

/* Records what a positioning system would report of the planned visit, until midnight. */
static void
observe_visit (Crowd *crowd, guint32 visitor)
{
  const Step *step = &g_array_index (crowd->steps, Step, 0);
  double end = fmin (get_last_step (crowd).second, DAY_S - 1), second = step->second;
  double error = crowd->options->error, interval = (double)crowd->options->interval / 1000;
  double drift[2] = { 0 };
  guint n_floors = scoii_lattice_get_floors (crowd->lattice)->len;

  while (second < end)
    {
      while (step[1].second <= second)
        step++;

      Sighting seen = { (guint32)(second * 1000), visitor, find_place (step, second) };

      for (int axis = 0; axis < 2; axis++)
        drift[axis] = 0.8 * drift[axis] + 0.6 * error * draw_normal (crowd->rand);
      seen.place.x += drift[0];
      seen.place.y += drift[1];
      if (error > 0 && g_rand_double (crowd->rand) < 0.002)
        seen.place.floor = seen.place.floor > 0 ? seen.place.floor - 1 : MIN (1, n_floors - 1);
      g_array_append_val (crowd->minutes[seen.time / MINUTE_MS], seen);
      second += interval * g_rand_double_range (crowd->rand, 0.875, 1.125);
      if (error > 0 && g_rand_double (crowd->rand) < 0.0005)
        second += g_rand_double_range (crowd->rand, 20, 600);
    }
}

static int
compare_sightings (gconstpointer a, gconstpointer b)
{
  return (int)((const Sighting *)a)->time - (int)((const Sighting *)b)->time;
}

/* A MAC address from the range that is never given to a maker. */
static void
name_visitor (const Crowd *crowd, guint32 visitor, char *name)
{
  guint64 bits = 0x020000000000 | (guint64)((0x5b + crowd->options->seed) & 0xff) << 32 | visitor;

  for (int shift = 44; shift >= 0; shift -= 4)
    {
      *name++ = "0123456789abcdef"[bits >> shift & 15];
      if (shift % 8 == 0)
        *name++ = shift ? ':' : '\0';
    }
}

static gboolean
give_minute (Crowd *crowd, gint64 midnight, int minute, GError **error)
{
  g_autoptr (GArray) sightings = crowd->minutes[minute];
  char name[sizeof "02:5c:00:00:00:01"];
  double xy[2];

  crowd->minutes[minute] = g_array_new (FALSE, FALSE, sizeof (Sighting));
  g_array_sort (sightings, compare_sightings);
  for (guint i = 0; i < sightings->len; i++)
    {
      const Sighting *seen = &g_array_index (sightings, Sighting, i);

      name_visitor (crowd, seen->visitor, name);
      scoii_lattice_locate (crowd->lattice, seen->place, xy);
      if (!crowd->take (name, midnight + seen->time,
                        scoii_lattice_get_floors (crowd->lattice)->pdata[seen->place.floor], xy,
                        crowd->user_data, error))
        return FALSE;
    }
  return TRUE;
}

/* Returns: the second of the day by which the @share of its shoppers have come. They come from
 * 10:00 to 21:00, and most often at 18:00. */
static double
find_arrival (double share)
{
  const double open = 10, peak = 18, close = 21;

  if (share < (peak - open) / (close - open))
    return 3600 * (open + sqrt (share * (close - open) * (peak - open)));
  return 3600 * (close - sqrt ((1 - share) * (close - open) * (close - peak)));
}

/* Visits are made in order of arrival, so that the minutes before each are complete. */
static gboolean
simulate_day (Crowd *crowd, gint64 midnight, GError **error)
{
  int n_staff = crowd->options->visitors / 50, n_shoppers = crowd->options->visitors - n_staff;
  guint32 n_earlier = crowd->n_known;
  g_autoptr (GHashTable) returned = g_hash_table_new (NULL, NULL);
  int minute = 0;

  for (int i = 0; i < n_staff; i++)
    {
      plan_visit (crowd, 3600 * g_rand_double_range (crowd->rand, 9, 10), TRUE);
      observe_visit (crowd, FIRST_STAFF + (guint32)i);
    }
  for (int i = 0; i < n_shoppers; i++)
    {
      double arrival = find_arrival ((i + g_rand_double (crowd->rand)) / n_shoppers);
      guint32 earlier = 1 + (guint32)(g_rand_double (crowd->rand) * n_earlier);
      gboolean returning = n_earlier > 0 && g_rand_double (crowd->rand) < 0.2
                           && g_hash_table_add (returned, GUINT_TO_POINTER (earlier));

      for (; minute < (int)(arrival / 60); minute++)
        if (!give_minute (crowd, midnight, minute, error))
          return FALSE;
      plan_visit (crowd, arrival, FALSE);
      observe_visit (crowd, returning ? earlier : ++crowd->n_known);
    }
  for (; minute < MINUTES_IN_DAY; minute++)
    if (!give_minute (crowd, midnight, minute, error))
      return FALSE;
  return TRUE;
}

gboolean
scoii_crowd_simulate (const ScoiiPlanFile *plan, const ScoiiCrowdOptions *options,
                      ScoiiSightingFunc take, gpointer user_data, GError **error)
{
  g_autoptr (ScoiiLattice) lattice = scoii_lattice_new (plan);
  g_autoptr (GRand) rand = g_rand_new_with_seed (options->seed);
  g_autoptr (GArray) rooms = g_array_new (FALSE, FALSE, sizeof (Goal));
  g_autoptr (GArray) doors = g_array_new (FALSE, FALSE, sizeof (Goal));
  g_autoptr (GArray) steps = g_array_new (FALSE, FALSE, sizeof (Step));
  g_autoptr (GArray) way = g_array_new (FALSE, FALSE, sizeof (ScoiiPlace));
  Crowd crowd = { options, lattice, rand, rooms, doors, steps, way, { 0 }, 0, take, user_data };
  const int door_uses[] = { SCOII_USE_ENTRANCE, SCOII_USE_WALKWAY, -1 };
  gboolean ok = TRUE;

  choose_goals (&crowd, plan->cells, SCOII_USE_ROOM, MAX_ROOMS, rooms);
  if (rooms->len == 0)
    choose_goals (&crowd, plan->cells, -1, MAX_ROOMS, rooms);
  for (gsize i = 0; i < G_N_ELEMENTS (door_uses) && doors->len == 0; i++)
    choose_goals (&crowd, plan->cells, door_uses[i], MAX_DOORS, doors);

  for (int minute = 0; minute < MINUTES_IN_DAY; minute++)
    crowd.minutes[minute] = g_array_new (FALSE, FALSE, sizeof (Sighting));
  for (gint64 day = 0; ok && day < options->days; day++)
    ok = simulate_day (&crowd, options->start + day * DAY_S * 1000, error);
  for (int minute = 0; minute < MINUTES_IN_DAY; minute++)
    g_array_unref (crowd.minutes[minute]);
  return ok;
}
