#include "index/format/fixes/tracks.h"

#include "index/format/bits.h"
#include "index/format/fixes/former-tracks.h"
#include "model/geo.h"

/* A track grows by so many fixes at a time. Fewer would not pay for a header and a footprint. */
#define STRIDE 16
#define HEADER_BITS 256
/* A question about a place decodes the tracks whose boxes its edge cuts. So a track's box may be
 * only this many times as large, in width plus height, as those of its strides are on average. */
#define MOST_GROWTH 2.2

typedef struct ScoiiTrackLocation
{
  guint32 floor, cell;
} Location;

/* The least and the most of each field. */
typedef struct
{
  ScoiiBox box;
  gint64 least_step, most_step;
  gsize n_fixes;
} Reach;

typedef struct
{
  ScoiiTrack *tracks;
  Location *locations;
  gint64 *fields[SCOII_N_FIELDS]; /* by fix. The step to a track's first fix is 0. */
  gsize n_tracks, n_locations;
} Encoding;

/* Of the fixes from @start to before @end, with the step that leads to them. */
static Reach
measure (const ScoiiFix *fixes, gsize start, gsize end)
{
  Reach reach = {
    { fixes[start].x, fixes[start].y, fixes[start].x, fixes[start].y }, G_MAXINT64, 0, end - start
  };

  for (gsize i = MAX (start, 1); i < end; i++)
    {
      reach.least_step = MIN (reach.least_step, fixes[i].time - fixes[i - 1].time);
      reach.most_step = MAX (reach.most_step, fixes[i].time - fixes[i - 1].time);
      scoii_box_add (&reach.box, fixes[i].x, fixes[i].y);
    }
  return reach;
}

static inline double
weigh_box (Reach reach)
{
  return (double)reach.n_fixes
         * ((double)reach.box.x1 - reach.box.x0 + reach.box.y1 - reach.box.y0);
}

static inline gsize
count_step_bits (Reach reach)
{
  return reach.n_fixes * scoii_bits_count ((guint64)reach.most_step - (guint64)reach.least_step);
}

/* Returns: where the stride from @start ends. It takes along what is too little for another. */
static inline gsize
end_stride (gsize start, gsize most)
{
  return most - start < STRIDE * 3 / 2 ? most : start + STRIDE;
}

/* Returns: the reach of as many of the @most @fixes as make one track. */
static Reach
cut_track (const ScoiiFix *fixes, gsize most)
{
  Reach track = measure (fixes, 0, end_stride (0, most));
  double apart = weigh_box (track);

  while (track.n_fixes < most)
    {
      const Reach next = measure (fixes, track.n_fixes, end_stride (track.n_fixes, most));
      const Reach both
          = { scoii_box_union (track.box, next.box), MIN (track.least_step, next.least_step),
              MAX (track.most_step, next.most_step), track.n_fixes + next.n_fixes };

      apart += weigh_box (next);
      if (weigh_box (both) > MOST_GROWTH * apart
          || count_step_bits (both)
                 > count_step_bits (track) + count_step_bits (next) + HEADER_BITS)
        break;
      track = both;
    }
  return track;
}

/* Lists the track's locations. One that the small table has forgotten is listed again. */
static void
add_locations (Encoding *encoding, ScoiiTrack *track, const ScoiiFix *fixes, gint64 *indexes)
{
  Location *own = encoding->locations + encoding->n_locations;
  guint8 table[128] = { 0 };
  guint n = 1;

  own[0] = (Location){ fixes->floor, fixes->cell };
  for (gsize i = 0; i < track->n_fixes; i++)
    {
      guint8 *index = &table[(fixes[i].cell + fixes[i].floor * 37) % sizeof table];

      if (own[*index].cell != fixes[i].cell || own[*index].floor != fixes[i].floor)
        own[ *index = (guint8)n++] = (Location){ fixes[i].floor, fixes[i].cell };
      indexes[i] = *index;
    }
  encoding->n_locations += track->n_locations = (guint16)n;
}

