/* batch.h: fixes as they arrive, and their form in the journal. */
#pragma once

#include "model/bytes.h"
#include "model/fix.h"

/* The fixes' object and floor index these names, which may repeat or go unused. */
typedef struct
{
  const char **objects, **floors;
  guint32 n_objects, n_floors;
  ScoiiFix *fixes;
  gsize n_fixes;
} ScoiiBatch;

/* Appends to @out as many fixes from @start on as surely fit in @room bytes, and at least one, with
 * the names that they use. Cells are left out. Returns: how many. */
gsize scoii_batch_encode (const ScoiiBatch *batch, gsize start, gsize room, GByteArray *out);

/* Reads what one call of scoii_batch_encode wrote. 8 bytes past the reader's end must be readable,
 * as they are in a row. The names point into those bytes, and every cell is SCOII_OUTSIDE.
 * Returns: FALSE if they make no sense. Clear @batch in either case. */
gboolean scoii_batch_decode (ScoiiReader *reader, ScoiiBatch *batch);

/* Frees the three arrays, but not the names. */
void scoii_batch_clear (ScoiiBatch *batch);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiBatch, scoii_batch_clear)
