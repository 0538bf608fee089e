/* budget.h: bounds the memory that requests and replies hold. Any thread may use a budget. */
#pragma once

#include "rpc/pool.h"

typedef struct
{
  ScoiiJob job;
  gsize bytes;
} ScoiiReservation;

/* Set @limit, and clear the rest. */
typedef struct
{
  gsize limit;
  GMutex lock;
  gsize held;
  GQueue waiting; /* of ScoiiReservation */
} ScoiiBudget;

/* Takes @bytes whether or not they fit. */
void scoii_budget_force (ScoiiBudget *budget, gsize bytes);

/* Takes @bytes if they fit. Anything fits an unused budget. */
gboolean scoii_budget_try (ScoiiBudget *budget, gsize bytes);

/* Takes the reservation's bytes. Returns: FALSE if they must wait their turn; the reservation's job
 * is then posted when they have been taken. */
gboolean scoii_budget_reserve (ScoiiBudget *budget, ScoiiReservation *reservation);

void scoii_budget_release (ScoiiBudget *budget, gsize bytes, ScoiiPool *pool);

gsize scoii_budget_get_held (ScoiiBudget *budget);
