/* The buckets are taken a lot at a time, so that a page costs about what it shows. For each lot,
 * the fixes are counted, the visits gathered and measured, and then the rows given. A
 * comparison does the same for the previous window, in step. */
#include "query/questions/range.h"

#include "query/range/period.h"
#include "query/scans/stops.h"

#define FIRST_SLOTS (1 << 15)
#define SLOTS_SHARE 16        /* of the memory for work, that the figures of a lot may take */
#define FIRST_FIXES (4 << 20) /* of a first lot, before it is known how many visits they make */
#define LOT_VISITS (1 << 20)
#define SPLIT 3 /* a lot that is too large is cut in so many */

/* Where the rows go on from. */
typedef struct
{
  guint32 bucket, place, value;
} RowKey;

typedef struct
{
  ScoiiQuery *query;
  const ScoiiRangeQuestion *question; /* with the figures that those asked for depend on */
  ScoiiRangeRowFunc visit;
  gpointer user_data;
  ScoiiRangeTotals *totals;

  ScoiiChoice all, choice; /* the places that are asked for, and those of the lot under way */
  gboolean with_empty_rows;
  ScoiiSplit *split; /* or NULL */
  ScoiiTexts values;
  ScoiiPeriod periods[2];
  guint n_periods;

  ScoiiRangeRow refused;            /* the first row of the next page, if it has a place */
  guint64 entries;                  /* of the rows given */
  guint32 first_bucket, end_bucket; /* whose entries are being counted */
} Range;

static gboolean
count_entry (G_GNUC_UNUSED const ScoiiObject *object, const ScoiiStop *stop, gpointer data)
{
  Range *range = data;
  const ScoiiPart *part = scoii_schedule_seek (&range->periods->schedule, stop->begin);

  range->totals->entries += part->window.from <= stop->begin && part->bucket >= range->first_bucket;
  return TRUE;
}

static void
count_partition (gpointer data)
{
  Range *range = data;
  ScoiiQuery *query = range->query;
  const ScoiiWindow window = scoii_schedule_get_window (&range->periods->schedule,
                                                        range->first_bucket, range->end_bucket);

  scoii_stops_in (query, &range->all, window, query->settings.min_dwell, count_entry, range);
  scoii_nameless_stops_in (query, &range->all, window, query->settings.min_dwell, count_entry,
                           range);
}

/* Returns: the end of the lot that begins with @start, and has up to @most buckets. Sets *@tallied
 * if it is one bucket whose figures are stored. */
static guint32
find_lot (Range *range, guint32 start, guint32 most, ScoiiSource **tallied)
{
  const ScoiiPeriod *now = range->periods;
  guint32 end = start + 1;

  *tallied = scoii_period_find_tallies (now, start);
  while (!*tallied && end - start < most && end < now->schedule.n_buckets
         && !scoii_period_find_tallies (now, end))
    end++;
  return end;
}

/* Adds the entries of the buckets from @start on, which later pages will show. */
static void
count_entries (Range *range, guint32 start)
{
  ScoiiPeriod *now = range->periods;
  ScoiiQuery *query = range->query;
  ScoiiSource *tallied;

  range->choice = range->all;
  for (; start < now->schedule.n_buckets && !query->scan->error; start = range->end_bucket)
    {
      range->first_bucket = start;
      range->end_bucket = find_lot (range, start, G_MAXUINT32, &tallied);
      scoii_schedule_narrow (&now->schedule, start, range->end_bucket);
      if (tallied)
        scoii_period_gather (now, start, start + 1, tallied);
      for (guint32 i = 0; tallied && i < range->all.n_places; i++)
        range->totals->entries
            += scoii_measured_find (now->measured, now->question, &now->lot, start, i)->entries;
      if (!tallied)
        scoii_query_each_partition_nameless (
            query, &range->all,
            scoii_schedule_get_window (&now->schedule, start, range->end_bucket), count_partition,
            range);
    }
}

