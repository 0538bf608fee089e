// The controls: floor tabs, the measure, the two sliders, and choosing a place.
/* global report, state, byId, html, format, dayOf, clockOf, spanOf, drawFloor, paintMap,
   revealPlace, revealPoint, watchMap, drawDetail, drawTable, shortenTable, watchTable */

const timeSlider = /** @type {HTMLInputElement} */ (byId("time"));
const stepSlider = /** @type {HTMLInputElement} */ (byId("step"));

function drawAll() {
  paintMap();
  if (report.lack) return;
  timeSlider.value = String(state.bucket + 1);
  timeSlider.setAttribute("aria-valuetext", spanOf(state.bucket));
  byId("when").textContent = spanOf(state.bucket);

  // The lists are made anew, so the focus moves to the same place's new button.
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const list = focused.closest("tbody, ol");
  drawDetail();
  drawTable();
  if (list && !focused.isConnected) {
    const same = list.querySelector(`[data-choose="${focused.dataset.choose}"]`);
    /** @type {HTMLElement?} */ (same ?? list.querySelector("button"))?.focus({
      preventScroll: true,
    });
  }
}

/** @param {number} floor */
function setFloor(floor) {
  state.floor = floor;
  byId("floors")
    .querySelectorAll("button")
    .forEach((tab, i) => {
      tab.setAttribute("aria-selected", String(i === floor));
      tab.tabIndex = i === floor ? 0 : -1;
    });
  drawFloor();
}

/** @param {Place} place */
function choosePlace(place) {
  const holds = (/** @type {Floor} */ floor) =>
    floor.shapes.some((shape) => report.places[shape.place] === place);

  state.place = place;
  if (!holds(report.floors[state.floor]) && report.floors.some(holds)) {
    setFloor(report.floors.findIndex(holds));
  }
  drawAll();
}

function watchFloors() {
  const tabs = report.floors.map((floor, i) => {
    const tab = html(
      "button",
      { type: "button", role: "tab", "aria-controls": "frame" },
      floor.name || "Plan",
    );
    tab.addEventListener("click", () => {
      setFloor(i);
      drawAll();
    });
    return tab;
  });
  byId("floors").replaceChildren(...tabs);
  byId("floors").addEventListener("keydown", (event) => {
    const next = { ArrowLeft: state.floor - 1, ArrowRight: state.floor + 1, Home: 0, End: -1 }[
      event.key
    ];
    if (next === undefined) return;
    event.preventDefault();
    tabs.at(next % tabs.length)?.focus();
    tabs.at(next % tabs.length)?.click();
  });
}

/**
 * Calls `moved` as the slider moves, and makes the button run it to its end.
 * @param {HTMLInputElement} slider
 * @param {HTMLElement} button
 * @param {{last: number, stride: number, interval: number}} pace
 * @param {(position: number) => void} moved
 */
function watchSlider(slider, button, { last, stride, interval }, moved) {
  let timer = 0;
  const label = button.textContent;
  const stop = () => {
    clearInterval(timer);
    button.textContent = label;
  };
  slider.max = String(last);
  slider.addEventListener("input", () => {
    stop();
    moved(slider.valueAsNumber);
  });
  button.addEventListener("click", () => {
    if (button.textContent !== label) return stop();
    button.textContent = "Pause";
    if (slider.valueAsNumber === last) moved(0);
    timer = setInterval(() => {
      moved(Math.min(last, slider.valueAsNumber + stride));
      if (slider.valueAsNumber === last) stop();
    }, interval);
  });
}

