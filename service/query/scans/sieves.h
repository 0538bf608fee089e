/* sieves.h: tells when objects are last seen, for a question that asks it of very many.
 *
 * Asking each later segment about each one-off id would cost the square of a site's age. So each
 * segment's digests are made into a sieve, a Bloom filter of two bytes an object, which is kept in
 * the cache. */
#pragma once

#include "index/read/object.h"

typedef struct ScoiiSieves ScoiiSieves;

/* For the times from @since on. @scan must outlive them. */
ScoiiSieves *scoii_sieves_new (ScoiiScan *scan, gint64 since);
void scoii_sieves_free (ScoiiSieves *sieves);

/* Returns: a window from @time on that holds all of @object's fixes from then. It is empty for
 * most of those that have none. */
ScoiiWindow scoii_sieves_narrow (ScoiiSieves *sieves, const ScoiiObject *object, gint64 time);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiSieves, scoii_sieves_free)
