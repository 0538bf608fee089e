/* row-reader.h: rows of named columns, from CSV as spreadsheets save it or from JSON Lines.
 *
 * Commas, semicolons, tabs or bars may part the fields. A byte-order mark, lines above the header,
 * blank rows, a repeat of the header and spaces around a field are passed over. In JSON Lines each
 * key is a column, with nested keys joined by dots, and a later row may add more. */
#pragma once

#include "readers/input.h"

typedef struct ScoiiRowReader ScoiiRowReader;

/* How many bytes may be read beyond the end of a field. */
#define SCOII_FIELD_PADDING 64

/* UTF-8 that holds no NUL, and is not followed by one. */
typedef struct
{
  const char *text; /* NULL if a row of JSON lacks the key */
  gsize length;
} ScoiiField;

/* Valid until the next row is read. */
typedef struct
{
  guint64 line;             /* where the row begins, from 1 */
  ScoiiField source;        /* its bytes as they are in the file, without the line end */
  const char *problem;      /* why it cannot be read, or NULL */
  const ScoiiField *fields; /* one for each column, unless there is a problem */
  guint n_fields;
} ScoiiRow;

/* Opens @path as scoii_input_open() does, and reads as far as the header: the first line with two
 * of the @expected column names, or failing that the widest of the first lines. */
ScoiiRowReader *scoii_row_reader_open (const char *path, const char *encoding,
                                       const char *const *expected, GError **error);
void scoii_row_reader_free (ScoiiRowReader *reader);

/* Returns: the next row; or NULL at the end, or with @error set. */
const ScoiiRow *scoii_row_reader_next (ScoiiRowReader *reader, GError **error);

#define SCOII_ROWS_MAX_PEEK 128

/* Rows on consecutive lines. Valid until the reader is next read. */
typedef struct
{
  guint64 line;
  const ScoiiField *fields; /* row after row */
  guint n_rows, n_columns;
} ScoiiRows;

/* For speed: looks at up to @most of the next rows, as far as they are plain and already in memory.
 * Unlike scoii_row_reader_next(), it may give blank rows and repeats of the header. */
ScoiiRows scoii_row_reader_peek (ScoiiRowReader *reader, guint most);
/* Passes over the first @n_rows of those last peeked at. */
void scoii_row_reader_skip (ScoiiRowReader *reader, guint n_rows);

/* Returns: (transfer none): the names of the columns, ending in NULL. There are none if the file
 * is empty. */
const char *const *scoii_row_reader_get_columns (const ScoiiRowReader *reader);
/* Returns: the first column from @start on that is called @name, whatever its letter case, spaces
 * and punctuation; or -1. */
int scoii_row_reader_find_column (const ScoiiRowReader *reader, const char *name, int start);

/* The header as it is in the file; NULL for JSON Lines. */
const char *scoii_row_reader_get_header (const ScoiiRowReader *reader);
/* 0 for JSON Lines. */
char scoii_row_reader_get_delimiter (const ScoiiRowReader *reader);
ScoiiInput *scoii_row_reader_get_input (ScoiiRowReader *reader);

/* Whether two names of columns or properties differ only in letter case, spaces and punctuation. */
gboolean scoii_same_name (const char *a, const char *b);

/* Returns: (transfer full): the text of @field, less the ' that CSV output puts before a name that
 * a spreadsheet would run. */
char *scoii_row_reader_dup_text (const ScoiiRowReader *reader, ScoiiField field);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiRowReader, scoii_row_reader_free)
