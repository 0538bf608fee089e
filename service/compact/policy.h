/* policy.h: where folds are found due, and merges and rewrites are chosen. These are pure functions
 * of a snapshot. */
#pragma once

#include "journal/snapshot.h"

/* Whether Ingest must wait for a fold. */
gboolean scoii_policy_tail_is_full (const ScoiiSnapshot *snapshot);

/* @stalled says that Ingest is waiting. */
gboolean scoii_policy_needs_fold (const ScoiiSnapshot *snapshot, gboolean stalled, gint64 now);

/* Whether another server seems to be doing work of this kind, so that this one need not. */
gboolean scoii_policy_is_leased (const ScoiiSnapshot *snapshot, ScoiiClaimKind kind, gint64 now);

typedef enum
{
  SCOII_MERGE_NONE,
  SCOII_MERGE_URGENT, /* only if very many segments are waiting */
  SCOII_MERGE_DUE,
  SCOII_MERGE_ALL, /* as far as the size limits allow */
} ScoiiMergeLevel;

/* What a site's segments should be brought to. */
typedef struct
{
  guint64 erased; /* they hold nothing that was erased up to this slot */
  ScoiiMergeLevel merge;
  guint64 origin;   /* only what was folded up to this slot is merged or renewed */
  gboolean renewed; /* they were made under the present atlas and settings */
} ScoiiGoal;

/* Returns: what background work aims for. */
ScoiiGoal scoii_policy_get_goal (const ScoiiSnapshot *snapshot, gboolean bulk_loading);

typedef enum
{
  SCOII_STEP_NONE,
  SCOII_STEP_ERASE, /* rewrite the first of the inputs that holds something erased */
  SCOII_STEP_BUILD, /* make one segment of them */
} ScoiiStepKind;

typedef struct
{
  ScoiiStepKind kind;
  guint64 inputs[SCOII_MAX_INPUTS];
  gsize n_inputs;
} ScoiiStep;

/* Returns: the next step towards @goal. */
ScoiiStep scoii_policy_choose (const ScoiiSnapshot *snapshot, const ScoiiGoal *goal, gint64 now);
