/* test.h: cmocka, the headers that it needs first, and a seeded random source. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#define assert_no_error(error) assert_string_equal ((error) ? (error)->message : "", "")

/* Returns: (transfer full): a generator seeded from SCOII_SEED, or with 1. Prints the seed. */
static inline GRand *
test_rand_new (void)
{
  const char *text = g_getenv ("SCOII_SEED");
  guint32 seed = text ? (guint32)g_ascii_strtoull (text, NULL, 10) : 1;

  print_message ("SCOII_SEED=%u\n", seed);
  return g_rand_new_with_seed (seed);
}