/* Takes as many of the @most fixes from @start on as make one track. Returns: how many. */
static gsize
add_track (Encoding *encoding, const ScoiiFix *block, gsize start, gsize most)
{
  const ScoiiFix *fixes = block + start;
  const Reach reach = cut_track (fixes, most);
  const gsize n = reach.n_fixes;
  ScoiiTrack *track = &encoding->tracks[encoding->n_tracks++];
  gint64 *const *fields = encoding->fields;
  guint32 accuracy = G_MAXUINT32;

  for (gsize i = 0; i < n; i++)
    {
      fields[SCOII_FIELD_X][start + i] = (gint64)fixes[i].x - reach.box.x0;
      fields[SCOII_FIELD_Y][start + i] = (gint64)fixes[i].y - reach.box.y0;
      fields[SCOII_FIELD_STEP][start + i]
          = i ? fixes[i].time - fixes[i - 1].time - reach.least_step : 0;
      accuracy = MIN (accuracy, fixes[i].accuracy);
    }
  for (gsize i = 0; i < n; i++)
    fields[SCOII_FIELD_ACCURACY][start + i] = fixes[i].accuracy - accuracy;
  *track = (ScoiiTrack){
    .first = fixes->time,
    .last = fixes[n - 1].time,
    .step = n > 1 ? reach.least_step : 0,
    .x = reach.box.x0,
    .y = reach.box.y0,
    .object = fixes->object,
    .n_fixes = (guint16)n,
    .accuracy = (guint16)accuracy,
  };
  add_locations (encoding, track, fixes, fields[SCOII_FIELD_LOCATION] + start);
  return n;
}

static inline guint
count_values (const ScoiiTrack *track, ScoiiField field)
{
  return track->n_fixes - (field == SCOII_FIELD_STEP ? 1U : 0);
}

/* Returns: where the bits of @field begin, from those of @track. */
static inline gsize
find_field (const ScoiiTrack *track, ScoiiField field)
{
  gsize offset = 0;

  for (ScoiiField before = 0; before < field; before++)
    offset += scoii_bits_size (count_values (track, before), track->widths[before]);
  return offset;
}

/* Sets the tracks' widths, and packs their fields at @out. Returns: the end. */
static guint8 *
pack_fields (Encoding *encoding, guint8 *out)
{
  for (gsize t = 0, end = 0; t < encoding->n_tracks; t++)
    {
      ScoiiTrack *track = &encoding->tracks[t];

      end += track->n_fixes;
      for (ScoiiField field = 0; field < SCOII_N_FIELDS; field++)
        {
          const guint n = count_values (track, field);
          const guint64 *values = (const guint64 *)encoding->fields[field] + end - n;
          guint64 any = 0;

          for (guint i = 0; i < n; i++)
            any |= values[i];
          track->widths[field] = (guint8)scoii_bits_round (scoii_bits_count (any));
          out = scoii_bits_pack (out, values, n, track->widths[field]);
        }
    }
  return out;
}

static void
put_headers (const ScoiiTrack *tracks, gsize n, GByteArray *out)
{
  scoii_put_unsigned (out, n);
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].object - (i ? tracks[i - 1].object : 0));
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].n_fixes);
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].n_locations);
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].last - tracks[i].first);
  SCOII_PUT_COLUMN (out, n, AROUND, tracks[i].first - (i ? tracks[i - 1].last : 0));
  SCOII_PUT_COLUMN (out, n, AROUND, (gint64)tracks[i].x - (i ? tracks[i - 1].x : 0));
  SCOII_PUT_COLUMN (out, n, AROUND, (gint64)tracks[i].y - (i ? tracks[i - 1].y : 0));
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].step);
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].accuracy);
  for (ScoiiField field = 0; field < SCOII_FIELD_LOCATION; field++)
    SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].widths[field]);
}

