import { colour, label, sideLabel } from "web/charts/canvas.js";
import { zoomable } from "web/charts/zoomable.js";
import { extent } from "web/data.js";
import { show } from "web/format.js";

/** @typedef {{step: number | null, min: number, max: number, counts: number[]}} Histogram */

const MARGIN = 84;
const LEAST_ROW = 26;
const USUAL_HEIGHT = 200;

/**
 * A tensor's histograms, one step below the other, on one axis of values.
 * @param {Histogram[]} histograms
 */
export function histogramChart(histograms) {
  const rowHeight = Math.max(LEAST_ROW, USUAL_HEIGHT / histograms.length);
  const height = rowHeight * histograms.length;
  const [low, high] = extent(histograms.flatMap(({ min, max }) => [min, max]));
  const slack = (high - low) / 80;
  /** @type {(histogram: Histogram, bin: number) => number} */
  const edge = ({ min, max, counts }, bin) => min + ((max - min) * bin) / counts.length;
  return zoomable({
    key: "values",
    title: "Value of an element",
    range: [low - slack, high + slack],
    height,
    left: MARGIN,
    drawMargin(pen) {
      histograms.forEach(({ step }, row) =>
        label(pen, `step ${step ?? "?"}`, MARGIN - 6, (row + 0.7) * rowHeight, "right"),
      );
      sideLabel(pen, "Elements, by step", height / 2);
    },
    draw(pen, { x }) {
      pen.fillStyle = colour("blue");
      histograms.forEach((histogram, row) => {
        const tallest = Math.max(...histogram.counts);
        histogram.counts.forEach((count, bin) => {
          const [left, right] = [x(edge(histogram, bin)), x(edge(histogram, bin + 1))];
          const rise = count && Math.max(1, ((rowHeight - 4) * count) / tallest);
          pen.fillRect(left, (row + 1) * rowHeight - rise, Math.max(2, right - left - 1), rise);
        });
      });
    },
    hit(x, y, { at }) {
      const histogram = histograms[Math.floor(y / rowHeight)];
      const bin = histogram?.counts.findIndex(
        (_, bin) => edge(histogram, bin) <= at(x) && at(x) < edge(histogram, bin + 1),
      );
      if (!(bin >= 0)) return undefined;
      return {
        text: `${show(histogram.counts[bin])} elements from ${show(edge(histogram, bin))} to ${show(edge(histogram, bin + 1))}`,
      };
    },
  });
}
