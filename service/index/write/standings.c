#include "index/write/standings.h"

/* A row takes about five bytes. Where fixes are so sparse that each row stands for fewer than this,
 * the rows would be a large part of the segment, and the fixes are quick to replay. */
#define FIXES_A_ROW 8

void
scoii_standings_writer_init (ScoiiStandingsWriter *standings, ScoiiSegmentWriter *writer,
                             ScoiiTimeline *timeline)
{
  *standings = (ScoiiStandingsWriter){ .writer = writer };
  scoii_whereabouts_init (&standings->whereabouts, writer->info->settings);
  scoii_timeline_record (timeline, &standings->whereabouts);
}

static void
write_rows (ScoiiSegmentWriter *writer, ScoiiKind kind, ScoiiStandingRows *out)
{
  scoii_write_by_object (writer, kind, out->rows.data, out->rows.n);
  out->rows.n = 0;
}

/* Takes the closed standings of @found, if there are at least @least. */
static void
take (ScoiiSegmentWriter *writer, ScoiiKind kind, ScoiiStandings *found, gsize least,
      guint32 number, ScoiiStandingRows *out)
{
  if (found->closed.n < least)
    return;
  for (gsize i = 0; i < found->closed.n && found->closed.n * FIXES_A_ROW <= out->n_fixes; i++)
    {
      const ScoiiStanding *standing = &found->closed.data[i];
      const gboolean located = standing->cell == SCOII_UNKNOWN_CELL;

      *scoii_vector_push (&out->rows) = (ScoiiSpan){
        standing->from, standing->to,    located ? SCOII_OUTSIDE : standing->cell,
        number,         located ? 1 : 0,
      };
      if (out->rows.n == SCOII_BLOCK_SPANS)
        write_rows (writer, kind, out);
    }
  found->closed.n = out->n_fixes = 0;
}

static void
take_both (ScoiiStandingsWriter *standings, gsize least, guint32 number)
{
  ScoiiWhereabouts *found = &standings->whereabouts;

  take (standings->writer, SCOII_KIND_HEADS, &found->heads, least, number, &standings->heads);
  take (standings->writer, SCOII_KIND_PLACED, &found->placed, least, number, &standings->placed);
}

void
scoii_standings_writer_add (ScoiiStandingsWriter *standings, guint32 number, gsize n_fixes)
{
  standings->heads.n_fixes += n_fixes;
  standings->placed.n_fixes += n_fixes;
  take_both (standings, SCOII_BLOCK_SPANS, number);
}

void
scoii_standings_writer_end_object (ScoiiStandingsWriter *standings, guint32 number)
{
  scoii_whereabouts_end_object (&standings->whereabouts);
  take_both (standings, 0, number);
}

void
scoii_standings_writer_end (ScoiiStandingsWriter *standings)
{
  write_rows (standings->writer, SCOII_KIND_HEADS, &standings->heads);
  write_rows (standings->writer, SCOII_KIND_PLACED, &standings->placed);
  g_free (standings->heads.rows.data);
  g_free (standings->placed.rows.data);
  scoii_whereabouts_clear (&standings->whereabouts);
}
