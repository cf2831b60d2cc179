const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
const significant = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });
const IDENTIFIERS = new Set(["rank", "step", "position", "source", "target"]);

/**
 * A cell for people.
 * @param {unknown} cell
 * @returns {string}
 */
export function show(cell) {
  if (cell == null) return "";
  if (typeof cell === "boolean") return cell ? "yes" : "no";
  if (Array.isArray(cell)) return cell.map(show).join(", ");
  if (typeof cell !== "number") return String(cell);
  const size = Math.abs(cell);
  if (size !== 0 && (size < 1e-3 || size >= 1e12)) return cell.toExponential(2).replace(/\.?0+e/, "e");
  return (size < 1 ? significant : grouped).format(cell);
}

/**
 * A length of time, in the unit that suits it.
 * @param {number} ms
 */
export function time(ms) {
  const size = Math.abs(ms);
  if (size >= 1e4) return `${significant.format(ms / 1e3)} s`;
  return size >= 1 || size === 0 ? `${significant.format(ms)} ms` : `${significant.format(ms * 1e3)} µs`;
}

/** @param {number} ms */
export const timeChange = (ms) => (ms > 0 ? "+" : "") + time(ms);

/**
 * "host_bound" as "Host bound".
 * @param {string} name
 */
export function words(name) {
  const text = name
    .replaceAll("_", " ")
    .replace(/\b(ai|cpu|gc|hccl|rdma|sdma|mlp)\b/g, (word) => word.toUpperCase());
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * A cell of a column. With the column's own number of decimals, the digits line up.
 * @param {unknown} cell
 * @param {import("web/data.js").Column} column
 */
export function showIn(cell, { name, decimals }) {
  if (typeof cell !== "number") return show(cell);
  if (IDENTIFIERS.has(name)) return String(cell);
  if (decimals == null) return show(cell);
  return cell.toLocaleString("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

/**
 * A column's heading, with its unit in brackets rather than in its name.
 * @param {import("web/data.js").Column} column
 */
export function heading({ name, unit }) {
  if (name === "percent") return "share (%)";
  if (!unit) return name.replaceAll("_", " ").replace("(us)", " (µs)");
  const label = name.replace(/_(ms|us|mb|gb_s|percent)$/, "").replaceAll("_", " ");
  return `${label} (${unit === "us" ? "µs" : unit})`;
}

/**
 * " in step 2 on rank 0", less what is unknown.
 * @param {{step?: number | null, rank?: number | null}} where
 */
export const place = ({ step, rank }) =>
  (step == null ? "" : ` in step ${step}`) + (rank == null ? "" : ` on rank ${rank}`);
