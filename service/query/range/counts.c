/* A segment stores sightings: how many fixes an object has in a cell over a short span. That count
 * is used as it is if the span lies within the open hours of one bucket, it has one label, and none
 * of its fixes can be a repeat or filtered out. The other sightings are set aside, and their fixes
 * are read and counted. */
#include "query/range/counts.h"

#include "model/sort.h"
#include "query/scans/area.h"
#include "query/scans/sightings.h"

#define READ_THROUGH 600000 /* a gap this short costs less to decode than to seek over */
#define BITS_AN_OBJECT 8192 /* about what it takes in a hash table, if it is in thirty slots */

typedef SCOII_VECTOR (ScoiiSpan) Sightings;

typedef struct
{
  ScoiiCounts *counts;
  ScoiiWindow window;
  Sightings unsettled; /* with the scan's object numbers */
  gsize charged;

  /* Nameless objects are dealt with a source at a time, by its own numbers. Most are in no other.
   */
  ScoiiSource *source;
  Sightings nameless;
  /* Most are in one bucket, too. So one table has the series that each is in during its first. */
  guint32 *first_buckets; /* plus one */
  ScoiiPairs own, own_later;
  guint32 n_pieces; /* of the census */

  /* Used while the sightings that were set aside for one object are counted. */
  const ScoiiObject *object;
  const ScoiiSpan *spans;
  const ScoiiKeyed *next, *end;
  gint64 *until; /* by cell, with SCOII_ANY_CELL at SCOII_OUTSIDE: the end of those begun */

  guint32 cell; /* whose surroundings are being searched */
} Counting;

gboolean
scoii_counts_has_near (const ScoiiCounts *counts, guint32 slot, guint32 object)
{
  return scoii_pairs_has (counts->distance > 0 ? &counts->near : &counts->inside, slot, object);
}

/* Whether those in a place are also those near it, who must be known until its row is made. */
static inline gboolean
keeps_inside (const ScoiiCounts *counts)
{
  return counts->passing && counts->distance <= 0;
}

static inline gboolean
add_own (Counting *counting, guint32 bucket, guint32 series, guint32 number)
{
  guint32 *first = &counting->first_buckets[number];

  *first = *first ? *first : bucket + 1;
  return *first == bucket + 1
             ? scoii_pairs_add (&counting->own, series, number)
             : scoii_pairs_add (&counting->own_later,
                                scoii_lot_get_slot (counting->counts->lot, bucket, series), number);
}

static inline void
add_fixes (Counting *counting, guint32 bucket, guint32 series, const ScoiiObject *object,
           guint32 n_fixes)
{
  ScoiiCounts *counts = counting->counts;
  const guint32 slot = scoii_lot_get_slot (counts->lot, bucket, series);
  gboolean added;

  if (keeps_inside (counts))
    added = *object->name && scoii_pairs_add (&counts->inside, slot, object->identity);
  else if (object->shared)
    added = scoii_pairs_add (&counts->shared, slot, object->identity - counting->n_pieces);
  else if (!object->nameless)
    added = *object->name
            && scoii_pairs_add (&counts->inside, slot, object->number - counts->first_object);
  else
    added = add_own (counting, bucket, series, object->home.number);
  counts->counts[slot].fixes += n_fixes;
  counts->counts[slot].objects += (guint32)added;
  counts->counts[slot].near += counts->distance > 0 ? 0 : (guint32)added;
}

/* A table of bits would be mostly empty if the objects are in few slots each. */
static void
init_pairs (const Counting *counting, ScoiiPairs *pairs, gsize n_slots, gsize n_objects)
{
  const gsize most = scoii_cache_get_work_limit (counting->counts->lot->query->view->cache);

  if (n_slots <= BITS_AN_OBJECT && n_slots * n_objects / 8 < most)
    scoii_pairs_init_by_slot (pairs, n_slots, n_objects);
  else
    scoii_pairs_init (pairs, G_MAXSIZE);
}

/* Sorting what is set aside takes as much again. */
static gboolean
charge (Counting *counting)
{
  const ScoiiCounts *counts = counting->counts;

  return scoii_scan_charge_up_to (
      counts->lot->query->scan,
      scoii_pairs_get_bytes (&counts->inside) + scoii_pairs_get_bytes (&counts->near)
          + scoii_pairs_get_bytes (&counting->own) + scoii_pairs_get_bytes (&counting->own_later)
          + scoii_pairs_get_bytes (&counts->shared)
          + 2
                * (scoii_vector_bytes (&counting->unsettled)
                   + scoii_vector_bytes (&counting->nameless)),
      &counting->charged);
}

