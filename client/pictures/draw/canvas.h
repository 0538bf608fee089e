/* canvas.h: a cairo surface, and text on it. In an SVG, text stays text, and lies above the shapes.
 */
#pragma once

#include <pango/pangocairo.h>

#include "pictures/shape.h"

#define SCOII_INK 0x1c2430
#define SCOII_FAINT_INK 0x5d6675
#define SCOII_RULE 0xd3d7de
#define SCOII_PAPER 0xffffff

/* The distance between lines of text, in ems. */
#define SCOII_LEADING 1.18

typedef struct
{
  cairo_t *cr; /* NULL before scoii_canvas_begin */
  PangoLayout *layout;
  PangoFontDescription *fonts[2];
  gboolean bold;
  GString *file;
  GString *markup; /* SVG elements to go above cairo's, or NULL for a PNG */
} ScoiiCanvas;

typedef struct
{
  double size; /* of an em */
  guint32 colour;
  double align; /* 0 puts the left of the text at the position, 0.5 its middle and 1 its right */
  double angle; /* radians clockwise */
  guint32 halo; /* the colour that sets it off from what is beneath, or 0 for none */
} ScoiiPen;

/* Text can be measured at once, and drawn after scoii_canvas_begin. */
void scoii_canvas_init (ScoiiCanvas *canvas, gboolean svg);
void scoii_canvas_clear (ScoiiCanvas *canvas);
void scoii_canvas_begin (ScoiiCanvas *canvas, int width, int height, int scale);
/* Returns: (transfer full): the file, or NULL. */
GBytes *scoii_canvas_finish (ScoiiCanvas *canvas, GError **error);

void scoii_canvas_colour (ScoiiCanvas *canvas, guint32 colour, double alpha);

/* Each makes @text the current text, and returns its size in ems. This one breaks lines between
 * words to fit
 * @width ems, or nowhere if that is 0. */
ScoiiXY scoii_canvas_wrap (ScoiiCanvas *canvas, const char *text, gboolean bold, double width);
/* This one keeps to one line, and ends it with an ellipsis to fit @width ems. */
ScoiiXY scoii_canvas_cut (ScoiiCanvas *canvas, const char *text, gboolean bold, double width);

/* Draws the current text, centred vertically on @at. */
void scoii_canvas_show (ScoiiCanvas *canvas, ScoiiXY at, ScoiiPen pen);

/* In an SVG, makes the current path show @text under the pointer. */
void scoii_canvas_tip (ScoiiCanvas *canvas, const char *text);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiCanvas, scoii_canvas_clear)
