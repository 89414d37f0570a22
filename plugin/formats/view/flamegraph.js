// SPDX-License-Identifier: GPL-2.0-only
// Hover, zoom and search. Names are untrusted, and reach the page only as textContent.
"use strict";

const svg = document.documentElement;
const byId = (id) => document.getElementById(id);
const linesOf = (id) => byId(id).textContent.split("\n").slice(0, -1);

function add(parent, tag, attributes, text = "", namespace = svg.namespaceURI) {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Each frame comes before its callees. Counts stay text for display, as they may pass 2^53.
function readFrames() {
  const path = [];
  return linesOf("frames").map((line, index) => {
    const [depth, style, name, left, amount, samples] = line.split(" ");
    return (path[depth] = {
      index,
      style,
      amount,
      samples,
      caller: depth > 0 ? path[depth - 1] : null,
      depth: +depth,
      name: +name,
      left: +left,
      weight: +amount,
    });
  });
}

function shorten(text, letters) {
  const points = Array.from(text.slice(0, 2 * letters + 2));
  return points.length > letters ? points.slice(0, letters - 1).join("") + "…" : text;
}

// C++ names are full of operators, so a query also matches as plain text.
function matcher(query) {
  try {
    const pattern = new RegExp(query);
    return (name) => name.includes(query) || pattern.test(name);
  } catch {
    return (name) => name.includes(query);
  }
}

function start(layout) {
  const names = linesOf("names");
  const frames = readFrames();
  const root = frames[0];
  const unit = byId("unit").textContent;
  const plot = byId("plot");
  const header = byId("header");
  const share = (weight) => `${((100 * weight) / root.weight).toFixed(2)}%`;
  const reset = add(header, "text", { id: "reset", x: 610, y: 50 }, "Reset zoom");
  const matched = add(header, "text", { id: "matched", x: 1060, y: 50 });
  const box = add(header, "foreignObject", { x: 730, y: 34, width: 320, height: 26 });
  const field = { id: "search", placeholder: "Search: text or regular expression", size: 36 };
  const input = add(box, "input", field, "", "http://www.w3.org/1999/xhtml");
  let focus = root;
  let matches = [];

  function describe(frame, letters) {
    const facts = [`${frame.samples} sample${frame.samples === "1" ? "" : "s"}`];
    if (unit !== "samples") facts.push(`${frame.amount} ${unit}`);
    facts.push(share(frame.weight));
    if (frame.depth && frame.style !== "user") facts.push(frame.style);
    const tail = ` (${facts.join(", ")})`;
    return shorten(names[frame.name], letters - tail.length) + tail;
  }

  function drawFrame(frame, x, width) {
    const y = -(frame.depth + 1) * layout.row;
    const group = add(plot, "g", { "data-frame": frame.index });
    const look = matches[frame.name] ? "match" : `${frame.style} s${frame.name % layout.shades}`;
    const size = { width: width > 2 ? width - 0.5 : width, height: layout.row - 1 };
    const letters = Math.floor((width - 4) / layout.letter);
    add(group, "rect", { class: look, x, y, ...size });
    if (letters >= layout.leastLetters)
      add(group, "text", { x: x + 3, y: y + 11 }, shorten(names[frame.name], letters));
  }

  // Deep stacks make a picture many windows high.
  function keepBarsInView() {
    const below = svg.getAttribute("height") - scrollY - visualViewport.height;
    header.setAttribute("transform", `translate(0 ${scrollY})`);
    byId("footer").setAttribute("transform", `translate(0 ${-Math.max(below, 0)})`);
  }

  // Scrolls by as much as the picture grows, so that the frames stay under the pointer.
  function resize(rows) {
    const base = layout.header + rows * layout.row;
    const height = base + layout.footer;
    const top = scrollY + height - svg.getAttribute("height");
    svg.setAttribute("height", height);
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${height}`);
    byId("base").setAttribute("transform", `translate(${layout.margin} ${base})`);
    scrollTo(scrollX, top);
    keepBarsInView();
  }

  function draw() {
    const scale = layout.width / focus.weight;
    let depth = focus.depth;
    plot.replaceChildren();
    for (let frame = focus; frame; frame = frame.caller) drawFrame(frame, 0, layout.width);
    for (let i = focus.index + 1; frames[i]?.depth > focus.depth; i++) {
      const frame = frames[i];
      if (frame.weight * scale < layout.leastDrawn) continue;
      drawFrame(frame, (frame.left - focus.left) * scale, frame.weight * scale);
      depth = Math.max(depth, frame.depth);
    }
    reset.style.display = focus === root ? "none" : "";
    resize(depth + 1);
  }

  function zoom(frame) {
    focus = frame;
    draw();
  }

  // A match above another match is already counted.
  function search() {
    let weight = 0;
    let inside = Infinity;
    matches = input.value ? names.map(matcher(input.value)) : [];
    matches[root.name] = false;
    for (const frame of frames) {
      if (frame.depth > inside) continue;
      inside = matches[frame.name] ? frame.depth : Infinity;
      if (matches[frame.name]) weight += frame.weight;
    }
    const bound = byId("pruned") ? "≥ " : "";
    matched.textContent = input.value ? `Matched: ${bound}${share(weight)}` : "";
    draw();
  }

  // After a redraw under the pointer, an event's target can be the plot itself.
  function onFrame(type, action) {
    plot.addEventListener(type, ({ target }) => {
      const frame = frames[target.parentNode.dataset.frame];
      if (frame) action(frame, target);
    });
  }

  onFrame("click", zoom);
  onFrame("mouseover", (frame, rect) => {
    byId("details").textContent = describe(frame, Math.floor(layout.width / layout.letter));
    if (!rect.firstChild) add(rect, "title", {}, describe(frame, Infinity));
  });
  plot.addEventListener("mouseout", () => (byId("details").textContent = ""));
  reset.addEventListener("click", () => zoom(root));
  input.addEventListener("input", search);
  addEventListener("scroll", keepBarsInView);
  addEventListener("resize", keepBarsInView);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      input.value = "";
      focus = root;
      search();
    } else if (event.key === "/" && event.target !== input) {
      event.preventDefault();
      input.focus();
    }
  });
  draw();
  scrollTo(0, svg.getAttribute("height"));
}
