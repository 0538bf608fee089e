/* secret.h: files that hold keys and tokens. */
#pragma once

#include "model/error.h"

/* Fails with SCOII_ERROR_PRECONDITION if others may read or write @path, or its group may write it.
 * Returns: (transfer full): its contents. */
GBytes *scoii_secret_read (const char *path, GError **error);
