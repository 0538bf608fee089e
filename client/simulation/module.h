/* module.h: what the module scoii-simulate.so gives to the commands. It holds the server's plan and
 * timeline, and so needs GEOS, which would slow the start of every other command. */
#pragma once

#include "simulation/crowd.h"
#include "simulation/trial.h"

typedef struct
{
  __typeof__ (scoii_venue_new) *new_venue;
  __typeof__ (scoii_venue_free) *free_venue;
  __typeof__ (scoii_crowd_simulate) *simulate_crowd;
  __typeof__ (scoii_trial_run) *run_trial;
} ScoiiSimulator;

__attribute__ ((visibility ("default"))) extern const ScoiiSimulator scoii_simulator;
