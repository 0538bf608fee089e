/* record.h: the outer form of a backup: a signature, and then records. A record is its size, in
 * four big-endian bytes, and a value sealed as a row is. Its first byte is its kind. */
#pragma once

#include "index/format/row.h"

#define SCOII_BACKUP_SIGNATURE "scoii backup\n"
#define SCOII_RECORD_PREFIX 4

/* They come in this order. */
typedef enum
{
  SCOII_RECORD_SITE, /* first, and only once */
  SCOII_RECORD_PLAN, /* a part of one */
  SCOII_RECORD_LABELS,
  SCOII_RECORD_BLOCKLIST,
  SCOII_RECORD_FIXES,
  SCOII_RECORD_END,
} ScoiiRecordKind;

/* The checksum covers this key, so a record that is out of place fails it. */
static inline ScoiiKey
scoii_record_key (guint64 number)
{
  ScoiiKey key = scoii_key_start (0, 'f');

  scoii_key_add (&key, number, 8);
  return key;
}
