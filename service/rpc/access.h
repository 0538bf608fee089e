/* access.h: bearer tokens, and what each may do. Any thread may call any function. */
#pragma once

#include "model/error.h"

typedef enum
{
  SCOII_SCOPE_INGEST = 1 << 0,
  SCOII_SCOPE_AGGREGATE = 1 << 1,  /* questions whose answers name no object */
  SCOII_SCOPE_INDIVIDUAL = 1 << 2, /* every question */
  SCOII_SCOPE_ADMIN = 1 << 3,

  SCOII_SCOPE_QUERY = SCOII_SCOPE_AGGREGATE | SCOII_SCOPE_INDIVIDUAL,
  SCOII_SCOPE_ANY = SCOII_SCOPE_INGEST | SCOII_SCOPE_QUERY | SCOII_SCOPE_ADMIN,
} ScoiiScope;

/* What one token may do. */
typedef struct
{
  char *name;
  ScoiiScope scopes;
  GStrv sites;       /* "*" is every site */
  guint min_objects; /* figures about fewer objects are suppressed */
  GStrv labels;      /* those that it may filter by, as KEY or KEY=VALUE; NULL for any */
  gint revoked;      /* atomic: the file no longer says this */
} ScoiiGrant;

typedef struct ScoiiAccess ScoiiAccess;

/* With a NULL @path, anyone may do anything. */
ScoiiAccess *scoii_access_new (const char *path, GError **error);
void scoii_access_free (ScoiiAccess *access);

/* Reads the file again if it has changed. After a failure, which is reported once, the old tokens
 * stay in force. Call it from one thread. */
gboolean scoii_access_reload (ScoiiAccess *access, GError **error);

/* @header is the value of "authorization", and has @size 0 if there is none.
 * Returns: (transfer full): the grant, or NULL with SCOII_ERROR_UNAUTHENTICATED. */
ScoiiGrant *scoii_access_find (ScoiiAccess *access, const char *header, gsize size, GError **error);

void scoii_grant_unref (ScoiiGrant *grant);

/* Fails with SCOII_ERROR_DENIED unless @grant has one of @scopes. @what begins the message. */
gboolean scoii_grant_check_scope (const ScoiiGrant *grant, ScoiiScope scopes, const char *what,
                                  GError **error);
gboolean scoii_grant_has_site (const ScoiiGrant *grant, const char *site);

/* Fails with SCOII_ERROR_DENIED unless @grant may filter by @label, which is KEY=VALUE. */
gboolean scoii_grant_check_label (const ScoiiGrant *grant, const char *label, GError **error);
