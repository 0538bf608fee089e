#include "query/scans/area.h"

#include <stdlib.h>

#include "model/sort.h"

/* Fixes that may be repeats are set aside and compared. Past this many, the later ones are left for
 * another pass. */
#define MOST_ASIDE (1 << 18)
/* Tracks wait until a source has no more, or so many do, so that a block is seldom read twice. */
#define MOST_PENDING (1 << 16)

typedef enum
{
  SHARE_NONE,
  SHARE_SOME,
  SHARE_ALL,
} Share;

/* A footprint whose track must be decoded. */
typedef struct
{
  ScoiiFootprint footprint;
  Share times, place;
} PendingTrack;

/* Tracks lie all over memory. Asking for several at once makes one wait do for them all. */
#define GATHERED 32

typedef struct
{
  const ScoiiTracks *block; /* the first of a run with one block holds a reference */
  const PendingTrack *pending;
} GatheredTrack;

struct ScoiiAreaReader
{
  ScoiiScan *scan;
  const ScoiiArea *area;
  const ScoiiAreaVisitor *visitor;
  SCOII_VECTOR (ScoiiAreaPart) parts;
  SCOII_VECTOR (guint8) wanted; /* for each of the scan's floors so far */

  ScoiiSource *source;
  const guint32 *floors; /* the source's */

  SCOII_VECTOR (PendingTrack) pending;
  gsize pending_charged;
  const ScoiiKeyed *next, *end; /* those that are being read: by block, each one's index */
  GatheredTrack gathered[GATHERED];
  gsize n_gathered;
  gsize at_once; /* with a centre: how many to read before the area may shrink */

  SCOII_VECTOR (ScoiiFix) aside; /* with the scan's numbers */
  gsize aside_charged, aside_limit;
  ScoiiWindow pass; /* the times that are being set aside */
  gboolean again;   /* every fix that is stored once has been given */
};

ScoiiAreaReader *
scoii_area_reader_new (ScoiiScan *scan, const ScoiiArea *area, const ScoiiAreaVisitor *visitor)
{
  ScoiiAreaReader *reader = g_new (ScoiiAreaReader, 1);

  *reader = (ScoiiAreaReader){
    scan, area, visitor, .at_once = 2, .aside_limit = MOST_ASIDE, .pass = area->window
  };
  return reader;
}

void
scoii_area_reader_free (ScoiiAreaReader *reader)
{
  g_free (reader->parts.data);
  g_free (reader->wanted.data);
  g_free (reader->pending.data);
  g_free (reader->aside.data);
  g_free (reader);
}

static gboolean
wants_floor (ScoiiAreaReader *reader, guint32 floor)
{
  const char *name = reader->area->floor;

  while (G_UNLIKELY (reader->wanted.n <= floor))
    {
      const char *other = scoii_scan_get_floor_name (reader->scan, (guint32)reader->wanted.n);

      *scoii_vector_push (&reader->wanted)
          = !name || !*name || scoii_atlas_is_same_floor (reader->scan->view->atlas, name, other);
    }
  return reader->wanted.data[floor];
}

static gboolean
wants_some_floor (ScoiiAreaReader *reader, const ScoiiExtent *extent)
{
  for (guint32 floor = extent->low; floor <= extent->high; floor++)
    if (wants_floor (reader, reader->floors[floor]))
      return TRUE;
  return FALSE;
}

static Share
share_window (ScoiiWindow window, gint64 first, gint64 last)
{
  if (!scoii_window_meets (window, first, last))
    return SHARE_NONE;
  return first >= window.from && last < window.to ? SHARE_ALL : SHARE_SOME;
}

/* How much of @box, which holds @n_fixes, is in the area. */
static inline Share
share_box (const ScoiiArea *area, ScoiiBox box, gsize n_fixes)
{
  ScoiiBox ours = area->box;
  guint32 value;

  if (ours.x0 > ours.x1)
    {
      /* Take the side of the date line that @box meets, or both. */
      ours.x0 = box.x0 <= area->box.x1 ? G_MININT32 : ours.x0;
      ours.x1 = box.x1 >= area->box.x0 ? G_MAXINT32 : ours.x1;
      if (ours.x0 == G_MININT32 && ours.x1 == G_MAXINT32)
        return scoii_box_meets (ours, box) ? SHARE_SOME : SHARE_NONE;
      if (ours.x0 > ours.x1)
        return SHARE_NONE;
    }
  if (!scoii_box_meets (ours, box))
    return SHARE_NONE;
  if (area->shape && !scoii_grid_find_box (area->shape, box, n_fixes, &value))
    return SHARE_SOME;
  if (area->shape && !value)
    return SHARE_NONE;
  return scoii_box_contains (ours, box) ? SHARE_ALL : SHARE_SOME;
}

