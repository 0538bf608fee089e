/* ingest-misfit.h: guesses why the fixes of a load miss the plan. */
#pragma once

#include "commands/command.h"

typedef struct ScoiiMisfit ScoiiMisfit;

ScoiiMisfit *scoii_misfit_new (void);
void scoii_misfit_free (ScoiiMisfit *misfit);

/* Keeps the floors, the span of time and a few of the positions of a batch. */
void scoii_misfit_sample (ScoiiMisfit *misfit, const Scoii__V1__FixColumns *fixes);

/* The sums of the receipts. */
typedef struct
{
  guint64 accepted, outside, unknown_floor;
} ScoiiTally;

/* Warns, once at most, if most fixes are outside the site's plan or any is on a floor that it
 * lacks. */
void scoii_misfit_check (ScoiiMisfit *misfit, const ScoiiContext *context, ScoiiTally tally,
                         gboolean stored);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiMisfit, scoii_misfit_free)
