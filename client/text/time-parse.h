/* time-parse.h: times as people and programs write them, to Unix milliseconds.
 *
 *   2024-03-04T09:30:00.250+01:00   RFC 3339, or with a space, without seconds, or without hyphens
 *   2024-03-04 09:30, 2024-03-04    without an offset: in the given zone
 *   04/03/2024 9:30 AM, 4 Mar 2024  day and month in figures need their order to be known
 *   20240304, 20240304093000        a date, and perhaps its time of day
 *   Mon Mar 04 2024 09:30:00 GMT    and the other forms that browsers and spreadsheets print
 *   1709543014.495, 1.7e12          Unix seconds below 10^11, milliseconds below 10^14,
 *                                   microseconds below 10^17, and then nanoseconds
 *
 * What is finer than a millisecond is dropped. */
#pragma once

#include "text/digits.h"

/* In milliseconds: March 1973. A smaller number is far more often a count from some other start. */
#define SCOII_LEAST_UNIX_TIME ((gint64)100000000000)

#define SCOII_TIME_ERROR (scoii_time_error_quark ())

typedef enum
{
  SCOII_TIME_ERROR_INVALID,
  SCOII_TIME_ERROR_ORDER, /* the day and the month could be either way round */
  SCOII_TIME_ERROR_SMALL, /* a number that is hardly Unix time, in a unit that nobody has named */
  SCOII_TIME_ERROR_REPEATED, /* a local time that comes twice; the time is set to the first */
} ScoiiTimeError;

GQuark scoii_time_error_quark (void);

/* Reads one time, such as the value of an option, where 2024 and 2024-03 mean their first
 * midnight. The error quotes @text. */
gboolean scoii_time_parse (const char *text, GTimeZone *zone, gint64 *time, GError **error);

/* Reads the value of --zone: an IANA name or an offset. Returns: (transfer full): the zone, which
 * is
 * @usual if @text is NULL. */
GTimeZone *scoii_zone_parse (const char *text, GTimeZone *usual, GError **error);

/* Reads the many times of one file, from one thread. The first date that can be read only one way
 * settles the order of day and month for those that follow. */
typedef struct ScoiiTimeParser ScoiiTimeParser;

/* @format: (nullable): "dmy", "mdy" or "ymd" for the order of dates; "s", "ms", "us" or "ns" for
 * the unit of numbers, or "days" for a spreadsheet's; or a strptime() pattern, whose seconds may
 * have a fraction. Returns: (transfer full): the parser, or NULL if @format is none of these. */
ScoiiTimeParser *scoii_time_parser_new (GTimeZone *zone, const char *format, GError **error);
void scoii_time_parser_free (ScoiiTimeParser *parser);

/* Takes what a column's name says of its times: their @zone, and the @decimals of a second in the
 * unit of its numbers, or -1. A unit in the parser's format comes first. */
void scoii_time_parser_set_column (ScoiiTimeParser *parser, GTimeZone *zone, int decimals);
/* Makes numbers count from @start: frames if @per_second is not 0, and otherwise their unit. */
void scoii_time_parser_count_from (ScoiiTimeParser *parser, gint64 start, double per_second);

/* @text need not end in NUL. */
gboolean scoii_time_parser_parse (ScoiiTimeParser *parser, const char *text, gsize length,
                                  gint64 *time, GError **error);

/* The lengths, 13 and 10, at which a parser takes a number as Unix milliseconds and seconds; or
 * G_MAXSIZE where it does not. */
typedef struct
{
  gsize ms_digits, s_digits;
} ScoiiQuickTimes;

ScoiiQuickTimes scoii_time_parser_get_quick (const ScoiiTimeParser *parser);

/* Reads only such numbers, which most large files have, without a call. */
static inline gboolean
scoii_time_read_quickly (ScoiiQuickTimes quick, const char *text, gsize length, gint64 *time)
{
  if (length != quick.ms_digits && length != quick.s_digits)
    return FALSE;

  gboolean ms = length == quick.ms_digits;
  guint64 high = scoii_digits_load (text);
  guint64 low
      = scoii_digits_load (text + length - 8) & (ms ? G_MAXUINT64 << 24 : G_MAXUINT64 << 48);

  *time = (gint64)scoii_digits_join (high) * 100000
          + (gint64)scoii_digits_join (low) * (ms ? 1 : 1000);
  return !(scoii_digits_find_others (high) | scoii_digits_find_others (low))
         && *time >= SCOII_LEAST_UNIX_TIME;
}

gboolean scoii_time_parser_knows_order (const ScoiiTimeParser *parser);

/* After SCOII_TIME_ERROR_REPEATED: the later of the two times. */
gint64 scoii_time_parser_get_second_pass (const ScoiiTimeParser *parser);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiTimeParser, scoii_time_parser_free)
