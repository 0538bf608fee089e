#include "readers/rows/split.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define MAX_LINES_IN_ROW 100

/* Returns: a bit for each of 16 bytes that is @delimiter, a quote, below @least or not ASCII. */
static inline guint
find_marks (const char *text, char delimiter, char least)
{
#ifdef __SSE2__
  __m128i bytes = _mm_loadu_si128 ((const __m128i *)text);

  return (guint)_mm_movemask_epi8 (_mm_cmpeq_epi8 (bytes, _mm_set1_epi8 (delimiter))
                                   | _mm_cmpeq_epi8 (bytes, _mm_set1_epi8 ('"'))
                                   | _mm_cmplt_epi8 (bytes, _mm_set1_epi8 (least)));
#else
  guint marks = 0;

  for (guint i = 0; i < 16; i++)
    marks |= (guint)(text[i] == delimiter || text[i] == '"' || (gint8)text[i] < (gint8)least) << i;
  return marks;
#endif
}

guint
scoii_split_plain (ScoiiSplit *split, const char *text, guint n_columns, guint most,
                   const char **ends)
{
  const char *start = text;
  char delimiter = split->delimiter;
  ScoiiField *field = split->fields, *last = field + n_columns - 1;
  guint count = 0;

  most = MIN (most, SCOII_SPLIT_MAX_FIELDS / n_columns);
  for (const char *block = text;; block += 64)
    {
      guint64 marks = 0;

      for (int i = 0; i < 64; i += 16)
        marks |= (guint64)find_marks (block + i, delimiter, '!') << i;
      for (; marks; marks &= marks - 1)
        {
          const char *at = block + (guint)__builtin_ctzll (marks);

          if (G_LIKELY (field != last ? *at == delimiter : at[*at == '\r'] == '\n' && at >= start))
            {
              *field = (ScoiiField){ start, (gsize)(at - start) };
              start = at + 1;
              if (field++ != last)
                continue;
              ends[count++] = start += *at == '\r';
              last += n_columns;
              if (count == most)
                return count;
            }
          else if (at >= start && (*at != ' ' || at == start || at[1] == delimiter || at[1] < ' '))
            return count;
        }
    }
}

static inline ScoiiField
trim (const char *from, const char *to)
{
  while (G_UNLIKELY (*from == ' ') && from < to)
    from++;
  while (from < to && G_UNLIKELY (to[-1] == ' '))
    to--;
  return (ScoiiField){ from, (gsize)(to - from) };
}

/* Returns: the first @stop (unless 0) or line end from @at on, or @end. Sets *@unusual on passing a
 * byte that is not printable ASCII. */
static const char *
find_stop (const char *at, const char *end, char stop, gboolean *unusual)
{
  for (;; at += 16)
    for (guint marks = find_marks (at, stop, ' '); marks; marks &= marks - 1)
      {
        const char *mark = at + __builtin_ctz (marks);

        if (mark >= end || *mark == '\n' || *mark == '\r' || (stop && *mark == stop)
            || (stop == ' ' && *mark == '\t'))
          return mark;
        *unusual |= *mark != '"';
      }
}

typedef struct
{
  const char *at, *end;
  char *unquoted;
  gboolean unusual;
} Scan;

/* Reads from an opening quote. Returns: FALSE if it is not closed. */
static gboolean
scan_quoted (ScoiiSplit *split, Scan *scan, ScoiiField *field)
{
  const char *from = ++scan->at;
  gboolean doubled = FALSE;

  for (;; scan->at++)
    {
      scan->at = find_stop (scan->at, scan->end, '"', &scan->unusual);
      if (scan->at == scan->end || split->n_lines > MAX_LINES_IN_ROW)
        return FALSE;
      if (*scan->at != '"')
        split->n_lines += scan->at[0] == '\n' || scan->at[1] != '\n';
      else if (scan->at[1] != '"')
        break;
      else
        {
          doubled = TRUE;
          scan->at++;
        }
    }

  *field = (ScoiiField){ from, (gsize)(scan->at - from) };
  if (doubled)
    {
      field->text = scan->unquoted;
      for (; from < scan->at; from += *from == '"' ? 2 : 1)
        *scan->unquoted++ = *from;
      field->length = (gsize)(scan->unquoted - field->text);
    }
  for (scan->at++; *scan->at == ' ' && split->delimiter != ' ';)
    scan->at++;
  return TRUE;
}

/* Reads up to the row's line end. Returns: what is wrong with it, or NULL. */
static const char *
scan_fields (ScoiiSplit *split, Scan *scan)
{
  for (; split->n_fields < SCOII_SPLIT_MAX_FIELDS; scan->at++)
    {
      ScoiiField *field = &split->fields[split->n_fields++];

      while (*scan->at == ' ' || (*scan->at == '\t' && split->delimiter == ' '))
        scan->at++;

      const char *from = scan->at;

      if (*from != '"' || !split->delimiter)
        {
          scan->at = find_stop (from, scan->end, split->delimiter, &scan->unusual);
          *field = trim (from, scan->at);
        }
      else if (!scan_quoted (split, scan, field))
        return "a quote is never closed";

      if (scan->at == scan->end || *scan->at == '\n' || *scan->at == '\r')
        return NULL;
      if (*scan->at != split->delimiter && !(*scan->at == '\t' && split->delimiter == ' '))
        return "a quote is not closed where its field ends";
    }
  return "the row has more than " G_STRINGIFY (SCOII_SPLIT_MAX_FIELDS) " fields";
}

const char *
scoii_split_row (ScoiiSplit *split, const char *text, const char *end, gboolean last)
{
  Scan scan = { text, end, split->unquoted, FALSE };

  split->n_fields = 0;
  split->n_lines = 1;
  split->problem = scan_fields (split, &scan);
  if (split->problem && (scan.at < end || last))
    {
      scan.at = find_stop (text, end, 0, &scan.unusual);
      split->n_lines = 1;
    }
  if (!last && scan.at + (*scan.at == '\r') >= end)
    return NULL;

  split->length = (gsize)(scan.at - text);
  if (scan.unusual && !g_utf8_validate_len (text, split->length, NULL))
    split->problem = SCOII_NOT_UTF8;
  if (scan.at == end)
    return end;
  return scan.at + (scan.at[0] == '\r' && scan.at[1] == '\n' ? 2 : 1);
}
