import { extent, toNumber } from "web/data.js";
import { h } from "web/dom.js";
import { heading, show, showIn } from "web/format.js";
import { remember, setting } from "web/fragment.js";

/**
 * @import {Column, Row, Table} from "web/data.js"
 * @typedef {object} TableOptions
 * @property {string} [key] Names its settings in the fragment; by default the table's name.
 * @property {string[]} [hide]
 * @property {string} [lead] The column to show first.
 * @property {string} [bar] The column whose cells get a bar.
 * @property {number} [page] Rows shown at first.
 * @property {Record<string, (row: Row) => Node | string>} [cells] For columns that are more than text.
 */

const SEARCHABLE_FROM = 9;
const MORE_ROWS = 200;
const collator = new Intl.Collator("en", { numeric: true });

/**
 * @param {Row[]} rows
 * @param {string} order A column, after a minus sign for largest first. Empty cells always come last.
 * @param {Set<string>} numeric
 */
function sorted(rows, order, numeric) {
  if (!order) return rows;
  const sign = order.startsWith("-") ? -1 : 1;
  const name = order.replace(/^-/, "");
  /** @type {(cell: unknown) => number} */
  const size = (cell) => (cell === "nan" ? Infinity : toNumber(cell));
  /** @type {(a: any, b: any) => number} */
  const compare = numeric.has(name) ? (a, b) => size(a) - size(b) || 0 : collator.compare;
  return rows.toSorted(({ [name]: a }, { [name]: b }) =>
    a == null || b == null ? Number(a == null) - Number(b == null) : sign * compare(a, b),
  );
}

/**
 * The rows that hold every word, in any column and letter case.
 * @param {Row[]} rows
 * @param {string[]} names
 * @param {string} query
 */
function matching(rows, names, query) {
  const wanted = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (wanted.length === 0) return rows;
  return rows.filter((row) => {
    const text = names
      .map((name) => row[name])
      .join("\n")
      .toLowerCase();
    return wanted.every((word) => text.includes(word));
  });
}

/**
 * A table that sorts, searches and grows on demand. Columns that are empty throughout are left out.
 * @param {Table} table
 * @param {TableOptions} options
 */
export function dataTable(table, { key = table.table, hide = [], lead, bar, page = 25, cells = {} } = {}) {
  const columns = table.columns.filter(
    ({ name }) => !hide.includes(name) && table.rows.some((row) => row[name] != null && row[name] !== ""),
  );
  columns.sort((a, b) => Number(b.name === lead) - Number(a.name === lead));
  const names = columns.map(({ name }) => name);
  const numeric = new Set(names.filter((name) => table.rows.some((row) => typeof row[name] === "number")));
  const longest = bar ? extent(table.rows.map((row) => Math.abs(row[bar])))[1] : 0;
  let order = setting(`${key}.sort`);
  let limit = page;

  /** @type {(row: Row, column: Column) => HTMLElement} */
  const cell = (row, column) => {
    const { name } = column;
    const text = showIn(row[name], column);
    const element = h(
      "td",
      { class: numeric.has(name) ? "number" : text.length > 28 && "long" },
      cells[name]?.(row) ?? text,
    );
    if (name === bar && longest > 0) {
      element.classList.add("bar");
      element.style.setProperty("--share", `${(100 * Math.abs(row[name])) / longest}%`);
    }
    return element;
  };
  /** @param {string} name */
  const sortBy = (name) => {
    const [first, second] = numeric.has(name) ? [`-${name}`, name] : [name, `-${name}`];
    order = order === first ? second : first;
    remember({ [`${key}.sort`]: order });
    fill();
  };
  const heads = columns.map((column) =>
    h(
      "th",
      { class: numeric.has(column.name) && "number", title: column.meaning, scope: "col" },
      h("button", { onclick: () => sortBy(column.name) }, heading(column)),
    ),
  );
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": `Search ${table.table}` });
  search.value = setting(`${key}.q`);
  search.hidden = table.rows.length < SEARCHABLE_FROM && !search.value;
  search.addEventListener("input", () => {
    remember({ [`${key}.q`]: search.value });
    fill();
  });
  const body = h("tbody");
  const count = h("span", { class: "note" });
  const more = h("button", {}, "Show more");
  more.addEventListener("click", () => {
    limit += MORE_ROWS;
    fill();
  });

  function fill() {
    const rows = sorted(matching(table.rows, names, search.value), order, numeric);
    const shown = rows.slice(0, limit);
    body.replaceChildren(
      ...shown.map((row) =>
        h(
          "tr",
          {},
          columns.map((column) => cell(row, column)),
        ),
      ),
    );
    names.forEach((name, index) => {
      heads[index].ariaSort = order === name ? "ascending" : order === `-${name}` ? "descending" : null;
    });
    more.hidden = shown.length === rows.length;
    const isWhole = shown.length === table.row_count && shown.length > 0;
    count.textContent = isWhole
      ? ""
      : rows.length
        ? `${show(shown.length)} of ${show(rows.length)} rows.`
        : "No rows.";
    if (table.rows.length < table.row_count)
      count.append(
        ` The page holds the first ${show(table.rows.length)} of ${show(table.row_count)}; --json has all.`,
      );
  }
  fill();
  return h(
    "div",
    { class: "table", "data-table": key },
    search,
    h("div", { class: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, heads)), body)),
    h("div", { class: "tools" }, more, count),
  );
}
