/* number.h: decimal text to whole units, with the result that rint(strtod(text) * scale) has. */
#pragma once

#include "readers/sheet.h"

/* Reads any decimal number, with @mark before its fraction and perhaps an exponent. */
gboolean scoii_number_parse (ScoiiField field, char mark, double *value);

/* What is written in the file, and what it becomes. */
typedef struct
{
  double factor; /* whole units in one of the file's */
  int decimals;  /* if @factor is 10 to this power, up to 7; otherwise -1 */
} ScoiiScale;

/* Finds the millimetres in "m", "cm", "mm" or "ft", which is the value of --units. NULL is "m". */
gboolean scoii_scale_of_length (const char *units, ScoiiScale *scale, GError **error);

#define SCOII_SCALE_OF_DEGREES ((ScoiiScale){ 1e7, 7 })

/* Returns: FALSE if @field is not a number, or the result does not fit. */
gboolean scoii_number_to_units (ScoiiField field, char mark, const ScoiiScale *scale,
                                gint32 *units);

/* Returns: the point or comma in @field, or 0 if it has none or several. Sets *@doubtful if that
 * could as well part thousands, as in 1,250. */
char scoii_number_find_mark (ScoiiField field, gboolean *doubtful);
