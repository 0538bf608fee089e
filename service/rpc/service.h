/* service.h: what the handlers share: the store, its sites, and whether it answers. */
#pragma once

#include "rpc/call.h"
#include "rpc/config.h"

/* How the memory budget is divided, in bytes. */
typedef struct
{
  gsize network, requests, replies;
} ScoiiShares;

ScoiiShares scoii_service_share_memory (gsize bytes);

/* SCOII_ERROR_UNAVAILABLE means that the store does not answer yet. */
ScoiiService *scoii_service_open (const ScoiiConfig *config, GError **error);
void scoii_service_free (ScoiiService *service);

/* Whether the store answered when it was last asked. It never blocks. */
gboolean scoii_service_is_healthy (ScoiiService *service);

void scoii_service_write_metrics (ScoiiService *service, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiService, scoii_service_free)
