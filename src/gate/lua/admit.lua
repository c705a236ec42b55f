#!lua
--include ../../formats/gate.lua
--include ../../formats/gate-calls.lua
--include ../../formats/request.lua
--include rates.lua
-- Judges a batch of purchases, reserves the winners' units and queues them, all in one step.
-- It refuses in the same order as sale/buy.ts. Running it twice is harmless: a known request is replayed.
--
-- KEYS    state, items, holdings, results, reservations, reserved, stream, attempts0, attempts1
-- ARGV    the sale's id; the requests, at most 1,000;
--         JSON {now, requests, windowMs, perSecond, burst, full}: the ledger's time, the rate limits, and which store is full, if any
-- Result  an answer for each request: admitted, direct, result, reservation, or a refusal code
local state, items, holdings, results, reservations, reserved, stream, attempts0, attempts1 = unpack(KEYS)
local requests, flow = parseRequests(ARGV[2]), cjson.decode(ARGV[3])

local ids, buyers, buyerFields = {}, {}, {}
for i, request in ipairs(requests) do
  ids[i], buyers[i], buyerFields[i] = request.id, request.buyer, buyerField(request.buyer)
end
local ready, storedRules, level, levelAt = unpack(redis.call('HMGET', state, 'ready', 'rules', 'level', 'levelAt'))
local rules = ready and parseRules(storedRules)
local knownResults = redis.call('HMGET', results, unpack(ids))
local knownReservations = redis.call('HMGET', reservations, unpack(ids))
local knownHoldings = redis.call('HMGET', holdings, unpack(buyers))
local knownReserved = redis.call('HMGET', reserved, unpack(buyerFields))
-- Redis's own clock only measures lengths of time. The sale's window goes by the ledger's, which is `flow.now`.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local takeAttempt, saveAttempts = buyerWindows({ attempts0, attempts1 }, buyers, flow.requests, flow.windowMs, now)
level = bucketLevel(level, levelAt, flow.perSecond, flow.burst, now)
local levelBefore = level

-- What this batch has reserved so far. Nothing is written until every request is judged.
local admitted, reservedByBuyer, itemsBySku, lines = {}, {}, {}, {}

-- False for an unknown SKU.
local function itemOf(sku)
  if itemsBySku[sku] == nil then
    local value = redis.call('HGET', items, sku)
    itemsBySku[sku] = false
    if value then
      local available, limit, slot = parseItem(value)
      local units = tonumber(redis.call('HGET', reserved, skuField(sku)) or 0)
      itemsBySku[sku] = { available = available, limit = limit, reserved = units, slot = slot and rules.slots[slot] }
    end
  end
  return itemsBySku[sku]
end

-- How many more units of this item the buyer may order, and the limit that says so. Reserved units count as held.
local function allowanceOf(holding, buyerReserved, sku, item)
  local lapses, held = parseHolding(holding)
  if lapses >= rules.lapses then return 0, 'lapses' end
  local allowance = rules.limit
  for _, units in pairs(held) do allowance = allowance - units end
  for _, units in pairs(buyerReserved) do allowance = allowance - units end
  local inItem = item.limit and math.max(item.limit - (held[sku] or 0) - (buyerReserved[sku] or 0), 0)
  if inItem and inItem < allowance then return inItem, 'item' end
  return math.max(allowance, 0), 'sale'
end

local function judge(i, request)
  local id, buyer, sku, quantity = request.id, request.buyer, request.sku, request.quantity
  if ready and knownResults[i] then return answerWith('result', knownResults[i]) end
  local reservation = knownReservations[i] or admitted[id]
  if reservation then return answerWith('reservation', reservation) end
  if not ready then return 'direct' end

  if rules.draft then return 'unknown_sale' end
  if request.veto then return request.veto end
  local item = itemOf(sku)
  if not item then return 'unknown_item' end
  local slotStartsAt, slotEndsAt = rules.startsAt, rules.endsAt
  if item.slot then slotStartsAt, slotEndsAt = unpack(item.slot) end
  if flow.now >= rules.endsAt or flow.now >= slotEndsAt then return 'ended' end
  if rules.paused then return 'paused' end
  if flow.now < (request.early and rules.presaleAt or rules.startsAt) then return 'not_started' end
  if slotStartsAt > rules.startsAt and flow.now < slotStartsAt then return 'not_started' end
  if rules.drawOnly then return 'draw_only' end
  if level < 1 then return answerWith('rate_limited', math.ceil((1 - level) * 1000 / flow.perSecond)) end
  local waitMs = takeAttempt(i)
  if waitMs then return answerWith('rate_limited', waitMs) end
  local buyerReserved = reservedByBuyer[buyer] or parseBuyerUnits(knownReserved[i])
  local allowance, limit = allowanceOf(knownHoldings[i], buyerReserved, sku, item)
  if quantity > allowance then return answerOverLimit(allowance, limit) end
  -- Counted only here, so that a buyer who is at the limit and keeps trying does not use up the sale's rate.
  level = level - 1
  local onOffer = math.max(item.available - item.reserved, 0)
  if quantity > onOffer then return answerWith('sold_out', onOffer) end
  if flow.full then return flow.full == 'queue' and redis.call('EXISTS', reservations) == 0 and 'direct' or 'busy' end

  buyerReserved[sku] = (buyerReserved[sku] or 0) + quantity
  reservedByBuyer[buyer] = buyerReserved
  item.reserved, item.changed = item.reserved + quantity, true
  lines[#lines + 1] = requestLine(id, buyer, sku, quantity, request.channel, request.trace)
  admitted[id] = reservationValue(now, lines[#lines])
  return 'admitted'
end

local answers = {}
for i, request in ipairs(requests) do answers[i] = judge(i, request) end

if #lines > 0 then
  local records, sums = {}, {}
  local function put(list, field, value) list[#list + 1] = field; list[#list + 1] = value end
  for id, record in pairs(admitted) do put(records, id, record) end
  for buyer, units in pairs(reservedByBuyer) do put(sums, buyerField(buyer), buyerUnitsValue(units)) end
  for sku, item in pairs(itemsBySku) do
    if item and item.changed then put(sums, skuField(sku), item.reserved) end
  end
  -- The stream is written first. It is the only key that was not read above, so only this write can still fail.
  redis.call('XADD', stream, '*', messageFields(ARGV[1], lines))
  redis.call('HSET', reservations, unpack(records))
  redis.call('HSET', reserved, unpack(sums))
end
saveAttempts()
if level ~= levelBefore then redis.call('HSET', state, 'level', level, 'levelAt', string.format('%d', now)) end
return answersReply(answers)
