#include "readers/rows/json-row.h"

#include <string.h>

#define MAX_PATH 200
#define MAX_DEPTH 32
#define NOT_JSON "the line is not one whole JSON object"

struct ScoiiJsonRow
{
  GPtrArray *columns;
  GHashTable *numbers; /* from a column's name to its index plus 1 */
  /* By such a number, or 0 for the start of a line: the one that came next in the last row. */
  guint follower[SCOII_JSON_ROW_MAX_COLUMNS + 1];
  guint previous;

  const char *at;
  char *scratch;
  ScoiiField *fields;
  const char *problem;
  char path[MAX_PATH + 1];
};

ScoiiJsonRow *
scoii_json_row_new (GPtrArray *columns)
{
  ScoiiJsonRow *row = g_new0 (ScoiiJsonRow, 1);

  row->columns = columns;
  row->numbers = g_hash_table_new (g_str_hash, g_str_equal);
  return row;
}

void
scoii_json_row_free (ScoiiJsonRow *row)
{
  g_hash_table_unref (row->numbers);
  g_free (row);
}

static inline void
skip_spaces (ScoiiJsonRow *row)
{
  while (*row->at == ' ' || *row->at == '\t')
    row->at++;
}

static inline gboolean
take (ScoiiJsonRow *row, char mark)
{
  skip_spaces (row);
  if (*row->at != mark)
    return FALSE;
  row->at++;
  return TRUE;
}

/* Reads \uXXXX. Returns: 0 if it is not there. */
static gunichar
scan_code_unit (ScoiiJsonRow *row)
{
  gunichar unit = 0;

  if (row->at[0] != '\\' || row->at[1] != 'u')
    return 0;
  for (int i = 2; i < 6; i++)
    {
      if (!g_ascii_isxdigit (row->at[i]))
        return 0;
      unit = unit * 16 + (gunichar)g_ascii_xdigit_value (row->at[i]);
    }
  row->at += 6;
  return unit;
}

static gboolean
scan_escape (ScoiiJsonRow *row)
{
  static const char written[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
  const char *letter = memchr (written, row->at[1], sizeof written - 1);

  if (letter)
    {
      *row->scratch++ = meant[letter - written];
      row->at += 2;
      return TRUE;
    }

  gunichar code = scan_code_unit (row);

  if (code >> 10 == 0xd800 >> 10)
    {
      gunichar low = scan_code_unit (row);

      code = low >> 10 == 0xdc00 >> 10 ? 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff) : 0;
    }
  if (code == 0 || !g_unichar_validate (code))
    return FALSE;
  row->scratch += g_unichar_to_utf8 (code, row->scratch);
  return TRUE;
}

/* Reads from just after an opening quote. */
static inline gboolean
scan_string (ScoiiJsonRow *row, ScoiiField *text)
{
  const char *end = row->at;

  while (*end != '"' && *end != '\\' && (guchar)*end >= ' ')
    end++;
  if (G_LIKELY (*end == '"'))
    {
      *text = (ScoiiField){ row->at, (gsize)(end - row->at) };
      row->at = end + 1;
      return TRUE;
    }

  text->text = row->scratch;
  while (*row->at != '"')
    if (*row->at != '\\' && (guchar)*row->at >= ' ')
      *row->scratch++ = *row->at++;
    else if (*row->at != '\\' || !scan_escape (row))
      return FALSE;
  row->at++;
  text->length = (gsize)(row->scratch - text->text);
  return TRUE;
}

/* A number or a word. Whoever uses the field checks its form. */
static inline gboolean
scan_bare (ScoiiJsonRow *row, ScoiiField *text)
{
  const char *end = row->at;

  while (g_ascii_isalnum (*end) || *end == '.' || *end == '-' || *end == '+')
    end++;
  *text = (ScoiiField){ row->at, (gsize)(end - row->at) };
  row->at = end;
  if (text->length == 4 && memcmp (text->text, "null", 4) == 0)
    text->length = 0;
  return end > text->text;
}

