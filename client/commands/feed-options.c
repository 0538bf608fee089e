#include "commands/feed-options.h"

#define MIN_INTERVAL_MS 100
#define MAX_ERROR_M 1000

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
