#include "index/format/tracks.h"

#include "model/vector.h"

/* Consecutive fixes of a track with the same floor and cell. */
typedef struct ScoiiTrackRun
{
  guint32 floor;
  guint32 cell : 23, n_fixes : 9;
} TrackRun;

typedef struct
{
  SCOII_VECTOR (ScoiiTrack) tracks;
  SCOII_VECTOR (TrackRun) runs;
  gint64 *times, *xs, *ys; /* the steps from each fix of a track to the next */
  gsize n_steps;
} Columns;

/* Takes as many of @fixes as make one track. Returns: how many. */
static gsize
add_track (Columns *columns, const ScoiiFix *fixes, gsize most)
{
  ScoiiBox box = { fixes->x, fixes->y, fixes->x, fixes->y };
  TrackRun *runs = scoii_vector_reserve (&columns->runs, most), *run = runs;
  gint64 *times = columns->times + columns->n_steps, *xs = columns->xs + columns->n_steps;
  gint64 *ys = columns->ys + columns->n_steps;
  gsize n = 1, run_start = 0;

  for (;; n++)
    {
      const ScoiiFix *fix = &fixes[n], *before = fix - 1;
      gboolean over = n == most || fix->object != before->object;

      if (over || fix->cell != before->cell || fix->floor != before->floor)
        {
          *run++ = (TrackRun){ before->floor, before->cell & 0x7fffff, (n - run_start) & 0x1ff };
          run_start = n;
        }
      if (over)
        break;
      times[n - 1] = fix->time - before->time;
      xs[n - 1] = (gint64)fix->x - before->x;
      ys[n - 1] = (gint64)fix->y - before->y;
      scoii_box_add (&box, fix->x, fix->y);
    }
  *scoii_vector_push (&columns->tracks) = (ScoiiTrack){
    .first = fixes->time,
    .last = fixes[n - 1].time,
    .box = box,
    .x = fixes->x,
    .y = fixes->y,
    .object = fixes->object,
    .n_fixes = (guint16)n,
    .n_runs = (guint16)(run - runs),
  };
  columns->runs.n += (gsize)(run - runs);
  columns->n_steps += n - 1;
  return n;
}

static void
put_headers (const ScoiiTrack *tracks, gsize n, GByteArray *out)
{
  scoii_put_unsigned (out, n);
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].object - (i ? tracks[i - 1].object : 0));
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].n_fixes);
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].n_runs);
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].first);
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].last - tracks[i].first);
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].x);
  SCOII_PUT_COLUMN (out, n, PLAIN, tracks[i].y);
  SCOII_PUT_COLUMN (out, n, PLAIN, (gint64)tracks[i].x - tracks[i].box.x0);
  SCOII_PUT_COLUMN (out, n, PLAIN, (gint64)tracks[i].y - tracks[i].box.y0);
  SCOII_PUT_COLUMN (out, n, PLAIN, (gint64)tracks[i].box.x1 - tracks[i].x);
  SCOII_PUT_COLUMN (out, n, PLAIN, (gint64)tracks[i].box.y1 - tracks[i].y);
}

/* A run mostly returns to the place of the run before last, which makes these differences 0. */
static void
put_runs (const TrackRun *runs, gsize n, GByteArray *out)
{
  SCOII_PUT_COLUMN (out, n, PLAIN, runs[i].n_fixes);
  SCOII_PUT_COLUMN (out, n, AROUND, (gint64)runs[i].floor - (i > 1 ? runs[i - 2].floor : 0));
  SCOII_PUT_COLUMN (out, n, AROUND, (gint64)runs[i].cell - (i > 1 ? runs[i - 2].cell : 0));
}

