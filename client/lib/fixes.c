#include "fixes.h"

static inline const char *
look_up (char *const *names, gsize n_names, guint32 index)
{
  return index < n_names ? names[index] : "";
}

gboolean
scoii_fix_cursor_next (ScoiiFixCursor *cursor)
{
  const Scoii__V1__FixColumns *f = cursor->columns;
  gsize i = cursor->n_read;

  if (!f || i >= MIN (f->n_time_delta_ms, MIN (f->n_x, f->n_y)))
    return FALSE;

  guint32 cell = (i < f->n_cell_index ? f->cell_index[i] : 0) - 1;

  cursor->object
      = look_up (f->objects, f->n_objects, i < f->n_object_index ? f->object_index[i] : 0);
  cursor->floor = look_up (f->floors, f->n_floors, i < f->n_floor_index ? f->floor_index[i] : 0);
  cursor->cell = look_up (f->cells, f->n_cells, cell);
  cursor->cell_name = look_up (f->cell_names, f->n_cell_names, cell);
  cursor->time += f->time_delta_ms[i];
  cursor->x = f->x[i];
  cursor->y = f->y[i];
  cursor->accuracy_cm = i < f->n_accuracy_cm ? f->accuracy_cm[i] : 0;
  cursor->n_read++;
  return TRUE;
}

const char *
scoii_ending_name (Scoii__V1__Ending ending)
{
  static const char *const names[] = {
    [SCOII__V1__ENDING__ENDING_UNSPECIFIED] = "",
    [SCOII__V1__ENDING__ENDING_MOVED] = "moved",
    [SCOII__V1__ENDING__ENDING_LOST] = "lost",
    [SCOII__V1__ENDING__ENDING_OPEN] = "open",
  };

  return (guint)ending < G_N_ELEMENTS (names) ? names[ending] : "";
}
