/* spelling.h: what a mistyped word may have been meant for. The server and the client both use it.
 */
#pragma once

#include <glib.h>

/* Returns: how many slips would turn @word into @known, letter case aside; or G_MAXUINT if that is
 * more than is likely for a word of its length. A slip adds, drops or changes a byte, or swaps two.
 */
guint scoii_count_slips (const char *word, const char *known);

/* @known ends in NULL. Returns: (transfer none): the nearest in it, or NULL if none is close. */
const char *scoii_nearest_word (const char *word, const char *const *known);
