#include "text/time-parse.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "zone.h"

#define MAX_LENGTH 100
#define HOUR 3600
#define DAY 86400
#define SPREADSHEET_DIGITS 6
#define SPREADSHEET_1970 25569 /* in days from 30 December 1899, as spreadsheets count */
#define CACHED_HOURS 16384

typedef enum
{
  ORDER_UNKNOWN,
  ORDER_DMY,
  ORDER_MDY,
  ORDER_YMD,
} Order;

/* A time as written. */
typedef struct
{
  int year, month, day, hour, minute, second, millisecond;
  gboolean has_offset;
  int offset;          /* seconds east of UTC */
  gboolean short_year; /* so that it could be at either end of the date */
} Civil;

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
  Order order;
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

/* Each scan_ function reads from a NUL-terminated string, and moves *@at past what it accepts. */

static gboolean
scan_one_of (const char **at, const char *set)
{
  for (; *set; set++)
    if (**at == *set)
      {
        ++*at;
        return TRUE;
      }
  return FALSE;
}

static void
scan_any_of (const char **at, const char *set)
{
  while (scan_one_of (at, set))
    ;
}

static gboolean
scan_word (const char **at, const char *word)
{
  if (g_ascii_toupper (**at) != *word || g_ascii_strncasecmp (*at, word, strlen (word)) != 0)
    return FALSE;
  *at += strlen (word);
  return TRUE;
}

/* Returns: how many digits were read, up to @most. */
static int
scan_digits (const char **at, int most, int *value)
{
  int count = 0;

  for (*value = 0; count < most && g_ascii_isdigit (**at); count++)
    *value = *value * 10 + (*(*at)++ - '0');
  return count;
}

static gboolean
scan_month_name (const char **at, int *month)
{
  static const char *const names[]
      = { "january", "february", "march",     "april",   "may",      "june",
          "july",    "august",   "september", "october", "november", "december" };
  gsize length = 0;

  while (g_ascii_isalpha ((*at)[length]))
    length++;
  for (int i = 0; length >= 3 && i < 12; i++)
    if (g_ascii_strncasecmp (*at, names[i], length) == 0)
      {
        *at += length;
        *month = i + 1;
        return TRUE;
      }
  return FALSE;
}

/* Reads the three parts of a date. *@order is the file's, and becomes this date's; it stays
 * unknown if the date can be read either way. */
static gboolean
scan_date (const char **at, Civil *civil, Order *order)
{
  int part[3], digits[3], named = -1;

  digits[0] = scan_digits (at, 8, &part[0]);
  if (digits[0] == 8)
    {
      *civil
          = (Civil){ .year = part[0] / 10000, .month = part[0] / 100 % 100, .day = part[0] % 100 };
      *order = ORDER_YMD;
      return TRUE;
    }
  if (digits[0] == 0 && scan_month_name (at, &part[0]))
    named = 0;
  for (int i = 1; i < 3; i++)
    {
      scan_any_of (at, "-/., ");
      digits[i] = scan_digits (at, 4, &part[i]);
      if (digits[i] == 0 && named < 0 && i == 1 && scan_month_name (at, &part[i]))
        named = i;
      else if (digits[i] == 0)
        return FALSE;
    }

  if (digits[0] == 4)
    *order = ORDER_YMD;
  else if (digits[2] != 4 && digits[2] != 2)
    return FALSE;
  else if (named >= 0 && *order != ORDER_YMD)
    *order = named == 0 ? ORDER_MDY : ORDER_DMY;
  else if (*order == ORDER_UNKNOWN && digits[2] == 2)
    civil->short_year = TRUE;
  else if (*order == ORDER_UNKNOWN && (part[0] > 12 || part[1] > 12))
    *order = part[0] > 12 ? ORDER_DMY : ORDER_MDY;

  int year = *order == ORDER_YMD ? 0 : 2, month = *order == ORDER_MDY ? 0 : 1;

  civil->year = part[year] + (digits[year] == 4 ? 0 : part[year] < 69 ? 2000 : 1900);
  civil->month = part[month];
  civil->day = part[3 - year - month];
  return TRUE;
}

static void
scan_fraction (const char **at, int *millisecond)
{
  if ((**at != '.' && **at != ',') || !g_ascii_isdigit ((*at)[1]))
    return;
  ++*at;
  for (int digits = scan_digits (at, 3, millisecond); digits < 3; digits++)
    *millisecond *= 10;
  while (g_ascii_isdigit (**at))
    ++*at;
}

/* Returns: 'A' for AM, 'P' for PM, or 0. */
static char
scan_half_of_day (const char **at)
{
  scan_any_of (at, " ");

  char half = (char)(scan_word (at, "AM") ? 'A' : scan_word (at, "PM") ? 'P' : 0);

  scan_any_of (at, " ");
  return half;
}

