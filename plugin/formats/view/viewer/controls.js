// SPDX-License-Identifier: GPL-2.0-only
// The header: what is selected, the search, and notes on the recording.
/* global add, shorten, percentText, plural, costsBy, SVG */
/* exported Controls, KEYS */

const KEYS = "Arrow keys move, Enter zooms, / searches, n goes to the next match, Escape resets";
const MOST_CHOICE_LETTERS = 40;
const LEGENDS = {
  changes: { less: "change0", "the same": "change4", more: "change8" },
  styles: { command: "command", user: "user", kernel: "kernel", JIT: "JIT", inlined: "inlined" },
};

class Controls {
  // `go` takes a change of the state, and whether it is a step in the history.
  constructor(parent, recording, go, onNext) {
    const header = add(parent, "header");
    const [top, row] = [add(header, "div"), add(header, "div")];
    this.recording = recording;
    this.go = go;
    this.heading = add(top, "span", { id: "heading" });
    this.addLegend(add(top, "span", { id: "legend" }));
    this.selects = {};
    const whole = { zoom: "", frame: "" };
    this.addSelect(row, "event", "Event", { ...whole, command: "", thread: "" });
    this.addSelect(row, "command", "Command", { ...whole, thread: "" });
    this.addSelect(row, "thread", "Thread", whole);
    this.addSelect(row, "from", "From", whole);
    this.offer(
      "event",
      recording.events.map(({ name }) => [name, name]),
    );
    this.offer("from", Object.entries({ "": "the top", leaves: "the leaves" }));
    this.apart = add(add(row, "label", {}, "Show inlined functions"), "input", {
      id: "apart",
      type: "checkbox",
    });
    this.apart.parentNode.hidden = !recording.hasInlined;
    this.apart.addEventListener("change", () =>
      go({ ...whole, inlined: `${+this.apart.checked}` }, true),
    );
    this.addSearch(row, onNext);
    this.reset = add(row, "button", { id: "reset" }, "Reset zoom");
    this.reset.addEventListener("click", () => go(whole, true));
    const status = add(header, "div", { id: "status", role: "status" });
    this.matched = add(status, "b", { id: "matched" });
    this.reading = add(status, "span", { id: "reading" });
    this.hint = add(status, "span", { class: "faint" }, KEYS);
    for (const text of recording.notices) add(header, "p", { class: "notice" }, `${text}.`);
  }

  addLegend(parent) {
    const legend = this.recording.events[0].compares ? LEGENDS.changes : LEGENDS.styles;
    const size = { width: 12, height: 12 };
    for (const [label, look] of Object.entries(legend)) {
      const key = add(parent, "span");
      add(add(key, "svg", size, "", SVG), "rect", { class: look, ...size });
      key.append(label);
    }
  }

  // A new choice also makes the change `cleared`.
  addSelect(parent, key, label, cleared) {
    const select = add(add(parent, "label", {}, label), "select", { id: key });
    select.addEventListener("change", () => this.go({ ...cleared, [key]: select.value }, true));
    this.selects[key] = select;
  }

  offer(key, choices, needed = choices.length > 1) {
    const select = this.selects[key];
    select.replaceChildren();
    for (const [value, text] of choices) add(select, "option", { value }, text);
    select.parentNode.hidden = !needed;
  }

  addSearch(row, onNext) {
    this.input = add(row, "input", { id: "search", placeholder: "Search", "aria-label": "Search" });
    this.input.addEventListener("input", () => this.go({ search: this.input.value }, false));
    this.addSelect(row, "as", "as", {});
    this.offer(
      "as",
      Object.entries({ "": "text, or else a pattern", text: "text", pattern: "a pattern" }),
    );
    this.next = add(row, "button", { id: "next" }, "Next match");
    this.next.addEventListener("click", onNext);
  }

  // Lists the commands or threads of `stacks`, the busiest first.
  offerParts(key, stacks) {
    const size = ({ total }) => total.weight + total.oldWeight;
    const rows = costsBy(stacks, key).sort((a, b) => size(b) - size(a));
    const whole = rows.reduce((sum, row) => sum + size(row), 0);
    const share = (row) => ` (${percentText((100 * size(row)) / whole)})`;
    const named = rows.filter((row) => row.key);
    const choices = named.map((row) => [
      row.key,
      shorten(row.key, MOST_CHOICE_LETTERS) + (this.recording.events[0].compares ? "" : share(row)),
    ]);
    this.offer(key, [["", "all"], ...choices], rows.length > 1 && named.length > 0);
  }

  showSelection({ event, scale, apart }, { command, thread }) {
    const only = thread || command;
    this.offerParts("command", event.stacks);
    this.offerParts(
      "thread",
      event.stacks.filter((stack) => !command || stack.command === command),
    );
    this.apart.checked = apart;
    this.heading.textContent = `${event.name}${only && ` in ${only}`}: ${scale.wholeText()}`;
    if (document.body) document.title = this.heading.textContent;
  }

  showState(state, isZoomed) {
    if (this.input.value !== state.search) this.input.value = state.search;
    for (const [key, select] of Object.entries(this.selects)) select.value = state[key];
    this.reset.disabled = !isZoomed;
    this.hint.hidden = Boolean(state.search);
  }

  // `at` counts the chosen frame among the `count` that match, from 1; or is 0.
  showMatches(summary, reading, at, count) {
    this.matched.textContent = summary;
    this.reading.textContent =
      reading && `${at ? `${at} of ` : "in "}${plural(count, "frame")}, ${reading}`;
    this.next.disabled = !count;
  }
}
