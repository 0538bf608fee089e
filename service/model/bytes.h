/* bytes.h: varints and strings, written to a GByteArray and read back with bounds checks. */
#pragma once

#include <glib.h>

/* The version of what is stored. docs/format.md says how each differs. */
#define SCOII_FORMAT 2

/* Reading past the end, or nonsense, sets @failed and gives 0 or "" from then on. So check once,
 * after the last read. */
typedef struct
{
  const guint8 *at, *end;
  gboolean failed;
  guint8 format; /* that the bytes were stored in */
} ScoiiReader;

static inline guint64
scoii_zigzag (gint64 value)
{
  return ((guint64)value << 1) ^ (guint64)(value >> 63);
}

static inline gint64
scoii_unzigzag (guint64 value)
{
  return (gint64)((value >> 1) ^ -(value & 1));
}

/* Adds as unsigned numbers do, for values read from bytes that may be wrong. */
static inline gint64
scoii_wrapping_add (gint64 a, gint64 b)
{
  return (gint64)((guint64)a + (guint64)b);
}

/* @out must have room for 10 bytes. Returns: the end of what was written. */
static inline guint8 *
scoii_varint_write (guint8 *out, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    *out++ = (guint8)(value | 0x80);
  *out++ = (guint8)value;
  return out;
}

/* Moves *@at past a varint. Returns: FALSE if there is none before @end. */
static inline gboolean
scoii_varint_read (const guint8 **at, const guint8 *end, guint64 *value)
{
  *value = 0;
  for (guint shift = 0; shift < 64 && *at < end; shift += 7)
    {
      guint8 byte = *(*at)++;

      *value |= (guint64)(byte & 0x7f) << shift;
      if (byte < 0x80)
        return TRUE;
    }
  return FALSE;
}

void scoii_put_unsigned (GByteArray *out, guint64 value);
void scoii_put_signed (GByteArray *out, gint64 value);
void scoii_put_real (GByteArray *out, double value);
void scoii_put_text (GByteArray *out, const char *text);
void scoii_put_bytes (GByteArray *out, gconstpointer data, gsize size);

ScoiiReader scoii_reader_of (gconstpointer data, gsize size);
guint64 scoii_get_unsigned (ScoiiReader *reader);
gint64 scoii_get_signed (ScoiiReader *reader);
double scoii_get_real (ScoiiReader *reader);
/* Fails unless it is from SCOII_TIME_MIN to SCOII_TIME_MAX. */
gint64 scoii_get_time (ScoiiReader *reader);
/* Fails if the number is above @most. */
guint32 scoii_get_count (ScoiiReader *reader, gsize most);
/* These three return pointers into the bytes being read. */
const char *scoii_get_text (ScoiiReader *reader);
const guint8 *scoii_get_bytes (ScoiiReader *reader, gsize *size);
/* Returns: (nullable): the next @size bytes. */
const guint8 *scoii_get_raw (ScoiiReader *reader, gsize size);

static inline gsize
scoii_reader_left (const ScoiiReader *reader)
{
  return (gsize)(reader->end - reader->at);
}

/* Fails the reader unless @holds. Returns: whether it is still sound. */
static inline gboolean
scoii_reader_require (ScoiiReader *reader, gboolean holds)
{
  if (!holds)
    *reader = (ScoiiReader){ reader->end, reader->end, TRUE, reader->format };
  return !reader->failed;
}