/* Counting modulo 2^32 makes one comparison do for each axis, across the date line too. */
static inline gboolean
box_holds (ScoiiBox box, const ScoiiFix *fix)
{
  return ((guint32)fix->x - (guint32)box.x0 <= (guint32)box.x1 - (guint32)box.x0)
         & ((guint32)fix->y - (guint32)box.y0 <= (guint32)box.y1 - (guint32)box.y0);
}

static inline gboolean
place_holds (const ScoiiArea *area, const ScoiiFix *fix)
{
  return box_holds (area->box, fix)
         && (!area->shape || scoii_grid_find (area->shape, (ScoiiPoint){ fix->x, fix->y }));
}

gsize
scoii_area_reader_keep (ScoiiAreaReader *reader, ScoiiFix *fixes, gsize n_fixes)
{
  gsize n = 0;

  for (gsize i = 0; i < n_fixes; i++)
    if (place_holds (reader->area, &fixes[i]) && wants_floor (reader, fixes[i].floor)
        && scoii_window_holds (reader->area->window, fixes[i].time))
      fixes[n++] = fixes[i];
  return n;
}

static void
give (ScoiiAreaReader *reader, ScoiiObject *object, const ScoiiFix *fixes, gsize n_fixes)
{
  if (n_fixes > 0)
    reader->visitor->take (object, fixes, n_fixes, reader->visitor->user_data);
}

static gboolean
is_plain (const ScoiiAreaReader *reader, const ScoiiMember *member, gint64 first, gint64 last)
{
  return reader->visitor->distinct ? scoii_member_is_plain (member, first, last)
                                   : scoii_member_allows (member, first, last);
}

/* Gives or sets aside those of @fixes that count. They are in the area, and have every member. */
static void
sift (ScoiiAreaReader *reader, const ScoiiMember *member, ScoiiFix *fixes, gsize n_fixes)
{
  gsize n = 0;

  for (gsize i = 0; i < n_fixes; i++)
    if (is_plain (reader, member, fixes[i].time, fixes[i].time))
      fixes[n++] = fixes[i];
    else if (scoii_window_holds (reader->pass, fixes[i].time)
             && scoii_member_allows (member, fixes[i].time, fixes[i].time))
      {
        fixes[i].object = member->object->number;
        *scoii_vector_push (&reader->aside) = fixes[i];
      }
  give (reader, member->object, fixes, reader->again ? 0 : n);
}

/* Likewise for one @fix in the area's window, which has the source's floor and its @object. */
static void
sift_one (ScoiiAreaReader *reader, guint32 object, ScoiiFix fix)
{
  ScoiiMember *member;

  fix.floor = reader->floors[fix.floor];
  if (place_holds (reader->area, &fix) && wants_floor (reader, fix.floor)
      && (member = scoii_scan_get_member (reader->scan, reader->source, object)))
    sift (reader, member, &fix, 1);
}

static int
compare_simultaneous (const void *left, const void *right)
{
  const ScoiiFix *a = left, *b = right;
  const gint64 steps[] = { (gint64)a->object - b->object, (gint64)a->floor - b->floor,
                           (gint64)a->x - b->x, (gint64)a->y - b->y };

  for (gsize i = 0; i < G_N_ELEMENTS (steps); i++)
    if (steps[i])
      return steps[i] < 0 ? -1 : 1;
  return 0;
}

