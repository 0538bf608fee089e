/* CSV and JSON. Rows must come in order, each with its text, and names must be UTF-8. */
#include "fuzz.h"

#include "lib/fixes.h"
#include "readers/fix-file.h"
#include "scratch.h"

static gboolean
check_batch (Scoii__V1__FixColumns *fixes, ScoiiOrigin *origin, gpointer user_data,
             G_GNUC_UNUSED GError **error)
{
  guint64 *last_line = user_data;

  g_assert_true (origin->sources->len == 0
                 || origin->sources->len == origin->n_fixes + origin->refusals->len);
  for (ScoiiFixCursor fix = { .columns = fixes }; scoii_fix_cursor_next (&fix);)
    {
      guint64 line = scoii_origin_get_line (origin, (guint)fix.n_read - 1);

      g_assert_cmpuint (line, >=, *last_line);
      *last_line = line;
      g_assert_true (g_utf8_validate (fix.object, -1, NULL) && g_utf8_validate (fix.floor, -1, NULL)
                     && g_utf8_validate (fix.cell, -1, NULL));
    }
  scoii_origin_free (origin);
  return TRUE;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static GTimeZone *zone;

  if (!zone)
    zone = g_time_zone_new_identifier ("Europe/Paris");

  const ScoiiFixOptions options = { .rules.lonlat = (size % 2) != 0,
                                    .scale = size % 4 ? (ScoiiScale){ 0 } : (ScoiiScale){ 10, 1 },
                                    .zone = zone,
                                    .keep_sources = size % 3 == 0,
                                    .batch_size = 7 };
  int fd;
  g_autofree char *path = scratch_file_new (data, size, &fd);
  g_autoptr (ScoiiFixFile) file = scoii_fix_file_open (path, &options, NULL);
  guint64 last_line = 0;

  if (file)
    scoii_fix_file_read (file, check_batch, NULL, &last_line, NULL);
  close (fd);
  return 0;
}
