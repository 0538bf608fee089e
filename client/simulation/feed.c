#include "simulation/feed.h"

#define BIAS_FADES_M 4
/* Of the length of two normal numbers, which the tail hardly moves. */
#define MEDIAN_RADIUS 1.14

double
scoii_draw_normal (GRand *rand)
{
  double radius = sqrt (-2 * log (1 - g_rand_double (rand)));

  return radius * cos (2 * G_PI * g_rand_double (rand));
}

ScoiiDevice
scoii_device_make (void)
{
  return (ScoiiDevice){ .place.x = -G_MAXFLOAT, .second = -G_MAXFLOAT };
}

/* Replaces all but the share @kept of @value by a new one, if it has a @weight.
 * Returns: its part of the error. */
static double
renew (double *value, double kept, double weight, GRand *rand)
{
  if (weight > 0 && kept < 1)
    *value = kept * *value + sqrt (1 - kept * kept) * scoii_draw_normal (rand);
  return sqrt (fmax (weight, 0)) * *value;
}

ScoiiPlace
scoii_feed_observe (const ScoiiFeed *feed, const ScoiiVenue *venue, ScoiiDevice *device,
                    ScoiiPlace place, double second, GRand *rand)
{
  double bias_kept
      = exp (-hypot (place.x - device->place.x, place.y - device->place.y) / BIAS_FADES_M);
  double drift_kept = exp ((device->second - second) / feed->drift_s), parts[3] = { 0 };
  const guint top = venue->floors->len - 1;

  device->place = place;
  device->second = second;
  for (int i = 0; i < (feed->tail > 0 ? 3 : 2); i++)
    {
      parts[i] = renew (&parts[i], 0, 1 - feed->bias - feed->drift, rand);
      parts[i] += renew (&device->bias[i], bias_kept, feed->bias, rand);
      parts[i] += renew (&device->drift[i], drift_kept, feed->drift, rand);
    }

  double size = feed->error / MEDIAN_RADIUS * exp (feed->tail * parts[2]);

  place.x += size * parts[0];
  place.y += size * parts[1];
  if (feed->error > 0 && top > 0 && g_rand_double (rand) < feed->wrong_floors)
    place.floor = place.floor == top || (place.floor > 0 && g_rand_boolean (rand))
                      ? place.floor - 1
                      : place.floor + 1;
  return place;
}
