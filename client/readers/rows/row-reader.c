#include "readers/rows/row-reader.h"

#include <string.h>

#include "readers/rows/json-row.h"
#include "readers/rows/split.h"
#include "text/append.h"

#define BUFFER_BYTES (1 << 20)
#define READ_BYTES (128 << 10) /* stays in the processor's cache */
#define MAX_LINES_ABOVE_HEADER 100

struct ScoiiRowReader
{
  ScoiiInput *input;
  GPtrArray *columns;
  guint n_needed; /* columns up to the last that has a name */
  char *header;
  gsize header_length;
  ScoiiJsonRow *json;

  gsize kept, next, end; /* in @buffer: what must stay, the next row, and the end of the text */
  gboolean last;
  guint64 next_line;
  ScoiiRow row;
  ScoiiSplit split;
  const char *ends[SCOII_ROWS_MAX_PEEK]; /* of the rows last peeked at */
  char problem[80];
  char buffer[BUFFER_BYTES + SCOII_FIELD_PADDING];
  char scratch[BUFFER_BYTES + SCOII_FIELD_PADDING];
};

static gboolean
is_filler (char byte)
{
  return byte && !(byte & 0x80) && !g_ascii_isalnum (byte);
}

gboolean
scoii_same_name (const char *a, const char *b)
{
  for (;; a++, b++)
    {
      while (is_filler (*a))
        a++;
      while (is_filler (*b))
        b++;
      if (!*a || g_ascii_tolower (*a) != g_ascii_tolower (*b))
        return *a == *b;
    }
}

static gboolean
refill (ScoiiRowReader *reader, GError **error)
{
  memmove (reader->buffer, reader->buffer + reader->kept, reader->end - reader->kept);
  reader->next -= reader->kept;
  reader->end -= reader->kept;
  reader->kept = 0;
  if (BUFFER_BYTES - reader->end < 16)
    return scoii_refuse (
        error, "%s:%" G_GUINT64_FORMAT ": the row is longer than 1 MiB; give CSV or JSON Lines",
        scoii_input_get_name (reader->input), reader->next_line);

  gssize count = scoii_input_read (reader->input, reader->buffer + reader->end,
                                   MIN (READ_BYTES, BUFFER_BYTES - reader->end), error);

  if (count < 0)
    return FALSE;
  reader->last = count == 0;
  reader->end += (gsize)count;
  memset (reader->buffer + reader->end, 0, SCOII_FIELD_PADDING);
  return TRUE;
}

/* Splits the next row, whatever it holds. Returns: FALSE at the end, or with @error set. */
static inline gboolean
advance (ScoiiRowReader *reader, GError **error)
{
  for (;;)
    {
      const char *text = reader->buffer + reader->next, *end = reader->buffer + reader->end;

      if (memcmp (text, SCOII_BOM, 3) == 0 && !reader->header)
        text += 3;

      const char *next
          = text < end ? scoii_split_row (&reader->split, text, end, reader->last) : NULL;

      if (next)
        {
          reader->row.line = reader->next_line;
          reader->row.source = (ScoiiField){ text, reader->split.length };
          reader->row.problem = reader->split.problem;
          reader->next_line += reader->split.n_lines;
          reader->next = (gsize)(next - reader->buffer);
          return TRUE;
        }
      if (reader->last || !refill (reader, error))
        return FALSE;
    }
}

/* Returns: how many fields the row has, up to the last that holds anything but white space. */
static guint
count_filled (const ScoiiSplit *split)
{
  for (guint count = split->n_fields; count > 0; count--)
    {
      ScoiiField field = split->fields[count - 1];

      for (gsize i = 0; i < field.length; i++)
        if (!g_ascii_isspace (field.text[i]))
          return count;
    }
  return 0;
}

static void
fit_to_header (ScoiiRowReader *reader)
{
  ScoiiSplit *split = &reader->split;

  if (split->n_fields < reader->n_needed || count_filled (split) > reader->n_needed)
    {
      g_snprintf (reader->problem, sizeof reader->problem,
                  "the row has %u field%s where the header has %u", split->n_fields,
                  split->n_fields == 1 ? "" : "s", reader->n_needed);
      reader->row.problem = reader->problem;
    }
}

