#!lua
--include rates.lua
-- Judges a batch of purchases, reserves the winners' units and queues them, all in one step.
-- It refuses in the same order as sale/buy.ts. Running it twice is harmless: a known request is replayed.
--
-- KEYS    state, items, holdings, results, reservations, reserved, stream, attempts0, attempts1
-- ARGV    the sale's id; JSON [[id, buyer, sku, quantity, veto, channel, trace, early], ...], at most 1,000;
--         JSON {requests, windowMs, perSecond, burst, full}: the rate limits, and what takes no more
-- Result  a line for each request:
--           admitted | direct | result <packed> | reservation <stored> | <refusal code> [figure]
local state, items, holdings, results, reservations, reserved, stream, attempts0, attempts1 = unpack(KEYS)
local requests, flow = cjson.decode(ARGV[2]), cjson.decode(ARGV[3])

local ids, buyers, tallyFields = {}, {}, {}
for i, request in ipairs(requests) do
  ids[i], buyers[i], tallyFields[i] = request[1], request[2], 'b' .. request[2]
end
local ready, rulesJson, level, levelAt = unpack(redis.call('HMGET', state, 'ready', 'rules', 'level', 'levelAt'))
local rules = ready and cjson.decode(rulesJson)
local knownResults = redis.call('HMGET', results, unpack(ids))
local knownReservations = redis.call('HMGET', reservations, unpack(ids))
local knownHoldings = redis.call('HMGET', holdings, unpack(buyers))
local knownTallies = redis.call('HMGET', reserved, unpack(tallyFields))
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local takeAttempt, saveAttempts = buyerWindows({ attempts0, attempts1 }, buyers, flow.requests, flow.windowMs, now)
level = bucketLevel(level, levelAt, flow.perSecond, flow.burst, now)
local levelBefore = level

-- What this batch has reserved so far. Nothing is written until every request is judged.
local admitted, tallies, shelf, lines = {}, {}, {}, {}

local function itemOf(sku)
  if shelf[sku] == nil then
    local value = redis.call('HGET', items, sku)
    local available, limit = string.match(value or '', '(%d+) (%d+)')
    local units = value and tonumber(redis.call('HGET', reserved, 's' .. sku) or 0)
    shelf[sku] = value and { available = tonumber(available), limit = tonumber(limit), reserved = units }
  end
  return shelf[sku]
end

local function allowanceOf(holding, tally, sku, item)
  local total, own = 0, 0
  if holding then
    holding = cjson.decode(holding)
    if holding[1] >= rules.lapses then return 0 end
    for at = 2, #holding, 2 do
      total = total + holding[at + 1]
      if holding[at] == sku then own = holding[at + 1] end
    end
  end
  if tally then
    for _, units in pairs(tally) do total = total + units end
    own = own + (tally[sku] or 0)
  end
  local allowance = rules.limit - total
  if item.limit > 0 then allowance = math.min(allowance, item.limit - own) end
  return math.max(allowance, 0)
end

local function judge(i, id, buyer, sku, quantity, veto, channel, trace, early)
  if ready and knownResults[i] then return 'result\t' .. knownResults[i] end
  local reservation = knownReservations[i] or admitted[id]
  if reservation then return 'reservation\t' .. reservation end
  if not ready then return 'direct' end

  if rules.draft then return 'unknown_sale' end
  if veto ~= '' then return veto end
  local item = itemOf(sku)
  if not item then return 'unknown_item' end
  if now >= rules.endsAt then return 'ended' end
  if rules.paused then return 'paused' end
  if now < (early and rules.presaleAt or rules.startsAt) then return 'not_started' end
  if rules.drawOnly then return 'draw_only' end
  if level < 1 then return 'rate_limited\t' .. math.ceil((1 - level) * 1000 / flow.perSecond) end
  local waitMs = takeAttempt(i)
  if waitMs then return 'rate_limited\t' .. waitMs end
  local tally = tallies[buyer] or (knownTallies[i] and cjson.decode(knownTallies[i]))
  local allowance = allowanceOf(knownHoldings[i], tally, sku, item)
  if quantity > allowance then return 'limit_reached\t' .. allowance end
  -- Only now, so that a buyer who has bought and keeps trying takes nothing from the others.
  level = level - 1
  local onOffer = math.max(item.available - item.reserved, 0)
  if quantity > onOffer then return 'sold_out\t' .. onOffer end
  if flow.full then return flow.full == 'queue' and redis.call('EXISTS', reservations) == 0 and 'direct' or 'busy' end

  tally = tally or {}
  tally[sku] = (tally[sku] or 0) + quantity
  tallies[buyer] = tally
  item.reserved, item.changed = item.reserved + quantity, true
  lines[#lines + 1] = table.concat({ id, buyer, sku, quantity, channel, trace }, '\t')
  admitted[id] = string.format('%d\t', now) .. lines[#lines]
  return 'admitted'
end

local answers = {}
for i, request in ipairs(requests) do answers[i] = judge(i, unpack(request)) end

if #lines > 0 then
  local records, sums = {}, {}
  local function put(list, field, value) list[#list + 1] = field; list[#list + 1] = value end
  for id, record in pairs(admitted) do put(records, id, record) end
  for buyer, tally in pairs(tallies) do put(sums, 'b' .. buyer, cjson.encode(tally)) end
  for sku, item in pairs(shelf) do
    if item and item.changed then put(sums, 's' .. sku, item.reserved) end
  end
  -- The stream first: it is the one key not read above, so the one write that could still fail.
  redis.call('XADD', stream, '*', 'sale', ARGV[1], 'requests', table.concat(lines, '\n'))
  redis.call('HSET', reservations, unpack(records))
  redis.call('HSET', reserved, unpack(sums))
end
saveAttempts()
if level ~= levelBefore then redis.call('HSET', state, 'level', level, 'levelAt', string.format('%d', now)) end
return table.concat(answers, '\n')
