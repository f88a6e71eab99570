// A card's sentences, and the lines that they name.

import { search } from "./code.js";
import { h } from "./dom.js";
import { attempt } from "./session.js";

const REFERENCE = /([\w@+./-]+\.[a-z]+):(\d+(?:-\d+)?)/g;

/** @param {string} text */
export function references(text) {
  return [...text.matchAll(REFERENCE)].map(([whole, path, lines]) => ({ whole, path, lines }));
}

/**
 * Sets what stands between backticks as code, and makes a link of each `path:line`.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/(`[^`]+`|[\w@+./-]+\.[a-z]+:\d+(?:-\d+)?)/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const bare = piece.replaceAll("`", "");
    const [found] = references(bare);
    if (found?.whole !== bare) return h("code", "", bare);
    const onclick = () => attempt(() => search(bare));
    return h("button", { className: "reference", title: bare, onclick }, bare.split("/").at(-1));
  });
}
