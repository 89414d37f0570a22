// SPDX-License-Identifier: GPL-2.0-only
// Finds the names that a query means, as text or else as a regular expression, never as both.
/* exported Search */

const PATTERN_SECONDS = 2;

// A query in small letters matches any case. So does another, if nothing matches it as typed.
function matchInCase(names, query, makeTest) {
  for (const anyCase of query === query.toLowerCase() ? [true] : [false, true]) {
    const marks = names.map(makeTest(anyCase));
    if (anyCase || marks.includes(true)) return { marks, anyCase };
  }
}

function matchText(names, query) {
  const small = query.toLowerCase();
  return matchInCase(names, query, (anyCase) =>
    anyCase ? (name) => name.toLowerCase().includes(small) : (name) => name.includes(query),
  );
}

// Runs in a worker, as a pattern can take for ever.
function matchPattern({ data: [names, query] }) {
  postMessage(
    matchInCase(names, query, (anyCase) => {
      const pattern = new RegExp(query, anyCase ? "im" : "m");
      return (name) => pattern.test(name);
    }),
  );
}

// Why the query is no regular expression, or "".
function patternFault(query) {
  try {
    RegExp(query);
    return "";
  } catch ({ message }) {
    return message.slice(message.lastIndexOf(":") + 1).trim();
  }
}

class Search {
  constructor(functions) {
    // A short label is a second line, so that a query may be either.
    const both = ({ name, label }) => (label === name ? name : `${name}\n${label}`);
    this.names = functions.map((fn) => (fn.style === "root" ? "" : both(fn)));
    this.program = URL.createObjectURL(
      new Blob([`${matchInCase}\nonmessage = ${matchPattern}`], { type: "text/javascript" }),
    );
  }

  stop() {
    clearTimeout(this.timer);
    if (this.worker) this.worker.terminate();
    this.worker = null;
  }

  // Calls `done` with { marks, reading } or { message }, perhaps twice.
  // `as` is "", "text" or "pattern".
  run(query, as, done) {
    const answer = (kind, { marks, anyCase }) =>
      done({
        marks: marks.map((mark, i) => mark && this.names[i] !== ""),
        reading: `as ${kind}${anyCase ? ", in any case" : ""}`,
      });
    this.stop();
    if (!query) return done({ message: "" });
    if (as !== "pattern") {
      const found = matchText(this.names, query);
      const mayBePattern = /[\\^$.|?*+()[{]/.test(query);
      if (as || !mayBePattern || found.marks.includes(true)) return answer("text", found);
    }
    const fault = patternFault(query);
    if (fault)
      return done({
        message: `${as ? "That" : "No name has that text, and it"} is no pattern: ${fault}`,
      });
    done({ message: "Searching…" });
    this.worker = new Worker(this.program);
    this.worker.onmessage = ({ data }) => {
      this.stop();
      answer("a pattern", data);
    };
    this.worker.postMessage([this.names, query]);
    this.timer = setTimeout(() => {
      this.stop();
      done({
        message: `Stopped: that pattern takes over ${PATTERN_SECONDS} s. Simplify its repeats`,
      });
    }, PATTERN_SECONDS * 1000);
  }
}
