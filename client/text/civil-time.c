#include "text/civil-time.h"

#include <string.h>
#include <time.h>

#define HOUR 3600
#define DAY 86400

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

/* Reads the three parts of a date. */
static gboolean
scan_date (const char **at, ScoiiCivilTime *civil, ScoiiDateOrder *order)
{
  int part[3], digits[3], named = -1;

  digits[0] = scan_digits (at, 8, &part[0]);
  if (digits[0] == 8)
    {
      *civil = (ScoiiCivilTime){ .year = part[0] / 10000,
                                 .month = part[0] / 100 % 100,
                                 .day = part[0] % 100 };
      *order = SCOII_ORDER_YMD;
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
    *order = SCOII_ORDER_YMD;
  else if (digits[2] != 4 && digits[2] != 2)
    return FALSE;
  else if (named >= 0 && *order != SCOII_ORDER_YMD)
    *order = named == 0 ? SCOII_ORDER_MDY : SCOII_ORDER_DMY;
  else if (*order == SCOII_ORDER_UNKNOWN && digits[2] == 2)
    civil->short_year = TRUE;
  else if (*order == SCOII_ORDER_UNKNOWN && (part[0] > 12 || part[1] > 12))
    *order = part[0] > 12 ? SCOII_ORDER_DMY : SCOII_ORDER_MDY;

  int year = *order == SCOII_ORDER_YMD ? 0 : 2, month = *order == SCOII_ORDER_MDY ? 0 : 1;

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
scan_clock (const char **at, ScoiiCivilTime *civil)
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
scan_offset (const char **at, ScoiiCivilTime *civil)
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

gboolean
scoii_civil_read_clock (const char *at, ScoiiCivilTime *civil)
{
  return scan_one_of (&at, "Tt ,_:") && scan_clock (&at, civil) && scan_offset (&at, civil)
         && *at == '\0';
}

static gboolean
read_civil (const char *at, ScoiiCivilTime *civil, ScoiiDateOrder *order)
{
  if (!scan_date (&at, civil, order))
    return FALSE;
  if (*at == '\0')
    return TRUE;
  scan_one_of (&at, ".");
  return scoii_civil_read_clock (at, civil);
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

gboolean
scoii_civil_read (const char *text, ScoiiCivilTime *civil, ScoiiDateOrder *order)
{
  ScoiiDateOrder known = *order;

  if (read_civil (text, civil, order))
    return TRUE;

  g_autofree char *simple = dup_simplified (text);

  *civil = (ScoiiCivilTime){ 0 };
  *order = known;
  return read_civil (simple, civil, order);
}

gboolean
scoii_civil_read_pattern (const char *at, char **pattern, ScoiiCivilTime *civil)
{
  struct tm tm = { .tm_mday = 1, .tm_gmtoff = G_MINLONG };

  at = strptime (at, pattern[0], &tm);
  if (at && pattern[1])
    {
      scan_fraction (&at, &civil->millisecond);
      at = strptime (at, pattern[1], &tm);
    }
  *civil
      = (ScoiiCivilTime){ tm.tm_year + 1900, tm.tm_mon + 1,      tm.tm_mday, tm.tm_hour, tm.tm_min,
                          tm.tm_sec,         civil->millisecond, FALSE,      0,          FALSE };
  if (tm.tm_gmtoff == G_MINLONG)
    return at && scan_offset (&at, civil) && *at == '\0';
  civil->has_offset = TRUE;
  civil->offset = (int)tm.tm_gmtoff;
  return at && *at == '\0';
}

int
scoii_civil_count_clock (const ScoiiCivilTime *civil)
{
  return civil->hour > 23 || civil->minute > 59 || civil->second > 60
             ? -1
             : civil->hour * HOUR + civil->minute * 60 + civil->second;
}

gboolean
scoii_civil_count_seconds (const ScoiiCivilTime *civil, gint64 *seconds)
{
  const gint64 julian_1970 = 719163;
  GDate date;

  if (civil->day > 31 || scoii_civil_count_clock (civil) < 0
      || !g_date_valid_dmy ((GDateDay)civil->day, (GDateMonth)civil->month, (GDateYear)civil->year))
    return FALSE;
  g_date_clear (&date, 1);
  g_date_set_dmy (&date, (GDateDay)civil->day, (GDateMonth)civil->month, (GDateYear)civil->year);
  *seconds = (g_date_get_julian (&date) - julian_1970) * DAY + scoii_civil_count_clock (civil);
  return TRUE;
}

gboolean
scoii_civil_read_compact (const char *text, ScoiiCivilTime *civil)
{
  gsize length = strspn (text, G_CSET_DIGITS);
  ScoiiDateOrder order;
  gint64 seconds;

  return (length == 8 || length == 12 || length == 14) && scan_date (&text, civil, &order)
         && (length == 8 || scan_clock (&text, civil)) && !*text && civil->year >= 1970
         && civil->year < 2100 && scoii_civil_count_seconds (civil, &seconds);
}
