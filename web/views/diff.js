import { changeBars } from "web/charts/bars.js";
import { part } from "web/data.js";
import { card, figures, note, verdict } from "web/dom.js";
import { show, time, timeChange, words } from "web/format.js";
import { dataTable } from "web/table.js";

/** @import {Table} from "web/data.js" */

const BARS_SHOWN = 8;

/** @param {Table} table */
function changeCard(table) {
  const change = table.columns.find(({ name }) => name === "change_ms" || name === "change_mb")?.name ?? "";
  const rows = table.rows.toSorted((a, b) => Math.abs(b[change]) - Math.abs(a[change]));
  const keys = table.columns.map(({ name }) => name).filter((name) => !/^(base|new|change)_/.test(name));
  const bars = rows.slice(0, BARS_SHOWN).map((row) => ({
    label: keys.map((key) => (key === "rank" ? `rank ${row.rank}` : show(row[key]))).join(" "),
    ms: row.change_ms,
  }));
  return card(
    words(table.table),
    note(table.meaning),
    change === "change_ms" && changeBars(bars),
    dataTable({ ...table, rows }, { page: BARS_SHOWN }),
  );
}

export async function diffView() {
  const diff = await part("diff");
  const tables = Object.values(diff).filter((value) => value?.rows?.length > 0);
  return [
    verdict(diff.conclusion, diff.change_ms > 0 ? "bad" : "good"),
    ...diff.notes.map((/** @type {string} */ text) => note(text)),
    card(
      "The step",
      figures([
        ["Base", time(diff.base_ms)],
        ["New", time(diff.new_ms)],
        ["Change", timeChange(diff.change_ms)],
      ]),
    ),
    ...tables.map(changeCard),
  ];
}
