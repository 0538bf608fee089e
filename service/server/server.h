/* server.h: the gRPC server. Use it from one thread. */
#pragma once

#include "api/service.h"
#include "daemon/config.h"

typedef struct ScoiiServer ScoiiServer;

/* Binds the ports and serves @service, which must outlive the server. */
ScoiiServer *scoii_server_start (const ScoiiConfig *config, ScoiiService *service, GError **error);

/* Call it every second: it reads changed tokens, and looks after the open calls. */
void scoii_server_tick (ScoiiServer *server);

/* Takes no more calls, and gives those under way some seconds to end. */
void scoii_server_free (ScoiiServer *server);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiServer, scoii_server_free)
