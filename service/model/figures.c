#include "model/figures.h"

#include <string.h>

#include "model/search.h"
#include "model/sort.h"

#define AT_ONCE 256
#define FEW_UNDER_WAY 32

/* An object's bits. */
enum
{
  VISITED,
  LEFT,
  N_BITS,
  OBJECTS_A_WORD = 64 / N_BITS
};

/* Some visits that overlap the bucket. */
typedef struct
{
  gsize n_visits, n_exits;
  guint32 objects[AT_ONCE], leavers[AT_ONCE], most_object;
} Batch;

void
scoii_figures_begin (ScoiiVisitFigures *figures, const ScoiiWindow *parts, gsize n_parts,
                     ScoiiCostly wanted)
{
  gint64 *clock = scoii_vector_reserve (&figures->clock, n_parts + 1);

  for (gsize i = 0; i < figures->visitors.n; i++)
    figures->seen.data[figures->visitors.data[i] / OBJECTS_A_WORD] = 0;
  figures->entries = figures->peak = figures->leavers = figures->n_visits = figures->n_exits = 0;
  figures->dwell = figures->busy = figures->reached = clock[0] = 0;
  figures->lengths.n = figures->exits.n = figures->visitors.n = figures->ends.n = 0;
  figures->parts = parts;
  figures->n_parts = n_parts;
  figures->at_part = 0;
  figures->wanted = wanted;
  for (gsize i = 0; i < n_parts; i++)
    clock[i + 1] = clock[i] + parts[i].to - parts[i].from;
}

/* Returns: the open clock at the end of a visit whose @last instant is after the part @at. Sets
 * *@exits to whether that instant is in a part. */
static gint64
find_end (const ScoiiVisitFigures *figures, gsize at, gint64 last, gboolean *exits)
{
  const ScoiiWindow *parts = figures->parts;

  at += SCOII_SEARCH (figures->n_parts - at, i, parts[at + i].to <= last);
  *exits = at < figures->n_parts && parts[at].from <= last;
  return figures->clock.data[at] + (*exits ? last + 1 - parts[at].from : 0);
}

/* The loop keeps its sums in registers, and counts in place of branching. */
static void
read_batch (ScoiiVisitFigures *figures, const ScoiiVisit *visits, gsize n, Batch *batch)
{
  gint64 *lengths = scoii_vector_reserve (&figures->lengths, n);
  gint64 *exits = scoii_vector_reserve (&figures->exits, n);
  ScoiiWindow *stays = scoii_vector_reserve (&figures->stays, n);
  const gboolean with_exits = (figures->wanted & SCOII_COSTLY_EXITS) != 0;
  gsize n_visits = 0, n_exits = 0, n_stays = 0, at = figures->at_part;
  gint64 dwell = 0, busy = 0, reached = figures->reached;
  guint32 entries = 0, most_object = 0;

  for (const ScoiiVisit *visit = visits, *end = visits + n; visit < end && at < figures->n_parts;)
    {
      const ScoiiWindow part = figures->parts[at];
      const gint64 shift = figures->clock.data[at] - part.from;

      for (; visit < end && visit->begin < part.to; visit++)
        {
          const ScoiiVisit one = *visit;
          const gint64 last = MAX (one.begin, one.end - 1);
          const gint64 from = MAX (one.begin, part.from) + shift;
          gboolean leaves = TRUE;

          if (last < part.from)
            continue;

          const gint64 to
              = last < part.to ? one.end + shift : find_end (figures, at, last, &leaves);
          entries += one.begin >= part.from;
          dwell += to - from;
          busy += MAX (to - MAX (from, reached), 0);
          reached = MAX (reached, to);
          most_object = MAX (most_object, one.object);
          batch->objects[n_visits] = one.object;
          lengths[n_visits++] = one.end - one.begin;
          stays[n_stays] = (ScoiiWindow){ from, to };
          n_stays += to > from;
          if (!with_exits || !leaves)
            continue;
          batch->leavers[n_exits] = one.object;
          exits[n_exits++] = one.end - one.begin;
        }
      if (visit < end)
        at += SCOII_SEARCH (figures->n_parts - at, i, figures->parts[at + i].to <= visit->begin);
    }
  figures->at_part = at;
  figures->entries += entries;
  figures->dwell += dwell;
  figures->busy += busy;
  figures->reached = reached;
  figures->lengths.n += batch->n_visits = n_visits;
  figures->exits.n += batch->n_exits = n_exits;
  figures->n_visits += (guint32)n_visits;
  figures->n_exits += (guint32)n_exits;
  figures->stays.n += n_stays;
  batch->most_object = most_object;
}

/* Returns: 1 if it was clear. */
static inline guint32
set_bit (guint64 *seen, guint32 object, guint bit)
{
  const guint64 before = seen[object / OBJECTS_A_WORD];

  return (seen[object / OBJECTS_A_WORD] |= (guint64)1 << (object % OBJECTS_A_WORD * N_BITS + bit))
         != before;
}

