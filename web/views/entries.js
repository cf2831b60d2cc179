import { neighbourhood } from "web/charts/neighbours.js";
import { filtered, hasPart, part } from "web/data.js";
import { card, h, note } from "web/dom.js";
import { place, show } from "web/format.js";
import { link, setting } from "web/fragment.js";
import { dataTable } from "web/table.js";
import { moduleTree } from "web/views/modules.js";

/** @import {Facts, Row} from "web/data.js" */

/** @param {Row} entry */
const inputsOf = (entry) => /** @type {string} */ (entry.inputs).split(" ").filter(Boolean).map(Number);

/** @param {Row} entry */
const isFlagged = ({ result }) => result === "error" || result === "not finite";

/** @param {Row} row */
const result = (row) => h("span", { class: isFlagged(row) && "flag" }, isFlagged(row) && "▲ ", row.result);

/** @param {Row} entry */
const entryLink = (entry) => link(entry.name || "(unnamed)", { entry: entry.position });

/** @param {Row} entry */
function box(entry) {
  const short = entry.name.slice(entry.name.lastIndexOf("/") + 1) || "(unnamed)";
  const anchor = link((isFlagged(entry) ? "▲ " : "") + short, { entry: entry.position });
  anchor.title = entry.name;
  return anchor;
}

/**
 * @param {Facts} all
 * @param {Row} entry
 */
async function entryCard(all, entry) {
  const rows = /** @type {Row[]} */ (all.entries.rows);
  const inputs = [...new Set(inputsOf(entry))].map((position) => rows[position - all.first]).filter(Boolean);
  const users = rows.filter(
    (row) => row.inputs.includes(entry.position) && inputsOf(row).includes(entry.position),
  );
  const block = `values-${Math.floor((entry.position - all.first) / all.block)}`;
  const values = hasPart(block) && (await part(block));
  return card(
    entry.name || "(unnamed)",
    note([entry.type, all.modules.rows[entry.module].path, entry.source].filter(Boolean).join(" · ")),
    neighbourhood(inputs, entry, users, box),
    all.block &&
      !values &&
      note("To keep the page small, it holds only the values of entries nearer to the origin."),
    values && note("Neighbours are matched by their tensors' statistics."),
    values &&
      dataTable(
        filtered(values, (row) => row.position === entry.position),
        { hide: ["position"], cells: { result } },
      ),
    values &&
      hasPart("trends") &&
      link("See its tensors over the steps", { view: "trends", "tensors.q": entry.name }),
  );
}

/**
 * A tree of modules or scopes, the entries in the chosen one, and one entry in full.
 * @param {Facts} all
 * @param {{tree: string, list: string}} titles
 */
async function explorer(all, titles) {
  const rows = /** @type {Row[]} */ (all.entries.rows);
  const modules = /** @type {Row[]} */ (all.modules.rows);
  if (rows.length === 0) return [note("There are no entries.")];
  const { origin } = hasPart("compare")
    ? await part("compare")
    : hasPart("overflow")
      ? await part("overflow")
      : {};
  const asked = setting("entry") ? rows[Number(setting("entry")) - all.first] : undefined;
  const entry = asked ?? rows.find((row) => row.name === origin?.name) ?? rows[0];
  const chosen = modules[Number(setting("module"))] ? Number(setting("module")) : 0;
  /** @type {boolean[]} */
  const isInside = [];
  modules.forEach(({ parent }, row) => isInside.push(row === chosen || Boolean(isInside[parent])));
  const list = dataTable(
    filtered(all.entries, (row) => isInside[row.module]),
    {
      key: "entries",
      hide: ["module", "inputs"],
      page: 15,
      cells: { name: entryLink, result },
    },
  );
  return [
    rows.length < all.count &&
      note(`The page holds ${show(rows.length)} of ${show(all.count)}, from position ${show(all.first)}.`),
    setting("entry") && !asked && note(`Entry ${setting("entry")} is not among them.`),
    await entryCard(all, entry),
    h(
      "div",
      { class: "explorer" },
      card(titles.tree, moduleTree(modules, chosen, entry.module)),
      card(titles.list + (chosen > 0 ? `, in ${modules[chosen].path}` : ""), list),
    ),
  ];
}

export async function entriesView() {
  const all = await part("entries");
  return explorer(all, { tree: "Modules", list: `Entries${place(all)}` });
}

export const graphView = async () => explorer(await part("nodes"), { tree: "Scopes", list: "Nodes" });