/* Sorts the fixes that were set aside by time, and drops the repeats. */
static void
settle (ScoiiAreaReader *reader)
{
  gsize n = reader->aside.n;
  g_autofree ScoiiKeyed *order = g_new (ScoiiKeyed, n);
  g_autofree ScoiiFix *sorted = g_new (ScoiiFix, n);

  for (gsize i = 0; i < n; i++)
    order[i] = (ScoiiKeyed){ scoii_sort_key (reader->aside.data[i].time), i };
  scoii_sort_keyed (order, n);
  for (gsize i = 0; i < n; i++)
    sorted[i] = reader->aside.data[order[i].value];

  reader->aside.n = 0;
  for (gsize first = 0, end = 0; first < n; first = end)
    {
      while (end < n && order[end].key == order[first].key)
        end++;
      if (end - first > 1)
        qsort (sorted + first, end - first, sizeof *sorted, compare_simultaneous);
      for (gsize i = first; i < end; i++)
        if (i == first || compare_simultaneous (&sorted[i - 1], &sorted[i]) != 0)
          reader->aside.data[reader->aside.n++] = sorted[i];
    }
}

/* Keeps what is set aside within its limit, by ending the pass sooner. One instant is never cut.
 * Returns: whether to go on. */
static gboolean
make_room (ScoiiAreaReader *reader)
{
  if (reader->aside.n >= reader->aside_limit)
    {
      settle (reader);

      const ScoiiFix *fixes = reader->aside.data;
      if (reader->aside.n > MOST_ASIDE / 2)
        reader->pass.to = MAX (fixes[MOST_ASIDE / 2].time, fixes[0].time + 1);
      while (fixes[reader->aside.n - 1].time >= reader->pass.to)
        reader->aside.n--;
      reader->aside_limit = MAX (MOST_ASIDE, 2 * reader->aside.n);
    }
  /* Sorting takes as much again. */
  return scoii_scan_charge_up_to (reader->scan, 2 * scoii_vector_bytes (&reader->aside),
                                  &reader->aside_charged)
         && scoii_scan_continues (reader->scan);
}

/* Returns: the times that this pass must look at. */
static ScoiiWindow
get_window (const ScoiiAreaReader *reader)
{
  return reader->again ? reader->pass : reader->area->window;
}

/* Sets how much of its footprint is in the area as that now is. Returns: whether any may be. */
static inline gboolean
share_footprint (const ScoiiAreaReader *reader, const ScoiiFootprint *footprint, Share *times,
                 Share *place)
{
  const ScoiiArea *area = reader->area;

  return (*times = share_window (get_window (reader), footprint->first, footprint->last))
         && (*place = share_box (area, footprint->box, footprint->n_fixes))
         && (*place == SHARE_ALL || area->box.x0 > area->box.x1
             || scoii_footprint_meets (footprint, area->box));
}

/* Decodes the members @with, and moves the footprint's fixes that are in the area to the front.
 * Returns: how many. */
static gsize
narrow (ScoiiAreaReader *reader, const ScoiiTracks *block, const PendingTrack *pending,
        ScoiiWith with, ScoiiFix *fixes)
{
  const ScoiiTrack *track = &block->tracks[pending->footprint.track];
  const ScoiiWindow window = reader->area->window;
  const guint32 floor = pending->footprint.floor;
  gsize n = 0;

  scoii_tracks_decode (block, track, with, fixes);
  for (gsize i = 0; i < track->n_fixes; i++)
    {
      gboolean kept = pending->place == SHARE_ALL || place_holds (reader->area, &fixes[i]);

      if (with & SCOII_WITH_TIMES)
        kept &= scoii_window_holds (window, fixes[i].time);
      if (with & SCOII_WITH_PLACES)
        {
          kept &= fixes[i].floor == floor;
          fixes[i].floor = reader->floors[floor];
        }
      fixes[n] = fixes[i];
      n += (gsize)kept;
    }
  return n;
}

