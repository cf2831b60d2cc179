import { heatmap } from "web/charts/heatmap.js";
import { distinct, hasPart, part } from "web/data.js";
import { card, h, note, verdict } from "web/dom.js";
import { show, time, words } from "web/format.js";
import { choice } from "web/fragment.js";
import { dataTable } from "web/table.js";
import { scheduleCard } from "web/views/schedule.js";

/** @import {Row, Table} from "web/data.js" */

const NAMED_IN_VERDICT = 4;

/** @param {Table} times */
function timesCard(times) {
  const [metric, metrics] = choice("time", "Show", ["computing", "exposed", "free", "overlapped", "step"]);
  const squares = times.rows.map((row) => ({
    x: row.rank,
    y: row.step ?? 0,
    value: row[`${metric}_ms`],
    text: () => `Rank ${row.rank}, step ${row.step ?? 0}\n${words(metric)}: ${time(row[`${metric}_ms`])}`,
  }));
  return card(
    "Time by rank and step",
    h("div", { class: "tools" }, metrics),
    heatmap(
      squares.sort((a, b) => a.value - b.value),
      { x: "Rank", y: "Step", value: `${words(metric)} (ms)` },
    ),
    dataTable(times, { page: 8 }),
  );
}

/** @param {Table} links */
function linksCard(links) {
  const measured = links.rows
    .filter((row) => row.bandwidth_gb_s != null)
    .sort((a, b) => b.moved_mb - a.moved_mb);
  const [transport, transports] = choice("transport", "Transport", distinct(measured, "transport"));
  const squares = measured
    .filter((row) => row.transport === transport)
    .sort((a, b) => b.bandwidth_gb_s - a.bandwidth_gb_s)
    .map((row) => ({
      x: row.target,
      y: row.source,
      value: row.bandwidth_gb_s,
      text: () =>
        `${row.source} to ${row.target}\n${show(row.bandwidth_gb_s)} GB/s, ${show(row.moved_mb)} MB`,
    }));
  return card(
    "Links",
    h("div", { class: "tools" }, transports),
    squares.length > 0 &&
      heatmap(squares, { x: "Receiving rank", y: "Sending rank", value: `${transport} bandwidth (GB/s)` }),
    note("Aggregated over all steps and groups."),
    dataTable(links, { page: 8 }),
  );
}

export async function ranksView() {
  const cluster = await part("cluster");
  const schedules = hasPart("schedules") ? await part("schedules") : [];
  /** @type {(title: string, table: Table) => HTMLElement | false} */
  const tableCard = (title, table) => table.rows.length > 0 && card(title, dataTable(table, { page: 10 }));
  const slow = [
    ...cluster.slow_ranks.rows.map((/** @type {Row} */ { rank }) => `rank ${rank}`),
    ...cluster.slow_links.rows.map(
      (/** @type {Row} */ { source, target }) => `the link from ${source} to ${target ?? "its peers"}`,
    ),
  ].slice(0, NAMED_IN_VERDICT);
  return [
    verdict(
      `${cluster.conclusion}${slow.length > 0 ? `. Slow: ${slow.join(", ")}` : ""}`,
      slow.length > 0 ? "bad" : "plain",
    ),
    ...cluster.notes.map((/** @type {string} */ text) => note(text)),
    tableCard("Slow ranks", cluster.slow_ranks),
    tableCard("Slow links", cluster.slow_links),
    cluster.step_times.rows.length > 0 && timesCard(cluster.step_times),
    schedules.length > 0 && scheduleCard(schedules),
    cluster.link_matrix.rows.length > 0 && linksCard(cluster.link_matrix),
    tableCard("Communication by role", cluster.roles),
  ];
}
