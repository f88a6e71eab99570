// Fills in the compare page from two of the cards' scripts. Their text is only ever set as text.
(() => {
  /**
   * @typedef {object} Figures
   * @property {string[]} grades
   * @property {string} score
   * @property {?string} cap
   * @property {boolean} critical
   * @property {boolean} alt
   * @property {boolean} absent
   *
   * @typedef {object} Overview
   * @property {string} name
   * @property {string} score
   * @property {?string} band
   * @property {string} rater
   * @property {{label: string, tone: string}} standing
   * @property {{shade: string, rated: ?Figures}[]} cells
   *
   * @typedef {{param: string, grade: string, text: string}} Finding
   *
   * @typedef {object} Side
   * @property {string} slug
   * @property {Overview} overview
   * @property {?string} configuration
   * @property {string} headline
   * @property {string[]} gaps
   * @property {{summary: ?string, findings: Finding[]}[]} criteria
   */

  const form = /** @type {HTMLFormElement} */ (document.getElementById("sides"));
  const comparison = /** @type {HTMLElement} */ (document.getElementById("comparison"));
  const problem = /** @type {HTMLElement} */ (document.getElementById("problem"));
  const reasons = /** @type {HTMLInputElement} */ (form.querySelector("input"));
  const pickers = [...form.querySelectorAll("select")];
  /** @type {Map<string, Side>} */
  const loaded = new Map();
  let latestRequest = 0;

  /**
   * @param {string} tag
   * @param {string} className
   * @param {(Node | string)[]} children
   */
  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    element.className = className;
    element.append(...children);
    return element;
  }

  /** @param {?string} text */
  function prose(text) {
    const pieces = (text ?? "").split(/`([^`]*)`/);
    return pieces.map((piece, index) => (index % 2 ? make("code", "", piece) : piece));
  }

  /**
   * @param {string} slug
   * @returns {Promise<Side | undefined>}
   */
  async function load(slug) {
    if (slug && !loaded.has(slug)) {
      const script = document.createElement("script");
      script.src = `cards/${slug}.js`;
      await new Promise((settle) => {
        script.addEventListener("load", settle);
        script.addEventListener("error", settle);
        document.head.append(script);
      });
      script.remove();
    }
    return loaded.get(slug);
  }

  /** @param {Side} side */
  function total({ slug, overview }) {
    const link = make("a", "", overview.name);
    link.setAttribute("href", `cards/${slug}.html`);
    const state = make("span", `tag ${overview.standing.tone}`, overview.standing.label);
    return [
      make("p", "figures", make("b", "sum", overview.score), overview.band ?? "No score", state),
      make("p", "small muted", link, ` · rater: ${overview.rater}`),
    ];
  }

  /**
   * @param {Side} side
   * @param {Side} other
   * @param {number} index
   */
  function criterion(side, other, index) {
    const { shade, rated } = side.overview.cells[index] ?? { shade: "unrated", rated: null };
    const line = make("p", "figures", make("span", `level ${shade}`, rated?.score ?? "–"));
    const levels = rated?.absent ? "no such risk (SA)" : rated?.grades.join(" ");
    line.append(make("span", "muted", levels ?? "not rated"));
    const rival = other.overview.cells[index]?.rated;
    const lead = rated && rival ? Number(rated.score) - Number(rival.score) : 0;
    if (lead > 0) line.append(make("span", "lead", `+${lead.toFixed(2)}`));
    if (rated?.cap) {
      const cap = `${rated.alt ? "opt-in, " : ""}cap ${rated.cap}`;
      line.append(make("span", rated.critical ? "tag danger" : "tag", cap));
    }
    const words = side.criteria[index];
    if (!reasons.checked || !words) return [line];
    const findings = words.findings.map(({ param, grade, text }) =>
      make("p", "small", make("span", `level ${grade}`, `${param} ${grade}`), " ", ...prose(text)),
    );
    return [line, make("div", "reasons", make("p", "", ...prose(words.summary)), ...findings)];
  }

  /** @param {Side} side */
  function gaps(side) {
    const items = side.gaps.map((gap) => make("li", "", ...prose(gap)));
    if (items.length > 0) return [make("ul", "", ...items)];
    return [side.overview.band ? "None." : "Not established: the audit did not finish."];
  }

  /** @type {Record<string, (side: Side, other: Side, index: number) => (Node | string)[]>} */
  const parts = {
    total,
    criterion,
    gaps,
    headline: (side) => prose(side.headline),
    configuration: (side) => prose(side.configuration),
  };

  /** @param {string} message Empty where all is well. */
  function report(message) {
    problem.textContent = message;
    problem.hidden = !message;
    comparison.hidden = Boolean(message);
  }

  async function show() {
    const request = ++latestRequest;
    const [a, b] = await Promise.all(pickers.map((picker) => load(picker.value)));
    if (request !== latestRequest) return;
    if (!a || !b) {
      report("A card to compare is not on this site. Choose two from the lists.");
      return;
    }
    for (const [part, draw] of Object.entries(parts)) {
      for (const [index, row] of comparison.querySelectorAll(`[data-part=${part}]`).entries()) {
        row.children[1]?.replaceChildren(...draw(a, b, index));
        row.children[2]?.replaceChildren(...draw(b, a, index));
      }
    }
    report("");
  }

  function restore() {
    const view = new URLSearchParams(location.hash.slice(1));
    const [first, second] = pickers;
    const top = first?.value ?? "";
    for (const picker of pickers) picker.value = view.get(picker.name) ?? picker.value;
    if (second && !view.has("b") && second.value === first?.value) second.value = top;
    reasons.checked = view.has("reasons");
    return show();
  }

  document.addEventListener("depthscore-side", (event) => {
    const side = /** @type {CustomEvent<Side>} */ (event).detail;
    loaded.set(side.slug, side);
  });
  form.addEventListener("change", () => {
    const view = new URLSearchParams(pickers.map(({ name, value }) => [name, value]));
    if (reasons.checked) view.set("reasons", "on");
    history.replaceState(null, "", `#${view}`);
    return show();
  });
  addEventListener("hashchange", restore);
  void restore();
})();
