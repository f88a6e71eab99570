// The right pane. It shows an item's evidence, and in its place a file, a search or the tool calls.

/** @import { Evidence, Excerpt, Hits, Pick, Shown } from "./types.js" */

import { commandButton, run } from "./commands.js";
import { button, counted, fill, h, part } from "./dom.js";
import { title } from "./names.js";
import { prose, references } from "./prose.js";
import { attempt, due, entry, lookup, place, session } from "./session.js";

export const pane = {
  /** @type {"evidence" | "file" | "search" | "record"} */
  view: "evidence",
  /** The piece of evidence that o, x and P act on. */
  piece: 0,
  pattern: "",
  /** @type {{file: string, rows: HTMLElement[], anchor: number, cursor: number} | null} */
  selection: null,
};

/** @type {Map<string, Promise<Shown[]>>} */
const fetched = new Map();
let turn = 0;
let drawn = "";
/** @type {(() => unknown) | null} */
let goBack = null;

/** Gives a test of whether the pane is still the caller's, so that a slow answer replaces no later one. */
export function claimPane() {
  const mine = ++turn;
  return () => mine === turn;
}

/** @param {string} item */
function evidenceOf(item) {
  const key = `${session.name}/${item}/${entry(item).digest}`;
  const answer = fetched.get(key) ?? lookup({ what: "evidence", item });
  fetched.set(key, answer);
  answer.catch(() => fetched.delete(key));
  return answer;
}

/** The pane stays as it is until the item, or what the item says, has changed. */
export function drawCode() {
  const key = `${session.name}/${session.item}/${entry().digest}`;
  if (key !== drawn) attempt(showEvidence);
  drawn = key;
}

/**
 * @param {typeof pane.view} view
 * @param {import("./dom.js").Child} heading
 * @param {import("./dom.js").Child} body
 */
export function present(view, heading, body) {
  Object.assign(pane, { view, selection: null });
  const keys = view === "evidence" ? ["n", "t"] : [...(view === "record" ? [] : ["c"]), "Escape"];
  fill(
    part("code-head"),
    h("h2", "", heading),
    keys.map((key) => commandButton(key)),
  );
  fill(part("code-body"), body).scrollTop = 0;
  part("code-body").className = view;
}

export function back() {
  const step = goBack ?? showEvidence;
  goBack = null;
  return step();
}

async function showEvidence() {
  const isWanted = claimPane();
  const { evidence } = entry();
  goBack = null;
  pane.piece = 0;
  if (!evidence) {
    const [heading, basis] = context();
    present("evidence", heading, basis);
    const named = await Promise.all(references(entry().texts.flat().join(" ")).map(namedLines));
    if (isWanted() && named.length)
      present("evidence", "The lines that it names", [...named, h("h3", "", heading), ...basis]);
    return;
  }
  // Another rating's lines must never stand beside this one's words.
  present("evidence", "Evidence", h("p", "muted waiting", "Reading the code…"));
  const shown = await evidenceOf(session.item);
  if (!isWanted()) return;
  present(
    "evidence",
    `Evidence (${evidence.length})`,
    evidence.map((piece, index) => figure(piece, shown[index], index)),
  );
  stepPiece(0);
  const next = due().find((id) => id !== session.item && entry(id).evidence);
  if (next) evidenceOf(next);
}

/** @param {{whole: string, path: string, lines: string}} reference */
async function namedLines({ whole, path, lines }) {
  /** @type {Excerpt | {error: string}} */
  const shown = await lookup({ what: "lines", path, lines });
  const body = "error" in shown ? h("p", "notice", shown.error) : excerpt(shown, path);
  return h("figure", "", h("figcaption", "", h("code", "source", whole)), body);
}

/**
 * Words with no evidence of their own are checked against the ratings that they sum up.
 * @returns {[string, HTMLElement[]]}
 */
function context() {
  const { criterion } = place();
  const basis = session.audit.queue
    .filter(({ id }) =>
      criterion ? place(id).criterion === criterion && place(id).param : /^C\d+$/.test(id),
    )
    .toSorted((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }) * Number(!criterion));
  const paragraphs = basis.map(({ id, texts }) => {
    const { rated, criterion } = place(id);
    const heading = rated
      ? `${title(id)}, ${rated.level}`
      : `${id} ${criterion?.title}, ${criterion?.score ?? "unrated"}`;
    return h(
      "div",
      "text small basis",
      h("h3", "", heading),
      h("p", "", prose(texts[0]?.[1] ?? "")),
    );
  });
  return [criterion ? "Its findings" : "The ten criteria", paragraphs];
}

