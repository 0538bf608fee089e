/* help.h: the help, on standard output. */
#pragma once

#include "commands/command.h"

/* What the program is, and how to begin. */
extern const ScoiiCommand scoii_program;

/* @command: (nullable): NULL for the list of commands. */
void scoii_print_help (const ScoiiCommand *command);

/* Returns: (transfer full): @entry as it is typed: "-o, --output FILE". */
char *scoii_option_synopsis (const GOptionEntry *entry);
