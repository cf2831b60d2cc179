// The view and all its settings live in the URL's fragment, so that a link shows the same thing.
import { h } from "web/dom.js";

/** @typedef {Record<string, string | number | null>} Settings Null or "" removes one. */

const current = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} key */
export const setting = (key) => current().get(key) ?? "";

/**
 * The present fragment with some changes. Another view starts afresh, on the same rank.
 * @param {Settings} changes
 */
export function fragment(changes) {
  const isNewView = "view" in changes;
  const settings = isNewView ? new URLSearchParams() : current();
  for (const [key, value] of Object.entries(
    isNewView ? { view: "", rank: setting("rank"), ...changes } : changes,
  )) {
    if (value === null || value === "") settings.delete(key);
    else settings.set(key, String(value));
  }
  return `#${settings}`;
}

/**
 * Records what a widget has already shown.
 * @param {Settings} changes
 */
export const remember = (changes) => history.replaceState(null, "", fragment(changes));

/**
 * Draws the page again, as a step that the browser's Back undoes.
 * @param {Settings} changes
 */
export function go(changes) {
  location.hash = fragment(changes);
}

/**
 * @param {string} text
 * @param {Settings} changes
 */
export function link(text, changes) {
  const anchor = h("a", { href: fragment(changes) }, text);
  // A search or a zoom may have been remembered since the link was made.
  anchor.addEventListener("click", () => anchor.setAttribute("href", fragment(changes)));
  return anchor;
}

/**
 * A drop-down list for a setting, and its present value: the first, unless another is set.
 * @template T
 * @param {string} key
 * @param {string} label
 * @param {T[]} values
 * @param {Settings} resets The settings that mean nothing under another value.
 * @returns {[T, HTMLElement]}
 */
export function choice(key, label, values, resets = {}) {
  const chosen = values.find((value) => String(value) === setting(key)) ?? values[0];
  const list = h(
    "select",
    { id: `choose-${key}`, onchange: () => go({ ...resets, [key]: list.value }) },
    values.map((value) => h("option", { selected: value === chosen && "" }, String(value))),
  );
  return [chosen, h("label", { class: "choice", hidden: values.length < 2 && "" }, label, list)];
}
