/* gateways.h: pooled connections to the gateways of one cluster. Any thread may call. Calls stay
 * with one gateway until it fails, and then move to the next. */
#pragma once

#include "store/hbase/connection.h"
#include "store/options.h"

typedef struct ScoiiGateways ScoiiGateways;

/* Fails if any gateway is set up wrongly, or if none answers. Returns: (transfer full) or NULL. */
ScoiiGateways *scoii_gateways_open (const ScoiiStoreOptions *options, GError **error);
void scoii_gateways_free (ScoiiGateways *gateways);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiGateways, scoii_gateways_free)

/* @call must be safe to repeat. It fails as scoii_connection_call does, and with
 * SCOII_ERROR_UNAVAILABLE shortly before a deadline that the gateways would let pass. */
gboolean scoii_gateways_call (ScoiiGateways *gateways, ScoiiThriftCall call,
                              const ScoiiCancel *cancel, GError **error);
