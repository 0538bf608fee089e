/* time-parse.h: times as people and programs write them, to Unix milliseconds.
 *
 *   2024-03-04T09:30:00.250+01:00   RFC 3339, or with a space, without seconds, or without hyphens
 *   2024-03-04 09:30, 2024-03-04    without an offset: in the given zone
 *   04/03/2024 9:30 AM, 4 Mar 2024  day and month in figures need their order to be known
 *   1709543014.495, 1.7e12          Unix seconds below 10^11, milliseconds below 10^14,
 *                                   microseconds below 10^17, and then nanoseconds
 *
 * What is finer than a millisecond is dropped. */
#pragma once

#include <glib.h>

#define SCOII_TIME_ERROR (scoii_time_error_quark ())

typedef enum
{
  SCOII_TIME_ERROR_INVALID,
  SCOII_TIME_ERROR_ORDER, /* the day and the month could be either way round */
} ScoiiTimeError;

GQuark scoii_time_error_quark (void);

/* Reads one time, such as the value of an option. The error quotes @text. */
gboolean scoii_time_parse (const char *text, GTimeZone *zone, gint64 *time, GError **error);

/* Reads the many times of one file, from one thread. The first date that can be read only one way
 * settles the order of day and month for those that follow. */
typedef struct ScoiiTimeParser ScoiiTimeParser;

/* @format: (nullable): "dmy", "mdy" or "ymd" for the order of dates; "s", "ms", "us" or "ns" for
 * the unit of numbers; or a strptime() pattern, whose seconds may have a fraction.
 * Returns: (transfer full): the parser, or NULL if @format is none of these. */
ScoiiTimeParser *scoii_time_parser_new (GTimeZone *zone, const char *format, GError **error);
void scoii_time_parser_free (ScoiiTimeParser *parser);

/* @text need not end in NUL. */
gboolean scoii_time_parser_parse (ScoiiTimeParser *parser, const char *text, gsize length,
                                  gint64 *time, GError **error);

gboolean scoii_time_parser_knows_order (const ScoiiTimeParser *parser);

/* How many times were read that may have been meant otherwise. */
typedef struct
{
  guint64 repeated; /* local times that occur twice as the clocks go back, read as the first */
  guint64 early;    /* numbers that fall before 1980, as 20240304 does */
  guint64 rounded;  /* numbers such as 1.70954E+12, to which a spreadsheet cuts a long one */
} ScoiiTimeDoubts;

ScoiiTimeDoubts scoii_time_parser_get_doubts (const ScoiiTimeParser *parser);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiTimeParser, scoii_time_parser_free)
