/* GeoJSON and IMDF, and after a form feed, control points. Cells must have ids and floors. */
#include "fuzz.h"

#include <string.h>

#include "readers/plan-file.h"
#include "scratch.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  const uint8_t *cut = size > 0 && data[0] != 'P' ? memchr (data, '\f', size) : NULL;
  gsize plan_size = cut ? (gsize)(cut - data) : size;
  int fds[2];
  g_autofree char *path = scratch_file_new (data, plan_size, &fds[0]);
  g_autofree char *points = scratch_file_new (data + plan_size, size - plan_size, &fds[1]);
  const ScoiiPlanOptions options = { .control_points = cut ? points : NULL };
  g_autoptr (ScoiiPlanFile) plan = scoii_plan_file_read (
      (char *[]){ path, NULL }, &options, SCOII__V1__COORDINATES__COORDINATES_METRES, NULL);

  for (guint i = 0; plan && i < plan->cells->len; i++)
    {
      const ScoiiDrawnCell *cell = plan->cells->pdata[i];

      g_assert_true (*cell->id && cell->n_floors > 0 && cell->n_polygons > 0);
      g_assert_true (g_utf8_validate (cell->id, -1, NULL)
                     && g_utf8_validate (cell->name, -1, NULL));
    }
  close (fds[0]);
  close (fds[1]);
  return 0;
}