/* Returns: the number of the column at the path, or 0 if it cannot have one. */
static guint
find_column (ScoiiJsonRow *row)
{
  guint number = row->follower[row->previous];

  if (G_LIKELY (number && strcmp (row->columns->pdata[number - 1], row->path) == 0))
    return number;
  number = GPOINTER_TO_UINT (g_hash_table_lookup (row->numbers, row->path));
  if (!number && row->columns->len < SCOII_JSON_ROW_MAX_COLUMNS)
    {
      char *name = g_strdup (row->path);

      row->fields[row->columns->len] = (ScoiiField){ NULL, 0 };
      g_ptr_array_add (row->columns, name);
      number = row->columns->len;
      g_hash_table_insert (row->numbers, name, GUINT_TO_POINTER (number));
    }
  return row->follower[row->previous] = number;
}

static gboolean
store (ScoiiJsonRow *row, gsize path_length, ScoiiField value)
{
  if (path_length > MAX_PATH)
    return TRUE;
  row->path[path_length] = '\0';
  row->previous = find_column (row);
  if (row->previous == 0)
    return TRUE;
  if (row->fields[row->previous - 1].text)
    {
      row->problem = "the object has the same key twice";
      return FALSE;
    }
  row->fields[row->previous - 1] = value;
  return TRUE;
}

/* Returns: the new length of the path, which is over MAX_PATH if it does not fit. */
static inline gsize
extend_path (ScoiiJsonRow *row, gsize length, ScoiiField key)
{
  if (length + 1 + key.length > MAX_PATH)
    return MAX_PATH + 1;
  if (length > 0)
    row->path[length++] = '.';
  memcpy (row->path + length, key.text, key.length);
  return length + key.length;
}

/* NOLINTBEGIN(misc-no-recursion): at most MAX_DEPTH deep. */
static gboolean scan_members (ScoiiJsonRow *row, gsize path_length, int depth, char closer);

static inline gboolean
scan_value (ScoiiJsonRow *row, gsize path_length, int depth)
{
  ScoiiField value;

  if (take (row, '"'))
    return scan_string (row, &value) && store (row, path_length, value);
  if (*row->at == '{' || *row->at == '[')
    return scan_members (row, path_length, depth + 1, *row->at++ == '{' ? '}' : ']');
  return scan_bare (row, &value) && store (row, path_length, value);
}

/* Reads an object or an array, from just after its opening. */
static gboolean
scan_members (ScoiiJsonRow *row, gsize path_length, int depth, char closer)
{
  static const char digits[] = "0123456789";
  gsize index = 0;

  if (depth > MAX_DEPTH)
    {
      row->problem = "the object is nested more than " G_STRINGIFY (MAX_DEPTH) " deep";
      return FALSE;
    }
  if (take (row, closer))
    return TRUE;
  do
    {
      /* An array's items after the tenth get a path that does not fit. */
      ScoiiField key = { digits + index % 10, index < 10 ? 1 : MAX_PATH };

      if (closer == '}' && !(take (row, '"') && scan_string (row, &key) && take (row, ':')))
        return FALSE;
      if (!scan_value (row, extend_path (row, path_length, key), depth))
        return FALSE;
      index++;
    }
  while (take (row, ','));
  return take (row, closer);
}
/* NOLINTEND(misc-no-recursion) */

const char *
scoii_json_row_split (ScoiiJsonRow *row, ScoiiField line, char *scratch, ScoiiField *fields)
{
  memset (fields, 0, row->columns->len * sizeof *fields);
  row->at = line.text;
  row->scratch = scratch;
  row->fields = fields;
  row->previous = 0;
  row->problem = NOT_JSON;
  if (!take (row, '{') || !scan_members (row, 0, 0, '}'))
    return row->problem;
  skip_spaces (row);
  return row->at >= line.text + line.length ? NULL : NOT_JSON;
}
