#include "readers/sheet.h"

#include <string.h>

#include "readers/json-row.h"
#include "readers/split.h"
#include "text/append.h"

#define BUFFER_BYTES (1 << 20)
#define READ_BYTES (128 << 10) /* stays in the processor's cache */
#define MAX_LINES_ABOVE_HEADER 100

struct ScoiiSheet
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
  const char *ends[SCOII_SHEET_MAX_PEEK]; /* of the rows last peeked at */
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
refill (ScoiiSheet *sheet, GError **error)
{
  memmove (sheet->buffer, sheet->buffer + sheet->kept, sheet->end - sheet->kept);
  sheet->next -= sheet->kept;
  sheet->end -= sheet->kept;
  sheet->kept = 0;
  if (BUFFER_BYTES - sheet->end < 16)
    return scoii_bad_input (
        error, "%s:%" G_GUINT64_FORMAT ": the row is longer than 1 MiB; give CSV or JSON Lines",
        scoii_input_get_name (sheet->input), sheet->next_line);

  gssize count = scoii_input_read (sheet->input, sheet->buffer + sheet->end,
                                   MIN (READ_BYTES, BUFFER_BYTES - sheet->end), error);

  if (count < 0)
    return FALSE;
  sheet->last = count == 0;
  sheet->end += (gsize)count;
  memset (sheet->buffer + sheet->end, 0, SCOII_FIELD_PADDING);
  return TRUE;
}