gsize
scoii_tracks_encode (const ScoiiFix *fixes, gsize n_fixes, guint16 *sizes, GByteArray *out)
{
  g_autofree gint64 *values = g_new (gint64, SCOII_N_FIELDS * n_fixes);
  g_autofree guint8 *bits = g_malloc (SCOII_N_FIELDS * n_fixes * 8 + 8);
  g_autofree ScoiiTrack *tracks = g_new (ScoiiTrack, n_fixes);
  g_autofree Location *locations = g_new (Location, n_fixes);
  Encoding encoding = { .tracks = tracks, .locations = locations };

  for (ScoiiField field = 0; field < SCOII_N_FIELDS; field++)
    encoding.fields[field] = values + field * n_fixes;
  for (gsize done = 0, end = 0; done < n_fixes;)
    {
      while (end < n_fixes && fixes[end].object == fixes[done].object)
        end++;
      done += add_track (&encoding, fixes, done, MIN (end - done, SCOII_TRACK_FIXES));
    }
  scoii_put_unsigned (out, 0);
  for (ScoiiField field = 0; field < SCOII_FIELD_LOCATION; field++)
    scoii_put_unsigned (out, scoii_bits_take_scale (encoding.fields[field], n_fixes));

  const guint8 *end = pack_fields (&encoding, bits);
  put_headers (tracks, encoding.n_tracks, out);
  SCOII_PUT_COLUMN (out, encoding.n_locations, PLAIN, locations[i].floor);
  SCOII_PUT_COLUMN (out, encoding.n_locations, PLAIN, locations[i].cell);
  g_byte_array_append (out, bits, (guint)(end - bits));
  for (gsize i = 0; sizes && i < encoding.n_tracks; i++)
    sizes[i] = tracks[i].n_fixes;
  return encoding.n_tracks;
}

static void
free_tracks (ScoiiBlock *base)
{
  ScoiiTracks *block = (ScoiiTracks *)base;

  g_bytes_unref (block->bytes);
  g_free (block->locations);
  g_free (block);
}

static void
get_headers (ScoiiReader *reader, ScoiiTrack *tracks, gsize n)
{
  ScoiiTrack at = { 0 };

  SCOII_GET_COLUMN (reader, n, tracks[i].object = at.object += (guint32)value);
  SCOII_GET_COLUMN (reader, n, tracks[i].n_fixes = (guint16)value);
  SCOII_GET_COLUMN (reader, n, tracks[i].n_locations = (guint16)value);
  SCOII_GET_COLUMN (reader, n, tracks[i].last = value);
  SCOII_GET_COLUMN (reader, n, {
    tracks[i].first = scoii_wrapping_add (at.last, value);
    tracks[i].last = at.last = scoii_wrapping_add (tracks[i].first, tracks[i].last);
  });
  SCOII_GET_COLUMN (reader, n, tracks[i].x = at.x = (gint32)scoii_wrapping_add (at.x, value));
  SCOII_GET_COLUMN (reader, n, tracks[i].y = at.y = (gint32)scoii_wrapping_add (at.y, value));
  SCOII_GET_COLUMN (reader, n, tracks[i].step = value);
  SCOII_GET_COLUMN (reader, n, tracks[i].accuracy = (guint16)value);
  for (ScoiiField field = 0; field < SCOII_FIELD_LOCATION; field++)
    SCOII_GET_COLUMN (reader, n,
                      tracks[i].widths[field] = (guint8)scoii_bits_round ((guint8)value));
}

/* Works out where each track's parts are. Sets *@n_locations. Returns: the size of their bits. */
static gsize
lay_out (ScoiiReader *reader, ScoiiTracks *block, ScoiiBounds bounds, gsize *n_locations)
{
  gsize size = 0;

  for (ScoiiTrack *track = block->tracks; track < block->tracks + block->n_tracks; track++)
    {
      if (!scoii_reader_require (
              reader, track->object < bounds.objects && track->n_locations >= 1
                          && track->n_locations <= track->n_fixes
                          && track->n_fixes <= SCOII_TRACK_FIXES
                          && (block->n_fixes += track->n_fixes) <= SCOII_BLOCK_MAX_FIXES
                          && track->first >= SCOII_TIME_MIN && track->first <= track->last
                          && track->last < SCOII_TIME_MAX))
        return 0;
      track->widths[SCOII_FIELD_LOCATION] = (guint8)scoii_bits_count (track->n_locations - 1U);
      track->offset = (guint32)size;
      track->location = (guint16)*n_locations;
      size += find_field (track, SCOII_N_FIELDS);
      *n_locations += track->n_locations;
    }
  return size;
}

