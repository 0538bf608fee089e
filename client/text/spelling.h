/* spelling.h: what a mistyped word may have been meant for. */
#pragma once

#include <glib.h>

/* @known ends in NULL. Returns: (transfer none): the word in it that the fewest slips would turn
 * into @word, letter case aside; or NULL if none is close. */
const char *scoii_nearest_word (const char *word, const char *const *known);
