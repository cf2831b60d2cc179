/**
 * @typedef {Record<string, any>} Facts A command's `--json` object, with a `Table` for each table.
 * @typedef {Record<string, any>} Row
 * @typedef {{name: string, meaning: string, unit: string, decimals?: number | null}} Column
 * @typedef {{table: string, meaning: string, row_count: number, columns: Column[], rows: Row[]}} Table
 */

/** @type {Map<string, Promise<any>>} */
const unpacked = new Map();

/**
 * Turns each table's arrays of cells into rows with named cells.
 * @param {any} value
 */
function nameCells(value) {
  if (value === null || typeof value !== "object") return;
  if (!Array.isArray(value.columns)) return Object.values(value).forEach(nameCells);
  const names = /** @type {Column[]} */ (value.columns).map((column) => column.name);
  value.rows = value.rows.map((/** @type {unknown[]} */ cells) => {
    const row = /** @type {Row} */ ({});
    for (let index = 0; index < names.length; index++) row[names[index]] = cells[index];
    return row;
  });
}

/** @param {string} name */
async function unpack(name) {
  const binary = atob(document.getElementById(`part-${name}`)?.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const value = await new Response(stream).json();
  nameCells(value);
  return value;
}

/** @param {string} name */
export const hasPart = (name) => document.getElementById(`part-${name}`) !== null;

/**
 * One of the parts that src/report/page.cpp attached.
 * @param {string} name
 * @returns {Promise<any>}
 */
export function part(name) {
  const pending = unpacked.get(name) ?? unpack(name);
  unpacked.set(name, pending);
  return pending;
}

/**
 * JSON spells the reals that are not finite as text.
 * @param {unknown} cell
 */
export function toNumber(cell) {
  if (typeof cell === "number") return cell;
  return cell === "inf" ? Infinity : cell === "-inf" ? -Infinity : NaN;
}

/**
 * @param {Table} table
 * @param {(row: Row) => boolean} keep
 * @returns {Table}
 */
export function filtered(table, keep) {
  const rows = table.rows.filter(keep);
  return { ...table, rows, row_count: rows.length };
}

/**
 * A column's values, each once, in order of appearance.
 * @param {Row[]} rows
 * @param {string} column
 */
export const distinct = (rows, column) => [...new Set(rows.map((row) => row[column]))];

/**
 * The least and the greatest of the finite numbers; 0 and 1 if there are none.
 * @param {number[]} numbers
 * @returns {[number, number]}
 */
export function extent(numbers) {
  const finite = numbers.filter(Number.isFinite);
  if (finite.length === 0) return [0, 1];
  return [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))];
}
