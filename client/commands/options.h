/* options.h: the options that commands share, and the walk over all that a command takes. */
#pragma once

#include "commands/command.h"

/* Those that every command takes, ending in an empty entry. */
extern const GOptionEntry scoii_general_options[];

/* Returns: (transfer full): the entries that @command takes besides the general ones, its own
 * first. An empty entry follows the last. */
GArray *scoii_command_options (const ScoiiCommand *command);

/* Reads the options and arguments of @command from @words, which begin with the program's name.
 * Returns: (transfer full): the arguments; or NULL if they, or an option, do not fit. */
char **scoii_command_parse (const ScoiiCommand *command, char ***words, GError **error);
