/* digits.h: eight decimal digits at once, in a word whose lowest byte is the first. */
#pragma once

#include <glib.h>
#include <string.h>

/* Reads eight bytes. Those that are digits become 0 to 9. */
static inline guint64
scoii_digits_load (const char *text)
{
  guint64 word;

  memcpy (&word, text, sizeof word);
  return GUINT64_FROM_LE (word) ^ 0x3030303030303030;
}

/* Returns: the top bit of each byte that is not a digit, and of none if all are. */
static inline guint64
scoii_digits_find_others (guint64 word)
{
  return (word | (word + 0x7676767676767676)) & 0x8080808080808080;
}

/* Joins neighbours into pairs, then fours, then the whole. */
static inline guint32
scoii_digits_join (guint64 word)
{
  word = (word * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
  word = (word * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
  return (guint32)(word * (1 + ((guint64)10000 << 32)) >> 32);
}
