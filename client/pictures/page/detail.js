// The chosen place: its figures, its two charts, and where its visitors came from and went.
/* global report, state, byId, html, svg, valueAt, format, figure, dayOf, clockOf, spanOf,
   roundDown, linkTo, measureCalled, isListed */
/* exported drawDetail */

const TILES = ["visitors", "visits", "median_visit_s", "dwell_s", "peak", "occupancy"];
const RANKED = 8;
const CHART = { top: 14, bottom: 104, text: 119 };

function chartWidth() {
  return Math.max(200, byId("occupancy").clientWidth);
}

/**
 * The buckets to name on the time axis, the most telling first. They begin a year, a month, a day
 * or an hour: the longest of these that occurs twice. Hours come after the days that they are in.
 * @returns {{bucket: number, text: string}[]}
 */
function timeTicks() {
  const begins = report.buckets.map(([begin]) => begin);
  /** @type {(prefix: number, name: (time: string) => string) => {bucket: number, text: string}[]} */
  const starts = (prefix, name) =>
    [...begins.keys()]
      .filter((i) => begins[i].slice(0, prefix) !== begins[i - 1]?.slice(0, prefix))
      .map((bucket) => ({ bucket, text: name(begins[bucket]) }));
  const years = starts(4, (time) => dayOf(time)[3]);
  const months = starts(7, (time) => dayOf(time).slice(2).join(" "));
  const from = months.length > 1 ? 1 : 0;
  const days = starts(10, (time) =>
    dayOf(time)
      .slice(from, from + 2)
      .join(" "),
  );
  const hours = starts(13, clockOf);
  const clock = hours.length > 2 ? hours : starts(19, clockOf);
  return [years, months, days].find((ticks) => ticks.length > 2) ?? [...days, ...clock];
}

/** Lets a chart scale to the width of a printed page. @param {HTMLElement} chart */
function frameChart(chart) {
  chart.setAttribute("viewBox", `0 0 ${chartWidth()} ${CHART.text + 5}`);
}

function drawOccupancy() {
  const chart = byId("occupancy");
  const measure = measureCalled("occupancy");
  const values = report.buckets.map((_, bucket) => valueAt(state.place, measure, bucket));
  const most = values.reduce((a, b) => Math.max(a, b || 0), 0) || 1;
  const step = roundDown(most / 1.5);
  const left = 12 + 6.5 * format("ratio", step).length;
  const width = (chartWidth() - left) / values.length;
  const y = (/** @type {number} */ value) =>
    CHART.bottom - ((CHART.bottom - CHART.top) * value) / most;
  const parts = document.createDocumentFragment();

  for (let i = 0; i * step <= most; i++) {
    const level = y(i * step);
    parts.append(
      svg("line", { x1: left, x2: chartWidth(), y1: level, y2: level }),
      svg("text", { x: left - 5, y: level + 4, "text-anchor": "end" }, format("ratio", i * step)),
    );
  }
  /** @type {number[][]} */
  const taken = [];
  for (const { bucket, text } of timeTicks()) {
    const x = left + bucket * width;
    const length = text.length * 6 + 3;
    // The first name may begin under the scale, and the last must end at the edge.
    const from = bucket === 0 ? Math.max(0, x - 20) : Math.min(x + 3, chartWidth() - length + 3);
    if (taken.some(([a, b]) => from < b && a < from + length)) continue;
    taken.push([from, from + length]);
    parts.append(
      svg("line", { x1: x, x2: x, y1: CHART.top, y2: CHART.bottom + 4 }),
      svg("text", { x: from, y: CHART.text, class: "tick" }, text),
    );
  }
  values.forEach((value, bucket) => {
    const column = { x: left + bucket * width, width: width > 5 ? width - 1 : width + 0.2 };
    const top = y(value || 0);
    const tone = bucket === state.bucket ? "now" : "";
    const title = svg("title", {}, `${spanOf(bucket)}: ${format("ratio", value)}`);
    parts.append(
      svg("rect", {
        ...column,
        y: top,
        height: CHART.bottom - top,
        class: tone,
        "data-value": value,
      }),
      svg(
        "rect",
        { ...column, height: CHART.bottom, class: "reach", "data-bucket": bucket },
        title,
      ),
    );
  });
  frameChart(chart);
  chart.replaceChildren(parts);
}

