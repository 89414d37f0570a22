// SPDX-License-Identifier: GPL-2.0-only
// Turns a state into a selection, and has each part of the page show it.
/* global add, readRecording, readAddress, writeAddress, StackSelection, Search */
/* global Controls, Details, FlameGraph, CostTable, SourcePanel, KEYS */

const LEAST_EMBEDDED_HEIGHT = 700; // pixels
const PRUNED =
  "To keep this file small, [thin frames] stands for the middles of the thinnest stacks. Self " +
  "costs are exact. Searches, callers, callees and lines miss those frames, and so do totals " +
  "once you zoom or choose a command or thread.";

// In an SVG file, this replaces the still picture.
function mount() {
  const svg = document.documentElement;
  if (document.body) return add(document.body, "div", { id: "app" });
  document.getElementById("still").remove();
  svg.removeAttribute("viewBox");
  // An <object> that has no size of its own takes ours.
  if (window.parent === window)
    for (const side of ["width", "height"]) svg.setAttribute(side, "100%");
  else svg.setAttribute("height", Math.max(svg.getAttribute("height"), LEAST_EMBEDDED_HEIGHT));
  return add(add(svg, "foreignObject", { width: "100%", height: "100%" }), "div", { id: "app" });
}

class App {
  constructor() {
    const root = mount();
    this.recording = readRecording();
    this.search = new Search(this.recording.functions);
    this.controls = new Controls(root, this.recording, this.go.bind(this), () => this.step(1));
    this.graph = new FlameGraph(
      add(root, "div", { id: "graph", tabindex: 0, "aria-label": `Flame graph. ${KEYS}` }),
      (frame, rect) => this.details.point(this.selection, frame, rect),
      (frame) => this.chooseFrame(frame, frame),
    );
    this.details = new Details(root);
    this.addPanels(add(root, "div", { id: "panels" }));
    const notes = add(root, "div", { class: "faint", id: "notes" });
    add(notes, "span", { id: "account" }, this.recording.account);
    this.pruned = add(notes, "span", { id: "pruned" });
    this.state = {};
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("popstate", () => this.show(readAddress()));
    this.show(readAddress());
  }

  addPanels(panels) {
    const [left, right] = [add(panels, "div", { id: "functions" }), add(panels, "div")];
    const calls = add(right, "div", { id: "calls" });
    const choose = (fn, inlined) => this.chooseFunction(fn, inlined);
    const change = this.recording.events[0].compares ? " change" : "";
    const columns = { self: `Self${change}`, total: `Total${change}` };
    this.table = new CostTable(left, "costs", columns, choose, (member) =>
      this.go({ sort: this.order === member ? `-${member}` : member }, false),
    );
    [this.callers, this.callees] = ["callers", "callees"].map(
      (id) => new CostTable(add(calls, "div"), id, { total: `Cost${change}` }, choose),
    );
    this.source = this.recording.hasSources && new SourcePanel(right, this.recording, choose);
  }

  get order() {
    return /^-?(self|total|name)$/.test(this.state.sort) ? this.state.sort : "self";
  }

  go(change, isStep, keepsPlace = false) {
    const state = { ...this.state, ...change };
    writeAddress(state, isStep);
    this.show(state, keepsPlace);
  }

  // A link may name what this file does not have. The default then stands in for it.
  select(state) {
    const { events } = this.recording;
    const event = (events.find(({ name }) => name === state.event) || events[0]).load();
    const known = (key) =>
      event.stacks.some((stack) => stack[key] === state[key]) ? state[key] : "";
    this.parts = { command: known("command"), thread: known("thread") };
    this.selection = new StackSelection(event, {
      ...this.parts,
      // The page starts with the functions of the report, and the SVG with its still picture.
      apart: state.inlined ? state.inlined === "1" : !document.body,
      fromLeaves: state.from === "leaves",
    });
    this.controls.showSelection(this.selection, this.parts);
    this.pruned.textContent = event.isPruned ? PRUNED : "";
  }

  // With `keepsPlace`, the graph scrolls only if the chosen frame is out of sight.
  show(state, keepsPlace) {
    const { graph, state: old } = this;
    const differs = (...keys) => keys.some((key) => state[key] !== old[key]);
    const selected = differs("event", "command", "thread", "inlined", "from");
    this.state = state;
    if (selected) this.select(state);
    const { selection } = this;
    const focus = selection.frameAt(state.zoom);
    const moved = focus !== graph.focus;
    if (moved) {
      this.stacks = selection.stacksThrough(focus);
      this.rows = selection.functionCosts(this.stacks);
    }
    this.fn = (/^\d+$/.test(state.function) && this.recording.functions[state.function]) || null;
    Object.assign(graph, { selection, focus, fn: this.fn });
    graph.chosen = state.frame ? selection.frameAt(state.frame) : null;
    this.controls.showState(
      { ...state, ...this.parts, event: selection.event.name },
      focus.depth > 0,
    );
    if (selected || differs("search", "as")) {
      this.found = null;
      this.search.run(state.search, state.as, (found) => this.takeMatches(found));
    }
    if (moved || differs("frame")) graph.reveal(graph.chosen || focus, moved && !keepsPlace);
    else graph.draw();
    this.showTables();
    if (moved || differs("function")) this.showFunction();
  }