static gboolean
take_fixes (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  Counting *counting = data;
  ScoiiCounts *counts = counting->counts;
  const ScoiiPart *part = scoii_schedule_seek (counts->lot->schedule, fixes->time);
  gint64 *until = counting->until;
  guint32 previous = G_MAXUINT32;

  for (const ScoiiFix *fix = fixes; fix < fixes + n_fixes; fix++)
    {
      const guint32 rank = counts->lot->choice->cell_ranks[fix->cell];

      if (!rank)
        continue;
      for (; counting->next < counting->end; counting->next++)
        {
          const ScoiiSpan *span = &counting->spans[counting->next->value];

          if (span->first > fix->time)
            break;
          until[span->cell] = MAX (until[span->cell], span->last - SCOII_TIME_MIN);
        }
      if (fix->time >= part->window.to)
        part = scoii_schedule_seek (counts->lot->schedule, fix->time);
      if (fix->time - SCOII_TIME_MIN > MAX (until[fix->cell], until[SCOII_OUTSIDE])
          || fix->time < part->window.from)
        continue;

      const guint32 series
          = scoii_lot_get_series (counts->lot, rank, counting->object, fix->time, NULL);
      const guint32 slot = scoii_lot_get_slot (counts->lot, part->bucket, series);
      if (slot == previous)
        counts->counts[slot].fixes++;
      else
        add_fixes (counting, part->bucket, series, counting->object, 1);
      previous = slot;
    }
  return charge (counting);
}

/* Counts each fix that one of an object's sightings spans, once, however many do. */
static void
settle_object (Counting *counting, const ScoiiKeyed *items, const ScoiiKeyed *end)
{
  ScoiiScan *scan = counting->counts->lot->query->scan;
  const ScoiiSpan *spans = counting->spans;
  const guint32 number = spans[items->value].object;

  counting->object = spans == counting->nameless.data
                         ? scoii_scan_get_member (scan, counting->source, number)->object
                         : scoii_scan_get_numbered (scan, number);
  counting->next = items;
  counting->end = end;
  for (const ScoiiKeyed *item = items; item < end;)
    {
      ScoiiWindow window = { spans[item->value].first, spans[item->value].first };

      for (; item < end && spans[item->value].first <= window.to + READ_THROUGH; item++)
        window.to = MAX (window.to, spans[item->value].last + 1);
      scoii_object_read (scan, counting->object, window, FALSE, take_fixes, counting);
    }
  for (const ScoiiKeyed *item = items; item < end; item++)
    counting->until[spans[item->value].cell] = 0;
}

static void
settle (Counting *counting, Sightings *sightings)
{
  const ScoiiQuery *query = counting->counts->lot->query;
  const gsize n = sightings->n;

  if (!n)
    return;

  g_autofree ScoiiKeyed *items = g_new (ScoiiKeyed, n);
  g_autofree gint64 *until = g_new0 (gint64, scoii_atlas_get_n_cells (query->view->atlas) + 1);
  for (gsize i = 0; i < n; i++)
    items[i] = (ScoiiKeyed){ scoii_sort_key (sightings->data[i].first), i };
  scoii_sort_keyed (items, n);
  for (gsize i = 0; i < n; i++)
    items[i].key = sightings->data[items[i].value].object;
  scoii_sort_keyed (items, n);

  counting->spans = sightings->data;
  counting->until = until;
  for (gsize start = 0, end = 0; start < n && !query->scan->error; start = end)
    {
      while (end < n && items[end].key == items[start].key)
        end++;
      settle_object (counting, items + start, items + end);
    }
  sightings->n = 0;
}

static void
turn_to (Counting *counting, ScoiiSource *source)
{
  const ScoiiLot *lot = counting->counts->lot;

  settle (counting, &counting->nameless);
  scoii_pairs_clear (&counting->own);
  scoii_pairs_clear (&counting->own_later);
  g_clear_pointer (&counting->first_buckets, g_free);
  if (!(counting->source = source) || !source->census || !lot->query->scan->takes_nameless)
    return;
  counting->first_buckets = g_new0 (guint32, source->n_objects);
  init_pairs (counting, &counting->own, scoii_lot_get_slot (lot, lot->start + 1, 0),
              source->n_objects);
  scoii_pairs_init (&counting->own_later, G_MAXSIZE);
}

static void
take_sightings (ScoiiSource *source, const ScoiiSpan *rows, gsize n_rows, gpointer data)
{
  Counting *counting = data;
  ScoiiCounts *counts = counting->counts;
  const ScoiiLot *lot = counts->lot;
  const ScoiiWindow window = counting->window;
  const ScoiiPart *part = lot->schedule->parts.data;

  counts->any = TRUE;
  if (source != counting->source)
    turn_to (counting, source);
  for (const ScoiiSpan *row = rows; row < rows + n_rows; row++)
    {
      ScoiiMember *member;
      guint32 series = 0;
      gint64 until = SCOII_TIME_MIN;

      if (!scoii_window_meets (window, row->first, row->last))
        continue;
      if (!scoii_window_holds (part->window, row->first))
        part = scoii_schedule_seek (lot->schedule, row->first);
      if (part->window.from > row->last
          || !(member = scoii_scan_get_member (lot->query->scan, source, row->object)))
        continue;

      const ScoiiObject *object = member->object;
      if (row->cell != SCOII_ANY_CELL)
        series = scoii_lot_get_series (lot, lot->choice->cell_ranks[row->cell], object, row->first,
                                       &until);
      if (row->first < MAX (part->window.from, window.from)
          || row->last >= MIN (part->window.to, until)
          || !(object->nameless || scoii_member_is_plain (member, row->first, row->last)))
        {
          Sightings *aside = object->nameless ? &counting->nameless : &counting->unsettled;

          *scoii_vector_push (aside)
              = (ScoiiSpan){ MAX (row->first, window.from), MIN (row->last, window.to - 1),
                             row->cell == SCOII_ANY_CELL ? SCOII_OUTSIDE : row->cell,
                             object->nameless ? row->object : object->number, 0 };
          continue;
        }
      add_fixes (counting, part->bucket, series, object, row->count);
    }
  charge (counting);
}

