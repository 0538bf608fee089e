/* segment.h: an immutable set of distinct fixes with all their indexes, as rows of a store. */
#pragma once

#include "index/format/row.h"
#include "model/fix.h"

/* Merge no more than these into one segment. The objects are summed over the inputs. */
#define SCOII_SEGMENT_MAX_FIXES (72 << 20)
#define SCOII_SEGMENT_MAX_OBJECTS (4 << 20)

/* A segment's rows of each kind are numbered from 0. */
typedef enum
{
  SCOII_KIND_OBJECT,       /* fixes by object and time */
  SCOII_KIND_SPACE,        /* footprints by IBSTCode, which is the row's number */
  SCOII_KIND_CELL,         /* counts of fixes by cell, time and object */
  SCOII_KIND_CELL_STOPS,   /* stops by cell and time */
  SCOII_KIND_OBJECT_STOPS, /* stops by object and time */
  SCOII_KIND_ROSTER,       /* the objects, by name */
  SCOII_KIND_MANIFEST,     /* the directories of all the others */
  SCOII_KIND_DIGEST,       /* the objects, by the digests of their names */
  SCOII_KIND_TALLY,        /* the figures of each cell by local day */
  SCOII_KIND_HEADS,        /* where each object is a head, by object and time */
  SCOII_KIND_PLACED,       /* the placed cell of its last fix, likewise */
  SCOII_N_KINDS,
} ScoiiKind;

static inline gboolean
scoii_kind_has_directory (ScoiiKind kind)
{
  return kind != SCOII_KIND_ROSTER && kind != SCOII_KIND_MANIFEST;
}

static inline gboolean
scoii_kind_has_fixes (ScoiiKind kind)
{
  return kind == SCOII_KIND_OBJECT || kind == SCOII_KIND_SPACE;
}

/* What the journal records of a segment. A companion is a segment that has what a layer makes of
 * another one, its base. It has no rows of fixes, and uses those of the base. */
typedef struct
{
  guint64 id;
  guint64 basis;          /* the slot of the view that it was built from */
  guint64 newest;         /* the slot of the last of its fixes to arrive */
  guint64 revision;       /* of the atlas that located it */
  guint32 stop_rule;      /* the SCOII_STOP_RULE that made its stops, */
  ScoiiSettings settings; /* and with what */
  gboolean has_accuracy;  /* some fix states its own */
  gint64 first, last;
  ScoiiBox box;
  guint64 n_fixes, n_outside, bytes;
  guint32 n_objects, n_manifest_rows;
  gint64 interval;    /* the median time between an object's fixes, from a sample; 0 if none */
  guint64 base;       /* for a companion: the id of its base; or else 0 */
  guint32 base_cells; /* and how many cells the atlas of that had */
  gint64 reach;       /* not stored: no segment up to this one in its list has a later fix */
} ScoiiSegmentInfo;

/* Sets the reach of the @n segments, which are in order of first, from the one at @start on. */
void scoii_segments_set_reach (ScoiiSegmentInfo *infos, gsize n, gsize start);

/* Raise it whenever the timeline changes, so that older stops are not trusted, and are made again.
 */
#define SCOII_STOP_RULE 2

/* Whether the segment's stops are the ones that this program makes with @settings. */
static inline gboolean
scoii_segment_has_stops (const ScoiiSegmentInfo *info, ScoiiSettings settings)
{
  return info->stop_rule == SCOII_STOP_RULE
         && scoii_settings_make_same_stops (info->settings, settings);
}

static inline gboolean
scoii_segment_accompanies (const ScoiiSegmentInfo *companion, const ScoiiSegmentInfo *base)
{
  return companion->base == base->id && companion->basis == base->basis
         && companion->first == base->first && companion->last == base->last
         && companion->n_fixes == base->n_fixes && companion->n_objects == base->n_objects;
}

void scoii_segment_info_encode (const ScoiiSegmentInfo *info, GByteArray *out);
void scoii_segment_info_decode (ScoiiReader *reader, ScoiiSegmentInfo *info);

ScoiiKey scoii_segment_key (guint32 site, guint64 id, ScoiiKind kind, guint32 number);
const char *scoii_kind_get_name (ScoiiKind kind);

/* Appends to @ids (of guint64) every segment of @site, from the id @start on, that has a row in the
 * store. Ids up to @dense are scanned a range at a time, since HBase must step over the rows of
 * those that were deleted. */
gboolean scoii_segment_list (ScoiiStore *store, guint32 site, guint64 start, guint64 dense,
                             GArray *ids, const ScoiiCancel *cancel, GError **error);

/* Deletes whatever rows the segment has. Adds to *@n_removed. */
gboolean scoii_segment_remove (ScoiiStore *store, guint32 site, guint64 id, gsize *n_removed,
                               const ScoiiCancel *cancel, GError **error);
