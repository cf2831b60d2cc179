import { stackedBars } from "web/charts/bars.js";
import { part } from "web/data.js";
import { card, figures, h, verdict } from "web/dom.js";
import { show, time } from "web/format.js";
import { link, setting } from "web/fragment.js";
import { dataTable } from "web/table.js";

/** @import {Facts, Row} from "web/data.js" */

const BARS_SHOWN = 10;
const COLUMNS = [
  "choice",
  "step_ms",
  "peak_mb",
  "tp",
  "cp",
  "pp",
  "dp",
  "ep",
  "virtual_stages",
  "micro_batch_size",
  "recomputed_layers",
  "layers_per_stage",
];
/** @type {Record<string, string>} */
const UNITS = { step_ms: "ms", peak_mb: "MB" };
/** @type {[label: string, colour: string, parts: string[]][]} */
const SHARES = [
  ["Computing", "blue", ["compute_ms"]],
  ["Recomputing", "sky", ["recompute_ms"]],
  ["Communication", "orange", ["tp_ms", "cp_ms", "ep_ms", "pp_ms", "dp_ms"]],
  ["Optimizer", "green", ["optimizer_ms"]],
  ["Bubble", "pink", ["bubble_ms"]],
  ["Host", "grey", ["host_ms"]],
];

export async function planView() {
  const plan = await part("plan");
  /** @type {Row[]} */
  const rows = plan.candidates.map((/** @type {Facts} */ layout, /** @type {number} */ index) => ({
    ...layout,
    choice: index + 1,
  }));
  if (rows.length === 0) return [verdict(plan.conclusion, "bad"), plan.reason && h("p", {}, plan.reason)];
  const chosen = rows[Number(setting("choice")) - 1] ?? rows[0];
  const bars = rows.slice(0, BARS_SHOWN).map((row) => ({
    label: link(`${row.choice}. TP ${row.tp}, PP ${row.pp}, DP ${row.dp}`, { choice: row.choice }),
    ms: SHARES.map(([, , parts]) => parts.reduce((sum, name) => sum + row.breakdown[name], 0)),
  }));
  const columns = COLUMNS.map((name) => ({ name, meaning: "", unit: UNITS[name] ?? "" }));
  const cells = { choice: (/** @type {Row} */ row) => link(String(row.choice), { choice: row.choice }) };
  return [
    verdict(plan.conclusion),
    card(
      `Choice ${chosen.choice}`,
      figures([
        ["Predicted step", time(chosen.step_ms)],
        ["Predicted peak", `${show(Math.round(chosen.peak_mb))} MB`],
        ["Times are", chosen.inputs.times],
        ["The profiled layout, measured", time(plan.profiled.measured_ms)],
        ["The same, predicted", time(plan.profiled.predicted_ms)],
      ]),
      h("pre", {}, chosen.flags),
    ),
    card(
      "The layouts that fit, fastest first",
      stackedBars(
        SHARES.map(([label, colour]) => [label, colour]),
        bars,
      ),
      dataTable({ table: "candidates", meaning: "", row_count: rows.length, columns, rows }, { cells }),
    ),
  ];
}
