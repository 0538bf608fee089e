/* options.h: the options that commands share, and the walk over all that a command takes. */
#pragma once

#include "commands/command.h"

/* As they were given, or NULL. */
typedef struct
{
  char *from, *to;
  char *max_gap, *jitter, *min_dwell, *accuracy, *delay, *inside_bias;
  char **cells, **only, **without;
  char *group_by;
  gboolean explain, yes;
  char *format, *columns;
  char *server, *token_file, *ca_file, *certificate_file, *key_file, *timeout;
  gboolean tls, help;
} ScoiiSharedOptions;

extern ScoiiSharedOptions scoii_shared;

/* Those that every command takes, ending in an empty entry. */
extern const GOptionEntry scoii_general_options[];

/* Returns: (transfer full): the entries that @command takes besides the general ones, its own
 * first. An empty entry follows the last. */
GArray *scoii_command_options (const ScoiiCommand *command);

/* Reads the options and arguments of @command from @words, which begin with the program's name.
 * Returns: (transfer full): the arguments; or NULL if they, or an option, do not fit. */
char **scoii_command_parse (const ScoiiCommand *command, char ***words, GError **error);

/* Fills @context from the options that were parsed. Clear it afterwards, even if this fails. */
gboolean scoii_context_init (ScoiiContext *context, char **arguments, GError **error);
/* Completes the output of a command that has succeeded. */
gboolean scoii_context_finish (GError **error);
void scoii_context_clear (ScoiiContext *context);
