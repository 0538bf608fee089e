/* calendar.h: cuts a window into buckets, and into opening hours, by a zone's clocks. */
#pragma once

#include "model/error.h"
#include "model/fix.h"

typedef enum
{
  SCOII_EVERY_WINDOW, /* one bucket */
  SCOII_EVERY_LENGTH, /* @count milliseconds */
  SCOII_EVERY_DAY,
  SCOII_EVERY_WEEK, /* from Monday */
  SCOII_EVERY_MONTH,
} ScoiiEveryUnit;

/* A length of up to a day is elapsed time counted afresh from each local midnight, so a day's last
 * bucket may be shorter. A longer one runs on from the midnight that begins the window's first day.
 * Several days, weeks or months count from the one in which the window begins. */
typedef struct
{
  ScoiiEveryUnit unit;
  gint64 count; /* at least 1, unless the unit is SCOII_EVERY_WINDOW */
} ScoiiEvery;

/* Open from when the local clock first shows @open (milliseconds after 00:00, up to 24:00) until it
 * first shows @close; on the next day if @close <= @open. A time that the clocks skip stands for
 * the instant of the change. */
typedef struct
{
  gint64 open, close;
} ScoiiHours;

/* Returns: (transfer full): as scoii_zone_find, or NULL with SCOII_ERROR_INVALID. */
GTimeZone *scoii_calendar_find_zone (const char *name, GError **error);

/* Fails with SCOII_ERROR_INVALID past SCOII_MAX_BUCKETS.
 * Returns: (transfer full) (element-type gint64): the n + 1 rising edges of n >= 1 buckets. The
 * first is @window.from and the last @window.to. */
GArray *scoii_calendar_cut (GTimeZone *zone, ScoiiWindow window, ScoiiEvery every, GError **error);

/* Fails with SCOII_ERROR_INVALID if @window has more than SCOII_MAX_BUCKETS days.
 * Returns: (transfer full) (element-type ScoiiWindow): the open parts of @window, in order. None is
 * empty or touches the next, and there may be none. */
GArray *scoii_calendar_open (GTimeZone *zone, ScoiiWindow window, ScoiiHours hours, GError **error);

/* Returns: the local day of @time, counted from 1970-01-01. */
gint64 scoii_calendar_day (GTimeZone *zone, gint64 time);

/* Returns: the first instant of the local @day. */
gint64 scoii_calendar_day_begin (GTimeZone *zone, gint64 day);
