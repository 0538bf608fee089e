#include "query/range/meter.h"

#include "model/sort.h"

/* Of the memory for work, that the lengths in all meters may take. More go to a sorter. */
#define LENGTHS_SHARE 3
#define FEW_RANKS 4 /* are found sooner one by one than by sorting */
#define MANY_VISITS 4096

enum
{
  VISITS,
  EXITS,
  N_LISTS
};

/* Goes through the lengths of a slot's visits or exits: all at once, or some at a time in order. */
typedef struct
{
  const ScoiiMeter *meter;
  ScoiiMeasured *measured;
  gsize n_all, n_passed;
  gboolean sorted;
  gsize selected; /* unless they are sorted: none before this rank is greater than one from it on */
} Ranking;

static void
pick (Ranking *ranking, const gint64 *lengths, gsize n, guint32 thousandths, gint64 *found)
{
  const gsize at = scoii_percentiles_find (ranking->n_all, thousandths) - ranking->n_passed;
  const gsize start = at >= ranking->selected ? ranking->selected : 0;

  if (at >= n)
    return;
  *found = ranking->sorted ? lengths[at]
                           : scoii_select_number ((gint64 *)lengths + start, n - start, at - start);
  ranking->selected = at;
}

static void
count_by_length (const ScoiiRangeQuestion *question, const gint64 *lengths, gsize n,
                 guint32 *histogram)
{
  const gint64 *bounds = question->length_bounds;

  for (gsize i = 0; i < n; i++)
    {
      const gint64 *low = bounds;

      /* Which way it goes cannot be predicted, so this search does not branch. */
      for (gsize left = question->n_length_bounds; left > 1; left -= left / 2)
        low += low[left / 2] <= lengths[i] ? left / 2 : 0;
      histogram[low - bounds + (*low <= lengths[i])]++;
    }
}

static void
rank_visits (gconstpointer lengths, gsize n, gpointer data)
{
  Ranking *ranking = data;
  const ScoiiRangeQuestion *question = ranking->meter->question;
  ScoiiMeasured *measured = ranking->measured;

  if (question->n_length_bounds)
    count_by_length (question, lengths, n, scoii_measured_get_histogram (measured, question));
  if (question->figures & SCOII_FIGURE_MEDIAN)
    pick (ranking, lengths, n, 50000, &measured->median_visit);
  for (gsize i = 0; i < question->percentiles.n; i++)
    pick (ranking, lengths, n, question->percentiles.items[i], &measured->percentiles[i]);
  if (question->figures & SCOII_FIGURE_P95)
    pick (ranking, lengths, n, 95000, &measured->p95_visit);
  ranking->n_passed += n;
}

static void
rank_exits (gconstpointer lengths, gsize n, gpointer data)
{
  Ranking *ranking = data;
  const ScoiiRangeQuestion *question = ranking->meter->question;

  for (gsize i = 0; i < question->exit_percentiles.n; i++)
    pick (ranking, lengths, n, question->exit_percentiles.items[i],
          &ranking->measured->percentiles[question->percentiles.n + i]);
  ranking->n_passed += n;
}

static void
hand_over_lengths (ScoiiMeter *meter)
{
  ScoiiVisitFigures *figures = &meter->figures;

  if (!meter->lengths.lists)
    {
      meter->lengths = (ScoiiSorter){ meter->query, .size = sizeof (gint64) };
      scoii_sorter_begin (&meter->lengths, N_LISTS);
    }
  for (gsize i = 0; i < figures->lengths.n; i++)
    *(gint64 *)scoii_sorter_push (&meter->lengths, VISITS) = figures->lengths.data[i];
  for (gsize i = 0; i < figures->exits.n; i++)
    *(gint64 *)scoii_sorter_push (&meter->lengths, EXITS) = figures->exits.data[i];
  figures->lengths.n = figures->exits.n = 0;
}

static void
measure_lengths (ScoiiMeter *meter, ScoiiMeasured *measured)
{
  const ScoiiRangeQuestion *question = meter->question;
  ScoiiVisitFigures *figures = &meter->figures;
  Ranking visits = { meter, measured, figures->n_visits, .sorted = TRUE };
  Ranking exits = { meter, measured, figures->n_exits, .sorted = TRUE };

  if (meter->lengths.lists)
    {
      hand_over_lengths (meter);
      scoii_sorters_read (meter->query->scan, &meter->lengths, 1, VISITS, rank_visits, &visits);
      scoii_sorters_read (meter->query->scan, &meter->lengths, 1, EXITS, rank_exits, &exits);
      scoii_sorter_clear (&meter->lengths);
      return;
    }
  if ((visits.sorted = question->percentiles.n > FEW_RANKS))
    scoii_sort_numbers (figures->lengths.data, figures->lengths.n);
  if ((exits.sorted = question->exit_percentiles.n > FEW_RANKS))
    scoii_sort_numbers (figures->exits.data, figures->exits.n);
  rank_visits (figures->lengths.data, figures->lengths.n, &visits);
  rank_exits (figures->exits.data, figures->exits.n, &exits);
}

static ScoiiWindow
get_bucket (const ScoiiMeter *meter)
{
  return scoii_schedule_get_window (meter->visits->lot->schedule, meter->bucket, meter->bucket + 1);
}

