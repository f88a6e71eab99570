// The dialogs for each kind of edit, and for signing.

/** @import { Checks } from "./types.js" */

import { pane, pick } from "./code.js";
import { counted, h, say } from "./dom.js";
import { ask, check, choice, control, field } from "./form.js";
import { title } from "./names.js";
import { act, due, entry, LEVELS, lookup, place, Refusal, save, session } from "./session.js";

function nameField() {
  const { edits = [], reaudit_log } = session.audit.card;
  const last = [...reaudit_log, ...edits].findLast((each) => each.reviewer)?.reviewer;
  const value = session.reviewer || (last ?? "");
  const input = h("input", {
    name: "name",
    value,
    required: true,
    maxLength: 100,
    autocomplete: "name",
  });
  return h("label", "field", h("span", "", "Your name, as it goes on the card"), input);
}

/** @param {string} name */
function setReviewer(name) {
  session.reviewer = name.trim();
  sessionStorage.setItem("reviewer", session.reviewer);
  session.draw();
}

export function askName(then = () => {}) {
  const dialog = ask("Who is reviewing?", nameField(), "Continue", ({ text }) => {
    setReviewer(text("name"));
    dialog.close();
    if (session.reviewer) then();
  });
  control(dialog, "name").select();
}

/** @param {string} [level] */
export function setLevel(level) {
  const { criterion, param, rated } = place();
  if (!criterion || !param || !rated) return;
  const ladder = criterion.ladders[param];
  /** @type {[string, string][]} */
  const options = [...LEVELS, "SA"].map((each) => [
    each,
    `${each}: ${ladder[each] ?? "the risk does not exist here"}`,
  ]);
  const content = [
    choice(`Level, now ${rated.level}`, "level", options, level ?? rated.level),
    field("Reason, for the re-audit log", "reason"),
    field("Finding", "finding", rated.finding),
    field("Gap: what the next rung lacks", "gap"),
    check(
      "Inferred: the evidence does not show this level (at most L2)",
      "inferred",
      rated.status === "inferred",
    ),
  ];
  const dialog = ask(title(session.item), content, "Save", ({ text, has }) => {
    const texts = { reason: text("reason"), finding: text("finding"), gap: text("gap") };
    return save({
      type: "level",
      item: session.item,
      level: text("level"),
      inferred: has("inferred"),
      ...texts,
    });
  });
  // The old gap speaks of another rung, so the new next rung stands in until it is reworded.
  const [chosen, gap] = [control(dialog, "level"), control(dialog, "gap")];
  let suggested = "";
  chosen.onchange = () => {
    const next =
      chosen.value === "SA" ? undefined : ladder[LEVELS[LEVELS.indexOf(chosen.value) + 1]];
    if (gap.value !== suggested) return;
    suggested = chosen.value === rated.level ? (rated.gap ?? "") : next ? `${next}.` : "";
    gap.value = suggested;
  };
  chosen.dispatchEvent(new Event("change"));
  if (level) control(dialog, "reason").focus();
}

export function reword() {
  if (session.item === "rule-of-two") return rewordRuleOfTwo();
  const { texts } = entry();
  const fields = texts.map(([label, text]) => field(label, label, text));
  const isList = ["improvements", "limitations", "setup"].includes(session.item);
  const hint = isList && h("p", "muted small", "Clear an entry to remove it.");
  ask(`Reword: ${title(session.item)}`, [hint, fields], "Save", ({ text }) => {
    const reworded = texts.map(([label]) => [label, text(label)]);
    return save({ type: "reword", item: session.item, texts: Object.fromEntries(reworded) });
  });
}

function rewordRuleOfTwo() {
  const now = session.audit.card.rule_of_two;
  const legs = /** @type {const} */ ([
    "untrusted_input",
    "sensitive_data",
    "state_change_or_egress",
  ]);
  const fields = legs.map((leg) => field(leg.replaceAll("_", " "), leg, now?.[leg]));
  const same = check("One default session has all three", "same", now?.same_session);
  ask("Rule-of-Two check", [fields, same], "Save", ({ text, has }) => {
    const written = Object.fromEntries(legs.map((leg) => [leg, text(leg)]));
    return save({ type: "rule_of_two", check: { ...written, same_session: has("same") } });
  });
}

export function addLimitation() {
  ask("Add a limitation", field("Limitation", "text"), "Save", ({ text }) =>
    save({ type: "add_limitation", text: text("text") }),
  );
}

