/* check-accuracy.h: `scoii check --accuracy`. */
#pragma once

#include "commands/feed-options.h"

gboolean scoii_check_accuracy (ScoiiContext *context, const ScoiiFeedOptions *options,
                               GError **error);