static gboolean
scan_clock (const char **at, Civil *civil)
{
  char half = scan_half_of_day (at);

  if (scan_digits (at, 2, &civil->hour) == 0)
    return FALSE;

  gboolean parted = scan_one_of (at, ":.");

  if (scan_digits (at, 2, &civil->minute) != 2)
    return FALSE;
  if (parted ? scan_one_of (at, ":.") : g_ascii_isdigit (**at))
    {
      if (scan_digits (at, 2, &civil->second) != 2)
        return FALSE;
      scan_fraction (at, &civil->millisecond);
    }

  if (!half && !(half = scan_half_of_day (at)))
    return TRUE;
  if (civil->hour > 12)
    return FALSE;
  civil->hour = civil->hour % 12 + (half == 'P' ? 12 : 0);
  return TRUE;
}

static gboolean
scan_offset (const char **at, Civil *civil)
{
  int hours, minutes;

  scan_any_of (at, " ");
  civil->has_offset = scan_word (at, "Z") || scan_word (at, "UTC") || scan_word (at, "GMT");

  int sign = **at == '-' ? -1 : 1;

  if (!scan_one_of (at, "+-"))
    return TRUE;
  if (scan_digits (at, 2, &hours) == 0)
    return FALSE;
  scan_one_of (at, ":");
  if (scan_digits (at, 2, &minutes) == 1 || hours > 23 || minutes > 59)
    return FALSE;
  civil->has_offset = TRUE;
  civil->offset = sign * (hours * HOUR + minutes * 60);
  return TRUE;
}

static gboolean
read_civil (const char *at, Civil *civil, Order *order)
{
  if (!scan_date (&at, civil, order))
    return FALSE;
  if (*at == '\0')
    return TRUE;
  scan_one_of (&at, ".");
  if (!scan_one_of (&at, "Tt ,_:"))
    return FALSE;
  scan_any_of (&at, " ");
  return scan_clock (&at, civil) && scan_offset (&at, civil) && *at == '\0';
}

/* Rewrites what browsers, spreadsheets and programs print into the few forms that are scanned. */
static char *
dup_simplified (const char *text)
{
  static const struct
  {
    const char *pattern, *replacement;
  } rules[] = {
    { "[\\x{200e}\\x{200f}]", "" },
    { "[\\x{a0}\\x{202f}\\x{2009}]| at |[日일]", " " },
    { "[\\x{2212}年月년월]", "-" },
    { "^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+", "" },
    { "(?<=\\d)(st|nd|rd|th)\\b", "" },
    { "a\\. ?m\\.|上午|午前|오전", "AM" },
    { "p\\. ?m\\.|下午|午後|오후", "PM" },
    /* C's ctime() has the year last. */
    { "^([a-z]{3} +\\d+) ([\\d:.]{8,}(?: UTC| GMT)?) (\\d{4})$", "\\1 \\3 \\2" },
    /* A zone's name adds nothing to an offset. */
    { "(\\dZ|GMT|UTC|:\\d\\d(?:\\.\\d+)? ?[+-][\\d:]+|(?:GMT|UTC)[+-][\\d:]+)( ?\\(.*\\)|\\[.*\\]| "
      "[a-z]+)$",
      "\\1" },
  };
  static GRegex *regexes[G_N_ELEMENTS (rules)];
  char *simple = g_strdup (text);

  for (gsize i = 0; g_utf8_validate (text, -1, NULL) && i < G_N_ELEMENTS (rules); i++)
    {
      g_autofree char *before = simple;

      if (g_once_init_enter (&regexes[i]))
        g_once_init_leave (&regexes[i], g_regex_new (rules[i].pattern, G_REGEX_CASELESS, 0, NULL));
      simple = g_regex_replace (regexes[i], before, -1, 0, rules[i].replacement, 0, NULL);
    }
  return g_strstrip (simple);
}

static gboolean
read_any_civil (const char *text, Civil *civil, Order *order)
{
  Order known = *order;

  if (read_civil (text, civil, order))
    return TRUE;

  g_autofree char *simple = dup_simplified (text);

  *civil = (Civil){ 0 };
  *order = known;
  return read_civil (simple, civil, order);
}