void
scoii_tracks_encode (const ScoiiFix *fixes, gsize n_fixes, GByteArray *out)
{
  g_autofree gint64 *steps = g_new (gint64, 3 * n_fixes);
  Columns columns = { .times = steps, .xs = steps + n_fixes, .ys = steps + 2 * n_fixes };

  for (gsize done = 0; done < n_fixes;)
    done += add_track (&columns, fixes + done, MIN (n_fixes - done, SCOII_TRACK_FIXES));
  put_headers (columns.tracks.data, columns.tracks.n, out);
  put_runs (columns.runs.data, columns.runs.n, out);
  scoii_column_encode (columns.times, columns.n_steps, SCOII_COLUMN_PLAIN, out);
  scoii_column_encode (columns.xs, columns.n_steps, SCOII_COLUMN_AROUND, out);
  scoii_column_encode (columns.ys, columns.n_steps, SCOII_COLUMN_AROUND, out);
  for (gsize k = 0; k < n_fixes; k++)
    if (fixes[k].accuracy)
      {
        SCOII_PUT_COLUMN (out, n_fixes, PLAIN, fixes[i].accuracy);
        break;
      }
  g_free (columns.tracks.data);
  g_free (columns.runs.data);
}

static void
free_tracks (ScoiiBlock *base)
{
  ScoiiTracks *block = (ScoiiTracks *)base;

  scoii_column_clear (&block->times);
  scoii_column_clear (&block->xs);
  scoii_column_clear (&block->ys);
  scoii_column_clear (&block->accuracies);
  g_bytes_unref (block->bytes);
  g_free (block->tracks);
  g_free (block->runs);
  g_free (block);
}

static inline gint32
moved (gint32 from, gint64 by)
{
  return (gint32)((guint32)from + (guint32)by);
}

/* Returns: the number of runs. */
static gsize
get_headers (ScoiiReader *reader, ScoiiTracks *block, ScoiiBounds bounds)
{
  gsize n = block->n_tracks = scoii_get_count (reader, SCOII_BLOCK_MAX_FIXES), n_runs = 0;
  ScoiiTrack *tracks = block->tracks = g_new0 (ScoiiTrack, n);
  guint32 object = 0;

  SCOII_GET_COLUMN (reader, n, tracks[i].object = object += (guint32)value);
  SCOII_GET_COLUMN (reader, n, tracks[i].n_fixes = (guint16)value);
  SCOII_GET_COLUMN (reader, n, tracks[i].n_runs = (guint16)value);
  SCOII_GET_COLUMN (reader, n, tracks[i].first = value);
  SCOII_GET_COLUMN (reader, n, tracks[i].last = scoii_wrapping_add (tracks[i].first, value));
  SCOII_GET_COLUMN (reader, n, tracks[i].x = (gint32)value);
  SCOII_GET_COLUMN (reader, n, tracks[i].y = (gint32)value);
  SCOII_GET_COLUMN (reader, n, tracks[i].box.x0 = moved (tracks[i].x, -(gint64)(guint32)value));
  SCOII_GET_COLUMN (reader, n, tracks[i].box.y0 = moved (tracks[i].y, -(gint64)(guint32)value));
  SCOII_GET_COLUMN (reader, n, tracks[i].box.x1 = moved (tracks[i].x, value));
  SCOII_GET_COLUMN (reader, n, tracks[i].box.y1 = moved (tracks[i].y, value));
  for (gsize i = 0; i < n; i++)
    {
      ScoiiTrack *track = &tracks[i];

      track->step = (guint16)(block->n_fixes - i);
      track->run = (guint16)n_runs;
      block->n_fixes += track->n_fixes;
      n_runs += track->n_runs;
      if (!scoii_reader_require (
              reader, track->object < bounds.objects && track->n_runs >= 1
                          && track->n_runs <= track->n_fixes && track->n_fixes <= SCOII_TRACK_FIXES
                          && block->n_fixes <= SCOII_BLOCK_MAX_FIXES
                          && track->first >= SCOII_TIME_MIN && track->first <= track->last
                          && track->last < SCOII_TIME_MAX))
        return 0;
    }
  return n_runs;
}

