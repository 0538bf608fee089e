/* mapping.h: the values of --map, which say what a file calls each thing that we need. */
#pragma once

#include <glib.h>

/* Reads @pairs, each ROLE=NAME or several with commas between. @roles ends in NULL. Sets the entry
 * of @names for each role that is given to a new string, which is empty if the file has none.
 * @pairs: (nullable). */
gboolean scoii_mapping_parse (char *const *pairs, const char *const *roles, char **names,
                              GError **error);
