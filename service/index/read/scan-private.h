/* scan-private.h: what the files that make up a scan share. */
#pragma once

#include "index/format/roster.h"
#include "index/read/scan.h"

/* A scan holds on to so much of the rosters that it has done with, in case it has not. */
#define SCOII_LOOSE_ROSTER_BYTES (4 << 20)

/* What a scan remembers of SCOII_ROSTER_PAGE objects of a source. */
typedef struct
{
  const ScoiiRoster *roster;
  struct ScoiiMember **members;
  struct ScoiiTailOrder *orders;
  gboolean outside_partition;
} ScoiiSourcePage;

typedef struct ScoiiSourceState
{
  gsize n_segments_before, n_tails_before; /* in the order of sources */
  ScoiiSource *opened_before;
  const ScoiiManifest *manifest;
  ScoiiSourcePage *pages;
  guint32 *floors, n_floors;
  gsize roster_bytes;
  gsize n_walked; /* fixes of a tail reached by their links */
  struct
  {
    const ScoiiBlock *recent;
    guint32 next_miss, ahead, trips;
  } kinds[SCOII_N_KINDS];
} ScoiiSourceState;

typedef struct ScoiiScanState
{
  const ScoiiCancel *cancel;
  guint polls;
  gboolean background;
  gsize used, taken; /* of the allowance */
  gsize roster_bytes, rosters_charged;
  guint32 releases; /* of rosters */
  GPtrArray *chunks;
  guint8 *spare;
  gsize n_spare;

  const ScoiiTailPart **tails; /* by first */
  ScoiiSource ***sources;      /* pages of those that are open: the segments, and then the tails */
  ScoiiSource *opened_last;
  gsize near; /* the segment at which the last search began, as the next is likely to */
  guint64 latest_mask;

  ScoiiNames *floors, *names;
  gboolean borrows_floors; /* from the scan that it is a part of */
  ScoiiLocator *locator;
  SCOII_VECTOR (struct ScoiiObject *) objects;
  guint32 n_members;
  ScoiiWindow kept; /* from the horizon on */
  GArray *windows;

  /* In a partition: the names that it sees, with NULL for no end, and its first object's number. */
  const char *from_name, *to_name;
  guint32 first_number;
  guint32 n_partitions;
  guint32 n_nameless;       /* numbers that come before those of its objects with names */
  struct ScoiiMember *lent; /* for each nameless one in turn */

  /* The scans of its latest census and partition, whose memory stays charged for. */
  ScoiiScan *census_scan, *last_partition;
} ScoiiScanState;

/* Returns: what is remembered of the page that has the object @number. */
ScoiiSourcePage *scoii_scan_get_page (ScoiiScan *scan, ScoiiSource *source, guint32 number);

void scoii_scan_init_sources (ScoiiScan *scan);
