/* registry.h: the one row that lists a store's sites, and keeps its readings of the clock. Its
 * envelope is the store's format marker. */
#pragma once

#include "journal/clock.h"
#include "journal/rows.h"

typedef enum
{
  SCOII_SITE_PENDING, /* it is being made, and has no name yet */
  SCOII_SITE_NAMED,
  SCOII_SITE_DEAD, /* late writes may still leave rows of it */
} ScoiiSiteStatus;

typedef struct
{
  guint32 number; /* never used again */
  ScoiiSiteStatus status;
  const char *name;
  guint64 mark; /* if it is named, the fingerprint of its key or 0; if pending, its maker's token */
  gint64 since; /* when it took this status */
} ScoiiRegistration;

typedef struct
{
  GBytes *value; /* NULL if the store is new */
  guint64 generation;
  guint32 last_number;
  GArray *registrations; /* by number */
  GArray *readings;      /* of ScoiiReading */
  guint64 reading_token; /* drawn by whoever added the last */
} ScoiiRegistry;

gboolean scoii_registry_read (ScoiiStore *store, ScoiiRegistry *registry, const ScoiiCancel *cancel,
                              GError **error);
void scoii_registry_clear (ScoiiRegistry *registry);

/* Each of these is safe to repeat, and against other servers. @now is Unix milliseconds. */

/* Sets *@number to a new, pending one. */
gboolean scoii_registry_reserve (ScoiiStore *store, gint64 now, guint32 *number,
                                 const ScoiiCancel *cancel, GError **error);

/* Puts @registration in place of the one of its number. A status never goes back. Naming fails with
 * SCOII_ERROR_EXISTS if the name is taken, and with SCOII_ERROR_NOT_FOUND if the number is dead. */
gboolean scoii_registry_set (ScoiiStore *store, const ScoiiRegistration *registration,
                             const ScoiiCancel *cancel, GError **error);

/* Makes the numbers that were pending before @pending dead, and drops those dead before @dead. */
gboolean scoii_registry_expire (ScoiiStore *store, gint64 now, gint64 pending, gint64 dead,
                                const ScoiiCancel *cancel, GError **error);

/* What a server last saw of the readings. It starts as zeros. */
typedef struct
{
  guint64 token;
  gint64 steady;
} ScoiiReadingsSeen;

/* Adds a reading of @clock, unless another server has added one since @seen, and gives @clock the
 * readings. A server that has seen none always adds one. */
gboolean scoii_registry_read_clock (ScoiiStore *store, ScoiiClock *clock, ScoiiReadingsSeen *seen,
                                    const ScoiiCancel *cancel, GError **error);

/* Returns: (nullable) */
const ScoiiRegistration *scoii_registry_find (const ScoiiRegistry *registry, const char *name);

/* Fails with SCOII_ERROR_EXISTS if a site has @name. */
gboolean scoii_registry_require_free (const ScoiiRegistry *registry, const char *name,
                                      GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiRegistry, scoii_registry_clear)
