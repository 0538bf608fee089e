/* call.h: one gRPC call, as its handler sees it.
 *
 * Before a handler runs, the token has been checked against the method's scopes and the request's
 * site. A call's handlers run one at a time, and may block. When one fails, its error ends the
 * call, after the replies that came before it. */
#pragma once

#include "model/cancel.h"
#include "rpc/arena.h"
#include "rpc/method.h"

#define SCOII_MAX_REPLY_BYTES (4 << 20)

ScoiiService *scoii_call_get_service (ScoiiCall *call);
ScoiiArena *scoii_call_get_arena (ScoiiCall *call);
const ScoiiCancel *scoii_call_get_cancel (ScoiiCall *call);
/* Returns: (nullable): NULL for a method that needs no token. */
const ScoiiGrant *scoii_call_get_grant (ScoiiCall *call);

/* What a stream keeps between handlers. It is freed on a worker, once the call is over. */
void scoii_call_set_state (ScoiiCall *call, gpointer state, GDestroyNotify destroy);
gpointer scoii_call_get_state (ScoiiCall *call);

/* Queues a reply. @message is copied. */
void scoii_call_send (ScoiiCall *call, gconstpointer message);

/* Takes the next place among the replies, to be filled later. Until then the call, the request and
 * what is now in the arena stay alive, and count against the server's memory. */
ScoiiReply *scoii_call_defer (ScoiiCall *call);
/* Fills the place with @message, or ends the call there with @error. Any thread may call it, and it
 * leaves the sending to another. */
void scoii_reply_complete (ScoiiReply *reply, gconstpointer message, const GError *error);

/* Ends the call with OK, after the replies so far. */
void scoii_call_finish (ScoiiCall *call);

/* Asks for produce to run. Any thread may call it, until the call's state has been freed. */
void scoii_call_wake (ScoiiCall *call);

/* A merge may delete rows under a question, which is then asked again of a newer snapshot. That
 * goes on for as long as the @version of the site's segments keeps changing. A row that stays
 * missing from one version is lost. Returns: TRUE, clearing *@error, if the call should try again.
 */
gboolean scoii_call_may_retry (ScoiiCall *call, GError **error);
void scoii_call_note_version (ScoiiCall *call, guint64 version);
/* Whether an earlier attempt at this call ran out of memory. */
gboolean scoii_call_must_partition (const ScoiiCall *call);
