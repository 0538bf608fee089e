/* sheet.h: rows of named columns, from CSV as spreadsheets save it or from JSON Lines.
 *
 * Commas, semicolons, tabs or bars may part the fields. A byte-order mark, lines above the header,
 * blank rows, a repeat of the header and spaces around a field are passed over. In JSON Lines each
 * key is a column, with nested keys joined by dots, and a later row may add more. */
#pragma once

#include "readers/input.h"

typedef struct ScoiiSheet ScoiiSheet;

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
ScoiiSheet *scoii_sheet_open (const char *path, const char *encoding, const char *const *expected,
                              GError **error);
void scoii_sheet_free (ScoiiSheet *sheet);

/* Returns: the next row; or NULL at the end, or with @error set. */
const ScoiiRow *scoii_sheet_next (ScoiiSheet *sheet, GError **error);

#define SCOII_SHEET_MAX_PEEK 128

/* Rows on consecutive lines. Valid until the sheet is next read. */
typedef struct
{
  guint64 line;
  const ScoiiField *fields; /* row after row */
  guint n_rows, n_columns;
} ScoiiRows;

/* For speed: looks at up to @most of the next rows, as far as they are plain and already in memory.
 * Unlike scoii_sheet_next(), it may give blank rows and repeats of the header. */
ScoiiRows scoii_sheet_peek (ScoiiSheet *sheet, guint most);
/* Passes over the first @n_rows of those last peeked at. */
void scoii_sheet_skip (ScoiiSheet *sheet, guint n_rows);

/* Returns: (transfer none): the names of the columns, ending in NULL. There are none if the file
 * is empty. */
const char *const *scoii_sheet_get_columns (const ScoiiSheet *sheet);
/* Returns: the first column from @start on that is called @name, whatever its letter case, spaces
 * and punctuation; or -1. */
int scoii_sheet_find_column (const ScoiiSheet *sheet, const char *name, int start);

/* The header as it is in the file; NULL for JSON Lines. */
const char *scoii_sheet_get_header (const ScoiiSheet *sheet);
/* 0 for JSON Lines. */
char scoii_sheet_get_delimiter (const ScoiiSheet *sheet);
ScoiiInput *scoii_sheet_get_input (ScoiiSheet *sheet);

/* Whether two names of columns or properties differ only in letter case, spaces and punctuation. */
gboolean scoii_same_name (const char *a, const char *b);

/* Returns: (transfer full): the text of @field, less the ' that CSV output puts before a name that
 * a spreadsheet would run. */
char *scoii_sheet_dup_text (const ScoiiSheet *sheet, ScoiiField field);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiSheet, scoii_sheet_free)
