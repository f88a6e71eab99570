// The middle pane: what the card says in one place, beside the rubric's words for it.

/** @import { Criterion, Param, Parameter } from "./types.js" */

import { commandButton, run } from "./commands.js";
import { chip, fill, h, part } from "./dom.js";
import { FLAGS, flagTag, title } from "./names.js";
import { prose } from "./prose.js";
import { entry, LEVELS, PARAMS, place, session } from "./session.js";

export function drawItem() {
  const { criterion, param, rated, mechanism } = place();
  const { flags, accepted } = entry();
  const { audit } = session;
  const [first, ...others] = session.item === "log" ? log(() => true) : texts();
  const body = h(
    "div",
    "body",
    criterion &&
      h(
        "p",
        "muted small context",
        criterion.title,
        param && mechanism?.label && prose(` · ${mechanism.label}`),
      ),
    h(
      "h2",
      "",
      title(session.item),
      rated && chip(rated.level),
      accepted && h("span", "tag good", "accepted"),
    ),
    criterion &&
      h("p", "muted small", criterion.question, param && ` ${audit.parameters[param].question}`),
    flags.map((flag) => h("p", "flag small", flagTag(flag), FLAGS[flag][1])),
    first,
    // Straight after the finding, so that the rung is in view on a small screen too.
    criterion && param && rated && ladder(criterion, param, rated),
    others,
    criterion && !param && whole(criterion),
    facts(),
    param && log((step) => step.criterion === criterion?.id && step.parameter === param),
    criterion?.advice.length
      ? h(
          "details",
          "small muted",
          h("summary", "", "The rubric's notes"),
          criterion.advice.map((note) => h("p", "", prose(note))),
        )
      : null,
  );
  const keys = ["a", "r", "l", "e", "m", "+", "p", "X"];
  fill(
    part("item"),
    body,
    h(
      "div",
      "actions",
      keys.map((key) => commandButton(key)),
    ),
  );
}

function texts() {
  const { improvements } = session.audit.card;
  const own = entry().texts.filter(([label, text]) => text && !label.startsWith("Note on"));
  return own.map(([label, text], index) => {
    const step = session.item === "improvements" && improvements[index];
    const heading = step
      ? `${step.criterion} ${step.parameter}, from ${step.from} to ${step.to}`
      : label;
    const isListed = session.item === "limitations" || session.item === "headline";
    return h(
      "div",
      `text ${label === "Gap" ? "small" : ""}`,
      !isListed && h("h3", "", heading),
      h("p", "", prose(text)),
    );
  });
}

/**
 * @param {Criterion} criterion
 * @param {Param} param
 * @param {Parameter} rated
 */
function ladder(criterion, param, rated) {
  const current = LEVELS.indexOf(rated.level);
  const rungs = LEVELS.map((level, rank) => {
    const className = `rung${Math.abs(rank - current) > 1 ? " far" : ""}`;
    const properties = {
      className,
      title: criterion.ladders[param][level],
      ariaCurrent: rank === current ? "true" : null,
      onclick: () => run(String(rank)),
    };
    return h(
      "button",
      properties,
      chip(level),
      h("span", "", prose(criterion.ladders[param][level])),
    );
  });
  return h("div", "ladder", rungs.reverse());
}

/** @param {Criterion} criterion */
function whole(criterion) {
  const { rating } = place();
  const gathered = (session.gathered.get(`${session.name}/${criterion.id}`) ?? []).map((pick) =>
    h("li", "", h("code", "", "search" in pick ? pick.search : `${pick.file}:${pick.lines}`)),
  );
  const mechanisms = [rating?.default, rating?.opt_in].map((mechanism) => {
    const levels =
      mechanism && PARAMS.flatMap((param) => [param, chip(mechanism.parameters[param].level)]);
    return (
      levels && h("p", "levels small", h("b", "", mechanism.label ? "Opt-in" : "Default"), levels)
    );
  });
  return [
    mechanisms,
    caps(criterion),
    rating &&
      !rating.default &&
      h("p", "notice", h("b", "", "SA means: "), prose(criterion.absent)),
    !rating &&
      h(
        "p",
        "notice",
        "Search or open the code, and press c on lines or on a search to gather evidence. Then press r to rate.",
      ),
    gathered.length > 0 && h("div", "text", h("h3", "", "Gathered"), h("ul", "", gathered)),
  ];
}

/** @param {Criterion} criterion */
function caps(criterion) {
  return criterion.caps_in_force.map(({ opt_in, rule }) =>
    h(
      "p",
      "notice",
      h("b", "", `${rule.id}${opt_in ? " (opt-in)" : ""}, at most ${rule.ceiling.toFixed(2)}. `),
      prose(rule.trigger),
    ),
  );
}

function facts() {
  const { gapIn } = place();
  if (gapIn)
    return caps({ ...gapIn, caps_in_force: gapIn.caps_in_force.filter((cap) => !cap.opt_in) });
  const { profile, rule_of_two } = session.audit.card;
  if (session.item === "rule-of-two" && rule_of_two) {
    return h(
      "p",
      "notice",
      `All three in one default session: ${rule_of_two.same_session ? "yes" : "no"}.`,
    );
  }
  if (session.item !== "profile" || !profile) return null;
  const rows = Object.entries({
    kind: profile.kind ?? "",
    category: profile.category,
    ...profile.surface,
  });
  const cell = (/** @type {string} */ text) => h("td", "", text.replaceAll("_", " "));
  return h(
    "table",
    "small",
    rows.map((row) => h("tr", "", row.map(cell))),
  );
}

/** @param {(step: {criterion: string, parameter: string}) => boolean} isShown */
function log(isShown) {
  const { reaudit_log, edits = [] } = session.audit.card;
  const levels = reaudit_log
    .filter(isShown)
    .map(({ criterion, parameter, from, to, reason, reviewer }) => {
      const heading = `${criterion} ${parameter} from ${from} to ${to}, by ${reviewer ?? "the audit"}`;
      return h("div", "text small", h("h3", "", heading), h("p", "", prose(reason)));
    });
  if (session.item !== "log") return levels;
  const others = edits.map(({ reviewer, change }) =>
    h("p", "small", h("span", "muted", `${reviewer}: `), change),
  );
  return levels.length + others.length > 0
    ? [...levels, ...others]
    : [h("p", "muted", "No changes.")];
}
