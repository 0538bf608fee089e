/* gate.h: lets a few threads in at a time, in the order in which they came. A thread that waits can
 * be cancelled, as one that waits for a mutex cannot. */
#pragma once

#include "model/cancel.h"

typedef struct
{
  GMutex lock;
  GCond moved;
  GQueue waiting;
  guint room;
} ScoiiGate;

void scoii_gate_init (ScoiiGate *gate, guint room);
void scoii_gate_clear (ScoiiGate *gate);

gboolean scoii_gate_enter (ScoiiGate *gate, const ScoiiCancel *cancel, GError **error);
gboolean scoii_gate_try (ScoiiGate *gate);
void scoii_gate_leave (ScoiiGate *gate);

/* Waits on @cond, but only so long that @cancel is soon noticed. Call it in a loop. */
gboolean scoii_wait (GCond *cond, GMutex *lock, const ScoiiCancel *cancel, GError **error);
