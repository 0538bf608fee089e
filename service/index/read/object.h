/* object.h: an object across all the sources of a scan. Erasure, retention, labels and repeats are
 * all dealt with here. */
#pragma once

#include "index/format/roster.h"
#include "index/read/scan.h"

/* An object's fixes in one source. Some may be before the horizon, erased, or not allowed. */
typedef struct
{
  ScoiiSource *source;
  const ScoiiEntry *entry; /* NULL in a tail */
  guint32 number;          /* the source's */
  gint64 first, last;
  const ScoiiHoles *holes; /* NULL unless some may be erased */
  guint32 releases;        /* of the scan's rosters, when it was found; another one ends @entry */
} ScoiiPiece;

/* Whether the piece has stop rows that were made under the view's atlas and these @settings. */
static inline gboolean
scoii_piece_has_stops (const ScoiiPiece *piece, ScoiiSettings settings)
{
  const ScoiiSegmentInfo *segment = piece->source->segment;

  return segment && !piece->source->stale && !piece->holes
         && scoii_segment_has_stops (segment, settings) && piece->entry->carry_out.size > 0;
}

typedef struct ScoiiObject
{
  const char *name; /* "" for the fixes that have no object */
  guint64 hash;
  guint32 number;    /* from 0, in the order in which the scan met them */
  guint32 identity;  /* the same, unless it is shared: then the number of its nameless pieces */
  guint32 n_allowed; /* 0 if none of its fixes counts */
  const ScoiiWindow *allowed; /* when they count, in order; never before the horizon */
  ScoiiPiece home;            /* a piece that is known already, if it has a source */
  ScoiiWindow only_home;      /* no other piece meets this window, which may be empty */
  gboolean nameless;          /* see census.h: it can only be read, and only from its home */
  gboolean shared; /* it has nameless pieces in other sources, or besides those with its name */
  guint16 class;   /* if it is nameless: the class that the census was told for it, or 0 */
  const ScoiiWindow *span; /* (nullable): its pieces outside this are nameless, or do not matter */
} ScoiiObject;

/* Returns: the part of @window in which @object may have a piece. */
static inline ScoiiWindow
scoii_object_narrow (const ScoiiObject *object, ScoiiWindow window)
{
  if (object->span)
    window = scoii_window_cut (window, *object->span);
  if (!object->home.source || window.from < object->only_home.from
      || window.to > object->only_home.to)
    return window;
  return scoii_window_cut (window, (ScoiiWindow){ object->home.first, object->home.last + 1 });
}

/* An object as one source has it. */
typedef struct ScoiiMember
{
  ScoiiObject *object;
  guint32 number; /* from 0, in the order in which the scan met them */
  /* When its fixes may be stored more than once, here or in other sources. Every copy of a fix is
   * inside this window of its own member. */
  ScoiiWindow repeats;
  const ScoiiHoles *holes; /* as in its piece */
} ScoiiMember;

/* Returns: (nullable): NULL if the object is erased from @source, or none of its fixes counts. A
 * nameless member and its object are lent until the next call. */
ScoiiMember *scoii_scan_get_member (ScoiiScan *scan, ScoiiSource *source, guint32 number);

/* A number that a caller keeps for each object or member, by their numbers. Use scoii_vector_at. */
typedef SCOII_VECTOR (guint32) ScoiiNumbers;

/* Returns: the object's number within the scan's own partition. */
guint32 scoii_scan_get_index (const ScoiiScan *scan, const ScoiiObject *object);

/* Returns: the number of the first object with a name in the scan's own partition. */
guint32 scoii_scan_get_first_named (const ScoiiScan *scan);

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

static inline gboolean
scoii_member_allows (const ScoiiMember *member, gint64 first, gint64 last)
{
  return scoii_object_allows (member->object, first, last)
         && !scoii_holes_meet (member->holes, first, last);
}

/* Whether every fix of @member from @first to @last counts, and is stored once. */
static inline gboolean
scoii_member_is_plain (const ScoiiMember *member, gint64 first, gint64 last)
{
  return !scoii_window_meets (member->repeats, first, last)
         && scoii_member_allows (member, first, last);
}

/* Returns: FALSE if @source has no fix of @object, or it is erased there. */
gboolean scoii_scan_find_piece (ScoiiScan *scan, ScoiiSource *source, const ScoiiObject *object,
                                ScoiiPiece *piece);
/* Returns: FALSE if the object is erased from @source, or is in another partition. Sets *@name
 * either way. */
gboolean scoii_scan_get_piece (ScoiiScan *scan, ScoiiSource *source, guint32 number,
                               ScoiiPiece *piece, const char **name);

/* @object lasts for the call only, and has no number. Returns: FALSE to end early. */
typedef gboolean (*ScoiiObjectFunc) (const ScoiiObject *object, gpointer user_data);

/* Visits by name, from @start on, each object whose first and last fix in some source span a part
 * of @window. It keeps nothing for each object, and reads only rosters. Unless the scan has a pin
 * it lets go of those as it goes. */
void scoii_scan_each_object (ScoiiScan *scan, ScoiiWindow window, const char *start,
                             ScoiiObjectFunc visit, gpointer user_data);

/* Fills in an object that the scan does not keep. It lasts until the next call. */
void scoii_object_init (ScoiiScan *scan, ScoiiObject *object, const char *name, guint64 hash);
