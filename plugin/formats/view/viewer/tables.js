// SPDX-License-Identifier: GPL-2.0-only
// The table of functions, and the source of one.
/* global add, shorten, costText, shareText, placeOf */
/* exported CostTable, showSource */

const MOST_ROWS = 200;
const MOST_LETTERS = 120;

class CostTable {
  constructor(parent, onChoose) {
    const table = add(parent, "table", { id: "costs" });
    const caption = add(table, "caption");
    const head = add(add(table, "thead"), "tr");
    this.title = add(caption, "b");
    this.apart = add(add(caption, "label", {}, "inlined functions apart"), "input", {
      id: "apart",
      type: "checkbox",
    });
    this.apart.addEventListener("change", () => this.draw());
    this.body = add(table, "tbody");
    this.order = { key: "self", sign: 1 };
    this.onChoose = onChoose;
    this.headings = [
      ["self", "Self"],
      ["total", "Total"],
      ["name", "Function"],
    ].map(([key, label]) => {
      const cell = add(head, "th", { colspan: 2, "data-key": key });
      add(cell, "button", { id: `by-${key}` }, label).addEventListener("click", () => {
        this.order = { key, sign: this.order.key === key ? -this.order.sign : 1 };
        this.draw();
      });
      return cell;
    });
  }

  // `marks` is null for all functions.
  show(profile, marks, chosen) {
    Object.assign(this, { profile, marks, chosen });
    this.draw();
  }

  listRows() {
    const apart = this.apart.checked;
    const { key, sign } = this.order;
    const byName = (a, b) => (a.fn.name > b.fn.name) - (a.fn.name < b.fn.name);
    return this.profile.costs
      .filter(({ fn }) => (this.marks ? this.marks[fn.number] : apart || fn.style !== "inlined"))
      .map(({ fn, self, own, total }) => ({
        fn,
        total,
        self: apart || fn.style === "inlined" ? own : self,
      }))
      .sort(
        (a, b) => sign * (key === "name" ? byName(a, b) : b[key] - a[key]) || b.total - a.total,
      );
  }

  drawRow({ fn, self, total }) {
    const { weight, unit } = this.profile;
    const row = add(this.body, "tr", fn === this.chosen ? { class: "chosen" } : {});
    for (const cost of [self, total]) {
      add(row, "td", { class: "number" }, shareText(cost, weight));
      add(row, "td", { class: "number faint" }, costText(cost, unit));
    }
    const label = shorten(fn.name, MOST_LETTERS) + (fn.style === "inlined" ? " (inlined)" : "");
    add(add(row, "td", { title: fn.name }), "button", { "data-function": fn.number }, label);
    add(row, "td", { class: "faint", title: placeOf(fn) }, placeOf(fn).split("/").pop());
    row.addEventListener("click", () => this.onChoose(fn));
  }

  draw() {
    const rows = this.listRows();
    const { key, sign } = this.order;
    const held =
      this.body.contains(document.activeElement) && document.activeElement.dataset.function;
    const shown =
      rows.length > MOST_ROWS ? `the first ${MOST_ROWS} of ${rows.length}` : rows.length;
    this.title.textContent = `${this.marks ? "Matching functions" : "Functions"} (${shown})`;
    for (const cell of this.headings) {
      const down = sign > 0 !== (key === "name");
      cell.setAttribute(
        "aria-sort",
        cell.dataset.key !== key ? "none" : down ? "descending" : "ascending",
      );
    }
    this.body.replaceChildren();
    rows.slice(0, MOST_ROWS).forEach((row) => this.drawRow(row));
    const again = held && this.body.querySelector(`[data-function="${held}"]`);
    if (again) again.focus();
  }
}

function sumLines(profile, fn) {
  const costs = new Map();
  for (const [file, line, self, total] of profile.lines.get(fn.number) || []) {
    const [oldSelf, oldTotal] = costs.get(`${file}:${line}`) || [0, 0];
    costs.set(`${file}:${line}`, [oldSelf + self, oldTotal + total]);
  }
  return costs;
}

function addSourceFile(parent, fn, [path, note]) {
  const table = add(parent, "table");
  const head = add(table, "tr");
  for (const label of ["Self", "Total", "Line"]) add(head, "th", { class: "number" }, label);
  const title = add(
    head,
    "th",
    { title: path },
    `${shorten(fn.name, MOST_LETTERS / 2)} in ${path.split("/").pop()}`,
  );
  if (note) add(title, "div", { class: "note" }, `${path} ${note}`);
  return table;
}

function showSource(parent, tables, profile, fn) {
  const lines = (tables.sources.get(fn.number) || [])
    .slice()
    .sort((a, b) => a.file - b.file || a.line - b.line);
  const costs = sumLines(profile, fn);
  const most = Array.from(costs.values()).reduce((top, [, total]) => Math.max(top, total), 0);
  let last = {};
  let table, hottest;
  parent.replaceChildren();
  if (!lines.length)
    add(
      parent,
      "p",
      {},
      fn.file
        ? "The page has no source for a function that costs so little."
        : `No source lines are known for ${shorten(fn.name, MOST_LETTERS)}.`,
    );
  for (const { file, line, text } of lines) {
    if (file === last.file && line === last.line) continue;
    if (file !== last.file) table = addSourceFile(parent, fn, tables.files[file]);
    const [self, total] = costs.get(`${file}:${line}`) || [0, 0];
    const row = add(
      table,
      "tr",
      file === last.file && line > last.line + 1 ? { class: "gap" } : {},
    );
    for (const cost of [self, total])
      add(row, "td", { class: "number" }, cost ? shareText(cost, profile.weight) : "");
    add(row, "td", { class: "number faint" }, line || "-");
    add(row, "td", { class: "code" }, line ? text : "(code with no line)");
    if (total) row.style.background = `rgba(245, 154, 74, ${0.1 + (0.5 * total) / most})`;
    if (total && total === most) hottest = hottest || row;
    last = { file, line };
  }
  parent.scrollTop = 0;
  if (hottest)
    parent.scrollTop =
      hottest.getBoundingClientRect().top -
      parent.getBoundingClientRect().top -
      parent.clientHeight / 2;
}
