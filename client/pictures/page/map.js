// The map: its cells and their colours, names that never overlap, panning, zooming and the trail.
/* global report, state, byId, html, svg, valueAt, format, figure, roundDown */
/* exported drawFloor, paintMap, revealPlace, revealPoint, watchMap */

const LEAST_TEXT = 9;
const MOST_TEXT = 13;
const LEADING = 1.2;
/** Text has empty corners, so it may be this much taller than its room. */
const HEADROOM = 1.55;
const MOST_ZOOM = 64;

/** The point of the plan in the middle of the map, and how far in it is zoomed. */
const view = { x: 0, y: 0, zoom: 1 };
/** The middle and the size of the floor shown, in metres. */
const floorBox = { x: 0, y: 0, width: 1, height: 1 };

/** @param {Shape} shape */
function traceShape(shape) {
  return shape.rings.map((ring) => `M${ring.join(" ")}Z`).join("");
}

/** Pixels for a metre, and the place on the map of the plan's origin. */
function projection() {
  const { clientWidth: width, clientHeight: height } = byId("frame");
  const k = 0.96 * view.zoom * (Math.min(width / floorBox.width, height / floorBox.height) || 1);
  return { k, left: width / 2 - view.x * k, top: height / 2 - view.y * k, width, height };
}

/** @param {Place | undefined} place */
function colourOf(place) {
  if (place?.passage) return "var(--passage)";
  if (!place?.wanted) return "var(--other)";
  const value = valueAt(place, state.measure);
  return (
    (value > 0 && scaleNow().findLast((shade) => value >= shade.from)?.colour) || "var(--empty)"
  );
}

function scaleNow() {
  const measure = report.measures[state.measure];
  return state.bucket < 0 ? measure.totalScale : measure.bucketScale;
}

/**
 * The class of a name on this colour. The scale's colours are the same in either theme.
 * @param {string} colour
 */
function toneOn(colour) {
  if (!colour.startsWith("#")) return "";
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue < 125 ? "light" : "dark";
}

const ruler = /** @type {CanvasRenderingContext2D} */ (
  document.createElement("canvas").getContext("2d")
);
ruler.font = `100px ${getComputedStyle(document.body).fontFamily}`;

/** @type {Map<string, {lines: string[], width: number}[]>} */
const wrappings = new Map();

/**
 * A name on one line and, if it has a place to break, on two. Widths are in ems.
 * @param {string} name
 */
function wrap(name) {
  let ways = wrappings.get(name);
  if (!ways) {
    const off = (/** @type {number} */ at) => Math.abs(at - name.length / 2);
    const breaks = [...name.matchAll(/(?<=[ -])\S|(?<=\p{Script=Han})\p{Script=Han}/gu)];
    const [at] = breaks.map((match) => match.index).sort((a, b) => off(a) - off(b));
    ways = [[name], ...(at ? [[name.slice(0, at).trim(), name.slice(at)]] : [])].map((lines) => ({
      lines,
      width: Math.max(...lines.map((line) => ruler.measureText(line).width / 100)),
    }));
    wrappings.set(name, ways);
  }
  return ways;
}

/**
 * The best way to write a shape's name between its walls, if there is one.
 * @param {Shape} shape
 * @param {number} k pixels for a metre
 */
function fitName(shape, k) {
  if (shape.rooms[0][2] * k * HEADROOM < LEAST_TEXT) return undefined;
  const fits = wrap(shape.name).flatMap(({ lines, width }) =>
    shape.rooms.map(([angle, length, breadth], turned) => {
      const tallest = (breadth * k * HEADROOM) / (lines.length * LEADING);
      const size = Math.min(MOST_TEXT, (length * k - 4) / width, tallest);
      return { lines, width, size, angle, score: size * (turned ? 0.7 : 1) - lines.length };
    }),
  );
  return fits.filter((fit) => fit.size >= LEAST_TEXT).sort((a, b) => b.score - a.score)[0];
}

/** @typedef {{x: number, y: number, angle: number, length: number, breadth: number}} Patch */

/**
 * Two rectangles are apart if they are so along one of their own sides.
 * @type {(a: Patch, b: Patch) => boolean}
 */
function patchesMeet(a, b) {
  return [a.angle, b.angle, a.angle + Math.PI / 2, b.angle + Math.PI / 2].every((way) => {
    const [one, other] = [a, b].map(
      ({ angle, length, breadth }) =>
        length * Math.abs(Math.cos(angle - way)) + breadth * Math.abs(Math.sin(angle - way)),
    );
    return 2 * Math.abs((b.x - a.x) * Math.cos(way) + (b.y - a.y) * Math.sin(way)) < one + other;
  });
}

