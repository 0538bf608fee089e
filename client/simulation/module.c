#include "simulation/module.h"

const ScoiiSimulator scoii_simulator
    = { scoii_venue_new, scoii_venue_free, scoii_crowd_simulate, scoii_trial_run };
