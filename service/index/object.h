/* object.h: an object across all the sources of a scan. Erasure, retention, labels and repeats are
 * all dealt with here. */
#pragma once

#include "index/roster.h"
#include "index/scan.h"

/* An object's fixes in one source. Some may be before the horizon, or not allowed. */
typedef struct
{
  ScoiiSource *source;
  const ScoiiEntry *entry; /* NULL in a tail */
  guint32 number;          /* the source's */
  gint64 first, last;
} ScoiiPiece;

/* Whether the piece has stop rows that were made under the view's atlas and these @settings. */
static inline gboolean
scoii_piece_has_stops (const ScoiiPiece *piece, ScoiiSettings settings)
{
  const ScoiiSegmentInfo *segment = piece->source->segment;

  return segment && !piece->source->stale && segment->max_gap == settings.max_gap
         && segment->jitter == settings.jitter && piece->entry->carry_out.size > 0;
}

typedef struct
{
  const char *name; /* "" for the fixes that have no object */
  guint64 hash;
  guint32 number;             /* from 0, in the order in which the scan met them */
  guint32 n_allowed;          /* 0 if none of its fixes counts */
  const ScoiiWindow *allowed; /* when they count, in order; never before the horizon */
  ScoiiPiece home;            /* a piece that is known already, if it has a source */
  guint32 mark;               /* free for whoever drives the scan; starts at 0 */
} ScoiiObject;

/* What a source's object number stands for. */
typedef struct
{
  ScoiiObject *object;
  /* A fix outside this window is stored once. One inside it may be stored several times, here or
   * in other sources, and every copy is in the doubt of its own member. */
  ScoiiWindow doubt;
  guint32 mark, trust; /* for query/stops.c */
} ScoiiMember;

/* Returns: (nullable): NULL if the object is erased from @source, or none of its fixes counts. */
ScoiiMember *scoii_scan_get_member (ScoiiScan *scan, ScoiiSource *source, guint32 number);

/* Returns: the one object called @name, which need not have any fixes. */
ScoiiObject *scoii_scan_get_object (ScoiiScan *scan, const char *name);
ScoiiObject *scoii_scan_get_numbered (const ScoiiScan *scan, guint32 number);
guint32 scoii_scan_count_objects (const ScoiiScan *scan);

/* Whether all fixes from @first to @last count. */
static inline gboolean
scoii_object_allows (const ScoiiObject *object, gint64 first, gint64 last)
{
  for (guint32 i = 0; i < object->n_allowed; i++)
    if (first >= object->allowed[i].from && last < object->allowed[i].to)
      return TRUE;
  return FALSE;
}

/* Whether every fix of @member from @first to @last counts, and is stored once. */
static inline gboolean
scoii_member_is_plain (const ScoiiMember *member, gint64 first, gint64 last)
{
  return !scoii_window_meets (member->doubt, first, last)
         && scoii_object_allows (member->object, first, last);
}

/* Returns: FALSE if @source has no fix of @object, or it is erased there. */
gboolean scoii_scan_find_piece (ScoiiScan *scan, ScoiiSource *source, const ScoiiObject *object,
                                ScoiiPiece *piece);
/* Returns: FALSE if the object is erased from @source, or is another turn's. Sets *@name either
 * way. */
gboolean scoii_scan_get_piece (ScoiiScan *scan, ScoiiSource *source, guint32 number,
                               ScoiiPiece *piece, const char **name);

/* @object lasts for the call only, and has no number. Returns: FALSE to end early. */
typedef gboolean (*ScoiiObjectFunc) (const ScoiiObject *object, gpointer user_data);

/* Visits by name, from @start on, each object whose first and last fix in some source span a part
 * of @window. It keeps nothing for each object, and reads only rosters. */
void scoii_scan_each_object (ScoiiScan *scan, ScoiiWindow window, const char *start,
                             ScoiiObjectFunc visit, gpointer user_data);

/* @fixes may be changed. Returns: FALSE to end early. */
typedef gboolean (*ScoiiFixesFunc) (ScoiiFix *fixes, gsize n_fixes, gpointer user_data);

/* Gives the distinct fixes of @object that count in @window, in order, up to SCOII_TRACK_FIXES at a
 * time. They have times, the scan's floors and the view's cells; and x and y if @positions.
 * Returns: FALSE if it ended early. */
gboolean scoii_object_read (ScoiiScan *scan, const ScoiiObject *object, ScoiiWindow window,
                            gboolean positions, ScoiiFixesFunc visit, gpointer user_data);

/* Find the first or last fix that scoii_object_read would give. The last needs no block if it is
 * the last of its source. Returns: FALSE if there is none. */
gboolean scoii_object_find_first (ScoiiScan *scan, const ScoiiObject *object, ScoiiWindow window,
                                  ScoiiFix *fix);
gboolean scoii_object_find_last (ScoiiScan *scan, const ScoiiObject *object, ScoiiWindow window,
                                 ScoiiFix *fix);

/* Returns: from the first fix that is not gone to 1 ms past the last, whatever the labels. If there
 * is none, from >= to. */
ScoiiWindow scoii_scan_get_extent (ScoiiScan *scan);