static ScoiiTracks *
parse (GBytes *bytes, ScoiiReader *reader, ScoiiBounds bounds)
{
  ScoiiTracks head = { .bytes = g_bytes_ref (bytes) };
  gboolean sound = TRUE;
  gsize n = 0;

  for (ScoiiField field = 0; field < SCOII_FIELD_LOCATION; field++)
    head.scales[field] = scoii_get_unsigned (reader);
  head.n_tracks = scoii_get_count (reader, SCOII_BLOCK_MAX_FIXES);

  const gsize memory = sizeof head + head.n_tracks * sizeof (ScoiiTrack);
  ScoiiTracks *block = g_malloc (memory);
  *block = head;
  get_headers (reader, block->tracks, block->n_tracks);

  const gsize size = lay_out (reader, block, bounds, &n);
  Location *locations = block->locations = g_new (Location, n);
  SCOII_GET_COLUMN (reader, n, sound &= (locations[i].floor = (guint32)value) < bounds.floors);
  SCOII_GET_COLUMN (reader, n, sound &= (locations[i].cell = (guint32)value) < bounds.cells);
  block->bits = scoii_get_raw (reader, size);
  block->block.free = free_tracks;
  block->block.memory = memory + g_bytes_get_size (bytes) + n * sizeof *locations;
  if (scoii_reader_require (reader, sound))
    return block;
  free_tracks (&block->block);
  return NULL;
}

gboolean
scoii_tracks_are_former (ScoiiReader *reader)
{
  if (scoii_reader_left (reader) && *reader->at != 0)
    return TRUE;
  scoii_get_unsigned (reader);
  return FALSE;
}

ScoiiTracks *
scoii_tracks_parse (GBytes *bytes, ScoiiReader *reader, ScoiiBounds bounds)
{
  gsize n_fixes;

  if (!scoii_tracks_are_former (reader))
    return parse (bytes, reader, bounds);

  g_autofree ScoiiFix *fixes = scoii_former_tracks_decode (reader, SCOII_BLOCK_MAX_FIXES, &n_fixes);
  if (!fixes)
    return NULL;

  GByteArray *anew = g_byte_array_new ();
  scoii_tracks_encode (fixes, n_fixes, NULL, anew);
  g_byte_array_append (anew, (const guint8[8]){ 0 }, 8);

  ScoiiReader again = scoii_reader_of (anew->data + 1, anew->len - 9);
  g_autoptr (GBytes) own = g_byte_array_free_to_bytes (anew);
  return parse (own, &again, bounds);
}

static inline void
unpack (const ScoiiTracks *block, const ScoiiTrack *track, ScoiiField field, guint64 *values)
{
  scoii_bits_unpack (block->bits + track->offset + find_field (track, field),
                     count_values (track, field), track->widths[field], 0, values);
}

void
scoii_tracks_decode (const ScoiiTracks *block, const ScoiiTrack *track, ScoiiWith with,
                     ScoiiFix *fixes)
{
  guint64 a[SCOII_TRACK_FIXES], b[SCOII_TRACK_FIXES];
  const guint64 *scales = block->scales;
  const ScoiiTrack own = *track;

  if (with & SCOII_WITH_TIMES)
    {
      guint64 time = (guint64)(fixes[0].time = own.first);

      unpack (block, track, SCOII_FIELD_STEP, a);
      for (gsize i = 1, scale = scales[SCOII_FIELD_STEP]; i < own.n_fixes; i++)
        fixes[i].time = (gint64)(time += (guint64)own.step + a[i - 1] * scale);
    }
  if (with & SCOII_WITH_POSITIONS)
    {
      unpack (block, track, SCOII_FIELD_X, a);
      unpack (block, track, SCOII_FIELD_Y, b);
      for (gsize i = 0; i < own.n_fixes; i++)
        {
          fixes[i].x = (gint32)((guint64)own.x + a[i] * scales[SCOII_FIELD_X]);
          fixes[i].y = (gint32)((guint64)own.y + b[i] * scales[SCOII_FIELD_Y]);
        }
    }
  if (with & SCOII_WITH_PLACES)
    {
      const Location *locations = block->locations + own.location;

      unpack (block, track, SCOII_FIELD_LOCATION, a);
      unpack (block, track, SCOII_FIELD_ACCURACY, b);
      for (gsize i = 0; i < own.n_fixes; i++)
        {
          const Location location = locations[MIN (a[i], own.n_locations - 1U)];

          fixes[i].object = own.object;
          fixes[i].floor = location.floor;
          fixes[i].cell = location.cell;
          fixes[i].accuracy
              = (own.accuracy + b[i] * scales[SCOII_FIELD_ACCURACY]) & SCOII_MAX_ACCURACY;
        }
    }
}

