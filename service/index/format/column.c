#include "index/format/column.h"

#include "index/format/bits.h"

/* So many values share a base and a width. A value is the base plus its low bits. An exception
 * adds its high bits, which are listed apart. */
#define GROUP 64

/* Whether so many values are nearly as wide as the widest that exceptions could hardly pay. This is
 * much quicker to tell than the best width. */
static gboolean
is_even (const guint64 *values, guint count, guint widest)
{
  guint64 n_wide = 0;

  for (guint i = 0; widest > 2 && i < count; i++)
    n_wide += ((values[i] >> (widest - 2)) + 3) / 4;
  return widest == 0 || n_wide * 2 > count;
}

/* Returns: the width at which the values and their exceptions take the fewest bits. */
static guint
choose_width (const guint64 *values, guint count, guint widest)
{
  guint8 tally[2][65] = { 0 };
  guint best = scoii_bits_round (widest), least = count * best, above = 0;

  for (guint i = 0; i < count; i++)
    tally[i % 2][scoii_bits_count (values[i])]++;
  for (guint width = widest; width-- > 0 && above < count / 2;)
    {
      guint bits;

      above += (guint)tally[0][width + 1] + tally[1][width + 1];
      bits = count * width + above * (8 + scoii_bits_round (widest - width)) + 20;
      if (bits < least && width <= SCOII_BITS_WIDEST)
        {
          least = bits;
          best = width;
        }
    }
  return best;
}

static guint8 *
encode_group (guint8 *out, guint64 *values, guint count, guint64 *previous_base)
{
  gint64 base = G_MAXINT64;
  guint64 any = 0, highs[GROUP];
  guint8 places[GROUP];
  guint widest, width, n_exceptions = 0;

  for (guint i = 0; i < count; i++)
    base = MIN (base, (gint64)values[i]);
  for (guint i = 0; i < count; i++)
    any |= values[i] -= (guint64)base;
  widest = scoii_bits_count (any);
  width = is_even (values, count, widest) ? scoii_bits_round (widest)
                                          : choose_width (values, count, widest);
  for (guint i = 0; width < widest && i < count; i++)
    {
      places[n_exceptions] = (guint8)i;
      highs[n_exceptions] = values[i] >> width;
      n_exceptions += highs[n_exceptions] != 0;
    }

  out = scoii_varint_write (out, scoii_zigzag ((gint64)((guint64)base - *previous_base)));
  *previous_base = (guint64)base;
  *out++ = (guint8)(width | (n_exceptions ? 0x80 : 0));
  if (n_exceptions)
    {
      *out++ = (guint8)n_exceptions;
      *out++ = (guint8)scoii_bits_round (widest - width);
    }
  out = scoii_bits_pack (out, values, count, width);
  if (!n_exceptions)
    return out;
  return scoii_bits_pack (mempcpy (out, places, n_exceptions), highs, n_exceptions,
                          scoii_bits_round (widest - width));
}

void
scoii_column_encode (gint64 *values, gsize n_values, ScoiiColumnMode mode, GByteArray *out)
{
  guint start = out->len;
  guint64 base = 0, *bits = (guint64 *)values;
  guint8 *at;

  if (!n_values)
    return;
  g_byte_array_set_size (out, start + (guint)(n_values * 8 + n_values / 4 + 48));
  at = scoii_varint_write (out->data + start, scoii_bits_take_scale (values, n_values) << 1 | mode);
  for (gsize i = 0; mode == SCOII_COLUMN_AROUND && i < n_values; i++)
    bits[i] = scoii_zigzag (values[i]);
  for (gsize i = 0; i < n_values; i += GROUP)
    at = encode_group (at, bits + i, (guint)MIN (GROUP, n_values - i), &base);
  g_byte_array_set_size (out, (guint)(at - out->data));
}

static void
decode_group (ScoiiReader *reader, guint count, guint64 base, guint64 *out)
{
  const guint8 *head = scoii_get_raw (reader, 1);
  const guint8 *more = head && *head & 0x80 ? scoii_get_raw (reader, 2) : NULL;
  const guint width = head ? *head & 0x7f : 0, n_exceptions = more ? more[0] : 0;
  const guint high_width = more ? more[1] : 0;
  const guint8 *bytes = scoii_get_raw (reader, scoii_bits_size (count, width));
  const guint8 *places = scoii_get_raw (reader, n_exceptions);
  const guint8 *highs = scoii_get_raw (reader, scoii_bits_size (n_exceptions, high_width));

  if (!scoii_reader_require (reader, scoii_bits_round (width) == width && (!more || width < 64)
                                         && scoii_bits_round (high_width) == high_width))
    return;
  scoii_bits_unpack (bytes, count, width, base, out);
  for (guint i = 0; i < n_exceptions && scoii_reader_require (reader, places[i] < count); i++)
    out[places[i]] += scoii_bits_get (highs, i, high_width) << width;
}

gint64 *
scoii_column_decode (ScoiiReader *reader, gsize n_values)
{
  return scoii_column_decode_into (reader, n_values, g_new (gint64, n_values + 1));
}

gint64 *
scoii_column_decode_into (ScoiiReader *reader, gsize n_values, gint64 *room)
{
  guint64 *values = (guint64 *)room, base = 0;
  const guint64 head = n_values ? scoii_get_unsigned (reader) : 0, scale = head >> 1;

  for (gsize i = 0; i < n_values && !reader->failed; i += GROUP)
    {
      base += (guint64)scoii_get_signed (reader);
      decode_group (reader, (guint)MIN (GROUP, n_values - i), base, values + i);
    }
  if (reader->failed)
    return memset (values, 0, n_values * sizeof *values);
  for (gsize i = 0; head % 2 == SCOII_COLUMN_AROUND && i < n_values; i++)
    values[i] = (guint64)scoii_unzigzag (values[i]);
  for (gsize i = 0; scale != 1 && i < n_values; i++)
    values[i] *= scale;
  return (gint64 *)values;
}