static void
count_visitors (ScoiiVisitFigures *figures, const Batch *batch)
{
  const gsize last = batch->most_object / OBJECTS_A_WORD;
  guint64 *seen = scoii_vector_at (&figures->seen, last) - last;
  guint32 *visitors = scoii_vector_reserve (&figures->visitors, batch->n_visits + 1);
  gsize n = 0;

  for (gsize i = 0; i < batch->n_visits; i++)
    n += set_bit (seen, visitors[n] = batch->objects[i], VISITED);
  figures->visitors.n += n;
  for (gsize i = 0; i < batch->n_exits; i++)
    figures->leavers += set_bit (seen, batch->leavers[i], LEFT);
}

/* Returns: how many visits are under way at @time, which are then all that @figures keeps. */
static gsize
drop_ended (ScoiiVisitFigures *figures, gint64 time)
{
  gint64 *ends = figures->ends.data;
  gsize level = 0;

  for (gsize i = 0, n = figures->ends.n; i < n; i++)
    level += (ends[level] = ends[i]) > time;
  return figures->ends.n = level;
}

/* While few visits are under way beside the peak, so many more can begin with no need to look at
 * which have ended. Only near a high peak are the ends sorted, and passed one by one. */
static void
find_peak (ScoiiVisitFigures *figures)
{
  const ScoiiWindow *stays = figures->stays.data;
  const gsize n_stays = figures->stays.n;

  for (gsize start = 0, n; start < n_stays; start += n)
    {
      const gsize level = drop_ended (figures, stays[start].from);
      const gsize room = figures->peak - level;
      n = MIN (n_stays - start, level < FEW_UNDER_WAY ? MAX (room, 1)
                                : room > level / 8    ? room
                                                      : level);

      gint64 *ends = scoii_vector_reserve (&figures->ends, n) - level;
      for (gsize i = 0; i < n; i++)
        ends[level + i] = stays[start + i].to;
      figures->ends.n += n;
      if (n <= room)
        continue;
      if (n > 1)
        scoii_sort_numbers (ends, level + n);
      for (gsize i = 0, over = 0; i < n; i++)
        {
          while (n > 1 && ends[over] <= stays[start + i].from)
            over++;
          figures->peak = MAX (figures->peak, (guint32)(level + i + 1 - over));
        }
    }
}

void
scoii_figures_add (ScoiiVisitFigures *figures, const ScoiiVisit *visits, gsize n_visits)
{
  Batch batch;

  for (gsize start = 0; start < n_visits; start += AT_ONCE)
    {
      read_batch (figures, visits + start, MIN (AT_ONCE, n_visits - start), &batch);
      if (figures->wanted & SCOII_COSTLY_VISITORS)
        count_visitors (figures, &batch);
      /* Finding the peak passes over all that are under way, so it waits for as many more. */
      if (figures->stays.n < figures->ends.n && start + AT_ONCE < n_visits)
        continue;
      if (figures->wanted & SCOII_COSTLY_PEAK)
        find_peak (figures);
      figures->stays.n = 0;
    }
}

gsize
scoii_figures_get_bytes (const ScoiiVisitFigures *figures)
{
  return (figures->lengths.n + figures->exits.n + figures->ends.n + figures->seen.n)
             * sizeof (gint64)
         + figures->visitors.n * sizeof (guint32);
}

/* Each pair that is out of order is set aside, which leaves the rest in order. */
void
scoii_visits_sort (gpointer data, gsize n)
{
  ScoiiVisit *visits = data;
  gsize n_kept = 1, n_aside = 0;

  while (n_kept < n && visits[n_kept - 1].begin <= visits[n_kept].begin)
    n_kept++;
  if (n_kept >= n)
    return;

  g_autofree ScoiiVisit *aside = g_new (ScoiiVisit, n);
  for (gsize i = n_kept; i < n; i++)
    if (n_kept && visits[i].begin < visits[n_kept - 1].begin)
      {
        aside[n_aside++] = visits[--n_kept];
        aside[n_aside++] = visits[i];
      }
    else
      visits[n_kept++] = visits[i];

  g_autofree ScoiiKeyed *order = g_new (ScoiiKeyed, n_aside);
  for (gsize i = 0; i < n_aside; i++)
    order[i] = (ScoiiKeyed){ scoii_sort_key (aside[i].begin), i };
  scoii_sort_keyed (order, n_aside);
  while (n_aside > 0)
    {
      const ScoiiVisit *next = &aside[order[n_aside - 1].value];

      if (n_kept && visits[n_kept - 1].begin > next->begin)
        next = &visits[--n_kept];
      else
        n_aside--;
      visits[n_kept + n_aside] = *next;
    }
}

void
scoii_figures_clear (ScoiiVisitFigures *figures)
{
  g_free (figures->lengths.data);
  g_free (figures->exits.data);
  g_free (figures->visitors.data);
  g_free (figures->clock.data);
  g_free (figures->stays.data);
  g_free (figures->ends.data);
  g_free (figures->seen.data);
}