static inline guint64
get_value (const ScoiiTracks *block, const ScoiiTrack *track, ScoiiField field, gsize index)
{
  return scoii_bits_get (block->bits + track->offset + find_field (track, field), index,
                         track->widths[field]);
}

static inline Location
get_location (const ScoiiTracks *block, const ScoiiTrack *track, gsize index)
{
  return block->locations[track->location
                          + MIN (get_value (block, track, SCOII_FIELD_LOCATION, index),
                                 track->n_locations - 1U)];
}

ScoiiFix
scoii_tracks_find_last (const ScoiiTracks *block, const ScoiiTrack *track, gint64 end)
{
  const guint64 *scales = block->scales;
  gsize index = track->n_fixes - 1U;
  gint64 time = track->last;

  if (time >= end)
    {
      guint64 steps[SCOII_TRACK_FIXES];

      unpack (block, track, SCOII_FIELD_STEP, steps);
      for (; index > 0 && time >= end; index--)
        time = (gint64)((guint64)time - (guint64)track->step
                        - steps[index - 1] * scales[SCOII_FIELD_STEP]);
    }

  const Location location = get_location (block, track, index);
  const guint64 x = get_value (block, track, SCOII_FIELD_X, index) * scales[SCOII_FIELD_X];
  const guint64 y = get_value (block, track, SCOII_FIELD_Y, index) * scales[SCOII_FIELD_Y];
  const guint64 accuracy
      = get_value (block, track, SCOII_FIELD_ACCURACY, index) * scales[SCOII_FIELD_ACCURACY];
  return (ScoiiFix){ time,
                     (gint32)((guint64)track->x + x),
                     (gint32)((guint64)track->y + y),
                     track->object,
                     location.floor,
                     location.cell,
                     (track->accuracy + accuracy) & SCOII_MAX_ACCURACY };
}

/* Clears the marks of the fixes that are not from @low to @high along one axis. Counting modulo
 * 2^32 makes one comparison do, across the date line too. Returns: FALSE if it is plain that none
 * is. */
static gboolean
sift_axis (const ScoiiTracks *block, const ScoiiTrack *track, ScoiiField field, gint32 low,
           gint32 high, guint8 *marks)
{
  const guint32 origin = (guint32)(field == SCOII_FIELD_X ? track->x : track->y);
  const guint32 scale = MAX ((guint32)block->scales[field], 1);
  const guint32 from = (guint32)low - origin, to = (guint32)high - origin;
  const guint32 least = from / scale + (from % scale != 0), most = to / scale;
  const gboolean takes_origin = from == 0 || from > to;
  const guint width = track->widths[field];

  if (from <= to && least > most)
    return FALSE;
  if (!takes_origin || most < scoii_bits_mask (width))
    scoii_bits_sift (block->bits + track->offset + find_field (track, field), track->n_fixes, width,
                     least, most - least, marks);
  return TRUE;
}

guint
scoii_tracks_count (const ScoiiTracks *block, const ScoiiTrack *track, ScoiiBox box, guint32 floor)
{
  guint64 marks[SCOII_TRACK_FIXES / 64];
  guint n = 0;

  memset (marks, 0xff, sizeof marks);
  if (!sift_axis (block, track, SCOII_FIELD_X, box.x0, box.x1, (guint8 *)marks)
      || !sift_axis (block, track, SCOII_FIELD_Y, box.y0, box.y1, (guint8 *)marks))
    return 0;
  for (guint first = 0; first < track->n_fixes; first += 64)
    {
      guint64 left = GUINT64_FROM_LE (marks[first / 64])
                     & scoii_bits_mask (MIN (track->n_fixes - first, 64));

      if (floor == SCOII_EVERY_FLOOR)
        n += (guint)__builtin_popcountll (left);
      else
        for (; left; left &= left - 1)
          n += get_location (block, track, first + (guint)__builtin_ctzll (left)).floor == floor;
    }
  return n;
}
