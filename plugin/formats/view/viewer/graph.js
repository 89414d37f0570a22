// SPDX-License-Identifier: GPL-2.0-only
// Draws a tree of frames in a box that scrolls. flame_picture.c draws the same, for no script.
/* global add, shorten, SVG */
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

function changeClass(scale, cost) {
  const [old, now] = scale.sides(cost);
  const change = (now - old) / (now + old);
  const steps = Math.min(Math.round(Math.abs(change) * 2 * CHANGE_STEPS), CHANGE_STEPS);
  return `change${CHANGE_STEPS + Math.sign(change) * steps}`;
}

// Set `selection` and `focus`, perhaps `chosen`, `fn` and `marks`; then call draw() or reveal().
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
        const placed = shared ? this.under(event) : this.drawn[target.parentNode.dataset.frame];
        if (placed) action(placed.frame, shared ? null : target);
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

  sizeOf(frame) {
    return this.selection.scale.size(frame.cost);
  }

  // The frames that are wide enough to draw, each with its `x` and `width` in pixels.
  placeFrames() {
    const whole = { x: 0, width: this.width };
    const scale = whole.width / this.sizeOf(this.focus);
    const placed = [{ frame: this.focus, ...whole }];
    for (const { frame, x: left } of placed) {
      let x = left;
      for (const callee of this.selection.calleesOf(frame)) {
        const width = this.sizeOf(callee) * scale;
        if (width >= LEAST_DRAWN) placed.push({ frame: callee, x, width });
        x += width;
      }
    }
    for (let frame = this.focus.caller; frame; frame = frame.caller)
      placed.push({ frame, ...whole });
    return placed;
  }

  lookOf({ fn, cost }) {
    const { scale } = this.selection;
    if (this.marks[fn.number]) return "match";
    return scale.compares ? changeClass(scale, cost) : `${fn.style} s${fn.number % SHADES}`;
  }

  under({ clientX, clientY }) {
    const point = new DOMPoint(clientX, clientY).matrixTransform(
      this.plot.getScreenCTM().inverse(),
    );
    const depth = Math.floor(-point.y / ROW);
    return this.drawn.find(
      ({ frame, x, width }) => frame.depth === depth && point.x >= x && point.x < x + width,
    );
  }

  drawFrames(picture) {
    const paths = new Map();
    this.drawn.forEach(({ frame, x, width: room }, index) => {
      const [y, width, height] = [-(frame.depth + 1) * ROW, room > 2 ? room - 0.5 : room, ROW - 1];
      if (!this.partial || width >= THIN || frame === this.chosen)
        return this.drawFrame(picture, frame, index, { x, y, width, height });
      const look = this.lookOf(frame);
      const outline = `M${x.toFixed(2)} ${y}v${height}h${width.toFixed(2)}v-${height}z`;
      paths.set(look, (paths.get(look) || "") + outline);
    });
    for (const [look, d] of paths) add(picture, "path", { class: look, d }, "", SVG);
  }

  drawFrame(parent, frame, index, box) {
    const roles = {
      below: frame.depth < this.focus.depth,
      focus: frame === this.focus && frame.depth,
      chosen: frame === this.chosen,
      same: frame.fn === this.fn,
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
      add(group, "text", { x: box.x + 3, y: box.y + 11 }, shorten(frame.fn.label, letters));
  }

  // `rise` is from the base of the picture to the lower edge of the box.
  // While it holds, no frame moves.
  draw(rise = this.rise()) {
    const placed = this.placeFrames();
    const room = this.box.clientHeight;
    const rows = placed.reduce((most, { frame }) => Math.max(most, frame.depth + 1), 0);
    const inSight = ({ frame: { depth } }) =>
      (depth + 2) * ROW > rise && (depth - 1) * ROW < rise + room;
    const picture = document.createDocumentFragment();
    this.partial = placed.length > MOST_DRAWN;
    this.drawn = this.partial ? placed.filter(inSight) : placed;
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

  isInSight({ depth }) {
    return depth * ROW >= this.rise() && (depth + 1) * ROW <= this.rise() + this.box.clientHeight;
  }

  // Scrolls to a frame, if it is out of sight or `always`.
  reveal(frame, always) {
    const wanted = Math.max(frame.depth * ROW - Math.floor(this.box.clientHeight / 4), 0);
    this.draw(this.isInSight(frame) && !always ? this.rise() : wanted);
  }

  // Scrolls to the widest frame of `fn` that can be seen at this zoom, if it is out of sight.
  revealFunction() {
    const own = this.placeFrames().filter(({ frame }) => frame.fn === this.fn);
    const { frame } = own.reduce((a, b) => (b.width > a.width ? b : a), { width: 0 });
    if (frame && !this.isInSight(frame)) this.reveal(frame, true);
  }

  // Where an arrow key leads.
  neighbour(key) {
    const frame = this.chosen || this.focus;
    const wider = (a, b) => (a && this.sizeOf(a) >= this.sizeOf(b) ? a : b);
    if (key === "ArrowUp") return this.selection.calleesOf(frame).reduce(wider, null) || frame;
    if (key === "ArrowDown" || !frame.caller) return frame.caller || frame;
    const siblings = this.selection.calleesOf(frame.caller);
    return siblings[siblings.indexOf(frame) + (key === "ArrowLeft" ? -1 : 1)] || frame;
  }

  // The present focus if the frame is wide enough under it, and else the outermost one that is so.
  focusFor(frame) {
    const fits = (caller) =>
      (this.sizeOf(frame) / this.sizeOf(caller)) * this.width >= LEAST_REVEALED;
    let best = frame;
    while (best !== this.focus && best.caller && fits(best.caller)) best = best.caller;
    return best;
  }
}
