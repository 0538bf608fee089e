/* Each object's visits are walked in order, and every route is counted in a hash table, with the
 * time that it took. A pass counts the routes whose hashes lie in one range, at first all of them.
 * Whenever they outgrow their room, the upper half is left to a later pass. The best of each pass
 * are kept. The first pass also finds a ceiling for every count. Few routes have one high enough to
 * beat the best so far, so a second pass is usually the last.
 *
 * If it is the times that fill the room, they are all dropped. One more pass at the end then gives
 * those of the best routes to a sorter. */
#include "query/routes/routes.h"

#include "model/heap.h"
#include "model/limits.h"
#include "model/sort.h"
#include "query/routes/times.h"

#define FOLLOWED SCOII_DAY /* past the window's end */
/* A sample is a tally's index, above a length of time. */
#define TIME_BITS 43
#define TIME_MASK (((gint64)1 << TIME_BITS) - 1)
#define MOST_TALLIES (1U << (63 - TIME_BITS))
#define CEILINGS (1 << 22)
#define DROPPED G_MAXUINT32

typedef struct
{
  guint64 hash;
  guint32 start, n_places; /* in the pass's places */
  guint32 count, objects;
  guint32 object; /* the last */
  guint32 moved;  /* its new index, or DROPPED, while some are being chosen */
} Tally;

typedef struct
{
  ScoiiQuery *query;
  const ScoiiRoutesQuestion *question;
  ScoiiChoice choice;
  ScoiiChoice all; /* are read, since a route may reach a chosen place only after the window */
  const guint8 *skipped;

  /* The journey under way: its last visits, and whether those are all. */
  guint32 object, n_visits;
  guint32 cells[SCOII_MAX_ROUTE_LENGTH];
  gint64 begins[SCOII_MAX_ROUTE_LENGTH], end;
  gboolean from_start;

  guint64 low, high; /* the pass's hashes, both included */
  gsize room;
  SCOII_VECTOR (Tally) tallies;
  SCOII_VECTOR (guint32) places;
  SCOII_VECTOR (gint64) samples;
  guint32 *slots; /* each is a tally's index plus one, or 0 */
  gsize n_slots;

  guint8 *ceilings; /* by hash: the sum of the counts, up to 255; NULL while one pass is enough */
  SCOII_VECTOR (ScoiiRoute) best;
  gboolean untimed;  /* the samples were dropped */
  ScoiiSorter times; /* in the pass for them: a list for each of the best, which are the tallies */
} Routes;

static gsize
count_bytes (const Routes *routes)
{
  /* Sorting the samples takes as much again. */
  return routes->tallies.n * sizeof (Tally)
         + (routes->places.n + routes->n_slots) * sizeof (guint32)
         + 2 * routes->samples.n * sizeof (gint64);
}

static void
index_tallies (Routes *routes)
{
  g_free (routes->slots);
  routes->n_slots = (gsize)4 << g_bit_storage (routes->tallies.n | 1023);
  routes->slots = g_new0 (guint32, routes->n_slots);
  for (guint32 i = 0; i < routes->tallies.n; i++)
    {
      guint64 at = routes->tallies.data[i].hash;

      while (routes->slots[at & (routes->n_slots - 1)])
        at++;
      routes->slots[at & (routes->n_slots - 1)] = i + 1;
    }
}

/* Keeps the samples of the tallies that are not dropped, under their new indexes. */
static void
move_samples (Routes *routes)
{
  gint64 *samples = routes->samples.data;
  gsize n = 0;

  for (gsize i = 0; i < routes->samples.n; i++)
    {
      const guint32 moved = routes->tallies.data[samples[i] >> TIME_BITS].moved;

      if (moved != DROPPED)
        samples[n++] = (gint64)moved << TIME_BITS | (samples[i] & TIME_MASK);
    }
  routes->samples.n = n;
}

static void
raise_ceiling (Routes *routes, guint64 hash, guint32 count)
{
  guint8 *ceiling = &routes->ceilings[hash % CEILINGS];

  *ceiling = (guint8)MIN ((guint64)*ceiling + count, G_MAXUINT8);
}

