#include "model/semaphore.h"

#define CANCEL_POLL (20 * G_TIME_SPAN_MILLISECOND)

void
scoii_semaphore_init (ScoiiSemaphore *semaphore, guint room)
{
  *semaphore = (ScoiiSemaphore){ .room = room };
  g_mutex_init (&semaphore->lock);
  g_cond_init (&semaphore->moved);
}

void
scoii_semaphore_clear (ScoiiSemaphore *semaphore)
{
  g_mutex_clear (&semaphore->lock);
  g_cond_clear (&semaphore->moved);
}

gboolean
scoii_wait (GCond *cond, GMutex *lock, const ScoiiCancel *cancel, GError **error)
{
  if (!scoii_cancel_check (cancel, error))
    return FALSE;
  if (cancel)
    g_cond_wait_until (cond, lock, g_get_monotonic_time () + CANCEL_POLL);
  else
    g_cond_wait (cond, lock);
  return TRUE;
}

gboolean
scoii_semaphore_acquire (ScoiiSemaphore *semaphore, const ScoiiCancel *cancel, GError **error)
{
  GList place = { 0 };
  gboolean ok = TRUE;

  g_mutex_lock (&semaphore->lock);
  g_queue_push_tail_link (&semaphore->waiting, &place);
  while (ok && (semaphore->room == 0 || semaphore->waiting.head != &place))
    ok = scoii_wait (&semaphore->moved, &semaphore->lock, cancel, error);
  g_queue_unlink (&semaphore->waiting, &place);
  if (ok)
    semaphore->room--;
  if (semaphore->waiting.head && semaphore->room > 0)
    g_cond_broadcast (&semaphore->moved);
  g_mutex_unlock (&semaphore->lock);
  return ok;
}

gboolean
scoii_semaphore_try (ScoiiSemaphore *semaphore)
{
  g_mutex_lock (&semaphore->lock);
  gboolean open = semaphore->room > 0 && !semaphore->waiting.head;
  if (open)
    semaphore->room--;
  g_mutex_unlock (&semaphore->lock);
  return open;
}

void
scoii_semaphore_release (ScoiiSemaphore *semaphore)
{
  g_mutex_lock (&semaphore->lock);
  semaphore->room++;
  if (semaphore->waiting.head)
    g_cond_broadcast (&semaphore->moved);
  g_mutex_unlock (&semaphore->lock);
}
