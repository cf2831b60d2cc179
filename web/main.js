import { hasPart, part } from "web/data.js";
import { h, showTip } from "web/dom.js";
import { show } from "web/format.js";
import { go, link, setting } from "web/fragment.js";
import { aboutView } from "web/views/about.js";
import { diffView } from "web/views/diff.js";
import { entriesView, graphView } from "web/views/entries.js";
import { layersView } from "web/views/layers.js";
import { memoryView } from "web/views/memory.js";
import { operatorsView } from "web/views/operators.js";
import { compareView, overflowView } from "web/views/origin.js";
import { overviewView } from "web/views/overview.js";
import { planView } from "web/views/plan.js";
import { ranksView } from "web/views/ranks.js";
import { timelineView } from "web/views/timeline.js";
import { trendsView } from "web/views/trends.js";
import { watchView } from "web/views/watch.js";

/** @import {Facts} from "web/data.js" */

/** @type {Facts} */
const manifest = await part("manifest");

/** @type {[name: string, title: string, applies: boolean, build: (manifest: Facts) => Promise<import("web/dom.js").Child[]>][]} */
const ALL_VIEWS = [
  ["overview", "Overview", hasPart("summary"), overviewView],
  ["operators", "Operators", manifest.ranks?.length > 0, operatorsView],
  ["layers", "Layers", hasPart("layers"), layersView],
  ["timeline", "Timeline", manifest.ranks?.length > 0, timelineView],
  ["memory", "Memory", manifest.memory_ranks?.length > 0, memoryView],
  ["ranks", "Ranks", hasPart("cluster"), ranksView],
  ["plan", "Plan", hasPart("plan"), planView],
  ["diff", "What changed", hasPart("diff"), diffView],
  ["origin", "Origin", hasPart("compare"), compareView],
  ["overflow", "Overflow", hasPart("overflow"), overflowView],
  ["watch", "Watchpoints", hasPart("watch"), watchView],
  ["entries", "Entries", hasPart("entries"), entriesView],
  ["graph", "Graph", hasPart("nodes"), graphView],
  ["trends", "Tensors", hasPart("trends"), trendsView],
  ["about", "Losses and notes", true, aboutView],
];
const views = ALL_VIEWS.filter(([, , applies]) => applies);
const navigation = h("nav", { "aria-label": "Views" });
const main = h("main");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let latestRender = 0;

async function render() {
  const thisRender = ++latestRender;
  const [name, , , build] = views.find(([name]) => name === setting("view")) ?? views[0];
  main.ariaBusy = "true";
  navigation.replaceChildren(
    ...views.map(([view, title]) => {
      const anchor = link(title, { view });
      anchor.id = `view-${view}`;
      anchor.ariaCurrent = view === name ? "page" : null;
      return anchor;
    }),
  );
  const content = await build(manifest);
  if (thisRender !== latestRender) return;
  const focused = document.activeElement?.id;
  const subject = [name, setting("entry"), setting("tensor")].join();
  main.replaceChildren(h("div", {}, content));
  if (subject !== main.dataset.subject) scrollTo(0, 0);
  Object.assign(main.dataset, { view: name, subject });
  if (focused) document.getElementById(focused)?.focus();
  showTip();
  main.ariaBusy = "false";
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  render();
}

const switchTheme = () => setTheme(document.documentElement.dataset.theme !== "dark");

/** @param {KeyboardEvent} event */
function onKey(event) {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const view = views[Number(event.key) - 1];
  if (view) go({ view: view[0] });
  if (event.key === "t") switchTheme();
  if (event.key !== "/") return;
  event.preventDefault();
  [...main.querySelectorAll("input")].find((input) => input.checkVisibility())?.focus();
}

function lossBanner() {
  const losses = /** @type {Facts[]} */ (manifest.losses.rows);
  if (losses.length === 0) return null;
  const text = `Part of the input was lost: ${losses[0].detail}. `;
  return h(
    "p",
    { class: "banner", id: "losses" },
    text,
    link(`See all losses (${show(losses.length)})`, { view: "about" }),
  );
}

const roles = manifest.kind === "profiles" ? ["base", "new"] : ["target", "golden"];
const subject = manifest.other
  ? `${manifest.path} (${roles[0]}) against ${manifest.other} (${roles[1]})`
  : manifest.path;
document.title = `npuscope: ${subject}`;
document.body.prepend(
  h(
    "header",
    {},
    h(
      "div",
      {},
      h("b", {}, "npuscope"),
      h("span", { title: subject }, subject),
      h("button", { onclick: switchTheme }, "Light / dark"),
    ),
    navigation,
    manifest.made_up && h("p", { class: "banner", id: "made-up" }, "This data is made up. No NPU ran it."),
    lossBanner(),
  ),
  main,
);
addEventListener("hashchange", render);
addEventListener("keydown", onKey);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
