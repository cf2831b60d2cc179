import { laneChart } from "web/charts/lanes.js";
import { distinct, extent } from "web/data.js";
import { card, h, legend, note } from "web/dom.js";
import { time } from "web/format.js";
import { choice } from "web/fragment.js";

/** @import {Facts, Row} from "web/data.js" */

/** @type {Record<string, string>} */
const PART_COLOURS = {
  forward: "sky",
  backward: "blue",
  pipeline: "orange",
  gradient_sync: "pink",
  optimizer: "green",
};

/**
 * @param {Row[]} parts
 * @param {number} shiftUs Added to their times.
 * @param {string} [colour] For all, rather than one for each kind.
 * @returns {import("web/charts/lanes.js").Slice[]}
 */
export const partSlices = (parts, shiftUs, colour) =>
  parts.map(({ step, part, label, start_us, duration_us }) => ({
    start: (start_us + shiftUs) / 1e3,
    end: (start_us + shiftUs + duration_us) / 1e3,
    name: label,
    colour: colour ?? PART_COLOURS[part] ?? "grey",
    detail: () => `${part} in step ${step}: ${time(duration_us / 1e3)}`,
  }));

/**
 * One step of all the ranks that are shown in detail, on a common clock.
 * @param {Facts[]} schedules
 */
export function scheduleCard(schedules) {
  const known = distinct(
    schedules.flatMap((rank) => rank.parts.rows),
    "step",
  );
  const [step, steps] = choice("step", "Step", known, { schedule: null });
  /** @type {(rank: Facts) => Row[]} */
  const partsOf = (rank) => rank.parts.rows.filter((/** @type {Row} */ part) => part.step === step);
  const ranks = schedules.filter((rank) => partsOf(rank).length > 0).sort((a, b) => a.stage - b.stage);
  const [startUs] = extent(ranks.map((rank) => rank.origin_us + partsOf(rank)[0].start_us));
  const lanes = ranks.map((rank) => ({
    name: `${rank.stage == null ? "Rank" : `Stage ${rank.stage}, rank`} ${rank.rank}`,
    slices: partSlices(partsOf(rank), rank.origin_us - startUs),
  }));
  const [, end] = extent(lanes.flatMap(({ slices }) => slices.map((slice) => slice.end)));
  return card(
    "Pipeline schedule",
    h("div", { class: "tools" }, steps),
    laneChart(lanes, { key: "schedule", title: "Time since the step began (ms)", range: [0, end] }),
    legend([
      ["Forward", "sky"],
      ["Backward", "blue"],
      ["Send, receive", "orange"],
      ["Gradient sync", "pink"],
      ["Optimizer", "green"],
      ["Other", "grey"],
    ]),
    note(
      "Ranks are aligned by their hosts' clocks.",
      schedules.some((rank) => rank.steps_left_out > 0) && " Later steps are left out; --step shows one.",
    ),
  );
}
