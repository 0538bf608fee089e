// The table of cells, which can be sorted and searched.
/* global report, state, byId, html, valueAt, figure, spanOf, linkTo, isListed */
/* exported drawTable, shortenTable, watchTable */

const FIRST_ROWS = 20;
/** More rows than this take too long to draw at every step of the slider. */
const QUICK_ROWS = 100;

/** @type {{title: string, field: "name" | "floor" | "category"}[]} */
const allWords = [
  { title: "Name", field: "name" },
  { title: "Floor", field: "floor" },
  { title: "Category", field: "category" },
];
const words = allWords.filter(({ field }) => report.places.some((place) => place[field]));

/** The measures, from the one that the report opens with. They follow the words. */
const columns = report.measures.map((_, i) => (report.measure + i) % report.measures.length);
const table = { column: words.length, descending: true, limit: FIRST_ROWS };
const collator = new Intl.Collator(undefined, { numeric: true });
const search = /** @type {HTMLInputElement} */ (byId("search"));

/**
 * Text without its letter case, accents and apostrophes.
 * @param {string} text
 */
function plain(text) {
  return text
    .normalize("NFKD")
    .replace(/[\p{M}'‘’ʼ`]/gu, "")
    .toLowerCase();
}

/** @type {(a: Place, b: Place) => number} */
function comparePlaces(a, b) {
  const measure = columns[table.column - words.length];
  const field = words[table.column]?.field;
  const order = field
    ? collator.compare(a[field], b[field])
    : (valueAt(a, measure) || 0) - (valueAt(b, measure) || 0);
  // Passages would head every ranking, so they follow the rest.
  return Number(a.passage) - Number(b.passage) || (table.descending ? -order : order);
}

/** @param {Place} place */
function tableRow(place) {
  return html(
    "tr",
    { "data-cell": place.id, class: place === state.place ? "chosen" : "" },
    html("th", { scope: "row", class: "words" }, linkTo(place, place.name)),
    ...words.slice(1).map(({ field }) => html("td", { class: "words" }, place[field])),
    ...columns.map((measure) => html("td", {}, figure(place, measure))),
  );
}

function drawTable() {
  const terms = plain(search.value).split(/\s+/).filter(Boolean);
  const found = report.places.filter((place) => {
    const text = terms.length ? plain(words.map(({ field }) => place[field]).join(" ")) : "";
    const named = place.id === search.value.trim() || terms.every((term) => text.includes(term));
    return place.wanted && named && (terms.length > 0 || isListed(place));
  });
  const shown = found.sort(comparePlaces).slice(0, table.limit);
  const rows = document.createDocumentFragment();

  for (const place of shown) rows.append(tableRow(place));
  byId("rows").replaceChildren(rows);
  [...byId("headings").children].forEach((heading, column) => {
    const order = table.descending ? "descending" : "ascending";
    heading.setAttribute("aria-sort", column === table.column ? order : "none");
  });
  const floor =
    state.allFloors || report.floors.length < 2 ? "" : `Floor ${report.floors[state.floor].name}`;
  const scope = terms.length ? `Matching “${search.value.trim()}” on any floor` : floor;
  byId("cells-when").textContent = [scope, spanOf(state.bucket)].filter(Boolean).join(" · ");
  byId("count").textContent = found.length
    ? `${shown.length} of ${found.length}`
    : "No cell matches.";
  byId("more").hidden = shown.length === found.length;
}

function shortenTable() {
  table.limit = Math.min(table.limit, QUICK_ROWS);
}

function watchTable() {
  const headings = [...words, ...columns.map((i) => report.measures[i])].map((what, column) => {
    const title = "meaning" in what ? `${what.name}: ${what.meaning}` : what.title;
    const button = html("button", { type: "button", class: "link", title }, what.title);
    button.addEventListener("click", () => {
      table.descending = column === table.column ? !table.descending : column >= words.length;
      table.column = column;
      drawTable();
    });
    return html("th", { scope: "col", class: column < words.length ? "words" : "" }, button);
  });
  byId("headings").replaceChildren(...headings);
  search.addEventListener("input", drawTable);
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter") byId("rows").querySelector("button")?.click();
  });
  byId("more").addEventListener("click", () => {
    const next = table.limit;
    table.limit *= 5;
    drawTable();
    byId("rows").children[next].querySelector("button")?.focus();
  });

  let limit = 0;
  addEventListener("beforeprint", () => {
    [limit, table.limit] = [table.limit, Infinity];
    drawTable();
  });
  addEventListener("afterprint", () => {
    table.limit = limit;
    drawTable();
  });
}
