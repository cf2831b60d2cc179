import { canvasOf, colour, DRAG_PIXELS, label, ticks } from "web/charts/canvas.js";
import { h, note } from "web/dom.js";
import { remember, setting } from "web/fragment.js";

/**
 * @import {Hit, Pen} from "web/charts/canvas.js"
 * @typedef {object} Frame What is in view.
 * @property {number} from
 * @property {number} to
 * @property {number} left In pixels.
 * @property {number} right
 * @property {(value: number) => number} x
 * @property {(x: number) => number} at
 *
 * @typedef {object} Zoomable
 * @property {string} key Names the zoom in the fragment.
 * @property {string} title Of the horizontal axis, with its unit.
 * @property {[number, number]} range
 * @property {number} height Without the axis.
 * @property {number} left The margin.
 * @property {boolean} [isWhole] The axis counts things.
 * @property {(pen: Pen, frame: Frame) => void} drawMargin
 * @property {(pen: Pen, frame: Frame) => void} draw
 * @property {(x: number, y: number, frame: Frame) => Hit | undefined} hit
 */

const AXIS_HEIGHT = 40;
const RIGHT_MARGIN = 16;
const TICK_PIXELS = 110;
const DEEPEST_ZOOM = 1e8;
// Some browsers refuse to record history many times a second.
const REMEMBER_AFTER_MS = 120;
const tickText = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });

/**
 * @param {Pen} pen
 * @param {Zoomable} chart
 * @param {Frame} frame
 */
function drawAxis(pen, { title, height, isWhole }, { from, to, left, right, x }) {
  for (const tick of ticks(from, to, (right - left) / TICK_PIXELS, isWhole ? 1 : 0)) {
    pen.fillStyle = colour("line");
    pen.fillRect(Math.round(x(tick)), 0, 1, height + 4);
    label(pen, tickText.format(tick), x(tick), height + 13, "center");
  }
  label(pen, title, (left + right) / 2, height + 31, "center");
}

/**
 * A chart whose horizontal axis zooms and pans, by pointer, buttons and keys.
 * @param {Zoomable} chart
 */
export function zoomable(chart) {
  const [first, last] =
    chart.range[1] > chart.range[0] ? chart.range : [chart.range[0] - 1, chart.range[0] + 1];
  const stored = setting(chart.key).split("_").map(Number);
  /** @type {Frame} */
  const frame = {
    from: stored[1] > stored[0] ? stored[0] : first,
    to: stored[1] > stored[0] ? stored[1] : last,
    left: chart.left,
    right: chart.left,
    x: (value) => frame.left + ((value - frame.from) / (frame.to - frame.from)) * (frame.right - frame.left),
    at: (x) => frame.from + ((x - frame.left) / (frame.right - frame.left)) * (frame.to - frame.from),
  };
  /** @type {[number, number] | null} */
  let drag = null;

  /** @type {(pen: Pen, width: number) => void} */
  const draw = (pen, width) => {
    frame.right = width - RIGHT_MARGIN;
    drawAxis(pen, chart, frame);
    chart.drawMargin(pen, frame);
    pen.beginPath();
    pen.rect(frame.left, 0, frame.right - frame.left, chart.height);
    pen.clip();
    chart.draw(pen, frame);
    pen.globalAlpha = 0.2;
    pen.fillStyle = colour("accent");
    if (drag) pen.fillRect(drag[0], 0, drag[1] - drag[0], chart.height);
  };
  const { canvas, redraw } = canvasOf(
    `Chart against ${chart.title}`,
    chart.height + AXIS_HEIGHT,
    draw,
    (x, y) => (x >= frame.left && y < chart.height ? chart.hit(x, y, frame) : undefined),
  );

  let timer = 0;
  /** @type {(from: number, to: number) => void} */
  const view = (from, to) => {
    const length = Math.min(Math.max(to - from, (last - first) / DEEPEST_ZOOM), last - first);
    frame.from = Math.min(Math.max(from, first), last - length);
    frame.to = frame.from + length;
    redraw();
    const zoom =
      length === last - first ? null : [frame.from, frame.to].map((end) => +end.toPrecision(11)).join("_");
    clearTimeout(timer);
    timer = setTimeout(() => canvas.isConnected && remember({ [chart.key]: zoom }), REMEMBER_AFTER_MS);
  };
  /** @type {(factor: number, around?: number) => void} */
  const zoom = (factor, around = (frame.from + frame.to) / 2) =>
    view(around - (around - frame.from) * factor, around + (frame.to - around) * factor);
  /** @param {number} share */
  const pan = (share) =>
    view(frame.from + share * (frame.to - frame.from), frame.to + share * (frame.to - frame.from));

  /** @type {[label: string, keys: string[], act: () => void][]} */
  const actions = [
    ["Zoom in", ["w", "+", "="], () => zoom(0.5)],
    ["Zoom out", ["s", "-"], () => zoom(2)],
    ["Left", ["a", "ArrowLeft"], () => pan(-0.25)],
    ["Right", ["d", "ArrowRight"], () => pan(0.25)],
    ["Reset", ["Escape"], () => view(first, last)],
  ];
  canvas.tabIndex = 0;
  canvas.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey) actions.find(([, keys]) => keys.includes(event.key))?.[2]();
  });
  canvas.addEventListener(
    "wheel",
    (event) => {
      const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (!event.ctrlKey && !isSideways) return;
      event.preventDefault();
      if (isSideways) pan(event.deltaX / canvas.clientWidth);
      else zoom(Math.exp(event.deltaY / 200), frame.at(event.offsetX));
    },
    { passive: false },
  );
  canvas.addEventListener("pointerdown", (event) => {
    drag = [event.offsetX, event.offsetX];
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) return;
    drag[1] = event.offsetX;
    redraw();
  });
  canvas.addEventListener("pointerup", () => {
    const [start, end] = (drag ?? [0, 0]).toSorted((a, b) => a - b);
    drag = null;
    if (end - start >= DRAG_PIXELS) view(frame.at(start), frame.at(end));
    else redraw();
  });
  const tools = h(
    "div",
    { class: "tools" },
    actions.map(([text, keys, act]) => h("button", { onclick: act, title: `Keys: ${keys.join(" ")}` }, text)),
    note("Drag to zoom, Ctrl + wheel, or W A S D."),
  );
  return h("div", { class: "chart" }, tools, canvas);
}
