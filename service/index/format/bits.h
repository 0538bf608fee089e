/* bits.h: numbers packed in as many bits as the largest needs, low bits first. */
#pragma once

#include <glib.h>
#include <string.h>

/* One unaligned load holds any value up to this wide. Wider ones take all 64 bits. */
#define SCOII_BITS_WIDEST 56

static inline guint
scoii_bits_count (guint64 value)
{
  return value ? 64 - (guint)__builtin_clzll (value) : 0;
}

/* Returns: the width in which values of @bits bits are packed. */
static inline guint
scoii_bits_round (guint bits)
{
  return bits > SCOII_BITS_WIDEST ? 64 : bits;
}

static inline gsize
scoii_bits_size (guint count, guint width)
{
  return (count * width + 7) / 8;
}

static inline guint64
scoii_bits_mask (guint width)
{
  return width == 64 ? G_MAXUINT64 : ((guint64)1 << width) - 1;
}

/* Returns: the value at @index. Reads up to 8 bytes past it. */
static inline guint64
scoii_bits_get (const guint8 *bytes, gsize index, guint width)
{
  const gsize bit = index * width;
  guint64 little;

  memcpy (&little, bytes + bit / 8, sizeof little);
  return GUINT64_FROM_LE (little) >> (bit % 8) & scoii_bits_mask (width);
}

/* Packs the low @width bits of @values. Writes up to 8 bytes past the end that it returns. */
guint8 *scoii_bits_pack (guint8 *out, const guint64 *values, guint count, guint width);

/* Sets @out to @base plus each of the @count values. Reads up to 8 bytes past them. */
void scoii_bits_unpack (const guint8 *bytes, guint count, guint width, guint64 base,
                        guint64 *restrict out);

/* @marks has a bit for each of the @count values. Clears it for those that are not from @low to
 * @span more, counting modulo 2^32. Reads up to 8 bytes past them. */
void scoii_bits_sift (const guint8 *bytes, guint count, guint width, guint32 low, guint32 span,
                      guint8 *restrict marks);

/* Feeds are often in centimetres or seconds. Returns: the power of ten that it divided all by. */
guint64 scoii_bits_take_scale (gint64 *values, gsize n);
