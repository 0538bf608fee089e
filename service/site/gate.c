#include "site/gate.h"

#define CANCEL_POLL (20 * G_TIME_SPAN_MILLISECOND)

void
scoii_gate_init (ScoiiGate *gate, guint room)
{
  *gate = (ScoiiGate){ .room = room };
  g_mutex_init (&gate->lock);
  g_cond_init (&gate->moved);
}

void
scoii_gate_clear (ScoiiGate *gate)
{
  g_mutex_clear (&gate->lock);
  g_cond_clear (&gate->moved);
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
scoii_gate_enter (ScoiiGate *gate, const ScoiiCancel *cancel, GError **error)
{
  GList place = { 0 };
  gboolean ok = TRUE;

  g_mutex_lock (&gate->lock);
  g_queue_push_tail_link (&gate->waiting, &place);
  while (ok && (gate->room == 0 || gate->waiting.head != &place))
    ok = scoii_wait (&gate->moved, &gate->lock, cancel, error);
  g_queue_unlink (&gate->waiting, &place);
  if (ok)
    gate->room--;
  if (gate->waiting.head && gate->room > 0)
    g_cond_broadcast (&gate->moved);
  g_mutex_unlock (&gate->lock);
  return ok;
}

gboolean
scoii_gate_try (ScoiiGate *gate)
{
  g_mutex_lock (&gate->lock);
  gboolean open = gate->room > 0 && !gate->waiting.head;
  if (open)
    gate->room--;
  g_mutex_unlock (&gate->lock);
  return open;
}

void
scoii_gate_leave (ScoiiGate *gate)
{
  g_mutex_lock (&gate->lock);
  gate->room++;
  if (gate->waiting.head)
    g_cond_broadcast (&gate->moved);
  g_mutex_unlock (&gate->lock);
}
