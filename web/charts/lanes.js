import { colour, label } from "web/charts/canvas.js";
import { zoomable } from "web/charts/zoomable.js";

/**
 * @typedef {{start: number, end: number, name: string, colour: string, isDim?: boolean, detail: () => string}} Slice
 * @typedef {{name: string, slices: Slice[]}} Lane Slices are in order of start, and times in milliseconds.
 */

const LANE_HEIGHT = 28;
const MARGIN = 190;
const LABEL_PIXELS = 18;
const CHARACTER_PIXELS = 7;
const DARK_FILLS = new Set(["blue", "red"]);

/**
 * Slices of time in rows, on one zoomable axis.
 * @param {Lane[]} lanes
 * @param {{key: string, title: string, range: [number, number]}} axis
 */
export function laneChart(lanes, axis) {
  return zoomable({
    ...axis,
    height: lanes.length * LANE_HEIGHT,
    left: MARGIN,
    drawMargin(pen) {
      lanes.forEach((lane, row) => label(pen, lane.name, MARGIN - 8, (row + 0.5) * LANE_HEIGHT, "right"));
    },
    draw(pen, { from, to, left, right, x }) {
      /** @type {Record<string, string>} */
      const fills = {};
      pen.textAlign = "left";
      lanes.forEach((lane, row) => {
        const top = row * LANE_HEIGHT + 2;
        let painted = -1;
        let paintedDim = true;
        for (const slice of lane.slices) {
          if (slice.start > to) break;
          if (slice.end < from) continue;
          const start = Math.max(x(slice.start), left);
          const width = Math.min(x(slice.end), right) - start;
          // Of the slices within one pixel only the first is painted, or the first that a search found.
          const pixel = Math.floor(2 * (start + width));
          if (pixel === painted && width < 1 && (slice.isDim || !paintedDim)) continue;
          [painted, paintedDim] = [pixel, Boolean(slice.isDim)];
          pen.globalAlpha = slice.isDim ? 0.15 : 1;
          pen.fillStyle = fills[slice.colour] ??= colour(slice.colour);
          pen.fillRect(start, top, width > 4 ? width - 1 : Math.max(width, 0.6), LANE_HEIGHT - 4);
          const room = Math.floor((width - 4) / CHARACTER_PIXELS);
          if (width < LABEL_PIXELS || room < Math.min(slice.name.length, 4)) continue;
          pen.fillStyle = DARK_FILLS.has(slice.colour) ? "#fff" : "#111";
          pen.fillText(slice.name.slice(0, room), start + 3, top + LANE_HEIGHT / 2 - 1, width - 5);
        }
      });
    },
    hit(x, y, { at }) {
      const slices = lanes[Math.floor(y / LANE_HEIGHT)]?.slices ?? [];
      /** @type {(from: number, to: number) => Slice | undefined} */
      const within = (from, to) => slices.findLast(({ start, end }) => start <= to && end >= from);
      const slice = within(at(x), at(x)) ?? within(at(x - 2), at(x + 2));
      return slice && { text: `${slice.name}\n${slice.detail()}` };
    },
  });
}
