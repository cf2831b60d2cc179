import { filtered, part } from "web/data.js";
import { card, h, note } from "web/dom.js";
import { choice, link, setting } from "web/fragment.js";
import { dataTable } from "web/table.js";

/** @import {Facts, Row} from "web/data.js" */

/** @param {Facts} manifest */
export async function operatorsView(manifest) {
  const [rank, ranks] = choice("rank", "Rank", manifest.ranks);
  const [by, groupings] = choice("by", "Group by", ["type", "name", "shape"]);
  const whole = (await part(`operators-${rank}`))[by];
  const type = setting("type");
  const table = type ? filtered(whole, (row) => row.type === type) : whole;
  const cells = {
    type: (/** @type {Row} */ row) =>
      by === "type"
        ? link(row.type, { by: "shape", type: row.type, "operators.q": null, "operators.sort": null })
        : row.type,
    shapes: (/** @type {Row} */ row) => row.shapes.replaceAll(";", "; "),
    name: (/** @type {Row} */ row) => link(row.name, { view: "timeline", find: row.name }),
  };
  return [
    card(
      "Operators",
      h(
        "div",
        { class: "tools" },
        ranks,
        groupings,
        type && note(`Only ${type}. `, link("Show all types", { type: null })),
      ),
      dataTable(table, { bar: "total_ms", page: 40, cells }),
      note(
        "A type leads to its shapes, and a name to its runs on the timeline. Counters are means over the runs; a heading's tooltip explains it.",
      ),
    ),
  ];
}
