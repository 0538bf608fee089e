#include "index/format/fixes/former-tracks.h"

#include "index/format/column.h"

#define BOX_COLUMNS 4

typedef struct
{
  ScoiiFix first;
  guint16 n_fixes;
} FormerTrack;

/* Gives each fix the floor and cell of its run. */
static void
get_runs (ScoiiReader *reader, gsize n_runs, ScoiiFix *fixes, gsize n_fixes)
{
  g_autofree gint64 *lengths = scoii_column_decode (reader, n_runs);
  g_autofree gint64 *floors = scoii_column_decode (reader, n_runs);
  g_autofree gint64 *cells = scoii_column_decode (reader, n_runs);
  gsize done = 0;

  for (gsize i = 0;
       i < n_runs && scoii_reader_require (reader, (guint64)lengths[i] <= n_fixes - done); i++)
    {
      floors[i] = scoii_wrapping_add (floors[i], i > 1 ? floors[i - 2] : 0);
      cells[i] = scoii_wrapping_add (cells[i], i > 1 ? cells[i - 2] : 0);
      for (const gsize end = done + (gsize)lengths[i]; done < end; done++)
        {
          fixes[done].floor = (guint32)floors[i];
          fixes[done].cell = (guint32)cells[i];
        }
    }
  scoii_reader_require (reader, done == n_fixes);
}

static void
get_steps (ScoiiReader *reader, const FormerTrack *tracks, gsize n_tracks, ScoiiFix *fixes,
           gsize n_fixes)
{
  g_autofree gint64 *times = scoii_column_decode (reader, n_fixes - n_tracks);
  g_autofree gint64 *xs = scoii_column_decode (reader, n_fixes - n_tracks);
  g_autofree gint64 *ys = scoii_column_decode (reader, n_fixes - n_tracks);
  gboolean sound = TRUE;

  for (gsize t = 0, step = 0; t < n_tracks; t++)
    {
      ScoiiFix at = tracks[t].first;

      for (guint i = 0; i < tracks[t].n_fixes; i++, fixes++)
        {
          if (i > 0)
            {
              at.time = scoii_wrapping_add (at.time, times[step]);
              at.x = (gint32)scoii_wrapping_add (at.x, xs[step]);
              at.y = (gint32)scoii_wrapping_add (at.y, ys[step++]);
            }
          sound &= scoii_window_holds (SCOII_ALL_TIME, at.time);
          *fixes = (ScoiiFix){ at.time, at.x, at.y, at.object, fixes->floor, fixes->cell, 0 };
        }
    }
  scoii_reader_require (reader, sound);
}

ScoiiFix *
scoii_former_tracks_decode (ScoiiReader *reader, gsize most, gsize *n_fixes)
{
  const gsize n = scoii_get_count (reader, most);
  g_autofree FormerTrack *tracks = g_new0 (FormerTrack, n + 1);
  gboolean sound = TRUE;
  guint32 object = 0;
  gsize n_runs = 0;

  *n_fixes = 0;
  SCOII_GET_COLUMN (reader, n, tracks[i].first.object = object += (guint32)value);
  SCOII_GET_COLUMN (reader, n, {
    *n_fixes += tracks[i].n_fixes = (guint16)value;
    sound &= tracks[i].n_fixes > 0;
  });
  SCOII_GET_COLUMN (reader, n, n_runs += (guint16)value);
  SCOII_GET_COLUMN (reader, n, tracks[i].first.time = value);
  g_free (scoii_column_decode (reader, n)); /* lengths */
  SCOII_GET_COLUMN (reader, n, tracks[i].first.x = (gint32)value);
  SCOII_GET_COLUMN (reader, n, tracks[i].first.y = (gint32)value);
  for (guint i = 0; i < BOX_COLUMNS; i++)
    g_free (scoii_column_decode (reader, n));
  if (!scoii_reader_require (reader, sound && n > 0 && *n_fixes <= most && n_runs <= *n_fixes))
    return NULL;

  g_autofree ScoiiFix *fixes = g_new0 (ScoiiFix, *n_fixes);
  get_runs (reader, n_runs, fixes, *n_fixes);
  get_steps (reader, tracks, n, fixes, *n_fixes);
  return scoii_reader_require (reader, !scoii_reader_left (reader)) ? g_steal_pointer (&fixes)
                                                                    : NULL;
}
