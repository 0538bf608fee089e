/* workbook.h: readies an .xlsx file for GDAL. */
#pragma once

#include "convert/convert.h"

/* GDAL gives a date as much of the time of day as it finds in the cell's format, and it does not
 * find it in "d/m/yy h:mm". Returns: the name of a copy of the memory file @path in which every
 * format of dates or times shows both in full. */
char *scoii_workbook_show_times (const char *path);

/* Returns: (transfer full): a cell of that copy, less the date or the time of day that it lacks. */
char *scoii_workbook_dup_cell (const char *text);
