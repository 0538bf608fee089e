/* scan-private.h: what the files that make up a scan share. */
#pragma once

#include "index/object.h"

/* An object's distinct fixes in a tail, in order. */
typedef struct
{
  guint32 *indexes;
  guint32 n_fixes;
  guint8 sorted, had_repeats;
} ScoiiTailOrder;

/* What a scan remembers of SCOII_ROSTER_PAGE objects of a source. */
typedef struct
{
  const ScoiiRoster *roster;
  ScoiiMember **members;
  ScoiiTailOrder *orders;
  gboolean out_of_turn;
} ScoiiSourcePage;

typedef struct ScoiiSourceState
{
  guint64 basis;
  const ScoiiManifest *manifest;
  ScoiiSourcePage *pages;
  guint32 *floors, n_floors;
  gsize n_walked; /* fixes of a tail reached by their links */
  struct
  {
    const ScoiiBlock *recent;
    guint32 next_miss, ahead;
  } kinds[SCOII_N_KINDS];
} ScoiiSourceState;

typedef struct ScoiiScanState
{
  const ScoiiCancel *cancel;
  guint polls;
  gboolean sweeping;
  gsize used, taken; /* of the allowance */
  GPtrArray *chunks;
  guint8 *spare;
  gsize n_spare;

  ScoiiNames *floors, *names;
  ScoiiLocator *locator;
  SCOII_VECTOR (ScoiiObject *) objects;
  ScoiiWindow kept; /* from the horizon on */
  GArray *windows;

  /* In a turn: the names that it sees, with NULL for no end, and its first object's number. */
  const char *from_name, *to_name;
  guint32 first_number;
} ScoiiScanState;

/* A scan that passes over everything once, for background work. It is not charged for memory, and
 * must not ask for members: it lets go of rosters as it goes. */
ScoiiScan *scoii_scan_new_sweep (const ScoiiView *view, const ScoiiCancel *cancel);
/* For a sweep. Pieces found before are no longer valid. */
void scoii_scan_release_rosters (ScoiiScan *scan);

/* Returns: (nullable) */
const ScoiiManifest *scoii_scan_get_manifest (ScoiiScan *scan, ScoiiSource *source);
/* Returns: (nullable): the roster's page of that number. */
const ScoiiRoster *scoii_scan_get_roster (ScoiiScan *scan, ScoiiSource *source, guint32 number);
/* Returns: what is remembered of the page that has the object @number. */
ScoiiSourcePage *scoii_scan_get_page (ScoiiScan *scan, ScoiiSource *source, guint32 number);

const ScoiiTailOrder *scoii_scan_get_order (ScoiiScan *scan, ScoiiSource *source, guint32 number);

/* Fills in an object that the scan does not keep. It lasts until the next call. */
void scoii_object_init (ScoiiScan *scan, ScoiiObject *object, const char *name, guint64 hash);
