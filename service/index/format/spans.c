#include "index/format/spans.h"

/* The time that the span at @i is written against: an object's stop mostly begins as the one before
 * ends, and a cell's rows rise in their first time. */
static inline gint64
time_before (const ScoiiSpan *spans, gsize i, ScoiiKind kind)
{
  if (i == 0)
    return 0;
  return kind == SCOII_KIND_CELL || kind == SCOII_KIND_CELL_STOPS ? spans[i - 1].first
                                                                  : spans[i - 1].last;
}

void
scoii_spans_encode (const ScoiiSpan *spans, gsize n, ScoiiKind kind, GByteArray *out)
{
  scoii_put_unsigned (out, n);
  SCOII_PUT_COLUMN (out, n, PLAIN, spans[i].cell);
  SCOII_PUT_COLUMN (out, n, PLAIN, spans[i].object);
  SCOII_PUT_COLUMN (out, n, PLAIN, spans[i].count);
  SCOII_PUT_COLUMN (out, n, PLAIN, spans[i].last - spans[i].first);
  SCOII_PUT_COLUMN (out, n, AROUND, spans[i].first - time_before (spans, i, kind));
}

static void
free_spans (ScoiiBlock *block)
{
  g_free (block);
}

ScoiiSpans *
scoii_spans_parse (ScoiiReader *reader, ScoiiKind kind, ScoiiBounds bounds)
{
  guint32 n = scoii_get_count (reader, SCOII_BLOCK_SPANS);
  gsize memory = sizeof (ScoiiSpans) + n * sizeof (ScoiiSpan);
  g_autofree ScoiiSpans *block = g_malloc0 (memory);
  ScoiiSpan *spans = block->spans;
  gboolean sound = TRUE;

  block->block = (ScoiiBlock){ .memory = memory, .free = free_spans };
  block->n_spans = n;
  SCOII_GET_COLUMN (reader, n, sound &= (spans[i].cell = (guint32)value) < bounds.cells);
  SCOII_GET_COLUMN (reader, n, sound &= (spans[i].object = (guint32)value) < bounds.objects);
  SCOII_GET_COLUMN (reader, n, spans[i].count = (guint32)value);
  SCOII_GET_COLUMN (reader, n, spans[i].last = value);
  SCOII_GET_COLUMN (reader, n, {
    spans[i].first = scoii_wrapping_add (time_before (spans, i, kind), value);
    spans[i].last = scoii_wrapping_add (spans[i].first, spans[i].last);
    sound &= spans[i].first >= SCOII_TIME_MIN && spans[i].first <= spans[i].last
             && spans[i].last < SCOII_TIME_MAX;
  });
  return scoii_reader_require (reader, sound) ? g_steal_pointer (&block) : NULL;
}
