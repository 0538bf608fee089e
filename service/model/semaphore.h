/* semaphore.h: lets a few threads in at a time, in the order in which they came. A thread that
 * waits can be cancelled, as one that waits for a mutex cannot. */
#pragma once

#include "model/cancel.h"

typedef struct
{
  GMutex lock;
  GCond moved;
  GQueue waiting;
  guint room;
} ScoiiSemaphore;

void scoii_semaphore_init (ScoiiSemaphore *semaphore, guint room);
void scoii_semaphore_clear (ScoiiSemaphore *semaphore);

gboolean scoii_semaphore_acquire (ScoiiSemaphore *semaphore, const ScoiiCancel *cancel,
                                  GError **error);
gboolean scoii_semaphore_try (ScoiiSemaphore *semaphore);
void scoii_semaphore_release (ScoiiSemaphore *semaphore);

/* Waits on @cond, but only so long that @cancel is soon noticed. Call it in a loop. */
gboolean scoii_wait (GCond *cond, GMutex *lock, const ScoiiCancel *cancel, GError **error);