function drawLabels() {
  const { k, left, top, width, height } = projection();
  const shapes = report.floors[state.floor].shapes;
  const chosen = shapes.find((shape) => report.places[shape.place] === state.place);
  /** @type {Patch[]} */
  const taken = [];
  /** @type {Map<string, number>} */
  const repeats = new Map();
  const labels = [];

  for (const shape of new Set(chosen ? [chosen, ...shapes] : shapes)) {
    const [x, y] = [left + shape.anchor[0] * k, top + shape.anchor[1] * k];
    const count = repeats.get(shape.name) ?? 0;
    if (!shape.name || count >= 4 || x < 0 || y < 0 || x > width || y > height) continue;
    const fit =
      shape === chosen ? { ...wrap(state.place.name)[0], size: 13, angle: 0 } : fitName(shape, k);
    if (!fit) continue;

    const patch = {
      x,
      y,
      angle: fit.angle,
      length: fit.width * fit.size * (shape === chosen ? 1.2 : 1),
      breadth: (fit.lines.length * LEADING + 0.2) * fit.size,
    };
    if (taken.some((other) => patchesMeet(patch, other))) continue;
    taken.push(patch);
    repeats.set(shape.name, count + 1);

    const tone = toneOn(colourOf(report.places[shape.place]));
    const attributes = {
      class: shape === chosen ? "chosen" : tone,
      transform: `translate(${x} ${y}) rotate(${(fit.angle * 180) / Math.PI})`,
      "font-size": fit.size,
    };
    const lines = fit.lines.map((line, i) => {
      const drop = (i - (fit.lines.length - 1) / 2) * LEADING + 0.36;
      return svg("tspan", { x: 0, y: drop * fit.size }, line);
    });
    labels.push(svg("text", attributes, ...lines));
  }
  byId("labels").replaceChildren(...labels);
}

function drawWalker() {
  const { k, left, top } = projection();
  const step = report.replay?.steps[state.step];
  byId("walker").setAttribute("visibility", step?.[1] === state.floor ? "visible" : "hidden");
  if (step)
    byId("walker").setAttribute(
      "transform",
      `translate(${left + step[2] * k} ${top + step[3] * k})`,
    );
}

/** Applies the view, which is first kept over the floor. */
function moveMap() {
  const keep = (/** @type {number} */ offset, /** @type {number} */ size) =>
    Math.max(-size / 2, Math.min(size / 2, offset));
  view.x = floorBox.x + keep(view.x - floorBox.x, floorBox.width);
  view.y = floorBox.y + keep(view.y - floorBox.y, floorBox.height);

  const { k, left, top, width, height } = projection();
  const metres = roundDown(110 / k);
  // With these the map keeps its shape when it is printed at another width.
  byId("map").setAttribute("viewBox", `0 0 ${width} ${height}`);
  byId("frame").style.setProperty("--shape", `${width} / ${height}`);
  byId("world").setAttribute("transform", `translate(${left} ${top}) scale(${k})`);
  byId("map").classList.toggle("zoomed", view.zoom > 1);
  byId("ruler").style.width = `${(100 * metres * k) / width}%`;
  byId("ruler").textContent =
    metres < 1000 ? `${format("ratio", metres)} m` : `${format("count", metres / 1000)} km`;
  drawLabels();
  drawWalker();
}

function fitMap() {
  Object.assign(view, { x: floorBox.x, y: floorBox.y, zoom: 1 });
  moveMap();
}

/** @type {(x: number, y: number) => boolean} */
function inView(x, y) {
  const { k, width, height } = projection();
  return Math.abs(x - view.x) * k < width / 2 - 8 && Math.abs(y - view.y) * k < height / 2 - 8;
}

function drawFloor() {
  const paths = document.createDocumentFragment();
  for (const shape of report.floors[state.floor].shapes) {
    const choice = report.places[shape.place]?.wanted && {
      class: "wanted",
      "data-choose": shape.place,
    };
    paths.append(svg("path", { d: traceShape(shape), "data-name": shape.name, ...choice }));
  }
  byId("shapes").replaceChildren(paths);
  const { x, y, width, height } = /** @type {SVGGElement} */ (
    document.querySelector("#shapes")
  ).getBBox();
  Object.assign(floorBox, { x: x + width / 2, y: y + height / 2, width, height });
  // A zoomed view carries over to another floor only if that has something there.
  if (
    view.zoom === 1 ||
    !report.floors[state.floor].shapes.some(({ anchor }) => inView(...anchor))
  ) {
    Object.assign(view, { x: floorBox.x, y: floorBox.y, zoom: 1 });
  }
}

function paintMap() {
  const shapes = report.floors[state.floor].shapes;
  byId("shapes")
    .querySelectorAll("path")
    .forEach((path, i) => {
      path.style.fill = colourOf(report.places[shapes[i].place]);
    });
  const chosen = shapes.filter((shape) => report.places[shape.place] === state.place);
  byId("outline").setAttribute("d", chosen.map(traceShape).join(""));

  const steps = report.replay?.steps.slice(0, state.step + 1) ?? [];
  const trail = steps.map(([, floor, x, y, joined]) =>
    floor === state.floor ? `${joined ? "L" : `M${x} ${y}L`}${x} ${y}` : "",
  );
  byId("trail").setAttribute("d", trail.join(""));

  const keys = [{ label: "None", colour: "var(--empty)" }, ...scaleNow()];
  if (shapes.some((shape) => report.places[shape.place]?.passage)) {
    keys.push({ label: "Passage", colour: "var(--passage)" });
  }
  if (shapes.some((shape) => colourOf(report.places[shape.place]) === "var(--other)")) {
    keys.push({ label: "Not in this report", colour: "var(--other)" });
  }
  byId("legend").replaceChildren(
    html("li", {}, html("strong", {}, report.measures[state.measure].title)),
    ...keys.map(({ label, colour }) =>
      html("li", {}, html("i", { style: `background: ${colour}` }), label),
    ),
  );
  moveMap();
  if (!byId("tip").hidden) fillTip();
}

