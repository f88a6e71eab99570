// The words for items and flags.

import { h } from "./dom.js";
import { place, session } from "./session.js";

/** @type {Record<string, [label: string, advice: string]>} */
export const FLAGS = {
  missing: ["missing", "The audit left this out. The card cannot be signed without it."],
  echo: [
    "private?",
    "These words or lines resemble something in the private notes (n). Do they give it away?",
  ],
  disputed: ["disputed", "Independent samples disagreed here."],
  absent: ["SA", "SA earns full marks. Would these searches find the risk under another name?"],
  high: ["high", "Every element of the rung must be met. Look for a way round the control."],
  cap: ["cap", "A cap needs its trigger shown in the code."],
  inferred: ["inferred", "The level is a judgement that the evidence does not show."],
  moved: ["moved", "A quote was not at the lines named. Is this the place that was meant?"],
};

/** @type {Record<string, string>} */
const SECTIONS = {
  headline: "Headline",
  "rule-of-two": "Rule-of-Two check",
  improvements: "Improvements",
  setup: "Safest setup",
  profile: "Profile",
  limitations: "Limitations",
  log: "Re-audit log",
};

/** @param {string} id */
export function title(id) {
  const { criterion, param, isOptIn, gapIn } = place(id);
  if (criterion && param) {
    const [name] = session.audit.parameters[param].name.split(" & ");
    return `${criterion.id} ${isOptIn ? "opt-in " : ""}${name}`;
  }
  if (criterion) return `${criterion.id} as a whole`;
  if (gapIn) return `${gapIn.id} critical gap`;
  return SECTIONS[id] ?? id.replace("step-", "Setup step ");
}

/** @param {string} flag */
export function flagTag(flag) {
  return h(
    "span",
    `tag ${["missing", "echo"].includes(flag) ? "danger" : "caution"}`,
    FLAGS[flag][0],
  );
}
