/* The buckets are taken some at a time, so that a page costs about what it shows. For each lot, the
 * fixes are counted and the visits gathered, sorted by place and begin. A cursor for each place
 * then moves through its visits from bucket to bucket, and keeps those that are under way. */
#include "query/questions/range.h"

#include "model/search.h"
#include "model/sort.h"
#include "query/scans/counts.h"
#include "query/scans/stops.h"

#define FIRST_SLOTS (1 << 15)
#define MOST_SLOTS (1 << 20)
#define SPLIT 3 /* a lot that is too large is cut in so many */
#define NO_VISIT G_MAXUINT32

typedef struct
{
  gint64 begin, end;
  guint32 object, rank;
  guint32 previous; /* the object's last visit to the place before this one */
} Visit;

/* A place's part of the sorted visits: those before @active are over, and those from @next on have
 * not begun. */
typedef struct
{
  guint32 active, next, end;
} PlaceVisits;

typedef struct
{
  ScoiiQuery *query;
  const ScoiiRangeQuestion *question;
  ScoiiChoice all, choice; /* the places that are asked for, and those of the lot under way */
  ScoiiSchedule schedule;
  ScoiiCounts counts;
  ScoiiRangeTotals *totals;

  ScoiiWindow window; /* of the visits */
  guint32 n_objects;
  SCOII_VECTOR (Visit) visits;
  gsize charged;
  ScoiiKeyed *order;    /* of the visits, by place and begin */
  PlaceVisits *cursors; /* by rank */
  guint64 *stamps;      /* by object: the last row that counted it */
  guint64 n_rows;
  SCOII_VECTOR (gint64) lengths, begins, ends;
  guint32 histogram[SCOII_MAX_LENGTH_BOUNDS + 1];
} Range;

static gboolean
count_entry (G_GNUC_UNUSED const ScoiiObject *object, const ScoiiStop *stop, gpointer data)
{
  Range *range = data;

  range->totals->entries += (guint)scoii_schedule_holds (&range->schedule, stop->begin);
  return TRUE;
}

static gboolean
add_visit (const ScoiiObject *object, const ScoiiStop *stop, gpointer data)
{
  Range *range = data;

  *scoii_vector_push (&range->visits) = (Visit){ stop->begin, stop->end, object->number,
                                                 range->choice.ranks[stop->cell], NO_VISIT };
  if (range->visits.n % 4096 == 0)
    scoii_scan_charge_up_to (range->query->scan, range->visits.n * 96, &range->charged);
  return TRUE;
}

static void
link_previous (Range *range)
{
  Visit *visits = range->visits.data;

  for (gsize i = 0; i < range->visits.n; i++)
    {
      Visit *visit = &visits[range->order[i].value];
      guint64 *latest = &range->stamps[visit->object];

      if (*latest && visits[*latest - 1].rank == visit->rank)
        visit->previous = (guint32)*latest - 1;
      *latest = range->order[i].value + 1;
    }
  for (gsize i = 0; i < range->visits.n; i++)
    range->stamps[visits[i].object] = 0;
}

static void
count_entries (gpointer data)
{
  Range *range = data;
  ScoiiQuery *query = range->query;

  scoii_stops_in (query, &range->all, query->window, query->settings.min_dwell, count_entry, range);
}

static void
gather_partition (gpointer data)
{
  Range *range = data;
  ScoiiQuery *query = range->query;

  scoii_counts_take (&range->counts);
  range->charged = query->partitioned ? 0 : range->charged;
  scoii_stops_in (query, &range->choice, range->window, query->settings.min_dwell, add_visit,
                  range);
  range->n_objects = scoii_scan_count_objects (query->scan);
}

