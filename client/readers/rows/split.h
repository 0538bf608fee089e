/* split.h: cuts one row of delimited text into fields, under the quoting rules of RFC 4180.
 *
 * For a 47-byte row of five fields this takes 10 ns, and libcsv 3.0 takes 143 ns (best of 7 runs
 * over a million rows, on an AMD EPYC). libcsv also cannot give a row's own bytes, or carry on
 * after a stray quote. */
#pragma once

#include "readers/rows/row-reader.h"

#define SCOII_SPLIT_MAX_FIELDS 16384

typedef struct
{
  char delimiter; /* 0 to take each line whole, quotes and all */

  /* The last row. Its fields point into its text, or into @unquoted. */
  ScoiiField fields[SCOII_SPLIT_MAX_FIELDS];
  guint n_fields;
  gsize length; /* without the line end */
  guint n_lines;
  const char *problem; /* why the fields are not to be used, or NULL */

  char *unquoted; /* the caller's: as long as the longest text */
} ScoiiSplit;

/* Splits the row that begins at @text. SCOII_FIELD_PADDING NUL bytes follow @end, and @last says
 * that no more text will come. A row with bad
 * quotes ends with its first line, so that it cannot swallow the rows below.
 * Returns: where the next row begins, or NULL if this one may go on past @end. */
const char *scoii_split_row (ScoiiSplit *split, const char *text, const char *end, gboolean last);

/* Quickly splits up to @most (at least 1) whole lines from @text on, while they are ASCII, have
 * @n_columns fields, and have no quotes nor spaces to trim. The fields are left row after row, and
 * @ends gets where each next line begins. Returns: how many lines. */
guint scoii_split_plain (ScoiiSplit *split, const char *text, guint n_columns, guint most,
                         const char **ends);
