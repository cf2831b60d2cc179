import { stackedBars, STEP_SHARES } from "web/charts/bars.js";
import { hasPart, part } from "web/data.js";
import { card, figures, h, note, verdict } from "web/dom.js";
import { show, time, words } from "web/format.js";
import { link } from "web/fragment.js";
import { dataTable } from "web/table.js";

/** @import {Facts, Row} from "web/data.js" */

/**
 * The view that bears a finding out.
 * @param {string} kind
 */
function evidenceView(kind) {
  if (hasPart("cluster") && /slow_|straggler|bubble|pipeline|stage|bandwidth|communication/.test(kind))
    return "ranks";
  return /host|idle|gap|sync|loader|garbage|communication|bubble|compil/.test(kind)
    ? "timeline"
    : "operators";
}

/**
 * @param {Row} finding
 * @param {Facts} manifest
 */
function findingItem({ kind, saving_ms, saving_percent, rank, evidence, remedy }, manifest) {
  const view = evidenceView(kind);
  const isLinked = view === "ranks" || manifest.ranks;
  return h(
    "li",
    {},
    h(
      "h3",
      {},
      words(kind),
      h("span", { class: "saving" }, `up to ${time(saving_ms)} · ${show(saving_percent)} %`),
    ),
    h("p", {}, rank != null && hasPart("cluster") && `Worst on rank ${rank}. `, evidence),
    h("p", { class: "remedy" }, remedy, " ", isLinked && link(`See the ${view}`, { view, rank })),
  );
}

/**
 * @param {Facts} advice
 * @param {Facts} manifest
 */
function adviceSections(advice, manifest) {
  const findings = /** @type {Row[]} */ (advice.findings.rows);
  const split = [advice.computing_ms, advice.exposed_communication_ms, advice.free_ms];
  /** @param {number} ms */
  const withShare = (ms) => `${time(ms)} · ${((100 * ms) / (advice.step_ms || 1)).toFixed(0)} %`;
  return [
    card(
      "The step",
      figures([
        ["Step", time(advice.step_ms)],
        ["Computing", withShare(split[0])],
        ["Exposed communication", withShare(split[1])],
        ["Free", withShare(split[2])],
        ["Could be saved", withShare(advice.saving_ms)],
      ]),
      stackedBars(STEP_SHARES, [{ label: "Mean step", ms: split }]),
    ),
    (findings.length > 0 || advice.minor_findings.rows.length > 0) &&
      card(
        "What to fix first",
        h(
          "ol",
          { class: "findings" },
          findings.map((finding) => findingItem(finding, manifest)),
        ),
        advice.minor_findings.rows.length > 0 &&
          h("details", {}, h("summary", {}, "Too small to act on"), dataTable(advice.minor_findings)),
        advice.notes.map((/** @type {string} */ text) => note(text)),
      ),
  ];
}

/** @param {Facts} manifest */
export async function overviewView(manifest) {
  const summary = await part("summary");
  const advice = hasPart("advise") ? await part("advise") : null;
  /** @param {Row} row */
  const operator = ({ operator }) =>
    link(operator, { view: "operators", by: "name", "operators.q": operator });
  return [
    verdict((advice ?? summary).conclusion, advice?.findings.rows.length ? "bad" : "plain"),
    advice && note(summary.conclusion),
    ...summary.notes.map((/** @type {string} */ text) => note(text)),
    ...(advice ? adviceSections(advice, manifest) : []),
    summary.ops > 0 &&
      card(
        "Top operators, over all ranks",
        dataTable(summary.top_ops, { lead: "operator", bar: "total_ms", page: 10, cells: { operator } }),
      ),
    summary.ops > 0 && card("Each device, over the whole profile", dataTable(summary.devices, { page: 8 })),
  ];
}
