/* frame.h: what the gateway and a worker say to each other over their socket. */
#pragma once

#include <gio/gio.h>

typedef enum
{
  SCOII_FRAME_NONE, /* the other side has gone */

  /* To the worker. The command comes after the rest of its job. */
  SCOII_FRAME_WORD,    /* of the command line */
  SCOII_FRAME_TOKEN,   /* the caller's */
  SCOII_FRAME_COMMAND, /* a pointer to it, which holds in a forked process too */
  SCOII_FRAME_REPLY,   /* to its call */

  /* From the worker. */
  SCOII_FRAME_OUTPUT, /* some of standard output */
  SCOII_FRAME_NOTE,   /* lines of standard error */
  SCOII_FRAME_RESET,  /* a watch's rows since its last place replace all that it has said before */
  SCOII_FRAME_CALL,   /* a method, a NUL and a request. The worker waits for a reply or an end */

  /* Either way. */
  SCOII_FRAME_PLACE, /* a watch's resume token */
  SCOII_FRAME_END,   /* of the command or a failed call: a byte with the status, and its message */
} ScoiiFrameKind;

void scoii_frame_append (GString *out, ScoiiFrameKind kind, const void *bytes, gsize size);
/* With the status and message of @error, or with OK for NULL. */
void scoii_frame_append_end (GString *out, const GError *error);
/* Sends @frames, and empties it. */
gboolean scoii_frames_send (GSocketConnection *socket, GString *frames);
/* Waits for a frame, and puts what it holds in @content. */
ScoiiFrameKind scoii_frame_receive (GSocketConnection *socket, GString *content,
                                    GCancellable *cancellable);