static void
get_runs (ScoiiReader *reader, ScoiiTracks *block, gsize n, ScoiiBounds bounds)
{
  TrackRun *runs = block->runs = g_new0 (TrackRun, n);
  gboolean sound = TRUE;

  SCOII_GET_COLUMN (reader, n, runs[i].n_fixes = (guint32)value & 0x1ff);
  SCOII_GET_COLUMN (reader, n, runs[i].floor = (guint32)value + (i > 1 ? runs[i - 2].floor : 0));
  SCOII_GET_COLUMN (reader, n,
                    runs[i].cell = ((guint32)value + (i > 1 ? runs[i - 2].cell : 0)) & 0x7fffff);
  for (guint32 t = 0; t < block->n_tracks; t++)
    {
      const ScoiiTrack *track = &block->tracks[t];
      guint n_fixes = 0;

      for (const TrackRun *run = runs + track->run; run < runs + track->run + track->n_runs; run++)
        {
          n_fixes += run->n_fixes;
          sound &= run->floor < bounds.floors && run->cell < bounds.cells;
        }
      sound &= n_fixes == track->n_fixes;
    }
  scoii_reader_require (reader, sound);
}

ScoiiTracks *
scoii_tracks_parse (GBytes *bytes, ScoiiReader *reader, ScoiiBounds bounds)
{
  ScoiiTracks *block = g_new0 (ScoiiTracks, 1);
  gsize n_runs = get_headers (reader, block, bounds), memory = g_bytes_get_size (bytes);

  block->bytes = g_bytes_ref (bytes);
  if (!reader->failed)
    {
      get_runs (reader, block, n_runs, bounds);
      memory += scoii_column_parse (reader, block->n_fixes - block->n_tracks, &block->times);
      memory += scoii_column_parse (reader, block->n_fixes - block->n_tracks, &block->xs);
      memory += scoii_column_parse (reader, block->n_fixes - block->n_tracks, &block->ys);
      if ((block->has_accuracy = scoii_reader_left (reader) > 0))
        memory += scoii_column_parse (reader, block->n_fixes, &block->accuracies);
    }
  block->block.free = free_tracks;
  block->block.memory
      = memory + sizeof *block + block->n_tracks * sizeof (ScoiiTrack) + n_runs * sizeof (TrackRun);
  if (!reader->failed)
    return block;
  free_tracks (&block->block);
  return NULL;
}

void
scoii_tracks_decode (const ScoiiTracks *block, const ScoiiTrack *track, ScoiiWith with,
                     ScoiiFix *fixes)
{
  gint64 buffers[2][SCOII_TRACK_FIXES + 2 * SCOII_GROUP];
  const gsize n_steps = track->n_fixes - 1U;

  if (with & SCOII_WITH_TIMES)
    {
      const gint64 *steps = scoii_column_read (&block->times, track->step, n_steps, buffers[0]);
      gint64 time = fixes[0].time = track->first;

      for (gsize i = 0; i < n_steps; i++)
        fixes[i + 1].time = time = scoii_wrapping_add (time, steps[i]);
    }
  if (with & SCOII_WITH_POSITIONS)
    {
      const gint64 *xs = scoii_column_read (&block->xs, track->step, n_steps, buffers[0]);
      const gint64 *ys = scoii_column_read (&block->ys, track->step, n_steps, buffers[1]);
      gint32 x = fixes[0].x = track->x, y = fixes[0].y = track->y;

      for (gsize i = 0; i < n_steps; i++)
        {
          fixes[i + 1].x = x = moved (x, xs[i]);
          fixes[i + 1].y = y = moved (y, ys[i]);
        }
    }
  if (with & SCOII_WITH_PLACES)
    {
      /* Runs are short and uneven, so a loop over each would mispredict. Mark their starts. */
      guint8 starts[SCOII_TRACK_FIXES + 1] = { 0 };
      const TrackRun *run = block->runs + track->run;

      for (guint i = 0, at = 0; i < track->n_runs; i++)
        starts[at += run[i].n_fixes]++;
      for (gsize i = 0; i <= n_steps; i++)
        {
          run += starts[i];
          fixes[i].object = track->object;
          fixes[i].floor = run->floor;
          fixes[i].cell = run->cell;
          fixes[i].accuracy = 0;
        }
      if (block->has_accuracy)
        {
          const gint64 *values
              = scoii_column_read (&block->accuracies, track->step + (gsize)(track - block->tracks),
                                   track->n_fixes, buffers[0]);

          for (gsize i = 0; i <= n_steps; i++)
            fixes[i].accuracy = (guint32)values[i] & SCOII_MAX_ACCURACY;
        }
    }
}
