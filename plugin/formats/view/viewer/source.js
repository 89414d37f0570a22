// SPDX-License-Identifier: GPL-2.0-only
// The source of one function. Under a line are the functions that are inlined or called there.
/* global add */
/* exported SourcePanel */

const MOST_LINKS = 5;

class SourcePanel {
  // `onChoose` gets a function, and whether it is inlined at the line.
  constructor(parent, recording, onChoose) {
    this.box = add(parent, "div", { id: "source", tabindex: 0, "aria-label": "Source" });
    this.recording = recording;
    this.onChoose = onChoose;
  }

  addFile(fn, [path, note]) {
    const table = add(this.box, "table");
    const head = add(table, "tr");
    for (const label of ["Self", "Total", "Line"]) add(head, "th", { class: "number" }, label);
    const title = add(head, "th", { title: path }, `${fn.label} in ${path.split("/").pop()}`);
    if (note) add(title, "div", { class: "note" }, `${path} ${note}`);
    return table;
  }

  addLinks(table, rows, scale) {
    const line = add(table, "tr", { class: "links" });
    add(line, "td", { colspan: 3 });
    const cell = add(line, "td");
    rows.sort((a, b) => b.total.weight - a.total.weight);
    for (const { key: fn, total, inlined } of rows.slice(0, MOST_LINKS)) {
      const text = `${scale.shareText(total)} ${inlined ? "inlined" : "calls"} ${fn.label}`;
      add(cell, "button", { title: fn.name }, text).addEventListener("click", () =>
        this.onChoose(fn, inlined),
      );
    }
  }

  // `costs` has a row for each "FILE:LINE" of `fn` that was sampled.
  show(fn, costs, scale) {
    const { box, recording } = this;
    const lines = (recording.sources.get(fn.number) || []).sort(
      (a, b) => a.file - b.file || a.line - b.line,
    );
    const most = costs.rows.reduce((top, { total }) => Math.max(top, total.weight), 0);
    const hadFocus = box.contains(document.activeElement);
    let last = {};
    let table, hottest;
    box.replaceChildren();
    if (hadFocus) box.focus({ preventScroll: true });
    if (!lines.length)
      add(
        box,
        "p",
        {},
        fn.hasLines
          ? "The page has no source for a function that costs so little."
          : `No source lines are known for ${fn.label}.`,
      );
    for (const { file, line, text } of lines) {
      if (file === last.file && line === last.line) continue;
      if (file !== last.file) table = this.addFile(fn, recording.files[file]);
      const cost = costs.get(`${file}:${line}`);
      const afterGap = file === last.file && line > last.line + 1;
      const row = add(table, "tr", afterGap ? { class: "gap" } : {});
      for (const part of ["self", "total"])
        add(
          row,
          "td",
          { class: "number" },
          cost && cost[part].weight ? scale.shareText(cost[part]) : "",
        );
      add(row, "td", { class: "number faint" }, line || "-");
      add(row, "td", { class: "code" }, line ? text : "(code with no line)");
      last = { file, line };
      if (!cost) continue;
      row.style.background = `rgba(245, 154, 74, ${0.1 + (0.4 * cost.total.weight) / most})`;
      if (cost.total.weight === most) hottest = hottest || row;
      if (cost.leadsTo.size) this.addLinks(table, cost.leadsTo.rows, scale);
    }
    box.scrollTop = 0;
    if (hottest)
      box.scrollTop =
        hottest.getBoundingClientRect().top -
        box.getBoundingClientRect().top -
        box.clientHeight / 2;
  }
}
