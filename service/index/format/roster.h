/* roster.h: a page of a segment's objects, which are numbered in the order of their names. */
#pragma once

#include "index/format/block.h"

#define SCOII_ROSTER_PAGE 1024

typedef struct
{
  const guint8 *bytes;
  gsize size;
} ScoiiCarry;

static inline gboolean
scoii_carry_equal (ScoiiCarry a, ScoiiCarry b)
{
  return a.size == b.size && (!a.size || memcmp (a.bytes, b.bytes, a.size) == 0);
}

/* A carry is most of an entry. That of an object which left well before its segment ended is
 * seldom wanted, so one zero byte stands in for it. No real carry is so short. */
static inline gboolean
scoii_carry_is_dropped (ScoiiCarry carry)
{
  return carry.size == 1;
}

typedef struct
{
  const char *name;
  guint64 hash;
  gint64 first, last;
  gint32 x, y; /* of the last fix, as are the next two */
  guint32 floor, cell;

  /* The object's stop rows are those that the timeline emitted when it began with @carry_in. It
   * ended with @carry_out, which is empty if the rows must not be used. */
  ScoiiCarry carry_in, carry_out;
  gint64 certain_since; /* stops from this one on do not depend on @carry_in */
  gint64 open_since;    /* the begin of the first stop in @carry_out */
} ScoiiEntry;

typedef struct
{
  ScoiiBlock block;
  ScoiiEntry *entries;
  guint32 n_entries;
  guint8 *text;
  guint16 slots[2 * SCOII_ROSTER_PAGE];
} ScoiiRoster;

/* Appends a page. Carries that would make it too large for a row are left empty. */
void scoii_roster_encode (const ScoiiEntry *entries, gsize n_entries, GByteArray *out);

/* Returns: (transfer full): the page, or NULL unless it makes sense and has @n_entries. */
ScoiiRoster *scoii_roster_parse (ScoiiReader *reader, guint32 n_entries, guint32 n_floors,
                                 guint32 n_cells);

/* Returns: (nullable) */
const ScoiiEntry *scoii_roster_find (const ScoiiRoster *roster, const char *name, guint64 hash);
