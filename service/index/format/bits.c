#include "index/format/bits.h"

/* Eight values are a whole number of bytes. So with @width a constant, they unroll into loads,
 * shifts and stores at constant places. Each case of this switch runs @call with such a width. */
#define WIDTH(w, call)                                                                             \
  case w:                                                                                          \
    {                                                                                              \
      const guint constant = w;                                                                    \
      call;                                                                                        \
      break;                                                                                       \
    }
#define FOUR_WIDTHS(w, call)                                                                       \
  WIDTH (w, call) WIDTH ((w) + 1, call) WIDTH ((w) + 2, call) WIDTH ((w) + 3, call)
#define USUAL_WIDTHS(call)                                                                         \
  FOUR_WIDTHS (1, call)                                                                            \
  FOUR_WIDTHS (5, call) FOUR_WIDTHS (9, call) FOUR_WIDTHS (13, call) FOUR_WIDTHS (17, call)

static inline __attribute__ ((always_inline)) guint8 *
pack_some (guint8 *out, const guint64 *values, guint count, guint width)
{
  guint64 pending = 0;
  guint n_pending = 0;

#pragma GCC unroll 8
  for (guint i = 0; i < count; i++)
    {
      guint64 little;

      pending |= (values[i] & scoii_bits_mask (width)) << n_pending;
      n_pending += width;
      if (n_pending + width < 64 && i + 1 < count)
        continue;
      little = GUINT64_TO_LE (pending);
      memcpy (out, &little, sizeof little);
      out += n_pending / 8;
      pending = width == 64 ? 0 : pending >> (n_pending & ~7U);
      n_pending %= 8;
    }
  return out;
}

guint8 *
scoii_bits_pack (guint8 *out, const guint64 *values, guint count, guint width)
{
  guint8 *end = out + scoii_bits_size (count, width);

  switch (width)
    {
    case 0:
      return end;
      USUAL_WIDTHS (for (; count >= 8; count -= 8, values += 8) out
                    = pack_some (out, values, 8, constant))
    default:
      break;
    }
  pack_some (out, values, count, width);
  return end;
}

static inline __attribute__ ((always_inline)) void
unpack_some (const guint8 *bytes, guint count, guint width, guint64 base, guint64 *restrict out)
{
#pragma GCC unroll 8
  for (guint i = 0; i < count; i++)
    out[i] = base + scoii_bits_get (bytes, i, width);
}

void
scoii_bits_unpack (const guint8 *bytes, guint count, guint width, guint64 base,
                   guint64 *restrict out)
{
  switch (width)
    {
      USUAL_WIDTHS (for (; count >= 8; count -= 8, bytes += constant, out += 8)
                        unpack_some (bytes, 8, constant, base, out))
    default:
      break;
    }
  unpack_some (bytes, count, width, base, out);
}

static inline __attribute__ ((always_inline)) guint8
mark_some (const guint8 *bytes, guint count, guint width, guint32 low, guint32 span)
{
  guint marks = 0;

#pragma GCC unroll 8
  for (guint i = count; i-- > 0;)
    marks += marks + ((guint32)scoii_bits_get (bytes, i, width) - low <= span);
  return (guint8)marks;
}

void
scoii_bits_sift (const guint8 *bytes, guint count, guint width, guint32 low, guint32 span,
                 guint8 *restrict marks)
{
  switch (width)
    {
      USUAL_WIDTHS (for (; count >= 8; count -= 8, bytes += constant, marks++) if (*marks) *marks
                    &= mark_some (bytes, 8, constant, low, span))
    default:
      break;
    }
  for (guint n; count > 0; count -= n, bytes += width, marks++)
    *marks &= mark_some (bytes, n = MIN (count, 8), width, low, span);
}

guint64
scoii_bits_take_scale (gint64 *values, gsize n)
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
