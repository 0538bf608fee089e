/* contest.h: which room, if any, an object is staying in. It is a Viterbi search with a state for
 * each nearby room and one for passing by, kept as each room's debt: how far the story in which the
 * object is now in that room lags behind the best story. A room starts with a debt, the price of
 * entering, and pays it off with steps that fit it better than they fit a passage. When it owes
 * nothing it is the best story, and claims the steps since it began to pay. */
#pragma once

#include "model/limits.h"
#include "plan/locator.h"
#include "timeline/estimate.h"

#define SCOII_SLOT (10 * SCOII_SECOND)
/* A room must have had a fix located in it this recently to claim a step, as must a passage to be
 * given one. So the index of located fixes finds every object with a stop in a cell. */
#define SCOII_LAPSE_SLOTS 60
#define SCOII_MOST_CANDIDATES 6
/* From this error on, in centimetres, a fix in another cell is too common to begin a step. */
#define SCOII_COARSE_ERROR 100

/* Consecutive fixes of one slot, which are placed together. The first speaks for them all. */
typedef struct
{
  ScoiiSample fix;
  guint32 floor;    /* the plan's, as scoii_locator_get_plan_floor gives it */
  guint32 accuracy; /* in centimetres, if the fix or the settings state one */
  guint32 slot;     /* modulo 2^32, as is @number */
  guint32 number;   /* counts the steps */
  gint64 end;
  ScoiiPoint next;            /* of the fix after it, or else of its last */
  ScoiiPoint last;            /* of its last fix */
  const ScoiiSample *samples; /* the latest two before it, oldest first, or NULL */
} ScoiiTrackStep;

typedef struct
{
  guint32 cell;
  gint32 debt;   /* in milliseconds of a perfect fit */
  guint32 since; /* the number of the first step that it would claim */
  guint32 seen;  /* the slot of the latest step that was located in it */
} ScoiiContender;

/* A zeroed contest has seen nothing. */
typedef struct
{
  ScoiiEstimate estimate;
  guint32 error; /* the estimate's */

  ScoiiContender candidates[SCOII_MOST_CANDIDATES]; /* in no order; the unused have cell 0 */
  guint32 n_candidates;
  guint32 holder, held_since; /* the candidate that claimed last, or outside; and a slot */

  gboolean has_passed;
  guint32 passage, passed; /* the latest passage that a step was located in, and that slot */
} ScoiiContest;

typedef struct
{
  guint32 cell; /* the step's, unless a room claims it now or later */
  guint32 room; /* that claims the steps from the one numbered @since to this one, or outside */
  guint32 since;
} ScoiiVerdict;

/* Returns: the error in centimetres. With 0, a step keeps its cell and is not to be weighed. */
static inline guint32
scoii_contest_get_error (const ScoiiContest *contest, const ScoiiTrackStep *step)
{
  return step->accuracy ? step->accuracy : contest->error;
}

/* Drops every candidate, for a step with no error. */
void scoii_contest_dismiss (ScoiiContest *contest);

/* What lies under a step's probes. Two contests mostly aim alike, so they share it. */
typedef struct
{
  guint32 blur; /* that they were aimed for, or 0 if they have not been */
  guint32 values[SCOII_MOST_PROBES];
} ScoiiProbes;

/* @inside_bias is a percentage. If no fix follows @step, say so by @last. */
ScoiiVerdict scoii_contest_weigh (ScoiiContest *contest, const ScoiiAtlas *atlas,
                                  gint64 inside_bias, const ScoiiTrackStep *step, gboolean last,
                                  ScoiiProbes *probes);

/* Finds, without playing a round, the @cell that @step would get if its track ended with any of the
 * first few of its @fixes. Returns: how many those are. For the others it takes a round to tell. */
gsize scoii_contest_foresee (const ScoiiContest *contest, const ScoiiAtlas *atlas,
                             gint64 inside_bias, const ScoiiTrackStep *step, const ScoiiFix *fixes,
                             gsize n_fixes, guint32 *cell);

/* Puts the candidates in order of cell, so that equal contests are saved alike. */
void scoii_contest_sort (ScoiiContest *contest);

/* Write and read all but the candidates' @since. Slots count back from that of @step, the next to
 * be weighed. */
void scoii_contest_save (const ScoiiContest *contest, const ScoiiTrackStep *step,
                         GByteArray *carry);
void scoii_contest_load (ScoiiContest *contest, const ScoiiTrackStep *step, ScoiiReader *carry,
                         guint32 n_cells);