/* Decodes only the fields that the footprint leaves in question, or the visitor wants. */
static void
read_track (ScoiiAreaReader *reader, const ScoiiTracks *block, const PendingTrack *pending)
{
  const ScoiiFootprint *footprint = &pending->footprint;
  const ScoiiTrack *track = &block->tracks[footprint->track];
  const gboolean by_box = pending->place == SHARE_SOME && !reader->area->shape;
  const gboolean mixed = footprint->n_fixes < track->n_fixes;
  const gsize n = by_box ? scoii_tracks_count (block, track, reader->area->box,
                                               mixed ? footprint->floor : SCOII_EVERY_FLOOR)
                         : footprint->n_fixes;
  ScoiiMember *member
      = n > 0 ? scoii_scan_get_member (reader->scan, reader->source, footprint->object) : NULL;
  ScoiiFix fixes[SCOII_TRACK_FIXES];

  if (!member)
    return;
  if (!is_plain (reader, member, footprint->first, footprint->last))
    {
      sift (reader, member, fixes, narrow (reader, block, pending, SCOII_WITH_ALL, fixes));
      return;
    }
  if (reader->again)
    return;

  ScoiiWith with = reader->visitor->with | (pending->times == SHARE_SOME ? SCOII_WITH_TIMES : 0);
  if (pending->place == SHARE_SOME && (with || !by_box))
    with |= SCOII_WITH_POSITIONS;
  if (with && mixed)
    with |= SCOII_WITH_PLACES;
  give (reader, member->object, fixes, with ? narrow (reader, block, pending, with, fixes) : n);
}

static gboolean
fail_footprint (ScoiiAreaReader *reader)
{
  return !reader->scan->error
         && scoii_fail (&reader->scan->error, SCOII_ERROR_DAMAGED,
                        "segment %" G_GUINT64_FORMAT
                        ": the space index names a track that it lacks",
                        reader->source->segment->id);
}

static void
read_gathered (ScoiiAreaReader *reader)
{
  const GatheredTrack *const start = reader->gathered, *const end = start + reader->n_gathered;

  for (const GatheredTrack *one = start; one < end; one++)
    scoii_tracks_prefetch (one->block, &one->block->tracks[one->pending->footprint.track]);
  for (const GatheredTrack *one = start; one < end; one++)
    read_track (reader, one->block, one->pending);
  for (const GatheredTrack *one = start; one < end; one++)
    if (one == start || one->block != one[-1].block)
      scoii_block_unref (one->block);
  reader->n_gathered = 0;
  make_room (reader);
}

static gboolean
gather_tracks (gconstpointer data, G_GNUC_UNUSED const ScoiiExtent *extent, gpointer user_data)
{
  ScoiiAreaReader *reader = user_data;
  const ScoiiTracks *block = data;

  for (; reader->next < reader->end && reader->next->key == block->block.id.number; reader->next++)
    {
      const PendingTrack *pending = &reader->pending.data[reader->next->value];

      if (pending->footprint.track >= block->n_tracks)
        return fail_footprint (reader);
      if (reader->n_gathered == GATHERED)
        read_gathered (reader);
      if (!reader->n_gathered || reader->gathered[reader->n_gathered - 1].block != block)
        g_atomic_int_inc (&((ScoiiBlock *)block)->references);
      __builtin_prefetch (&block->tracks[pending->footprint.track]);
      __builtin_prefetch (block->tracks[pending->footprint.track].widths);
      reader->gathered[reader->n_gathered++] = (GatheredTrack){ block, pending };
    }
  return TRUE;
}

/* Reads the pending tracks that @items index. */
static void
read_some (ScoiiAreaReader *reader, ScoiiKeyed *items, gsize n)
{
  g_autofree guint32 *numbers = g_new (guint32, n);
  gsize n_numbers = 0;

  for (gsize i = 0; i < n; i++)
    items[i].key = reader->pending.data[items[i].value].footprint.block;
  scoii_sort_keyed (items, n);
  for (gsize i = 0; i < n; i++)
    if (i == 0 || items[i].key != items[i - 1].key)
      numbers[n_numbers++] = (guint32)items[i].key;
  reader->next = items;
  reader->end = items + n;
  if (n > 0
      && items[n - 1].key
             >= scoii_scan_get_directory (reader->scan, reader->source, SCOII_KIND_OBJECT)->n)
    fail_footprint (reader);
  scoii_scan_each_block (reader->scan, reader->source, SCOII_KIND_OBJECT, numbers, n_numbers,
                         gather_tracks, reader);
  read_gathered (reader);
}

/* Returns: roughly how far from @centre the footprint's fixes are. */
static guint64
guess_distance (const ScoiiPoint *centre, ScoiiBox box)
{
  return (guint64)(MAX ((gint64)box.x1 - centre->x, (gint64)centre->x - box.x0)
                   + MAX ((gint64)box.y1 - centre->y, (gint64)centre->y - box.y0));
}

