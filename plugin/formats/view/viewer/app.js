// SPDX-License-Identifier: GPL-2.0-only
// The controls. All that makes a view is in `state`, which is also the address after its "#".
/* global add, shorten, costText, shareText, plural, placeOf, SVG */
/* global readTables, calleesOf, framePath, frameAt, Search, FlameGraph, CostTable, showSource */

const STATE_KEYS = ["event", "thread", "from", "zoom", "search", "as", "function"];
const KEYS = "Arrow keys move, Enter zooms, / searches, n goes to the next match, Escape resets";

// Replaces the still picture, and keeps its heading and legend.
function mount() {
  const svg = document.querySelector("svg");
  const still = document.getElementById("still");
  const heading = document.getElementById("heading").textContent;
  const legend = Array.from(still.querySelectorAll("#legend rect"), (key) => [
    key.getAttribute("class"),
    key.nextSibling.textContent,
  ]);
  still.remove();
  svg.removeAttribute("viewBox");
  for (const side of ["width", "height"]) svg.setAttribute(side, "100%");
  if (document.body) svg.style.display = "none";
  const parent = document.body || add(svg, "foreignObject", { width: "100%", height: "100%" });
  return { root: add(parent, "div", { id: "app" }), heading, legend };
}

class App {
  constructor() {
    const { root, heading, legend } = mount();
    this.tables = readTables();
    this.compares = this.tables.profiles[0].compares;
    this.stillHeading = heading;
    this.search = new Search(this.tables.functions);
    this.found = {};
    this.addHeader(add(root, "header"), legend);
    this.graph = new FlameGraph(
      add(root, "div", { id: "graph", tabindex: 0, "aria-label": `Flame graph. ${KEYS}` }),
      (frame, rect) => this.point(frame, rect),
      (frame) => this.zoom(frame, frame),
    );
    this.graph.compares = this.compares;
    this.addFooter(root);
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("popstate", () => this.restore());
    this.restore();
  }

  addSelect(parent, key, label, choices) {
    const select = add(add(parent, "label", {}, label), "select", { id: key });
    for (const [value, text] of choices) add(select, "option", { value }, text);
    select.addEventListener("change", () => {
      const cleared = { event: { thread: "", zoom: "" }, thread: { zoom: "" }, from: { zoom: "" } }[
        key
      ];
      this.go({ ...cleared, [key]: select.value });
    });
    return select;
  }

  addHeader(header, legend) {
    const [top, controls] = [add(header, "div"), add(header, "div")];
    const events = [...new Set(this.tables.profiles.map(({ event }) => event))];
    this.heading = add(top, "span", { id: "heading" });
    const keys = add(top, "span", { id: "legend" });
    for (const [look, label] of legend) {
      const key = add(keys, "span");
      add(add(key, "svg", { width: 12, height: 12 }, "", SVG), "rect", {
        class: look,
        width: 12,
        height: 12,
      });
      key.append(label);
    }
    this.selects = {
      event: this.addSelect(
        controls,
        "event",
        "Event",
        events.map((event) => [event, shorten(event, 40)]),
      ),
      thread: this.addSelect(controls, "thread", "Thread", []),
      from: this.addSelect(controls, "from", "From", [
        ["", "the top"],
        ["leaves", "the leaves"],
      ]),
    };
    this.selects.event.parentNode.hidden = events.length < 2;
    this.selects.from.parentNode.hidden = Boolean(this.compares);
    this.input = add(controls, "input", {
      id: "search",
      placeholder: "Search",
      "aria-label": "Search",
    });
    this.input.addEventListener("input", () =>
      this.go({ search: this.input.value }, "replaceState"),
    );
    this.selects.as = this.addSelect(controls, "as", "as", [
      ["", "text, or else a pattern"],
      ["text", "text"],
      ["pattern", "a pattern"],
    ]);
    this.next = add(controls, "button", { id: "next" }, "Next match");
    this.next.addEventListener("click", () => this.step(1));
    this.reset = add(controls, "button", { id: "reset" }, "Reset zoom");
    this.reset.addEventListener("click", () => this.go({ zoom: "" }));
    const status = add(header, "div", { id: "status", role: "status" });
    this.matched = add(status, "b", { id: "matched" });
    this.reading = add(status, "span", { id: "reading" });
    this.hint = add(status, "span", { class: "faint" }, KEYS);
  }