static gboolean
may_be_best (const Routes *routes, guint64 hash)
{
  const guint32 least = routes->best.n == routes->question->limit
                            ? routes->best.data[routes->best.n - 1].count
                            : routes->query->question->min_objects;

  return routes->ceilings[hash % CEILINGS] >= MIN (least, G_MAXUINT8);
}

static void
halve_pass (Routes *routes)
{
  Tally *tallies = routes->tallies.data;
  guint64 least = G_MAXUINT64, most = 0;
  guint32 n = 0;

  if (!routes->ceilings)
    {
      routes->ceilings = g_malloc0 (CEILINGS);
      for (gsize i = 0; i < routes->tallies.n; i++)
        raise_ceiling (routes, tallies[i].hash, tallies[i].count);
    }
  for (gsize i = 0; i < routes->tallies.n; i++)
    {
      least = MIN (least, tallies[i].hash);
      most = MAX (most, tallies[i].hash);
    }
  routes->high = least + (most - least) / 2;
  for (gsize i = 0; i < routes->tallies.n; i++)
    tallies[i].moved = tallies[i].hash <= routes->high ? n++ : DROPPED;
  move_samples (routes);

  routes->places.n = 0;
  for (gsize i = 0; i < routes->tallies.n; i++)
    if (tallies[i].moved != DROPPED)
      {
        Tally tally = tallies[i];

        memmove (routes->places.data + routes->places.n, routes->places.data + tally.start,
                 tally.n_places * sizeof (guint32));
        tally.start = (guint32)routes->places.n;
        routes->places.n += tally.n_places;
        tallies[tally.moved] = tally;
      }
  routes->tallies.n = n;
  index_tallies (routes);
}

static void
make_room (Routes *routes)
{
  if (routes->tallies.n == MOST_TALLIES
      || 4 * routes->samples.n * sizeof (gint64) < count_bytes (routes))
    {
      halve_pass (routes);
      return;
    }
  routes->untimed = TRUE;
  g_clear_pointer (&routes->samples.data, g_free);
  memset (&routes->samples, 0, sizeof routes->samples);
}

static guint64
hash_places (const guint32 *places, guint32 n_places)
{
  guint64 hash = 0;

  for (guint32 i = 0; i < n_places; i++)
    {
      hash = (hash + places[i]) * 0x9e3779b97f4a7c15;
      hash ^= hash >> 32;
    }
  return hash;
}

/* Returns: the slot that has the tally of these @places, or that would. */
static guint32 *
find_slot (const Routes *routes, guint64 hash, const guint32 *places, guint32 n_places)
{
  guint32 *slot;

  for (guint64 at = hash; *(slot = &routes->slots[at & (routes->n_slots - 1)]); at++)
    {
      const Tally *tally = &routes->tallies.data[*slot - 1];

      if (tally->hash == hash && tally->n_places == n_places
          && memcmp (routes->places.data + tally->start, places, n_places * sizeof *places) == 0)
        break;
    }
  return slot;
}

static Tally *
get_tally (Routes *routes, guint64 hash, const guint32 *places, guint32 n_places)
{
  if (2 * routes->tallies.n > routes->n_slots)
    index_tallies (routes);

  guint32 *slot = find_slot (routes, hash, places, n_places);
  if (!*slot)
    {
      *scoii_vector_push (&routes->tallies)
          = (Tally){ hash, (guint32)routes->places.n, .n_places = n_places };
      memcpy (scoii_vector_reserve (&routes->places, n_places), places, n_places * sizeof *places);
      routes->places.n += n_places;
      *slot = (guint32)routes->tallies.n;
    }
  return &routes->tallies.data[*slot - 1];
}

