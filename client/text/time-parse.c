#include "text/time-parse.h"

#include <string.h>
#include <time.h>

#include "text/digits.h"

#define MAX_LENGTH 100
#define HOUR 3600
#define DAY 86400
#define YEAR_1980 ((gint64)315532800000)
#define SPREADSHEET_DIGITS 6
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
  gint32 offset;
  gint16 readings; /* 0 where the clocks skip it, and 2 where they repeat it */
} Local;

typedef struct
{
  gint32 hour;
  Local local;
} CachedHour;

struct ScoiiTimeParser
{
  GTimeZone *zone;
  Order order;
  int decimals;   /* of a second, in the unit of numbers; -1 to go by their size */
  char **pattern; /* cut after the seconds */
  gboolean counts_seconds, counted_days;
  ScoiiTimeDoubts doubts;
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

static gboolean
scan_clock (const char **at, Civil *civil)
{
  if (scan_digits (at, 2, &civil->hour) == 0)
    return FALSE;

  gboolean colons = scan_one_of (at, ":");

  if (scan_digits (at, 2, &civil->minute) != 2)
    return FALSE;
  if (colons ? scan_one_of (at, ":") : g_ascii_isdigit (**at))
    {
      if (scan_digits (at, 2, &civil->second) != 2)
        return FALSE;
      scan_fraction (at, &civil->millisecond);
    }

  scan_any_of (at, " ");

  gboolean afternoon = scan_word (at, "PM");

  if (!afternoon && !scan_word (at, "AM"))
    return TRUE;
  if (civil->hour > 12)
    return FALSE;
  civil->hour = civil->hour % 12 + (afternoon ? 12 : 0);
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
  if (!scan_one_of (&at, "Tt ,_"))
    return FALSE;
  scan_any_of (&at, " ");
  return scan_clock (&at, civil) && scan_offset (&at, civil) && *at == '\0';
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
read_number (ScoiiTimeParser *parser, const char *at, gint64 *time)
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
  parser->doubts.early += *time < YEAR_1980 && parser->decimals < 0;
  parser->doubts.rounded += exponent > 0 && count <= SPREADSHEET_DIGITS;
  return TRUE;
}

/* Ten digits of seconds or thirteen of milliseconds, as most large files have. */
static inline gboolean
read_integer (const char *text, gsize length, gint64 *time)
{
  guint64 high = scoii_digits_load (text);
  guint64 low = scoii_digits_load (text + length - 8) & G_MAXUINT64 << (128 - 8 * length);

  *time = (gint64)scoii_digits_join (high) * 100000
          + (gint64)scoii_digits_join (low) * (length == 10 ? 1000 : 1);
  return !(scoii_digits_find_others (high) | scoii_digits_find_others (low)) && *time >= YEAR_1980;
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
    return (Local){ before, 1 };

  gboolean early = offset_at (zone, seconds - before) == before;
  gboolean late = offset_at (zone, seconds - after) == after;

  return (Local){ late && !early ? after : before, (gint16)(early + late) };
}

static Local
find_local_cached (ScoiiTimeParser *parser, gint64 seconds)
{
  gint64 hour = floor_divide (seconds, HOUR);
  CachedHour *cached = &parser->hours[(guint64)hour % CACHED_HOURS];

  if (cached->hour == hour && cached->local.readings > 0)
    return cached->local;

  Local first = find_local (parser->zone, hour * HOUR);
  Local last = find_local (parser->zone, hour * HOUR + HOUR - 1);

  if (first.offset != last.offset || first.readings != last.readings)
    return find_local (parser->zone, seconds);
  *cached = (CachedHour){ (gint32)hour, first };
  return first;
}

/* Returns: FALSE if there is no such date or time of day. A leap second is the next minute's. */
static gboolean
count_seconds (const Civil *civil, gint64 *seconds)
{
  const gint64 julian_1970 = 719163;
  GDate date;

  if (civil->day > 31 || civil->hour > 23 || civil->minute > 59 || civil->second > 60
      || !g_date_valid_dmy ((GDateDay)civil->day, (GDateMonth)civil->month, (GDateYear)civil->year))
    return FALSE;
  g_date_clear (&date, 1);
  g_date_set_dmy (&date, (GDateDay)civil->day, (GDateMonth)civil->month, (GDateYear)civil->year);
  *seconds = (g_date_get_julian (&date) - julian_1970) * DAY + civil->hour * HOUR
             + civil->minute * 60 + civil->second;
  return TRUE;
}

static gboolean
fail (GError **error, ScoiiTimeError code, const char *text, const char *why)
{
  g_set_error (error, SCOII_TIME_ERROR, (int)code, "\"%s\" %s", text, why);
  return FALSE;
}

/* A spreadsheet's days of this century have five digits and a fraction. Any other number shows that
 * the file counts Unix time. */
static gboolean
may_count_days (ScoiiTimeParser *parser, const char *text, gint64 time)
{
  parser->counts_seconds |= parser->decimals >= 0 || time < 36526000 || time >= 73051000
                            || (!parser->counted_days && !strpbrk (text, ".,"));
  parser->counted_days = !parser->counts_seconds;
  parser->doubts.early -= parser->counted_days ? 1 : 0;
  return parser->counted_days;
}

static gboolean
parse_text (ScoiiTimeParser *parser, const char *text, gint64 *time, GError **error)
{
  Civil civil = { 0 };
  Order order = parser->order;
  gint64 seconds;

  if (parser->pattern)
    {
      if (!read_pattern (text, parser->pattern, &civil))
        return fail (error, SCOII_TIME_ERROR_INVALID, text, "does not match --time-format");
    }
  else if (read_number (parser, text, time))
    return !may_count_days (parser, text, *time)
           || fail (error, SCOII_TIME_ERROR_INVALID, text,
                    "may be a spreadsheet's count of days: save the column as dates, or give "
                    "--time-format s");
  else if (!read_civil (text, &civil, &order))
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

  if (!civil.has_offset)
    {
      Local local = find_local_cached (parser, seconds);

      /* Where the clocks skip midnight, the day begins as they change. */
      if (local.readings == 0 && seconds % DAY != 0)
        return fail (error, SCOII_TIME_ERROR_INVALID, text,
                     "does not exist in the site's zone, where the clocks went forward");
      parser->doubts.repeated += local.readings == 2;
      civil.offset = local.offset;
    }
  *time = (seconds - civil.offset) * 1000 + civil.millisecond;
  return TRUE;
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
  if (!parser->pattern && parser->decimals < 0
      && (length == 13 ? read_integer (text, 13, time)
                       : length == 10 && read_integer (text, 10, time)))
    return TRUE;
  return parse_copy (parser, text, length, time, error);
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
        parser->decimals = named[i].decimals;
        return TRUE;
      }
  parser->pattern = cut_pattern (format);
  return g_regex_match_simple ("%[YyFD]", format, 0, 0);
}

ScoiiTimeParser *
scoii_time_parser_new (GTimeZone *zone, const char *format, GError **error)
{
  g_autoptr (ScoiiTimeParser) parser = g_new0 (ScoiiTimeParser, 1);

  parser->zone = g_time_zone_ref (zone);
  parser->decimals = -1;
  parser->hours = g_new0 (CachedHour, CACHED_HOURS);
  if (!format || set_format (parser, format))
    return g_steal_pointer (&parser);
  fail (error, SCOII_TIME_ERROR_INVALID, format,
        "is not a time format: give dmy, mdy, ymd, s, ms, us, ns, or a pattern with a year, such "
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

gboolean
scoii_time_parser_knows_order (const ScoiiTimeParser *parser)
{
  return parser->order != ORDER_UNKNOWN;
}

ScoiiTimeDoubts
scoii_time_parser_get_doubts (const ScoiiTimeParser *parser)
{
  return parser->doubts;
}

gboolean
scoii_time_parse (const char *text, GTimeZone *zone, gint64 *time, GError **error)
{
  g_autoptr (ScoiiTimeParser) parser = scoii_time_parser_new (zone, NULL, NULL);

  return scoii_time_parser_parse (parser, text, strlen (text), time, error);
}
