#include "text/time-parse.h"

#include <math.h>
#include <string.h>

#include "text/civil-time.h"
#include "zone.h"

#define MAX_LENGTH 100
#define HOUR 3600
#define DAY 86400
#define SPREADSHEET_DIGITS 6
#define SPREADSHEET_1970 25569 /* in days from 30 December 1899, as spreadsheets count */
#define CACHED_HOURS 16384

/* How a zone reads one local time. */
typedef struct
{
  gint32 offset, second_offset;
  gint32 readings; /* 0 where the clocks skip it, and 2 where they repeat it */
} Local;

typedef struct
{
  gint32 hour;
  GQuark zone;
  Local local;
} CachedHour;

struct ScoiiTimeParser
{
  GTimeZone *zone;
  GQuark zone_name;
  ScoiiDateOrder order;
  int decimals, given_decimals; /* of a second, in the unit of numbers; -1 to go by their size */
  gboolean counts_days;
  char **pattern; /* cut after the seconds */
  gboolean from_start;
  gint64 start;
  double per_second;
  gboolean plain; /* nothing is known of what numbers count */
  ScoiiQuickTimes quick;
  char day[sizeof "2024-03-04"]; /* the last date of this form, which most rows share */
  gint64 day_seconds;
  gint64 second_pass;
  CachedHour *hours; /* GLib searches all of a zone's history for each time */
};

G_DEFINE_QUARK (scoii_time_error, scoii_time_error)

static gint64
floor_divide (gint64 value, gint64 by)
{
  return value / by - (value % by < 0);
}

/* Works in decimal, since a double cannot hold a time in nanoseconds. Rounding to a microsecond
 * first undoes the noise in a double that was printed in full, such as 14.4949999. */
static gboolean
read_number (const ScoiiTimeParser *parser, const char *at, gint64 *time)
{
  char digits[MAX_LENGTH];
  int decimals = parser->decimals, count = 0, point = -1, exponent = 0, first = 0;
  gboolean negative = *at == '-';

  for (at += negative || *at == '+';; at++)
    if (g_ascii_isdigit (*at))
      digits[count++] = (char)(*at - '0');
    else if (point < 0 && (*at == '.' || *at == ','))
      point = count;
    else
      break;
  if (*at == 'e' || *at == 'E')
    {
      char *end;
      gint64 written = g_ascii_strtoll (at + 1, &end, 10);

      if (end == at + 1 || written < -99 || written > 99)
        return FALSE;
      exponent = (int)written;
      at = end;
    }
  if (count == 0 || *at != '\0')
    return FALSE;

  while (first < count && digits[first] == 0)
    first++;

  int whole = first == count ? 0 : (point < 0 ? count : point) + exponent - first;

  if (decimals < 0)
    decimals = whole <= 11 ? 0 : whole <= 14 ? 3 : whole <= 17 ? 6 : 9;

  int end = first + whole - decimals + 6;
  gint64 microseconds = 0;

  if (end - first > 18)
    return FALSE;
  for (int i = first; i < end; i++)
    microseconds = microseconds * 10 + (i < count ? digits[i] : 0);
  microseconds += end >= first && end < count && digits[end] >= 5;
  *time = floor_divide (negative ? -microseconds : microseconds, 1000);
  return TRUE;
}

static gint32
offset_at (GTimeZone *zone, gint64 utc)
{
  return g_time_zone_get_offset (zone,
                                 g_time_zone_find_interval (zone, G_TIME_TYPE_UNIVERSAL, utc));
}

static Local
find_local (GTimeZone *zone, gint64 seconds)
{
  gint32 before = offset_at (zone, seconds - DAY), after = offset_at (zone, seconds + DAY);

  if (before == after)
    return (Local){ before, before, 1 };

  gboolean early = offset_at (zone, seconds - before) == before;
  gboolean late = offset_at (zone, seconds - after) == after;

  return (Local){ late && !early ? after : before, after, early + late };
}

