// Where the reviewer is: the bar at the top, the card's table, the queue, and a batch's audits.

/** @import { Criterion, Summary } from "./types.js" */

import { commandButton } from "./commands.js";
import { chip, counted, fill, h, part } from "./dom.js";
import { flagTag, title } from "./names.js";
import { entry, PARAMS, place, session } from "./session.js";

export function drawTop() {
  const { summary, card, has_other_rubric } = session.audit;
  const { rater } = card.provenance;
  const pin = Object.values(card.subject.pin)[0].slice(0, 10);
  document.title = `${summary.title} · depthscore review`;
  fill(
    part("top"),
    commandButton("b"),
    h("h1", "", summary.title),
    standing(summary),
    has_other_rubric &&
      h(
        "span",
        {
          className: "tag",
          title:
            "The audit used another version of the rubric, so its rungs may have read differently. Name it with --rubric.",
        },
        "other rubric",
      ),
    h(
      "span",
      "muted small origin",
      `${pin} · rated by ${rater.name ?? rater.type.replace("_", " ")}`,
    ),
    h("span", { id: "score" }, h("b", "", summary.score), ` / 10 ${summary.band ?? ""}`),
    progress(summary),
    ["N", "u", "?", "F", "R", "S"].map((key) => commandButton(key)),
  );
}

/** @param {Summary} summary */
function standing({ standing }) {
  return h(
    "span",
    { className: `tag standing ${standing.tone}`, title: standing.meaning },
    standing.label,
  );
}

/** @param {Summary} summary */
function progress({ accepted, items }) {
  return h(
    "label",
    "progress small muted",
    h("progress", { max: items, value: accepted }),
    `${accepted} of ${items} accepted`,
  );
}

export function drawQueue() {
  const isUrgent = (/** @type {string} */ id) => session.urgent.includes(id);
  const urgent = session.order.filter(isUrgent);
  const scrolled = part("queue").querySelector(".list")?.scrollTop ?? 0;
  const list = h(
    "div",
    "list",
    urgent.length > 0 && [h("h2", "", "Look closely"), ...urgent.map(row)],
    h("h2", "", "The rest"),
    session.order.filter((id) => !isUrgent(id)).map(row),
  );
  const head = ["", ...PARAMS, "Score"].map((name) => h("span", "muted", name));
  fill(part("queue"), h("div", "grid", head, session.audit.criteria.map(gridRow)), list);
  list.scrollTop = scrolled;
  list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {string} id
 * @param {string} className
 * @param {import("./dom.js").Child[]} children
 */
function link(id, className, ...children) {
  const { accepted } = entry(id);
  const properties = {
    href: `#${encodeURIComponent(session.name)}/${id}`,
    className: `${className}${accepted ? " accepted" : ""}`,
    title: `${title(id)}${accepted ? ", accepted" : ""}`,
    ariaCurrent: id === session.item ? "true" : null,
    // Both lists are walked with j and k, so that Tab leads on to the rating.
    tabIndex: -1,
  };
  return h("a", properties, ...children);
}

/** @param {string} id */
function row(id) {
  const { rated } = place(id);
  const flags = entry(id).flags.filter((flag) => flag !== "high" && !(rated && flag === "absent"));
  return link(
    id,
    "row",
    h("span", "name", title(id)),
    flags.slice(0, 1).map(flagTag),
    rated && chip(rated.level),
  );
}

/** @param {Criterion} criterion */
function gridRow({ id, title, score, opt_in_counts }) {
  const cells = PARAMS.map((param) => {
    const item = `${id}${opt_in_counts ? "-alt" : ""}-${param}`;
    const { rated } = place(item);
    if (rated) return link(item, `level ${rated.level}`, rated.level);
    return score ? link(id, "level SA", "SA") : link(id, "level unrated", "–");
  });
  const name = h("span", { className: "muted", title }, id, opt_in_counts && h("sup", "", "alt"));
  return [name, ...cells, link(id, "level", score ?? "–")];
}

export function drawBatch() {
  const { audits } = session.overview;
  const isSigned = (/** @type {Summary | undefined} */ summary) =>
    summary?.standing.label === "signed";
  const rows = audits
    .toSorted((a, b) => Number(isSigned(a.summary)) - Number(isSigned(b.summary)))
    .map(({ name, summary, error }) => {
      const cells = summary
        ? [standing(summary), summary.score, String(summary.flagged), progress(summary)].map(
            (cell) => h("td", "", cell),
          )
        : h("td", { colSpan: 4 }, error);
      return h(
        "tr",
        "",
        h("th", "", h("a", { href: `#${encodeURIComponent(name)}` }, name)),
        cells,
      );
    });
  const signed = audits.filter((audit) => isSigned(audit.summary)).length;
  const columns = ["Audit", "State", "Score", "To look at closely", "Progress"];
  document.title = "depthscore review";
  fill(
    part("top"),
    h("h1", "", "Review"),
    h("span", "muted", `${signed} of ${counted(audits.length, "card")} signed`),
  );
  const head = h(
    "thead",
    "",
    h(
      "tr",
      "",
      columns.map((name) => h("th", "", name)),
    ),
  );
  fill(part("batch"), h("table", "", head, h("tbody", "", rows)));
  part("batch").querySelector("a")?.focus();
}
