#include "index/format/fixes/footprints.h"

#include <stdlib.h>

#include "model/geo.h"

#define TILES 8    /* along each side */
#define LEAP 80000 /* units from one fix to the next: 80 m, or some 900 m in degrees */

/* One side of a box, cut into tiles. */
typedef struct
{
  gint64 low;
  guint64 factor;
} Side;

static inline Side
cut_side (gint32 low, gint32 high)
{
  return (Side){ low, ((guint64)TILES << 32) / ((guint64)((gint64)high - low) + 1) };
}

static inline guint
find_tile (Side side, gint32 value)
{
  return (guint)((guint64)(value - side.low) * side.factor >> 32);
}

/* Returns: the footprint on @floor. Sets *@next to the next floor that has fixes, if any does. */
static ScoiiFootprint
make_footprint (const ScoiiFix *fixes, gsize n_fixes, guint32 floor, guint32 *next)
{
  ScoiiFootprint made
      = { SCOII_EMPTY_BOX, SCOII_TIME_MAX, .object = fixes->object, .floor = floor };
  guint32 above = G_MAXUINT32;

  for (const ScoiiFix *fix = fixes; fix < fixes + n_fixes; fix++)
    if (fix->floor == floor)
      {
        scoii_box_add (&made.box, fix->x, fix->y);
        made.first = MIN (made.first, fix->time);
        made.last = fix->time;
        made.n_fixes++;
      }
    else if (fix->floor > floor)
      above = MIN (above, fix->floor);
  *next = above;

  const Side x = cut_side (made.box.x0, made.box.x1), y = cut_side (made.box.y0, made.box.y1);
  for (const ScoiiFix *fix = fixes; fix < fixes + n_fixes; fix++)
    if (fix->floor == floor)
      made.tiles |= (guint64)1 << (find_tile (y, fix->y) * TILES + find_tile (x, fix->x));
  return made;
}

static gboolean
are_scattered (const ScoiiFix *fixes, gsize n)
{
  gsize leaps = 0;

  for (gsize i = 1; i < n && i <= 16; i++)
    leaps
        += llabs ((gint64)fixes[i].x - fixes[i - 1].x) + llabs ((gint64)fixes[i].y - fixes[i - 1].y)
           > LEAP;
  return leaps > MIN (n, 16) / 2;
}

void
scoii_footprints_add (ScoiiFootprintList *list, const ScoiiFix *fixes, gsize n_fixes,
                      gboolean anonymous, guint32 block, gsize track)
{
  const gsize n = anonymous || are_scattered (fixes, n_fixes) ? 1 : n_fixes;

  for (const ScoiiFix *end = fixes + n_fixes; fixes < end; fixes += n)
    {
      guint32 floor = G_MAXUINT32;

      for (gsize i = 0; i < n; i++)
        floor = MIN (floor, fixes[i].floor);
      while (floor != G_MAXUINT32)
        {
          ScoiiFootprint *footprint = scoii_vector_push (list);

          *footprint = make_footprint (fixes, n, floor, &floor);
          footprint->block = block;
          footprint->track = (guint16)track;
        }
    }
}

gboolean
scoii_footprint_meets (const ScoiiFootprint *footprint, ScoiiBox box)
{
  const ScoiiBox own = footprint->box;
  const Side x = cut_side (own.x0, own.x1), y = cut_side (own.y0, own.y1);
  const guint64 columns = ((guint64)2 << find_tile (x, MIN (box.x1, own.x1)))
                          - ((guint64)1 << find_tile (x, MAX (box.x0, own.x0)));
  const guint64 rows = G_MAXUINT64 << find_tile (y, MAX (box.y0, own.y0)) * TILES
                       & G_MAXUINT64 >> (TILES - 1 - find_tile (y, MIN (box.y1, own.y1))) * TILES;

  return (footprint->tiles & rows & columns * G_GUINT64_CONSTANT (0x0101010101010101)) != 0;
}

ScoiiExtent
scoii_footprints_measure (const ScoiiFootprint *footprints, gsize n)
{
  ScoiiExtent extent = { G_MAXUINT32, 0, SCOII_TIME_MAX, SCOII_TIME_MIN, SCOII_EMPTY_BOX, 0, 0 };

  for (const ScoiiFootprint *footprint = footprints; footprint < footprints + n; footprint++)
    {
      extent.low = MIN (extent.low, footprint->floor);
      extent.high = MAX (extent.high, footprint->floor);
      extent.first = MIN (extent.first, footprint->first);
      extent.last = MAX (extent.last, footprint->last);
      extent.box = scoii_box_union (extent.box, footprint->box);
      extent.count += footprint->n_fixes;
    }
  return extent;
}