static Local
find_local_cached (ScoiiTimeParser *parser, gint64 seconds)
{
  gint64 hour = floor_divide (seconds, HOUR);
  CachedHour *cached = &parser->hours[(guint64)hour % CACHED_HOURS];

  if (cached->hour == hour && cached->zone == parser->zone_name)
    return cached->local;

  Local first = find_local (parser->zone, hour * HOUR);
  Local last = find_local (parser->zone, hour * HOUR + HOUR - 1);

  if (first.offset != last.offset || first.readings != last.readings)
    return find_local (parser->zone, seconds);
  *cached = (CachedHour){ (gint32)hour, parser->zone_name, first };
  return first;
}

static gboolean
fail (GError **error, ScoiiTimeError code, const char *text, const char *why)
{
  g_set_error (error, SCOII_TIME_ERROR, (int)code, "\"%s\" %s", text, why);
  return FALSE;
}

/* Turns a local time, in milliseconds from the local 1970, into Unix time. */
static gboolean
place_in_zone (ScoiiTimeParser *parser, const char *text, gint64 *time, GError **error)
{
  gint64 seconds = floor_divide (*time, 1000);
  Local local = find_local_cached (parser, seconds);

  parser->second_pass = *time - local.second_offset * (gint64)1000;
  *time -= local.offset * (gint64)1000;

  /* Where the clocks change at midnight, the day still has one beginning. */
  if (local.readings == 1 || seconds % DAY == 0)
    return TRUE;
  if (local.readings == 0)
    return fail (error, SCOII_TIME_ERROR_INVALID, text,
                 "does not exist in its zone, where the clocks went forward");
  return fail (error, SCOII_TIME_ERROR_REPEATED, text,
               "comes twice, as the clocks go back; write it with its offset");
}

/* @time holds the number as Unix time. */
static gboolean
finish_number (ScoiiTimeParser *parser, const char *text, gint64 *time, GError **error)
{
  const char *exponent = strstr (text, "E+");

  if (exponent && exponent - text <= SPREADSHEET_DIGITS + 1)
    return fail (error, SCOII_TIME_ERROR_INVALID, text,
                 "was rounded by a spreadsheet; export the file again from its source");
  if (parser->counts_days || parser->per_second > 0)
    {
      g_autofree char *number = g_strdelimit (g_strdup (text), ",", '.');
      double count = g_ascii_strtod (number, NULL);

      if (fabs (count) > (parser->counts_days ? 1e6 : 1e12))
        return fail (error, SCOII_TIME_ERROR_INVALID, text, "is too large a count");
      *time = llrint (parser->counts_days ? (count - SPREADSHEET_1970) * DAY * 1000
                                          : count / parser->per_second * 1000);
      if (parser->counts_days)
        return place_in_zone (parser, text, time, error);
    }
  *time += parser->start;
  return parser->from_start || parser->given_decimals >= 0 || ABS (*time) >= SCOII_LEAST_UNIX_TIME
         || fail (error, SCOII_TIME_ERROR_SMALL, text, "would be in 1970 or so as Unix time");
}

static gboolean
finish_civil (ScoiiTimeParser *parser, const char *text, const ScoiiCivilTime *civil,
              gint64 seconds, gint64 *time, GError **error)
{
  *time = (seconds - civil->offset) * 1000 + civil->millisecond;
  return civil->has_offset || place_in_zone (parser, text, time, error);
}

static gboolean
read_in_last_day (const ScoiiTimeParser *parser, const char *text, ScoiiCivilTime *civil)
{
  const gsize length = sizeof parser->day - 1;

  return *parser->day && strncmp (text, parser->day, length) == 0
         && scoii_civil_read_clock (text + length, civil) && scoii_civil_count_clock (civil) >= 0;
}

