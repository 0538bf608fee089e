/* period.h: works out the rows of a range question's window, or of the one before it, a lot at a
 * time. */
#pragma once

#include "query/range/batch.h"
#include "query/range/tallied.h"

typedef struct
{
  const ScoiiRangeQuestion *question; /* with every figure that those asked for depend on */
  gboolean shows_fixes;               /* so a slot with a fix and no visit has a row */
  ScoiiSchedule schedule;
  ScoiiLot lot;

  ScoiiCounts counts;
  gpointer measured; /* a table of ScoiiMeasured */
  gsize n_visits;    /* roughly */
  gboolean tallied;  /* the lot is one bucket whose figures were stored */

  ScoiiRangeRow row;
} ScoiiPeriod;

void scoii_period_clear (ScoiiPeriod *period);

/* Returns: (nullable): a source that has stored every figure that is asked of @bucket. */
ScoiiSource *scoii_period_find_tallies (const ScoiiPeriod *period, guint32 bucket);

/* Makes the buckets from @start to before @end the lot. @tallied is NULL, or what
 * scoii_period_find_tallies gave for its one bucket. */
void scoii_period_gather (ScoiiPeriod *period, guint32 start, guint32 end, ScoiiSource *tallied);

/* Whether the lot has no fix and no visit. */
gboolean scoii_period_is_empty (const ScoiiPeriod *period);

/* Works out the row, if it has a fix or a visit, or else if @even_empty.
 * Returns: whether it has anything to show. */
gboolean scoii_period_fill_row (ScoiiPeriod *period, guint32 bucket, guint32 series,
                                const char *label, gboolean even_empty);
