import { canvasOf, colour, label, shade, shadeKey, sideLabel } from "web/charts/canvas.js";
import { extent } from "web/data.js";
import { h } from "web/dom.js";
import { show } from "web/format.js";

/** @typedef {{x: number, y: number, value: number, text: () => string}} Square */

const MARGIN = 64;
const AXIS_HEIGHT = 38;
const TALLEST = 520;
const ROW_HEIGHT = 30;
const WIDEST_COLUMN = 120;

/**
 * Large squares get a gap, and small ones stay visible.
 * @param {number} pitch
 */
const side = (pitch) => (pitch > 8 ? pitch - 1 : Math.max(pitch, 3));

/**
 * The place of each distinct number, ascending.
 * @param {number[]} numbers
 */
const places = (numbers) =>
  new Map([...new Set(numbers)].sort((a, b) => a - b).map((number, index) => [number, index]));

/**
 * @param {Square[]} squares Where they are too small to lie apart, later ones cover earlier ones.
 * @param {{x: string, y: string, value: string}} titles
 */
export function heatmap(squares, titles) {
  const columns = places(squares.map(({ x }) => x));
  const rows = places(squares.map(({ y }) => y));
  const byPlace = new Map(
    squares.map((square) => [`${columns.get(square.x)} ${rows.get(square.y)}`, square]),
  );
  const [least, high] = extent(squares.map(({ value }) => value));
  // A range of a few percent would otherwise look like a large difference.
  const low = Math.min(least, Number((0.9 * high).toPrecision(3)));
  const rowHeight = Math.min(ROW_HEIGHT, TALLEST / rows.size);
  const height = rowHeight * rows.size;
  let columnWidth = 1;

  /** @type {(pen: CanvasRenderingContext2D, width: number) => void} */
  const draw = (pen, width) => {
    columnWidth = Math.min(WIDEST_COLUMN, (width - MARGIN - 16) / columns.size);
    pen.fillStyle = colour("line");
    pen.fillRect(MARGIN, 0, columnWidth * columns.size, height);
    pen.textAlign = "center";
    for (const { x, y, value } of squares) {
      const [left, top] = [MARGIN + (columns.get(x) ?? 0) * columnWidth, (rows.get(y) ?? 0) * rowHeight];
      const share = (value - low) / (high - low);
      pen.fillStyle = shade(share);
      pen.fillRect(left, top, side(columnWidth), side(rowHeight));
      if (columnWidth < 56 || rowHeight < 16) continue;
      pen.fillStyle = share > 0.6 ? "#111" : "#fff";
      pen.fillText(show(Number(value.toPrecision(4))), left + columnWidth / 2, top + rowHeight / 2);
    }
    for (const [x, index] of columns) {
      if (index % Math.ceil(40 / columnWidth) === 0)
        label(pen, String(x), MARGIN + (index + 0.5) * columnWidth, height + 11, "center");
    }
    for (const [y, index] of rows) {
      if (index % Math.ceil(16 / rowHeight) === 0)
        label(pen, String(y), MARGIN - 6, Math.max(6, (index + 0.5) * rowHeight), "right");
    }
    label(pen, titles.x, MARGIN + (columnWidth * columns.size) / 2, height + 29, "center");
    sideLabel(pen, titles.y, Math.max(height / 2, 3 * titles.y.length));
  };
  const { canvas } = canvasOf(
    `${titles.value} by ${titles.x} and ${titles.y}`,
    height + AXIS_HEIGHT,
    draw,
    (x, y) => {
      const square = byPlace.get(`${Math.floor((x - MARGIN) / columnWidth)} ${Math.floor(y / rowHeight)}`);
      return square && { text: square.text() };
    },
  );
  return h("div", { class: "chart" }, canvas, shadeKey(titles.value, show(low), show(high)));
}
