// SPDX-License-Identifier: GPL-2.0-only
// Makes up a text, indexes its words in a tree, and finds the distances between them.
// Duktape's sort() picks its pivots at random, so it is left out: every run takes one path.
var state = 42;
function pick(n) { return (state = state * 48271 % 2147483647) % n; }

function Tree(word) { this.word = word; this.places = []; }
Tree.prototype.add = function (word, place) {
  if (word === this.word)
    return this.places.push(place);
  var side = word < this.word ? "left" : "right";
  return (this[side] || (this[side] = new Tree(word))).add(word, place);
};
Tree.prototype.collect = function (entries) {
  if (this.left) this.left.collect(entries);
  entries.push({word: this.word, places: this.places});
  return this.right ? this.right.collect(entries) : entries;
};

function distance(a, b) {
  var above = [], i, j;
  for (j = 0; j <= b.length; j++) above.push(j);
  for (i = 0; i < a.length; i++) {
    var row = [i + 1];
    for (j = 0; j < b.length; j++)
      row.push(Math.min(above[j] + (a[i] === b[j] ? 0 : 1), above[j + 1] + 1, row[j] + 1));
    above = row;
  }
  return above[b.length];
}

(function () {
  var syllables = "ka lo min ter su ra ven o pli dus e gor".split(" "), words = [], i;
  for (i = 0; i < 3000; i++) {
    var word = "";
    for (var n = pick(4); n >= 0; n--) word += syllables[pick(syllables.length)];
    words.push(pick(9) ? word : word + ".");
  }
  var text = words.join(" ").replace(/\. [a-z]/g, function (m) { return m.toUpperCase(); });
  var index = new Tree("m"), total = 0;
  text.match(/\w+/g).forEach(function (word, place) { index.add(word.toLowerCase(), place); });
  var saved = JSON.stringify(index.collect([])), entries = JSON.parse(saved);
  for (i = 1; i < entries.length; i += 4) total += distance(entries[i - 1].word, entries[i].word);
  return [saved.length, entries.length, total].join(" ");
})();
