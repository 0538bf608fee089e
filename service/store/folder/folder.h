/* folder.h: the embedded store, in a folder that one process has to itself. */
#pragma once

#include "store/store.h"

/* A write is refused if it would leave less of the disk free than this. */
#define SCOII_FOLDER_RESERVE (64 << 20)

/* Makes @path if it is missing. Fails with SCOII_ERROR_PRECONDITION if it is in use.
 * Returns: (transfer full): the store, or NULL with @error set. */
ScoiiStore *scoii_folder_open (const char *path, GError **error);
