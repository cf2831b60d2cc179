/** @typedef {Node | string | null | undefined | false} Child */

/**
 * Builds an element. Strings become text nodes, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | false | ((event: Event) => void)>} attributes `on...` are listeners.
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), ...children);

/** @param {...Child} children */
export const note = (...children) => h("p", { class: "note" }, ...children);

/**
 * The answer that a view leads with.
 * @param {string} text
 * @param {"good" | "bad" | "plain"} tone
 */
export const verdict = (text, tone = "plain") => h("h1", { class: `verdict ${tone}` }, text);

/** @param {[label: string, value: string][]} pairs */
export const figures = (pairs) =>
  h(
    "dl",
    { class: "figures" },
    pairs.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))),
  );

/** @param {[label: string, colour: string][]} entries Colours are named as in style.css. */
export const legend = (entries) =>
  h(
    "ul",
    { class: "legend" },
    entries.map(([label, colour]) => h("li", {}, h("i", { style: `background: var(--${colour})` }), label)),
  );

const tip = h("div", { class: "tip", role: "tooltip", hidden: "" });
document.body.append(tip);

/**
 * Shows text beside the pointer, or with no text hides it.
 * @param {string} [text]
 * @param {MouseEvent} [event]
 */
export function showTip(text, event) {
  tip.hidden = !text;
  if (!text || !event) return;
  const gap = 14;
  tip.textContent = text;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + gap, innerWidth - tip.offsetWidth - 2 * gap))}px`;
  tip.style.top = `${Math.min(event.clientY + gap, innerHeight - tip.offsetHeight - gap)}px`;
}