static void
suspend (Range *range, const ScoiiRangeRow *row)
{
  GByteArray *token = scoii_query_suspend (range->query);

  scoii_put_signed (token, range->periods->schedule.weekly ? row->number : row->bucket.from);
  scoii_put_unsigned (token, range->totals->entries);
  scoii_put_text (token, row->label);
  scoii_query_put_place (range->query, row->place);
}

static gboolean
resume (Range *range, RowKey *position, GError **error)
{
  ScoiiQuery *query = range->query;
  const ScoiiSchedule *schedule = &range->periods->schedule;
  const gint64 first = scoii_get_time (&query->position);

  if (query->resumed)
    position->bucket = (guint32)SCOII_SEARCH (
        schedule->n_buckets, i,
        schedule->weekly ? (gint64)i < first
                         : scoii_schedule_get_window (schedule, 0, (guint32)i + 1).to <= first);
  range->totals->entries = scoii_get_unsigned (&query->position);

  const char *label = scoii_get_text (&query->position);
  ScoiiReader place = query->position;

  position->place = scoii_query_get_place (query);
  /* A new plan may have removed the place, and the next one starts at its first value. */
  if (position->place <= query->n_places
      && g_str_equal (scoii_get_text (&place), scoii_query_describe (query, position->place).id))
    position->value
        = (guint32)SCOII_SEARCH (range->values.n, i, strcmp (range->values.items[i], label) < 0);
  return scoii_query_check_position (query, error);
}

/* Gives the lot's rows in the bucket of @from. Returns: FALSE if one was refused. */
static gboolean
give_bucket (Range *range, RowKey from)
{
  const ScoiiChoice *choice = &range->choice;
  const guint32 n_values = (guint32)range->values.n;
  const guint32 skipped
      = (guint32)SCOII_SEARCH (choice->n_places, i, choice->places[i] < from.place);
  const gboolean inside = skipped < choice->n_places && choice->places[skipped] == from.place;
  ScoiiRangeRow *row = &range->periods->row;

  for (guint32 series = skipped * n_values + (inside ? from.value : 0);
       series < choice->n_places * n_values; series++)
    {
      gboolean wanted = range->with_empty_rows;

      for (guint i = 0; i < range->n_periods; i++)
        wanted |= scoii_period_fill_row (&range->periods[i], from.bucket, series,
                                         range->values.items[series % n_values],
                                         range->with_empty_rows || range->n_periods > 1);
      if (!wanted)
        continue;
      row->previous = range->question->compare ? &range->periods[1].row : NULL;
      if (!range->visit (row, range->user_data))
        {
          range->refused = *row;
          return FALSE;
        }
      range->query->scan->stats.fixes_returned += row->fixes;
      range->entries += row->entries;
    }
  return scoii_scan_continues (range->query->scan);
}

/* Makes the lot the places from the index @first on, up to @most of them. */
static void
choose_lot (Range *range, guint32 first, guint32 most)
{
  range->choice = range->all;
  if (most >= range->all.n_places)
    return;
  scoii_query_choose_places (range->query, range->all.places + first,
                             MIN (most, range->all.n_places - first), &range->choice);
  range->choice.named = range->all.named;
}

/* Returns: how many buckets have about so many of the chosen cells' fixes as a first lot should. */
static guint32
guess_buckets (const Range *range)
{
  const ScoiiQuery *query = range->query;
  double n_fixes = 0;

  SCOII_EACH_SOURCE (query->scan, query->window, source)
    {
      const ScoiiWindow inside
          = scoii_window_cut (query->window, (ScoiiWindow){ source->first, source->last + 1 });

      if (source->segment)
        n_fixes += (double)source->segment->n_fixes * (double)(inside.to - inside.from)
                   / (double)(source->last + 1 - source->first);
    }
  n_fixes *= (double)range->all.n_cells / MAX (scoii_atlas_get_n_cells (query->view->atlas), 1);
  return (guint32)(range->periods->schedule.n_buckets / MAX (n_fixes / FIRST_FIXES, 1)) ?: 1;
}

