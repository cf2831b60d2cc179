import { shade, shadeKey } from "web/charts/canvas.js";
import { extent, toNumber } from "web/data.js";
import { h } from "web/dom.js";
import { show } from "web/format.js";
import { link } from "web/fragment.js";

/** @import {Row} from "web/data.js" */

const CHILDREN_AT_ONCE = 200;

/**
 * The rows from a module up to the root.
 * @param {Row[]} modules
 * @param {number} row
 */
function ancestry(modules, row) {
  const rows = [];
  for (let at = row; at != null; at = modules[at].parent) rows.push(at);
  return rows;
}

/**
 * The tree of modules, coloured by error where there is one. Branches are built when they open.
 * @param {Row[]} modules
 * @param {number} chosen
 * @param {number} revealed A module whose ancestors start open.
 */
export function moduleTree(modules, chosen, revealed) {
  const children = modules.map(() => /** @type {number[]} */ ([]));
  modules.forEach(({ parent }, row) => children[parent]?.push(row));
  const open = new Set([...ancestry(modules, chosen), ...ancestry(modules, revealed)]);
  const [low, high] = extent(modules.map(({ error }) => Math.log10(toNumber(error))));

  /** @param {number} row */
  const line = (row) => {
    const { label, entries, flagged, error } = modules[row];
    const share = error === "inf" || error === "nan" ? 1 : (Math.log10(error) - low) / (high - low || 1);
    return h(
      "span",
      { class: "module", "aria-current": row === chosen && "true" },
      error != null && h("i", { style: `background: ${shade(share)}` }),
      link(label || "(unnamed)", { module: row, "entries.q": null }),
      flagged > 0 &&
        h("b", { class: "flag", title: "Entries in error, or not finite" }, `▲ ${show(flagged)}`),
      h("small", {}, show(error ?? entries)),
    );
  };
  /** @type {(parent: HTMLElement, rows: number[]) => void} */
  const addBranches = (parent, rows) => {
    const later = rows.slice(CHILDREN_AT_ONCE);
    const isDue = (/** @type {number} */ row) => open.has(row);
    parent.append(...[...rows.slice(0, CHILDREN_AT_ONCE), ...later.filter(isDue)].map(branch));
    const rest = later.filter((row) => !isDue(row));
    if (rest.length === 0) return;
    const more = h("button", {}, `${show(rest.length)} more`);
    more.addEventListener("click", () => {
      more.remove();
      addBranches(parent, rest);
    });
    parent.append(more);
  };
  /** @type {(row: number) => HTMLElement} */
  const branch = (row) => {
    if (children[row].length === 0) return h("div", { class: "leaf" }, line(row));
    const details = h("details", { open: open.has(row) && "" }, h("summary", {}, line(row)));
    if (details.open) addBranches(details, children[row]);
    else details.addEventListener("toggle", () => addBranches(details, children[row]), { once: true });
    return details;
  };
  /** @param {number} power */
  const atPower = (power) => show(Number((10 ** power).toPrecision(2)));
  return [
    modules[0].error != null && shadeKey("Error", atPower(low), atPower(high)),
    h("div", { class: "tree" }, branch(0)),
  ];
}
