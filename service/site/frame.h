/* frame.h: the outer form of a backup: a signature, and then frames. A frame is its size, in four
 * big-endian bytes, and a value sealed as a row is. Its first byte is its kind. */
#pragma once

#include "index/row.h"

#define SCOII_BACKUP_SIGNATURE "scoii backup\n"
#define SCOII_FRAME_PREFIX 4

/* They come in this order. */
typedef enum
{
  SCOII_FRAME_SITE, /* first, and only once */
  SCOII_FRAME_PLAN, /* a part of one */
  SCOII_FRAME_LABELS,
  SCOII_FRAME_BLOCKLIST,
  SCOII_FRAME_FIXES,
  SCOII_FRAME_END,
} ScoiiFrameKind;

/* The checksum covers this key, so a frame that is out of place fails it. */
static inline ScoiiKey
scoii_frame_key (guint64 number)
{
  ScoiiKey key = scoii_key_start (0, 'f');

  scoii_key_add (&key, number, 8);
  return key;
}
