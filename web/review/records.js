// The audit's private records, shown in the right pane: its tool calls and its notes.

/** @import { Call } from "./types.js" */

import { claimPane, move, present } from "./code.js";
import { h } from "./dom.js";
import { prose } from "./prose.js";
import { entry, lookup, place, session } from "./session.js";

export async function showCalls() {
  const isWanted = claimPane();
  const { criterion, gapIn } = place();
  const topic =
    (criterion ?? gapIn)?.id ?? (session.item === "profile" ? "profile" : "second-pass");
  /** @type {Call[]} */
  const calls = await lookup({ what: "calls", topic });
  if (!isWanted()) return;
  const quotes = (entry().evidence ?? []).flatMap((each) =>
    each.type === "lines" && each.quote ? [each.quote] : [],
  );
  const list = calls.map((call, index) => [
    calls[index - 1]?.conversation !== call.conversation && h("p", "hit-file", call.conversation),
    call.said && h("p", "small muted said", call.said),
    h(
      "details",
      "call",
      h(
        "summary",
        "",
        h("b", "", call.name),
        quotes.some((quote) => call.result?.includes(quote)) &&
          h("span", "tag good", "saw the evidence"),
        call.arguments,
      ),
      h("pre", "muted", call.arguments),
      h("pre", "", call.result),
    ),
  ]);
  const none = h(
    "p",
    "muted waiting",
    "There are none: no model of ours rated this, or the transcript is gone.",
  );
  present("record", `Tool calls for ${topic}`, calls.length ? list : none);
  move(1, false);
}

export async function showNotes() {
  const isWanted = claimPane();
  /** @type {string | null} */
  const notes = await lookup({ what: "notes" });
  if (!isWanted()) return;
  const sections = (notes ?? "")
    .split("\n## ")
    .slice(1)
    .map((section) => {
      const [heading, ...lines] = section.split("\n");
      return h(
        "div",
        "text small basis",
        h("h3", "", heading),
        lines.map((line) => h("p", "", prose(line))),
      );
    });
  const advice = h(
    "p",
    "muted small",
    "The card must not give these away. Nothing has verified them.",
  );
  present(
    "record",
    "Private notes",
    sections.length ? [advice, ...sections] : h("p", "muted", notes ?? "There are none."),
  );
}
