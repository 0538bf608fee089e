/* table.h: rows of named columns, from CSV as spreadsheets save it or from JSON Lines.
 *
 * Commas, semicolons, tabs or bars may part the fields. A byte-order mark, lines above the header,
 * blank rows, a repeat of the header and spaces around a field are passed over. In JSON Lines the
 * first object's keys are the header, with nested keys joined by dots. */
#pragma once

#include "readers/input.h"

typedef struct ScoiiTable ScoiiTable;

/* UTF-8 that holds no NUL, and is not followed by one. */
typedef struct
{
  const char *text;
  gsize length;
} ScoiiField;

/* Valid until the next row is read. */
typedef struct
{
  guint64 line;             /* where the row begins, from 1 */
  ScoiiField source;        /* its bytes as they are in the file, without the line end */
  const char *problem;      /* why it cannot be read, or NULL */
  const ScoiiField *fields; /* one for each column, unless there is a problem */
} ScoiiRow;

/* Opens @path as scoii_input_open() does, and reads as far as the header: the first line with two
 * of the @expected column names, or failing that the widest of the first lines. */
ScoiiTable *scoii_table_open (const char *path, const char *encoding, const char *const *expected,
                              GError **error);
void scoii_table_free (ScoiiTable *table);

/* Returns: the next row; or NULL at the end, or with @error set. */
const ScoiiRow *scoii_table_next (ScoiiTable *table, GError **error);

/* Returns: (transfer none): the names of the columns, ending in NULL. There are none if the file
 * is empty. */
const char *const *scoii_table_get_columns (const ScoiiTable *table);
/* Returns: the first column from @start on that is called @name, whatever its letter case, spaces
 * and punctuation; or -1. */
int scoii_table_find_column (const ScoiiTable *table, const char *name, int start);

/* The header as it is in the file; NULL for JSON Lines. */
const char *scoii_table_get_header (const ScoiiTable *table);
/* 0 for JSON Lines. */
char scoii_table_get_delimiter (const ScoiiTable *table);
ScoiiInput *scoii_table_get_input (ScoiiTable *table);

/* Takes away the ' that keeps a name beginning with = + - or @ as text in a spreadsheet. */
static inline ScoiiField
scoii_field_unguard (ScoiiField field)
{
  gsize marks = 0;

  while (marks < field.length && field.text[marks] == '\'')
    marks++;
  if (marks == 0 || marks == field.length)
    return field;

  char first = field.text[marks];

  if (first != '=' && first != '+' && first != '-' && first != '@')
    return field;
  return (ScoiiField){ field.text + 1, field.length - 1 };
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiTable, scoii_table_free)