static void
take_near (ScoiiObject *object, const ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  Counting *counting = data;
  ScoiiCounts *counts = counting->counts;
  const ScoiiLocator *locator = scoii_scan_get_locator (counts->lot->query->scan);

  for (const ScoiiFix *fix = fixes; *object->name && fix < fixes + n_fixes; fix++)
    {
      const ScoiiPart *part = scoii_schedule_seek (counts->lot->schedule, fix->time);
      const guint32 series = scoii_lot_get_series (
          counts->lot, counts->lot->choice->cell_ranks[counting->cell], object, fix->time, NULL);
      const guint32 slot = scoii_lot_get_slot (counts->lot, part->bucket, series);

      if (fix->time >= part->window.from && !scoii_counts_has_near (counts, slot, object->identity)
          && scoii_locator_is_near (locator, fix, counting->cell, counts->distance))
        counts->counts[slot].near
            += (guint32)scoii_pairs_add (&counts->near, slot, object->identity);
    }
  charge (counting);
}

static void
search_surroundings (Counting *counting)
{
  const ScoiiCounts *counts = counting->counts;
  const ScoiiAtlas *atlas = counts->lot->query->view->atlas;
  ScoiiAreaVisitor visitor = { .with = SCOII_WITH_ALL, .take = take_near, .user_data = counting };
  gsize n_versions;

  scoii_atlas_get_versions (atlas, &n_versions);
  for (guint32 i = 0; i < counts->lot->choice->n_cells; i++)
    {
      const ScoiiCell *cell
          = scoii_atlas_get_cell (atlas, counting->cell = counts->lot->choice->cells[i]);
      ScoiiArea area = {
        .window = counting->window,
        .box = scoii_geo_grow (scoii_atlas_get_coordinates (atlas),
                               scoii_atlas_get_box (atlas, counting->cell), counts->distance),
        .floor = n_versions == 1 && !cell->floors[1] ? cell->floors[0] : NULL,
      };

      scoii_area_visit (counts->lot->query->scan, &area, &visitor);
    }
}

void
scoii_counts_begin (ScoiiCounts *counts)
{
  const gsize n_slots = scoii_lot_count_slots (counts->lot) + 1;

  scoii_counts_clear (counts);
  counts->any = FALSE;
  counts->counts = g_new0 (ScoiiCount, n_slots);
  if (!counts->passing)
    return;
  scoii_pairs_init (&counts->inside, counts->lot->query->partitioned ? G_MAXSIZE : n_slots);
  scoii_pairs_init (&counts->near, counts->lot->query->partitioned ? G_MAXSIZE : n_slots);
}

void
scoii_counts_take (ScoiiCounts *counts)
{
  ScoiiScan *scan = counts->lot->query->scan;
  Counting counting = {
    .counts = counts,
    .window = scoii_lot_get_window (counts->lot),
  };

  /* No object of an earlier partition comes again. */
  if (!keeps_inside (counts))
    {
      counts->first_object = scoii_scan_get_first_named (scan);
      scoii_pairs_clear (&counts->inside);
      scoii_pairs_init (&counts->inside, scoii_lot_count_slots (counts->lot));
    }
  if (scan->census)
    counting.n_pieces = scan->census->n_pieces;
  if (scan->census && scan->takes_nameless)
    init_pairs (&counting, &counts->shared, scoii_lot_count_slots (counts->lot),
                scan->census->n_shared);
  scoii_each_sighting (scan, counts->lot->choice, counting.window, take_sightings, &counting);
  turn_to (&counting, NULL);
  settle (&counting, &counting.unsettled);
  if (counts->distance > 0)
    search_surroundings (&counting);
  g_free (counting.unsettled.data);
  g_free (counting.nameless.data);
  if (scoii_scan_is_last_partition (scan))
    scoii_pairs_clear (&counts->shared);
  if (counts->passing)
    return;
  scoii_pairs_clear (&counts->inside);
  scoii_scan_refund (scan, counting.charged);
}

void
scoii_counts_clear (ScoiiCounts *counts)
{
  g_clear_pointer (&counts->counts, g_free);
  scoii_pairs_clear (&counts->inside);
  scoii_pairs_clear (&counts->near);
  scoii_pairs_clear (&counts->shared);
}