static void
read_pending (ScoiiAreaReader *reader)
{
  const ScoiiPoint *centre = reader->visitor->centre;
  PendingTrack *all = reader->pending.data;
  const gsize n = reader->pending.n;
  g_autofree ScoiiKeyed *items = g_new (ScoiiKeyed, n);

  for (gsize i = 0; i < n; i++)
    items[i] = (ScoiiKeyed){ centre ? guess_distance (centre, all[i].footprint.box) : 0, i };
  if (centre && n > reader->at_once)
    scoii_sort_keyed (items, n);
  if (!centre)
    read_some (reader, items, n);
  for (gsize done = 0; centre && done < n;)
    {
      gsize n_left = 0;

      for (; done < n && n_left < reader->at_once; done++)
        {
          PendingTrack *pending = &all[items[done].value];

          if (share_footprint (reader, &pending->footprint, &pending->times, &pending->place))
            items[n_left++] = items[done];
        }
      read_some (reader, items, n_left);
      reader->at_once += n_left;
    }
  reader->pending.n = 0;
}

/* Answers from the footprint alone, if it can. Returns: whether it did. */
static gboolean
settle_footprint (ScoiiAreaReader *reader, const ScoiiFootprint *footprint, gboolean whole)
{
  const ScoiiAreaVisitor *visitor = reader->visitor;
  ScoiiMember *member = scoii_scan_get_member (reader->scan, reader->source, footprint->object);

  if (!member)
    return TRUE;
  return is_plain (reader, member, footprint->first, footprint->last)
         && (reader->again
             || (whole && visitor->take_whole
                 && visitor->take_whole (member->object, footprint, visitor->user_data)));
}

/* Sets @near to the indexes of the footprints whose boxes may meet @box, without a branch that
 * would often be mispredicted. Returns: how many. */
static gsize
list_near (const ScoiiFootprints *block, ScoiiBox box, guint16 *near)
{
  gsize n = 0;

  if (box.x0 > box.x1)
    box = (ScoiiBox){ G_MININT32, box.y0, G_MAXINT32, box.y1 };
  for (guint32 i = 0; i < block->n_footprints; i++)
    {
      const ScoiiBox own = block->boxes[i];

      near[n] = (guint16)i;
      n += (gsize)((own.x0 <= box.x1) & (own.x1 >= box.x0) & (own.y0 <= box.y1)
                   & (own.y1 >= box.y0));
    }
  for (gsize i = 0; i < n; i++)
    __builtin_prefetch (&block->footprints[near[i]].floor);
  return n;
}

static gboolean
read_footprints (gconstpointer data, const ScoiiExtent *extent, gpointer user_data)
{
  ScoiiAreaReader *reader = user_data;
  const ScoiiFootprints *block = data;
  guint16 near[SCOII_BLOCK_MAX_FOOTPRINTS];
  const gsize n_near = list_near (block, reader->area->box, near);
  /* To find a member costs more than to rule a track out, unless that saves reading most tracks.
   * Around a centre the area shrinks, so most members would be found, and held, for nothing. */
  const gboolean choosy
      = (reader->scan->allow && !reader->visitor->centre) || reader->scan->large || reader->again;

  reader->scan->stats.fixes_read += extent->count;
  for (gsize i = 0; i < n_near; i++)
    {
      const ScoiiFootprint *footprint = &block->footprints[near[i]];
      Share times, place;

      if (!wants_floor (reader, reader->floors[footprint->floor])
          || !share_footprint (reader, footprint, &times, &place))
        continue;

      const gboolean whole = times == SHARE_ALL && place == SHARE_ALL;
      if ((choosy || (whole && reader->visitor->take_whole))
          && settle_footprint (reader, footprint, whole))
        continue;
      if (footprint->n_fixes == 1)
        sift_one (reader, footprint->object,
                  (ScoiiFix){ footprint->first, footprint->box.x0, footprint->box.y0,
                              .floor = footprint->floor });
      else if (block->own)
        read_track (reader, block->own, &(PendingTrack){ *footprint, times, place });
      else
        *scoii_vector_push (&reader->pending) = (PendingTrack){ *footprint, times, place };
    }
  if (reader->pending.n >= MOST_PENDING)
    read_pending (reader);
  return scoii_scan_charge_vector (reader->scan, &reader->pending, &reader->pending_charged)
         && make_room (reader);
}

