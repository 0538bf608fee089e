/* trial.h: how well each room's visits would be counted. People call at every room in turn, and
 * what a feed reports of them goes through the server's own timeline, here in the client. */
#pragma once

#include "simulation/feed.h"

/* A larger plan has only so many of its rooms tried, evenly spread. */
#define SCOII_MOST_TRIED_ROOMS 2000

typedef struct
{
  const ScoiiCell *cell; /* the venue's */
  double area;
  guint n_true;    /* visits that were made */
  guint n_counted; /* visits that were reported, rightly or not */
  guint n_right;   /* true visits that a reported one matches */
} ScoiiRoomTrial;

/* A match is in the same room, and overlaps half of the shorter visit.
 * Returns: (transfer full): a ScoiiRoomTrial for each room that was tried. */
GArray *scoii_trial_run (const ScoiiVenue *venue, const ScoiiFeed *feed, ScoiiSettings settings);

/* Returns: F1, the harmonic mean of the shares of true and of reported visits that match. */
static inline double
scoii_room_trial_score (const ScoiiRoomTrial *trial)
{
  return 2.0 * trial->n_right / MAX (trial->n_true + trial->n_counted, 1);
}
