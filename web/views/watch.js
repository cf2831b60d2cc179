import { filtered, part } from "web/data.js";
import { card, h, note, verdict } from "web/dom.js";
import { link, setting } from "web/fragment.js";
import { dataTable } from "web/table.js";

/** @import {Row} from "web/data.js" */

const HIDDEN = ["name", "io", "slot", "graph", "condition", "parameter", "exact", "error_code", "threshold"];

export async function watchView() {
  const watch = await part("watch");
  const rule = setting("rule");
  const hits = rule ? filtered(watch.hits, (hit) => hit.rule === rule) : watch.hits;
  const tensor = (/** @type {Row} */ row) => link(row.tensor, { view: "trends", tensor: row.tensor });
  return [
    verdict(watch.conclusion, watch.hits.rows.length > 0 ? "bad" : "good"),
    card(
      "Rules",
      dataTable(watch.rules, {
        hide: ["condition"],
        cells: { rule: (row) => (row.hits > 0 ? link(row.rule, { rule: row.rule }) : row.rule) },
      }),
    ),
    watch.hits.rows.length > 0 &&
      card(
        "Hits",
        rule && note(`Only ${rule}. `, link("Show all", { rule: null })),
        dataTable(hits, { hide: HIDDEN, cells: { tensor } }),
      ),
    watch.unchecked.rows.length > 0 &&
      card(
        "Not checked",
        h(
          "details",
          {},
          h("summary", {}, "Tensors that a rule could not judge"),
          dataTable(watch.unchecked, { hide: HIDDEN }),
        ),
      ),
  ];
}
