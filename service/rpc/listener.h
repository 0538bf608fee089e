/* listener.h: lets calls in, and looks after those that are open. */
#pragma once

#include "rpc/transport.h"

/* Awaits one more call. Each that arrives is replaced, until the transport drains. */
void scoii_listener_accept (ScoiiTransport *transport);

/* Wakes the calls, and ends those that are overdue, stalled, revoked or in the way of draining.
 * With many calls it takes up to half a second. */
void scoii_listener_tick (ScoiiTransport *transport);
