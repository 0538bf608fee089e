/* transport.h: what the calls of one server share. */
#pragma once

#include "rpc/budget.h"
#include "rpc/call-metrics.h"

#define SCOII_MAX_CALLS 10000
#define SCOII_MAX_TOKENLESS_CALLS 1000 /* of those, calls that need no token */

typedef struct
{
  grpc_server *server;
  ScoiiPool *pool;
  ScoiiAccess *access;
  ScoiiMetrics *metrics;
  const ScoiiMethod *methods;
  ScoiiService *service;
  /* Fails while the service cannot answer. */
  gboolean (*check_service) (ScoiiService *service, GError **error);
  ScoiiBudget requests, replies;

  GMutex lock;
  GCond idle;   /* @alive has come to 0 */
  GQueue calls; /* those that were let in */
  guint alive;  /* every ScoiiCall, even those refused or yet to arrive */
  guint tokenless;
  gboolean draining;
} ScoiiTransport;
