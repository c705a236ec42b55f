#!lua flags=allow-oom
-- Copies journal entries into the gate, strictly in order, and drops the reservations that they settle.
-- It overwrites values and adds nothing up, so an entry that comes twice, late or early changes nothing.
--
-- KEYS    state, items, holdings, results, reservations, reserved, sales
-- ARGV    the sale's id; the id of the journal's head, or empty if the caller has not reached it;
--         JSON null, or a run of entries as one: {parent, number, id, rules?, items, removedSkus, holdings, results},
--         where items, holdings and results alternate fields and values
-- Result  the gate's position afterwards: {number, id, ready}
local state, items, holdings, results, reservations, reserved, sales = unpack(KEYS)
local run = cjson.decode(ARGV[3])

-- unpack fails at 8,000 values.
local STEP = 4000
-- A reservation starts with a time of 13 digits, a tab and an id of 32, none of which is needed here.
local ID_ENDS_AFTER = 46
local function inSteps(command, key, values)
  for from = 1, #values, STEP do
    redis.call(command, key, unpack(values, from, math.min(from + STEP - 1, #values)))
  end
end

local function release(ids)
  local found, fields, skus, quantities, bySku, n = {}, {}, {}, {}, {}, 0
  for i, record in ipairs(redis.call('HMGET', reservations, unpack(ids))) do
    if record then
      local buyer, sku, quantity = string.match(record, '\t([^\t]+)\t([^\t]+)\t(%d+)', ID_ENDS_AFTER)
      n = n + 1
      found[n], fields[n], skus[n], quantities[n] = ids[i], 'b' .. buyer, sku, quantity
      bySku[sku] = (bySku[sku] or 0) + quantity
    end
  end
  if n == 0 then return end

  local emptied, changed = {}, {}
  for i, json in ipairs(redis.call('HMGET', reserved, unpack(fields))) do
    local field, sku = fields[i], skus[i]
    json = changed[field] or json or '{}'
    -- Nearly every buyer has this one reservation, which shows without decoding.
    local tally = json ~= '{"' .. sku .. '":' .. quantities[i] .. '}' and cjson.decode(json)
    if tally then
      local left = (tally[sku] or 0) - quantities[i]
      tally[sku] = left > 0 and left or nil
    end
    if tally and next(tally) then
      changed[field] = cjson.encode(tally)
      redis.call('HSET', reserved, field, changed[field])
    else
      emptied[#emptied + 1] = field
    end
  end
  for sku, units in pairs(bySku) do
    if redis.call('HINCRBY', reserved, 's' .. sku, -units) <= 0 then emptied[#emptied + 1] = 's' .. sku end
  end
  inSteps('HDEL', reserved, emptied)
  inSteps('HDEL', reservations, found)
end

local number, id, ready = unpack(redis.call('HMGET', state, 'number', 'id', 'ready'))
number, id = tonumber(number or 0), id or ''
if run ~= cjson.null and run.parent == id then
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
  number, id = run.number, run.id
  redis.call('HSET', state, 'number', number, 'id', id)
end
if not ready and id ~= '' and id == ARGV[2] then
  ready = redis.call('HSET', state, 'ready', 1)
end
return { number, id, ready and 1 or 0 }
