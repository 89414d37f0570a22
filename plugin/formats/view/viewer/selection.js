// SPDX-License-Identifier: GPL-2.0-only
// The viewer's model. Every figure on the page is a sum over the stacks of one selection, so the
// graph, the tables and the source cannot disagree.
/* global Cost, Scale */
/* exported StackSelection, costsBy */

// From the leaves, a search makes no frame thinner than this share of the whole.
const LEAST_SEARCHED = 1e-4;

const byName = (a, b) => (a.fn.name > b.fn.name) - (a.fn.name < b.fn.name);

// One box of the graph.
class Frame {
  constructor(fn, caller) {
    this.fn = fn;
    this.caller = caller;
    this.depth = caller ? caller.depth + 1 : 0;
    this.cost = new Cost();
    this.callees = [];
    this.isSorted = false;
    // From the top, the stacks that end here. From the leaves, all that pass here, each with the
    // node that it is at.
    this.stacks = [];
    this.nodes = null;
    if (caller) caller.callees.push(this);
  }

  get path() {
    const numbers = [];
    for (let frame = this; frame.caller; frame = frame.caller) numbers.push(frame.fn.number);
    return numbers.reverse().join(".");
  }
}

// Adds up stacks by a key. Under recursion a stack has one key several times, and counts once.
class RollUp extends Map {
  row(key) {
    let row = this.get(key);
    if (!row) this.set(key, (row = { key, self: new Cost(), total: new Cost(), last: null }));
    return row;
  }

  add(key, stack, isSelf = false) {
    const row = this.row(key);
    if (isSelf) row.self.add(stack.cost);
    if (row.last !== stack) row.total.add(stack.cost);
    row.last = stack;
    return row;
  }

  get rows() {
    return Array.from(this.values());
  }
}

// For the lists of commands and threads.
function costsBy(stacks, member) {
  const sums = new RollUp();
  for (const stack of stacks) sums.add(stack[member], stack);
  return sums.rows;
}

// The stacks of an event, or of one command or thread, with inlined functions `apart` or not.
class StackSelection {
  constructor(event, { command, thread, apart, fromLeaves }) {
    Object.assign(this, { event, apart, fromLeaves });
    this.stacks = event.stacks.filter(
      (stack) => (!command || stack.command === command) && (!thread || stack.thread === thread),
    );
    this.isWhole = this.stacks.length === event.stacks.length;
    this.root = new Frame(event.nodes[0].fn, null);
    if (fromLeaves) this.startFromLeaves();
    else this.growFromTop();
    this.scale = new Scale(event, this.root.cost);
  }

  // The node that stands for `node` under the setting of inlining.
  shown(node) {
    return this.apart ? node : node.host;
  }

  growFromTop() {
    const frames = [this.root];
    const ofNode = new Array(this.event.nodes.length);
    const known = new Map();
    const pending = [];
    ofNode[0] = { frame: this.root, number: 0 };
    for (const stack of this.stacks) {
      let node = this.shown(stack.node);
      for (; !ofNode[node.index]; node = this.shown(node.caller)) pending.push(node);
      let at = ofNode[node.index];
      while ((node = pending.pop())) {
        const key = at.number * this.event.functions.length + node.fn.number;
        if (!known.has(key)) {
          const frame = new Frame(node.fn, at.frame);
          known.set(key, { frame, number: frames.push(frame) - 1 });
        }
        at = ofNode[node.index] = known.get(key);
      }
      at.frame.stacks.push(stack);
      at.frame.cost.add(stack.cost);
    }
    for (const frame of frames.reverse()) if (frame.caller) frame.caller.cost.add(frame.cost);
  }

  startFromLeaves() {
    this.root.stacks = this.stacks;
    for (const stack of this.stacks) this.root.cost.add(stack.cost);
  }

  // From the leaves there could be a frame for each level of each stack, so they are made late.
  growFromLeaves(frame) {
    const known = new Map();
    frame.stacks.forEach((stack, i) => {
      const node = this.shown(frame.nodes ? frame.nodes[i].caller : stack.node);
      if (!node.caller) return;
      let next = known.get(node.fn);
      if (!next)
        known.set(node.fn, Object.assign((next = new Frame(node.fn, frame)), { nodes: [] }));
      next.stacks.push(stack);
      next.nodes.push(node);
      next.cost.add(stack.cost);
    });
  }