static void
count_route (Routes *routes, guint64 hash, gint64 time)
{
  if (routes->ceilings && !routes->low)
    raise_ceiling (routes, hash, 1);
  if (hash < routes->low || hash > routes->high || (routes->low && !may_be_best (routes, hash)))
    return;

  Tally *tally = get_tally (routes, hash, routes->cells, routes->n_visits);
  tally->objects += !tally->count++ || tally->object != routes->object;
  tally->object = routes->object;
  if (!routes->untimed)
    *scoii_vector_push (&routes->samples)
        = (gint64)(tally - routes->tallies.data) << TIME_BITS | time;
  if (count_bytes (routes) > routes->room || routes->tallies.n == MOST_TALLIES)
    make_room (routes);
}

/* Takes the journey's last visits as a route. */
static void
add_route (Routes *routes)
{
  const guint64 hash = hash_places (routes->cells, routes->n_visits);
  const gint64 time = routes->end - routes->begins[0];
  gboolean chosen = FALSE;
  guint32 rank;

  for (guint32 i = 0; i < routes->n_visits; i++)
    chosen |= routes->choice.ranks[routes->cells[i]] != 0;
  if (!chosen || !scoii_window_holds (routes->query->window, routes->begins[0]))
    return;
  if (!routes->times.n_lists)
    count_route (routes, hash, time);
  else if ((rank = *find_slot (routes, hash, routes->cells, routes->n_visits)))
    *(gint64 *)scoii_sorter_push (&routes->times, rank - 1) = time;
}

/* The journey's last visit has ended, since another begins or the journey @ends. */
static void
end_visit (Routes *routes, gboolean ends)
{
  const gboolean full = routes->n_visits == routes->question->length;

  if (routes->question->whole ? routes->from_start && (full || ends) : full)
    add_route (routes);
  if (ends)
    routes->n_visits = 0;
  else if (full)
    {
      routes->n_visits--;
      routes->from_start = FALSE;
      memmove (routes->cells, routes->cells + 1, routes->n_visits * sizeof *routes->cells);
      memmove (routes->begins, routes->begins + 1, routes->n_visits * sizeof *routes->begins);
    }
  routes->from_start |= ends;
}

static gsize
add_visit (const ScoiiStop *visit, gpointer data)
{
  Routes *routes = data;

  if (visit && routes->skipped[visit->cell])
    return 0;
  if (routes->n_visits)
    {
      const gboolean ends = !visit || visit->begin - routes->end > routes->question->max_travel;

      if (!ends && visit->cell == routes->cells[routes->n_visits - 1])
        {
          routes->end = visit->end;
          return 0;
        }
      end_visit (routes, ends);
    }
  if (!visit)
    {
      routes->object++;
      return count_bytes (routes);
    }
  routes->cells[routes->n_visits] = visit->cell;
  routes->begins[routes->n_visits++] = visit->begin;
  routes->end = visit->end;
  return 0;
}

static int
compare_places (const guint32 *a, guint32 n_a, const guint32 *b, guint32 n_b)
{
  for (guint32 i = 0; i < MIN (n_a, n_b); i++)
    if (a[i] != b[i])
      return a[i] < b[i] ? -1 : 1;
  return (n_a > n_b) - (n_a < n_b);
}

static int
compare_routes (gconstpointer left, gconstpointer right)
{
  const ScoiiRoute *a = left, *b = right;

  if (a->count != b->count)
    return a->count > b->count ? -1 : 1;
  return compare_places (a->places, a->n_places, b->places, b->n_places);
}

static gboolean
is_rarer (const Routes *routes, const Tally *a, const Tally *b)
{
  if (a->count != b->count)
    return a->count < b->count;
  return compare_places (routes->places.data + a->start, a->n_places,
                         routes->places.data + b->start, b->n_places)
         > 0;
}

