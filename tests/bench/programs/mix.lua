-- SPDX-License-Identifier: GPL-2.0-only
-- Calls, sorting, tables, methods, strings, patterns and arithmetic.
local seed, sum = 1, 0
local function random()
  seed = seed * 16807 % 2147483647
  return seed
end
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end

local Account = {}
Account.__index = Account
function Account.new(id) return setmetatable({id = id, balance = 0, entries = {}}, Account) end
function Account:post(amount)
  self.balance = self.balance + amount
  self.entries[#self.entries + 1] = amount
end

local function primes(limit)
  local composite, count = {}, 0
  for n = 1, limit do composite[n] = false end
  for n = 2, limit do
    if not composite[n] then
      count = count + 1
      for multiple = n * n, limit, n do composite[multiple] = true end
    end
  end
  return count
end

local function escapes(x, y)
  local re, im = 0.0, 0.0
  for step = 1, 30 do
    re, im = re * re - im * im + x, 2 * re * im + y
    if re * re + im * im > 4.0 then return step end
  end
  return 0
end

for _ = 1, 16 do
  local rows, lines, accounts = {}, {}, {}
  for i = 1, 3000 do
    rows[i] = {id = random() % 5000, name = "row" .. random(), tags = {i, i % 7}}
  end
  table.sort(rows, function(a, b) return a.id < b.id end)
  for i, row in ipairs(rows) do
    lines[i] = string.format("%d,%s,%d", row.id, row.name, row.tags[2])
  end
  local text = table.concat(lines, "\n")
  for id, tag in text:gmatch("(%d+),%w+,(%d)") do
    local key = id:sub(1, 3)
    accounts[key] = accounts[key] or Account.new(key)
    accounts[key]:post(tonumber(tag))
  end
  for _, account in pairs(accounts) do sum = sum + account.balance * #account.entries end
  sum = sum + select(2, text:gsub("%a+1", string.upper))
  for i = 1, #text, 5 do sum = sum + (text:byte(i) & 1) end
  for i = 0, 3599 do sum = sum + escapes(i % 60 / 24 - 2, i // 60 / 30 - 1) end
  sum = sum + primes(30000) + fib(23)
end
print(sum)
