import { histogramChart } from "web/charts/histograms.js";
import { plot } from "web/charts/plot.js";
import { filtered, part, toNumber } from "web/data.js";
import { card, note } from "web/dom.js";
import { place, show } from "web/format.js";
import { link, setting } from "web/fragment.js";
import { dataTable } from "web/table.js";

/**
 * @import {Row, Table} from "web/data.js"
 * @import {Series} from "web/charts/plot.js"
 */

const STATISTICS = [
  ["max", "orange"],
  ["mean", "green"],
  ["min", "blue"],
];

/** @param {Table} samples Of one tensor. */
function tensorCard(samples) {
  /** @type {Series[]} */
  const series = STATISTICS.map(([name, colour]) => ({
    name,
    colour,
    style: "line",
    points: samples.rows.map((row) => ({
      x: row.step ?? 0,
      y: toNumber(row[name]),
      hit: () => ({ text: `${name} ${show(row[name])}${place(row)}` }),
    })),
  }));
  const histograms = samples.rows
    .filter((row) => row.histogram)
    .map(({ step, min, max, histogram }) => ({ step, min, max, counts: histogram.split(" ").map(Number) }));
  return card(
    samples.rows[0].tensor,
    samples.rows.length > 1 &&
      plot(series, { key: "zoom", title: "Step", yTitle: "Value of an element", isWhole: true, height: 180 }),
    histograms.length > 0
      ? histogramChart(histograms)
      : note("There is no histogram: the dump has no finite elements of it, or only statistics."),
    dataTable(samples, { hide: ["tensor", "histogram"], page: 8 }),
  );
}

export async function trendsView() {
  const { samples, tensors, stride, rank } = await part("trends");
  const latest = [...new Map(samples.rows.map((/** @type {Row} */ row) => [row.tensor, row])).values()];
  const query = setting("tensors.q");
  const name = setting("tensor") || (latest.find((row) => row.tensor.includes(query)) ?? latest[0])?.tensor;
  const chosen = filtered(samples, (row) => row.tensor === name);
  const tensor = (/** @type {Row} */ row) =>
    link(row.tensor, { tensor: row.tensor, zoom: null, values: null });
  return [
    chosen.rows.length > 0
      ? tensorCard(chosen)
      : note("That tensor is not on this page; 'npuscope tensor --trend' shows any."),
    card(
      `Tensors${place({ rank })}, in their last step`,
      latest.length < tensors &&
        note(
          `${show(latest.length)} of ${show(tensors)} tensors: the origin's, the watchpoints' hits, parameters, then outputs.`,
        ),
      stride > 1 && note(`One in ${stride} dumped steps is shown.`),
      dataTable(
        { ...samples, rows: latest, row_count: latest.length },
        { key: "tensors", hide: ["histogram"], page: 15, cells: { tensor } },
      ),
    ),
  ];
}
