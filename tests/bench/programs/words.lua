-- SPDX-License-Identifier: GPL-2.0-only
-- Makes up a text, indexes its words in a tree, and finds the distances between them.
local state = 42
local function pick(n)
  state = state * 48271 % 2147483647
  return state % n + 1
end

local Tree = {}
Tree.__index = Tree
function Tree.leaf(word) return setmetatable({word = word, places = {}}, Tree) end
function Tree:add(word, place)
  if word == self.word then
    self.places[#self.places + 1] = place
    return
  end
  local side = word < self.word and "left" or "right"
  self[side] = self[side] or Tree.leaf(word)
  self[side]:add(word, place)
end
function Tree:collect(nodes)
  if self.left then self.left:collect(nodes) end
  nodes[#nodes + 1] = self
  if self.right then self.right:collect(nodes) end
  return nodes
end

local function distance(a, b)
  local above = {}
  for j = 1, #b + 1 do above[j] = j - 1 end
  for i = 1, #a do
    local row, letter = {i}, a:byte(i)
    for j = 1, #b do
      local best = above[j] + (letter == b:byte(j) and 0 or 1)
      if above[j + 1] + 1 < best then best = above[j + 1] + 1 end
      if row[j] + 1 < best then best = row[j] + 1 end
      row[j + 1] = best
    end
    above = row
  end
  return above[#b + 1]
end

local syllables = {"ka", "lo", "min", "ter", "su", "ra", "ven", "o", "pli", "dus", "e", "gor"}
local words = {}
for i = 1, 12000 do
  local word = ""
  for _ = 1, pick(4) do word = word .. syllables[pick(#syllables)] end
  words[i] = pick(9) == 1 and word .. "." or word
end
local text, sentences = table.concat(words, " "):gsub("%. %a", string.upper)
local index, place = Tree.leaf("m"), 0
for word in text:gmatch("%a+") do
  place = place + 1
  index:add(word:lower(), place)
end
local nodes = index:collect({})
table.sort(nodes, function(a, b)
  if #a.places ~= #b.places then return #a.places > #b.places end
  return a.word < b.word
end)
local total = 0
for i = 2, #nodes, 2 do total = total + distance(nodes[i - 1].word, nodes[i].word) end
print(string.format("%d %d %s %d", sentences, #nodes, nodes[1].word, total))
