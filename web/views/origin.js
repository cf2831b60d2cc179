import { plot } from "web/charts/plot.js";
import { part, toNumber } from "web/data.js";
import { card, figures, h, note, verdict } from "web/dom.js";
import { show, words } from "web/format.js";
import { go, link } from "web/fragment.js";
import { dataTable } from "web/table.js";

/** @import {Facts, Row, Table} from "web/data.js" */

/** @param {Facts} origin */
function originCard(origin) {
  return card(
    "The origin",
    h("p", {}, `${origin.explanation} Evidence: ${origin.symptom}.`),
    origin.hints.map((/** @type {string} */ hint) => h("p", { class: "remedy" }, hint)),
    origin.line != null &&
      h("pre", { class: "source" }, h("span", {}, `${origin.file}:${origin.line}\n`), origin.code),
    dataTable(origin.evidence),
    h(
      "p",
      {},
      origin.module && `In ${origin.module}. `,
      link("See its neighbours and its module", { view: "entries", entry: origin.position }),
    ),
    origin.stack.length > 0 &&
      h("details", {}, h("summary", {}, "Stack"), h("pre", {}, origin.stack.join("\n"))),
  );
}

/** @param {Row[]} trace */
function traceCard(trace) {
  /** @param {Row} row */
  const point = ({ position, name, error, allowed }) => ({
    x: position,
    y: error === "nan" ? Infinity : toNumber(error),
    hit: () => ({
      text: `${name}\nError ${show(error)}, explained ${show(allowed)}`,
      open: () => go({ view: "entries", entry: position }),
    }),
  });
  return card(
    "Error along the step",
    plot(
      [
        {
          name: "Expected: rounding and the inputs' errors",
          colour: "grey",
          style: "area",
          points: trace.map((row) => ({ x: row.position, y: toNumber(row.allowed) })),
        },
        { name: "Error of an entry", colour: "blue", style: "dots", points: trace.map(point) },
        {
          name: "Not explained (boxed)",
          colour: "red",
          style: "marks",
          points: trace.filter((row) => row.suspect).map(point),
        },
      ],
      {
        key: "zoom",
        title: "Entry, in execution order",
        yTitle: "Error over the output's scale (log)",
        isLog: true,
        isWhole: true,
      },
    ),
    note(
      "A point leads to its entry. Of a step with over 4,000 entries, each point is the worst of a stretch.",
    ),
  );
}

/**
 * @param {string} title
 * @param {Table | undefined} table
 */
const tableCard = (title, table) =>
  table && table.rows.length > 0 && card(title, dataTable(table, { page: 10 }));

export async function compareView() {
  const compared = await part("compare");
  const counts = Object.entries(compared.rows).map(
    ([result, count]) => /** @type {[string, string]} */ ([words(result), show(count)]),
  );
  return [
    verdict(compared.conclusion, compared.origin ? "bad" : "good"),
    compared.origin && originCard(compared.origin),
    compared.trace && traceCard(compared.trace.rows),
    tableCard("Further suspects", compared.suspects),
    card(
      `Values, compared by their ${compared.compared_by}`,
      figures(counts),
      compared.first_dtype_difference &&
        note(`The dtypes first differ at ${compared.first_dtype_difference}.`),
      compared.first_bit_difference &&
        note(`The checksums first differ at ${compared.first_bit_difference}.`),
    ),
    !compared.origin && tableCard("Closest to the limit", compared.closest),
    tableCard("Calls that only one run made", compared.unmatched),
  ];
}

export async function overflowView() {
  const overflow = await part("overflow");
  return [
    verdict(overflow.conclusion, overflow.origin ? "bad" : "good"),
    overflow.origin && originCard(overflow.origin),
    tableCard("Further suspects", overflow.suspects),
    tableCard("Each step and rank", overflow.dumps),
  ];
}
