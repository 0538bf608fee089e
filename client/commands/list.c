#include "commands/command.h"

/* In the order of the help. */
/* clang-format off */
#define EACH_COMMAND(X) \
  X (status)            \
  X (compact)
/* clang-format on */

#define DECLARE(name) extern const ScoiiCommand scoii_command_##name;
#define ADDRESS(name) &scoii_command_##name,

EACH_COMMAND (DECLARE)

const ScoiiCommand *const scoii_commands[] = { EACH_COMMAND (ADDRESS) NULL };
