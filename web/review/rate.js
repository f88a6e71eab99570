// Rating a whole criterion: one that has no rating, or one that passes between levels and SA.

/** @import { Evidence, Pick } from "./types.js" */

import { h } from "./dom.js";
import { ask, check, choice, control, field } from "./form.js";
import { entry, LEVELS, PARAMS, place, save, session } from "./session.js";

/** @type {Map<string, FormData>} What was typed, since the dialog is left to find more evidence. */
const drafts = new Map();

export function rate() {
  const { criterion, rating } = place();
  if (!criterion) return;
  const key = `${session.name}/${criterion.id}`;
  const pieces = [...(entry().evidence ?? []), ...(session.gathered.get(key) ?? [])].map(claimOf);
  const evidence = (/** @type {string} */ part) =>
    pieces.length
      ? pieces.map(({ label }, index) => check(h("code", "", label), `${part} evidence ${index}`))
      : h(
          "p",
          "muted small",
          "No evidence is gathered yet. Close this, and press c on lines or on a search. What you typed is kept.",
        );
  const parameters = PARAMS.map((param) =>
    h(
      "fieldset",
      "",
      choice(
        session.audit.parameters[param].name,
        `${param} level`,
        LEVELS.map((level) => [level, `${level}: ${criterion.ladders[param][level]}`]),
      ),
      h(
        "div",
        "pair",
        field("Finding", `${param} finding`),
        field("Gap (empty: the next rung's words)", `${param} gap`),
      ),
      evidence(param),
      check("Inferred", `${param} inferred`),
    ),
  );
  const content = [
    rating &&
      h(
        "p",
        "muted small",
        "This replaces the whole rating, with its caps and any opt-in mechanism.",
      ),
    field("Summary, in plain words", "summary"),
    rating && field("Reason, for the re-audit log", "reason"),
    h(
      "div",
      "modes",
      check(`SA: ${criterion.absent}`, "absent", Boolean(rating?.default)),
      h("div", "as-levels", parameters),
      h("fieldset", "as-absent", evidence("absent"), field("What any hits are", "hits")),
    ),
  ];
  const dialog = ask(
    `Rate ${criterion.id} ${criterion.title}`,
    content,
    "Save",
    async ({ text, has }) => {
      const chosen = (/** @type {string} */ part) =>
        pieces.filter((_, index) => has(`${part} evidence ${index}`)).map(({ claim }) => claim);
      const levels = PARAMS.map((param) => {
        const level = text(`${param} level`);
        const next = criterion.ladders[param][LEVELS[LEVELS.indexOf(level) + 1]];
        const words = {
          finding: text(`${param} finding`),
          gap: text(`${param} gap`) || (next && `${next}.`),
        };
        return [
          param,
          { level, ...words, evidence: chosen(param), inferred: has(`${param} inferred`) },
        ];
      });
      const absent = chosen("absent").map((claim) => ({ note: text("hits"), ...claim }));
      const claim = {
        summary: text("summary"),
        ...(has("absent") ? { absent: absent.length ? absent : [{}] } : Object.fromEntries(levels)),
      };
      await save({ type: "rate", criterion: criterion.id, claim, reason: text("reason") });
      drafts.delete(key);
      session.gathered.delete(key);
      session.draw();
    },
  );
  for (const [name, value] of drafts.get(key) ?? []) {
    const input = control(dialog, name);
    if (input?.type === "checkbox") input.checked = true;
    else if (input) input.value = String(value);
  }
  dialog.oninput = () => drafts.set(key, new FormData(dialog.querySelector("form") ?? undefined));
}

/** @param {Evidence | Pick} piece */
function claimOf(piece) {
  if ("file" in piece) {
    const { file, lines, quote } = piece;
    return { label: `${file}:${lines}`, claim: { file, lines, quote } };
  }
  if ("command" in piece) {
    return {
      label: piece.command,
      claim: { search: piece.command, paths: piece.scope, note: piece.note },
    };
  }
  const ignore_case = piece.search === piece.search.toLowerCase();
  return { label: piece.search, claim: { search: piece.search, ignore_case } };
}
