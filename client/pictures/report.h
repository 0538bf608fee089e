/* report.h: a scene as one HTML page that needs nothing else. The page itself is in page/. */
#pragma once

#include "pictures/scene.h"

/* The lengths, in seconds, at which the chart of visits is cut. */
#define SCOII_N_LENGTH_BOUNDS 8
extern const int scoii_length_bounds[SCOII_N_LENGTH_BOUNDS];

/* @measure is the index of the one that colours the map at first. Returns: (transfer full). */
GBytes *scoii_report_write (const ScoiiScene *scene, GTimeZone *zone, int measure);