static gboolean
parse_text (ScoiiTimeParser *parser, const char *text, gint64 *time, GError **error)
{
  ScoiiCivilTime civil = { 0 };
  ScoiiDateOrder order = parser->order;
  gint64 seconds;

  if (read_in_last_day (parser, text, &civil))
    return finish_civil (parser, text, &civil,
                         parser->day_seconds + scoii_civil_count_clock (&civil), time, error);
  civil = (ScoiiCivilTime){ 0 };
  if (parser->pattern)
    {
      if (!scoii_civil_read_pattern (text, parser->pattern, &civil))
        return fail (error, SCOII_TIME_ERROR_INVALID, text, "does not match --time-format");
    }
  else if (parser->plain && scoii_civil_read_compact (text, &civil))
    order = SCOII_ORDER_YMD;
  else if (read_number (parser, text, time))
    return finish_number (parser, text, time, error);
  else if (!scoii_civil_read (text, &civil, &order))
    return fail (error, SCOII_TIME_ERROR_INVALID, text,
                 "is not a time such as 2024-03-04T09:30:00Z, 2024-03-04 09:30 or 1709544600");
  else if (civil.short_year)
    return fail (error, SCOII_TIME_ERROR_ORDER, text, "could have the day, month or year first");
  else if (order == SCOII_ORDER_UNKNOWN && civil.day != civil.month)
    return fail (error, SCOII_TIME_ERROR_ORDER, text, "could have the day or the month first");

  if (!scoii_civil_count_seconds (&civil, &seconds))
    return fail (error, SCOII_TIME_ERROR_INVALID, text, "names a day or time that does not exist");
  if (parser->order == SCOII_ORDER_UNKNOWN && order != SCOII_ORDER_YMD)
    parser->order = order;
  if (!parser->pattern && strspn (text, G_CSET_DIGITS) == 4
      && strspn (text, G_CSET_DIGITS "-") == 10 && text[7] == '-')
    {
      g_strlcpy (parser->day, text, sizeof parser->day);
      parser->day_seconds = seconds - scoii_civil_count_clock (&civil);
    }
  return finish_civil (parser, text, &civil, seconds, time, error);
}

static G_GNUC_NO_INLINE gboolean
parse_copy (ScoiiTimeParser *parser, const char *text, gsize length, gint64 *time, GError **error)
{
  char copy[MAX_LENGTH + 1];

  memcpy (copy, text, MIN (length, MAX_LENGTH));
  copy[MIN (length, MAX_LENGTH)] = '\0';
  if (length > MAX_LENGTH)
    return fail (error, SCOII_TIME_ERROR_INVALID, copy, "is too long to be a time");
  return parse_text (parser, g_strchomp (copy) + strspn (copy, " \t"), time, error);
}

gboolean
scoii_time_parser_parse (ScoiiTimeParser *parser, const char *text, gsize length, gint64 *time,
                         GError **error)
{
  return scoii_time_read_quickly (parser->quick, text, length, time)
         || parse_copy (parser, text, length, time, error);
}

/* strptime() has no fractions, so the pattern is cut where one may stand. */
static char **
cut_pattern (const char *format)
{
  char **pattern = g_new0 (char *, 3);
  const char *cut = strstr (format, "%S") ? strstr (format, "%S") : strstr (format, "%T");

  pattern[0] = cut ? g_strndup (format, (gsize)(cut + 2 - format)) : g_strdup (format);
  if (cut)
    pattern[1] = g_strdup (cut + (cut[2] && g_str_has_prefix (cut + 3, "%f") ? 5 : 2));
  return pattern;
}

