/* replica.h: a site as of one slot, which journal entries move on. One thread at a time uses it. */
#pragma once

#include "journal/rows.h"
#include "plan/locator.h"
#include "state/command.h"

#define SCOII_RECENT_TOKENS 512
#define SCOII_ENTRY_MAX_FIXES (1 << 19)

/* What a checkpoint records. */
typedef struct
{
  guint64 slot;
  ScoiiState *state;
  guint64
      tokens[SCOII_RECENT_TOKENS]; /* of the entries up to @slot, each at its slot's remainder */
} ScoiiCheckpoint;

typedef struct
{
  /* After a load this is ahead of @slot, while the entries between are read for their fixes. */
  ScoiiCheckpoint known;
  guint64 slot;
  GArray *tails;  /* of ScoiiTailPart, each holding a reference */
  GArray *opened; /* of gint64: when each tail got its first fix */
  gboolean cut;   /* the next fixes start a new tail */
} ScoiiReplica;

typedef struct
{
  guint64 token;
  gint64 time;
  ScoiiEntryKind kind;
} ScoiiEntryHeader;

/* What an entry does: it either adds located fixes, or makes the state @next. */
typedef struct
{
  const ScoiiBatch *batches;
  gsize n_batches;
  const ScoiiState *next;
} ScoiiEffect;

/* Returns: an entry to which the body is still to be appended. */
GByteArray *scoii_entry_begin (const ScoiiEntryHeader *header, gsize body_size);

/* Takes the state of @checkpoint. The next entry that it needs is the one after @watermark. */
ScoiiReplica *scoii_replica_new (const ScoiiCheckpoint *checkpoint, guint64 watermark);
void scoii_replica_free (ScoiiReplica *replica);

/* Applies the next entry, whose effect its writer has worked out. */
void scoii_replica_step (ScoiiReplica *replica, const ScoiiEntryHeader *header,
                         const ScoiiEffect *effect);

/* Applies @row, which is the next entry. After a failure @replica is as it was. */
gboolean scoii_replica_apply (ScoiiReplica *replica, const ScoiiRow *row, const ScoiiRows *rows,
                              GError **error);

/* Sets the cell of each fix of @batch. Returns: (transfer full): the locator that did so. */
ScoiiLocator *scoii_batch_locate (const ScoiiBatch *batch, const ScoiiAtlas *atlas);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiReplica, scoii_replica_free)
