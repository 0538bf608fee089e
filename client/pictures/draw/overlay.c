/* overlay.c: flows as arrows, and an object's path. */
#include "pictures/draw/panel.h"

#define MARK_SIZE 11.0

/* Orange stands out from the cool colours of cells, and blue from the warm ones of heat. */
static guint32
accent (const ScoiiScene *scene)
{
  return scene->square > 0 ? 0x0067a5 : 0xc8500a;
}

/* Fills the path in the accent, inside a white edge. */
static void
fill_symbol (ScoiiCanvas *canvas, const ScoiiScene *scene, double alpha)
{
  cairo_close_path (canvas->cr);
  scoii_canvas_colour (canvas, SCOII_PAPER, alpha);
  cairo_set_line_width (canvas->cr, 2);
  cairo_stroke_preserve (canvas->cr);
  scoii_canvas_colour (canvas, accent (scene), alpha);
  cairo_fill (canvas->cr);
}

/* The arrow bows to its left by @bend of its length, so that opposite flows lie apart. */
void
scoii_draw_arrow (ScoiiCanvas *canvas, const ScoiiScene *scene, ScoiiXY from, ScoiiXY to,
                  double weight, double bend)
{
  cairo_t *cr = canvas->cr;
  double length = hypot (to.x - from.x, to.y - from.y), half = 0.6 + 4 * weight;
  double head = MIN (7 + 2.2 * half, length / 2), barb = half + 3.5, bow = -bend * length;
  double turn = atan2 (-bow, length / 3);
  ScoiiXY way = { cos (turn), sin (turn) }, neck = { length - head * way.x, -head * way.y };

  cairo_save (cr);
  cairo_translate (cr, from.x, from.y);
  cairo_rotate (cr, atan2 (to.y - from.y, to.x - from.x));
  cairo_move_to (cr, 0, -half / 3);
  cairo_curve_to (cr, neck.x / 3, bow - half, neck.x * 2 / 3, bow + neck.y / 2 - half,
                  neck.x + half * way.y, neck.y - half * way.x);
  cairo_line_to (cr, neck.x + barb * way.y, neck.y - barb * way.x);
  cairo_line_to (cr, length, 0);
  cairo_line_to (cr, neck.x - barb * way.y, neck.y + barb * way.x);
  cairo_line_to (cr, neck.x - half * way.y, neck.y + half * way.x);
  cairo_curve_to (cr, neck.x * 2 / 3, bow + neck.y / 2 + half, neck.x / 3, bow + half, 0, half / 3);
  fill_symbol (canvas, scene, 0.85);
  cairo_restore (cr);
}

void
scoii_panel_draw_flows (ScoiiPanel *panel)
{
  const GArray *flows = panel->scene->flows;

  for (guint i = flows->len; i-- > 0;)
    {
      const ScoiiFlow *flow = &g_array_index (flows, ScoiiFlow, i);

      if (flow->weight == 0 || !scoii_floor_holds (panel->floor, flow->from->shape)
          || !scoii_floor_holds (panel->floor, flow->to->shape))
        continue;
      ScoiiXY from = scoii_panel_project (panel, flow->from->shape->anchor);
      ScoiiXY to = scoii_panel_project (panel, flow->to->shape->anchor);
      /* Each end stops short of the name there. */
      double gap = MIN (0.2, 13 / hypot (to.x - from.x, to.y - from.y));
      double dx = (to.x - from.x) * gap, dy = (to.y - from.y) * gap;

      scoii_draw_arrow (panel->canvas, panel->scene,
                        (ScoiiXY){ from.x + dx + dy / 2, from.y + dy - dx / 2 },
                        (ScoiiXY){ to.x - dx + dy / 2, to.y - dy - dx / 2 }, flow->weight, 0.14);
    }
}

/* Strokes the current path as an object's track. */
void
scoii_draw_track (ScoiiCanvas *canvas, const ScoiiScene *scene, guint object)
{
  static const guint32 later_colours[SCOII_MAX_PATHS - 1]
      = { 0x332288, 0x117733, 0xaa4499, 0x1c2430, 0x999933, 0x44aa99, 0xee3377 };

  cairo_save (canvas->cr);
  cairo_set_line_cap (canvas->cr, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_width (canvas->cr, 2);
  scoii_canvas_colour (canvas, object ? later_colours[object - 1] : accent (scene), 0.7);
  cairo_stroke (canvas->cr);
  cairo_restore (canvas->cr);
}

void
scoii_panel_draw_path (ScoiiPanel *panel)
{
  const GArray *steps = panel->scene->steps;
  cairo_t *cr = panel->canvas->cr;
  ScoiiXY last = { 0 };
  guint n_drawn = 0, object = 0;

  for (guint i = 0; i < steps->len; i++)
    {
      const ScoiiStep *step = &g_array_index (steps, ScoiiStep, i);
      ScoiiXY at = scoii_panel_project (panel, step->at);

      if (step->floor != panel->floor || (step->joined && hypot (at.x - last.x, at.y - last.y) < 2))
        continue;
      /* The time to stroke a path grows with the square of its crossings, so it goes in pieces. */
      if (++n_drawn % 200 == 0 || step->object != object)
        {
          scoii_draw_track (panel->canvas, panel->scene, object);
          object = step->object;
          cairo_move_to (cr, last.x, last.y);
        }
      if (!step->joined)
        cairo_move_to (cr, at.x, at.y);
      cairo_line_to (cr, at.x, at.y);
      last = at;
    }
  scoii_draw_track (panel->canvas, panel->scene, object);
}

double
scoii_measure_mark (ScoiiCanvas *canvas, const char *text)
{
  return MAX (2 * SCOII_MARK_RADIUS, scoii_canvas_cut (canvas, text, TRUE, 7).x * MARK_SIZE + 8);
}

void
scoii_draw_mark (ScoiiCanvas *canvas, const ScoiiScene *scene, ScoiiXY at, const char *text)
{
  double straight = scoii_measure_mark (canvas, text) / 2 - SCOII_MARK_RADIUS;

  cairo_new_path (canvas->cr);
  cairo_arc (canvas->cr, at.x + straight, at.y, SCOII_MARK_RADIUS, -G_PI_2, G_PI_2);
  cairo_arc (canvas->cr, at.x - straight, at.y, SCOII_MARK_RADIUS, G_PI_2, -G_PI_2);
  cairo_close_path (canvas->cr);
  scoii_canvas_colour (canvas, accent (scene), 1);
  cairo_set_line_width (canvas->cr, 3);
  cairo_stroke_preserve (canvas->cr);
  scoii_canvas_colour (canvas, SCOII_INK, 1);
  cairo_fill (canvas->cr);
  scoii_canvas_show (canvas, at, (ScoiiPen){ MARK_SIZE, SCOII_PAPER, 0.5, 0, 0 });
}
