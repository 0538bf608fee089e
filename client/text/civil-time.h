/* civil-time.h: a date and time of day as they are written, before any zone is applied. Each
 * function that reads takes a whole string, and returns FALSE if it has another form. */
#pragma once

#include <glib.h>

typedef enum
{
  SCOII_ORDER_UNKNOWN,
  SCOII_ORDER_DMY,
  SCOII_ORDER_MDY,
  SCOII_ORDER_YMD,
} ScoiiDateOrder;

/* A time as written. */
typedef struct
{
  int year, month, day, hour, minute, second, millisecond;
  gboolean has_offset;
  int offset;          /* seconds east of UTC */
  gboolean short_year; /* so that it could be at either end of the date */
} ScoiiCivilTime;

/* *@order is the file's, and becomes this date's; it stays unknown if the date can be read either
 * way. */
gboolean scoii_civil_read (const char *text, ScoiiCivilTime *civil, ScoiiDateOrder *order);
/* Reads what follows a date: a mark such as T, the time of day, and perhaps an offset. */
gboolean scoii_civil_read_clock (const char *at, ScoiiCivilTime *civil);
/* Reads 20240304 or 20240304093000, which as Unix time would be in 1970 and 2611. */
gboolean scoii_civil_read_compact (const char *text, ScoiiCivilTime *civil);
/* @pattern is for strptime(): one part, or two with room for a fraction between. */
gboolean scoii_civil_read_pattern (const char *at, char **pattern, ScoiiCivilTime *civil);

/* Returns: the seconds since midnight, or -1 if there is no such time. A leap second is the next
 * minute's. */
int scoii_civil_count_clock (const ScoiiCivilTime *civil);
/* Sets the seconds since 1970, leaving the offset aside. Returns: FALSE if there is no such time.
 */
gboolean scoii_civil_count_seconds (const ScoiiCivilTime *civil, gint64 *seconds);
