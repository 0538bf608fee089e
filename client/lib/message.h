/* message.h: the API's messages. client.h includes this. */
#pragma once

#include <glib.h>

#include <scoii/v1/service.pb-c.h>

/* Frees the reply that @pointer points at, if any, and sets it to NULL. */
void scoii_reply_clear (gpointer pointer);
#define scoii_autoreply __attribute__ ((cleanup (scoii_reply_clear)))

/* The API's times and lengths of time, from and to milliseconds. NULL reads as 0. */
Google__Protobuf__Timestamp scoii_timestamp_of (gint64 milliseconds);
Google__Protobuf__Duration scoii_duration_of (gint64 milliseconds);
gint64 scoii_timestamp_ms (const Google__Protobuf__Timestamp *timestamp);
gint64 scoii_duration_ms (const Google__Protobuf__Duration *duration);
