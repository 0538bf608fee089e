/* fix.h: the vocabulary. Times are Unix milliseconds. Positions are whole units: millimetres, or
 * 1e-7 degrees with x the longitude. */
#pragma once

#include <glib.h>

/* Cells are numbered from 1 by the site's atlas. */
#define SCOII_OUTSIDE 0U

/* Open bounds: beyond every fix, yet safe to add any setting to, and to subtract. */
#define SCOII_TIME_MIN (-((gint64)1 << 60))
#define SCOII_TIME_MAX ((gint64)1 << 60)

typedef enum
{
  SCOII_METRES,
  SCOII_LONLAT,
} ScoiiCoordinates;

/* @object and @floor index the names of whatever holds the fix. */
typedef struct
{
  gint64 time;
  gint32 x, y;
  guint32 object, floor, cell;
  guint32 accuracy; /* the error that it states, in centimetres, or 0 */
} ScoiiFix;

/* Of two fixes that differ only in accuracy, the one that states the smaller error counts. */
static inline guint32
scoii_accuracy_merge (guint32 a, guint32 b)
{
  return MIN (a - 1, b - 1) + 1; /* 0 wraps round, and so comes last */
}

/* The order of one object's fixes: by time, the name of the floor, x and y. */
static inline int
scoii_fix_compare (const ScoiiFix *a, const char *floor_a, const ScoiiFix *b, const char *floor_b)
{
  int order = (a->time > b->time) - (a->time < b->time);

  if (order || (floor_a != floor_b && (order = strcmp (floor_a, floor_b))))
    return order;
  if (a->x != b->x)
    return a->x < b->x ? -1 : 1;
  return (a->y > b->y) - (a->y < b->y);
}

/* [from, to) */
typedef struct
{
  gint64 from, to;
} ScoiiWindow;

#define SCOII_ALL_TIME ((ScoiiWindow){ SCOII_TIME_MIN, SCOII_TIME_MAX })
#define SCOII_NO_TIME ((ScoiiWindow){ SCOII_TIME_MAX, SCOII_TIME_MIN })

/* Edges included. */
typedef struct
{
  gint32 x0, y0, x1, y1;
} ScoiiBox;

#define SCOII_EMPTY_BOX ((ScoiiBox){ G_MAXINT32, G_MAXINT32, G_MININT32, G_MININT32 })

/* The stop rule. Where settings are a change to others, a negative one keeps the other's value. */
typedef struct
{
  gint64 max_gap, jitter, min_dwell; /* milliseconds, up to SCOII_MAX_SETTING */
  gint64 accuracy;                   /* centimetres, or SCOII_ACCURACY_AUTO */
  gint64 delay;                      /* milliseconds, up to SCOII_MAX_DELAY */
  gint64 inside_bias;                /* percent */
} ScoiiSettings;

#define SCOII_MAX_ACCURACY 65535
#define SCOII_ACCURACY_AUTO (SCOII_MAX_ACCURACY + 1)
#define SCOII_DEFAULT_SETTINGS                                                                     \
  ((ScoiiSettings){ 600000, 60000, 60000, SCOII_ACCURACY_AUTO, 300000, 50 })

/* Whether both make the same stops. min_dwell only tells which of them are visits. */
static inline gboolean
scoii_settings_make_same_stops (ScoiiSettings a, ScoiiSettings b)
{
  return a.max_gap == b.max_gap && a.jitter == b.jitter && a.accuracy == b.accuracy
         && (a.accuracy == 0 || (a.delay == b.delay && a.inside_bias == b.inside_bias));
}

static inline gboolean
scoii_window_holds (ScoiiWindow window, gint64 time)
{
  return time >= window.from && time < window.to;
}

/* Whether @window holds any instant from @first to @last, both included. */
static inline gboolean
scoii_window_meets (ScoiiWindow window, gint64 first, gint64 last)
{
  return first < window.to && last >= window.from;
}

static inline gboolean
scoii_window_is_empty (ScoiiWindow window)
{
  return window.from >= window.to;
}

/* Returns: what both hold, which may be empty. */
static inline ScoiiWindow
scoii_window_cut (ScoiiWindow a, ScoiiWindow b)
{
  return (ScoiiWindow){ MAX (a.from, b.from), MIN (a.to, b.to) };
}

/* Returns: the least window that holds @window, which may be SCOII_NO_TIME, and @first to @last. */
static inline ScoiiWindow
scoii_window_add (ScoiiWindow window, gint64 first, gint64 last)
{
  return (ScoiiWindow){ MIN (window.from, first), MAX (window.to, last + 1) };
}

static inline void
scoii_box_add (ScoiiBox *box, gint32 x, gint32 y)
{
  *box = (ScoiiBox){ MIN (box->x0, x), MIN (box->y0, y), MAX (box->x1, x), MAX (box->y1, y) };
}

/* What becomes of a fix that is sent. It is numbered as the API's RejectReason is. */
typedef enum
{
  SCOII_ACCEPTED,
  SCOII_REJECT_NO_TIME,
  SCOII_REJECT_NO_POSITION,
  SCOII_REJECT_TOO_EARLY,
  SCOII_REJECT_TOO_LATE,
  SCOII_REJECT_OUT_OF_BOUNDS,
  SCOII_REJECT_NAME_TOO_LONG,
  SCOII_REJECT_BAD_TEXT,
  SCOII_REJECT_UNKNOWN_CELL,
  SCOII_REJECT_EXPIRED,
  SCOII_REJECT_AMBIGUOUS_CELL,
  SCOII_REJECT_BAD_ACCURACY,
  SCOII_N_REJECTS,
} ScoiiReject;
