#include "index/format/column.h"

#include <string.h>

/* One unaligned load holds any value up to this wide. Wider ones take all 64 bits. */
#define WIDEST 56

/* A value is base + its low bits. An exception adds its high bits, which are listed apart. */
typedef struct ScoiiGroup
{
  guint64 base;
  guint32 offset; /* of its bits, in the column */
  guint8 count, width, n_exceptions, high_width;
} ScoiiGroup;

static inline guint
width_of (guint64 value)
{
  return value ? 64 - (guint)__builtin_clzll (value) : 0;
}

static inline guint
round_width (guint width)
{
  return width > WIDEST ? 64 : width;
}

static inline gsize
packed_size (guint count, guint width)
{
  return (count * width + 7) / 8;
}

static inline guint64
mask_of (guint width)
{
  return width == 64 ? G_MAXUINT64 : ((guint64)1 << width) - 1;
}

/* Writes up to 8 bytes past the end that it returns. */
static guint8 *
pack (guint8 *out, const guint64 *values, guint count, guint width)
{
  guint8 *end = out + packed_size (count, width);
  guint64 mask = mask_of (width), pending = 0;
  guint n_pending = 0;

  for (guint i = 0; width && i < count; i++)
    {
      guint64 little;

      pending |= (values[i] & mask) << n_pending;
      n_pending += width;
      little = GUINT64_TO_LE (pending);
      memcpy (out, &little, sizeof little);
      out += n_pending / 8;
      pending = width == 64 ? 0 : pending >> (n_pending & ~7U);
      n_pending %= 8;
    }
  return end;
}

static inline guint64
load_bits (const guint8 *bytes, guint bit)
{
  guint64 little;

  memcpy (&little, bytes + bit / 8, sizeof little);
  return GUINT64_FROM_LE (little) >> (bit % 8);
}

/* Returns: the width at which the values and their exceptions take the fewest bits. */
static guint
choose_width (const guint64 *values, guint count, guint widest)
{
  guint8 tally[2][65] = { 0 };
  guint best = round_width (widest), least = count * best, above = 0;

  for (guint i = 0; i < count; i++)
    tally[i % 2][width_of (values[i])]++;
  for (guint width = widest; width-- > 0 && above < count / 2;)
    {
      guint bits;

      above += (guint)tally[0][width + 1] + tally[1][width + 1];
      bits = count * width + above * (8 + round_width (widest - width)) + 20;
      if (bits < least && width <= WIDEST)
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
  guint64 any = 0, highs[SCOII_GROUP];
  guint8 places[SCOII_GROUP];
  guint widest, width, n_exceptions = 0;

  for (guint i = 0; i < count; i++)
    base = MIN (base, (gint64)values[i]);
  for (guint i = 0; i < count; i++)
    any |= values[i] -= (guint64)base;
  widest = width_of (any);
  width = choose_width (values, count, widest);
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
      *out++ = (guint8)round_width (widest - width);
    }
  out = pack (out, values, count, width);
  if (!n_exceptions)
    return out;
  return pack (mempcpy (out, places, n_exceptions), highs, n_exceptions,
               round_width (widest - width));
}

/* Feeds are often in centimetres or seconds. Returns: the power of ten that it divided all by. */
static guint64
take_scale (gint64 *values, gsize n)
{
  /* The inverse of 5: the product is a small number just if the division is exact. */
  const guint64 fifth = G_GUINT64_CONSTANT (0xcccccccccccccccd);
  guint64 scale = 1, any = 0;

  for (;; scale *= 10)
    {
      for (gsize i = 0; i < n; i++)
        {
          guint64 quotient = (guint64)values[i] * fifth + G_MAXINT64 / 5;

          if ((values[i] & 1) || quotient > 2 * (guint64)(G_MAXINT64 / 5))
            return scale;
          any |= (guint64)values[i];
        }
      if (!any)
        return scale;
      for (gsize i = 0; i < n; i++)
        values[i] = (gint64)((guint64)(values[i] >> 1) * fifth);
    }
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
  at = scoii_varint_write (out->data + start, take_scale (values, n_values) << 1 | mode);
  for (gsize i = 0; mode == SCOII_COLUMN_AROUND && i < n_values; i++)
    bits[i] = scoii_zigzag (values[i]);
  for (gsize i = 0; i < n_values; i += SCOII_GROUP)
    at = encode_group (at, bits + i, (guint)MIN (SCOII_GROUP, n_values - i), &base);
  g_byte_array_set_size (out, (guint)(at - out->data));
}