static gboolean
set_format (ScoiiTimeParser *parser, const char *format)
{
  static const struct
  {
    const char *name;
    ScoiiDateOrder order;
    int decimals;
  } named[] = {
    { "dmy", SCOII_ORDER_DMY, -1 },   { "mdy", SCOII_ORDER_MDY, -1 },
    { "ymd", SCOII_ORDER_YMD, -1 },   { "s", SCOII_ORDER_UNKNOWN, 0 },
    { "ms", SCOII_ORDER_UNKNOWN, 3 }, { "us", SCOII_ORDER_UNKNOWN, 6 },
    { "ns", SCOII_ORDER_UNKNOWN, 9 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (named); i++)
    if (g_ascii_strcasecmp (format, named[i].name) == 0)
      {
        parser->order = named[i].order;
        parser->given_decimals = named[i].decimals;
        return TRUE;
      }
  parser->counts_days = g_ascii_strcasecmp (format, "days") == 0;
  if (parser->counts_days)
    return TRUE;
  parser->pattern = cut_pattern (format);
  return g_regex_match_simple ("%[YyFD]", format, 0, 0);
}

void
scoii_time_parser_set_column (ScoiiTimeParser *parser, GTimeZone *zone, int decimals)
{
  g_autoptr (GTimeZone) before = parser->zone;
  gboolean is_unix = !parser->pattern && !parser->counts_days && !parser->from_start;

  parser->zone = g_time_zone_ref (zone);
  if (zone != before)
    parser->zone_name = g_quark_from_string (g_time_zone_get_identifier (zone));
  parser->decimals = parser->given_decimals >= 0 ? parser->given_decimals : decimals;
  parser->plain = is_unix && parser->decimals < 0;
  parser->quick.ms_digits = parser->plain || (is_unix && parser->decimals == 3) ? 13 : G_MAXSIZE;
  parser->quick.s_digits = parser->plain || (is_unix && parser->decimals == 0) ? 10 : G_MAXSIZE;
  if (parser->from_start && parser->decimals < 0)
    parser->decimals = 0;
}

void
scoii_time_parser_count_from (ScoiiTimeParser *parser, gint64 start, double per_second)
{
  parser->from_start = TRUE;
  parser->start = start;
  parser->per_second = per_second;
  scoii_time_parser_set_column (parser, parser->zone, -1);
}

ScoiiTimeParser *
scoii_time_parser_new (GTimeZone *zone, const char *format, GError **error)
{
  g_autoptr (ScoiiTimeParser) parser = g_new0 (ScoiiTimeParser, 1);

  parser->given_decimals = -1;
  parser->hours = g_new0 (CachedHour, CACHED_HOURS);

  gboolean known = !format || set_format (parser, format);

  scoii_time_parser_set_column (parser, zone, -1);
  if (known)
    return g_steal_pointer (&parser);
  fail (error, SCOII_TIME_ERROR_INVALID, format,
        "is not a time format: give dmy, mdy, ymd, s, ms, us, ns, days, or a pattern with a year, "
        "such "
        "as '%d/%m/%Y %H:%M:%S'");
  return NULL;
}

void
scoii_time_parser_free (ScoiiTimeParser *parser)
{
  g_time_zone_unref (parser->zone);
  g_strfreev (parser->pattern);
  g_free (parser->hours);
  g_free (parser);
}

ScoiiQuickTimes
scoii_time_parser_get_quick (const ScoiiTimeParser *parser)
{
  return parser->quick;
}

gboolean
scoii_time_parser_knows_order (const ScoiiTimeParser *parser)
{
  return parser->order != SCOII_ORDER_UNKNOWN;
}

gint64
scoii_time_parser_get_second_pass (const ScoiiTimeParser *parser)
{
  return parser->second_pass;
}

gboolean
scoii_time_parse (const char *text, GTimeZone *zone, gint64 *time, GError **error)
{
  g_autoptr (ScoiiTimeParser) parser
      = scoii_time_parser_new (zone, g_str_equal (text, "0") ? "s" : NULL, NULL);
  gboolean year = g_regex_match_simple ("^(19|20)\\d\\d$", text, 0, 0);
  gboolean month = g_regex_match_simple ("^\\d{4}[-/]\\d\\d?$", text, 0, 0);
  g_autofree char *whole = g_strconcat (text, year ? "-01-01" : month ? "-01" : "", NULL);
  g_autoptr (GError) failure = NULL;

  if (scoii_time_parser_parse (parser, whole, strlen (whole), time, &failure))
    return TRUE;
  g_set_error (error, failure->domain, failure->code, "%s%s", failure->message,
               failure->code == SCOII_TIME_ERROR_SMALL ? "; write a date, as in 2024-03-04" : "");
  return FALSE;
}

GTimeZone *
scoii_zone_parse (const char *text, GTimeZone *usual, GError **error)
{
  if (!text)
    return g_time_zone_ref (usual);

  /* GLib would also take UTC+2 as POSIX does, for two hours west. */
  GTimeZone *zone = *text == '+' || *text == '-' ? g_time_zone_new_identifier (text)
                    : strchr (text, '/') || g_str_equal (text, "UTC") ? scoii_zone_find (text)
                                                                      : NULL;

  if (!zone)
    fail (error, SCOII_TIME_ERROR_INVALID, text,
          "is not a zone such as Europe/Paris, UTC or +05:30");
  return zone;
}