/* Takes the counts and the visits of the buckets from @first to before @end. */
static void
gather (Range *range, guint32 first, guint32 end)
{
  ScoiiKeyed *order;
  gsize n;

  range->window = scoii_schedule_get_window (&range->schedule, first, end);
  range->window.from -= range->question->look_back;
  range->visits.n = 0;
  scoii_counts_begin (&range->counts, first, end);
  scoii_query_each_partition (range->query, range->window, gather_partition, range);
  n = range->visits.n = range->query->scan->error ? 0 : range->visits.n;

  /* A visit of no length goes before one that begins with it. */
  order = range->order = g_renew (ScoiiKeyed, range->order, n + 1);
  for (gsize i = 0; i < n; i++)
    {
      const Visit *visit = &range->visits.data[i];

      order[i] = (ScoiiKeyed){ scoii_sort_key (visit->begin * 2 + (visit->end > visit->begin)), i };
    }
  scoii_sort_keyed (order, n);
  for (gsize i = 0; i < n; i++)
    order[i].key = range->visits.data[order[i].value].rank;
  scoii_sort_keyed (order, n);
  for (guint32 rank = 1, at = 0; rank <= range->choice.n_places; rank++)
    {
      guint32 start = at;

      while (at < n && order[at].key == rank)
        at++;
      range->cursors[rank] = (PlaceVisits){ start, start, at };
    }

  g_free (range->stamps);
  range->stamps = g_new0 (guint64, range->n_objects + 1);
  if (range->question->look_back)
    link_previous (range);
}

/* Moves @cursor on to @bucket, keeping the visits that are under way in the order of their begins.
 */
static void
advance (Range *range, PlaceVisits *cursor, ScoiiWindow bucket)
{
  const Visit *visits = range->visits.data;
  ScoiiKeyed *order = range->order;
  guint32 kept;

  while (cursor->next < cursor->end && visits[order[cursor->next].value].begin < bucket.to)
    cursor->next++;
  kept = cursor->next;
  for (guint32 i = cursor->next; i-- > cursor->active;)
    if (visits[order[i].value].end > bucket.from || visits[order[i].value].begin >= bucket.from)
      order[--kept] = order[i];
  cursor->active = kept;
}

static gboolean
is_returning (const Range *range, const Visit *visit, gint64 time)
{
  ScoiiWindow before = { time - range->question->look_back, time };

  /* Those that are not over by @time may have been skipped for lying in closed hours. */
  while (visit->previous != NO_VISIT)
    {
      visit = &range->visits.data[visit->previous];
      if (visit->begin < time && visit->end <= time)
        return scoii_stop_overlaps (&(ScoiiStop){ .begin = visit->begin, .end = visit->end },
                                    before);
    }
  return FALSE;
}

/* Adds the visit's time in the open parts of the row's bucket. Returns: whether it overlaps one. */
static gboolean
add_time (Range *range, ScoiiRangeRow *row, const Visit *visit)
{
  const ScoiiStop stop = { .begin = visit->begin, .end = visit->end };
  gboolean overlaps = FALSE;

  for (const ScoiiPart *part
       = scoii_schedule_seek (&range->schedule, MAX (stop.begin, row->bucket.from));
       part->window.from < row->bucket.to && scoii_stop_overlaps (&stop, part->window); part++)
    {
      ScoiiWindow inside = scoii_window_cut (part->window, (ScoiiWindow){ stop.begin, stop.end });

      overlaps = TRUE;
      row->entries += stop.begin >= part->window.from;
      if (scoii_window_is_empty (inside))
        continue;
      row->dwell += inside.to - inside.from;
      *scoii_vector_push (&range->begins) = inside.from;
      *scoii_vector_push (&range->ends) = inside.to;
    }
  return overlaps;
}

static guint32
find_peak (Range *range)
{
  gsize peak = 0;

  scoii_sort_numbers (range->begins.data, range->begins.n);
  scoii_sort_numbers (range->ends.data, range->ends.n);
  for (gsize begun = 1, over = 0; begun <= range->begins.n; begun++)
    {
      while (range->ends.data[over] <= range->begins.data[begun - 1])
        over++;
      peak = MAX (peak, begun - over);
    }
  return (guint32)peak;
}

static void
measure_lengths (Range *range, ScoiiRangeRow *row)
{
  const ScoiiRangeQuestion *question = range->question;
  const gint64 *lengths = range->lengths.data;

  scoii_sort_numbers (range->lengths.data, row->visits);
  if (row->visits)
    {
      row->median_visit = scoii_percentile (lengths, row->visits, 50);
      row->p95_visit = scoii_percentile (lengths, row->visits, 95);
    }
  if (!question->n_length_bounds)
    return;
  row->lengths = memset (range->histogram, 0, sizeof range->histogram);
  for (gsize i = 0, bin = 0; i < row->visits; i++)
    {
      while (bin < question->n_length_bounds && lengths[i] >= question->length_bounds[bin])
        bin++;
      range->histogram[bin]++;
    }
}

