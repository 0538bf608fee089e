/* folder.h: the embedded store, in a folder that one process has to itself. */
#pragma once

#include "store/store.h"

/* Makes @path if it is missing. Fails with SCOII_ERROR_PRECONDITION if it is in use.
 * Returns: (transfer full): the store, or NULL with @error set. */
ScoiiStore *scoii_folder_open (const char *path, GError **error);

/* The same, but it drops the end of a damaged log, acknowledged or not, and warns of the loss. */
ScoiiStore *scoii_folder_recover (const char *path, GError **error);
