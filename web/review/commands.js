// Everything that a reviewer can do, listed once: the keys, the buttons and the help come from here.

import { back, move, openFile, pane, pick, stepPiece } from "./code.js";
import { button, h, part, say } from "./dom.js";
import {
  addLimitation,
  askName,
  cite,
  makePrivate,
  reword,
  setCaps,
  setLevel,
  sign,
  takeEvidence,
} from "./edits.js";
import { ask } from "./form.js";
import { rate } from "./rate.js";
import { showCalls, showNotes } from "./records.js";
import { act, attempt, due, entry, LEVELS, place, save, session, show } from "./session.js";

/**
 * @typedef {object} Command
 * @property {string} label
 * @property {string} [help] Where the label does not say enough. An empty one is not listed.
 * @property {() => unknown} run
 * @property {() => unknown} [when]
 * @property {boolean} [edits] It needs a name, and a card that is not signed.
 */

const isSigned = () => session.audit.card.provenance.state.type === "signed";
const piece = () => pane.view === "evidence" && entry().evidence?.[pane.piece];
const citation = () => {
  const each = piece();
  return each && each.type === "lines" ? each : null;
};

/** @param {string} level @returns {Command} */
const toLevel = (level) => ({
  label: level,
  help: "",
  edits: true,
  when: () => place().rated,
  run: () => setLevel(level),
});

/** @type {Map<string, Command>} */
const COMMANDS = new Map([
  ["a", { label: "Accept", help: "Accept, and go to the next part that is due", run: accept }],
  ["j", { label: "Next part, line or hit (also ↓)", run: () => step(1) }],
  ["k", { label: "The one before (also ↑)", run: () => step(-1) }],
  [
    "l",
    {
      label: "Level",
      help: "Change the level (0 to 4 choose one), or whether it is inferred",
      edits: true,
      when: () => place().rated,
      run: () => setLevel(),
    },
  ],
  ...LEVELS.map((level, rank) => /** @type {const} */ ([String(rank), toLevel(level)])),
  ["e", { label: "Reword", edits: true, when: canReword, run: reword }],
  [
    "m",
    {
      label: "Caps",
      help: "Set the caps of this mechanism",
      edits: true,
      when: () => place().mechanism,
      run: setCaps,
    },
  ],
  [
    "r",
    {
      label: "Rate",
      help: "Rate a criterion that is unrated, or pass between levels and SA",
      edits: true,
      when: () => place().criterion && !place().param,
      run: rate,
    },
  ],
  [
    "+",
    {
      label: "Add",
      help: "Add a limitation",
      edits: true,
      when: () => session.item === "limitations",
      run: addLimitation,
    },
  ],
  [
    "p",
    {
      label: "Private",
      help: "Move words to the private notes",
      edits: true,
      when: () => entry().texts.some(([, text]) => text),
      run: makePrivate,
    },
  ],
  [
    "X",
    {
      label: "Remove",
      help: "Remove a critical gap, a setup step or an opt-in mechanism",
      edits: true,
      when: () => /^(gap-|step-|setup)|-alt-/.test(session.item),
      run: () => save({ type: "remove", item: session.item }),
    },
  ],
  ["]", { label: "Next piece of evidence", when: piece, run: () => stepPiece(1) }],
  ["[", { label: "The piece before", when: piece, run: () => stepPiece(-1) }],
  [
    "o",
    {
      label: "Open its file",
      when: citation,
      run: () => openFile(citation()?.file ?? "", citation()?.lines),
    },
  ],
  [
    "x",
    { label: "Drop the piece", edits: true, when: piece, run: () => takeEvidence("drop_evidence") },
  ],
  [
    "P",
    {
      label: "Move the citation to the private notes",
      edits: true,
      when: citation,
      run: () => takeEvidence("private_citation"),
    },
  ],
  [
    "/",
    {
      label: "Search the code, or find a file",
      run: () => /** @type {HTMLInputElement} */ (part("pattern")).select(),
    },
  ],
  [
    "c",
    {
      label: "Cite",
      help: "Cite the selected lines, or the search",
      edits: true,
      when: () => entry().evidence || place().criterion,
      run: cite,
    },
  ],
  ["n", { label: "Private notes", run: showNotes }],
  ["t", { label: "Tool calls", help: "The tool calls that led here", run: showCalls }],
  [
    "Escape",
    {
      label: "Back",
      help: "Back to the evidence",
      when: () => pane.view !== "evidence" || pick(),
      run: back,
    },
  ],
  ["u", { label: "Undo", help: "Undo (also Ctrl-Z)", run: () => act({ type: "undo" }) }],
  ["S", { label: "Sign", when: () => !isSigned(), run: sign }],
  [
    "R",
    { label: "Reopen", help: "Take the signature off, to edit again", when: isSigned, run: reopen },
  ],
  [
    "F",
    {
      label: "Call it complete",
      help: "Complete a card that has every part, though its audit stopped early",
      edits: true,
      when: () => session.audit.incomplete && !session.audit.lacking.length,
      run: () => save({ type: "complete" }),
    },
  ],
  ["N", { label: "Your name", run: () => askName() }],
  [
    "b",
    {
      label: "Batch",
      help: "All the audits of a batch",
      when: () => session.overview.audits.length > 1,
      run: () => location.assign("#"),
    },
  ],
  ["?", { label: "Keys", run: help }],
]);

