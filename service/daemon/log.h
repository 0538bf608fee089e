/* log.h: one line on standard error for each message of ours, GLib's or gRPC's. A message never
 * holds an object id, a token or a key. */
#pragma once

#include "model/error.h"

/* @level is "debug", "info", "warning" or "error", and @format "text" or "json". NULL stands for
 * "info" and "text". Call it before there are other threads. */
gboolean scoii_log_init (const char *level, const char *format, GError **error);

/* Records a finished call, at the level "debug". @token is the token's name, or NULL. */
void scoii_log_call (const char *method, const char *status, const char *token, gint64 micros);

/* Records a call that failed through no fault of the caller's; at most one a second. */
void scoii_log_fault (const char *method, const char *message);

/* Records why the server cannot go on. */
void scoii_log_fatal (const char *message);
