#include "pictures/draw/canvas.h"

#include <cairo-svg.h>
#include <png.h>

#define FAMILIES "Noto Sans, Noto Sans CJK SC, Helvetica, Arial, sans-serif"

/* Text is laid out at this one size, unhinted, and scaled as it is drawn. */
#define EM 64.0

void
scoii_canvas_init (ScoiiCanvas *canvas, gboolean svg)
{
  PangoContext *context = pango_font_map_create_context (pango_cairo_font_map_get_default ());
  cairo_font_options_t *options = cairo_font_options_create ();

  cairo_font_options_set_hint_style (options, CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_hint_metrics (options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_antialias (options, CAIRO_ANTIALIAS_GRAY);
  pango_cairo_context_set_font_options (context, options);
  pango_context_set_round_glyph_positions (context, FALSE);
  *canvas = (ScoiiCanvas){ .layout = pango_layout_new (context),
                           .file = g_string_new (NULL),
                           .markup = svg ? g_string_new (NULL) : NULL };
  for (int bold = 0; bold < 2; bold++)
    {
      canvas->fonts[bold] = pango_font_description_new ();
      pango_font_description_set_family_static (canvas->fonts[bold], FAMILIES);
      pango_font_description_set_absolute_size (canvas->fonts[bold], EM * PANGO_SCALE);
    }
  pango_font_description_set_weight (canvas->fonts[1], PANGO_WEIGHT_BOLD);
  cairo_font_options_destroy (options);
  g_object_unref (context);
}

void
scoii_canvas_clear (ScoiiCanvas *canvas)
{
  g_clear_pointer (&canvas->cr, cairo_destroy);
  g_object_unref (canvas->layout);
  pango_font_description_free (canvas->fonts[0]);
  pango_font_description_free (canvas->fonts[1]);
  g_string_free (canvas->file, TRUE);
  if (canvas->markup)
    g_string_free (canvas->markup, TRUE);
}

static cairo_status_t
append_bytes (void *file, const unsigned char *bytes, unsigned length)
{
  g_string_append_len (file, (const char *)bytes, length);
  return CAIRO_STATUS_SUCCESS;
}

void
scoii_canvas_begin (ScoiiCanvas *canvas, int width, int height, int scale)
{
  cairo_surface_t *surface;

  if (canvas->markup)
    {
      surface = cairo_svg_surface_create_for_stream (append_bytes, canvas->file, width * scale,
                                                     height * scale);
      cairo_svg_surface_set_document_unit (surface, CAIRO_SVG_UNIT_PX);
      g_string_printf (canvas->markup,
                       "<g transform=\"scale(%d)\" font-family=\"" FAMILIES "\" "
                       "stroke-linejoin=\"round\" xml:space=\"preserve\">\n",
                       scale);
    }
  else
    surface = cairo_image_surface_create (CAIRO_FORMAT_RGB24, width * scale, height * scale);
  canvas->cr = cairo_create (surface);
  cairo_surface_destroy (surface);
  cairo_scale (canvas->cr, scale, scale);
  cairo_set_line_join (canvas->cr, CAIRO_LINE_JOIN_ROUND);
  cairo_set_fill_rule (canvas->cr, CAIRO_FILL_RULE_EVEN_ODD);
  scoii_canvas_colour (canvas, SCOII_PAPER, 1);
  cairo_paint (canvas->cr);
}

/* cairo's own writer takes several times as long, for a file that is hardly smaller. */
static cairo_status_t
write_png (cairo_surface_t *surface, GString *file)
{
  png_image image = { .version = PNG_IMAGE_VERSION,
                      .width = (guint32)cairo_image_surface_get_width (surface),
                      .height = (guint32)cairo_image_surface_get_height (surface),
                      .format = PNG_FORMAT_RGB,
                      .flags = PNG_IMAGE_FLAG_FAST };
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX (image);

  cairo_surface_flush (surface);
  guint8 *bytes = cairo_image_surface_get_data (surface);

  for (gsize i = 0; i < (gsize)image.width * image.height; i++)
    {
      guint32 pixel = ((guint32 *)bytes)[i];

      bytes[3 * i] = (guint8)(pixel >> 16);
      bytes[3 * i + 1] = (guint8)(pixel >> 8);
      bytes[3 * i + 2] = (guint8)pixel;
    }
  g_string_set_size (file, size);
  if (!png_image_write_to_memory (&image, file->str, &size, FALSE, bytes, 0, NULL))
    return CAIRO_STATUS_PNG_ERROR;
  g_string_truncate (file, size);
  return CAIRO_STATUS_SUCCESS;
}

GBytes *
scoii_canvas_finish (ScoiiCanvas *canvas, GError **error)
{
  cairo_surface_t *surface = cairo_get_target (canvas->cr);
  cairo_status_t status = cairo_status (canvas->cr);

  if (status == CAIRO_STATUS_SUCCESS && canvas->markup)
    {
      cairo_surface_finish (surface);
      status = cairo_surface_status (surface);
      g_string_append (canvas->markup, "</g>\n</svg>");
      g_string_replace (canvas->file, "</svg>", canvas->markup->str, 1);
    }
  else if (status == CAIRO_STATUS_SUCCESS)
    status = write_png (surface, canvas->file);
  if (status == CAIRO_STATUS_SUCCESS)
    return g_bytes_new (canvas->file->str, canvas->file->len);
  g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot draw the picture: %s",
               cairo_status_to_string (status));
  return NULL;
}

void
scoii_canvas_colour (ScoiiCanvas *canvas, guint32 colour, double alpha)
{
  cairo_set_source_rgba (canvas->cr, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                         (colour & 255) / 255.0, alpha);
}

ScoiiXY
scoii_canvas_wrap (ScoiiCanvas *canvas, const char *text, gboolean bold, double width)
{
  int used;

  canvas->bold = bold;
  pango_layout_set_font_description (canvas->layout, canvas->fonts[bold != FALSE]);
  pango_layout_set_width (canvas->layout, width > 0 ? (int)(width * EM * PANGO_SCALE) : -1);
  pango_layout_set_text (canvas->layout, text, -1);
  pango_layout_get_size (canvas->layout, &used, NULL);
  return (ScoiiXY){ used / (EM * PANGO_SCALE),
                    pango_layout_get_line_count (canvas->layout) * SCOII_LEADING };
}

ScoiiXY
scoii_canvas_cut (ScoiiCanvas *canvas, const char *text, gboolean bold, double width)
{
  ScoiiXY size = scoii_canvas_wrap (canvas, text, bold, 0);

  for (glong kept = g_utf8_strlen (text, -1); size.x > width && kept > 0;)
    {
      kept = MIN (kept - 1, (glong)((double)kept * MAX (width, 0) / size.x));
      g_autofree char *start = g_utf8_substring (text, 0, kept);
      g_autofree char *shorter = g_strconcat (g_strchomp (start), "…", NULL);

      size = scoii_canvas_wrap (canvas, shorter, bold, 0);
    }
  return size;
}

/* Appends @before and @value, with a decimal point whatever the locale. */
static void
append_number (GString *out, const char *before, double value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (out, before);
  g_string_append (out, g_ascii_formatd (digits, sizeof digits, "%.1f", value));
}

/* textLength holds a line to the width that was measured, whatever fonts the viewer has. */
static void
append_line (ScoiiCanvas *canvas, const PangoLayoutLine *line, ScoiiXY start, double width,
             ScoiiPen pen)
{
  g_autofree char *text = g_markup_escape_text (
      pango_layout_get_text (canvas->layout) + line->start_index, line->length);
  GString *out = canvas->markup;

  append_number (out, "<tspan x=\"", start.x * pen.size);
  append_number (out, "\" y=\"", start.y * pen.size);
  append_number (out, "\" textLength=\"", width * pen.size);
  g_string_append_printf (out, "\" lengthAdjust=\"spacingAndGlyphs\">%s</tspan>", text);
}

static void
paint_line (ScoiiCanvas *canvas, PangoLayoutLine *line, ScoiiXY start, ScoiiPen pen)
{
  cairo_t *cr = canvas->cr;

  if (pen.halo)
    {
      cairo_move_to (cr, start.x * EM, start.y * EM);
      pango_cairo_layout_line_path (cr, line);
      scoii_canvas_colour (canvas, pen.halo, 0.9);
      cairo_set_line_width (cr, 0.26 * EM);
      cairo_stroke (cr);
    }
  cairo_move_to (cr, start.x * EM, start.y * EM);
  scoii_canvas_colour (canvas, pen.colour, 1);
  pango_cairo_show_layout_line (cr, line);
  cairo_new_path (cr);
}

void
scoii_canvas_show (ScoiiCanvas *canvas, ScoiiXY at, ScoiiPen pen)
{
  int n_lines = pango_layout_get_line_count (canvas->layout);
  GString *out = canvas->markup;

  if (pango_layout_get_character_count (canvas->layout) == 0)
    return;
  if (out)
    {
      append_number (out, "<text transform=\"translate(", at.x);
      append_number (out, " ", at.y);
      append_number (out, ") rotate(", pen.angle * 180 / G_PI);
      append_number (out, ")\" font-size=\"", pen.size);
      if (pen.halo)
        {
          append_number (out, "\" stroke-width=\"", 0.26 * pen.size);
          g_string_append_printf (out, "\" paint-order=\"stroke\" stroke=\"#%06x", pen.halo);
        }
      g_string_append_printf (out, "\" fill=\"#%06x\"%s>", pen.colour,
                              canvas->bold ? " font-weight=\"bold\"" : "");
    }
  cairo_save (canvas->cr);
  cairo_translate (canvas->cr, at.x, at.y);
  cairo_rotate (canvas->cr, pen.angle);
  cairo_scale (canvas->cr, pen.size / EM, pen.size / EM);
  for (int i = 0; i < n_lines; i++)
    {
      PangoLayoutLine *line = pango_layout_get_line_readonly (canvas->layout, i);
      PangoRectangle box;

      pango_layout_line_get_extents (line, NULL, &box);
      double width = box.width / (EM * PANGO_SCALE);
      ScoiiXY start = { -pen.align * width, (i - (n_lines - 1) / 2.0) * SCOII_LEADING + 0.36 };

      if (out)
        append_line (canvas, line, start, width, pen);
      else
        paint_line (canvas, line, start, pen);
    }
  cairo_restore (canvas->cr);
  if (out)
    g_string_append (out, "</text>\n");
}

void
scoii_canvas_tip (ScoiiCanvas *canvas, const char *text)
{
  GString *out = canvas->markup;

  if (!out)
    return;
  g_autofree char *escaped = g_markup_escape_text (text, -1);
  cairo_path_t *path = cairo_copy_path (canvas->cr);

  g_string_append (out, "<path fill=\"none\" pointer-events=\"fill\" fill-rule=\"evenodd\" d=\"");
  for (int i = 0; i < path->num_data; i += path->data[i].header.length)
    if (path->data[i].header.type != CAIRO_PATH_CLOSE_PATH)
      {
        append_number (out, path->data[i].header.type == CAIRO_PATH_MOVE_TO ? "M" : " ",
                       path->data[i + 1].point.x);
        append_number (out, " ", path->data[i + 1].point.y);
      }
  g_string_append_printf (out, "\"><title>%s</title></path>\n", escaped);
  cairo_path_destroy (path);
}
