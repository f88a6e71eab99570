// Sorts and filters the leaderboard's rows in place. The view is kept in the address, to be shared.
// Pages opened from file:// cannot load modules, so this is a plain script in a scope of its own.
(() => {
  const form = /** @type {HTMLFormElement} */ (byId("filters"));
  const board = byId("board");
  const heads = [...board.querySelectorAll("th")].filter((head) => head.dataset.sort);
  const fields = [...form.querySelectorAll("input"), ...form.querySelectorAll("select")];
  const groups = [byId("ranked"), byId("unranked")].map((body) => ({
    body,
    rows: [...body.querySelectorAll("tr")].filter((row) => row.dataset.slug),
  }));
  const rows = groups.flatMap((group) => group.rows);
  const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });
  const RANKING = "-score";
  /** A column's name, after a minus if it descends. */
  let order = RANKING;
  /** @type {HTMLInputElement[]} */
  let picked = [];

  /** @param {string} id */
  function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
  }

  /** @param {HTMLTableRowElement} row */
  function matches(row) {
    return fields.every(({ name, value }) => {
      if (name !== "q") return !value || row.dataset[name]?.split("|").includes(value);
      const cell = row.querySelector("th");
      const text = `${cell?.title} ${cell?.textContent}`.toLowerCase();
      return value
        .toLowerCase()
        .split(/\s+/)
        .every((word) => text.includes(word));
    });
  }

  function filter() {
    for (const row of rows) row.hidden = !matches(row);
    for (const group of groups) group.body.hidden = group.rows.every((row) => row.hidden);
    const shown = rows.filter((row) => !row.hidden).length;
    const filtered = fields.some((field) => field.value);
    byId("count").textContent = filtered ? `${shown} of ${rows.length}` : "";
    byId("clear").hidden = !filtered;
    byId("no-match").hidden = shown > 0 || !filtered;
  }

  /** @param {HTMLTableCellElement} head */
  function isWords(head) {
    return head.matches(".name, .state");
  }

  /**
   * Cells without a figure come last in either direction, and ties keep the ranking's order.
   * @param {string} wanted
   */
  function sort(wanted) {
    const head = heads.find((each) => each.dataset.sort === wanted.replace(/^-/, ""));
    if (!head || wanted === order) return;
    order = wanted;
    const sign = order.startsWith("-") ? -1 : 1;
    for (const each of heads) each.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    const words = isWords(head);
    for (const group of groups) {
      const keyed = group.rows.map((row) => {
        const cell = row.cells[head.cellIndex];
        return { row, key: (words ? cell?.textContent : cell?.dataset.value) ?? "" };
      });
      keyed.sort(({ key: a }, { key: b }) => {
        if (!a || !b) return Number(!a) - Number(!b);
        return sign * (words ? collator.compare(a, b) : Number(a) - Number(b));
      });
      group.body.append(...keyed.map(({ row }) => row));
    }
  }

  function save() {
    const view = new URLSearchParams();
    for (const { name, value } of fields) if (value) view.set(name, value);
    if (order !== RANKING) view.set("sort", order);
    history.replaceState(null, "", `#${view}`);
  }

  function restore() {
    if (location.hash === "#content") return;
    const view = new URLSearchParams(location.hash.slice(1));
    for (const field of fields) {
      field.value = view.get(field.name) ?? "";
      // A select has no value at all where the address names an option that it lacks.
      field.value ||= "";
    }
    sort(view.get("sort") ?? RANKING);
    filter();
  }

  /** @param {HTMLInputElement} box */
  function pick(box) {
    picked = picked.filter((each) => each !== box);
    if (box.checked) picked.push(box);
    for (const oldest of picked.splice(0, picked.length - 2)) oldest.checked = false;
    const [a, b] = picked;
    const link = /** @type {HTMLAnchorElement} */ (byId("tray").firstElementChild);
    const names = picked.map((each) => each.closest("tr")?.querySelector("a")?.textContent);
    byId("tray").hidden = !a;
    link.textContent = `Compare ${names[0]} with ${names[1] ?? "…"}`;
    link.hash = b ? `a=${a?.value}&b=${b.value}` : `a=${a?.value}`;
  }

  for (const head of heads) {
    head.addEventListener("click", () => {
      const name = head.dataset.sort ?? "";
      const first = isWords(head) ? name : `-${name}`;
      const second = isWords(head) ? `-${name}` : name;
      sort(order === first ? second : first);
      save();
    });
  }
  for (const box of board.querySelectorAll("input")) {
    box.disabled = false;
    box.addEventListener("change", () => pick(box));
  }
  for (const kind of ["input", "change"]) {
    form.addEventListener(kind, () => {
      filter();
      save();
    });
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    for (const field of fields) field.value = "";
    fields[0]?.focus();
    filter();
    save();
  });
  addEventListener("hashchange", restore);
  // Coming back to the page, a browser ticks the boxes again without an event.
  addEventListener("pageshow", () => {
    for (const box of board.querySelectorAll("input")) if (box.checked) pick(box);
  });
  restore();
})();
