// SPDX-License-Identifier: GPL-2.0-only
// A table of functions with their costs. It is one stop for the Tab key; arrows move within it.
/* global add, countText */
/* exported CostTable */

const MOST_ROWS = 200;
const PAGE_ROWS = 10;

class CostTable {
  // `columns` maps members of a row to headings. With `onSort`, those can be clicked.
  constructor(parent, id, columns, onChoose, onSort) {
    this.table = add(parent, "table", { id, class: "costs" });
    this.title = add(this.table, "caption");
    this.members = Object.keys(columns);
    const head = add(add(this.table, "thead"), "tr");
    this.headings = Object.entries({ ...columns, name: "Function" }).map(([member, label]) => {
      const cell = add(head, "th", { colspan: 2, "data-member": member }, onSort ? "" : label);
      if (onSort)
        add(cell, "button", { id: `by-${member}` }, label).addEventListener("click", () =>
          onSort(member),
        );
      return cell;
    });
    this.body = add(this.table, "tbody");
    this.functions = new Map();
    this.onChoose = onChoose;
    this.body.addEventListener("click", ({ target }) => this.choose(target.closest("tr")));
    this.body.addEventListener("keydown", (event) => this.press(event));
  }

  choose(row) {
    if (this.functions.get(row)) this.onChoose(this.functions.get(row));
  }

  press(event) {
    const rows = Array.from(this.functions.keys());
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -PAGE_ROWS, PageDown: PAGE_ROWS };
    const step = { ...steps, Home: -rows.length, End: rows.length }[event.key];
    if (step) {
      const to = Math.max(Math.min(rows.indexOf(event.target) + step, rows.length - 1), 0);
      this.makeStop(rows[to]).focus();
    } else if (event.key === "Enter" || event.key === " ") this.choose(event.target);
    else return;
    event.preventDefault();
  }

  makeStop(row) {
    for (const other of this.functions.keys()) other.tabIndex = other === row ? 0 : -1;
    return row;
  }

  drawRow(row, { scale, chosen, bounded }) {
    const { key: fn } = row;
    const line = add(this.body, "tr", fn && fn === chosen ? { class: "chosen" } : {});
    for (const member of this.members) {
      const [first, second] = scale.texts(row[member]);
      const bound = bounded && member === "total" ? scale.roughly : "";
      const look = scale.isNoise(row[member]) ? "number faint" : "number";
      add(line, "td", { class: look, title: second }, bound + first);
      // The name needs the room more than a count needs its unit.
      add(line, "td", { class: "number faint second" }, second.split(` ${scale.unit}`).join(""));
    }
    const label = fn ? fn.label + (fn.style === "inlined" ? " (inlined)" : "") : "No known caller";
    const place = fn ? fn.place : "";
    add(line, "td", { class: fn ? "name" : "name faint", title: fn ? fn.name : "" }, label);
    add(line, "td", { class: "faint place", title: place }, place.split("/").pop());
    this.functions.set(line, fn);
  }

  // `order` is a member, or "name", after a "-" if it is reversed. Changes that noise can explain
  // come last.
  show(title, rows, view, order = "total") {
    const { scale } = view;
    const [reversed, member] = [order.startsWith("-"), order.replace("-", "")];
    const byName = member === "name";
    const ranked = rows.map((row) => ({
      row,
      noise: !byName && scale.isNoise(row[member]),
      rank: byName ? row.key.label : -scale.rank(row[member]),
      total: scale.rank(row.total),
    }));
    const byRank = (a, b) => (reversed ? -1 : 1) * ((a.rank > b.rank) - (a.rank < b.rank));
    ranked.sort((a, b) => a.noise - b.noise || byRank(a, b) || b.total - a.total);

    const focused = this.functions.get(document.activeElement);
    const first = rows.length > MOST_ROWS ? `the first ${MOST_ROWS} of ` : "";
    this.title.textContent = `${title} (${first}${countText(rows.length)})`;
    for (const cell of this.headings) {
      const direction = reversed === byName ? "descending" : "ascending";
      cell.setAttribute("aria-sort", cell.dataset.member === member ? direction : "none");
    }
    this.body.replaceChildren();
    this.functions.clear();
    ranked.slice(0, MOST_ROWS).forEach(({ row, noise }, i) => {
      if (noise && (!i || !ranked[i - 1].noise))
        add(
          add(this.body, "tr", { class: "noise" }),
          "td",
          { colspan: 6 },
          "Sampling noise can explain the changes below",
        );
      this.drawRow(row, view);
    });
    const lines = Array.from(this.functions.keys());
    const lineOf = (fn) => lines.find((line) => this.functions.get(line) === fn);
    const stop = this.makeStop(lineOf(focused) || lineOf(view.chosen) || lines[0]);
    if (focused && stop) stop.focus({ preventScroll: lineOf(focused) === stop });
  }
}
