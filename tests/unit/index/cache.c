#include "index/read/cache.h"
#include "test.h"

static void
free_block (ScoiiBlock *block)
{
  g_free (block);
}

static void
add (ScoiiCache *cache, guint32 number, gsize memory)
{
  ScoiiBlock *block = g_new (ScoiiBlock, 1);

  *block = (ScoiiBlock){ { .number = number }, memory, .free = free_block };
  scoii_cache_add (cache, block);
  scoii_block_unref (block);
}

static gboolean
holds (ScoiiCache *cache, guint32 number)
{
  const ScoiiBlock *block = scoii_cache_find (cache, &(ScoiiBlockId){ .number = number });
  const gboolean found = block != NULL;

  scoii_block_unref (block);
  return found;
}

static void
test_a_full_cache_of_used_blocks_takes_a_new_one (G_GNUC_UNUSED void **state)
{
  g_autoptr (ScoiiCache) cache = scoii_cache_new (300, 0);

  for (guint32 number = 0; number < 5; number++)
    {
      add (cache, number, 100);
      for (guint32 other = 0; other <= number; other++)
        assert_int_equal (holds (cache, other), other + 3 > number);
    }
  add (cache, 9, 301);
  assert_false (holds (cache, 9));
  assert_int_equal (scoii_cache_get_stats (cache).block_bytes, 300);
}

static void
test_blocks_have_the_memory_that_work_is_not_using (G_GNUC_UNUSED void **state)
{
  g_autoptr (ScoiiCache) cache = scoii_cache_new (1000, 400);

  for (guint32 number = 0; number < 10; number++)
    add (cache, number, 100);
  assert_int_equal (scoii_cache_get_stats (cache).block_bytes, 1000);

  assert_true (scoii_cache_take_work (cache, 250, FALSE, NULL, NULL));
  assert_int_equal (scoii_cache_get_stats (cache).block_bytes, 700);
  add (cache, 10, 100);
  assert_int_equal (scoii_cache_get_stats (cache).block_bytes, 700);
  assert_true (holds (cache, 10));

  scoii_cache_return_work (cache, 250, FALSE);
  add (cache, 11, 100);
  assert_int_equal (scoii_cache_get_stats (cache).block_bytes, 700);
  g_usleep (SCOII_CACHE_WORK_LINGERS);
  add (cache, 12, 300);
  assert_int_equal (scoii_cache_get_stats (cache).block_bytes, 1000);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_a_full_cache_of_used_blocks_takes_a_new_one),
    cmocka_unit_test (test_blocks_have_the_memory_that_work_is_not_using),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
