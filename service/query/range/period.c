#include "query/range/period.h"

/* What is needed until a lot is measured. */
typedef struct
{
  ScoiiPeriod *period;
  ScoiiVisits visits;
  ScoiiBatches batches;
  gboolean counts_too; /* the first task counts the fixes, while other hands begin to measure */
  ScoiiBatchReader readers[SCOII_MAX_HANDS];
} Gathering;

void
scoii_period_clear (ScoiiPeriod *period)
{
  scoii_schedule_clear (&period->schedule);
  scoii_counts_clear (&period->counts);
  g_free (period->measured);
}

ScoiiSource *
scoii_period_find_tallies (const ScoiiPeriod *period, guint32 bucket)
{
  const ScoiiRangeQuestion *question = period->question;
  const ScoiiEvery every = question->every;

  if (question->hours || question->passers_by || question->look_back || question->n_length_bounds
      || question->percentiles.n || question->exit_percentiles.n || question->by_label
      || question->compare || period->schedule.weekly
      || (every.unit == SCOII_EVERY_LENGTH && every.count != SCOII_DAY))
    return NULL;
  return scoii_tallies_find (period->lot.query,
                             scoii_schedule_get_window (&period->schedule, bucket, bucket + 1));
}

static void
run_task (ScoiiQuery *query, guint32 task, gpointer data)
{
  Gathering *gathering = data;
  ScoiiPeriod *period = gathering->period;
  ScoiiBatchReader *reader = &gathering->readers[query->hand];

  if (gathering->counts_too && task == 0)
    {
      scoii_counts_take (&period->counts);
      return;
    }
  reader->meter.query = query;
  reader->meter.question = period->question;
  reader->meter.visits = &gathering->visits;
  reader->meter.counts = &period->counts;
  reader->meter.table = period->measured;
  scoii_batch_read (reader, &gathering->batches, task - (guint32)gathering->counts_too);
}

static void
gather_partition (gpointer data)
{
  Gathering *gathering = data;
  ScoiiPeriod *period = gathering->period;
  ScoiiQuery *query = period->lot.query;
  const gboolean last = scoii_scan_is_last_partition (query->scan);

  if (!gathering->batches.stored)
    gathering->visits.leaves_stored
        = scoii_batches_weigh (&gathering->batches, &period->lot) && !period->question->look_back;
  scoii_visits_take (&gathering->visits);

  const guint32 n_batches = last ? scoii_batches_cut (&gathering->batches, &gathering->visits) : 0;
  if (period->question->figures & SCOII_FIGURE_OBJECTS)
    {
      gathering->counts_too = n_batches > 1 && !period->question->passers_by;
      if (!gathering->counts_too)
        scoii_counts_take (&period->counts);
    }
  if (!last || query->scan->error)
    return;
  scoii_visits_end (&gathering->visits);
  scoii_query_share (query, (guint32)gathering->counts_too + n_batches, run_task, gathering);
}

static void
copy_tallies (ScoiiPeriod *period, ScoiiSource *source)
{
  const ScoiiLot *lot = &period->lot;
  g_autofree ScoiiCellTally *tallies = g_new (ScoiiCellTally, lot->choice->n_places + 1);

  scoii_tallies_read (lot->query, source, scoii_lot_get_window (lot), lot->choice, tallies);
  for (guint32 i = 0; i < lot->choice->n_places; i++)
    {
      const ScoiiCellTally *tally = &tallies[i + 1];

      period->counts.counts[i] = (ScoiiCount){ tally->fixes, .objects = tally->objects };
      *scoii_measured_find (period->measured, period->question, lot, lot->start, i)
          = (ScoiiMeasured){ tally->visits,       tally->visitors,       tally->entries,
                             .peak = tally->peak, .dwell = tally->dwell, tally->busy,
                             tally->median_visit, tally->p95_visit };
    }
}

