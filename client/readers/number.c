#include "readers/number.h"

#include <math.h>
#include <string.h>

#define MAX_LENGTH 80
#define MAX_WHOLE_DIGITS 7
/* Decimals read beyond a whole unit. A double's error is far below the last of them, so it can
 * change the rounding only if they are 4999 or 5000. */
#define GUARD_DIGITS 4
#define GUARD 10000
#define MINUS_SIGN "\xe2\x88\x92"

gboolean
scoii_number_parse (ScoiiField field, char mark, double *value)
{
  char copy[MAX_LENGTH + 1], *end;
  gsize from = 0, length = 0;

  if (field.length == 0 || field.length > MAX_LENGTH)
    return FALSE;
  if (field.length > 3 && memcmp (field.text, MINUS_SIGN, 3) == 0)
    {
      copy[length++] = '-';
      from = 3;
    }
  for (gsize i = from; i < field.length; i++)
    if (field.text[i] == mark)
      copy[length++] = '.';
    else if (g_ascii_isdigit (field.text[i]) || strchr ("+-eE ", field.text[i]))
      copy[length++] = field.text[i];
    else
      return FALSE;
  copy[length] = '\0';
  *value = g_ascii_strtod (copy, &end);
  return end > copy && end[strspn (end, " ")] == '\0';
}

gboolean
scoii_scale_of_length (const char *units, ScoiiScale *scale, GError **error)
{
  static const struct
  {
    const char *pattern;
    ScoiiScale scale;
  } lengths[] = {
    { "^(m|met(re|er)s?)$", { 1000, 3 } },    { "^(cm|centimet(re|er)s?)$", { 10, 1 } },
    { "^(mm|millimet(re|er)s?)$", { 1, 0 } }, { "^(km|kilomet(re|er)s?)$", { 1e6, 6 } },
    { "^(ft|feet|foot)$", { 304.8, -1 } },    { "^(in|inch|inches)$", { 25.4, -1 } },
    { "^(yd|yards?)$", { 914.4, -1 } },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (lengths); i++)
    if (g_regex_match_simple (lengths[i].pattern, units, G_REGEX_CASELESS, 0))
      {
        *scale = lengths[i].scale;
        return TRUE;
      }
  return scoii_refuse (error, "--units: \"%s\" is not m, cm, mm, ft or in", units);
}

static G_GNUC_NO_INLINE gboolean
round_double (ScoiiField field, char mark, const ScoiiScale *scale, gint32 *units)
{
  double value;

  if (!scoii_number_parse (field, mark, &value))
    return FALSE;
  value = rint (value * scale->factor);
  if (fabs (value) > G_MAXINT32)
    return FALSE;
  *units = (gint32)value;
  return TRUE;
}

/* Adds to *@value the digits from @at, as far as @end. Returns: where they stop. */
static inline const char *
add_digits (const char *at, const char *end, guint64 *value)
{
  for (guint digit; at < end && (digit = (guchar)*at - (guint)'0') <= 9; at++)
    *value = *value * 10 + digit;
  return at;
}

gboolean
scoii_number_round (ScoiiField field, char mark, const ScoiiScale *scale, gint32 *units)
{
  static const guint64 powers[]
      = { 1,       10,       100,       1000,       10000,       100000,
          1000000, 10000000, 100000000, 1000000000, 10000000000, 100000000000 };

  if (G_UNLIKELY (field.length == 0 || scale->decimals < 0))
    return round_double (field, mark, scale, units);

  const char *end = field.text + field.length;
  gboolean negative = field.text[0] == '-';
  guint64 value = 0, dropped = 0;
  const char *first = field.text + negative, *at = add_digits (first, end, &value);
  gssize missing = scale->decimals + GUARD_DIGITS;

  if (G_UNLIKELY (at == first || at - first > MAX_WHOLE_DIGITS))
    return round_double (field, mark, scale, units);
  if (at < end && *at == mark)
    {
      first = at + 1;
      at = add_digits (first, first + MIN (end - first, missing), &value);
      missing -= at - first;
      at = add_digits (at, end, &dropped);
    }
  value = value * powers[missing] + GUARD / 2 + 1;
  if (G_UNLIKELY (at < end || value % GUARD <= 1 || value / GUARD > G_MAXINT32))
    return round_double (field, mark, scale, units);
  *units = negative ? -(gint32)(value / GUARD) : (gint32)(value / GUARD);
  return TRUE;
}

char
scoii_number_find_mark (ScoiiField field, gboolean *doubtful)
{
  gsize place = 0, count = 0;
  double value;

  for (gsize i = 0; i < field.length; i++)
    if (field.text[i] == '.' || field.text[i] == ',')
      {
        place = i;
        count++;
      }
  if (count != 1 || !scoii_number_parse (field, field.text[place], &value))
    return 0;
  *doubtful = field.length - place == 4 && fabs (value) >= 1 && fabs (value) < 1000;
  return field.text[place];
}
