import { colour, label, sideLabel, ticks } from "web/charts/canvas.js";
import { zoomable } from "web/charts/zoomable.js";
import { extent } from "web/data.js";
import { h, legend } from "web/dom.js";
import { show } from "web/format.js";

/**
 * @import {Hit, Pen} from "web/charts/canvas.js"
 * @typedef {{x: number, y: number, hit?: () => Hit}} Point
 * @typedef {{name: string, colour: string, style: "line" | "steps" | "area" | "dots" | "marks", points: Point[]}} Series
 */

const MARGIN = 84;
const PADDING = 10;
const REACH_PIXELS = 30;

/**
 * The vertical axis. On a log scale, zero lies on the lower edge and infinity on the upper.
 * @param {number[]} values
 * @param {boolean} isLog
 * @param {number} height
 */
function verticalScale(values, isLog, height) {
  const [least, most] = extent(isLog ? values.map(Math.log10) : [0, ...values]);
  const low = isLog ? Math.floor(least) - 1 : least;
  const high = isLog ? Math.ceil(most) : most + (most - least || 1) / 20;
  /** @param {number} value */
  const y = (value) => {
    const share = ((isLog ? Math.log10(value) : value) - low) / (high - low);
    return height - PADDING - Math.min(Math.max(share, 0), 1) * (height - 2 * PADDING);
  };
  const marks = isLog
    ? [0, ...ticks(low + 1, high, 8, 1).map((power) => Number(`1e${power}`))]
    : ticks(low, high, 6);
  return { y, marks };
}

/**
 * @param {Pen} pen
 * @param {Series} series
 * @param {[number, number][]} pixels
 * @param {number} floor
 */
function drawSeries(pen, { style, colour: name }, pixels, floor) {
  pen.fillStyle = pen.strokeStyle = colour(name);
  pen.lineWidth = style === "marks" ? 2.5 : 1.5;
  pen.beginPath();
  pixels.forEach(([x, y], index) => {
    if (style === "dots" || style === "line") pen.fillRect(x - 2, y - 2, 4, 4);
    if (style === "marks") pen.strokeRect(x - 5, y - 5, 10, 10);
    if (index > 0 && (style === "steps" || style === "area")) pen.lineTo(x, pixels[index - 1][1]);
    if (style !== "dots" && style !== "marks") pen.lineTo(x, y);
  });
  if (style !== "area") return pen.stroke();
  pen.lineTo(pixels[pixels.length - 1][0], floor);
  pen.lineTo(pixels[0][0], floor);
  pen.globalAlpha = 0.35;
  pen.fill();
  pen.globalAlpha = 1;
}

/**
 * Series against a zoomable horizontal axis. Both titles carry their unit.
 * @param {Series[]} allSeries
 * @param {{key: string, title: string, yTitle: string, isLog?: boolean, isWhole?: boolean, height?: number}} axes
 */
export function plot(allSeries, { yTitle, isLog = false, height = 300, ...axis }) {
  const series = allSeries
    .map((one) => ({ ...one, points: one.points.filter((point) => !Number.isNaN(point.y)) }))
    .filter((one) => one.points.length > 0);
  const points = series.flatMap((one) => one.points);
  const { y, marks } = verticalScale(
    points.map((point) => point.y),
    isLog,
    height,
  );
  const [first, last] = extent(points.map((point) => point.x));
  const slack = (last - first) / 80;
  const chart = zoomable({
    ...axis,
    range: [first - slack, last + slack],
    height,
    left: MARGIN,
    drawMargin(pen, { left, right }) {
      for (const mark of marks) {
        pen.fillStyle = colour("line");
        pen.fillRect(left, Math.round(y(mark)), right - left, 1);
        label(pen, Math.abs(mark) >= 1e7 ? mark.toExponential() : show(mark), left - 6, y(mark), "right");
      }
      sideLabel(pen, yTitle, height / 2);
    },
    draw(pen, { x }) {
      for (const one of series)
        drawSeries(
          pen,
          one,
          one.points.map((point) => [x(point.x), y(point.y)]),
          y(0),
        );
    },
    hit(atX, atY, { x }) {
      let nearest;
      let reach = REACH_PIXELS;
      for (const point of points) {
        const distance = Math.hypot(x(point.x) - atX, y(point.y) - atY);
        if (point.hit && distance <= reach) [nearest, reach] = [point, distance];
      }
      return nearest?.hit?.();
    },
  });
  return h("div", {}, chart, legend(series.map((one) => [one.name, one.colour])));
}
