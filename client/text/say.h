/* say.h: notes, warnings, errors and progress, which all go to standard error. No control
 * character but a line break gets through. Any thread may call these. */
#pragma once

#include <glib.h>

/* The error domain of a command that fails for a reason of its own. */
#define SCOII_COMMAND_ERROR (scoii_command_error_quark ())
GQuark scoii_command_error_quark (void);

/* Sets @error. Returns: FALSE, so that a caller can return it. */
gboolean scoii_refuse (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Each writes one line, above the progress line. */
void scoii_say (const char *format, ...) G_GNUC_PRINTF (1, 2);
void scoii_warn (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Replaces the progress line, if standard error is a terminal. NULL removes it. */
void scoii_show_progress (const char *line);

/* The ending of a regular noun after @count: "s", or "" after 1. */
const char *scoii_plural (guint64 count);
