#!lua flags=no-writes
-- The units on offer of each item, for the sale's page.
--
-- KEYS    state, items, reserved
-- ARGV    SKUs, at most 5,000
-- Result  a figure for each, or nothing if the gate is not in step
local state, items, reserved = unpack(KEYS)
if redis.call('HEXISTS', state, 'ready') == 0 then return false end

local fields = {}
for i, sku in ipairs(ARGV) do fields[i] = 's' .. sku end
local units = redis.call('HMGET', reserved, unpack(fields))
local figures = {}
for i, value in ipairs(redis.call('HMGET', items, unpack(ARGV))) do
  figures[i] = math.max(string.match(value or '0', '%d+') - (units[i] or 0), 0)
end
return figures