/**
 * @param {Evidence} piece
 * @param {Shown} shown
 * @param {number} index
 */
function figure(piece, shown, index) {
  const on = (/** @type {string} */ key) => () => {
    stepPiece(index - pane.piece);
    run(key);
  };
  const isLines = piece.type === "lines";
  const isSame = (/** @type {Evidence} */ other) => nameOf(other) === nameOf(piece);
  const earlier = session.audit.queue.find(
    (each) => each.id !== session.item && each.accepted && each.evidence?.some(isSame),
  );
  const within = "within" in shown && shown.within && h("code", "muted", `${shown.within} `);
  const caption = h(
    "figcaption",
    "",
    h("code", "source", nameOf(piece)),
    earlier && h("span", "tag good", `seen in ${title(earlier.id)}`),
    "role" in shown && roleTag(shown.role),
    isLines && piece.moved_from && h("span", "tag caution", `moved from ${piece.moved_from}`),
    h(
      "span",
      "tools",
      isLines && [button("Open", "o", on("o")), button("Private", "P", on("P"))],
      button("Drop", "x", on("x")),
    ),
    (within || piece.note) && h("p", "note", within, piece.note),
  );
  if ("error" in shown) return h("figure", "", caption, h("p", "notice danger", shown.error));
  return h(
    "figure",
    "",
    caption,
    "lines" in shown ? excerpt(shown, isLines ? piece.file : "") : hitList(shown),
  );
}

/** @param {Evidence} piece */
function nameOf(piece) {
  return piece.type === "lines"
    ? `${piece.file}:${piece.lines}`
    : `${piece.command} ${piece.scope.join(" ")}`;
}

/** @param {string} role */
function roleTag(role) {
  return role !== "shipped" && h("span", "tag caution", role);
}

/** @param {number} by */
export function stepPiece(by) {
  const figures = [...part("code-body").querySelectorAll("figure")];
  pane.piece = Math.max(0, Math.min(figures.length - 1, pane.piece + by));
  for (const [index, each] of figures.entries())
    each.classList.toggle("current", index === pane.piece);
  if (by) figures[pane.piece]?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Excerpt} shown
 * @param {string} file
 */
function excerpt(shown, file) {
  const comments = new Set(shown.comments);
  const block = h("pre", "excerpt");
  /** @type {HTMLElement[]} */
  const rows = [];
  for (const { number, text, cited, quoted, skipped_before } of shown.lines) {
    const row = h("span", "", text);
    row.dataset.line = String(number);
    row.classList.toggle("cited", cited);
    row.classList.toggle("quoted", quoted);
    row.classList.toggle("comment", text !== "" && comments.has(number));
    if (skipped_before)
      block.append(h("span", "skipped", `${counted(skipped_before, "more cited line")}`));
    block.append(row);
    rows.push(row);
  }
  block.onmousedown = (event) => event.shiftKey && event.preventDefault();
  block.onclick = (event) => {
    const at = rows.indexOf(/** @type {HTMLElement} */ (event.target));
    const isExtended = event.shiftKey && pane.selection?.rows === rows;
    if (at >= 0) select(file, rows, isExtended && pane.selection ? pane.selection.anchor : at, at);
  };
  return block;
}

/**
 * @param {string} file
 * @param {HTMLElement[]} rows
 * @param {number} anchor
 * @param {number} cursor
 */
function select(file, rows, anchor, cursor) {
  for (const row of part("code-body").querySelectorAll(".selected"))
    row.classList.remove("selected");
  pane.selection = { file, rows, anchor, cursor };
  for (const row of selectedRows()) row.classList.add("selected");
  if (pane.view === "evidence") {
    fill(part("code-head"), part("code-head").firstChild, ["c", "n", "t"].map(commandButton));
  }
}

function selectedRows() {
  if (!pane.selection) return [];
  const { rows, anchor, cursor } = pane.selection;
  return rows.slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1);
}