  // The answer to a pattern comes later than show() ends.
  takeMatches(found) {
    const { selection } = this;
    const isLate = this.found !== null;
    const { marks } = (this.found = found);
    this.graph.marks = marks || [];
    this.matches = marks ? selection.findFrames(selection.root, (fn) => marks[fn.number]) : [];
    this.summary = found.message;
    if (marks) {
      const { scale, event, apart } = selection;
      const cost = selection.matchedCost(marks);
      const figure = scale.compares ? scale.text(cost) : scale.shareText(cost);
      const hidden = !apart && event.sites.some((site) => site.inlined && marks[site.fn.number]);
      this.summary = `Matched: ${event.isPruned ? scale.roughly : ""}${figure}`;
      if (hidden) found.reading += '. Inlined functions match too: see "Show inlined functions"';
    }
    if (!isLate) return;
    this.graph.draw();
    this.showTables();
  }

  get view() {
    const { selection, stacks, graph } = this;
    const where = graph.focus.depth ? `, in the stacks through ${graph.focus.fn.label}` : "";
    const bounded = !selection.hasExactTotals(stacks);
    return { scale: selection.scale, chosen: this.fn, bounded, where };
  }

  showTables() {
    const { marks, reading = "" } = this.found;
    const { view, matches } = this;
    const rows = marks ? this.rows.filter(({ key }) => marks[key.number]) : this.rows;
    const at = matches.indexOf(this.graph.chosen) + 1;
    this.controls.showMatches(this.summary, reading, at, matches.length);
    this.table.show(
      `${marks ? "Matching functions" : "Functions"}${view.where}`,
      rows,
      view,
      this.order,
    );
  }

  // Until a function is chosen, the panels show the one with the greatest self cost.
  showFunction() {
    const { rows, selection } = this;
    const { scale } = selection;
    const hotter = (a, b) => (scale.rank(b.self) > scale.rank(a.self) ? b : a);
    this.details.choose(
      this.fn,
      rows.find(({ key }) => key === this.fn),
      this.view,
    );
    const fn = this.fn && this.fn.isCode ? this.fn : rows.length && rows.reduce(hotter).key;
    if (!fn) return;
    const { callers, callees, lines } = selection.around(fn, this.stacks);
    const view = { scale, bounded: selection.event.isPruned };
    this.callers.show(`Callers of ${fn.label}`, callers, view);
    this.callees.show(`Callees of ${fn.label}`, callees, view);
    if (this.source) this.source.show(fn, lines, scale);
  }

  chooseFrame(frame, focus = this.graph.focusFor(frame)) {
    const change = { zoom: focus.path, frame: frame.path, function: `${frame.fn.number}` };
    this.go(change, change.zoom !== this.state.zoom, true);
  }

  // It does not zoom, as the tables would then change under the pointer.
  chooseFunction(fn, isInlined) {
    const change = { function: `${fn.number}`, frame: "" };
    if (isInlined && !this.selection.apart) Object.assign(change, { inlined: "1", zoom: "" });
    this.go(change, true);
    this.graph.revealFunction();
  }

  step(by) {
    const count = this.matches.length;
    const at = this.matches.indexOf(this.graph.chosen);
    if (count) this.chooseFrame(this.matches[at < 0 ? 0 : (at + by + count) % count]);
  }

  press(event) {
    const { key, target } = event;
    const { graph, controls } = this;
    const typing = target === controls.input;
    const inGraph = !target.closest("input, select, button, #panels");
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    if (key === "Escape") {
      this.go({ zoom: "", frame: "", search: "", function: "" }, true);
      graph.reveal(graph.focus, true);
      graph.box.focus();
    } else if (typing ? key === "Enter" : key.toLowerCase() === "n" && !target.closest("select"))
      this.step(event.shiftKey ? -1 : 1);
    else if (key === "/" && !typing) controls.input.focus();
    else if (inGraph && key.startsWith("Arrow")) this.chooseFrame(graph.neighbour(key));
    else if (inGraph && key === "Enter" && graph.chosen)
      this.chooseFrame(graph.chosen, graph.chosen);
    else return;
    event.preventDefault();
  }
}

new App();
