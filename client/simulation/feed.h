/* feed.h: what a positioning system reports of a true position.
 *
 * The error has three parts: a bias that changes only as the device moves, a drift that fades with
 * time, and noise that is new at each fix. Its size varies in the same way, which gives it a long
 * tail. */
#pragma once

#include "simulation/venue.h"

typedef struct
{
  const char *name;
  double error;        /* the median, in metres */
  gint64 interval;     /* milliseconds between an object's fixes, give or take an eighth */
  double bias, drift;  /* their shares of the variance */
  double drift_s;      /* how long the drift takes to fade */
  double tail;         /* the deviation of the logarithm of the error's size */
  double wrong_floors; /* a share of the fixes */
  /* How long a phone that hides its address keeps each, in milliseconds; 0 if none does. */
  gint64 address_life;
} ScoiiFeed;

/* One device's error: east, north and its size, each with a variance of one. */
typedef struct
{
  double bias[3], drift[3];
  ScoiiPlace place;
  double second;
} ScoiiDevice;

double scoii_draw_normal (GRand *rand);

/* Returns: a device that has not been seen yet. */
ScoiiDevice scoii_device_make (void);

/* Returns: where @feed reports @device to be, when it is at @place at @second. */
ScoiiPlace scoii_feed_observe (const ScoiiFeed *feed, const ScoiiVenue *venue, ScoiiDevice *device,
                               ScoiiPlace place, double second, GRand *rand);
