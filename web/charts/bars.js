import { extent } from "web/data.js";
import { h, legend } from "web/dom.js";
import { time, timeChange } from "web/format.js";

/** @typedef {[label: string, colour: string]} Share */

/** @type {Share[]} */
export const STEP_SHARES = [
  ["Computing", "blue"],
  ["Exposed communication", "orange"],
  ["Free", "grey"],
];

/**
 * A stacked bar of times for each row, all on one scale.
 * @param {Share[]} shares
 * @param {{label: Node | string, ms: number[]}[]} rows
 */
export function stackedBars(shares, rows) {
  const totals = rows.map(({ ms }) => ms.reduce((sum, part) => sum + part, 0));
  const longest = extent(totals)[1] || 1;
  const lines = rows.flatMap(({ label, ms }, row) => [
    h("span", {}, label),
    h(
      "div",
      { class: "track" },
      shares.map(([name, colour], index) =>
        h("i", {
          title: `${name}: ${time(ms[index])}`,
          style: `width: ${(100 * ms[index]) / longest}%; background: var(--${colour})`,
        }),
      ),
    ),
    h("span", { class: "number" }, time(totals[row])),
  ]);
  return h("div", {}, h("div", { class: "bars" }, lines), legend(shares));
}

/**
 * Changes of time: faster to the left of the middle, slower to the right.
 * @param {{label: string, ms: number}[]} rows
 */
export function changeBars(rows) {
  const largest = extent(rows.map(({ ms }) => Math.abs(ms)))[1] || 1;
  const lines = rows.flatMap(({ label, ms }) => {
    const width = (50 * Math.abs(ms)) / largest;
    const style = `margin-left: ${ms > 0 ? 50 : 50 - width}%; width: ${width}%; background: var(--${ms > 0 ? "red" : "blue"})`;
    return [
      h("span", { title: label }, label),
      h("div", { class: "track centred" }, h("i", { style })),
      h("span", { class: "number" }, timeChange(ms)),
    ];
  });
  return h(
    "div",
    {},
    h("div", { class: "bars" }, lines),
    legend([
      ["Faster", "blue"],
      ["Slower", "red"],
    ]),
  );
}
