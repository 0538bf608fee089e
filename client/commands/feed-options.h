/* feed-options.h: the options that describe a simulated positioning system. */
#pragma once

#include "commands/command.h"
#include "simulation/feed.h"

/* As they were given, or NULL. */
typedef struct
{
  char *like, *error, *interval;
} ScoiiFeedOptions;

/* clang-format off */
#define SCOII_FEED_OPTION_ENTRIES(options) \
  { "like", 0, 0, G_OPTION_ARG_STRING, &(options).like, \
    "The kind of positioning whose errors to imitate", SCOII_FEED_NAMES }, \
  { "error", 0, 0, G_OPTION_ARG_STRING, &(options).error, \
    "The median error of a position", "METRES" }, \
  { "interval", 0, 0, G_OPTION_ARG_STRING, &(options).interval, \
    "The time between a visitor's fixes", "DURATION" }
/* clang-format on */

/* Changes @feed by those of @options that were given. */
gboolean scoii_feed_options_apply (const ScoiiFeedOptions *options, ScoiiFeed *feed,
                                   GError **error);