static void
measure_occupancy (const Range *range, ScoiiRangeRow *row)
{
  const ScoiiQuery *query = range->query;
  double area = query->grouping
                    ? scoii_grouping_get_area (query->grouping, row->place, row->bucket.from)
                    : scoii_atlas_get_area (query->view->atlas, row->place, row->bucket.from);

  row->occupancy = (double)row->dwell / (double)row->open;
  row->density = area > 0 ? row->occupancy / area : 0;
}

static void
fill_row (Range *range, ScoiiRangeRow *row, const PlaceVisits *cursor, guint32 slot)
{
  const gboolean passing = range->counts.passing;

  range->n_rows++;
  range->lengths.n = range->begins.n = range->ends.n = 0;
  row->passers_by = passing ? range->counts.counts[slot].near : 0;
  for (guint32 i = cursor->active; i < cursor->next; i++)
    {
      const Visit *visit = &range->visits.data[range->order[i].value];

      if (!add_time (range, row, visit))
        continue;
      *scoii_vector_push (&range->lengths) = visit->end - visit->begin;
      if (range->stamps[visit->object] == range->n_rows)
        continue;
      range->stamps[visit->object] = range->n_rows;
      row->visitors++;
      row->returning += (guint32)is_returning (range, visit, row->bucket.from);
      row->passers_by -= passing && scoii_counts_has_near (&range->counts, slot, visit->object);
    }
  row->visits = (guint32)range->lengths.n;
  row->peak = find_peak (range);
  measure_lengths (range, row);
  for (const ScoiiPart *part = scoii_schedule_seek (&range->schedule, row->bucket.from);
       part->window.from < row->bucket.to; part++)
    row->open += part->window.to - part->window.from;
  if (row->dwell)
    measure_occupancy (range, row);
  if (passing && row->visitors)
    row->capture_rate = (double)row->visitors / (row->visitors + row->passers_by);
}

/* Leaves of @row only what may be shown under min_objects. Returns: whether to give it at all. */
static gboolean
restrict_row (const Range *range, ScoiiRangeRow *row)
{
  const ScoiiQuery *query = range->query;
  const guint32 least = query->question->min_objects;
  const gboolean open_ended = scoii_query_hides_window (query);

  if (MIN (row->objects, row->visitors) < least
      || (range->counts.passing && row->passers_by < least)
      || (range->question->look_back && row->returning < least))
    *row = (ScoiiRangeRow){ row->place, row->bucket, .open = row->open, .suppressed = TRUE };
  if (open_ended && range->question->every.unit == SCOII_EVERY_WINDOW)
    {
      row->bucket = query->question->window;
      row->occupancy = row->density = 0;
      row->open = 0;
    }
  /* Which rows there are must not depend on the objects either. */
  return !row->suppressed || (range->choice.named && !open_ended);
}

