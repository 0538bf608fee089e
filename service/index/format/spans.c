#include "index/format/spans.h"

#define AT_ONCE ((gsize)4 * SCOII_GROUP)

enum
{
  CELL,
  OBJECT,
  COUNT,
  LENGTH,
  FIRST,
  N_COLUMNS
};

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

/* Writes each of the @n spans from @start on once, whole. Returns: whether they make sense. */
static gboolean
decode_spans (const ScoiiColumn *columns, gsize start, gsize n, ScoiiKind kind, ScoiiBounds bounds,
              ScoiiSpan *spans)
{
  gint64 values[N_COLUMNS][AT_ONCE + 2 * SCOII_GROUP], before = time_before (spans, start, kind);
  gboolean sound = TRUE;

  for (guint k = 0; k < N_COLUMNS; k++)
    scoii_column_read (&columns[k], start, n, values[k]);
  for (gsize i = 0; i < n; i++)
    {
      const gint64 first = scoii_wrapping_add (before, values[FIRST][i]);
      const ScoiiSpan span
          = { first, scoii_wrapping_add (first, values[LENGTH][i]), (guint32)values[CELL][i],
              (guint32)values[OBJECT][i], (guint32)values[COUNT][i] };

      sound &= (span.cell < bounds.cells) & (span.object < bounds.objects)
               & (first >= SCOII_TIME_MIN) & (first <= span.last) & (span.last < SCOII_TIME_MAX);
      before = kind == SCOII_KIND_OBJECT_STOPS ? span.last : first;
      spans[start + i] = span;
    }
  return sound;
}

ScoiiSpans *
scoii_spans_parse (ScoiiReader *reader, ScoiiKind kind, ScoiiBounds bounds)
{
  guint32 n = scoii_get_count (reader, SCOII_BLOCK_SPANS);
  gsize memory = sizeof (ScoiiSpans) + n * sizeof (ScoiiSpan);
  g_autofree ScoiiSpans *block = g_malloc (memory);
  ScoiiColumn columns[N_COLUMNS];
  gboolean sound = TRUE;

  *block = (ScoiiSpans){ { .memory = memory, .free = free_spans }, n };
  for (guint k = 0; k < N_COLUMNS; k++)
    scoii_column_parse (reader, n, &columns[k]);
  for (gsize start = 0; start < n && !reader->failed; start += AT_ONCE)
    sound &= decode_spans (columns, start, MIN (AT_ONCE, n - start), kind, bounds, block->spans);
  for (guint k = 0; k < N_COLUMNS; k++)
    scoii_column_clear (&columns[k]);
  return scoii_reader_require (reader, sound) ? g_steal_pointer (&block) : NULL;
}