/** @param {Replay} replay */
function watchReplay({ object, steps, stays }) {
  /** @param {number} step */
  const moveTo = (step) => {
    const [time, own, x, y] = steps[step];
    const now = Date.parse(time);
    const stay = stays.find(([, begin, end]) => Date.parse(begin) <= now && now < Date.parse(end));
    const where = stay ? ` · ${report.places[stay[0]].name}` : "";
    // Positioning often puts a fix or two on the wrong floor, and the map should not flicker.
    const around = steps.slice(Math.max(0, step - 2), step + 3).map((each) => each[1]);
    const floor = around.find((one) => around.filter((other) => other === one).length > 2) ?? own;

    state.step = step;
    stepSlider.value = String(step);
    byId("step-when").textContent =
      `${dayOf(time).slice(0, 3).join(" ")}, ${clockOf(time)}${where}`;
    stepSlider.setAttribute("aria-valuetext", byId("step-when").textContent ?? "");
    if (floor >= 0 && floor !== state.floor) {
      setFloor(floor);
      drawAll();
    } else paintMap();
    if (own === state.floor) revealPoint(x, y);
  };
  const pace = { last: steps.length - 1, stride: Math.ceil(steps.length / 600), interval: 60 };

  byId("replay").hidden = false;
  byId("replay-title").textContent = `Path of ${object}`;
  watchSlider(stepSlider, byId("replay-play"), pace, moveTo);
  stays.forEach(([place, begin, end], i) => {
    const length = format("seconds", (Date.parse(end) - Date.parse(begin)) / 1000);
    const button = html(
      "button",
      { type: "button" },
      `${i + 1}. ${report.places[place].name}, ${length}`,
    );
    button.addEventListener("click", () => {
      const middle = (Date.parse(begin) + Date.parse(end)) / 2;
      moveTo(
        Math.max(
          0,
          steps.findLastIndex(([time]) => Date.parse(time) <= middle),
        ),
      );
    });
    byId("stays").append(html("li", {}, button));
  });
  moveTo(state.step);
}

function watchChoices() {
  const measures = /** @type {HTMLSelectElement} */ (byId("measure"));
  measures.append(
    ...report.measures.map(({ name, title }) => html("option", { value: name }, title)),
  );
  measures.selectedIndex = state.measure;
  measures.addEventListener("change", () => {
    state.measure = measures.selectedIndex;
    paintMap();
  });
  watchSlider(
    timeSlider,
    byId("play"),
    { last: report.buckets.length, stride: 1, interval: 300 },
    (at) => {
      state.bucket = at - 1;
      shortenTable();
      drawAll();
    },
  );
  const allFloors = /** @type {HTMLInputElement} */ (byId("all-floors"));
  allFloors.checked = state.allFloors;
  byId("scope").hidden = report.floors.length < 2;
  allFloors.addEventListener("change", () => {
    state.allFloors = allFloors.checked;
    drawAll();
  });
  byId("back").addEventListener("click", () => {
    choosePlace(report.whole ?? state.place);
    byId("chosen").focus();
  });
  document.addEventListener("click", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const { choose, bucket } = target.dataset;
    if (bucket) {
      state.bucket = state.bucket === Number(bucket) ? -1 : Number(bucket);
      drawAll();
    } else if (choose) {
      choosePlace(report.places[Number(choose)]);
      if (target.tagName !== "BUTTON") return;
      revealPlace(state.place);
      byId("chosen").focus();
    }
  });
  addEventListener("resize", drawDetail);
}

function start() {
  // The floor with the most visited places is the one to open on.
  const busy = report.floors.map(
    ({ shapes }) => shapes.filter((shape) => report.places[shape.place]?.came.length).length,
  );

  const tenants = [
    ...new Set(report.places.filter((place) => place.wanted).map(({ name }) => name)),
  ];
  const few = !report.whole && tenants.length <= 3 && tenants.length < report.places.length;
  const heading = few ? `${tenants.join(", ")} at ${report.site}` : report.site;

  document.title = `${heading}: visitor report`;
  document.body.classList.toggle("empty", report.lack !== "");
  byId("site").textContent = heading;
  byId("period").textContent = report.period;
  byId("lack").textContent = report.lack;
  byId("lack").hidden = !report.lack;
  byId("notes").textContent = report.notes.join(" ");
  watchFloors();
  setFloor(busy.indexOf(Math.max(...busy)));
  watchMap();
  if (report.lack) return drawAll();
  watchChoices();
  watchTable();
  choosePlace(state.place);
  if (report.replay) watchReplay(report.replay);
}

start();
