#include "rpc/budget.h"

static gboolean
take (ScoiiBudget *budget, gsize bytes)
{
  if (budget->held && budget->held + bytes > budget->limit)
    return FALSE;
  budget->held += bytes;
  return TRUE;
}

void
scoii_budget_force (ScoiiBudget *budget, gsize bytes)
{
  g_mutex_lock (&budget->lock);
  budget->held += bytes;
  g_mutex_unlock (&budget->lock);
}

gboolean
scoii_budget_try (ScoiiBudget *budget, gsize bytes)
{
  g_mutex_lock (&budget->lock);
  gboolean taken = take (budget, bytes);
  g_mutex_unlock (&budget->lock);
  return taken;
}

gboolean
scoii_budget_reserve (ScoiiBudget *budget, ScoiiReservation *reservation)
{
  g_mutex_lock (&budget->lock);
  gboolean taken = !budget->waiting.length && take (budget, reservation->bytes);
  if (!taken)
    g_queue_push_tail_link (&budget->waiting, &reservation->job.link);
  g_mutex_unlock (&budget->lock);
  return taken;
}

void
scoii_budget_release (ScoiiBudget *budget, gsize bytes, ScoiiPool *pool)
{
  if (!bytes)
    return;
  g_mutex_lock (&budget->lock);
  budget->held -= bytes;
  while (budget->waiting.head && take (budget, ((ScoiiReservation *)budget->waiting.head)->bytes))
    scoii_pool_post (pool, (ScoiiJob *)g_queue_pop_head_link (&budget->waiting));
  g_mutex_unlock (&budget->lock);
}

gsize
scoii_budget_get_held (ScoiiBudget *budget)
{
  g_mutex_lock (&budget->lock);
  gsize held = budget->held;
  g_mutex_unlock (&budget->lock);
  return held;
}
