/* intake.h: one batch on its way into the journal: checked, named, located and encoded. */
#pragma once

#include "ingest/columns.h"
#include "journal/replica.h"
#include "journal/snapshot.h"

/* Some of a batch's fixes, which fit in one entry. */
typedef struct
{
  gsize start, n_fixes; /* in the batch */
  gsize n_sent;         /* the index after its last fix, in the columns as sent */
  gsize offset, size;   /* in the encoded bytes */
  guint32 outside, unknown_floor;
} ScoiiChunk;

/* Zero it, and set @columns. */
typedef struct
{
  ScoiiColumns columns;
  gsize n_written; /* sent fixes that are dealt with */
  guint32 outside, unknown_floor;
  GArray *rejected_index, *rejected_reason; /* NULL until one is rejected */

  /* The fixes that are not yet written, as prepared under @state, which is NULL until then. */
  ScoiiState *state;
  GError *refusal; /* of the whole batch */
  ScoiiBatch batch;
  GStringChunk *names;
  GByteArray *bytes;
  GArray *chunks;
  guint next_chunk;
  gsize memory;
} ScoiiIntake;

/* Whether it is prepared, under the rules that @snapshot has. */
gboolean scoii_intake_is_ready (const ScoiiIntake *intake, const ScoiiSnapshot *snapshot);

/* Prepares, or prepares again, the fixes that are not yet written. */
void scoii_intake_prepare (ScoiiIntake *intake, const ScoiiSnapshot *snapshot);

static inline guint
scoii_intake_count_chunks (const ScoiiIntake *intake)
{
  return intake->chunks ? intake->chunks->len - intake->next_chunk : 0;
}

/* Returns: the chunk @index of those that are not yet written. */
static inline const ScoiiChunk *
scoii_intake_get_chunk (const ScoiiIntake *intake, guint index)
{
  return &g_array_index (intake->chunks, ScoiiChunk, intake->next_chunk + index);
}

/* Notes that the first of those is written. */
void scoii_intake_advance (ScoiiIntake *intake);

ScoiiReceipt scoii_intake_get_receipt (const ScoiiIntake *intake);
void scoii_intake_clear (ScoiiIntake *intake);

/* Calls @done with the receipt that @columns would get under @snapshot, and stores nothing. */
void scoii_intake_try (const ScoiiColumns *columns, const ScoiiSnapshot *snapshot,
                       ScoiiIngestFunc done, gpointer user_data);
