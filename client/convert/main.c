/* A file may name other files and addresses: a schema, a style, a grid, a table. So the input is
 * first mapped into GDAL's own memory files, and the kernel is then told to refuse this process any
 * new file, socket or program. Memory is freed by ending the process. */
#include "convert/workbook.h"

#include <cpl_conv.h>
#include <errno.h>
#include <iconv.h>
#include <ogr_srs_api.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_MEMORY ((rlim_t)2 << 30)
#define MAX_PLAN_BYTES ((rlim_t)1 << 30)
#define MAX_UNZIPPED ((vsi_l_offset)1 << 30)
#define MAX_PLAN_SECONDS 60
#define FOLDER "/vsimem/in/"

static const char *const settings[][2] = {
  { "SHAPE_RESTORE_SHX", "YES" },
  { "GML_DOWNLOAD_WFS_SCHEMA", "NO" },
  { "GML_DOWNLOAD_SCHEMA", "NO" },
  { "GML_FIELDTYPES", "ALWAYS_STRING" }, /* or else the id 007 is 7 */
  { "DXF_MERGE_BLOCK_GEOMETRIES", "FALSE" },
  { "OGR_XLSX_HEADERS", "DISABLE" }, /* scoii finds the header, which may be below a title */
  { "OGR_XLSX_FIELD_TYPES", "STRING" },
  { "OGR_ODS_HEADERS", "DISABLE" },
  { "OGR_ODS_FIELD_TYPES", "STRING" },
};

/* Returns: (nullable): the bytes of @path, which GDAL now sees as the file @stem.@ending. */
static GBytes *
map_file (const char *path, const char *stem, const char *ending, GError **error)
{
  GMappedFile *file = g_file_test (path, G_FILE_TEST_IS_REGULAR) || error
                          ? g_mapped_file_new (path, FALSE, error)
                          : NULL;

  if (!file)
    return NULL;
  VSIFCloseL (VSIFileFromMemBuffer (g_strconcat (FOLDER, stem, ".", ending, NULL),
                                    (GByte *)g_mapped_file_get_contents (file),
                                    g_mapped_file_get_length (file), FALSE));
  return g_mapped_file_get_bytes (file);
}

/* A Shapefile is several files. A missing index is made anew, but one that is there is read-only.
 */
static void
map_companions (const char *path, const char *stem)
{
  static const char *const endings[] = { "shx", "dbf", "prj", "cpg" };
  const char *dot = strrchr (path, '.');
  char *base = g_strndup (path, dot ? (gsize)(dot + 1 - path) : 0);

  for (gsize i = 0; dot && i < G_N_ELEMENTS (endings); i++)
    if ((map_file (g_strconcat (base, endings[i], NULL), stem, endings[i], NULL)
         || map_file (g_strconcat (base, g_ascii_strup (endings[i], -1), NULL), stem, endings[i],
                      NULL))
        && i == 0)
      CPLSetConfigOption ("SHAPE_RESTORE_SHX", "NO");
}

static void
check_unzipped_size (const char *zip)
{
  char *root = g_strconcat ("/vsizip/{", zip, "}", NULL);
  vsi_l_offset total = 0;
  VSIStatBufL status;

  for (char **entry = VSIReadDirRecursive (root); entry && *entry; entry++)
    if (VSIStatL (g_build_filename (root, *entry, NULL), &status) == 0
        && (total += MIN ((vsi_l_offset)status.st_size, MAX_UNZIPPED + 1)) > MAX_UNZIPPED)
      scoii_convert_fail ("it unpacks to more than the limit of 1 GiB");
}

/* Returns: the folder in a ZIP file that holds its first Shapefile. */
static char *
find_zipped_shapefiles (const char *zip)
{
  char *root = g_strconcat ("/vsizip/", zip, NULL);

  CPLSetConfigOption ("SHAPE_RESTORE_SHX", "NO");
  for (char **entry = VSIReadDirRecursive (root); entry && *entry; entry++)
    if (g_ascii_strcasecmp (CPLGetExtension (*entry), "shp") == 0 && !strstr (*entry, "__MACOSX"))
      return g_build_filename (root, CPLGetPath (*entry), NULL);
  return root;
}

static gboolean
load_encoding (const char *name)
{
  return (gintptr)iconv_open ("UTF-8", name) != -1;
}

/* Opens, while that is allowed, what GDAL would open later: PROJ's database, and the C library's
 * module for each code page that a Shapefile or a drawing may state. */
