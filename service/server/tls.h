/* tls.h: the server's certificate. */
#pragma once

#include <grpc/grpc_security.h>

#include "model/error.h"

/* The PEM files are checked now, and read again every second. With a @client_ca, a caller needs a
 * certificate that it signed. Returns: (transfer full): the credentials, or NULL. */
grpc_server_credentials *scoii_tls_open (const char *certificate, const char *key,
                                         const char *client_ca, GError **error);
