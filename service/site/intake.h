/* intake.h: one batch on its way into the journal: checked, named, located and encoded. */
#pragma once

#include "site/ingest.h"
#include "site/replica.h"
#include "site/snapshot-private.h"

/* Some of a batch's fixes, which fit in one entry. */
typedef struct
{
  gsize start, n_fixes; /* in the batch */
  gsize offset, size;   /* in the encoded bytes */
  guint32 outside, unknown_floor;
} ScoiiPiece;

/* Zero it, and set @columns. */
typedef struct
{
  ScoiiColumns columns;
  gsize n_written; /* sent fixes that are dealt with */
  guint32 outside, unknown_floor;
  GArray *rejected_index, *rejected_reason; /* NULL until one is rejected */

  /* What the other fixes come to under @state; that is NULL until they are prepared. */
  ScoiiState *state;
  GError *refusal;  /* of the whole batch */
  ScoiiBatch batch; /* each fix's link is its place in the columns */
  GStringChunk *names;
  GByteArray *bytes;
  GArray *pieces;
  guint next_piece;
  gsize memory;
} ScoiiIntake;

/* Whether it is prepared, under the terms that @snapshot has. */
gboolean scoii_intake_is_ready (const ScoiiIntake *intake, const ScoiiSnapshot *snapshot);

/* Prepares, or prepares again, the fixes that are not yet written. */
void scoii_intake_prepare (ScoiiIntake *intake, const ScoiiSnapshot *snapshot);

static inline guint
scoii_intake_count_pieces (const ScoiiIntake *intake)
{
  return intake->pieces ? intake->pieces->len - intake->next_piece : 0;
}

/* Returns: the piece @index of those that are not yet written. */
static inline const ScoiiPiece *
scoii_intake_get_piece (const ScoiiIntake *intake, guint index)
{
  return &g_array_index (intake->pieces, ScoiiPiece, intake->next_piece + index);
}

/* Notes that the first of those is written. */
void scoii_intake_advance (ScoiiIntake *intake);

ScoiiReceipt scoii_intake_get_receipt (const ScoiiIntake *intake);
void scoii_intake_clear (ScoiiIntake *intake);