static void
load_ahead (const char *encoding)
{
  static const int pages[][2] = { { 437, 437 }, { 850, 874 }, { 932, 950 }, { 1250, 1258 } };
  static const char *const others[] = { "GBK", "GB18030", "BIG5", "SHIFT_JIS", "EUC-KR", "KOI8-R" };

  OSRImportFromEPSG (OSRNewSpatialReference (NULL), 32631);
  for (gsize i = 0; i < G_N_ELEMENTS (pages); i++)
    for (int page = pages[i][0]; page <= pages[i][1]; page++)
      load_encoding (g_strdup_printf ("CP%d", page));
  for (int part = 1; part <= 16; part++)
    load_encoding (g_strdup_printf ("ISO-8859-%d", part));
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    load_encoding (others[i]);
  if (!*encoding)
    return;
  if (!load_encoding (encoding))
    scoii_convert_fail ("--encoding: \"%s\" is not known; iconv -l lists the names", encoding);
  CPLSetConfigOption ("SHAPE_ENCODING", encoding);
  CPLSetConfigOption ("DXF_ENCODING", encoding);
}

static void
set_limit (__rlimit_resource_t resource, rlim_t most)
{
  struct rlimit limit;

  getrlimit (resource, &limit);
  limit.rlim_cur = MIN (limit.rlim_cur, most);
  setrlimit (resource, &limit);
}

static void
confine (gboolean plan)
{
  static const int refused[]
      = { SCMP_SYS (open),   SCMP_SYS (openat), SCMP_SYS (openat2),  SCMP_SYS (creat),
          SCMP_SYS (socket), SCMP_SYS (execve), SCMP_SYS (execveat), SCMP_SYS (io_uring_setup) };
  scmp_filter_ctx filter = seccomp_init (SCMP_ACT_ALLOW);
  int status = filter ? seccomp_attr_set (filter, SCMP_FLTATR_CTL_TSYNC, TRUE) : -ENOMEM;

  set_limit (RLIMIT_CORE, 0);
#ifndef SCOII_SANITIZED /* a sanitizer reserves terabytes */
  set_limit (RLIMIT_DATA, MAX_MEMORY);
#endif
  if (plan)
    {
      set_limit (RLIMIT_FSIZE, MAX_PLAN_BYTES);
      set_limit (RLIMIT_CPU, MAX_PLAN_SECONDS);
    }
  for (gsize i = 0; status == 0 && i < G_N_ELEMENTS (refused); i++)
    status = seccomp_rule_add (filter, SCMP_ACT_ERRNO (EACCES), refused[i], 0);
  if (status != 0 || (status = seccomp_load (filter)) != 0)
    scoii_convert_fail ("this system has no seccomp to confine GDAL with (%s); convert the file "
                        "to GeoJSON or CSV with ogr2ogr",
                        g_strerror (-status));
}

int
main (int argc, char **argv)
{
  if (argc < 5)
    scoii_convert_fail ("scoii runs this program to read GIS files and workbooks.\n");

  gboolean plan = g_str_equal (argv[1], "plan");
  const char *path = argv[2], *ending = argv[3];
  char *stem = g_strdup (CPLGetBasename (path));
  char *inside = g_strconcat (FOLDER, stem, ".", ending, NULL);
  GError *error = NULL;
  GBytes *bytes = map_file (path, stem, ending, &error);

  if (!bytes || g_bytes_get_size (bytes) < 2)
    scoii_convert_fail ("%s", error ? error->message : "it is empty");
  scoii_convert_watch_failures ();
  GDALAllRegister ();
  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    CPLSetConfigOption (settings[i][0], settings[i][1]);
  if (g_str_equal (ending, "shp"))
    map_companions (path, stem);
  load_ahead (argv[4]);
  confine (plan);

  if (memcmp (g_bytes_get_data (bytes, NULL), "PK", 2) == 0)
    check_unzipped_size (inside);
  if (g_str_equal (ending, "zip"))
    inside = find_zipped_shapefiles (inside);
  if (g_str_equal (ending, "xlsx"))
    inside = scoii_workbook_show_times (inside);

  /* From AutoCAD 2007 on, DXF is UTF-8 whatever code page its header states. */
  if (!*argv[4] && g_str_equal (ending, "dxf")
      && g_strcmp0 (scoii_drawing_get_variable (bytes, "$ACADVER"), "AC1021") >= 0)
    CPLSetConfigOption ("DXF_ENCODING", "UTF-8");

  GDALDatasetH file = scoii_convert_open (inside);

  if (!plan)
    scoii_convert_rows (file, stem, argv + 5);
  else if (g_str_equal (ending, "dxf"))
    scoii_convert_drawing (file, bytes, argv + 5);
  else
    scoii_convert_layers (file, argv + 5);
  if (fflush (stdout) != 0 || ferror (stdout))
    scoii_convert_fail ("cannot write to the folder for temporary files: %s", g_strerror (errno));
  _exit (EXIT_SUCCESS);
}
