#!lua flags=allow-oom
--include ../../formats/gate.lua
--include ../../formats/gate-calls.lua
--include ../../formats/request.lua
-- Copies journal entries into the gate, strictly in order, and drops the reservations that they settle.
-- It overwrites values and adds nothing up, so an entry that comes twice, late or early changes nothing.
--
-- KEYS    state, items, holdings, results, reservations, reserved, sales
-- ARGV    the sale's id; the id of the journal's head, or empty if the caller has not reached it;
--         consecutive entries merged into one, or none
-- Result  the gate's position afterwards: {number, id, ready, at}
local state, items, holdings, results, reservations, reserved, sales = unpack(KEYS)
local run = parseEntries(ARGV[3])

-- unpack fails at 8,000 values.
local STEP = 4000
local function inSteps(command, key, values)
  for from = 1, #values, STEP do
    redis.call(command, key, unpack(values, from, math.min(from + STEP - 1, #values)))
  end
end

-- Drops the reservations of these requests, and takes their units off the sums.
local function release(ids)
  local found, fields, skus, quantities, bySku, n = {}, {}, {}, {}, {}, 0
  for i, value in ipairs(redis.call('HMGET', reservations, unpack(ids))) do
    if value then
      local buyer, sku, quantity = parseReservation(value)
      n = n + 1
      found[n], fields[n], skus[n], quantities[n] = ids[i], buyerField(buyer), sku, quantity
      bySku[sku] = (bySku[sku] or 0) + quantity
    end
  end
  if n == 0 then return end

  local byBuyer, emptied = {}, {}
  for i, value in ipairs(redis.call('HMGET', reserved, unpack(fields))) do
    local units = byBuyer[fields[i]] or parseBuyerUnits(value)
    local left = (units[skus[i]] or 0) - quantities[i]
    units[skus[i]] = left > 0 and left or nil
    byBuyer[fields[i]] = units
  end
  for field, units in pairs(byBuyer) do
    if next(units) then
      redis.call('HSET', reserved, field, buyerUnitsValue(units))
    else
      emptied[#emptied + 1] = field
    end
  end
  for sku, units in pairs(bySku) do
    if redis.call('HINCRBY', reserved, skuField(sku), -units) <= 0 then emptied[#emptied + 1] = skuField(sku) end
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
    for from = 1, #run.results, STEP do
      local ids = {}
      for at = from, math.min(from + STEP - 1, #run.results), 2 do ids[#ids + 1] = run.results[at] end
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
