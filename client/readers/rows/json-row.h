/* json-row.h: cuts one line of JSON Lines into fields, a field for each key.
 *
 * Jansson takes ten times as long over a line as the whole of a load may, and would round a time in
 * nanoseconds to a double. */
#pragma once

#include "readers/rows/row-reader.h"

/* Keys beyond these are passed over. */
#define SCOII_JSON_ROW_MAX_COLUMNS 1024

typedef struct ScoiiJsonRow ScoiiJsonRow;

/* Adds each new key to @columns, which must outlive the result: a.b for a key inside a, and a.0 for
 * an array's first item. */
ScoiiJsonRow *scoii_json_row_new (GPtrArray *columns);
void scoii_json_row_free (ScoiiJsonRow *row);

/* Sets a field for each column. A null is empty. @line is followed by a line end or a NUL, and
 * @scratch is at least as long. Returns: what is wrong with the line, or NULL. */
const char *scoii_json_row_split (ScoiiJsonRow *row, ScoiiField line, char *scratch,
                                  ScoiiField *fields);