void
scoii_period_gather (ScoiiPeriod *period, guint32 start, guint32 end, ScoiiSource *tallied)
{
  const ScoiiRangeQuestion *question = period->question;
  ScoiiLot *lot = &period->lot;

  lot->start = start;
  lot->end = end;
  g_free (period->measured);
  period->measured
      = g_malloc0_n (scoii_lot_count_slots (lot) + 1, scoii_measured_get_size (question));
  period->counts.lot = lot;
  period->counts.passing = question->passers_by;
  period->counts.distance = question->passing_distance;
  scoii_counts_begin (&period->counts);
  if ((period->tallied = tallied != NULL))
    {
      copy_tallies (period, tallied);
      return;
    }

  Gathering gathering = { period, .visits = { lot, .look_back = question->look_back } };
  ScoiiWindow window = scoii_lot_get_window (lot);
  scoii_schedule_narrow (&period->schedule, start, end);
  scoii_visits_begin (&gathering.visits);
  window.from -= question->look_back;
  if (lot->split)
    scoii_split_forget (lot->split);
  if (lot->split && scoii_split_is_automatic (lot->split))
    scoii_query_each_partition (lot->query, window, gather_partition, &gathering);
  else
    scoii_query_each_partition_nameless (lot->query, lot->choice, window, gather_partition,
                                         &gathering);
  period->n_visits = gathering.batches.n_visits;
  for (guint hand = 0; hand < SCOII_MAX_HANDS; hand++)
    scoii_batch_reader_clear (&gathering.readers[hand]);
  scoii_batches_clear (&gathering.batches);
  scoii_visits_clear (&gathering.visits);
}

gboolean
scoii_period_is_empty (const ScoiiPeriod *period)
{
  return !period->tallied && !period->n_visits && !period->counts.any;
}

static void
measure_time (const ScoiiPeriod *period, ScoiiRangeRow *row, gint64 busy)
{
  const ScoiiQuery *query = period->lot.query;
  gsize n_parts;
  const ScoiiWindow *parts = scoii_schedule_get_open (&period->schedule, row->number, &n_parts);

  for (gsize i = 0; i < n_parts; i++)
    row->open += parts[i].to - parts[i].from;
  if (!row->dwell)
    return;
  row->occupancy = (double)row->dwell / (double)row->open;
  row->utilisation = (double)busy / (double)row->open;
  if (!(period->question->figures & SCOII_FIGURE_DENSITY))
    return;

  const double area = query->grouping
                          ? scoii_grouping_get_area (query->grouping, row->place, row->bucket.from)
                          : scoii_atlas_get_area (query->view->atlas, row->place, row->bucket.from);
  row->density = area > 0 ? row->occupancy / area : 0;
}

/* Leaves of the row only what may be shown under min_objects. */
static void
restrict_row (ScoiiPeriod *period, guint32 leavers)
{
  const ScoiiQuery *query = period->lot.query;
  const guint32 least = query->question->min_objects;
  ScoiiRangeRow *row = &period->row;

  if (MIN (row->objects, row->visitors) < least
      || (period->counts.passing && row->passers_by < least)
      || (period->question->look_back && row->returning < least)
      || (period->question->exit_percentiles.n && leavers < least))
    *row = (ScoiiRangeRow){ row->place, row->bucket,       row->number,
                            row->label, .open = row->open, .suppressed = TRUE };
  if (scoii_query_hides_window (query))
    {
      row->bucket = query->question->window;
      row->occupancy = row->density = row->utilisation = 0;
      row->open = 0;
    }
}

gboolean
scoii_period_fill_row (ScoiiPeriod *period, guint32 bucket, guint32 series, const char *label,
                       gboolean even_empty)
{
  const ScoiiRangeQuestion *question = period->question;
  const ScoiiLot *lot = &period->lot;
  const ScoiiCount *count = &period->counts.counts[scoii_lot_get_slot (lot, bucket, series)];
  ScoiiMeasured *measured = scoii_measured_find (period->measured, question, lot, bucket, series);
  ScoiiRangeRow *row = &period->row;

  if (!count->fixes && !measured->visits && !even_empty)
    return FALSE;
  *row = (ScoiiRangeRow){
    .place = lot->choice->places[series / lot->n_values],
    .bucket = scoii_schedule_get_window (&period->schedule, bucket, bucket + 1),
    .number = bucket,
    .label = label,
    .fixes = count->fixes,
    .objects = count->objects,
    .visits = measured->visits,
    .visitors = measured->visitors,
    .entries = measured->entries,
    .exits = measured->exits,
    .peak = measured->peak,
    .passers_by = question->passers_by ? count->near - measured->near_visitors : 0,
    .returning = measured->returning,
    .dwell = measured->dwell,
    .median_visit = measured->median_visit,
    .p95_visit = measured->p95_visit,
    .lengths = scoii_measured_get_histogram (measured, question),
    .percentiles = measured->percentiles,
    .exit_percentiles = measured->percentiles + question->percentiles.n,
  };
  if (question->passers_by && row->visitors)
    row->capture_rate = (double)row->visitors / (row->visitors + row->passers_by);
  measure_time (period, row, measured->busy);
  restrict_row (period, measured->leavers);
  return (row->fixes && period->shows_fixes) || row->visits;
}
