#include "timeline/estimate.h"

/* The median error is about this many times the lower quartile of the scatter, in percent. */
#define ERROR_PER_SCATTER 240
/* A feed that names rooms or beacons repeats its positions. Measured ones hardly ever do. */
#define REPEATS_PER_MOVE 8
/* Scatter may be real movement, but flickering across walls is not. With no flicker the error is a
 * few centimetres and this percentage of the estimate. Each percent of the samples that flicker
 * adds ten to that, as if so many calm ones had come first. */
#define CALM_CM 5
#define CALM_SHARE 40
#define CALM_SAMPLES 40

#define MOST_SAMPLES 1000 /* in a carry */

ScoiiScatter
scoii_scatter_measure (ScoiiCoordinates coordinates, const ScoiiSample *a, const ScoiiSample *b,
                       const ScoiiSample *c)
{
  if (b->point.x == c->point.x && b->point.y == c->point.y)
    return (ScoiiScatter){ .repeat = TRUE };

  ScoiiRuler ruler = scoii_ruler_at (coordinates, c->point.y);
  ScoiiOffset before = scoii_ruler_measure (ruler, b->point, a->point);
  ScoiiOffset after = scoii_ruler_measure (ruler, b->point, c->point);
  /* Where a steady walk from @a to @c would have been at the time of @b. */
  gint64 share = (b->time - a->time) * 100 / (c->time - a->time);
  ScoiiOffset miss = { (before.east * (100 - share) + after.east * share) / 100,
                       (before.north * (100 - share) + after.north * share) / 100 };
  gint64 cm = MIN (scoii_offset_length (after), scoii_offset_length (miss)) / 10;

  return (ScoiiScatter){
    .move = c->cell == b->cell,
    .flicker = (c->cell != b->cell) & (c->cell == a->cell),
    .bin = MIN (g_bit_storage ((gulong)cm), SCOII_SCATTER_BINS) - 1,
  };
}

void
scoii_estimate_add (ScoiiEstimate *estimate, ScoiiScatter scatter)
{
  if (scatter.repeat)
    {
      estimate->n_repeats++;
      return;
    }
  estimate->bins[scatter.bin]++;
  estimate->n_binned++;
  estimate->n_moves += (guint16)scatter.move;
  estimate->n_flickers += (guint16)scatter.flicker;
}

guint32
scoii_estimate_get_error (const ScoiiEstimate *estimate)
{
  guint32 bin = 0, rank = estimate->n_binned; /* the quartile's, in quarters of a sample */

  if (estimate->n_moves * REPEATS_PER_MOVE <= estimate->n_repeats)
    return 0;
  for (; rank > 4U * estimate->bins[bin]; bin++)
    rank -= 4U * estimate->bins[bin];

  /* A bin's samples are taken to be spread evenly from 2^bin cm to twice that. */
  guint32 quarters = 4U * estimate->bins[bin];
  guint32 error
      = (guint32)(((guint64)(quarters + rank) << bin) * ERROR_PER_SCATTER / (100 * quarters));
  guint32 share
      = CALM_SHARE + 1000U * estimate->n_flickers / (estimate->n_binned + (guint32)CALM_SAMPLES);

  return MIN (error, CALM_CM + error * share / 100);
}

/* Few bins are in use, so a mask says which. */
void
scoii_estimate_save (const ScoiiEstimate *estimate, GByteArray *carry)
{
  guint mask = 0;

  for (guint bin = 0; bin < SCOII_SCATTER_BINS; bin++)
    mask |= estimate->bins[bin] ? 1U << bin : 0;
  scoii_put_unsigned (carry, mask);
  for (guint bin = 0; bin < SCOII_SCATTER_BINS; bin++)
    if (estimate->bins[bin])
      scoii_put_unsigned (carry, estimate->bins[bin]);
  scoii_put_unsigned (carry, estimate->n_repeats);
  scoii_put_unsigned (carry, estimate->n_moves);
  scoii_put_unsigned (carry, estimate->n_flickers);
}

void
scoii_estimate_load (ScoiiEstimate *estimate, ScoiiReader *carry)
{
  guint mask = scoii_get_count (carry, (1U << SCOII_SCATTER_BINS) - 1);

  *estimate = (ScoiiEstimate){ 0 };
  for (guint bin = 0; bin < SCOII_SCATTER_BINS; bin++)
    if (mask & 1U << bin)
      estimate->n_binned += estimate->bins[bin] = (guint16)scoii_get_count (carry, MOST_SAMPLES);
  estimate->n_repeats = (guint16)scoii_get_count (carry, MOST_SAMPLES);
  estimate->n_moves = (guint16)scoii_get_count (carry, estimate->n_binned);
  estimate->n_flickers = (guint16)scoii_get_count (carry, estimate->n_binned);
}
