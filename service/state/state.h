/* state.h: all of a site but its tail. A state never changes: a command makes the next one. It is a
 * pure function of the journal, so every server has the same state at the same slot. */
#pragma once

#include "index/format/segment.h"
#include "index/read/masks.h"
#include "index/read/tail.h"
#include "state/config.h"
#include "state/labels.h"

#define SCOII_MAX_INPUTS 64 /* of one merge */

typedef enum
{
  SCOII_CLAIM_FOLD,
  SCOII_CLAIM_MERGE,
  SCOII_CLAIM_PLAN,
  SCOII_CLAIM_READ, /* writes nothing */
} ScoiiClaimKind;

/* Work that a server has announced. While it stands, the rows written under its id are not garbage,
 * and nor are the segments that were live when it was made. */
typedef struct
{
  guint64 id; /* the slot that announced it */
  ScoiiClaimKind kind;
  guint64 owner, token;
  gint64 time;
} ScoiiClaim;

/* What the journal knows of a live segment beyond its info. */
typedef struct
{
  guint64 clean_up_to; /* it holds nothing that was erased up to this slot */
  guint64 origin;      /* the id of the oldest fold that went into it */
  gint64 time;         /* of its commit */
} ScoiiHistory;

/* A segment that is no longer live, but that a claim from before @slot may still read. */
typedef struct
{
  guint64 id, slot;
} ScoiiObsolete;

typedef struct
{
  guint64 id; /* of its blob */
  ScoiiPlanVersion version;
} ScoiiStoredPlan;

typedef struct
{
  gint references;
  guint64 salt;
  ScoiiSiteConfig *config;
  GArray *plans;      /* of ScoiiStoredPlan, oldest first */
  GArray *undo_plans; /* likewise, as they were before their last change; NULL if there was none */
  ScoiiAtlas *atlas;
  ScoiiLabels *labels;
  gint64 labelled_at; /* stands for the set_at of labels that have none; 0 until retention first
                         runs */
  GBytes *blocklist;
  GHashTable *masks; /* as in a view */
  GArray *segments;  /* of ScoiiSegmentInfo, by their first fix */
  GArray *histories; /* of ScoiiHistory, in the same order */
  GArray *claims;    /* of ScoiiClaim, oldest first */
  GArray *obsolete;  /* of ScoiiObsolete */

  /* The last slot, or 0, that: */
  guint64 changed;         /* held a command */
  guint64 revision;        /* changed the atlas */
  guint64 rules_changed;   /* changed what becomes of a fix that is sent */
  guint64 objects_changed; /* changed the labels or the blocklist */
  guint64 erased;          /* held an erasure */
  guint64 folded;          /* claimed a fold that is committed; earlier tails are gone */
  guint64 garbage_made;    /* left rows of a segment as garbage */
} ScoiiState;

/* Takes a reference to @config. */
ScoiiState *scoii_state_new (guint64 salt, ScoiiSiteConfig *config);
ScoiiState *scoii_state_copy (const ScoiiState *state);
ScoiiState *scoii_state_ref (const ScoiiState *state);
void scoii_state_unref (ScoiiState *state);

/* Returns: (transfer full): an array of ScoiiStoredPlan with the items of @plans (nullable). */
GArray *scoii_plans_copy (const GArray *plans);

/* For a state that is being made: makes the atlas from the plans and the config. */
void scoii_state_make_atlas (ScoiiState *state);

/* Returns: the index of the live segment @id, or -1. */
gint scoii_state_find_segment (const ScoiiState *state, guint64 id);
/* Returns: (nullable) */
const ScoiiClaim *scoii_state_find_claim (const ScoiiState *state, guint64 id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiState, scoii_state_unref)
