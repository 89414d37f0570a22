// SPDX-License-Identifier: GPL-2.0-only
// All that makes a view is a state of these texts, which the address holds after its "#".
// An empty text is the default.
/* exported readAddress, writeAddress */

const STATE_KEYS = [
  ...["event", "command", "thread", "inlined", "from"], // the selection
  ...["zoom", "frame"], // paths in its graph
  ...["function", "sort", "search", "as"],
];

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(STATE_KEYS.map((key) => [key, given.get(key) || ""]));
}

// With `isStep`, the browser's Back button leads to the state before.
function writeAddress(state, isStep) {
  const address = `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
  if (address !== (location.hash || "#"))
    history[isStep ? "pushState" : "replaceState"](null, "", address);
}
