/* estimate.h: an object's error, judged from its own fixes. A person mostly stands or walks
 * straight, so a position that is near neither the next nor the line to it shows error. The lower
 * quartile of that scatter ignores the times when the person really did turn. */
#pragma once

#include "model/bytes.h"
#include "plan/ruler.h"

#define SCOII_SCATTER_BINS 12

/* The first fix of a slot of time. */
typedef struct
{
  gint64 time;
  ScoiiPoint point;
  guint32 cell;
} ScoiiSample;

/* What three samples in a row show. */
typedef struct
{
  gboolean repeat;  /* the last two are at one point; nothing else is then set */
  gboolean move;    /* they are at different points of one cell */
  gboolean flicker; /* the third is back in the first's cell, which the second was not in */
  guint bin;        /* the scatter is from 2^bin centimetres to twice that */
} ScoiiScatter;

/* A zeroed estimate has seen nothing. It holds the samples of about an hour. */
typedef struct
{
  guint16 bins[SCOII_SCATTER_BINS];
  guint16 n_binned, n_repeats, n_moves, n_flickers;
} ScoiiEstimate;

ScoiiScatter scoii_scatter_measure (ScoiiCoordinates coordinates, const ScoiiSample *a,
                                    const ScoiiSample *b, const ScoiiSample *c);

void scoii_estimate_add (ScoiiEstimate *estimate, ScoiiScatter scatter);

/* Returns: the median error in centimetres, or 0 if the positions seem exact. */
guint32 scoii_estimate_get_error (const ScoiiEstimate *estimate);

void scoii_estimate_save (const ScoiiEstimate *estimate, GByteArray *carry);
void scoii_estimate_load (ScoiiEstimate *estimate, ScoiiReader *carry);