/* Splits the next row, whatever it holds. Returns: FALSE at the end, or with @error set. */
static inline gboolean
advance (ScoiiSheet *sheet, GError **error)
{
  for (;;)
    {
      const char *text = sheet->buffer + sheet->next, *end = sheet->buffer + sheet->end;

      if (memcmp (text, SCOII_BOM, 3) == 0 && !sheet->header)
        text += 3;

      const char *next
          = text < end ? scoii_split_row (&sheet->split, text, end, sheet->last) : NULL;

      if (next)
        {
          sheet->row.line = sheet->next_line;
          sheet->row.source = (ScoiiField){ text, sheet->split.length };
          sheet->row.problem = sheet->split.problem;
          sheet->next_line += sheet->split.n_lines;
          sheet->next = (gsize)(next - sheet->buffer);
          return TRUE;
        }
      if (sheet->last || !refill (sheet, error))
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
fit_to_header (ScoiiSheet *sheet)
{
  ScoiiSplit *split = &sheet->split;

  if (split->n_fields < sheet->n_needed || count_filled (split) > sheet->n_needed)
    {
      g_snprintf (sheet->problem, sizeof sheet->problem,
                  "the row has %u field%s where the header has %u", split->n_fields,
                  split->n_fields == 1 ? "" : "s", sheet->n_needed);
      sheet->row.problem = sheet->problem;
    }
}

/* As where files were joined end to end, each perhaps with its byte-order mark. */
static inline gboolean
repeats_header (const ScoiiSheet *sheet)
{
  ScoiiField source = sheet->row.source;
  gsize mark = memcmp (source.text, SCOII_BOM, 3) == 0 ? 3 : 0;

  return source.text[mark] == sheet->header[0] && source.length == mark + sheet->header_length
         && memcmp (source.text + mark, sheet->header, sheet->header_length) == 0;
}

const ScoiiRow *
scoii_sheet_next (ScoiiSheet *sheet, GError **error)
{
  ScoiiRow *row = &sheet->row;
  ScoiiSplit *split = &sheet->split;

  for (sheet->kept = sheet->next; advance (sheet, error); sheet->kept = sheet->next)
    {
      if (row->problem)
        return row;
      if ((split->n_fields == 1 || split->fields[0].length == 0) && count_filled (split) == 0)
        continue;
      if (sheet->json)
        {
          row->problem
              = scoii_json_row_split (sheet->json, row->source, sheet->scratch, split->fields);
          row->n_fields = sheet->columns->len;
        }
      else if (repeats_header (sheet))
        continue;
      else if (split->n_fields != sheet->n_needed)
        fit_to_header (sheet);
      return row;
    }
  return NULL;
}

ScoiiRows
scoii_sheet_peek (ScoiiSheet *sheet, guint most)
{
  ScoiiRows rows = { sheet->next_line, sheet->split.fields, 0, sheet->n_needed };

  if (sheet->header && most > 0)
    rows.n_rows = scoii_split_plain (&sheet->split, sheet->buffer + sheet->next, rows.n_columns,
                                     MIN (most, SCOII_SHEET_MAX_PEEK), sheet->ends);
  return rows;
}

void
scoii_sheet_skip (ScoiiSheet *sheet, guint n_rows)
{
  if (n_rows > 0)
    sheet->next = (gsize)(sheet->ends[n_rows - 1] - sheet->buffer);
  sheet->next_line += n_rows;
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
read_as (ScoiiSheet *sheet, const Candidate *candidate, GError **error)
{
  sheet->next = candidate->offset;
  sheet->next_line = candidate->line;
  sheet->split.delimiter = candidate->delimiter;
  return advance (sheet, error);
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
consider (ScoiiSheet *sheet, Candidate candidate, const char *const *expected, Candidate *best,
          GError **error)
{
  for (const char *delimiter = ",;\t|"; *delimiter; delimiter++)
    {
      candidate.delimiter = *delimiter;
      if (!read_as (sheet, &candidate, error))
        return FALSE;
      if (sheet->row.problem)
        continue;
      candidate.n_fields = count_filled (&sheet->split);
      candidate.n_expected = count_expected (&sheet->split, expected);
      if (candidate.n_expected >= 2 ? candidate.n_expected > best->n_expected
                                    : best->n_expected < 2 && candidate.n_fields > best->n_fields)
        *best = candidate;
    }
  return TRUE;
}

static gboolean
take_header (ScoiiSheet *sheet, const Candidate *header, GError **error)
{
  if (!read_as (sheet, header, error))
    return FALSE;
  sheet->header = g_strndup (sheet->row.source.text, sheet->row.source.length);
  sheet->header_length = sheet->row.source.length;
  sheet->n_needed = sheet->row.n_fields = header->n_fields;
  for (guint i = 0; i < header->n_fields; i++)
    g_ptr_array_add (sheet->columns,
                     g_strndup (sheet->split.fields[i].text, sheet->split.fields[i].length));
  return TRUE;
}

/* If the last line is a JSON object, takes its keys and goes back to the top of the file. */
static gboolean
take_keys (ScoiiSheet *sheet)
{
  sheet->json = scoii_json_row_new (sheet->columns);
  if (scoii_json_row_split (sheet->json, sheet->row.source, sheet->scratch, sheet->split.fields)
      || sheet->columns->len == 0)
    {
      g_clear_pointer (&sheet->json, scoii_json_row_free);
      g_ptr_array_set_size (sheet->columns, 0);
      return FALSE;
    }
  sheet->next = 0;
  sheet->next_line = 1;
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
find_header (ScoiiSheet *sheet, const char *const *expected, GError **error)
{
  g_autoptr (GError) failure = NULL;
  Candidate whole = { .line = 1 }, best = { 0 };
  const char *problem = NULL;

  while (best.n_expected < 2 && whole.line <= MAX_LINES_ABOVE_HEADER
         && read_as (sheet, &whole, &failure))
    {
      gsize next = sheet->next;

      problem = problem ? problem : sheet->row.problem;
      if (!sheet->row.problem && take_keys (sheet))
        return TRUE;
      if (!consider (sheet, whole, expected, &best, &failure))
        break;
      whole.offset = next;
      whole.line++;
    }
  if (failure)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (best.n_expected < 2 && (problem = find_other_format (sheet->buffer, problem)))
    return scoii_bad_input (error, "%s: %s", scoii_input_get_name (sheet->input), problem);
  if (best.n_fields > 0)
    return take_header (sheet, &best, error);
  sheet->next = sheet->end;
  return sheet->last
         || scoii_bad_input (error, "%s: there is no header in the first %d lines",
                             scoii_input_get_name (sheet->input), MAX_LINES_ABOVE_HEADER);
}

ScoiiSheet *
scoii_sheet_open (const char *path, const char *encoding, const char *const *expected,
                  GError **error)
{
  g_autoptr (ScoiiSheet) sheet = g_new0 (ScoiiSheet, 1);

  sheet->columns = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  sheet->split.unquoted = sheet->scratch;
  sheet->row.fields = sheet->split.fields;
  sheet->input = scoii_input_open (path, encoding, error);
  return sheet->input && find_header (sheet, expected, error) ? g_steal_pointer (&sheet) : NULL;
}

void
scoii_sheet_free (ScoiiSheet *sheet)
{
  g_clear_pointer (&sheet->input, scoii_input_free);
  g_clear_pointer (&sheet->json, scoii_json_row_free);
  g_ptr_array_unref (sheet->columns);
  g_free (sheet->header);
  g_free (sheet);
}

const char *const *
scoii_sheet_get_columns (const ScoiiSheet *sheet)
{
  return (const char *const *)sheet->columns->pdata;
}

int
scoii_sheet_find_column (const ScoiiSheet *sheet, const char *name, int start)
{
  for (int i = start; i < (int)sheet->columns->len; i++)
    if (scoii_same_name (sheet->columns->pdata[i], name))
      return i;
  return -1;
}

const char *
scoii_sheet_get_header (const ScoiiSheet *sheet)
{
  return sheet->header;
}

char
scoii_sheet_get_delimiter (const ScoiiSheet *sheet)
{
  return sheet->split.delimiter;
}

ScoiiInput *
scoii_sheet_get_input (ScoiiSheet *sheet)
{
  return sheet->input;
}

char *
scoii_sheet_dup_text (const ScoiiSheet *sheet, ScoiiField field)
{
  char *text = field.length > 0 ? g_strndup (field.text, field.length) : g_strdup ("");

  if (!sheet->json && *text == '\'' && scoii_csv_needs_guard (text + 1))
    memmove (text, text + 1, field.length);
  return text;
}
