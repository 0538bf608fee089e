/* endpoint.h: where a gateway is, and how it speaks. Any thread may use an endpoint. */
#pragma once

#include "store/hbase/connection.h"
#include "store/options.h"

typedef struct
{
  char *name; /* as the user wrote it, which for HTTP is the URL */
  char *host;
  guint16 port;
  const char *scheme; /* "http", "https", or NULL for a plain socket */
  gboolean framed;
  gboolean compact;
  char *authorities;
  GStrv headers;
} ScoiiEndpoint;

/* Returns: (transfer full) (element-type ScoiiEndpoint): at least one, or NULL with @error set. */
GArray *scoii_endpoints_parse (const ScoiiStoreOptions *options, GError **error);

/* Returns: (transfer full): a new connection, or NULL with @error set. */
ScoiiConnection *scoii_endpoint_connect (const ScoiiEndpoint *endpoint, ScoiiDeadline deadline,
                                         GError **error);

/* Checks within seconds that a Thrift2 gateway answers. SCOII_ERROR_PRECONDITION says which setting
 * is wrong, and SCOII_ERROR_UNAVAILABLE that nothing answers. */
gboolean scoii_endpoint_probe (const ScoiiEndpoint *endpoint, GError **error);
