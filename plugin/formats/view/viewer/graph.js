// SPDX-License-Identifier: GPL-2.0-only
// Draws a tree of frames in a box that scrolls. flame_picture.c draws the same, for no script.
/* global add, shorten, calleesOf, SVG */
/* exported FlameGraph */

// In pixels.
const MARGIN = 10;
const ROW = 16;
const LETTER = 6.7;
const LEAST_DRAWN = 0.5;
const LEAST_REVEALED = 30;
const THIN = 8;

const SHADES = 3;
const LEAST_LETTERS = 3;
const CHANGE_STEPS = 4;
// With more frames than this, only the rows in sight are drawn, and thin frames share paths.
const MOST_DRAWN = 3000;

function changeClass({ samples, weight }) {
  const change = 1 - (2 * samples) / weight;
  const steps = Math.min(Math.round(Math.abs(change) * 2 * CHANGE_STEPS), CHANGE_STEPS);
  return `change${CHANGE_STEPS + Math.sign(change) * steps}`;
}

// Set `focus`, and perhaps `chosen`, `marks` and `compares`; then call draw() or reveal().
class FlameGraph {
  constructor(box, onPoint, onClick) {
    this.box = box;
    this.svg = add(box, "svg", { width: "100%", height: 0 }, "", SVG);
    this.plot = add(this.svg, "g", { id: "plot" });
    this.height = 0;
    this.marks = [];
    const onFrame = (type, action) =>
      this.plot.addEventListener(type, (event) => {
        const { target } = event;
        const shared = target.localName === "path";
        // After a redraw under the pointer, the target can be the plot itself.
        const frame = shared ? this.frameUnder(event) : this.drawn[target.parentNode.dataset.frame];
        if (frame) action(frame, shared ? null : target);
      });
    onFrame("click", onClick);
    onFrame("mouseover", onPoint);
    onFrame("mousemove", onPoint);
    this.plot.addEventListener("mouseout", () => onPoint(null));
    // A box that grows scrolls by itself, which is not the user's wish.
    box.addEventListener("scroll", () => {
      if (box.clientHeight === this.room) this.lastRise = this.rise();
      if (this.partial) this.draw(this.lastRise);
    });
    new ResizeObserver(() => this.focus && this.draw(this.lastRise)).observe(box);
  }

  get width() {
    return Math.max(this.box.clientWidth - 2 * MARGIN, 1);
  }

  listFrames() {
    const least = (LEAST_DRAWN * this.focus.weight) / this.width;
    const frames = [this.focus];
    for (const frame of frames)
      for (const callee of calleesOf(frame)) if (callee.weight >= least) frames.push(callee);
    for (let frame = this.focus.caller; frame; frame = frame.caller) frames.push(frame);
    return frames;
  }

  boxOf(frame, scale) {
    const below = frame.depth < this.focus.depth;
    const x = below ? 0 : (frame.left - this.focus.left) * scale;
    const width = (below ? this.focus : frame).weight * scale;
    return {
      x,
      y: -(frame.depth + 1) * ROW,
      width: width > 2 ? width - 0.5 : width,
      height: ROW - 1,
    };
  }

  lookOf(frame) {
    const { number, style } = frame.fn;
    if (this.marks[number]) return "match";
    return this.compares ? changeClass(frame) : `${style} s${number % SHADES}`;
  }

  frameUnder({ clientX, clientY }) {
    const point = new DOMPoint(clientX, clientY).matrixTransform(
      this.plot.getScreenCTM().inverse(),
    );
    const depth = Math.floor(-point.y / ROW);
    const at = this.focus.left + (point.x / this.width) * this.focus.weight;
    return this.drawn.find(
      (frame) => frame.depth === depth && at >= frame.left && at < frame.left + frame.weight,
    );
  }

  drawFrames(picture) {
    const scale = this.width / this.focus.weight;
    const paths = new Map();
    this.drawn.forEach((frame, index) => {
      const box = this.boxOf(frame, scale);
      if (!this.partial || box.width >= THIN || frame === this.chosen)
        return this.drawFrame(picture, frame, index, box);
      const look = this.lookOf(frame);
      const { x, y, width, height } = box;
      const outline = `M${x.toFixed(2)} ${y}v${height}h${width.toFixed(2)}v-${height}z`;
      paths.set(look, (paths.get(look) || "") + outline);
    });
    for (const [look, d] of paths) add(picture, "path", { class: look, d }, "", SVG);
  }

  drawFrame(parent, frame, index, box) {
    const below = frame.depth < this.focus.depth;
    const roles = {
      below,
      focus: frame === this.focus && frame.depth,
      chosen: frame === this.chosen,
    };
    const group = add(
      parent,
      "g",
      {
        "data-frame": index,
        class: Object.keys(roles)
          .filter((role) => roles[role])
          .join(" "),
      },
      "",
      SVG,
    );
    const letters = Math.floor((box.width - 3.5) / LETTER);
    add(group, "rect", { class: this.lookOf(frame), ...box });
    if (letters >= LEAST_LETTERS)
      add(group, "text", { x: box.x + 3, y: box.y + 11 }, shorten(frame.fn.name, letters));
  }

  // `rise` is from the base of the picture to the lower edge of the box.
  // While it holds, no frame moves.
  draw(rise = this.rise()) {
    const frames = this.listFrames();
    const room = this.box.clientHeight;
    const rows = frames.reduce((most, frame) => Math.max(most, frame.depth + 1), 0);
    const inSight = ({ depth }) => (depth + 2) * ROW > rise && (depth - 1) * ROW < rise + room;
    const picture = document.createDocumentFragment();
    this.partial = frames.length > MOST_DRAWN;
    this.drawn = this.partial ? frames.filter(inSight) : frames;
    this.drawFrames(picture);
    this.plot.replaceChildren(picture);
    this.room = room;
    this.lastRise = rise;
    this.height = Math.max(rows * ROW, rise + room);
    this.svg.setAttribute("height", this.height);
    this.plot.setAttribute("transform", `translate(${MARGIN} ${this.height})`);
    if (Math.abs(this.rise() - rise) >= 1) this.box.scrollTop = this.height - rise - room;
  }

  rise() {
    return Math.max(this.height - this.box.scrollTop - (this.room || 0), 0);
  }

  // Scrolls to a frame, if it is out of sight or `always`.
  reveal(frame, always) {
    const rise = this.rise();
    const y = frame.depth * ROW;
    const inSight = y >= rise && y + ROW <= rise + this.box.clientHeight;
    this.draw(inSight && !always ? rise : Math.max(y - Math.floor(this.box.clientHeight / 4), 0));
  }

  // The present focus if the frame is wide enough under it, and else the outermost one that is so.
  focusFor(frame) {
    const fits = (caller) => (frame.weight / caller.weight) * this.width >= LEAST_REVEALED;
    let best = frame;
    while (best !== this.focus && best.caller && fits(best.caller)) best = best.caller;
    return best;
  }
}