export function setCaps() {
  const { criterion, mechanism, isOptIn } = place();
  if (!criterion || !mechanism) return;
  const rules = criterion.caps.filter((rule) => !(isOptIn && rule.id === "G1"));
  const content = rules.map(({ id, ceiling, trigger }) => {
    const named = mechanism.caps.find((cap) => cap.id === id);
    const label = [h("b", "", `${id}, at most ${ceiling.toFixed(2)}. `), trigger];
    return h(
      "div",
      "cap",
      check(label, id, Boolean(named)),
      field("Reason", `why ${id}`, named?.reason),
    );
  });
  ask(`Caps on ${criterion.id}${isOptIn ? " opt-in" : ""}`, content, "Save", ({ text, has }) => {
    const caps = rules
      .filter(({ id }) => has(id))
      .map(({ id }) => ({ id, reason: text(`why ${id}`) }));
    const implied = mechanism.caps.filter((cap) => !rules.some((rule) => rule.id === cap.id));
    return save({
      type: "caps",
      criterion: criterion.id,
      opt_in: isOptIn,
      caps: [...implied, ...caps],
    });
  });
}

export function cite() {
  const picked = pick();
  const { criterion } = place();
  if (!picked) throw new Refusal(["Select lines first: click them, or open a file with o or /."]);
  const what =
    "search" in picked ? `the search ${picked.search}` : `${picked.file}:${picked.lines}`;
  if (criterion && !entry().evidence) {
    const key = `${session.name}/${criterion.id}`;
    session.gathered.set(key, [...(session.gathered.get(key) ?? []), picked]);
    session.draw();
    return say([`Gathered ${what}. Nothing is saved until you rate ${criterion.id} with r.`]);
  }
  const note = field(
    "search" in picked ? "What it shows, and what any hits are" : "What it shows (optional)",
    "note",
  );
  ask(`Add to ${title(session.item)}`, [h("p", "", h("code", "", what)), note], "Add", ({ text }) =>
    save({ type: "add_evidence", item: session.item, evidence: { ...picked, note: text("note") } }),
  );
}

/** @param {"drop_evidence" | "private_citation"} type */
export function takeEvidence(type) {
  return save({ type, item: session.item, index: pane.piece }).then(
    () => type === "private_citation" && tellOfEchoes(),
  );
}

export function makePrivate() {
  const texts = entry().texts.filter(([, text]) => text);
  const marked = getSelection()?.toString().trim() ?? "";
  const [label, whole] = texts.find(([, text]) => marked && text.includes(marked)) ?? texts[0];
  const content = [
    h(
      "p",
      "muted small",
      "The words go to private-notes.md, and leave every part of the card that has them. The log says only that a detail was moved.",
    ),
    choice(
      "From",
      "label",
      texts.map(([each]) => [each, each]),
      label,
    ),
    field(
      "The detail: delete what may stay on the card",
      "detail",
      marked && whole.includes(marked) ? marked : whole,
    ),
    field("Neutral words to put in its place", "neutral"),
  ];
  const dialog = ask("Move a detail to the private notes", content, "Move", async ({ text }) => {
    await save({
      type: "private_text",
      item: session.item,
      label: text("label"),
      detail: text("detail"),
      neutral: text("neutral"),
    });
    tellOfEchoes();
  });
  const from = control(dialog, "label");
  from.onchange = () => {
    control(dialog, "detail").value = texts[texts.findIndex(([each]) => each === from.value)][1];
  };
  control(dialog, marked ? "neutral" : "detail").focus();
}

function echoes() {
  return due()
    .filter((id) => entry(id).flags.includes("echo"))
    .map(title)
    .join(", ");
}

function tellOfEchoes() {
  if (echoes()) say([`Saved. These may still give a private detail away: ${echoes()}.`], "caution");
}

export async function sign() {
  /** @type {Checks} */
  const { citations, searches, failures, warnings } = await lookup({ what: "checks" });
  const { summary, incomplete } = session.audit;
  const left = summary.items - summary.accepted;
  const findings = [...failures, ...warnings].map((each) =>
    h("p", "small", h("b", "", `${each.place}: `), each.message),
  );
  const content = [
    incomplete && h("p", "notice danger", `The card is incomplete: ${incomplete}`),
    failures.length
      ? h("p", "notice danger", `Verification finds ${counted(failures.length, "failure")}.`)
      : h(
          "p",
          "notice good",
          `The evidence holds against the code: ${citations} cited, ${searches} searched.`,
        ),
    findings,
    left > 0 &&
      h("p", "notice caution", `You have not accepted ${left} of the ${summary.items} parts.`),
    echoes() && h("p", "notice danger", `These may give a private detail away: ${echoes()}.`),
    nameField(),
    h(
      "p",
      "muted small",
      session.overview.has_key
        ? "Your SSH key signs it too. If the key needs a passphrase or a touch, give it where review is running."
        : "The card gets a digest, which catches accidents and not forgers. For an SSH signature, start review with --key.",
    ),
  ];
  const verb = incomplete || failures.length ? "" : "Sign";
  ask(`Sign ${summary.title} at ${summary.score}`, content, verb, async ({ text }) => {
    await act({ type: "sign", reviewer: text("name") });
    setReviewer(text("name"));
  });
}