static gboolean
is_empty (const Range *range)
{
  for (guint i = 0; i < range->n_periods; i++)
    if (!scoii_period_is_empty (&range->periods[i]))
      return FALSE;
  return !range->with_empty_rows;
}

/* A lot is some buckets of all the places: as many as keep its visits few. If it does not fit in
 * memory it gets fewer buckets, and once it has only one, fewer places.
 * Returns: the first bucket whose entries are not in the totals. */
static guint32
give_rows (Range *range, RowKey from)
{
  ScoiiQuery *query = range->query;
  ScoiiPeriod *now = range->periods;
  const guint32 n_buckets = now->schedule.n_buckets, n_places = range->all.n_places;
  const guint32 n_values = (guint32)range->values.n;
  const guint32 most_slots
      = (guint32)MIN (scoii_cache_get_work_limit (query->view->cache) / SLOTS_SHARE
                          / scoii_measured_get_size (range->question),
                      G_MAXINT32);
  guint32 most_buckets = n_buckets, most_places = MIN (n_places, MAX (most_slots / n_values, 1));
  /* Each lot of weekly buckets reads the whole window, and its visits may lie in a file. */
  guint32 buckets = now->schedule.weekly ? n_buckets : guess_buckets (range);
  guint32 slots = MIN (FIRST_SLOTS, most_slots), next_place = 0;

  while (n_places > 0 && from.bucket < n_buckets && !query->scan->error)
    {
      const guint32 start = from.bucket;
      ScoiiSource *tallied;
      const guint32 end = find_lot (
          range, start,
          most_places < n_places ? 1
                                 : MIN (slots / n_values / n_places, MIN (buckets, most_buckets)),
          &tallied);

      choose_lot (range, next_place, most_places);
      for (guint i = 0; i < range->n_periods && !query->scan->error; i++)
        scoii_period_gather (&range->periods[i], start, end, tallied);
      if ((end - start > 1 || range->choice.n_places > 1) && scoii_query_must_split (query))
        {
          most_places
              = end - start > 1 ? most_places : (range->choice.n_places + SPLIT - 1) / SPLIT;
          most_buckets = (end - start + SPLIT - 1) / SPLIT;
          continue;
        }
      for (guint32 at = start; at < end && !query->scan->error && !is_empty (range); at++)
        {
          if (!give_bucket (range, at == start ? from : (RowKey){ .bucket = at }))
            return at;
          if (next_place + range->choice.n_places == n_places && !query->resumed)
            range->totals->entries = range->entries;
        }
      if ((next_place += range->choice.n_places) < n_places)
        continue;
      from = (RowKey){ .bucket = end };
      next_place = 0;
      if (!query->resumed)
        range->totals->entries = range->entries;
      if (tallied)
        continue;
      slots = MIN (slots * 2, most_slots);
      if (!now->schedule.weekly)
        buckets = (guint32)CLAMP ((gsize)(end - start) * LOT_VISITS / (now->n_visits + 1), 1,
                                  8 * (gsize)(end - start));
    }
  return n_buckets;
}

static void
clear_range (Range *range)
{
  for (guint i = 0; i < range->n_periods; i++)
    scoii_period_clear (&range->periods[i]);
  g_clear_pointer (&range->split, scoii_split_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Range, clear_range)

static gboolean
check_question (const ScoiiQuery *query, const ScoiiRangeQuestion *question, GError **error)
{
  g_assert (question->n_length_bounds <= SCOII_MAX_LENGTH_BOUNDS);
  g_assert (MAX (question->percentiles.n, question->exit_percentiles.n) <= SCOII_MAX_PERCENTILES);
  if (question->look_back && scoii_calendar_count_in_week (question->every.unit))
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "look_back: an hour or day of the week has no one begin to look back from");
  if (question->compare && query->question->window.from == SCOII_TIME_MIN)
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "compare_previous: the window needs a begin, or nothing comes before it");
  /* Buckets that were counted from the site's first fix, or to its last, would tell the time of
   * that fix, if only by whether they pass the limit. */
  return !scoii_query_hides_window (query)
         || (question->every.unit == SCOII_EVERY_WINDOW && !question->hours && !question->compare)
         || scoii_fail (error, SCOII_ERROR_DENIED,
                        "window: this token may not see when the site's fixes begin and end, so "
                        "buckets, opening hours and comparisons need both a begin and an end");
}