static void
measure_visitors (const ScoiiMeter *meter, ScoiiMeasured *measured)
{
  const ScoiiLot *lot = meter->visits->lot;
  const guint32 *visitors = meter->figures.visitors.data;
  const guint32 slot = scoii_lot_get_slot (lot, meter->bucket, meter->series);

  for (guint32 i = 0; meter->question->look_back && i < measured->visitors; i++)
    measured->returning += (guint32)scoii_visits_came_before (
        meter->visits, meter->series / lot->n_values + 1, visitors[i], get_bucket (meter).from);
  for (guint32 i = 0; meter->question->passers_by && i < measured->visitors; i++)
    measured->near_visitors += (guint32)scoii_counts_has_near (meter->counts, slot, visitors[i]);
}

static void
close_bucket (ScoiiMeter *meter)
{
  const ScoiiVisitFigures *figures = &meter->figures;
  ScoiiMeasured *measured = scoii_measured_find (meter->table, meter->question, meter->visits->lot,
                                                 meter->bucket, meter->series);

  *measured = (ScoiiMeasured){
    figures->n_visits,       (guint32)figures->visitors.n,
    figures->entries,        figures->n_exits,
    figures->peak,           figures->leavers,
    .dwell = figures->dwell, .busy = figures->busy,
  };
  measure_lengths (meter, measured);
  measure_visitors (meter, measured);
  meter->begun = FALSE;
  meter->bucket++;
}

/* Adds @visits to the figures, and to the carried ones those that outlast the bucket. */
static void
take (ScoiiMeter *meter, const ScoiiVisit *visits, gsize n)
{
  scoii_figures_add (&meter->figures, visits, n);
  if (meter->bucket + 1 == meter->end_bucket)
    return;

  const gint64 end = get_bucket (meter).to;
  ScoiiVisit *out = scoii_vector_reserve (&meter->carried, n);
  for (gsize i = 0; i < n; i++)
    if (visits[i].end > end)
      *out++ = visits[i];
  meter->carried.n = (gsize)(out - meter->carried.data);
}

static void
open_bucket (ScoiiMeter *meter)
{
  const ScoiiRangeQuestion *question = meter->question;
  const gsize n_carried = meter->carried.n;
  gsize n_parts;
  const ScoiiWindow *parts
      = scoii_schedule_get_open (meter->visits->lot->schedule, meter->bucket, &n_parts);

  scoii_figures_begin (&meter->figures, parts, n_parts,
                       (question->figures & SCOII_FIGURE_VISITORS ? SCOII_COSTLY_VISITORS : 0)
                           | (question->figures & SCOII_FIGURE_PEAK ? SCOII_COSTLY_PEAK : 0)
                           | (question->exit_percentiles.n ? SCOII_COSTLY_EXITS : 0));
  meter->begun = TRUE;
  meter->carried.n = 0;
  if (n_carried)
    take (meter, meter->carried.data, n_carried);
}

void
scoii_meter_begin (ScoiiMeter *meter, guint32 list)
{
  const ScoiiLot *lot = meter->visits->lot;
  const guint32 n_lists = scoii_lot_count_series_lists (lot);

  meter->series = list / n_lists;
  meter->bucket = lot->start + list % n_lists;
  meter->end_bucket = lot->schedule->weekly ? meter->bucket + 1 : lot->end;
  meter->carried.n = 0;
}

static void
watch_memory (ScoiiMeter *meter)
{
  ScoiiScan *scan = meter->query->scan;

  if ((meter->figures.lengths.n + meter->figures.exits.n) * sizeof (gint64)
      > scoii_cache_get_work_limit (scan->view->cache) / LENGTHS_SHARE / scoii_count_hands ())
    hand_over_lengths (meter);
  scoii_scan_charge_up_to (scan, scoii_figures_get_bytes (&meter->figures), &meter->charged);
}

void
scoii_meter_add (ScoiiMeter *meter, const ScoiiVisit *visits, gsize n_visits)
{
  const ScoiiSchedule *schedule = meter->visits->lot->schedule;

  while (n_visits > 0)
    {
      if (!meter->begun && !meter->carried.n)
        meter->bucket += (guint32)SCOII_SEARCH (
            meter->end_bucket - meter->bucket - 1, i,
            scoii_schedule_get_window (schedule, 0, meter->bucket + (guint32)i + 1).to
                <= visits->begin);
      if (!meter->begun)
        open_bucket (meter);

      const gint64 end = meter->bucket + 1 < meter->end_bucket ? get_bucket (meter).to : G_MAXINT64;
      const gsize n = visits[n_visits - 1].begin < end
                          ? n_visits
                          : SCOII_SEARCH (n_visits, i, visits[i].begin < end);

      take (meter, visits, n);
      if (meter->figures.n_visits > MANY_VISITS)
        watch_memory (meter);
      visits += n;
      if ((n_visits -= n) > 0)
        close_bucket (meter);
    }
}

void
scoii_meter_end (ScoiiMeter *meter)
{
  if (meter->begun)
    close_bucket (meter);
  while (meter->carried.n && meter->bucket < meter->end_bucket)
    {
      open_bucket (meter);
      close_bucket (meter);
    }
}

void
scoii_meter_clear (ScoiiMeter *meter)
{
  scoii_figures_clear (&meter->figures);
  scoii_sorter_clear (&meter->lengths);
  g_free (meter->carried.data);
}
