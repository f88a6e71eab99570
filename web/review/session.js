// What the page knows, and how it asks the server. The card itself is only ever changed there.

/** @import { Audit, Entry, Overview, Param, Pick } from "./types.js" */

import { say } from "./dom.js";

/** @type {Param[]} */
export const PARAMS = ["S", "C", "D", "B"];
export const LEVELS = ["L0", "L1", "L2", "L3", "L4"];

export const session = {
  /** @type {Overview} */
  overview: { audits: [], reviewer: null, has_key: false },
  name: "",
  /** Set whenever `name` is. */
  audit: /** @type {Audit} */ ({}),
  item: "",
  /** @type {string[]} The items that were flagged when they were first seen: none changes places. */
  urgent: [],
  /** @type {string[]} */
  order: [],
  /** @type {Map<string, Pick[]>} Evidence gathered for criteria that are yet to be rated. */
  gathered: new Map(),
  reviewer: sessionStorage.getItem("reviewer") ?? "",
  draw: () => {},
};

export class Refusal extends Error {
  /**
   * @param {string[]} reasons
   * @param {boolean} isStale
   */
  constructor(reasons, isStale = false) {
    super(reasons.join(" "));
    this.reasons = reasons;
    this.isStale = isStale;
  }
}

/**
 * @param {string} path
 * @param {object} [body]
 */
export async function request(path, body) {
  const headers = { "content-type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const response = await fetch(path, options).catch(() => {
    throw new Refusal([
      "The server does not answer. Run depthscore review again and open its new address; all that was shown as saved is on disk.",
    ]);
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type") === "application/json";
  const reasons = isJson ? (await response.json()).reasons : [await response.text()];
  throw new Refusal(reasons, response.status === 409);
}

function address(name = session.name) {
  return `audits/${encodeURIComponent(name)}`;
}

/** @param {Record<string, string>} query */
export function lookup(query) {
  return request(`${address()}/lookup?${new URLSearchParams(query)}`);
}

/**
 * @param {string} name
 * @param {string} [item]
 */
export async function load(name, item) {
  const audit = await request(address(name));
  if (name !== session.name) Object.assign(session, { name, order: [], urgent: [], item: "" });
  adopt(audit, item);
}

/**
 * @param {Audit} audit
 * @param {string} [item]
 */
function adopt(audit, item = session.item) {
  const position = session.order.indexOf(item);
  const ids = audit.queue.map((entry) => entry.id);
  const fresh = audit.queue.filter((entry) => !session.order.includes(entry.id));
  session.urgent.push(...fresh.filter((entry) => entry.flags.length).map((entry) => entry.id));
  const order = [...session.order, ...fresh.map((entry) => entry.id)];
  const rank = (/** @type {string} */ id) => Number(!session.urgent.includes(id));
  session.order = order.filter((id) => ids.includes(id)).sort((a, b) => rank(a) - rank(b));
  session.audit = audit;
  const fallback = session.order[position] ?? due()[0] ?? session.order[0];
  show(ids.includes(item) ? item : fallback);
}

/** @param {string} item */
export function show(item) {
  session.item = item;
  history.replaceState(null, "", `#${encodeURIComponent(session.name)}/${item}`);
  session.draw();
}

/** The items that are not accepted, from the one after this one round to it. */
export function due() {
  const after = session.order.indexOf(session.item) + 1;
  const round = [...session.order.slice(after), ...session.order.slice(0, after)];
  return round.filter((id) => !entry(id).accepted);
}

export function entry(id = session.item) {
  return /** @type {Entry} */ (session.audit.queue.find((each) => each.id === id));
}

/** What an item's id, such as `C4-alt-S`, says about where on the card it is. */
export function place(id = session.item) {
  const [head, ...rest] = id.split("-");
  const { card, criteria } = session.audit;
  const param = PARAMS.find((each) => each === rest.at(-1));
  const isOptIn = rest[0] === "alt";
  const rating = card.ratings[head];
  const mechanism = isOptIn ? rating?.opt_in : rating?.default;
  const criterion = criteria.find((each) => each.id === head);
  const gap = head === "gap" ? card.critical_gaps[Number(rest[0]) - 1] : undefined;
  return {
    gapIn: criteria.find((each) => each.id === gap?.criterion),
    criterion,
    param,
    isOptIn,
    rating,
    mechanism,
    rated: param && mechanism?.parameters[param],
  };
}

/**
 * Has the server do something, and shows the card as it then is on disk.
 * @param {{type: string, reviewer?: string, edit?: object}} action
 */
export async function act(action) {
  try {
    const change = { revision: session.audit.revision, item: session.item, action };
    const answer = await request(address(), change);
    const before = session.audit.summary.score;
    adopt(answer.audit, answer.item);
    const after = session.audit.summary.score;
    const score = before === after ? [] : [`The score goes from ${before} to ${after}.`];
    say(["Saved.", ...answer.notices, ...score], "good");
  } catch (error) {
    if (error instanceof Refusal && error.isStale) await load(session.name);
    throw error;
  }
}

/** @param {{type: string} & Record<string, unknown>} edit */
export function save(edit) {
  return act({ type: "edit", reviewer: session.reviewer, edit });
}

let running = 0;

/**
 * Runs what the reviewer asked for, and says so if it fails.
 * @param {() => unknown} work
 */
export async function attempt(work) {
  running += 1;
  document.body.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    say([error instanceof Error ? error.message : String(error)], "danger");
    if (!(error instanceof Refusal)) throw error;
  } finally {
    running -= 1;
    document.body.ariaBusy = String(running > 0);
  }
}
