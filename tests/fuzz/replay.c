/* Gives a fuzz target each file of a folder, in builds without libFuzzer. */
#include "fuzz.h"

#include <glib.h>

int
main (int argc, char **argv)
{
  g_autoptr (GDir) seeds = argc == 2 ? g_dir_open (argv[1], 0, NULL) : NULL;
  guint n_seeds = 0;

  for (const char *name; seeds && (name = g_dir_read_name (seeds)); n_seeds++)
    {
      g_autofree char *path = g_build_filename (argv[1], name, NULL);
      g_autofree char *text = NULL;
      gsize size;

      g_printerr ("%s\n", path);
      if (!g_file_get_contents (path, &text, &size, NULL))
        return 1;

      /* Without the final zero, so that a read past the end shows. */
      g_autofree guint8 *data = g_malloc (MAX (size, 1));
      LLVMFuzzerTestOneInput (memcpy (data, text, size), size);
    }
  if (!n_seeds)
    g_printerr ("usage: %s FOLDER_OF_SEEDS\n", argv[0]);
  return !n_seeds;
}
