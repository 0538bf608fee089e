// The data, the reader's choices, and what every part of the page uses. The scripts are joined into
// one, so they share their top-level names. Users' text enters the page only as text nodes.
"use strict";
/* exported report, state, byId, html, svg, valueAt, format, figure, dayOf, clockOf, spanOf,
   roundDown, linkTo, measureCalled, isListed */

/** @type {SiteReport} */
const report = JSON.parse(byId("data").textContent ?? "");

const state = {
  floor: 0,
  allFloors: !report.whole,
  measure: report.measure,
  /** -1 for the whole period. */
  bucket: -1,
  /** The place that the charts are about. */
  place: report.whole ?? report.places.find((place) => place.wanted) ?? report.places[0],
  /** How far the replay has got. */
  step: (report.replay?.steps.length ?? 0) - 1,
};

// Cells that would look alike in a list get their ids.
/** @type {Map<string, Place[]>} */
const lookalikes = new Map();
for (const place of report.places) {
  const key = JSON.stringify([place.name, place.floor]);
  if (!lookalikes.get(key)?.push(place)) lookalikes.set(key, [place]);
}
for (const places of lookalikes.values()) {
  if (places.length > 1) for (const place of places) place.name += ` (${place.id})`;
}

const placesByFloor = report.floors.map(
  ({ shapes }) => new Set(shapes.map(({ place }) => report.places[place])),
);

/**
 * Whether the table and the ranking have a place: it is on the floor shown, or they cover all.
 * @param {Place} place
 */
function isListed(place) {
  return (
    state.allFloors ||
    placesByFloor[state.floor].has(place) ||
    place.floor.split(";").includes(report.floors[state.floor].name)
  );
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @typedef {Record<string, string | number | boolean>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @type {(tag: string, attributes: Attributes, ...children: (Node | string)[]) => HTMLElement} */
function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @type {(tag: string, attributes: Attributes, ...children: (Node | string)[]) => Element} */
function svg(tag, attributes, ...children) {
  return fill(document.createElementNS(byId("map").namespaceURI, tag), attributes, children);
}

/** @type {WeakMap<Place, Map<number, Figures>>} */
const rowsByBucket = new WeakMap();

/**
 * The server's figure for a place, or NaN if it was withheld. One that does not exist is 0.
 * @param {Place} place
 * @param {number} measure
 * @param {number} bucket
 */
function valueAt(place, measure, bucket = state.bucket) {
  if (bucket >= 0 && !rowsByBucket.has(place)) {
    rowsByBucket.set(place, new Map(place.rows.map(([at, ...figures]) => [at, figures])));
  }
  const figures = bucket < 0 ? place.total : rowsByBucket.get(place)?.get(bucket);
  return figures?.[0] === -1 ? NaN : (figures?.[measure] ?? 0);
}

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const ratios = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/**
 * @param {Measure["unit"]} unit
 * @param {number} value
 * @returns {string}
 */
function format(unit, value) {
  if (Number.isNaN(value)) return "withheld";
  if (unit === "ratio" && value < 100) return ratios.format(value);
  if (unit !== "seconds") return wholeNumbers.format(value);
  const seconds = Math.round(value);
  const minutes = Math.round(value / 60);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) {
    return `${Math.floor(seconds / 60)} min${seconds % 60 ? ` ${seconds % 60} s` : ""}`;
  }
  if (minutes >= 6000) return `${wholeNumbers.format(value / 3600)} h`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/** @param {string} name */
function measureCalled(name) {
  return report.measures.findIndex((measure) => measure.name === name);
}

/**
 * A place's figure at the chosen time: rounded to read, and exact under the pointer.
 * @param {Place} place
 * @param {number} measure
 */
function figure(place, measure) {
  const { name, unit, needsVisit } = report.measures[measure];
  const value = valueAt(place, measure);
  if (Number.isNaN(value)) return html("span", { title: "Too few people" }, format(unit, value));
  if (needsVisit && valueAt(place, measureCalled("visits")) === 0) {
    return html("span", { title: "No visits" }, "–");
  }
  const attributes = { value, title: `${name} ${value}`, "data-measure": name };
  return html("data", attributes, format(unit, value));
}

const days = new Intl.DateTimeFormat("en-GB", {
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
  timeZone: "UTC",
});

/**
 * Such as ["Mon", "4", "Mar", "2024"]. Times are read off the text, which is in the site's zone.
 * @param {string} time
 */
function dayOf(time) {
  const parts = days.formatToParts(new Date(time.slice(0, 10)));
  return parts.filter((part) => part.type !== "literal").map((part) => part.value);
}

/** @param {string} time */
function clockOf(time) {
  return time.slice(11, time.slice(17, 19) === "00" ? 16 : 19);
}

/** @param {number} bucket */
function spanOf(bucket) {
  if (bucket < 0) return "Whole period";
  const [begin, end] = report.buckets[bucket];
  const [day, from, to] = [dayOf(begin).join(" "), clockOf(begin), clockOf(end)];
  const hours = (Date.parse(end) - Date.parse(begin)) / 3.6e6;
  if (hours > 25) return `${day} until ${dayOf(end).slice(1, 3).join(" ")}`;
  if (from === "00:00" && to === from && hours > 1) return day;
  // Where the clocks change, only the offsets show how long the span is.
  const [before, after] = [begin, end].map((time) => time.slice(23).replace("Z", ""));
  return before === after
    ? `${day}, ${from}–${to}`
    : `${day}, ${from} (UTC${before})–${to} (UTC${after})`;
}

/**
 * The largest of 1, 2 or 5 times a power of ten that is at most `value`.
 * @param {number} value
 */
function roundDown(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((step) => value >= step * power) ?? 1);
}

/**
 * A button that chooses a place.
 * @param {Place} place
 * @param {string} text
 */
function linkTo(place, text) {
  const attributes = { type: "button", class: "link", title: text };
  return html("button", { ...attributes, "data-choose": report.places.indexOf(place) }, text);
}
