import { h, showTip } from "web/dom.js";

/**
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {{text: string, open?: () => void}} Hit What lies under the pointer.
 */

const VIRIDIS = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];

/** @param {string} name As in style.css, whose theme decides. */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * A scale that keeps its order under every kind of colour blindness.
 * @param {number} share From 0 to 1.
 */
export function shade(share) {
  const at = Math.min(Math.max(share || 0, 0), 1) * (VIRIDIS.length - 1);
  const low = Math.min(Math.floor(at), VIRIDIS.length - 2);
  return `rgb(${VIRIDIS[low].map((part, index) => Math.round(part + (VIRIDIS[low + 1][index] - part) * (at - low)))})`;
}

/**
 * The key to `shade`.
 * @param {string} title
 * @param {string} low
 * @param {string} high
 */
export function shadeKey(title, low, high) {
  const ramp = VIRIDIS.map((parts) => `rgb(${parts})`);
  return h(
    "p",
    { class: "ramp" },
    `${title}: ${low}`,
    h("i", { style: `background: linear-gradient(90deg, ${ramp})` }),
    high,
  );
}

/**
 * Round numbers within a range, about `count` of them.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 * @param {number} leastStep
 */
export function ticks(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep);
  if (!(rough > 0 && rough < Infinity)) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.max(0, Math.floor(high / step) - first + 1);
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(13)));
}

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {CanvasTextAlign} align
 */
export function label(pen, text, x, y, align) {
  pen.fillStyle = colour("quiet");
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

/**
 * The title of a vertical axis.
 * @param {Pen} pen
 * @param {string} text
 * @param {number} y
 */
export function sideLabel(pen, text, y) {
  pen.save();
  pen.rotate(-Math.PI / 2);
  label(pen, text, -y, 8, "center");
  pen.restore();
}

/**
 * A canvas as wide as its place, sharp on any screen, with a tooltip.
 * @param {string} description For screen readers.
 * @param {number} height
 * @param {(pen: Pen, width: number) => void} draw
 * @param {(x: number, y: number) => Hit | undefined} hit
 */
export function canvasOf(description, height, draw, hit) {
  const canvas = h("canvas", { role: "img", "aria-label": description, style: `height: ${height}px` });
  const redraw = () => {
    const pen = canvas.getContext("2d");
    if (!pen || canvas.clientWidth === 0) return;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    draw(pen, canvas.clientWidth);
  };
  new ResizeObserver(redraw).observe(canvas);
  canvas.addEventListener("pointermove", (event) => {
    const found = event.buttons ? undefined : hit(event.offsetX, event.offsetY);
    canvas.style.cursor = found?.open ? "pointer" : "";
    showTip(found?.text, event);
  });
  canvas.addEventListener("pointerleave", () => showTip());
  let pressedAt = 0;
  canvas.addEventListener("pointerdown", (event) => (pressedAt = event.offsetX));
  canvas.addEventListener("click", (event) => {
    if (Math.abs(event.offsetX - pressedAt) < DRAG_PIXELS) hit(event.offsetX, event.offsetY)?.open?.();
  });
  return { canvas, redraw };
}

// A shorter movement is a click.
export const DRAG_PIXELS = 4;