function drawLengths() {
  const chart = byId("lengths");
  const bounds = report.lengthBounds;
  const counts = [...bounds, 0].map((_, i) => state.place.lengths[i] ?? 0);
  const most = Math.max(1, ...counts);
  const width = chartWidth() / counts.length;
  const middle = { "text-anchor": "middle" };

  frameChart(chart);
  chart.replaceChildren(
    svg("line", { x2: chartWidth(), y1: CHART.bottom, y2: CHART.bottom }),
    ...counts.flatMap((count, i) => {
      const height = ((CHART.bottom - CHART.top) * count) / most;
      const y = CHART.bottom - height;
      return [
        svg("rect", { x: i * width + 1, width: width - 2, y, height, "data-value": count }),
        svg(
          "text",
          { x: (i + 0.5) * width, y: y - 4, ...middle },
          count ? format("count", count) : "",
        ),
      ];
    }),
    ...bounds.map((bound, i) => {
      const text = bound < 3600 ? `${bound / 60}m` : `${bound / 3600}h`;
      return svg("text", { x: (i + 1) * width, y: CHART.text, ...middle }, text);
    }),
  );
}

/** @type {WeakSet<Flow[]>} The rankings that the reader has opened in full. */
const opened = new WeakSet();

/**
 * @param {string} id
 * @param {Flow[]} flows
 */
function drawRanking(id, flows) {
  const shown = opened.has(flows) ? flows : flows.slice(0, RANKED);
  const items = shown.map(([index, count]) => {
    const place = report.places[index];
    const number = html("data", { value: count }, format("count", count));
    const elsewhere = place.floor && place.floor !== state.place.floor;
    const remark = place === state.place ? " (again)" : elsewhere ? ` (${place.floor})` : "";
    const text = place.name + remark;
    const name = place.wanted
      ? linkTo(place, text)
      : html("span", { class: "words", title: text }, text);
    return html("li", { style: `--share: ${(100 * count) / flows[0][1]}%` }, name, number);
  });
  if (shown.length < flows.length) {
    const rest = flows.slice(RANKED).reduce((sum, [, count]) => sum + count, 0);
    const button = html(
      "button",
      { type: "button", class: "link" },
      `Show ${flows.length - RANKED} more`,
    );
    button.addEventListener("click", () => {
      opened.add(flows);
      drawRanking(id, flows);
      byId(id).tabIndex = -1;
      byId(id).focus();
    });
    items.push(
      html("li", { class: "faint" }, button, html("data", { value: rest }, format("count", rest))),
    );
  }
  byId(id).replaceChildren(...(items.length ? items : [html("li", { class: "faint" }, "None")]));
}

/** @returns {Flow[]} */
function mostVisited() {
  const measure = measureCalled("visitors");
  /** @type {Flow[]} */
  const all = report.places.map((place, i) => [
    i,
    place.passage || !isListed(place) ? 0 : valueAt(place, measure),
  ]);
  return all
    .filter(([, count]) => count > 0)
    .sort((a, b) => b[1] - a[1])
    .slice(0, RANKED);
}

function drawDetail() {
  const { place } = state;
  const about = [place.floor && `Floor ${place.floor}`, place.category, spanOf(state.bucket)];

  byId("chosen").textContent = place.name;
  byId("about").textContent = about.filter(Boolean).join(" · ");
  byId("back").hidden = !report.whole || place === report.whole;
  byId("flows").hidden = place === report.whole;
  byId("busiest").hidden = place !== report.whole;
  byId("tiles").replaceChildren(
    ...TILES.map(measureCalled).map((measure) => {
      const { title, meaning } = report.measures[measure];
      const term = html("dt", { class: "faint", title: meaning }, title);
      return html("div", {}, term, html("dd", {}, figure(place, measure)));
    }),
  );
  drawOccupancy();
  drawLengths();
  if (place === report.whole) drawRanking("most-visited", mostVisited());
  drawRanking("came", place.came);
  drawRanking("went", place.went);
}
