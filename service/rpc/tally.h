/* tally.h: a store that counts the failures of another. */
#pragma once

#include "store/store.h"

/* Takes over @inner. */
ScoiiStore *scoii_tally_new (ScoiiStore *inner);

guint64 scoii_tally_get_errors (const ScoiiStore *store);
