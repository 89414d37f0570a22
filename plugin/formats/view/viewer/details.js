// SPDX-License-Identifier: GPL-2.0-only
// Below the graph: the frame under the pointer, and the chosen function with its whole name.
/* global add, shorten */
/* exported Details */

const COPY = "Copy name";
const DETAILS_LETTER = 7.3; // pixels
const LEAST_NAME_LETTERS = 24;

// Over plain http there is no navigator.clipboard, and an SVG document has no execCommand().
async function copySelection() {
  if (navigator.clipboard) await navigator.clipboard.writeText(getSelection().toString());
  else if (!document.execCommand("copy")) throw new Error("the browser refused");
}

class Details {
  constructor(parent) {
    this.pointed = add(parent, "div", { id: "pointed" });
    this.details = add(this.pointed, "span", { id: "details" });
    this.self = add(this.pointed, "span", { id: "self" });
    const chosen = add(parent, "div", { id: "chosen", "aria-live": "polite" });
    this.copy = add(chosen, "button", { id: "copy" }, COPY);
    this.facts = add(chosen, "div", { id: "facts" });
    this.copied = add(chosen, "div", { id: "copied" });
    this.name = add(this.copied, "b", { id: "name" });
    this.copied.append(" ");
    this.place = add(this.copied, "span", { id: "place" });
    this.copy.addEventListener("click", () => {
      getSelection().selectAllChildren(this.copied);
      copySelection().then(
        () => (this.copy.textContent = "Copied"),
        () => (this.copy.textContent = "Press Ctrl-C"),
      );
    });
  }

  // `frame` may be null. `rect` is its element, if it has one of its own.
  point(selection, frame, rect) {
    const { scale } = selection;
    const self = frame && frame.fn.isCode && selection.selfOf(frame);
    const style = frame && frame.depth && frame.fn.style !== "user" ? `, ${frame.fn.style}` : "";
    const tail = frame ? ` (${scale.longText(frame.cost)}${style})` : "";
    this.self.textContent = self ? `self in this frame: ${scale.text(self)}` : "";
    const room = this.pointed.clientWidth / DETAILS_LETTER - this.self.textContent.length - 5;
    const letters = Math.max(Math.floor(room) - tail.length, LEAST_NAME_LETTERS);
    this.details.textContent = frame ? shorten(frame.fn.label, letters) + tail : "";
    if (rect && !rect.firstChild) add(rect, "title", {}, frame.fn.name + tail);
  }

  // `fn` may be null. `row` is its row of the table of functions, if it has one.
  choose(fn, row, { scale, bounded, where }) {
    const total = row && `${bounded ? scale.roughly : ""}${scale.text(row.total)}`;
    this.name.textContent = fn ? fn.name : "";
    this.place.textContent = fn ? fn.place : "";
    this.copy.textContent = COPY;
    this.copy.hidden = !fn;
    if (row) this.facts.textContent = `Self ${scale.text(row.self)}; total ${total}${where}`;
    else this.facts.textContent = fn && fn.isCode ? "No stack in this view has this function" : "";
  }
}
