import { laneChart } from "web/charts/lanes.js";
import { part } from "web/data.js";
import { card, h, legend, note } from "web/dom.js";
import { show, time } from "web/format.js";
import { choice, go, setting } from "web/fragment.js";
import { partSlices } from "web/views/schedule.js";

/**
 * @import {Facts, Row} from "web/data.js"
 * @import {Lane} from "web/charts/lanes.js"
 */

/**
 * In the order of `Colour` in src/report/profile/timeline.cpp.
 * @type {[label: string, colour: string][]}
 */
const KINDS = [
  ["Matmul, convolution", "blue"],
  ["Communication", "orange"],
  ["Attention", "green"],
  ["Cast, layout, copy", "pink"],
  ["Norm, activation", "yellow"],
  ["Other kernel", "sky"],
  ["Host", "grey"],
];

class TimelineSlice {
  /**
   * @param {Row} row
   * @param {number} startNs
   * @param {Row[]} texts
   */
  constructor(row, startNs, texts) {
    this.start = startNs / 1e6;
    this.end = (startNs + row.duration) / 1e6;
    this.name = /** @type {string} */ (texts[row.name].text);
    this.shapes = /** @type {string} */ (texts[row.shapes].text);
    this.count = /** @type {number} */ (row.count);
    this.colour = KINDS[row.colour][1];
    this.isDim = false;
  }

  detail() {
    const merged = this.count > 1 && `The longest of ${show(this.count)} merged events`;
    return [`${time(this.end - this.start)}, at ${show(this.start)} ms`, this.shapes, merged]
      .filter(Boolean)
      .join("\n");
  }
}

/** @param {Facts} manifest */
export async function timelineView(manifest) {
  const [rank, ranks] = choice("rank", "Rank", manifest.ranks, { zoom: null });
  const timeline = await part(`timeline-${rank}`);
  const wanted = setting("find").toLowerCase();
  const isFound = timeline.texts.rows.map(
    (/** @type {Row} */ { text }) => !wanted || text.toLowerCase().includes(wanted),
  );
  let found = 0;
  let earliest = 0;
  /** @type {Lane[]} */
  const lanes = timeline.lanes.map((/** @type {Facts} */ lane) => {
    let startNs = 0;
    const slices = lane.slices.rows.map((/** @type {Row} */ row) => {
      const slice = new TimelineSlice(row, (startNs += row.after), timeline.texts.rows);
      slice.isDim = !isFound[row.name];
      found += Number(!slice.isDim);
      return slice;
    });
    earliest = Math.min(earliest, slices[0].start);
    return { name: lane.name, slices };
  });
  const schedule = (await part("schedules")).find((/** @type {Facts} */ one) => one.rank === rank);
  const search = h("input", {
    id: "find",
    type: "search",
    placeholder: "Find, then Enter",
    "aria-label": "Find on the timeline",
  });
  search.value = setting("find");
  search.addEventListener("change", () => go({ find: search.value }));
  const chart = laneChart(
    [{ name: "Part of the step", slices: partSlices(schedule.parts.rows, 0, "grey") }, ...lanes],
    {
      key: "zoom",
      title: "Time since the first operator (ms)",
      range: [Math.max(earliest, timeline.start_ns / 1e6), timeline.end_ns / 1e6],
    },
  );
  return [
    card(
      "Timeline",
      h("div", { class: "tools" }, ranks, search, wanted && note(`${show(found)} found.`)),
      legend(KINDS),
      chart,
      timeline.resolution_ns > 0 &&
        note(
          `Aggregated: neighbours that together last up to ${time(timeline.resolution_ns / 1e6)} are merged, and named after the longest. --step or --rank gives a finer report.`,
        ),
      schedule.steps_left_out > 0 &&
        note(`The parts of the last ${show(schedule.steps_left_out)} steps are left out.`),
      timeline.lanes_left_out > 0 && note(`${show(timeline.lanes_left_out)} more lanes are left out.`),
      note(
        "Host threads show their three outer levels. 'npuscope timeline' writes every event, for Perfetto.",
      ),
    ),
  ];
}