/* Adds the best of the pass to those so far. */
static void
keep_best (Routes *routes)
{
  const guint32 limit = routes->question->limit;
  g_autofree Tally **heap = g_new (Tally *, limit);
  guint32 n = 0;

  for (gsize i = 0; i < routes->tallies.n; i++)
    {
      Tally *tally = &routes->tallies.data[i];

      tally->moved = DROPPED;
      if (tally->objects < routes->query->question->min_objects)
        continue;
      if (n < limit)
        {
          heap[n++] = tally;
          SCOII_HEAP_RISE (heap, n - 1, is_rarer (routes, a, b));
        }
      else if (is_rarer (routes, heap[0], tally))
        {
          heap[0] = tally;
          SCOII_HEAP_SINK (heap, n, 0, is_rarer (routes, a, b));
        }
    }
  for (guint32 i = 0; i < n; i++)
    heap[i]->moved = i;
  move_samples (routes);
  scoii_sort_numbers (routes->samples.data, routes->samples.n);

  for (gsize i = 0, start = 0; i < n; start += heap[i++]->count)
    {
      ScoiiRoute *route = scoii_vector_push (&routes->best);

      *route = (ScoiiRoute){
        .n_places = heap[i]->n_places,
        .count = heap[i]->count,
        .objects = heap[i]->objects,
      };
      if (!routes->untimed)
        {
          route->median
              = scoii_percentile (routes->samples.data + start, route->count, 50) & TIME_MASK;
          route->p95
              = scoii_percentile (routes->samples.data + start, route->count, 95) & TIME_MASK;
        }
      memcpy (route->places, routes->places.data + heap[i]->start,
              route->n_places * sizeof *route->places);
    }
  if (n)
    qsort (routes->best.data, routes->best.n, sizeof (ScoiiRoute), compare_routes);
  routes->best.n = MIN (routes->best.n, limit);
}

static void
clear_tallies (Routes *routes)
{
  routes->tallies.n = routes->places.n = routes->samples.n = 0;
  index_tallies (routes);
}

static void
take_pass (Routes *routes)
{
  const ScoiiWindow window = routes->query->window;
  const ScoiiWindow reach
      = { window.from - routes->question->max_travel - 1, window.to + FOLLOWED };

  scoii_query_each_visit (routes->query, &routes->all, window, reach, add_visit, routes);
}

static void
time_best (Routes *routes)
{
  const ScoiiPercentiles wanted = { (const guint32[]){ 50000, 95000 }, 2 };
  ScoiiRoute *best = routes->best.data;

  clear_tallies (routes);
  for (gsize i = 0; i < routes->best.n; i++)
    get_tally (routes, hash_places (best[i].places, best[i].n_places), best[i].places,
               best[i].n_places);
  scoii_sorter_begin (&routes->times, (guint32)routes->best.n);
  take_pass (routes);
  for (guint32 i = 0; i < routes->best.n; i++)
    {
      gint64 picked[2] = { 0 };

      scoii_times_pick (&routes->times, i, best[i].count, wanted, picked);
      best[i].median = picked[0];
      best[i].p95 = picked[1];
    }
  scoii_sorter_clear (&routes->times);
}

gboolean
scoii_query_routes (ScoiiQuery *query, const ScoiiRoutesQuestion *question, ScoiiRouteFunc visit,
                    gpointer user_data, GError **error)
{
  Routes routes = { query, question, .from_start = TRUE, .times = { query, sizeof (gint64) } };
  gsize next = scoii_get_count (&query->position, SCOII_MAX_ROUTES);

  if (!scoii_query_check_position (query, error)
      || !scoii_query_choose (query, question->places, &routes.choice, error)
      || !scoii_query_choose (query, (ScoiiTexts){ 0 }, &routes.all, error))
    return FALSE;
  routes.skipped = scoii_query_mark_skipped (query, question->skip, &routes.choice);
  do
    {
      routes.high = G_MAXUINT64;
      routes.room = scoii_query_get_room (query);
      clear_tallies (&routes);
      take_pass (&routes);
      keep_best (&routes);
      routes.low = routes.high + 1;
    }
  while (routes.low && !query->scan->error);
  if (routes.untimed && routes.best.n && !query->scan->error)
    time_best (&routes);

  while (next < routes.best.n && visit (&routes.best.data[next], user_data))
    next++;
  if (next < routes.best.n)
    scoii_put_unsigned (scoii_query_suspend (query), next);
  g_free (routes.tallies.data);
  g_free (routes.places.data);
  g_free (routes.samples.data);
  g_free (routes.slots);
  g_free (routes.ceilings);
  g_free (routes.best.data);
  return scoii_scan_finish (query->scan, error);
}
