#!lua flags=no-writes
--include ../../formats/gate.lua
--include counters.lua
-- The units on offer of each item, for the sale's page.
--
-- KEYS    state, items, reserved
-- ARGV    SKUs, at most 5,000
-- Result  a figure for each, or nothing if the gate is not in step
local state, items, reserved = unpack(KEYS)
if redis.call('HEXISTS', state, 'ready') == 0 then return false end

local fields = {}
for i, sku in ipairs(ARGV) do fields[i] = counterField(sku) end
local units = redis.call('HMGET', reserved, unpack(fields))
local figures, poolOf = {}, counterReader(items, reserved)
for i, value in ipairs(redis.call('HMGET', items, unpack(ARGV))) do
  local item = value and parseItem(value) or { available = 0 }
  local least = item.available - (units[i] or 0)
  for _, name in ipairs(item.pools or {}) do
    local pool = poolOf(name)
    least = math.min(least, pool and pool.available - pool.reserved or 0)
  end
  figures[i] = math.max(least, 0)
end
return figures
