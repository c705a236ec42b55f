-- Reads a gate's counters, each at most once. A counter is what parseItem returns, with its `reserved` units.
-- The function that this returns gives false for an unknown name. The table holds all that it has read.
local function counterReader(items, reserved)
  local counters = {}
  return function(name)
    if counters[name] == nil then
      local value = redis.call('HGET', items, name)
      counters[name] = value and parseItem(value)
      if value then counters[name].reserved = tonumber(redis.call('HGET', reserved, counterField(name)) or 0) end
    end
    return counters[name]
  end, counters
end
