/* column.h: a bit-packed column of 64-bit integers, any part of which can be read alone.
 * docs/format.md has the layout. */
#pragma once

#include "model/bytes.h"
#include "model/fix.h"

#define SCOII_GROUP 64 /* values that share a base and a width */

typedef enum
{
  SCOII_COLUMN_PLAIN,  /* values that lie close together, with a few far above */
  SCOII_COLUMN_AROUND, /* values around zero, with a few far on either side */
} ScoiiColumnMode;

/* Appends @values, which it overwrites. The reader must know how many there are. */
void scoii_column_encode (gint64 *values, gsize n_values, ScoiiColumnMode mode, GByteArray *out);

typedef struct
{
  struct ScoiiGroup *groups;
  const guint8 *bytes;
  guint64 scale;
  ScoiiColumnMode mode;
} ScoiiColumn;

/* Steps over a column and points @column into it. 8 bytes past the reader's end must be readable.
 * Returns: the memory taken. Clear @column even if the reader fails. */
gsize scoii_column_parse (ScoiiReader *reader, gsize n_values, ScoiiColumn *column);
void scoii_column_clear (ScoiiColumn *column);

/* Decodes the groups that hold @n_values from @start on. @buffer needs room for @n_values and
 * 2 * SCOII_GROUP more. Returns: where the value at @start is in it. */
const gint64 *scoii_column_read (const ScoiiColumn *column, gsize start, gsize n_values,
                                 gint64 *buffer);

/* Steps over a column. Returns: (transfer full): its values, which are 0 if the reader fails. */
gint64 *scoii_column_decode (ScoiiReader *reader, gsize n_values);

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
