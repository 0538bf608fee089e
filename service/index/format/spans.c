#include "index/format/spans.h"

enum
{
  CELL,
  OBJECT,
  COUNT,
  LENGTH,
  FIRST,
  N_COLUMNS
};

/* The time that the span after @span is written against: an object's span mostly begins as the one
 * before ends, and a cell's rows rise in their first time. */
static inline gint64
get_origin (const ScoiiSpan *span, ScoiiKind kind)
{
  return kind == SCOII_KIND_CELL || kind == SCOII_KIND_CELL_STOPS ? span->first : span->last;
}

void
scoii_spans_encode (const ScoiiSpan *spans, gsize n, ScoiiKind kind, GByteArray *out)
{
  scoii_put_unsigned (out, n);
  SCOII_PUT_COLUMN (out, n, PLAIN, spans[i].cell);
  SCOII_PUT_COLUMN (out, n, PLAIN, spans[i].object);
  SCOII_PUT_COLUMN (out, n, PLAIN, spans[i].count);
  SCOII_PUT_COLUMN (out, n, PLAIN, spans[i].last - spans[i].first);
  SCOII_PUT_COLUMN (out, n, AROUND, spans[i].first - (i ? get_origin (&spans[i - 1], kind) : 0));
}

static void
free_spans (ScoiiBlock *block)
{
  g_free (block);
}

/* Writes each of the @n spans once, whole. Returns: whether they make sense. */
static gboolean
decode_spans (gint64 *const *columns, gsize n, ScoiiKind kind, ScoiiBounds bounds,
              ScoiiSpan *restrict spans)
{
  gint64 before = 0;
  gboolean sound = TRUE;

  for (gsize i = 0; i < n; i++)
    {
      const gint64 first = scoii_wrapping_add (before, columns[FIRST][i]);
      const ScoiiSpan span
          = { first, scoii_wrapping_add (first, columns[LENGTH][i]), (guint32)columns[CELL][i],
              (guint32)columns[OBJECT][i], (guint32)columns[COUNT][i] };

      sound &= (span.cell < bounds.cells) & (span.object < bounds.objects)
               & (first >= SCOII_TIME_MIN) & (first <= span.last) & (span.last < SCOII_TIME_MAX);
      before = get_origin (&span, kind);
      spans[i] = span;
    }
  return sound;
}

ScoiiSpans *
scoii_spans_parse (ScoiiReader *reader, ScoiiKind kind, ScoiiBounds bounds)
{
  guint32 n = scoii_get_count (reader, SCOII_BLOCK_SPANS);
  gsize memory = sizeof (ScoiiSpans) + n * sizeof (ScoiiSpan);
  g_autofree ScoiiSpans *block = g_malloc (memory);
  gint64 room[N_COLUMNS][SCOII_BLOCK_SPANS + 1], *columns[N_COLUMNS];

  *block = (ScoiiSpans){ { .memory = memory, .free = free_spans }, n };
  for (guint k = 0; k < N_COLUMNS; k++)
    columns[k] = scoii_column_decode_into (reader, n, room[k]);

  const gboolean sound = decode_spans (columns, n, kind, bounds, block->spans);
  return scoii_reader_require (reader, sound) ? g_steal_pointer (&block) : NULL;
}