/* As where files were joined end to end, each perhaps with its byte-order mark. */
static inline gboolean
repeats_header (const ScoiiRowReader *reader)
{
  ScoiiField source = reader->row.source;
  gsize mark = memcmp (source.text, SCOII_BOM, 3) == 0 ? 3 : 0;

  return source.text[mark] == reader->header[0] && source.length == mark + reader->header_length
         && memcmp (source.text + mark, reader->header, reader->header_length) == 0;
}

const ScoiiRow *
scoii_row_reader_next (ScoiiRowReader *reader, GError **error)
{
  ScoiiRow *row = &reader->row;
  ScoiiSplit *split = &reader->split;

  for (reader->kept = reader->next; advance (reader, error); reader->kept = reader->next)
    {
      if (row->problem)
        return row;
      if ((split->n_fields == 1 || split->fields[0].length == 0) && count_filled (split) == 0)
        continue;
      if (reader->json)
        {
          row->problem
              = scoii_json_row_split (reader->json, row->source, reader->scratch, split->fields);
          row->n_fields = reader->columns->len;
        }
      else if (repeats_header (reader))
        continue;
      else if (split->n_fields != reader->n_needed)
        fit_to_header (reader);
      return row;
    }
  return NULL;
}

ScoiiRows
scoii_row_reader_peek (ScoiiRowReader *reader, guint most)
{
  ScoiiRows rows = { reader->next_line, reader->split.fields, 0, reader->n_needed };

  if (reader->header && most > 0)
    rows.n_rows = scoii_split_plain (&reader->split, reader->buffer + reader->next, rows.n_columns,
                                     MIN (most, SCOII_ROWS_MAX_PEEK), reader->ends);
  return rows;
}

void
scoii_row_reader_skip (ScoiiRowReader *reader, guint n_rows)
{
  if (n_rows > 0)
    reader->next = (gsize)(reader->ends[n_rows - 1] - reader->buffer);
  reader->next_line += n_rows;
}

/* One way to read one line as the header. */
typedef struct
{
  gsize offset;
  guint64 line;
  char delimiter;
  guint n_expected, n_fields;
} Candidate;

static gboolean
read_as (ScoiiRowReader *reader, const Candidate *candidate, GError **error)
{
  reader->next = candidate->offset;
  reader->next_line = candidate->line;
  reader->split.delimiter = candidate->delimiter;
  return advance (reader, error);
}

static guint
count_expected (const ScoiiSplit *split, const char *const *expected)
{
  guint count = 0;

  for (guint i = 0; i < split->n_fields; i++)
    {
      g_autofree char *name = g_strndup (split->fields[i].text, split->fields[i].length);

      for (gsize k = 0; *name && expected[k]; k++)
        if (scoii_same_name (name, expected[k]))
          {
            count++;
            break;
          }
    }
  return count;
}

/* Tries each delimiter on the line of @candidate, and keeps in @best what looks most like a
 * header. */
static gboolean
consider (ScoiiRowReader *reader, Candidate candidate, const char *const *expected, Candidate *best,
          GError **error)
{
  for (const char *delimiter = ",;\t|"; *delimiter; delimiter++)
    {
      candidate.delimiter = *delimiter;
      if (!read_as (reader, &candidate, error))
        return FALSE;
      if (reader->row.problem)
        continue;
      candidate.n_fields = count_filled (&reader->split);
      candidate.n_expected = count_expected (&reader->split, expected);
      if (candidate.n_expected >= 2 ? candidate.n_expected > best->n_expected
                                    : best->n_expected < 2 && candidate.n_fields > best->n_fields)
        *best = candidate;
    }
  return TRUE;
}

static gboolean
take_header (ScoiiRowReader *reader, const Candidate *header, GError **error)
{
  if (!read_as (reader, header, error))
    return FALSE;
  reader->header = g_strndup (reader->row.source.text, reader->row.source.length);
  reader->header_length = reader->row.source.length;
  reader->n_needed = reader->row.n_fields = header->n_fields;
  for (guint i = 0; i < header->n_fields; i++)
    g_ptr_array_add (reader->columns,
                     g_strndup (reader->split.fields[i].text, reader->split.fields[i].length));
  return TRUE;
}

