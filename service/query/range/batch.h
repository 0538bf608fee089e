/* batch.h: reads a lot's lists of visits a few places at a time. Segments store their stops by
 * cell, so those of nameless objects are only read when their place's turn comes. They then stay in
 * the processor's cache until they are measured, and never need a file. */
#pragma once

#include "query/range/meter.h"

typedef struct
{
  SCOII_VECTOR (guint32) starts; /* the index of each one's first place, and then of none */
  double *stored;                /* by that index: about how many visits are stored */
  gsize n_visits;                /* about how many in all, listed or stored */
} ScoiiBatches;

/* Call it with the query's first partition. Returns: whether the stored stops can be left out of
 * the lists. */
gboolean scoii_batches_weigh (ScoiiBatches *batches, const ScoiiLot *lot);
/* Call it when the lists are complete. Returns: how many batches there are. */
guint32 scoii_batches_cut (ScoiiBatches *batches, const ScoiiVisits *visits);
void scoii_batches_clear (ScoiiBatches *batches);

/* One hand's. Zero it before its first use. */
typedef struct
{
  ScoiiMeter meter; /* set it up before use */

  ScoiiChoice cells;
  ScoiiSource *unread; /* (nullable): the next source, if they are read in step with the meter */
  ScoiiVisitVector found, other;
  ScoiiVisit *at, *end; /* the stored visits of the list under way that the meter has yet to get */
  gsize charged;
} ScoiiBatchReader;

/* Gives the reader's meter every list of the batch with that @number. */
void scoii_batch_read (ScoiiBatchReader *reader, const ScoiiBatches *batches, guint32 number);
void scoii_batch_reader_clear (ScoiiBatchReader *reader);
