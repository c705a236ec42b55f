#!lua
--include ../../formats/gate.lua
--include ../../formats/gate-calls.lua
--include ../../formats/request.lua
--include checks.lua
--include counters.lua
--include rates.lua
--include steps.lua
-- Judges purchases in the sales of one shard, reserves the winners' units and queues them, all in one step.
-- It refuses in the same order as sale/buy.ts. Running it twice is harmless: a known request is replayed.
--
-- KEYS    stream; then for each sale: state, items, holdings, results, reservations, reserved, attempts0, attempts1
-- ARGV    JSON {now, requests, windowMs, perSecond, burst, full}: the ledger's time, the rate limits, and which store
--         is full, if any; then for each sale: its id, and its requests, at most 1,000
-- Result  an answer for each request: admitted, direct, result, reservation, a refusal code, or error
local KEYS_PER_SALE = 8
local stream, flow = KEYS[1], cjson.decode(ARGV[1])
-- Redis's own clock only measures lengths of time. The sale's window goes by the ledger's, which is `flow.now`.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local nowText = string.format('%d', now)

-- By name, for each buyer and person: {lapses, held, reserved}.
local function readHolders(requests, holdings, reserved)
  local names, fields, holders = {}, {}, {}
  for _, request in ipairs(requests) do
    names[#names + 1] = request.buyer
    for n = 1, #request.persons do names[#names + 1] = request.persons[n] end
  end
  for at = 1, #names do fields[at] = holderField(names[at]) end
  local stored, sums = redis.call('HMGET', holdings, unpack(names)), redis.call('HMGET', reserved, unpack(fields))
  for at = 1, #names do
    local lapses, held = parseHolding(stored[at])
    holders[names[at]] = { lapses = lapses, held = held, reserved = parseHolderUnits(sums[at]) }
  end
  return holders
end

local function admitToSale(saleId, requests, state, items, holdings, results, reservations, reserved, ...)
  local ids, buyers = {}, {}
  for i, request in ipairs(requests) do ids[i], buyers[i] = request.id, request.buyer end
  local ready, storedRules, level, levelAt = unpack(redis.call('HMGET', state, 'ready', 'rules', 'level', 'levelAt'))
  local rules = ready and parseRules(storedRules)
  local knownResults = redis.call('HMGET', results, unpack(ids))
  local knownReservations = redis.call('HMGET', reservations, unpack(ids))
  local holders = readHolders(requests, holdings, reserved)
  local counterOf, counters = counterReader(items, reserved)
  local takeAttempt, saveAttempts = buyerWindows({ ... }, buyers, flow.requests, flow.windowMs, now)
  level = bucketLevel(level, levelAt, flow.perSecond, flow.burst, now)
  local levelBefore = level

  -- What this batch has reserved so far. Nothing is written until every request is judged.
  local admitted, queued = {}, {}

  local function take(name, units)
    local counter = counters[name]
    counter.reserved, counter.changed = counter.reserved + units, true
  end

  local function hold(holder, lines)
    local units = holder.reserved
    for at = 1, #lines, 2 do units[lines[at]] = (units[lines[at]] or 0) + lines[at + 1] end
    holder.changed = true
  end

  local function reserve(request, pools)
    local lines = request.lines
    for at = 1, #lines, 2 do take(lines[at], lines[at + 1]) end
    if pools then
      for name, units in pairs(pools) do take(name, units) end
    end
    hold(holders[request.buyer], lines)
    for at = 1, #request.persons do hold(holders[request.persons[at]], lines) end
    queued[#queued + 1] = requestLine(request)
    admitted[request.id] = reservationValue(nowText, queued[#queued], pools)
  end

  local function judge(i, request)
    local lines = request.lines
    if ready and knownResults[i] then return answerWith('result', knownResults[i]) end
    local reservation = knownReservations[i] or admitted[request.id]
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
    local closed = checkTimes(rules, counters, lines, request.early, flow.now)
      or rules.drawOnly and 'draw_only'
      or checkRequires(counters, lines)
    if closed then return closed end
    if level < 1 then return answerWith('rate_limited', math.ceil((1 - level) * 1000 / flow.perSecond)) end
    local waitMs = takeAttempt(i)
    if waitMs then return answerWith('rate_limited', waitMs) end
    local overLimit = checkLimits(rules, counters, holders, request)
    if overLimit then return overLimit end
    -- Counted only here, so that a buyer who is at the limit and keeps trying does not use up the sale's rate.
    level = level - 1
    local soldOut, pools = checkStock(counterOf, lines)
    if soldOut then return soldOut end
    if flow.full then return flow.full == 'queue' and redis.call('EXISTS', reservations) == 0 and 'direct' or 'busy' end
    reserve(request, pools)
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
    redis.call('XADD', stream, '*', messageFields(saleId, queued))
    redis.call('HSET', reservations, unpack(records))
    inSteps('HSET', reserved, sums)
  end
  saveAttempts()
  if level ~= levelBefore then redis.call('HSET', state, 'level', level, 'levelAt', nowText) end
  return answersReply(answers)
end

-- A sale whose keys are damaged fails alone.
local replies = {}
for n = 1, (#ARGV - 1) / 2 do
  local requests, lastKey = parseRequests(ARGV[2 * n + 1]), 1 + n * KEYS_PER_SALE
  local ok, reply = pcall(admitToSale, ARGV[2 * n], requests, unpack(KEYS, lastKey - KEYS_PER_SALE + 1, lastKey))
  replies[n] = ok and reply or errorReply(reply, #requests)
end
return answersReply(replies)
