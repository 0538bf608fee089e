/* counting-store.h: a store that counts the failures of another. */
#pragma once

#include "store/store.h"

/* Takes over @inner. */
ScoiiStore *scoii_counting_store_new (ScoiiStore *inner);

guint64 scoii_counting_store_get_errors (const ScoiiStore *store);
