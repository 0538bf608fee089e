/* zone.h: time zones by their IANA names. */
#pragma once

#include <glib.h>

/* An old name, such as Asia/Calcutta, is found even where the machine has no file for it. The
 * zone's GLib identifier need not be @name. Returns: (transfer full): the zone, or NULL. */
GTimeZone *scoii_zone_find (const char *name);
