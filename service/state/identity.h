/* identity.h: from the id that a feed sends to the name that is stored, and the list of objects
 * that are blocked. Any thread may call any function. */
#pragma once

#include "model/error.h"
#include "model/fix.h"

typedef struct ScoiiPseudonyms ScoiiPseudonyms;

ScoiiPseudonyms *scoii_pseudonyms_new (GBytes *key);
void scoii_pseudonyms_free (ScoiiPseudonyms *pseudonyms);

/* Returns: what tells one key from another without revealing it; 0 only for NULL. */
guint64 scoii_pseudonyms_get_fingerprint (const ScoiiPseudonyms *pseudonyms);

/* Returns: why @name cannot be an object or a floor, or SCOII_ACCEPTED. */
ScoiiReject scoii_name_check (const char *name);

/* Fails with SCOII_ERROR_INVALID, calling @name @what, unless scoii_name_check accepts it. */
gboolean scoii_name_require (const char *name, const char *what, GError **error);

typedef struct
{
  char text[36];
} ScoiiNameBuffer;

/* @pseudonyms may be NULL. Returns: the stored name, which is either @id or in @buffer. */
const char *scoii_name_resolve (const char *id, const ScoiiPseudonyms *pseudonyms,
                                ScoiiNameBuffer *buffer);

/* A blocklist is sorted digests, each made from a name and the site's salt. */
#define SCOII_DIGEST_SIZE 18

void scoii_blocklist_digest (guint64 salt, const char *name, guint8 digest[SCOII_DIGEST_SIZE]);
gboolean scoii_blocklist_has (GBytes *blocklist, guint64 salt, const char *name);
/* Returns: (transfer full): @blocklist and @n_digests more. */
GBytes *scoii_blocklist_extend (GBytes *blocklist, const guint8 *digests, gsize n_digests);