  // The frames that are drawn on top of one, from left to right.
  calleesOf(frame) {
    if (frame.isSorted) return frame.callees;
    const bySize = (a, b) => this.scale.size(b.cost) - this.scale.size(a.cost);
    if (this.fromLeaves) this.growFromLeaves(frame);
    frame.isSorted = true;
    return frame.callees.sort(this.fromLeaves ? bySize : byName);
  }

  // Goes as far as the path leads.
  frameAt(path) {
    let frame = this.root;
    for (const number of path.split(".")) {
      const next = this.calleesOf(frame).find((callee) => `${callee.fn.number}` === number);
      if (!next) break;
      frame = next;
    }
    return frame;
  }

  // The frames from `start` up whose functions pass the test, the widest first.
  findFrames(start, test) {
    const least = LEAST_SEARCHED * this.scale.size(start.cost);
    const frames = [start];
    for (const frame of frames)
      if (!this.fromLeaves) for (const callee of frame.callees) frames.push(callee);
      else if (this.scale.size(frame.cost) >= least)
        for (const callee of this.calleesOf(frame)) frames.push(callee);
    return frames
      .filter((frame) => test(frame.fn))
      .sort((a, b) => this.scale.size(b.cost) - this.scale.size(a.cost));
  }

  stacksThrough(frame) {
    if (!frame.caller) return this.stacks;
    if (this.fromLeaves) return frame.stacks;
    const [frames, stacks] = [[frame], []];
    for (const { callees, stacks: own } of frames) {
      for (const callee of callees) frames.push(callee);
      for (const stack of own) stacks.push(stack);
    }
    return stacks;
  }

  // Null from the leaves, where only the first row has a self cost.
  selfOf(frame) {
    return this.fromLeaves
      ? null
      : frame.stacks.reduce((sum, { cost }) => sum.add(cost), new Cost());
  }

  // The cost of the stacks that have a function with a mark.
  matchedCost(marks) {
    const matched = new Uint8Array(this.event.nodes.length);
    for (const node of this.event.nodes)
      matched[node.index] =
        (node.caller && matched[node.caller.index]) ||
        (marks[node.fn.number] && this.shown(node) === node);
    return this.stacks.reduce(
      (sum, { node, cost }) => (matched[node.index] ? sum.add(cost) : sum),
      new Cost(),
    );
  }

  // Whether the totals of the functions in `stacks` are exact, and not lower bounds.
  hasExactTotals(stacks) {
    const { isPruned, compares } = this.event;
    return !isPruned || (this.isWhole && stacks === this.stacks && !(compares && this.apart));
  }

  // A row for each function, whose `key` it is.
  functionCosts(stacks) {
    const sums = new RollUp();
    for (const stack of stacks) {
      const leaf = this.shown(stack.node);
      for (let node = leaf; node.fn.isCode; node = this.shown(node.caller))
        sums.add(node.fn, stack, node === leaf);
    }
    if (this.hasExactTotals(stacks))
      for (const [fn, total] of this.event.totals)
        if (this.apart || fn.style !== "inlined") sums.row(fn).total = total;
    return sums.rows;
  }

  // Rows for the callers, callees and lines of `fn`. The caller of an outermost frame is null.
  // A line's `leadsTo` has rows for the sites that are inlined or called there.
  around(fn, stacks) {
    const [callers, callees, lines] = [new RollUp(), new RollUp(), new RollUp()];
    for (const stack of stacks) {
      let [inner, shownInner] = [null, null];
      for (let node = stack.node; node.fn.isCode; inner = node, node = node.caller) {
        if (this.shown(node) !== node) continue;
        if (node.fn === fn) {
          const caller = this.shown(node.caller).fn;
          const line = lines.add(node.site.line, stack, !shownInner);
          callers.add(caller.isCode ? caller : null, stack);
          if (shownInner) callees.add(shownInner.fn, stack);
          line.leadsTo = line.leadsTo || new RollUp();
          if (inner) line.leadsTo.add(inner.fn, stack).inlined = inner.site.inlined;
        }
        shownInner = node;
      }
    }
    return { callers: callers.rows, callees: callees.rows, lines };
  }
}