static void
read_page (ScoiiAreaReader *reader, ScoiiTailPage page)
{
  ScoiiWindow window = get_window (reader);

  reader->scan->stats.fixes_read += page.n_fixes;
  for (const ScoiiFix *fix = page.fixes; fix != page.fixes + page.n_fixes; fix++)
    if (box_holds (reader->area->box, fix) && scoii_window_holds (window, fix->time))
      sift_one (reader, fix->object, *fix);
}

static gboolean
turn_to (ScoiiAreaReader *reader, ScoiiSource *source)
{
  guint32 n_floors;

  reader->source = source;
  reader->floors = scoii_scan_get_floors (reader->scan, source, &n_floors);
  return !reader->scan->error;
}

void
scoii_area_reader_read (ScoiiAreaReader *reader, ScoiiSource *source, const guint32 *numbers,
                        gsize n_numbers)
{
  if (n_numbers == 0 || !turn_to (reader, source))
    return;
  for (gsize i = 0; source->tail && i < n_numbers && make_room (reader); i++)
    read_page (reader, scoii_tail_get_page (source->tail, numbers[i]));
  if (source->tail)
    return;
  scoii_scan_each_block (reader->scan, source, SCOII_KIND_SPACE, numbers, n_numbers,
                         read_footprints, reader);
  read_pending (reader);
}

static void
list_parts (ScoiiAreaReader *reader, ScoiiSource *source, ScoiiWindow window)
{
  if (source->tail)
    {
      for (guint32 i = 0; i < scoii_tail_count_pages (source->tail); i++)
        {
          ScoiiTailPage page = scoii_tail_get_page (source->tail, i);

          if (scoii_window_meets (window, page.first, page.last)
              && share_box (reader->area, page.box, page.n_fixes) != SHARE_NONE)
            *scoii_vector_push (&reader->parts) = (ScoiiAreaPart){ i, page.box };
        }
      return;
    }

  const ScoiiDirectory *table = scoii_scan_get_directory (reader->scan, source, SCOII_KIND_SPACE);
  for (guint32 i = 0; i < table->n; i++)
    {
      const ScoiiExtent *extent = &table->data[i];

      if (scoii_window_meets (window, extent->first, extent->last)
          && share_box (reader->area, extent->box, extent->count) != SHARE_NONE
          && wants_some_floor (reader, extent))
        *scoii_vector_push (&reader->parts) = (ScoiiAreaPart){ i, extent->box };
    }
}

const ScoiiAreaPart *
scoii_area_reader_list (ScoiiAreaReader *reader, ScoiiSource *source, gsize *n_parts)
{
  ScoiiWindow window = get_window (reader);

  reader->parts.n = 0;
  if (window.from < window.to && scoii_window_meets (window, source->first, source->last)
      && share_box (reader->area, scoii_source_get_box (source), 0) != SHARE_NONE
      && turn_to (reader, source))
    list_parts (reader, source, window);
  *n_parts = reader->parts.n;
  return reader->parts.data;
}

static void
read_source (ScoiiAreaReader *reader, ScoiiSource *source)
{
  gsize n;
  const ScoiiAreaPart *parts = scoii_area_reader_list (reader, source, &n);
  g_autofree guint32 *numbers = g_new (guint32, n);

  for (gsize i = 0; i < n; i++)
    numbers[i] = parts[i].number;
  scoii_area_reader_read (reader, source, numbers, n);
}

void
scoii_area_visit (ScoiiScan *scan, const ScoiiArea *area, const ScoiiAreaVisitor *visitor)
{
  g_autoptr (ScoiiAreaReader) reader = scoii_area_reader_new (scan, area, visitor);

  while (reader->pass.from < reader->pass.to && scoii_scan_continues (scan))
    {
      SCOII_EACH_SOURCE (scan, get_window (reader), source)
        read_source (reader, source);
      settle (reader);
      for (gsize i = 0; i < reader->aside.n; i++)
        give (reader, scoii_scan_get_numbered (scan, reader->aside.data[i].object),
              &reader->aside.data[i], 1);
      reader->aside.n = 0;
      reader->pass = (ScoiiWindow){ reader->pass.to, area->window.to };
      reader->again = TRUE;
    }
}