static gboolean
init_period (Range *range, ScoiiPeriod *period, guint asked, GError **error)
{
  const ScoiiRangeQuestion *question = range->question;

  *period = (ScoiiPeriod){
    question,
    (asked & (SCOII_FIGURE_FIXES | SCOII_FIGURE_OBJECTS)) != 0,
    .lot = { range->query, &range->choice, &period->schedule, range->split,
             .n_values = (guint32)range->values.n },
  };
  return (period == range->periods ? scoii_schedule_init : scoii_schedule_init_previous) (
      &period->schedule, range->query, question->every, question->hours, error);
}

/* Has stillness judged over both windows, since a device may have lain still in only the first. */
static void
widen_labels (ScoiiQuery *query, ScoiiEvery every)
{
  GTimeZone *zone = query->snapshot->state->config->time_zone;
  ScoiiWindow *both = scoii_scan_alloc (query->scan, sizeof *both);

  *both = query->window;
  both->from = scoii_calendar_move_back (
      zone, both->from,
      scoii_calendar_measure (zone, *both, every.unit,
                              query->question->window.to == SCOII_TIME_MAX));
  query->labeller.window = both;
}

static ScoiiRangeQuestion
add_needed_figures (const ScoiiQuery *query, ScoiiRangeQuestion question)
{
  const gboolean compares_objects = question.passers_by || query->question->min_objects;

  if (compares_objects || question.figures & SCOII_FIGURE_FIXES)
    question.figures |= SCOII_FIGURE_OBJECTS;
  if (compares_objects || question.look_back)
    question.figures |= SCOII_FIGURE_VISITORS;
  return question;
}

gboolean
scoii_query_range (ScoiiQuery *query, const ScoiiRangeQuestion *question, ScoiiRangeRowFunc visit,
                   gpointer user_data, ScoiiRangeTotals *totals, GError **error)
{
  static const char *const no_label[] = { "" };
  const ScoiiRangeQuestion needed = add_needed_figures (query, *question);
  g_auto (Range) range = {
    query,
    &needed,
    visit,
    user_data,
    totals,
    /* Under min_objects, which rows there are must not depend on the objects either. */
    .with_empty_rows
    = question->places.n && !question->by_label && !scoii_query_hides_window (query),
    .n_periods = question->compare ? 2 : 1,
  };
  RowKey position = { 0 };

  if (!scoii_query_choose (query, question->places, &range.all, error)
      || !check_question (query, question, error))
    return FALSE;
  if (question->compare && !scoii_window_is_empty (query->window))
    widen_labels (query, question->every);
  if (question->by_label
      && !(range.split = scoii_split_new (query, question->by_label, query->window, error)))
    return FALSE;
  range.values = range.split ? scoii_split_get_values (range.split) : (ScoiiTexts){ no_label, 1 };
  if (range.split)
    query->classes = scoii_split_get_classes (range.split);
  query->parting = 1;
  for (guint i = 0; i < range.n_periods; i++)
    if (!init_period (&range, &range.periods[i], question->figures, error))
      return FALSE;
  *totals = (ScoiiRangeTotals){
    .buckets = scoii_query_hides_window (query) ? 0 : range.periods->schedule.n_buckets,
  };
  if (!resume (&range, &position, error))
    return FALSE;

  /* Under min_objects the entries are not totalled: subtracting the rows that are shown would
   * reveal the hidden ones. */
  const guint32 uncounted = give_rows (&range, position);
  if (query->question->min_objects || !(question->figures & SCOII_FIGURE_MEAN_ENTRIES))
    totals->entries = 0;
  else if (!query->resumed)
    count_entries (&range, uncounted);
  if (range.refused.place)
    suspend (&range, &range.refused);
  return scoii_scan_finish (query->scan, error);
}
