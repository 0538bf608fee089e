#include "state/identity.h"

#include <string.h>
#include <xxhash.h>

#include "model/limits.h"

#define MAC_LENGTH 17
#define PREFIX "ps-"
#define PREFIX_LENGTH 3
#define HMAC_SIZE 32
#define KEPT_SIZE 16
/* A digest begins with a quick hash, so that most names need no HMAC to be let through. */
#define TAG_SIZE (SCOII_DIGEST_SIZE - KEPT_SIZE)

struct ScoiiPseudonyms
{
  GHmac *keyed;
  guint64 fingerprint;
};

/* Takes @hmac. */
static void
sign (GHmac *hmac, const char *text, guint8 out[HMAC_SIZE])
{
  g_hmac_update (hmac, (const guchar *)text, -1);
  g_hmac_get_digest (hmac, out, &(gsize){ HMAC_SIZE });
  g_hmac_unref (hmac);
}

ScoiiPseudonyms *
scoii_pseudonyms_new (GBytes *key)
{
  ScoiiPseudonyms *pseudonyms = g_new0 (ScoiiPseudonyms, 1);
  guint8 digest[HMAC_SIZE];

  pseudonyms->keyed
      = g_hmac_new (G_CHECKSUM_SHA256, g_bytes_get_data (key, NULL), g_bytes_get_size (key));
  /* The key's fingerprint is the HMAC of a text that is not UTF-8, so it cannot be any id's
   * pseudonym. */
  sign (g_hmac_copy (pseudonyms->keyed), "\xff", digest);
  for (guint i = 0; i < 8; i++)
    pseudonyms->fingerprint = pseudonyms->fingerprint << 8 | digest[i];
  pseudonyms->fingerprint |= 1;
  return pseudonyms;
}

void
scoii_pseudonyms_free (ScoiiPseudonyms *pseudonyms)
{
  g_hmac_unref (pseudonyms->keyed);
  g_free (pseudonyms);
}

guint64
scoii_pseudonyms_get_fingerprint (const ScoiiPseudonyms *pseudonyms)
{
  return pseudonyms ? pseudonyms->fingerprint : 0;
}

ScoiiReject
scoii_name_check (const char *name)
{
  gsize length = 0;
  guint bits = 0;

  while (name[length] && length <= SCOII_MAX_NAME_BYTES)
    bits |= (guchar)name[length++];
  if (length > SCOII_MAX_NAME_BYTES)
    return SCOII_REJECT_NAME_TOO_LONG;
  return bits < 0x80 || g_utf8_validate (name, -1, NULL) ? SCOII_ACCEPTED : SCOII_REJECT_BAD_TEXT;
}

gboolean
scoii_name_require (const char *name, const char *what, GError **error)
{
  switch (scoii_name_check (name))
    {
    case SCOII_ACCEPTED:
      return TRUE;
    case SCOII_REJECT_NAME_TOO_LONG:
      return scoii_fail (error, SCOII_ERROR_INVALID, "%s is longer than the limit of %d bytes",
                         what, SCOII_MAX_NAME_BYTES);
    default:
      return scoii_fail (error, SCOII_ERROR_INVALID, "%s is not UTF-8 text", what);
    }
}

/* Whether @id is a MAC address that is not yet in lower case with colons. */
static gboolean
is_unusual_mac (const char *id)
{
  gboolean unusual = FALSE;

  for (const char *at = id;; at += 3)
    {
      if (!g_ascii_isxdigit (at[0]) || !g_ascii_isxdigit (at[1]))
        return FALSE;
      unusual |= (at[0] & at[1] & 0x20) == 0 || at[2] == '-';
      if (at + 2 == id + MAC_LENGTH)
        return unusual && !at[2];
      if (at[2] != ':' && at[2] != '-')
        return FALSE;
    }
}

static gboolean
is_pseudonym (const char *id)
{
  return g_str_has_prefix (id, PREFIX)
         && strspn (id + PREFIX_LENGTH, "0123456789abcdef") == 2 * KEPT_SIZE
         && !id[PREFIX_LENGTH + 2 * KEPT_SIZE];
}

const char *
scoii_name_resolve (const char *id, const ScoiiPseudonyms *pseudonyms, ScoiiNameBuffer *buffer)
{
  guint8 digest[HMAC_SIZE];

  if (is_unusual_mac (id))
    {
      for (guint i = 0; i <= MAC_LENGTH; i++)
        buffer->text[i] = (char)(id[i] == '-' ? ':' : g_ascii_tolower (id[i]));
      id = buffer->text;
    }
  if (!pseudonyms || !*id || is_pseudonym (id))
    return id;

  sign (g_hmac_copy (pseudonyms->keyed), id, digest);
  char *out = g_stpcpy (buffer->text, PREFIX);
  for (guint i = 0; i < 2 * KEPT_SIZE; i++)
    *out++ = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 15];
  *out = '\0';
  return buffer->text;
}

static void
write_tag (guint64 salt, const char *name, guint8 *digest)
{
  guint64 hash = XXH3_64bits_withSeed (name, strlen (name), salt);

  digest[0] = (guint8)(hash >> 8);
  digest[1] = (guint8)hash;
}

void
scoii_blocklist_digest (guint64 salt, const char *name, guint8 digest[SCOII_DIGEST_SIZE])
{
  guint64 key = GUINT64_TO_BE (salt);
  guint8 whole[HMAC_SIZE];

  write_tag (salt, name, digest);
  sign (g_hmac_new (G_CHECKSUM_SHA256, (const guchar *)&key, sizeof key), name, whole);
  memcpy (digest + TAG_SIZE, whole, KEPT_SIZE);
}

static int
compare_tags (const void *a, const void *b)
{
  return memcmp (a, b, TAG_SIZE);
}

static int
compare_digests (const void *a, const void *b)
{
  return memcmp (a, b, SCOII_DIGEST_SIZE);
}

gboolean
scoii_blocklist_has (GBytes *blocklist, guint64 salt, const char *name)
{
  gsize size;
  const guint8 *digests = g_bytes_get_data (blocklist, &size);
  gsize n = size / SCOII_DIGEST_SIZE;
  guint8 digest[SCOII_DIGEST_SIZE];

  write_tag (salt, name, digest);
  if (n == 0 || !bsearch (digest, digests, n, SCOII_DIGEST_SIZE, compare_tags))
    return FALSE;
  scoii_blocklist_digest (salt, name, digest);
  return bsearch (digest, digests, n, SCOII_DIGEST_SIZE, compare_digests) != NULL;
}

GBytes *
scoii_blocklist_extend (GBytes *blocklist, const guint8 *digests, gsize n_digests)
{
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, SCOII_DIGEST_SIZE);
  GByteArray *distinct = g_byte_array_new ();

  g_array_append_vals (all, g_bytes_get_data (blocklist, NULL),
                       (guint)(g_bytes_get_size (blocklist) / SCOII_DIGEST_SIZE));
  g_array_append_vals (all, digests, (guint)n_digests);
  g_array_sort (all, compare_digests);
  for (gsize i = 0; i < all->len; i++)
    {
      const guint8 *digest = (const guint8 *)all->data + i * SCOII_DIGEST_SIZE;

      if (i == 0 || compare_digests (digest - SCOII_DIGEST_SIZE, digest) != 0)
        g_byte_array_append (distinct, digest, SCOII_DIGEST_SIZE);
    }
  return g_byte_array_free_to_bytes (distinct);
}
