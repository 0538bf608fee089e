/* recaps.h: a tail has no stop rows, so each question would place its fixes again. A recap is what
 * the first of an object's fixes there gave the timeline. It waits in the cache, and the next
 * question replays only the fixes that have come since. */
#pragma once

#include "query/query.h"

typedef struct
{
  ScoiiBlock block;
  ScoiiSettings settings;
  gint64 last;                    /* the time of the last fix that it covers */
  ScoiiCarry carry_in, carry_out; /* before the piece's first fix, and after that one */
  const ScoiiStop *stops;         /* those that were decided in between */
  gsize n_stops;
} ScoiiRecap;

/* Whether @piece is in a tail, and all of it counts, and fixes can only have been added at its end.
 * The caller must also know that no other piece overlaps it. */
gboolean scoii_recap_suits (const ScoiiQuery *query, const ScoiiObject *object,
                            const ScoiiPiece *piece);

/* Returns: (transfer full) (nullable): the piece's recap, if it was made with the query's settings
 * and from @carry_in. It may cover more fixes than this query sees. */
const ScoiiRecap *scoii_recap_find (const ScoiiQuery *query, const ScoiiPiece *piece,
                                    ScoiiCarry carry_in);

/* Makes a copy of @recap, and of all that it points at, the piece's. Its block need not be set. */
void scoii_recap_keep (const ScoiiQuery *query, const ScoiiPiece *piece, const ScoiiRecap *recap);
