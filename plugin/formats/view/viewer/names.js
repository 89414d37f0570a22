// SPDX-License-Identifier: GPL-2.0-only
// Text for the page. Names are untrusted, and reach it only as textContent.
/* exported add, shorten, countText, percentText, plural, SVG */
"use strict";

const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";

function add(parent, tag, attributes = {}, text = "", namespace = parent.namespaceURI) {
  const element = document.createElementNS(tag === "div" ? HTML : namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// After the last "::" that is in no brackets. text.c does the same.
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

const NUMBER_FORMATS = [0, 1, 2].map(
  (decimals) =>
    new Intl.NumberFormat("en", {
      minimumFractionDigits: decimals,
      maximumFractionDigits: decimals,
    }),
);
const countText = (number, decimals = 0) => NUMBER_FORMATS[decimals].format(number);
// As C's printf, which rounds an exact half to the even digit.
const percentText = (percent) =>
  `${(percent % 0.5 === 0.125 ? percent - 0.001 : percent).toFixed(2)}%`;
const plural = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
