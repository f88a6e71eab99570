// Building the page. Text only ever becomes a text node, and the server's policy forbids the rest.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]> | string} properties A string is the class.
 * @param {Child[]} children
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return fill(element, ...children);
}

/**
 * @template {HTMLElement} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

/** @param {string} id */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} level */
export function chip(level) {
  return h("span", `level ${level}`, level);
}

/**
 * @param {string} label
 * @param {string} key
 * @param {() => void} onclick
 */
export function button(label, key, onclick, className = "") {
  return h("button", { type: "button", className, onclick }, label, key && h("kbd", "", key));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Tells the reviewer what has just happened.
 * @param {string[]} sentences
 */
export function say(sentences, tone = "") {
  fill(part("status"), sentences.join(" ")).className = tone;
}
