/* ahead.h: while one of many sites answers, puts the same question to the next few. */
#pragma once

#include "commands/command.h"

/* @sites, of Scoii__V1__Site, are in the order in which they will be asked, and must outlive it. */
ScoiiAhead *scoii_ahead_new (const GPtrArray *sites);
void scoii_ahead_free (ScoiiAhead *ahead);

/* As scoii_client_call, for the site of @context. @request is changed during the call. */
gpointer scoii_ahead_call (ScoiiAhead *ahead, const ScoiiContext *context, const char *method,
                           gpointer request, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiAhead, scoii_ahead_free)
