// SPDX-License-Identifier: GPL-2.0-only
// Reads the tables that flame_writer.c and html.c write.
/* exported readTables, calleesOf, framePath, frameAt */

const rowsOf = (text = "") =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => line.split("\t"));

function append(map, key, item) {
  if (map.has(key)) map.get(key).push(item);
  else map.set(key, [item]);
}

// One event, of one thread or of all. Counts stay text for display, as they may pass 2^53.
class Profile {
  constructor(functions, summary, texts) {
    const [event, thread, unit, compares, leftOut, least] = summary;
    Object.assign(this, { functions, texts, event, thread, unit, compares });
    Object.assign(this, {
      leftOut: +leftOut,
      least: +least,
      weight: +texts.frames.split("\t", 4)[3],
    });
  }

  // Each frame comes before its callees. In a comparison, `samples` is the old part of the weight.
  load() {
    if (this.frames) return this;
    const path = [];
    this.frames = rowsOf(this.texts.frames).map(([depth, number, left, amount, samples, self]) => {
      const caller = path[depth - 1];
      const fn = this.functions[number];
      const frame = { fn, caller, amount, samples, callees: [] };
      Object.assign(frame, { depth: +depth, left: +left, weight: +amount, self: +self });
      if (caller) caller.callees.push(frame);
      return (path[depth] = frame);
    });
    this.root = this.frames[0];
    this.costs = rowsOf(this.texts.costs).map(([number, self, own, total]) => ({
      fn: this.functions[number],
      self: +self,
      own: +own,
      total: +total,
    }));
    this.lines = new Map();
    for (const [number, ...row] of rowsOf(this.texts.lines))
      append(this.lines, +number, row.map(Number));
    return this;
  }

  // The stacks upside down. The first row is exact even where thin frames were left out.
  leaves() {
    if (this.inverted) return this.inverted;
    const ends = new Map();
    for (const frame of this.frames)
      if (frame.self) append(ends, frame.fn, { frame, weight: frame.self });
    const rows = this.costs.filter((cost) => cost.own);
    this.inverted = { fn: this.root.fn, depth: 0, left: 0, weight: this.weight };
    setCallees(
      this.inverted,
      rows.map(({ fn, own }) => ({ fn, weight: own, stacks: ends.get(fn) || [] })),
    );
    return this.inverted;
  }
}

function setCallees(caller, frames) {
  let left = caller.left;
  caller.callees = frames.sort((a, b) => b.weight - a.weight);
  for (const frame of frames) {
    Object.assign(frame, { caller, left, depth: caller.depth + 1 });
    left += frame.weight;
  }
}

// The frames drawn on top of one. From the leaves, they are made only when they are needed.
function calleesOf(frame) {
  if (frame.callees) return frame.callees;
  const groups = new Map();
  for (const { frame: at, weight } of frame.stacks)
    if (at.depth > 1) append(groups, at.caller.fn, { frame: at.caller, weight });
  const sum = (stacks) => stacks.reduce((total, stack) => total + stack.weight, 0);
  setCallees(
    frame,
    Array.from(groups, ([fn, stacks]) => ({ fn, stacks, weight: sum(stacks) })),
  );
  return frame.callees;
}

function framePath(frame) {
  const numbers = [];
  for (; frame.caller; frame = frame.caller) numbers.push(frame.fn.number);
  return numbers.reverse().join(".");
}

// Goes as far as the path leads.
function frameAt(frame, path) {
  for (const number of path.split(".")) {
    const next = calleesOf(frame).find((callee) => `${callee.fn.number}` === number);
    if (!next) break;
    frame = next;
  }
  return frame;
}

function readTables() {
  const all = (name) =>
    Array.from(document.querySelectorAll(`metadata.${name}`), (table) => table.textContent);
  const [frames, costs, lines] = ["frames", "costs", "lines"].map(all);
  const functions = rowsOf(all("functions")[0]).map(([style, name, file, line], number) => ({
    number,
    style,
    name,
    file,
    line: +line,
  }));
  const sources = new Map();
  for (const [number, file, line, text] of rowsOf(all("sources")[0]))
    append(sources, +number, { file: +file, line: +line, text });
  return {
    functions,
    sources,
    isPage: lines.length > 0,
    account: all("account").join("").trim(),
    files: rowsOf(all("files")[0]),
    profiles: all("summary").map(
      (summary, i) =>
        new Profile(functions, rowsOf(summary)[0], {
          frames: frames[i],
          costs: costs[i],
          lines: lines[i],
        }),
    ),
  };
}
