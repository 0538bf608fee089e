/* setup.h: a configuration that owns its text and its zone. It never changes. */
#pragma once

#include "model/bytes.h"
#include "site/config.h"

typedef struct
{
  ScoiiSiteConfig config;
  GTimeZone *zone;
  guint64 fingerprint; /* of the key that makes its pseudonyms, or 0 */

  gint references;
  GStringChunk *text;
  GArray *groups, *aliases;
} ScoiiSetup;

/* @fingerprint is that of the server's key, or 0. */
void scoii_change_encode (const ScoiiSiteChange *change, guint64 fingerprint, GByteArray *out);

/* Writes the change that turns the defaults into @setup. */
void scoii_setup_encode (const ScoiiSetup *setup, GByteArray *out);

/* Applies an encoded change to @old, or to the defaults if that is NULL. Fails with
 * SCOII_ERROR_INVALID, naming the field, or with SCOII_ERROR_PRECONDITION for want of a key. */
ScoiiSetup *scoii_setup_new (const ScoiiSetup *old, ScoiiReader *change, GError **error);
ScoiiSetup *scoii_setup_ref (ScoiiSetup *setup);
void scoii_setup_unref (ScoiiSetup *setup);

gboolean scoii_setup_has_same_aliases (const ScoiiSetup *a, const ScoiiSetup *b);

/* Returns: @settings, with each negative one taken from @defaults. */
ScoiiSettings scoii_settings_fill (ScoiiSettings settings, ScoiiSettings defaults);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiSetup, scoii_setup_unref)
