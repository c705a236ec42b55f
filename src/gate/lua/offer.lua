#!lua flags=no-writes
--include ../../formats/gate.lua
-- The units on offer of each item, for the sale's page.
--
-- KEYS    state, items, reserved
-- ARGV    SKUs, at most 5,000
-- Result  a figure for each, or nothing if the gate is not in step
local state, items, reserved = unpack(KEYS)
if redis.call('HEXISTS', state, 'ready') == 0 then return false end

local fields = {}
for i, sku in ipairs(ARGV) do fields[i] = skuField(sku) end
local units = redis.call('HMGET', reserved, unpack(fields))
local figures = {}
for i, value in ipairs(redis.call('HMGET', items, unpack(ARGV))) do
  local available = value and parseItem(value) or 0
  figures[i] = math.max(available - (units[i] or 0), 0)
end
return figures