/** @type {(x: number, y: number) => void} */
function revealPoint(x, y) {
  if (inView(x, y)) return;
  Object.assign(view, { x, y });
  moveMap();
}

/**
 * Brings a place of the floor shown into view.
 * @param {Place} place
 */
function revealPlace(place) {
  const shape = report.floors[state.floor].shapes.find(
    (each) => report.places[each.place] === place,
  );
  if (shape) revealPoint(...shape.anchor);
}

/**
 * Zooms about a point of the window, or else about the middle of the map.
 * @param {number} factor
 * @param {{clientX: number, clientY: number}} [at]
 */
function zoomMap(factor, at) {
  const frame = byId("frame").getBoundingClientRect();
  const before = projection().k;
  view.zoom = Math.max(1, Math.min(MOST_ZOOM, view.zoom * factor));
  if (at) {
    const shift = 1 / before - 1 / projection().k;
    view.x += (at.clientX - frame.x - frame.width / 2) * shift;
    view.y += (at.clientY - frame.y - frame.height / 2) * shift;
  }
  if (view.zoom === 1) fitMap();
  else moveMap();
}

/**
 * @param {number} right pixels
 * @param {number} down pixels
 */
function panMap(right, down) {
  const { k } = projection();
  view.x += right / k;
  view.y += down / k;
  moveMap();
}

/** @type {SVGElement} The shape that the tooltip is about. */
let tipped;

function fillTip() {
  const { name, choose } = tipped.dataset;
  const place = report.places[Number(choose)];
  const tip = byId("tip");

  tip.hidden = !(name || place) || !tipped.isConnected;
  if (tip.hidden) return;
  tip.replaceChildren(html("strong", {}, place?.name ?? name));
  if (place && !report.lack) {
    tip.append(`${report.measures[state.measure].title}: `, figure(place, state.measure));
  }
}

/** @param {MouseEvent} event */
function showTip(event) {
  const tip = byId("tip");
  const frame = byId("frame").getBoundingClientRect();

  tipped = /** @type {SVGElement} */ (event.target);
  fillTip();
  tip.style.left = `${Math.min(event.clientX - frame.x + 14, frame.width - tip.offsetWidth)}px`;
  tip.style.top = `${event.clientY - frame.y + 16}px`;
}

function watchPointers() {
  const map = byId("map");
  /** @type {Map<number, PointerEvent>} */
  const held = new Map();
  let dragged = 0;

  map.addEventListener("pointerdown", (event) => {
    held.set(event.pointerId, event);
    dragged = 0;
  });
  map.addEventListener("pointermove", (event) => {
    const last = held.get(event.pointerId);
    if (!last) return showTip(event);
    const other = [...held.values()].find((each) => each !== last);
    const apart = (/** @type {PointerEvent} */ a, /** @type {PointerEvent} */ b) =>
      Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    held.set(event.pointerId, event);
    dragged += apart(event, last);
    if (dragged <= 4) return;
    // Once the map has the pointer, letting go is no click on a cell.
    map.setPointerCapture(event.pointerId);
    byId("tip").hidden = true;
    if (other) zoomMap(apart(event, other) / (apart(last, other) || 1), other);
    else panMap(last.clientX - event.clientX, last.clientY - event.clientY);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel", "pointerleave"])) {
    map.addEventListener(type, (event) => {
      held.delete(event.pointerId);
      byId("tip").hidden = true;
    });
  }
  // A finger does not hover, so a tap shows the figure.
  map.addEventListener("click", showTip);
  map.addEventListener(
    "wheel",
    (event) => {
      // Plain scrolling is left to the page. A pinch on a touchpad comes as Ctrl and the wheel.
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoomMap(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event);
    },
    { passive: false },
  );
}

function watchMap() {
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => panMap(-60, 0),
    ArrowRight: () => panMap(60, 0),
    ArrowUp: () => panMap(0, -60),
    ArrowDown: () => panMap(0, 60),
    "+": () => zoomMap(1.6),
    "=": () => zoomMap(1.6),
    "-": () => zoomMap(1 / 1.6),
    0: fitMap,
  };
  byId("map").addEventListener("keydown", (event) => {
    if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  byId("zoom-in").addEventListener("click", keys["+"]);
  byId("zoom-out").addEventListener("click", keys["-"]);
  byId("zoom-fit").addEventListener("click", fitMap);
  watchPointers();
  new ResizeObserver(moveMap).observe(byId("frame"));
}
