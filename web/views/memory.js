import { plot } from "web/charts/plot.js";
import { distinct, extent, part, toNumber } from "web/data.js";
import { card, figures, h, note } from "web/dom.js";
import { show } from "web/format.js";
import { choice } from "web/fragment.js";

/** @import {Facts, Row} from "web/data.js" */

/** @param {Facts} manifest */
export async function memoryView(manifest) {
  const [rank, ranks] = choice("rank", "Rank", manifest.memory_ranks, { zoom: null });
  const all = /** @type {Row[]} */ ((await part(`memory-${rank}`)).rows);
  const known = distinct([...all.filter((row) => row.allocated_mb), ...all], "component");
  const [component, components] = choice("component", "Component", known);
  const rows = all.filter((row) => row.component === component);
  /** @param {string} column */
  const points = (column) =>
    rows.map((row) => ({
      x: row.time_ms,
      y: toNumber(row[column]),
      hit: () => ({ text: `${show(row[column])} MB at ${show(row.time_ms)} ms` }),
    }));
  /** @param {string} column */
  const peak = (column) =>
    rows.some((row) => row[column]) ? `${show(extent(rows.map((row) => row[column]))[1])} MB` : "unknown";
  return [
    card(
      "Memory over time",
      h("div", { class: "tools" }, ranks, components),
      figures([
        ["Peak allocated", peak("allocated_mb")],
        ["Peak reserved", peak("reserved_mb")],
      ]),
      plot(
        [
          { name: "Allocated", colour: "blue", style: "area", points: points("allocated_mb") },
          { name: "Reserved", colour: "orange", style: "steps", points: points("reserved_mb") },
        ],
        { key: "zoom", title: "Host time since the first operator (ms)", yTitle: "Memory (MB)", height: 380 },
      ),
      rows[0].samples > 1 &&
        note(`Aggregated: each point is the highest of ${show(rows[0].samples)} samples.`),
    ),
  ];
}