void
scoii_footprints_encode (const ScoiiFootprint *all, gsize n, GByteArray *out)
{
  scoii_put_unsigned (out, 0);
  scoii_put_unsigned (out, n);
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].object - (i ? all[i - 1].object : 0));
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].block - (i ? all[i - 1].block : 0));
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].track);
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].floor);
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].n_fixes);
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].first);
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].last - all[i].first);
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].box.x0);
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].box.y0);
  SCOII_PUT_COLUMN (out, n, PLAIN, (gint64)all[i].box.x1 - all[i].box.x0);
  SCOII_PUT_COLUMN (out, n, PLAIN, (gint64)all[i].box.y1 - all[i].box.y0);
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].tiles & G_MAXUINT32);
  SCOII_PUT_COLUMN (out, n, PLAIN, all[i].tiles >> 32);
}

static void
get_footprints (ScoiiReader *reader, ScoiiBounds bounds, ScoiiFootprintList *list)
{
  const gsize n = scoii_get_count (reader, SCOII_BLOCK_MAX_FOOTPRINTS);
  ScoiiFootprint *all = g_new (ScoiiFootprint, n), at = { 0 };
  gboolean sound = TRUE;

  *list = (ScoiiFootprintList){ all, n, n };
  SCOII_GET_COLUMN (reader, n,
                    sound &= (all[i].object = at.object += (guint32)value) < bounds.objects);
  SCOII_GET_COLUMN (reader, n, all[i].block = at.block += (guint32)value);
  SCOII_GET_COLUMN (reader, n, all[i].track = (guint16)value);
  SCOII_GET_COLUMN (reader, n, sound &= (all[i].floor = (guint32)value) < bounds.floors);
  SCOII_GET_COLUMN (reader, n, sound &= (all[i].n_fixes = (guint16)value) <= SCOII_TRACK_FIXES);
  SCOII_GET_COLUMN (reader, n, sound &= (all[i].first = value) >= SCOII_TIME_MIN);
  SCOII_GET_COLUMN (reader, n, {
    all[i].last = scoii_wrapping_add (all[i].first, value);
    sound &= all[i].first <= all[i].last && all[i].last < SCOII_TIME_MAX;
  });
  SCOII_GET_COLUMN (reader, n, all[i].box.x0 = (gint32)value);
  SCOII_GET_COLUMN (reader, n, all[i].box.y0 = (gint32)value);
  SCOII_GET_COLUMN (reader, n, all[i].box.x1 = (gint32)scoii_wrapping_add (all[i].box.x0, value));
  SCOII_GET_COLUMN (reader, n, {
    all[i].box.y1 = (gint32)scoii_wrapping_add (all[i].box.y0, value);
    sound &= all[i].box.x0 <= all[i].box.x1 && all[i].box.y0 <= all[i].box.y1;
  });
  SCOII_GET_COLUMN (reader, n, all[i].tiles = (guint32)value);
  SCOII_GET_COLUMN (reader, n, all[i].tiles |= (guint64)value << 32);
  scoii_reader_require (reader, sound);
}

static void
free_footprints (ScoiiBlock *base)
{
  ScoiiFootprints *block = (ScoiiFootprints *)base;

  if (block->own)
    block->own->block.free (&block->own->block);
  g_free (block->footprints);
  g_free (block->boxes);
  g_free (block);
}

ScoiiFootprints *
scoii_footprints_parse (GBytes *bytes, ScoiiReader *reader, ScoiiBounds bounds)
{
  ScoiiFootprints *block = g_new0 (ScoiiFootprints, 1);
  ScoiiFootprintList list = { 0 };

  if (!scoii_tracks_are_former (reader))
    get_footprints (reader, bounds, &list);
  else
    scoii_reader_require (reader,
                          (block->own = scoii_tracks_parse (bytes, reader, bounds)) != NULL);
  for (guint32 i = 0; block->own && i < block->own->n_tracks; i++)
    {
      ScoiiFix fixes[SCOII_TRACK_FIXES];

      scoii_tracks_decode (block->own, &block->own->tracks[i], SCOII_WITH_ALL, fixes);
      scoii_footprints_add (&list, fixes, block->own->tracks[i].n_fixes, FALSE, 0, i);
    }
  block->footprints = list.data;
  block->n_footprints = (guint32)list.n;
  block->boxes = g_new (ScoiiBox, list.n);
  for (gsize i = 0; i < list.n; i++)
    block->boxes[i] = list.data[i].box;
  block->block.free = free_footprints;
  block->block.memory = sizeof *block + scoii_vector_bytes (&list) + list.n * sizeof (ScoiiBox)
                        + (block->own ? block->own->block.memory : 0);
  if (!reader->failed)
    return block;
  free_footprints (&block->block);
  return NULL;
}
