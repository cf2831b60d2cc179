import { card, h, note } from "web/dom.js";
import { dataTable } from "web/table.js";

/** @param {import("web/data.js").Facts} manifest */
export async function aboutView({ losses, notes }) {
  return [
    card("Losses", losses.rows.length > 0 ? dataTable(losses) : h("p", {}, "All of the input was read.")),
    card(
      "Aggregated or left out",
      notes.map((/** @type {string} */ text) => h("p", {}, text)),
      note("A chart or table that is aggregated or cut says so beside it."),
    ),
    card(
      "Keys",
      h(
        "p",
        {},
        "1 to 9 choose a view, / goes to the search, and T changes the theme. In a chart, W and S zoom, A and D pan, and Escape resets.",
      ),
    ),
  ];
}
