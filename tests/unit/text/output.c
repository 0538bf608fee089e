#include "text/output.h"
#include "test.h"

#include <glib/gstdio.h>

static void
test_update_leaves_the_last_version (G_GNUC_UNUSED void **state)
{
  g_autofree char *large = g_strnfill (5000, 'a'), *other = g_strnfill (5000, 'b');
  const struct
  {
    const char *text;
    gboolean in_place;
  } versions[] = { { "first", FALSE }, { "again", TRUE }, { "longer", FALSE }, { "less", FALSE },
                   { "same", TRUE },   { large, FALSE },  { other, FALSE } };
  g_autofree char *folder = g_dir_make_tmp ("scoii-XXXXXX", NULL);
  g_autofree char *path = g_build_filename (folder, "place", NULL);
  GStatBuf before = { 0 }, after;

  for (gsize i = 0; i < G_N_ELEMENTS (versions); i++, before = after)
    {
      g_autofree char *text = NULL;

      assert_true (scoii_output_update (path, versions[i].text, strlen (versions[i].text), NULL));
      assert_true (g_file_get_contents (path, &text, NULL, NULL));
      assert_string_equal (text, versions[i].text);
      assert_int_equal (g_stat (path, &after), 0);
      assert_int_equal (after.st_ino == before.st_ino, versions[i].in_place);
      assert_int_equal (after.st_mode & 0777, 0600);
    }
  assert_int_equal (g_remove (path), 0);
  assert_int_equal (g_rmdir (folder), 0);
}

int
main (void)
{
  const struct CMUnitTest tests[] = { cmocka_unit_test (test_update_leaves_the_last_version) };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
