/* state.h: all of a site but its tail. A state never changes: a command makes the next one. It is a
 * pure function of the journal, so every server has the same state at the same slot. */
#pragma once

#include "site/labels.h"
#include "site/rows.h"
#include "site/setup.h"

#define SCOII_MAX_INPUTS 64 /* of one merge */

/* What a journal entry holds. All but the first are commands. */
typedef enum
{
  SCOII_ENTRY_FIXES,
  SCOII_ENTRY_CONFIGURE,
  SCOII_ENTRY_PLAN,
  SCOII_ENTRY_LABEL,
  SCOII_ENTRY_ERASE,
  SCOII_ENTRY_CLAIM,
  SCOII_ENTRY_CUT, /* the claim of a fold, after which fixes go into a new tail */
  SCOII_ENTRY_RELEASE,
  SCOII_ENTRY_COMMIT,
  SCOII_ENTRY_VET,
  SCOII_N_ENTRY_KINDS,
} ScoiiEntryKind;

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
  guint64 vetted; /* it holds nothing that was erased up to this slot */
  guint64 origin; /* the id of the oldest fold that went into it */
  gint64 time;    /* of its commit */
} ScoiiHistory;

/* A segment that is no longer live, but that a claim from before @slot may still read. */
typedef struct
{
  guint64 id, slot;
} ScoiiRetiree;

typedef struct
{
  guint64 id; /* of its blob */
  ScoiiPlanVersion version;
} ScoiiStoredPlan;

typedef struct
{
  gint references;
  guint64 salt;
  ScoiiSetup *setup;
  GArray *plans; /* of ScoiiStoredPlan, oldest first */
  ScoiiAtlas *atlas;
  ScoiiLabels *labels;
  GBytes *blocklist;
  GHashTable *masks; /* as in a view */
  GArray *segments;  /* of ScoiiSegmentInfo, by their first fix */
  GArray *histories; /* of ScoiiHistory, in the same order */
  GArray *claims;    /* of ScoiiClaim, oldest first */
  GArray *retirees;  /* of ScoiiRetiree */

  /* The last slot, or 0, that: */
  guint64 changed;  /* held a command */
  guint64 revision; /* changed the atlas */
  guint64 terms;    /* changed what becomes of a fix that is sent */
  guint64 noted;    /* changed the labels or the blocklist */
  guint64 erased;   /* held an erasure */
  guint64 folded;   /* claimed a fold that is committed; earlier tails are gone */
  guint64 littered; /* left rows of a segment as garbage */
} ScoiiState;

/* Takes a reference to @setup. */
ScoiiState *scoii_state_new (guint64 salt, ScoiiSetup *setup);
ScoiiState *scoii_state_copy (const ScoiiState *state);
ScoiiState *scoii_state_ref (const ScoiiState *state);
void scoii_state_unref (ScoiiState *state);

/* For a state that is being made: makes the atlas from the plans and the setup. */
void scoii_state_make_atlas (ScoiiState *state);

/* Returns: (transfer full): an empty table of masks. */
GHashTable *scoii_masks_new (void);
void scoii_masks_add (GHashTable *masks, const char *object, guint64 slot);

/* Returns: the index of the live segment @id, or -1. */
gint scoii_state_find_segment (const ScoiiState *state, guint64 id);
/* Returns: (nullable) */
const ScoiiClaim *scoii_state_find_claim (const ScoiiState *state, guint64 id);

/* Reads the plan blob @id. */
ScoiiPlan *scoii_plan_fetch (const ScoiiRows *rows, guint64 id, GError **error);

/* What a command may know besides the state. */
typedef struct
{
  guint64 slot;
  gint64 time;
  const ScoiiTailPart *tails;
  gsize n_tails;
  const ScoiiRows *rows;
  ScoiiPlan *plan; /* saves fetching the plan that the command names; may be NULL */
} ScoiiOccasion;

/* Returns: (transfer full): the state after the command, or NULL with why it is refused.
 * SCOII_ERROR_MISSING means that its claim, an input or its plan is gone. */
ScoiiState *scoii_state_apply (const ScoiiState *state, ScoiiEntryKind kind, ScoiiReader *command,
                               const ScoiiOccasion *occasion, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiState, scoii_state_unref)
