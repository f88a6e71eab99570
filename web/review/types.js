// The shapes that src/review/view.rs and src/review/source.rs send.

/**
 * @typedef {"S" | "C" | "D" | "B"} Param
 * @typedef {{type: "lines", file: string, lines: string, quote?: string, note?: string, moved_from?: string}} Citation
 * @typedef {{type: "search", command: string, scope: string[], hits: number, note?: string}} Search
 * @typedef {Citation | Search} Evidence
 * @typedef {{level: string, status: string, finding: string, gap?: string}} Parameter
 * @typedef {{id: string, reason: string}} Cap
 * @typedef {{parameters: Record<Param, Parameter>, caps: Cap[], label?: string}} Mechanism
 * @typedef {{summary: string, default?: Mechanism, opt_in?: Mechanism}} Rating
 * @typedef {{criterion: string, parameter: string, from: string, to: string}} Step
 */

/**
 * @typedef {object} Card
 * @property {{name: string, subpath: string | null, pin: Record<string, string>}} subject
 * @property {{rater: {type: string, name?: string}, state: {type: string, reviewer?: string}}} provenance
 * @property {{kind: string | null, category: string, surface: Record<string, string>} | null} profile
 * @property {Record<string, Rating | undefined>} ratings
 * @property {(Step & {reason: string, reviewer?: string})[]} reaudit_log
 * @property {{reviewer: string, change: string}[]} [edits]
 * @property {{criterion: string}[]} critical_gaps
 * @property {Step[]} improvements
 * @property {{untrusted_input: string, sensitive_data: string, state_change_or_egress: string, same_session: boolean} | null} rule_of_two
 */

/**
 * @typedef {{id: string, ceiling: number, trigger: string}} CapRule
 * @typedef {object} Criterion
 * @property {string} id
 * @property {string} title
 * @property {string} question
 * @property {string} absent
 * @property {string[]} advice
 * @property {Record<Param, Record<string, string>>} ladders
 * @property {CapRule[]} caps
 * @property {{opt_in: boolean, rule: CapRule}[]} caps_in_force
 * @property {string | null} score
 * @property {boolean} opt_in_counts
 */

/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {string[]} flags
 * @property {[label: string, text: string][]} texts
 * @property {Evidence[] | null} evidence
 * @property {string} digest
 * @property {boolean} accepted
 */

/**
 * @typedef {object} Summary
 * @property {string} title
 * @property {{label: string, meaning: string, tone: string}} standing
 * @property {string} score
 * @property {string | null} band
 * @property {number} items
 * @property {number} accepted
 * @property {number} flagged
 */

/**
 * @typedef {object} Audit
 * @property {string} revision
 * @property {Summary} summary
 * @property {Card} card
 * @property {string | null} incomplete
 * @property {string[]} lacking
 * @property {boolean} has_other_rubric
 * @property {Criterion[]} criteria
 * @property {Record<Param, {name: string, question: string}>} parameters
 * @property {Entry[]} queue
 * @property {string | null} undo
 */

/**
 * @typedef {{audits: {name: string, summary?: Summary, error?: string}[], reviewer: string | null, has_key: boolean}} Overview
 * @typedef {{number: number, text: string, cited: boolean, quoted: boolean, skipped_before: number}} Line
 * @typedef {{role: string, within: string | null, comments: number[], lines: Line[]}} Excerpt
 * @typedef {{count: number, searched: number, matches: {file: string, role: string, number: number, text: string}[]}} Hits
 * @typedef {Excerpt | Hits | {error: string}} Shown
 * @typedef {{conversation: string, said: string | null, name: string, arguments: string, result: string | null}} Call
 * @typedef {{place: string, message: string}} Finding
 * @typedef {{citations: number, searches: number, failures: Finding[], warnings: Finding[]}} Checks
 * @typedef {{file: string, lines: string, quote: string} | {search: string}} Pick
 */

export {};