/** @returns {Pick | null} What c would cite. */
export function pick() {
  if (pane.view === "search") return { search: pane.pattern };
  const rows = selectedRows();
  if (!pane.selection) return null;
  const lines = [...new Set([rows[0], rows.at(-1)])].map((row) => row?.dataset.line).join("-");
  return { file: pane.selection.file, lines, quote: rows.map((row) => row.textContent).join("\n") };
}

/**
 * Moves through the lines of a file, or through the hits or calls.
 * @param {number} by
 * @param {boolean} isExtended
 */
export function move(by, isExtended) {
  const within = (/** @type {number} */ at, /** @type {unknown[]} */ all) =>
    Math.max(0, Math.min(all.length - 1, at));
  if (pane.view === "file" && pane.selection) {
    const { file, rows, anchor, cursor } = pane.selection;
    const next = within(cursor + by, rows);
    select(file, rows, isExtended ? anchor : next, next);
    return rows[next].scrollIntoView({ block: "nearest" });
  }
  const stops = /** @type {HTMLElement[]} */ ([
    ...part("code-body").querySelectorAll(".hit, summary"),
  ]);
  stops[
    within(stops.indexOf(/** @type {HTMLElement} */ (document.activeElement)) + by, stops)
  ]?.focus();
}

/** @param {string} path */
export async function openFile(path, lines = "1") {
  const isWanted = claimPane();
  /** @type {Excerpt} */
  const shown = await lookup({ what: "file", path });
  if (!isWanted()) return;
  const ranges = (entry().evidence ?? []).flatMap((each) =>
    each.type === "lines" && each.file === path ? [ends(each.lines)] : [],
  );
  for (const line of shown.lines)
    line.cited = ranges.some(([first, last]) => first <= line.number && line.number <= last);
  if (pane.view === "search") {
    const [heading, body, focused] = [
      [...(part("code-head").firstChild?.childNodes ?? [])],
      [...part("code-body").children],
      document.activeElement,
    ];
    goBack = () => {
      present("search", heading, body);
      if (focused instanceof HTMLElement) focused.focus();
    };
  }
  const block = excerpt(shown, path);
  present(
    "file",
    [
      h("code", "", path),
      roleTag(shown.role),
      h("span", "muted small", "↑ ↓ move, with Shift select"),
    ],
    block,
  );
  const rows = /** @type {HTMLElement[]} */ ([...block.children]);
  const at = Math.max(0, Math.min(ends(lines)[0], rows.length) - 1);
  select(path, rows, at, at);
  rows[at].scrollIntoView({ block: "center" });
  part("code-body").focus({ preventScroll: true });
}

/** @param {string} lines */
function ends(lines) {
  const [first, last = first] = lines.split("-").map(Number);
  return [first, last];
}

/** @param {string} text */
export async function search(text) {
  const isWanted = claimPane();
  const [, name, line] = text.match(/^(\S+\.\w+):(\d+)(?:-\d+)?$/) ?? [];
  /** @type {{paths: string[], hits: Hits}} */
  const { paths, hits } = await lookup({ what: "search", pattern: name ?? text });
  if (!isWanted()) return;
  if (name && (paths.length === 1 || paths[0] === name)) return openFile(paths[0], line);
  goBack = null;
  pane.pattern = name ?? text;
  const files = paths.map((path) => hit(path, line ?? "1", h("b", "", path)));
  present("search", ["Search for", h("code", "", pane.pattern)], [files, hitList(hits)]);
  part("code-body").focus();
  move(1, false);
}

/**
 * @param {string} file
 * @param {string} line
 * @param {import("./dom.js").Child} label
 */
function hit(file, line, label) {
  return h(
    "button",
    { className: "hit", onclick: () => attempt(() => openFile(file, line)) },
    label,
  );
}

/** @param {Hits} hits */
function hitList({ count, searched, matches }) {
  const cut = matches.length < count ? `; the first ${matches.length} are shown` : "";
  const rows = matches.map(({ file, role, number, text }, index) => [
    matches[index - 1]?.file !== file && h("p", "hit-file", file, roleTag(role)),
    hit(file, String(number), [h("span", "muted", String(number)), text]),
  ]);
  return h(
    "div",
    "hits",
    h(
      "p",
      "muted small count",
      `${counted(count, "matching line")} in ${counted(searched, "file")} searched${cut}.`,
    ),
    rows,
  );
}
