#include "commands/feed-options.h"

#include <dlfcn.h>

#define MIN_INTERVAL_MS 100
#define MAX_ERROR_M 1000

/* Those for BLE and Wi-Fi are fitted to the recordings in tests/bench/errors. */
const ScoiiFeed scoii_feeds[] = {
  { "uwb", 0.3, 2000, 0, 0.85, 30, 0.3, 0.001, 0 },
  { "ble", 2.8, 10000, 0.8, 0, 1, 0.4, 0.005, 15 * SCOII_MINUTE },
  { "wifi", 5.9, 10000, 0.15, 0.8, 14, 0.5, 0.028, SCOII_DAY },
  { "", 1.15, 2000, 0, 1, 9, 0, 0.002, 0 },
};

const ScoiiSimulator *
scoii_simulator_load (GError **error)
{
  void *module = dlopen ("scoii-simulate.so", RTLD_LAZY);
  const ScoiiSimulator *simulator = module ? dlsym (module, "scoii_simulator") : NULL;

  if (!simulator)
    scoii_refuse (error, "cannot load the simulator: %s", dlerror ());
  return simulator;
}

gboolean
scoii_feed_options_apply (const ScoiiFeedOptions *options, ScoiiFeed *feed, GError **error)
{
  Google__Protobuf__Duration length, *interval = NULL;

  if (options->like)
    {
      int kind = scoii_choose ("--like", options->like, SCOII_FEED_NAMES, error);

      if (kind < 0)
        return FALSE;
      *feed = scoii_feeds[kind];
    }
  if (!scoii_option_duration ("--interval", options->interval, &length, &interval, error)
      || (options->error
          && !scoii_option_numbers ("--error", options->error, "METRES", &feed->error, 1, error)))
    return FALSE;
  if (interval && (feed->interval = scoii_duration_ms (interval)) < MIN_INTERVAL_MS)
    return scoii_refuse (error, "--interval must be at least %dms", MIN_INTERVAL_MS);
  return (feed->error >= 0 && feed->error <= MAX_ERROR_M)
         || scoii_refuse (error, "--error must be from 0 to %d metres", MAX_ERROR_M);
}
