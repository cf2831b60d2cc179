import { h } from "web/dom.js";

const MOST_SHOWN = 8;
const ROW_PIXELS = 44;
const SVG = "http://www.w3.org/2000/svg";

/**
 * The curves from each box of a column to the middle of the next.
 * @param {number} count
 * @param {number} height
 * @param {boolean} isOutward
 */
function edges(count, height, isOutward) {
  const curves = Array.from({ length: count }, (_, index) => {
    const outer = height / 2 + (index - (count - 1) / 2) * ROW_PIXELS;
    const [from, to] = isOutward ? [height / 2, outer] : [outer, height / 2];
    return `M0 ${from} C24 ${from} 20 ${to} 47 ${to} m-6 -4 l6 4 l-6 4`;
  });
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("d", curves.join(" "));
  const drawing = document.createElementNS(SVG, "svg");
  drawing.setAttribute("viewBox", `0 0 48 ${height}`);
  drawing.append(path);
  return drawing;
}

/**
 * A node between those that feed it and those that it feeds.
 * @template Neighbour
 * @param {Neighbour[]} inputs
 * @param {Neighbour} node
 * @param {Neighbour[]} outputs
 * @param {(node: Neighbour) => HTMLElement} box
 */
export function neighbourhood(inputs, node, outputs, box) {
  /** @param {Neighbour[]} all */
  const boxes = (all) => [
    ...all.slice(0, MOST_SHOWN).map(box),
    ...(all.length > MOST_SHOWN ? [h("span", {}, `and ${all.length - MOST_SHOWN} more`)] : []),
  ];
  const [before, after] = [boxes(inputs), boxes(outputs)];
  const height = Math.max(before.length, after.length, 1) * ROW_PIXELS;
  return h(
    "div",
    { class: "neighbours" },
    h("div", { "aria-label": "Inputs" }, before),
    edges(before.length, height, false),
    h("div", { class: "chosen" }, box(node)),
    edges(after.length, height, true),
    h("div", { "aria-label": "Users" }, after),
  );
}