/* If the last line is a JSON object, takes its keys and goes back to the top of the file. */
static gboolean
take_keys (ScoiiRowReader *reader)
{
  reader->json = scoii_json_row_new (reader->columns);
  if (scoii_json_row_split (reader->json, reader->row.source, reader->scratch, reader->split.fields)
      || reader->columns->len == 0)
    {
      g_clear_pointer (&reader->json, scoii_json_row_free);
      g_ptr_array_set_size (reader->columns, 0);
      return FALSE;
    }
  reader->next = 0;
  reader->next_line = 1;
  return TRUE;
}

/* Returns: why a file in which no header was recognised cannot be read at all, or NULL. */
static const char *
find_other_format (const char *start, const char *problem)
{
  if (g_str_has_prefix (start, SCOII_BOM))
    start += 3;
  start += strspn (start, " \t\r\n");
  if (g_str_has_prefix (start, "PK\3\4") || g_str_has_prefix (start, "PAR1"))
    return "this is a workbook, a ZIP or a Parquet file; save it as CSV";
  if (!problem && (*start == '[' || *start == '{'))
    return "this JSON does not have one object on each line; jq -c '.[]' rewrites an array so";
  return problem;
}

static gboolean
find_header (ScoiiRowReader *reader, const char *const *expected, GError **error)
{
  g_autoptr (GError) failure = NULL;
  Candidate whole = { .line = 1 }, best = { 0 };
  const char *problem = NULL;

  while (best.n_expected < 2 && whole.line <= MAX_LINES_ABOVE_HEADER
         && read_as (reader, &whole, &failure))
    {
      gsize next = reader->next;

      problem = problem ? problem : reader->row.problem;
      if (!reader->row.problem && take_keys (reader))
        return TRUE;
      if (!consider (reader, whole, expected, &best, &failure))
        break;
      whole.offset = next;
      whole.line++;
    }
  if (failure)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (best.n_expected < 2 && (problem = find_other_format (reader->buffer, problem)))
    return scoii_refuse (error, "%s: %s", scoii_input_get_name (reader->input), problem);
  if (best.n_fields > 0)
    return take_header (reader, &best, error);
  reader->next = reader->end;
  return reader->last
         || scoii_refuse (error, "%s: there is no header in the first %d lines",
                          scoii_input_get_name (reader->input), MAX_LINES_ABOVE_HEADER);
}

ScoiiRowReader *
scoii_row_reader_open (const char *path, const char *encoding, const char *const *expected,
                       GError **error)
{
  g_autoptr (ScoiiRowReader) reader = g_new0 (ScoiiRowReader, 1);

  reader->columns = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  reader->split.unquoted = reader->scratch;
  reader->row.fields = reader->split.fields;
  reader->input = scoii_input_open (path, encoding, error);
  return reader->input && find_header (reader, expected, error) ? g_steal_pointer (&reader) : NULL;
}

void
scoii_row_reader_free (ScoiiRowReader *reader)
{
  g_clear_pointer (&reader->input, scoii_input_free);
  g_clear_pointer (&reader->json, scoii_json_row_free);
  g_ptr_array_unref (reader->columns);
  g_free (reader->header);
  g_free (reader);
}

const char *const *
scoii_row_reader_get_columns (const ScoiiRowReader *reader)
{
  return (const char *const *)reader->columns->pdata;
}

int
scoii_row_reader_find_column (const ScoiiRowReader *reader, const char *name, int start)
{
  for (int i = start; i < (int)reader->columns->len; i++)
    if (scoii_same_name (reader->columns->pdata[i], name))
      return i;
  return -1;
}

const char *
scoii_row_reader_get_header (const ScoiiRowReader *reader)
{
  return reader->header;
}

char
scoii_row_reader_get_delimiter (const ScoiiRowReader *reader)
{
  return reader->split.delimiter;
}

ScoiiInput *
scoii_row_reader_get_input (ScoiiRowReader *reader)
{
  return reader->input;
}

char *
scoii_row_reader_dup_text (const ScoiiRowReader *reader, ScoiiField field)
{
  char *text = field.length > 0 ? g_strndup (field.text, field.length) : g_strdup ("");

  if (!reader->json && *text == '\'' && scoii_csv_needs_guard (text + 1))
    memmove (text, text + 1, field.length);
  return text;
}
