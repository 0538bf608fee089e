/* draw.h: paints a scene as SVG or PNG. This folder is a module that `scoii map` loads, because
 * linking cairo and pango would slow the start of every other command. It reads the scene, and
 * calls nothing outside itself but libraries. */
#pragma once

#include "pictures/scene.h"

typedef enum
{
  SCOII_KEY_HEADING, /* with its value as a smaller line beneath */
  SCOII_KEY_SWATCH,
  SCOII_KEY_ARROW,
  SCOII_KEY_LINE,
  SCOII_KEY_MARK,
  SCOII_KEY_TEXT,
} ScoiiKeyKind;

/* A row of the legend. */
typedef struct
{
  ScoiiKeyKind kind;
  char *text, *value;
  guint32 colour; /* of a swatch */
  double number;  /* an arrow's weight, what a mark says, or the index of a line's object */
} ScoiiKey;

typedef struct
{
  const ScoiiScene *scene;
  char *subject; /* follows the site's name in the title */
  GArray *keys;  /* of ScoiiKey */
  gboolean svg;
  int width; /* or 0 to suit the plan */
  int scale; /* pixels for each unit of the width */
} ScoiiSheet;

/* Returns: (transfer full): the file's bytes, or NULL if the picture is too large. */
typedef GBytes *ScoiiDrawFunc (const ScoiiSheet *sheet, GError **error);

__attribute__ ((visibility ("default"))) ScoiiDrawFunc scoii_draw;
