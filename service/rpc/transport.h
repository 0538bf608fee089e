/* transport.h: what the calls of one server share, and how the server steers them. */
#pragma once

#include "rpc/budget.h"
#include "rpc/call.h"
#include "rpc/metrics.h"

#define SCOII_MAX_CALLS 10000
#define SCOII_MAX_OPEN_CALLS 1000 /* of those, calls that need no token */

typedef struct
{
  grpc_server *server;
  ScoiiPool *pool;
  ScoiiAccess *access;
  ScoiiMetrics *metrics;
  ScoiiService *service;
  ScoiiBudget requests, replies;

  GMutex lock;
  GCond idle;   /* @alive has come to 0 */
  GQueue calls; /* those that were let in */
  guint alive;  /* every ScoiiCall, the refused and the awaited too */
  guint open;
  gboolean draining;
} ScoiiTransport;

/* Awaits one more call. Each that arrives is replaced, until the transport drains. */
void scoii_transport_accept (ScoiiTransport *transport);

/* Wakes the calls, and ends those that are overdue, stalled, revoked or in the way of draining. */
void scoii_transport_sweep (ScoiiTransport *transport);
