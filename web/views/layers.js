import { stackedBars, STEP_SHARES } from "web/charts/bars.js";
import { distinct, part } from "web/data.js";
import { card, figures, h, note, verdict } from "web/dom.js";
import { show, words } from "web/format.js";
import { choice } from "web/fragment.js";
import { dataTable } from "web/table.js";

/** @import {Facts, Row} from "web/data.js" */

/** @type {import("web/charts/bars.js").Share[]} */
const LAYER_SHARES = [["Attention", "green"], ["MLP", "blue"], ...STEP_SHARES.slice(1)];

/** @param {number[]} us */
const inMs = (us) => us.map((part) => part / 1e3);

/** @param {import("web/data.js").Table} runs */
function layerCard(runs) {
  const [direction, directions] = choice("pass", "Pass", distinct(runs.rows, "direction"));
  const [batch, batches] = choice("batch", "Micro-batch", distinct(runs.rows, "micro_batch"));
  const bars = runs.rows
    .filter((run) => run.direction === direction && run.micro_batch === batch)
    .sort((a, b) => a.layer - b.layer)
    .map((run) => ({
      label: `Layer ${run.layer}`,
      ms: inMs([run.attention_us, run.mlp_us, run.exposed_us, run.idle_us]),
    }));
  return card(
    "Cost per layer",
    h("div", { class: "tools" }, directions, batches),
    stackedBars(LAYER_SHARES, bars),
    dataTable(runs, { hide: ["step", "first_row", "last_row"], page: 10 }),
  );
}

export async function layersView() {
  const layers = await part("layers");
  const all = /** @type {Facts[]} */ (layers.ranks);
  const [number, ranks] = choice("rank", "Rank", distinct(all, "rank"));
  const rank = all.find((one) => one.rank === number) ?? all[0];
  const sizes = Object.entries(layers.model ?? {}).filter(([, size]) => size != null);
  const parts = rank.part_totals.rows.map((/** @type {Row} */ row) => ({
    label: words(row.part),
    ms: inMs([row.compute_us, row.exposed_us, row.idle_us]),
  }));
  return [
    verdict(layers.conclusion),
    ...layers.notes.map((/** @type {string} */ text) => note(text)),
    sizes.length > 0 &&
      card("The model", figures(sizes.map(([name, size]) => [name.replaceAll("_", " "), show(size)]))),
    card(
      "Cost per part of a typical step",
      h("div", { class: "tools" }, ranks),
      stackedBars(STEP_SHARES, parts),
      dataTable(rank.part_totals, { key: "parts" }),
    ),
    rank.layer_runs.rows.length > 0 && layerCard(rank.layer_runs),
    all.length > 1 && card("Stages", dataTable(layers.stages)),
  ];
}
