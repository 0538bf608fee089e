/* column.h: a bit-packed column of 64-bit integers. docs/format.md has the layout. */
#pragma once

#include "model/bytes.h"
#include "model/fix.h"

typedef enum
{
  SCOII_COLUMN_PLAIN,  /* values that lie close together, with a few far above */
  SCOII_COLUMN_AROUND, /* values around zero, with a few far on either side */
} ScoiiColumnMode;

/* Appends @values, which it overwrites. The reader must know how many there are. */
void scoii_column_encode (gint64 *values, gsize n_values, ScoiiColumnMode mode, GByteArray *out);

/* Steps over a column. 8 bytes past the reader's end must be readable.
 * Returns: (transfer full): its values, which are 0 if the reader fails. */
gint64 *scoii_column_decode (ScoiiReader *reader, gsize n_values);
/* Likewise, in @room for one more than @n_values. Returns: @room. */
gint64 *scoii_column_decode_into (ScoiiReader *reader, gsize n_values, gint64 *room);

/* Appends a column whose value at each index i, below @n, is @value. */
#define SCOII_PUT_COLUMN(out, n, mode, value)                                                      \
  G_STMT_START                                                                                     \
  {                                                                                                \
    gint64 *values_ = g_new (gint64, (n) + 1);                                                     \
    for (gsize i = 0; i < (n); i++)                                                                \
      values_[i] = (gint64)(value);                                                                \
    scoii_column_encode (values_, (n), SCOII_COLUMN_##mode, (out));                                \
    g_free (values_);                                                                              \
  }                                                                                                \
  G_STMT_END

/* Steps over a column, and runs @statement with each index i and its gint64 value. */
#define SCOII_GET_COLUMN(reader, n, statement)                                                     \
  G_STMT_START                                                                                     \
  {                                                                                                \
    gint64 *values_ = scoii_column_decode ((reader), (n));                                         \
    for (gsize i = 0; i < (n); i++)                                                                \
      {                                                                                            \
        gint64 value = values_[i];                                                                 \
        statement;                                                                                 \
      }                                                                                            \
    g_free (values_);                                                                              \
  }                                                                                                \
  G_STMT_END
