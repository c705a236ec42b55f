#!lua
--include ../../formats/gate.lua
--include ../../formats/gate-calls.lua
--include ../../formats/request.lua
--include counters.lua
--include rates.lua
--include steps.lua
-- Judges a batch of purchases, reserves the winners' units and queues them, all in one step.
-- It refuses in the same order as sale/buy.ts. Running it twice is harmless: a known request is replayed.
--
-- KEYS    state, items, holdings, results, reservations, reserved, stream, attempts0, attempts1
-- ARGV    the sale's id; the requests, at most 1,000;
--         JSON {now, requests, windowMs, perSecond, burst, full}: the ledger's time, the rate limits, and which store is full, if any
-- Result  an answer for each request: admitted, direct, result, reservation, or a refusal code
local state, items, holdings, results, reservations, reserved, stream, attempts0, attempts1 = unpack(KEYS)
local requests, flow = parseRequests(ARGV[2]), cjson.decode(ARGV[3])

-- The holders are the buyers, in the order of the requests, and then the persons.
local ids, buyers, holderNames, holderFields, beforePersons = {}, {}, {}, {}, {}
for i, request in ipairs(requests) do ids[i], buyers[i], holderNames[i] = request.id, request.buyer, request.buyer end
for i, request in ipairs(requests) do
  beforePersons[i] = #holderNames
  for _, person in ipairs(request.persons) do holderNames[#holderNames + 1] = person end
end
for at, name in ipairs(holderNames) do holderFields[at] = holderField(name) end
local ready, storedRules, level, levelAt = unpack(redis.call('HMGET', state, 'ready', 'rules', 'level', 'levelAt'))
local rules = ready and parseRules(storedRules)
local knownResults = redis.call('HMGET', results, unpack(ids))
local knownReservations = redis.call('HMGET', reservations, unpack(ids))
local knownHoldings = redis.call('HMGET', holdings, unpack(holderNames))
local knownReserved = redis.call('HMGET', reserved, unpack(holderFields))
-- Redis's own clock only measures lengths of time. The sale's window goes by the ledger's, which is `flow.now`.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local takeAttempt, saveAttempts = buyerWindows({ attempts0, attempts1 }, buyers, flow.requests, flow.windowMs, now)
level = bucketLevel(level, levelAt, flow.perSecond, flow.burst, now)
local levelBefore = level

-- What this batch has reserved so far. Nothing is written until every request is judged.
local admitted, holders, queued = {}, {}, {}
local counterOf, counters = counterReader(items, reserved)
local NONE = {}

local function holderAt(at)
  local name = holderNames[at]
  if not holders[name] then
    local lapses, held = parseHolding(knownHoldings[at])
    holders[name] = { lapses = lapses, held = held, reserved = parseHolderUnits(knownReserved[at]), changed = false }
  end
  return holders[name]
end

local function checkTimes(lines, early)
  for at = 1, #lines, 2 do
    local slot = counters[lines[at]].slot
    local startsAt, endsAt = rules.startsAt, rules.endsAt
    if slot then startsAt, endsAt = unpack(rules.slots[slot]) end
    if flow.now >= rules.endsAt or flow.now >= endsAt then return atFault('ended', lines, slot and lines[at]) end
    if rules.paused then return 'paused' end
    if startsAt <= rules.startsAt then startsAt = early and rules.presaleAt or rules.startsAt end
    if flow.now < startsAt then return atFault('not_started', lines, slot and lines[at]) end
  end
end

local function hasOneOf(lines, skus)
  local asked = {}
  for at = 1, #lines, 2 do asked[lines[at]] = true end
  for _, sku in ipairs(skus) do
    if asked[sku] then return true end
  end
end

-- If the lines do not fit: the allowance, the limit that says so, and the SKU at fault. Reserved units count as held.
local function checkHolder(holder, lines)
  if holder.lapses >= rules.lapses then return 0, 'lapses' end
  local inSale, asked = rules.limit, 0
  for _, units in pairs(holder.held) do inSale = inSale - units end
  for _, units in pairs(holder.reserved) do inSale = inSale - units end
  inSale = math.max(inSale, 0)
  for at = 1, #lines, 2 do
    local sku, quantity = lines[at], lines[at + 1]
    local limit = counters[sku].limit
    local inItem = limit and math.max(limit - (holder.held[sku] or 0) - (holder.reserved[sku] or 0), 0)
    if inItem and quantity > inItem and inItem < inSale then return inItem, 'item', sku end
    asked = asked + quantity
    if asked > inSale then return inSale, 'sale', sku end
  end
end

local function checkLimits(i, request)
  local allowance, limit, sku = checkHolder(holderAt(i), request.lines)
  for n = 1, #request.persons do
    local ofPerson, _, itsSku = checkHolder(holderAt(beforePersons[i] + n), request.lines)
    if ofPerson and ofPerson < (allowance or math.huge) then allowance, limit, sku = ofPerson, 'person', itsSku end
  end
  return allowance and atFault(answerOverLimit(allowance, limit), request.lines, sku)
end

-- Returns a refusal, or else nil and the units that the lines take from each pool.
local function checkStock(lines)
  local pools = NONE
  for at = 1, #lines, 2 do
    local item, quantity = counters[lines[at]], lines[at + 1]
    local onOffer = item.available - item.reserved
    for _, name in ipairs(item.pools or NONE) do
      if pools == NONE then pools = {} end
      local pool, asked = counterOf(name), pools[name] or 0
      onOffer = math.min(onOffer, pool and pool.available - pool.reserved - asked or 0)
      pools[name] = asked + quantity
    end
    if quantity > onOffer then return atFault(answerWith('sold_out', math.max(onOffer, 0)), lines, lines[at]) end
  end
  return nil, pools
end

local function take(name, units)
  local counter = counters[name]
  counter.reserved, counter.changed = counter.reserved + units, true
end

local function hold(holder, lines)
  for at = 1, #lines, 2 do holder.reserved[lines[at]] = (holder.reserved[lines[at]] or 0) + lines[at + 1] end
  holder.changed = true
end

local function judge(i, request)
  local id, lines = request.id, request.lines
  if ready and knownResults[i] then return answerWith('result', knownResults[i]) end
  local reservation = knownReservations[i] or admitted[id]
  if reservation then return answerWith('reservation', reservation) end
  if not ready then return 'direct' end

  if rules.draft then return 'unknown_sale' end
  if request.veto then return request.veto end
  if #request.persons < (rules.persons or 0) then return 'busy' end
  local cancelled
  for at = 1, #lines, 2 do
    local item = counterOf(lines[at])
    if not item then return atFault('unknown_item', lines, lines[at]) end
    cancelled = cancelled or item.cancelled and lines[at]
  end
  if cancelled then return atFault('ended', lines, cancelled) end
  local closed = checkTimes(lines, request.early)
  if closed then return closed end
  if rules.drawOnly then return 'draw_only' end
  for at = 1, #lines, 2 do
    local requires = counters[lines[at]].requires
    if requires and not hasOneOf(lines, requires) then return answerWith('requires_item', lines[at]) end
  end
  if level < 1 then return answerWith('rate_limited', math.ceil((1 - level) * 1000 / flow.perSecond)) end
  local waitMs = takeAttempt(i)
  if waitMs then return answerWith('rate_limited', waitMs) end
  local overLimit = checkLimits(i, request)
  if overLimit then return overLimit end
  -- Counted only here, so that a buyer who is at the limit and keeps trying does not use up the sale's rate.
  level = level - 1
  local soldOut, pools = checkStock(lines)
  if soldOut then return soldOut end
  if flow.full then return flow.full == 'queue' and redis.call('EXISTS', reservations) == 0 and 'direct' or 'busy' end

  for at = 1, #lines, 2 do take(lines[at], lines[at + 1]) end
  for name, units in pairs(pools) do take(name, units) end
  hold(holderAt(i), lines)
  for n = 1, #request.persons do hold(holderAt(beforePersons[i] + n), lines) end
  queued[#queued + 1] = requestLine(request)
  admitted[id] = reservationValue(now, queued[#queued], pools)
  return 'admitted'
end

local answers = {}
for i, request in ipairs(requests) do answers[i] = judge(i, request) end

if #queued > 0 then
  local records, sums = {}, {}
  local function put(list, field, value) list[#list + 1] = field; list[#list + 1] = value end
  for id, record in pairs(admitted) do put(records, id, record) end
  for name, holder in pairs(holders) do
    if holder.changed then put(sums, holderField(name), holderUnitsValue(holder.reserved)) end
  end
  for name, counter in pairs(counters) do
    if counter and counter.changed then put(sums, counterField(name), counter.reserved) end
  end
  -- The stream is written first. It is the only key that was not read above, so only this write can still fail.
  redis.call('XADD', stream, '*', messageFields(ARGV[1], queued))
  redis.call('HSET', reservations, unpack(records))
  inSteps('HSET', reserved, sums)
end
saveAttempts()
if level ~= levelBefore then redis.call('HSET', state, 'level', level, 'levelAt', string.format('%d', now)) end
return answersReply(answers)
