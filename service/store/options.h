/* options.h: what the server is told about its store. */
#pragma once

#include <glib.h>

/* Zeroed, it means the folder "scoii-data". Each member is the option of the same name. */
typedef struct
{
  char *data;             /* a folder, made if it is missing */
  gboolean recover;       /* as scoii_folder_recover */
  char *hbase;            /* gateways: "HOST:PORT" or "http[s]://HOST:PORT/PATH", comma-separated */
  char *table;            /* "[NAMESPACE:]NAME" */
  gboolean hbase_framed;  /* the gateway's transport is framed */
  gboolean hbase_compact; /* its protocol is compact, not binary */
  char *hbase_ca;         /* a PEM file of the authorities to trust in place of the system's */
  char *hbase_headers;    /* a file of "Name: value" lines to send with each HTTP request */
  gint hbase_timeout;     /* seconds that one call may wait for the gateways; 0 for the default */
} ScoiiStoreOptions;