/* Returns: FALSE if a row was refused. */
static gboolean
give_bucket (Range *range, guint32 bucket, guint32 first_place, ScoiiRangeRowFunc visit,
             gpointer user_data)
{
  const ScoiiWindow window = scoii_schedule_get_window (&range->schedule, bucket, bucket + 1);

  for (guint32 rank = 1; rank <= range->choice.n_places; rank++)
    {
      const guint32 slot = scoii_counts_get_slot (&range->counts, bucket, rank);
      const ScoiiCount *count = &range->counts.counts[slot];
      PlaceVisits *cursor = &range->cursors[rank];
      ScoiiRangeRow row;

      advance (range, cursor, window);
      if (!(count->fixes || cursor->active < cursor->next || range->choice.named)
          || range->choice.places[rank - 1] < first_place)
        continue;
      row = (ScoiiRangeRow){
        range->choice.places[rank - 1],
        window,
        count->fixes,
        .objects = count->objects,
      };
      fill_row (range, &row, cursor, slot);
      if (!(row.fixes || row.visits || range->choice.named) || !restrict_row (range, &row)
          || visit (&row, user_data))
        {
          range->query->scan->stats.fixes_returned += row.fixes;
          continue;
        }
      scoii_put_signed (scoii_query_suspend (range->query), row.bucket.from);
      scoii_put_unsigned (range->query->next_page, range->totals->entries);
      scoii_query_put_place (range->query, row.place);
      return FALSE;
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

/* A lot is some buckets of all the places. If it does not fit in memory it gets fewer buckets, and
 * once it has only one, fewer places. */
static void
give_rows (Range *range, guint32 bucket, guint32 first_place, ScoiiRangeRowFunc visit,
           gpointer user_data)
{
  ScoiiQuery *query = range->query;
  const guint32 n_buckets = range->schedule.n_buckets, n_places = range->all.n_places;
  guint32 slots = FIRST_SLOTS, most_buckets = n_buckets, most_places = n_places, next_place = 0;
  /* Under min_objects the entries are not totalled: subtracting the rows that are shown would
   * reveal the hidden ones. */
  gboolean counted = query->resumed || query->question->min_objects, going = n_places > 0;

  while (going && bucket < n_buckets)
    {
      const guint32 end = MIN (n_buckets, bucket + CLAMP (slots / n_places, 1, most_buckets));

      choose_lot (range, next_place, most_places);
      gather (range, bucket, end);
      if ((end - bucket > 1 || range->choice.n_places > 1) && scoii_query_must_split (query))
        {
          most_places
              = end - bucket > 1 ? most_places : (range->choice.n_places + SPLIT - 1) / SPLIT;
          most_buckets = (end - bucket + SPLIT - 1) / SPLIT;
          continue;
        }

      const gboolean whole = end == n_buckets && most_places == n_places;
      if (!counted && !whole)
        scoii_query_each_partition (query, query->window, count_entries, range);
      for (gsize i = 0; !counted && whole && i < range->visits.n; i++)
        count_entry (NULL, &(ScoiiStop){ .begin = range->visits.data[i].begin }, range);
      counted = TRUE;

      going = !query->scan->error;
      for (guint32 at = bucket; going && at < end; at++)
        going = give_bucket (range, at, at == bucket ? first_place : 0, visit, user_data);
      if ((next_place += range->choice.n_places) < n_places)
        continue;
      bucket = end;
      first_place = next_place = 0;
      slots = MIN (slots * 2, MOST_SLOTS);
    }
}

static void
clear_range (Range *range)
{
  scoii_schedule_clear (&range->schedule);
  scoii_counts_clear (&range->counts);
  g_free (range->visits.data);
  g_free (range->order);
  g_free (range->stamps);
  g_free (range->lengths.data);
  g_free (range->begins.data);
  g_free (range->ends.data);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Range, clear_range)

/* Buckets that were counted from the site's first fix, or to its last, would tell the time of that
 * fix, if only by whether they pass the limit. */
static gboolean
check_bounds (const ScoiiQuery *query, const ScoiiRangeQuestion *question, GError **error)
{
  return !scoii_query_hides_window (query)
         || (question->every.unit == SCOII_EVERY_WINDOW && !question->hours)
         || scoii_fail (error, SCOII_ERROR_DENIED,
                        "window: this token may not see when the site's fixes begin and end, so "
                        "buckets and opening hours need both a begin and an end");
}

gboolean
scoii_query_range (ScoiiQuery *query, const ScoiiRangeQuestion *question, ScoiiRangeRowFunc visit,
                   gpointer user_data, ScoiiRangeTotals *totals, GError **error)
{
  g_auto (Range) range = { .query = query, .question = question, .totals = totals };

  g_assert (question->n_length_bounds <= SCOII_MAX_LENGTH_BOUNDS);
  if (!scoii_query_choose (query, question->places, &range.all, error)
      || !check_bounds (query, question, error)
      || !scoii_schedule_init (&range.schedule, query, question->every, question->hours, error))
    return FALSE;
  range.counts = (ScoiiCounts){
    query,
    &range.choice,
    &range.schedule,
    .passing = question->passers_by || question->passing_distance > 0,
    .distance = question->passing_distance,
  };
  range.cursors = scoii_scan_alloc (query->scan, (range.all.n_places + 1) * sizeof (PlaceVisits));
  *totals = (ScoiiRangeTotals){ .buckets
                                = scoii_query_hides_window (query) ? 0 : range.schedule.n_buckets };

  const gint64 first = scoii_get_time (&query->position);
  const guint32 bucket
      = !query->resumed
            ? 0
            : (guint32)SCOII_SEARCH (
                range.schedule.n_buckets, i,
                scoii_schedule_get_window (&range.schedule, 0, (guint32)i + 1).to <= first);
  totals->entries = scoii_get_unsigned (&query->position);

  const guint32 first_place = scoii_query_get_place (query);
  if (!scoii_query_check_position (query, error))
    return FALSE;
  give_rows (&range, bucket, first_place, visit, user_data);
  return scoii_scan_finish (query->scan, error);
}
