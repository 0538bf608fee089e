/* A piece's standings are true on the terms that its stops are, except that nothing after the
 * instant matters. */
#include "query/motion/standings.h"

#include "model/search.h"
#include "query/scans/stops.h"

/* Finds the piece that has the object's last fix up to @at, unless pieces overlap. */
static gboolean
find_latest (const ScoiiQuery *query, const ScoiiObject *object, gint64 at, ScoiiPiece *latest)
{
  const ScoiiWindow window = { at - query->settings.max_gap, at + 1 };
  ScoiiPiece piece;

  latest->first = SCOII_TIME_MIN;
  SCOII_EACH_SOURCE (query->scan, window, source)
    if (scoii_scan_find_piece (query->scan, source, object, &piece)
        && scoii_window_meets (window, piece.first, piece.last) && piece.first > latest->first)
      *latest = piece;
  return latest->first != SCOII_TIME_MIN;
}

static gboolean
arrives_with_carry (ScoiiQuery *query, const ScoiiObject *object, const ScoiiPiece *piece)
{
  g_autoptr (GByteArray) carry = g_byte_array_new ();
  g_auto (ScoiiTimeline) timeline;

  scoii_timeline_init (&timeline, query->settings, scoii_ignore_stop, NULL);
  scoii_stops_resume (query, object, piece->first, &timeline);
  scoii_timeline_save (&timeline, carry);
  return scoii_carry_equal ((ScoiiCarry){ carry->data, carry->len }, piece->entry->carry_in);
}

static gboolean
may_trust (ScoiiQuery *query, const ScoiiObject *object, const ScoiiPiece *piece, gint64 at)
{
  const ScoiiWindow window = { piece->first - query->settings.max_gap, at + 1 };
  gboolean follows = FALSE;
  ScoiiPiece other;

  if (!scoii_object_allows (object, piece->first, MIN (at, piece->last)))
    return FALSE;
  SCOII_EACH_SOURCE (query->scan, window, source)
    if (source != piece->source && scoii_scan_find_piece (query->scan, source, object, &other)
        && scoii_window_meets (window, other.first, other.last))
      {
        if (other.last >= piece->first)
          return FALSE;
        follows = TRUE;
      }
  return follows ? arrives_with_carry (query, object, piece) : piece->entry->carry_in.size == 0;
}

static gboolean
find_row (ScoiiScan *scan, const ScoiiPiece *piece, ScoiiKind kind, gint64 at, ScoiiSpan *row)
{
  const ScoiiDirectory *directory = scoii_scan_get_directory (scan, piece->source, kind);
  const guint32 object = piece->number, number = scoii_directory_seek (directory, object, at + 1);
  const ScoiiSpans *block = number < directory->n && directory->data[number].low <= object
                                ? scoii_scan_get_block (scan, piece->source, kind, number)
                                : NULL;
  gboolean found = FALSE;

  if (block && block->n_spans)
    {
      const ScoiiSpan *rows = block->spans;

      *row = rows[SCOII_SEARCH (block->n_spans - 1, i,
                                (rows[i].object < object)
                                    | ((rows[i].object == object) & (rows[i].last <= at)))];
      found = row->object == object && row->first <= at && at < row->last;
    }
  scoii_block_unref (block);
  return found;
}

gboolean
scoii_standing_find (ScoiiQuery *query, const ScoiiObject *object, ScoiiKind kind, gint64 at,
                     ScoiiSpan *row)
{
  ScoiiPiece piece;

  return find_latest (query, object, at, &piece) && scoii_piece_has_stops (&piece, query->settings)
         && find_row (query->scan, &piece, kind, at, row) && may_trust (query, object, &piece, at);
}