static gboolean
read_pattern (const char *at, char **pattern, Civil *civil)
{
  struct tm tm = { .tm_mday = 1, .tm_gmtoff = G_MINLONG };

  at = strptime (at, pattern[0], &tm);
  if (at && pattern[1])
    {
      scan_fraction (&at, &civil->millisecond);
      at = strptime (at, pattern[1], &tm);
    }
  *civil = (Civil){ tm.tm_year + 1900, tm.tm_mon + 1,      tm.tm_mday, tm.tm_hour, tm.tm_min,
                    tm.tm_sec,         civil->millisecond, FALSE,      0,          FALSE };
  if (tm.tm_gmtoff == G_MINLONG)
    return at && scan_offset (&at, civil) && *at == '\0';
  civil->has_offset = TRUE;
  civil->offset = (int)tm.tm_gmtoff;
  return at && *at == '\0';
}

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

  for (scan_one_of (&at, "+-");; at++)
    if (g_ascii_isdigit (*at))
      digits[count++] = (char)(*at - '0');
    else if (point < 0 && (*at == '.' || *at == ','))
      point = count;
    else
      break;
  if (scan_one_of (&at, "eE"))
    {
      int sign = *at == '-' ? -1 : 1;

      scan_one_of (&at, "+-");
      if (scan_digits (&at, 2, &exponent) == 0)
        return FALSE;
      exponent *= sign;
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

/* A leap second is the next minute's. Returns: -1 if there is no such time of day. */
static int
count_clock (const Civil *civil)
{
  return civil->hour > 23 || civil->minute > 59 || civil->second > 60
             ? -1
             : civil->hour * HOUR + civil->minute * 60 + civil->second;
}

/* Returns: FALSE if there is no such date or time of day. */
static gboolean
count_seconds (const Civil *civil, gint64 *seconds)
{
  const gint64 julian_1970 = 719163;
  GDate date;

  if (civil->day > 31 || count_clock (civil) < 0
      || !g_date_valid_dmy ((GDateDay)civil->day, (GDateMonth)civil->month, (GDateYear)civil->year))
    return FALSE;
  g_date_clear (&date, 1);
  g_date_set_dmy (&date, (GDateDay)civil->day, (GDateMonth)civil->month, (GDateYear)civil->year);
  *seconds = (g_date_get_julian (&date) - julian_1970) * DAY + count_clock (civil);
  return TRUE;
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

/* As Unix time, 20240304 and 20240304093000 would be in 1970 and 2611. */
static gboolean
read_compact (const char *text, Civil *civil)
{
  gsize length = strspn (text, G_CSET_DIGITS);
  Order order;
  gint64 seconds;

  return (length == 8 || length == 12 || length == 14) && scan_date (&text, civil, &order)
         && (length == 8 || scan_clock (&text, civil)) && !*text && civil->year >= 1970
         && civil->year < 2100 && count_seconds (civil, &seconds);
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
finish_civil (ScoiiTimeParser *parser, const char *text, const Civil *civil, gint64 seconds,
              gint64 *time, GError **error)
{
  *time = (seconds - civil->offset) * 1000 + civil->millisecond;
  return civil->has_offset || place_in_zone (parser, text, time, error);
}

static gboolean
read_in_last_day (const ScoiiTimeParser *parser, const char *text, Civil *civil)
{
  const gsize length = sizeof parser->day - 1;

  if (!*parser->day || strncmp (text, parser->day, length) != 0)
    return FALSE;
  text += length;
  return scan_one_of (&text, "T ") && scan_clock (&text, civil) && scan_offset (&text, civil)
         && !*text && count_clock (civil) >= 0;
}

static gboolean
parse_text (ScoiiTimeParser *parser, const char *text, gint64 *time, GError **error)
{
  Civil civil = { 0 };
  Order order = parser->order;
  gint64 seconds;

  if (read_in_last_day (parser, text, &civil))
    return finish_civil (parser, text, &civil, parser->day_seconds + count_clock (&civil), time,
                         error);
  civil = (Civil){ 0 };
  if (parser->pattern)
    {
      if (!read_pattern (text, parser->pattern, &civil))
        return fail (error, SCOII_TIME_ERROR_INVALID, text, "does not match --time-format");
    }
  else if (parser->plain && read_compact (text, &civil))
    order = ORDER_YMD;
  else if (read_number (parser, text, time))
    return finish_number (parser, text, time, error);
  else if (!read_any_civil (text, &civil, &order))
    return fail (error, SCOII_TIME_ERROR_INVALID, text,
                 "is not a time such as 2024-03-04T09:30:00Z, 2024-03-04 09:30 or 1709544600");
  else if (civil.short_year)
    return fail (error, SCOII_TIME_ERROR_ORDER, text, "could have the day, month or year first");
  else if (order == ORDER_UNKNOWN && civil.day != civil.month)
    return fail (error, SCOII_TIME_ERROR_ORDER, text, "could have the day or the month first");

  if (!count_seconds (&civil, &seconds))
    return fail (error, SCOII_TIME_ERROR_INVALID, text, "names a day or time that does not exist");
  if (parser->order == ORDER_UNKNOWN && order != ORDER_YMD)
    parser->order = order;
  if (!parser->pattern && strspn (text, G_CSET_DIGITS) == 4
      && strspn (text, G_CSET_DIGITS "-") == 10 && text[7] == '-')
    {
      g_strlcpy (parser->day, text, sizeof parser->day);
      parser->day_seconds = seconds - count_clock (&civil);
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
    Order order;
    int decimals;
  } named[] = {
    { "dmy", ORDER_DMY, -1 },   { "mdy", ORDER_MDY, -1 },   { "ymd", ORDER_YMD, -1 },
    { "s", ORDER_UNKNOWN, 0 },  { "ms", ORDER_UNKNOWN, 3 }, { "us", ORDER_UNKNOWN, 6 },
    { "ns", ORDER_UNKNOWN, 9 },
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
  return parser->order != ORDER_UNKNOWN;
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
