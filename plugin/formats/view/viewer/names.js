// SPDX-License-Identifier: GPL-2.0-only
// Text for the page. Names are untrusted, and reach it only as textContent.
/* exported add, shorten, costText, shareText, plural, placeOf, SVG */
"use strict";

const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";

function add(parent, tag, attributes = {}, text = "", namespace = parent.namespaceURI) {
  const element = document.createElementNS(tag === "div" ? HTML : namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// After the last "::" that is in no brackets. cost_text.c does the same.
function lastPart(name) {
  let start = 0;
  let depth = 0;
  for (let i = 0; i < name.length; i++) {
    if ("<({[".includes(name[i])) depth++;
    else if (depth && ">)}]".includes(name[i])) depth--;
    if (!depth && name.startsWith("::", i)) start = i + 2;
  }
  return name.slice(start);
}

function shorten(name, letters) {
  const whole = name.length > letters ? Array.from(name) : [];
  if (whole.length <= letters) return name;
  const part = Array.from(lastPart(name));
  const room = Math.max(letters - 1, 1);
  return part.length <= room
    ? `…${whole.slice(-room).join("")}`
    : `${part.slice(0, room).join("")}…`;
}

function costText(cost, unit) {
  if (unit !== "nanoseconds") return `${cost} ${unit}`;
  return cost < 1e9 ? `${(cost / 1e6).toFixed(2)} ms` : `${(cost / 1e9).toFixed(2)} s`;
}

const shareText = (part, whole) => `${((100 * part) / whole).toFixed(2)}%`;
const plural = (count, noun) => `${count} ${noun}${+count === 1 ? "" : "s"}`;
const placeOf = ({ file, line }) => (file && line ? `${file}:${line}` : file);