/** @type {Record<string, string>} */
const ALIASES = { ArrowDown: "j", ArrowUp: "k", J: "j", K: "k" };
const PAGE_LINES = 30;

function canReword() {
  return session.item === "rule-of-two" || (session.item !== "log" && entry().texts.length > 0);
}

async function accept() {
  await act({ type: "accept" });
  const [next] = due();
  if (next) show(next);
  else say(["Saved. Every part is accepted.", isSigned() ? "" : "Press S to sign."], "good");
}

/** @param {number} by */
function step(by) {
  const next = session.order[session.order.indexOf(session.item) + by];
  if (next) show(next);
}

function reopen() {
  if (!session.reviewer) return askName(reopen);
  const warning = h(
    "p",
    "",
    `The signature of ${session.audit.card.provenance.state.reviewer} comes off, and the card is a draft again.`,
  );
  ask("Reopen the card", warning, "Reopen", () => save({ type: "reopen" }));
}

function help() {
  const rows = [...COMMANDS]
    .filter(([, command]) => command.help !== "")
    .map(([key, command]) =>
      h("p", "", h("kbd", "", key.replace("Escape", "Esc")), command.help ?? command.label),
    );
  ask("Keys", h("div", "keys small", rows));
}

/** @param {string} key */
export function run(key) {
  const command = COMMANDS.get(key);
  if (!command || (command.when && !command.when())) return;
  if (command.edits && isSigned()) say(["The card is signed. Press R to reopen it."], "caution");
  else if (command.edits && !session.reviewer) askName(() => run(key));
  else attempt(command.run);
}

/**
 * The command's button, where it can be used.
 * @param {string} key
 */
export function commandButton(key) {
  const command = COMMANDS.get(key);
  if (!command || (command.when && !command.when()) || (command.edits && isSigned())) return null;
  const label = key === "N" ? session.reviewer || command.label : command.label;
  const isPrimary = key === "a" || (key === "S" && !due().length);
  const element = button(
    label,
    key.replace("Escape", "Esc"),
    () => run(key),
    isPrimary ? "primary" : "",
  );
  element.title = key === "u" ? (session.audit.undo ?? "") : (command.help ?? "");
  element.disabled = key === "u" && !session.audit.undo;
  return element;
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  if (part("desk").hidden || document.querySelector("dialog[open]")) return;
  if (event.target instanceof HTMLInputElement) {
    if (event.key === "Escape") part("code-body").focus();
    return;
  }
  const isChord = event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"));
  if (isChord && (event.key !== "z" || event.shiftKey)) return;
  const key = isChord ? "u" : (ALIASES[event.key] ?? event.key);
  const by = { j: 1, k: -1, PageDown: PAGE_LINES, PageUp: -PAGE_LINES }[key];
  if (by && pane.view !== "evidence") move(by, event.shiftKey);
  else if (by && key.startsWith("Page"))
    part("code-body").scrollBy(0, Math.sign(by) * part("code-body").clientHeight * 0.8);
  else if (!COMMANDS.has(key)) return;
  // A key that is held down, or that comes early, must not act on a part that nobody has seen.
  else if (by || (!event.repeat && document.body.ariaBusy !== "true")) run(key);
  event.preventDefault();
}