  addFooter(root) {
    const pointed = add(root, "div", { id: "pointed" });
    const chosen = add(root, "div", { id: "chosen", "aria-live": "polite" });
    this.details = add(pointed, "span", { id: "details" });
    this.self = add(pointed, "span", { id: "self" });
    this.copy = add(chosen, "button", { id: "copy" }, "Copy name");
    this.facts = add(chosen, "span", { id: "facts" });
    this.place = add(chosen, "span", { id: "place" });
    this.name = add(chosen, "div", { id: "name" });
    this.copy.addEventListener("click", () => {
      getSelection().selectAllChildren(this.name);
      navigator.clipboard
        .writeText(this.name.textContent)
        .catch(() => (this.copy.textContent = "Press Ctrl-C"));
    });
    if (!this.compares) {
      const panels = add(root, "div", { id: "panels" });
      this.table = new CostTable(add(panels, "div"), (fn) => this.chooseFunction(fn));
      this.source = this.tables.isPage && add(panels, "div", { id: "source", tabindex: 0 });
    }
    const notes = add(root, "div", { class: "faint", id: "notes" });
    add(notes, "span", { id: "account" }, this.tables.account);
    this.pruned = add(notes, "span", { id: "pruned" });
  }

  restore() {
    const given = new URLSearchParams(location.hash.slice(1));
    this.show(Object.fromEntries(STATE_KEYS.map((key) => [key, given.get(key) || ""])));
  }

