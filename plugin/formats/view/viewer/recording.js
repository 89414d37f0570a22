// SPDX-License-Identifier: GPL-2.0-only
// Reads the tables that flame_writer.c and html.c write. Nothing here changes once it is read.
/* global Cost, countText */
/* exported readRecording */

const rowsOf = (text = "") =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => line.split("\t"));

function append(map, key, item) {
  if (map.has(key)) map.get(key).push(item);
  else map.set(key, [item]);
}

// The stacks of one event. A stack ends in a node, which is a site under its chain of callers.
// A node's `host` is the nearest one that is not inlined: itself, or a caller.
class RecordedEvent {
  constructor({ functions, sites, threads }, summary, frames, totals) {
    const [name, unit, compares, divisor, ...steps] = rowsOf(summary)[0];
    Object.assign(this, { name, unit, compares, divisor: +divisor, steps: steps.map(Number) });
    this.texts = { frames, totals };
    Object.assign(this, { functions, sites, threads });
    // The thinnest stacks have lost their middles, and `totals` has the functions' true totals.
    this.isPruned = totals !== "";
  }

  addStack(node, command, part, samples, weight) {
    const isOld = this.compares && part;
    const cost = isOld ? new Cost(0, 0, samples, weight) : new Cost(samples, weight);
    this.stacks.push({ node, cost, command, thread: this.threads[part - 1] || "" });
  }

  load() {
    if (this.stacks) return this;
    const path = [];
    this.stacks = [];
    this.nodes = rowsOf(this.texts.frames).map((cells, index) => {
      const [depth, site] = [+cells[0], this.sites[cells[1]]];
      const caller = path[depth - 1] || null;
      const node = { index, site, fn: site.fn, caller, host: null };
      node.host = site.inlined ? caller.host : node;
      path[depth] = node;
      for (let i = 2; i < cells.length; i += 3)
        this.addStack(node, path[1].fn.name, +cells[i], +cells[i + 1], cells[i + 2] * this.divisor);
      return node;
    });
    this.totals = new Map(
      rowsOf(this.texts.totals).map(([fn, ...cost]) => [
        this.functions[fn],
        new Cost(...cost.map(Number)),
      ]),
    );
    return this;
  }
}

function readRecording() {
  const all = (name) =>
    Array.from(document.querySelectorAll(`metadata.${name}`), (table) => table.textContent);
  const rows = (name) => rowsOf(all(name).join(""));
  const functions = rows("functions").map(([style, name, label, file, line], number) => ({
    number,
    style,
    name,
    label: label || name,
    place: line ? `${file}:${line}` : file,
    hasLines: Boolean(line),
    isCode: style !== "root" && style !== "command",
  }));
  const sites = rows("sites").map(([fn, inlined, file, line]) => ({
    fn: functions[fn],
    inlined: inlined === "1",
    line: line && `${file}:${line}`,
  }));
  const sources = new Map();
  for (const [fn, file, line, text] of rows("sources"))
    append(sources, +fn, { file: +file, line: +line, text });
  const [frames, totals, threads] = [all("frames"), all("totals"), rows("threads").flat()];
  return {
    functions,
    sources,
    hasSources: all("sources").length > 0,
    hasInlined: sites.some((site) => site.inlined),
    files: rows("files"),
    account: rows("account")
      .join(". ")
      .replace(/\d+/g, (digits) => countText(+digits)),
    notices: rows("notices").flat(),
    events: all("summary").map(
      (summary, i) =>
        new RecordedEvent({ functions, sites, threads }, summary, frames[i], totals[i]),
    ),
  };
}
