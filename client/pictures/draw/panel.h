/* panel.h: one floor's part of a map. */
#pragma once

#include "pictures/draw/canvas.h"
#include "pictures/scene.h"

#define SCOII_MARK_RADIUS 9.0

typedef struct
{
  ScoiiCanvas *canvas;
  const ScoiiScene *scene;
  const ScoiiFloor *floor;
  ScoiiExtent frame; /* on the canvas */
  ScoiiExtent view;  /* on the site */
  double zoom;       /* canvas units for a metre */
  ScoiiXY metres;    /* in a unit of x and of y */
  GArray *taken;     /* where text may no longer go; labels.c knows its type */
} ScoiiPanel;

/* Returns: where the site's position @at is on the canvas. */
static inline ScoiiXY
scoii_panel_project (const ScoiiPanel *panel, ScoiiXY at)
{
  ScoiiExtent view = panel->view, frame = panel->frame;
  double east = scoii_scene_unwrap (panel->scene, at.x) - (view.x0 + view.x1) / 2;
  double north = at.y - (view.y0 + view.y1) / 2;

  return (ScoiiXY){ (frame.x0 + frame.x1) / 2 + east * panel->metres.x * panel->zoom,
                    (frame.y0 + frame.y1) / 2 - north * panel->metres.y * panel->zoom };
}

/* panel.c: draws it all, given every field but @taken. */
void scoii_panel_draw (ScoiiPanel *panel);

/* overlay.c: the flows and the path, and their symbols, which the legend shares. */
void scoii_panel_draw_flows (ScoiiPanel *panel);
void scoii_panel_draw_path (ScoiiPanel *panel);
void scoii_draw_arrow (ScoiiCanvas *canvas, const ScoiiScene *scene, ScoiiXY from, ScoiiXY to,
                       double weight, double bend);
void scoii_draw_track (ScoiiCanvas *canvas, const ScoiiScene *scene, guint object);
/* Returns: the width of the mark that says @text. */
double scoii_measure_mark (ScoiiCanvas *canvas, const char *text);
void scoii_draw_mark (ScoiiCanvas *canvas, const ScoiiScene *scene, ScoiiXY at, const char *text);

/* labels.c: text that never overlaps. */
GArray *scoii_taken_new (void);
/* Takes a rectangle around @middle, turned by @angle, if it is free and in the frame. */
gboolean scoii_panel_take (ScoiiPanel *panel, ScoiiXY middle, ScoiiXY size, double angle);
void scoii_panel_draw_labels (ScoiiPanel *panel);
