/* former-tracks.h: reads a row of fixes as format 1 has it, in both the object and space kinds. */
#pragma once

#include "model/bytes.h"
#include "model/fix.h"

/* Returns: (transfer full): the *@n_fixes fixes, at most @most, or NULL if the row makes no sense.
 * Their objects, floors and cells are not checked. */
ScoiiFix *scoii_former_tracks_decode (ScoiiReader *reader, gsize most, gsize *n_fixes);
