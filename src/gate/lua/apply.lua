#!lua flags=allow-oom
--include ../../formats/gate.lua
--include ../../formats/gate-calls.lua
--include ../../formats/request.lua
--include steps.lua
--include sums.lua
-- Copies journal entries into the gate, strictly in order, and drops the reservations that they settle.
-- It overwrites values and adds nothing up, so an entry that comes twice, late or early changes nothing.
--
-- KEYS    state, items, holdings, results, reservations, reserved, sales
-- ARGV    the sale's id; the id of the journal's head, or empty if the caller has not reached it;
--         consecutive entries merged into one, or none
-- Result  the gate's position afterwards: {number, id, ready, at}
local state, items, holdings, results, reservations, reserved, sales = unpack(KEYS)
local run = parseEntries(ARGV[3])

-- A request has up to four holders, and all of them are read in one call.
local RELEASE_STEP = STEP / 4

-- Drops the reservations of these requests, and takes their units off the sums.
local function release(ids)
  local found, values = {}, {}
  for i, value in ipairs(redis.call('HMGET', reservations, unpack(ids))) do
    if value then
      local n = #found + 1
      found[n], values[n] = ids[i], value
    end
  end
  if #found == 0 then return end

  local byHolder, byCounter = sumReservations(values)
  local fields, released, emptied = {}, {}, {}
  for holder, units in pairs(byHolder) do fields[#fields + 1], released[#released + 1] = holderField(holder), units end
  for i, value in ipairs(redis.call('HMGET', reserved, unpack(fields))) do
    local units = parseHolderUnits(value)
    for sku, quantity in pairs(released[i]) do
      local left = (units[sku] or 0) - quantity
      units[sku] = left > 0 and left or nil
    end
    if next(units) then
      redis.call('HSET', reserved, fields[i], holderUnitsValue(units))
    else
      emptied[#emptied + 1] = fields[i]
    end
  end
  for name, units in pairs(byCounter) do
    local field = counterField(name)
    if redis.call('HINCRBY', reserved, field, -units) <= 0 then emptied[#emptied + 1] = field end
  end
  inSteps('HDEL', reserved, emptied)
  inSteps('HDEL', reservations, found)
end

local number, id, ready, committedAt = unpack(redis.call('HMGET', state, 'number', 'id', 'ready', 'at'))
number, id = tonumber(number or 0), id or ''
if run and run.parent == id then
  if number == 0 then
    redis.call('UNLINK', state, items, holdings, results)
    redis.call('SADD', sales, ARGV[1])
    ready = false
  end
  if run.rules then redis.call('HSET', state, 'rules', run.rules) end
  inSteps('HDEL', items, run.removedSkus)
  inSteps('HSET', items, run.items)
  inSteps('HSET', holdings, run.holdings)
  inSteps('HSET', results, run.results)
  if redis.call('EXISTS', reservations) == 1 then
    for from = 1, #run.results, 2 * RELEASE_STEP do
      local ids = {}
      for at = from, math.min(from + 2 * RELEASE_STEP - 1, #run.results), 2 do ids[#ids + 1] = run.results[at] end
      release(ids)
    end
  end
  number, id, committedAt = run.number, run.id, run.at
  redis.call('HSET', state, 'number', number, 'id', id, 'at', committedAt)
end
if not ready and id ~= '' and id == ARGV[2] then
  ready = redis.call('HSET', state, 'ready', 1)
end
return { number, id, ready and 1 or 0, committedAt or 0 }