static void
parse_group (ScoiiReader *reader, const guint8 *column, ScoiiGroup *group)
{
  const guint8 *head = scoii_get_raw (reader, 1), *more, *places;

  if (!head)
    return;
  group->width = *head & 0x7f;
  if (*head & 0x80 && (more = scoii_get_raw (reader, 2)))
    {
      group->n_exceptions = more[0];
      group->high_width = more[1];
      scoii_reader_require (reader, group->width < 64);
    }
  group->offset = (guint32)(reader->at - column);
  scoii_reader_require (reader, round_width (group->width) == group->width
                                    && round_width (group->high_width) == group->high_width);
  scoii_get_raw (reader, packed_size (group->count, group->width));
  places = scoii_get_raw (reader, group->n_exceptions
                                      + packed_size (group->n_exceptions, group->high_width));
  for (guint i = 0; places && i < group->n_exceptions; i++)
    scoii_reader_require (reader, places[i] < group->count);
}

gsize
scoii_column_parse (ScoiiReader *reader, gsize n_values, ScoiiColumn *column)
{
  gsize n_groups = (n_values + SCOII_GROUP - 1) / SCOII_GROUP;
  guint64 head, base = 0;

  *column = (ScoiiColumn){ .bytes = reader->at };
  if (!n_values || !scoii_reader_require (reader, n_groups <= scoii_reader_left (reader)))
    return 0;
  head = scoii_get_unsigned (reader);
  column->scale = head >> 1;
  column->mode = head & 1;
  column->groups = g_new0 (ScoiiGroup, n_groups);
  for (gsize i = 0; i < n_groups; i++)
    {
      column->groups[i].base = base += (guint64)scoii_get_signed (reader);
      column->groups[i].count = (guint8)MIN (SCOII_GROUP, n_values - i * SCOII_GROUP);
      parse_group (reader, column->bytes, &column->groups[i]);
    }
  return n_groups * sizeof (ScoiiGroup);
}

void
scoii_column_clear (ScoiiColumn *column)
{
  g_clear_pointer (&column->groups, g_free);
}

/* With @width a constant, eight values unroll into loads and shifts by constants. */
static inline __attribute__ ((always_inline)) void
unpack_whole (const guint8 *bytes, guint width, guint64 base, guint64 *restrict out)
{
  for (guint i = 0; i < SCOII_GROUP; i += 8, bytes += width)
#pragma GCC unroll 8
    for (guint k = 0; k < 8; k++)
      out[i + k] = base + (load_bits (bytes, k * width) & mask_of (width));
}

static void
unpack (const guint8 *bytes, const ScoiiGroup *group, guint64 *restrict out)
{
#define WIDTH(w)                                                                                   \
  case w:                                                                                          \
    unpack_whole (bytes, w, group->base, out);                                                     \
    break;
#define FOUR_WIDTHS(w) WIDTH (w) WIDTH ((w) + 1) WIDTH ((w) + 2) WIDTH ((w) + 3)

  switch (group->count == SCOII_GROUP ? group->width : 64)
    {
      FOUR_WIDTHS (0)
      FOUR_WIDTHS (4)
      FOUR_WIDTHS (8)
      FOUR_WIDTHS (12)
    default:
      for (guint i = 0; i < group->count; i++)
        out[i] = group->base + (load_bits (bytes, i * group->width) & mask_of (group->width));
    }
}

static void
decode_group (const ScoiiColumn *column, const ScoiiGroup *group, guint64 *restrict out)
{
  const guint8 *bytes = column->bytes + group->offset;
  const guint8 *places = bytes + packed_size (group->count, group->width);
  const guint64 scale = column->scale;
  const guint count = group->count;

  unpack (bytes, group, out);
  for (guint i = 0; i < group->n_exceptions; i++)
    out[places[i]] += (load_bits (places + group->n_exceptions, i * group->high_width)
                       & mask_of (group->high_width))
                      << group->width;
  for (guint i = 0; column->mode == SCOII_COLUMN_AROUND && i < count; i++)
    out[i] = (guint64)scoii_unzigzag (out[i]);
  for (guint i = 0; scale != 1 && i < count; i++)
    out[i] *= scale;
}

const gint64 *
scoii_column_read (const ScoiiColumn *column, gsize start, gsize n_values, gint64 *buffer)
{
  guint64 *out = (guint64 *)buffer;

  for (gsize i = start / SCOII_GROUP; n_values && i * SCOII_GROUP < start + n_values; i++)
    {
      decode_group (column, &column->groups[i], out);
      out += SCOII_GROUP;
    }
  return buffer + start % SCOII_GROUP;
}

gint64 *
scoii_column_decode (ScoiiReader *reader, gsize n_values)
{
  ScoiiColumn column;
  gint64 *values;

  scoii_column_parse (reader, n_values, &column);
  values = reader->failed ? g_new0 (gint64, n_values + 1) : g_new (gint64, n_values + 1);
  if (!reader->failed)
    scoii_column_read (&column, 0, n_values, values);
  scoii_column_clear (&column);
  return values;
}
