#include "model/bytes.h"

#include <string.h>

#include "model/fix.h"

void
scoii_put_unsigned (GByteArray *out, guint64 value)
{
  guint8 bytes[10];

  g_byte_array_append (out, bytes, (guint)(scoii_varint_write (bytes, value) - bytes));
}

void
scoii_put_signed (GByteArray *out, gint64 value)
{
  scoii_put_unsigned (out, scoii_zigzag (value));
}

typedef union
{
  double real;
  guint64 bits;
} RealBits;

void
scoii_put_real (GByteArray *out, double value)
{
  scoii_put_unsigned (out, (RealBits){ .real = value }.bits);
}

void
scoii_put_text (GByteArray *out, const char *text)
{
  g_byte_array_append (out, (const guint8 *)text, (guint)strlen (text) + 1);
}

void
scoii_put_bytes (GByteArray *out, gconstpointer data, gsize size)
{
  scoii_put_unsigned (out, size);
  g_byte_array_append (out, data, (guint)size);
}

ScoiiReader
scoii_reader_of (gconstpointer data, gsize size)
{
  const guint8 *at = size ? data : (gconstpointer) "";

  return (ScoiiReader){ at, at + size, FALSE, SCOII_FORMAT };
}

guint64
scoii_get_unsigned (ScoiiReader *reader)
{
  guint64 value;

  return scoii_reader_require (reader, scoii_varint_read (&reader->at, reader->end, &value)) ? value
                                                                                             : 0;
}

double
scoii_get_real (ScoiiReader *reader)
{
  return (RealBits){ .bits = scoii_get_unsigned (reader) }.real;
}

gint64
scoii_get_time (ScoiiReader *reader)
{
  gint64 time = scoii_get_signed (reader);

  return scoii_reader_require (reader, time >= SCOII_TIME_MIN && time <= SCOII_TIME_MAX) ? time : 0;
}

gint64
scoii_get_signed (ScoiiReader *reader)
{
  return scoii_unzigzag (scoii_get_unsigned (reader));
}

guint32
scoii_get_count (ScoiiReader *reader, gsize most)
{
  guint64 value = scoii_get_unsigned (reader);

  return scoii_reader_require (reader, value <= MIN (most, G_MAXUINT32)) ? (guint32)value : 0;
}

const guint8 *
scoii_get_raw (ScoiiReader *reader, gsize size)
{
  if (!scoii_reader_require (reader, size <= scoii_reader_left (reader)))
    return NULL;
  reader->at += size;
  return reader->at - size;
}

const char *
scoii_get_text (ScoiiReader *reader)
{
  gsize length = strnlen ((const char *)reader->at, scoii_reader_left (reader));
  const guint8 *text = scoii_get_raw (reader, length + 1);

  return text ? (const char *)text : "";
}

const guint8 *
scoii_get_bytes (ScoiiReader *reader, gsize *size)
{
  const guint8 *bytes;

  *size = scoii_get_unsigned (reader);
  bytes = scoii_get_raw (reader, *size);
  if (!bytes)
    *size = 0;
  return bytes ? bytes : reader->end;
}
