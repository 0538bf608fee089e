// The chosen place: its figures, its two charts, and where its visitors came from and went.
/* global report, state, byId, html, svg, valueAt, format, figure, dayOf, clockOf, spanOf,
   roundDown, linkTo, measureCalled */
/* exported drawDetail */

const TILES = ["visitors", "visits", "median_visit_s", "dwell_s", "peak", "occupancy"];
const CHART = { top: 14, bottom: 104, text: 119 };

function chartWidth() {
  return Math.max(200, byId("occupancy").clientWidth);
}

/**
 * The buckets to name on the time axis, which are those that begin a year, a month, a day or an
 * hour: the longest of these that occurs twice.
 * @returns {{bucket: number, text: string}[]}
 */
function timeTicks() {
  const begins = report.buckets.map(([begin]) => begin);
  /** @type {[prefix: number, name: (time: string) => string][]} */
  const units = [
    [4, (time) => dayOf(time)[3]],
    [7, (time) => dayOf(time).slice(2).join(" ")],
    [
      10,
      (time) =>
        dayOf(time)
          .slice(begins.length > 200 ? 1 : 0, begins.length > 200 ? 3 : 2)
          .join(" "),
    ],
    [13, clockOf],
  ];
  for (const [prefix, name] of units) {
    const starts = [...begins.keys()].filter(
      (i) => i > 0 && begins[i].slice(0, prefix) !== begins[i - 1].slice(0, prefix),
    );
    if (starts.length >= 2) return starts.map((bucket) => ({ bucket, text: name(begins[bucket]) }));
  }
  return begins.map((begin, bucket) => ({ bucket, text: clockOf(begin) }));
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
  let free = 0;
  for (const { bucket, text } of timeTicks()) {
    const x = left + bucket * width;
    if (x < free || x + text.length * 6.5 > chartWidth()) continue;
    free = x + text.length * 6.5 + 6;
    parts.append(
      svg("line", { x1: x, x2: x, y1: CHART.top, y2: CHART.text }),
      svg("text", { x: x + 3, y: CHART.text }, text),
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
  chart.replaceChildren(parts);
}

function drawLengths() {
  const chart = byId("lengths");
  const bounds = report.lengthBounds;
  const counts = [...bounds, 0].map((_, i) => state.place.lengths[i] ?? 0);
  const most = Math.max(1, ...counts);
  const width = chartWidth() / counts.length;
  const middle = { "text-anchor": "middle" };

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

/**
 * @param {string} id
 * @param {Flow[]} flows
 */
function drawRanking(id, flows) {
  const items = flows.map(([index, count]) => {
    const place = report.places[index];
    const number = html("data", { value: count }, format("count", count));
    if (!place) return html("li", { class: "faint" }, "Elsewhere", number);
    const elsewhere = place.floor && place.floor !== state.place.floor;
    const remark = place === state.place ? " (again)" : elsewhere ? ` (${place.floor})` : "";
    const text = place.name + remark;
    const name = place.wanted
      ? linkTo(place, text)
      : html("span", { class: "words", title: text }, text);
    return html("li", { style: `--share: ${(100 * count) / flows[0][1]}%` }, name, number);
  });
  byId(id).replaceChildren(...(items.length ? items : [html("li", { class: "faint" }, "None")]));
}

/** @returns {Flow[]} */
function mostVisited() {
  const measure = measureCalled("visitors");
  /** @type {Flow[]} */
  const all = report.places.map((place, i) => [i, place.walkway ? 0 : valueAt(place, measure)]);
  return all
    .filter(([, count]) => count > 0)
    .sort((a, b) => b[1] - a[1])
    .slice(0, 8);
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