  // `chosen` is a frame that must stay where it is, or come into sight.
  go(change, method = "pushState", chosen = null) {
    const state = { ...this.state, ...change };
    const address = `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
    if (address !== (location.hash || "#")) history[method](null, "", address);
    this.show(state, chosen);
  }

  showProfile({ event, thread }) {
    const { profiles } = this.tables;
    const known = profiles.some((profile) => profile.event === event) ? event : profiles[0].event;
    const threads = profiles.filter((profile) => profile.event === known);
    const profile = (threads.find((one) => one.thread === thread) || threads[0]).load();
    if (profile === this.profile) return false;
    const { root, unit, leftOut, least, weight } = (this.profile = profile);
    const select = this.selects.thread;
    const totals =
      plural(root.samples, "sample") +
      (unit === "samples" ? "" : `, ${costText(root.amount, unit)}`);
    select.replaceChildren();
    for (const one of threads)
      add(
        select,
        "option",
        { value: one.thread },
        one.thread ? `${one.thread} (${shareText(one.weight, threads[0].weight)})` : "all",
      );
    select.parentNode.hidden = threads.length < 2;
    this.heading.textContent = this.compares ? this.stillHeading : `${profile.event}: ${totals}`;
    if (document.body) document.title = this.heading.textContent;
    const thinnest = +((100 * least) / weight).toPrecision(2);
    this.pruned.textContent = leftOut
      ? `Left out: ${plural(leftOut, "frame")}, each under ${thinnest}% of the whole. ` +
        "Callers and the table include them; a search does not."
      : "";
    return true;
  }

  show(state, chosen) {
    const { graph, state: old = {} } = this;
    const switched = this.showProfile(state);
    const root = state.from && !this.compares ? this.profile.leaves() : this.profile.root;
    const focus = frameAt(root, state.zoom);
    const moved = focus !== graph.focus;
    this.state = state;
    graph.focus = focus;
    if (chosen || moved) graph.chosen = chosen || (focus.depth ? focus : null);
    if (this.input.value !== state.search) this.input.value = state.search;
    for (const [key, select] of Object.entries(this.selects))
      select.value = key in this.profile ? this.profile[key] : state[key];
    this.reset.disabled = !focus.depth;
    if (chosen || moved) graph.reveal(chosen || focus, !chosen);
    if (switched || state.search !== old.search || state.as !== old.as)
      this.search.run(state.search, state.as, (found) => this.showMatches(found));
    else this.showChosen();
  }

  // A match above another match is already counted.
  showMatches(found) {
    const marks = found.marks || [];
    const { frames, weight, leftOut } = this.profile;
    let share = 0;
    let inside = Infinity;
    for (const frame of frames) {
      if (frame.depth > inside) continue;
      inside = marks[frame.fn.number] ? frame.depth : Infinity;
      if (marks[frame.fn.number]) share += frame.weight;
    }
    this.found = found;
    this.matches = frames
      .filter((frame) => marks[frame.fn.number])
      .sort((a, b) => b.weight - a.weight);
    this.matched.textContent = found.marks
      ? `Matched: ${leftOut ? "≥ " : ""}${shareText(share, weight)}`
      : found.message;
    this.next.disabled = !this.matches.length;
    this.hint.hidden = Boolean(this.state.search);
    this.graph.marks = marks;
    this.graph.draw();
    this.showChosen();
  }

  showChosen() {
    const { chosen } = this.graph;
    const { marks, reading } = this.found;
    const fn = this.tables.functions[parseInt(this.state.function, 10)] || (chosen && chosen.fn);
    const at = this.matches.indexOf(chosen) + 1;
    this.reading.textContent = marks
      ? `${at ? `${at} of ` : "in "}${plural(this.matches.length, "frame")}, ${reading}`
      : "";
    this.name.textContent = fn ? fn.name : "";
    this.place.textContent = fn ? placeOf(fn) : "";
    this.facts.textContent =
      chosen && chosen.fn === fn
        ? [this.factsOf(chosen), this.selfOf(chosen)].filter(Boolean).join("; ")
        : "";
    this.copy.hidden = !fn;
    if (this.table) this.table.show(this.profile, marks, fn);
    if (!this.source) return;
    const shown =
      fn || this.profile.costs.reduce((a, b) => (b.own > a.own ? b : a), { own: -1 }).fn;
    if (shown) showSource(this.source, this.tables, this.profile, shown);
  }

  changeOf(frame) {
    const { root, unit } = this.profile;
    // Both sides are scaled to one total, unless --focus has left nothing of one.
    const whole = +root.samples || root.weight;
    const text = (part) =>
      this.compares === "shares" ? shareText(part, whole) : costText(part, unit);
    const [old, now] = [+frame.samples, frame.weight - frame.samples];
    return `${text(old)} → ${text(now)}, ${now < old ? "-" : "+"}${text(Math.abs(now - old))}`;
  }

  factsOf(frame) {
    if (this.compares) return this.changeOf(frame);
    const { unit, weight } = this.profile;
    const facts = frame.samples ? [plural(frame.samples, "sample")] : [];
    if (unit !== "samples" || !frame.samples)
      facts.push(costText(frame.amount || frame.weight, unit));
    facts.push(shareText(frame.weight, weight));
    if (frame.depth && frame.fn.style !== "user") facts.push(frame.fn.style);
    return facts.join(", ");
  }

  selfOf({ self, callees }) {
    if (self === undefined || this.compares) return "";
    const { unit, weight } = this.profile;
    const apart = callees.some(({ fn }) => fn.style === "inlined") ? ", inlined code apart" : "";
    return `self ${costText(self, unit)}, ${shareText(self, weight)}${apart}`;
  }

  point(frame, rect) {
    const tail = frame ? ` (${this.factsOf(frame)})` : "";
    this.self.textContent = frame ? this.selfOf(frame) : "";
    const letters =
      Math.floor(this.graph.width / 7.3) - tail.length - this.self.textContent.length - 2;
    this.details.textContent = frame ? shorten(frame.fn.name, Math.max(letters, 12)) + tail : "";
    if (rect && !rect.firstChild) add(rect, "title", {}, frame.fn.name + tail);
  }

  zoom(focus, chosen, change = {}) {
    const zoom = framePath(focus);
    this.go(
      { zoom, function: `${chosen.fn.number}`, ...change },
      zoom === this.state.zoom ? "replaceState" : "pushState",
      chosen,
    );
  }

  choose(frame, change) {
    if (frame) this.zoom(this.graph.focusFor(frame), frame, change);
  }

  // Shows its widest frame.
  chooseFunction(fn) {
    const frames = this.state.from ? calleesOf(this.profile.leaves()) : this.profile.frames;
    const widest = frames
      .filter((frame) => frame.fn === fn)
      .reduce((a, b) => (a && a.weight >= b.weight ? a : b), null);
    if (widest) this.choose(widest);
    else this.go({ function: `${fn.number}` }, "replaceState");
  }

  step(by) {
    const count = this.matches.length;
    const at = this.matches.indexOf(this.graph.chosen);
    this.choose(this.matches[at < 0 ? 0 : (at + by + count) % count], { from: "" });
  }

  neighbour(key) {
    const frame = this.graph.chosen || this.graph.focus;
    const siblings = frame.caller ? calleesOf(frame.caller) : [frame];
    if (key === "ArrowUp")
      return calleesOf(frame).reduce((a, b) => (a && a.weight >= b.weight ? a : b), null);
    if (key === "ArrowDown") return frame.caller || frame;
    return siblings[siblings.indexOf(frame) + (key === "ArrowLeft" ? -1 : 1)];
  }

  press(event) {
    const { key, target } = event;
    const typing = target === this.input;
    const inGraph = !target.closest("input, select, button, #panels");
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    if (key === "Escape") {
      this.go({ zoom: "", search: "", function: "" });
      this.graph.chosen = null;
      this.graph.box.focus();
      this.showMatches(this.found);
    } else if (typing ? key === "Enter" : key.toLowerCase() === "n" && !target.closest("select"))
      this.step(event.shiftKey ? -1 : 1);
    else if (key === "/" && !typing) this.input.focus();
    else if (inGraph && key.startsWith("Arrow")) this.choose(this.neighbour(key));
    else if (inGraph && key === "Enter" && this.graph.chosen)
      this.zoom(this.graph.chosen, this.graph.chosen);
    else return;
    event.preventDefault();
  }
}

new App();
