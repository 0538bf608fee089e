#include "model/error.h"

GQuark
scoii_error_quark (void)
{
  return g_quark_from_static_string ("scoii-error");
}

gboolean
scoii_fail (GError **error, ScoiiError code, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (SCOII_ERROR, (gint)code, format, arguments));
  va_end (arguments);
  return FALSE;
}
