// Starts the page, and follows its address: `#audit/item`, or none for a batch's list.

import { drawCode, search } from "./code.js";
import { onKey } from "./commands.js";
import { part, say } from "./dom.js";
import { drawItem } from "./item.js";
import { drawBatch, drawQueue, drawTop } from "./overview.js";
import { attempt, load, request, session, show } from "./session.js";

session.draw = () => {
  part("batch").hidden = true;
  part("desk").hidden = false;
  drawTop();
  drawQueue();
  drawItem();
  drawCode();
};

async function follow() {
  const [name, item] = location.hash.slice(1).split("/").map(decodeURIComponent);
  if (name && name === session.name && session.order.includes(item)) return show(item);
  if (!name || !session.overview.audits.length) {
    session.overview = await request("audits");
    session.reviewer ||= session.overview.reviewer ?? "";
  }
  const { audits } = session.overview;
  if (audits.length === 1 || name) {
    await load(audits.length === 1 ? audits[0].name : name, item);
    const { incomplete } = session.audit;
    if (incomplete) say([`The card is incomplete: ${incomplete}`], "caution");
    else
      say(["Read the finding against its rung and its lines, then press a. Press ? for all keys."]);
    return;
  }
  part("desk").hidden = true;
  part("batch").hidden = false;
  say([]);
  drawBatch();
}

part("finder").onsubmit = (event) => {
  event.preventDefault();
  const { value } = /** @type {HTMLInputElement} */ (part("pattern"));
  if (value.trim()) attempt(() => search(value.trim()));
};
document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", () => attempt(follow));
attempt(follow);
