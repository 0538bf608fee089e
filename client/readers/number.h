/* number.h: decimal text to whole units, with the result that rint(strtod(text) * scale) has. */
#pragma once

#include "readers/rows/row-reader.h"
#include "text/digits.h"

/* Reads any decimal number, with @mark before its fraction and perhaps an exponent. */
gboolean scoii_number_parse (ScoiiField field, char mark, double *value);

/* What is written in the file, and what it becomes. */
typedef struct
{
  double factor; /* whole units in one of the file's */
  int decimals;  /* if @factor is 10 to this power, up to 7; otherwise -1 */
} ScoiiScale;

#define SCOII_LENGTH_NAMES "m|cm|mm|ft|in"

/* Finds the millimetres in a unit such as "cm", "ft" or "feet". The error is about --units. */
gboolean scoii_scale_of_length (const char *units, ScoiiScale *scale, GError **error);

#define SCOII_SCALE_OF_METRES ((ScoiiScale){ 1e3, 3 })
#define SCOII_SCALE_OF_DEGREES ((ScoiiScale){ 1e7, 7 })

/* As scoii_number_to_units(), but slower for short numbers. */
gboolean scoii_number_round (ScoiiField field, char mark, const ScoiiScale *scale, gint32 *units);

/* Returns: FALSE if @field, which has its padding, is not a number, or the result does not fit. */
static inline gboolean
scoii_number_to_units (ScoiiField field, char mark, const ScoiiScale *scale, gint32 *units)
{
  static const guint32 powers[] = { 1, 10, 100, 1000, 10000, 100000, 1000000, 10000000 };

  if (G_UNLIKELY (field.length == 0))
    return FALSE;

  /* Up to eight bytes that need no rounding are read with no branch on how many digits they have.
   */
  gsize negative = field.text[0] == '-', length = field.length - negative;
  guint64 word = scoii_digits_load (field.text + negative) << ((64 - 8 * length) & 63);
  guint64 others = scoii_digits_find_others (word);
  int decimals = others ? __builtin_clzll (others) / 8 : 0;
  guint64 fraction = others ? -(others << 1) : G_MAXUINT64;
  guint64 digits = (word & fraction) | (word << 8 & ~fraction);

  if (G_LIKELY (length - 2 <= 6 && decimals <= scale->decimals && (others & (others - 1)) == 0)
      && (!others || field.text[field.length - 1 - (gsize)decimals] == mark))
    {
      gint64 value = (gint64)scoii_digits_join (digits) * powers[scale->decimals - decimals];

      *units = (gint32)(negative ? -value : value);
      return value <= G_MAXINT32;
    }
  return scoii_number_round (field, mark, scale, units);
}

/* Returns: the point or comma in @field, or 0 if it has none or several. Sets *@doubtful if that
 * could as well part thousands, as in 1,250. */
char scoii_number_find_mark (ScoiiField field, gboolean *doubtful);
