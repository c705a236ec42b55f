-- The checks of a purchase that read nothing from Redis. Each returns a refusal, or nil. sale/buy.ts and sale/fit.ts
-- have their twins. In `lines`, SKUs and quantities alternate, and `counters` has the item of each.

local function checkTimes(rules, counters, lines, early, now)
  for at = 1, #lines, 2 do
    local slot = counters[lines[at]].slot
    local startsAt, endsAt = rules.startsAt, rules.endsAt
    if slot then startsAt, endsAt = unpack(rules.slots[slot]) end
    if now >= rules.endsAt or now >= endsAt then return atFault('ended', lines, slot and lines[at]) end
    if rules.paused then return 'paused' end
    if startsAt <= rules.startsAt then startsAt = early and rules.presaleAt or rules.startsAt end
    if now < startsAt then return atFault('not_started', lines, slot and lines[at]) end
  end
end

local function hasOneOf(lines, skus)
  local asked = {}
  for at = 1, #lines, 2 do asked[lines[at]] = true end
  for _, sku in ipairs(skus) do
    if asked[sku] then return true end
  end
end

local function checkRequires(counters, lines)
  for at = 1, #lines, 2 do
    local requires = counters[lines[at]].requires
    if requires and not hasOneOf(lines, requires) then return answerWith('requires_item', lines[at]) end
  end
end

-- If the lines do not fit: the allowance, the limit that says so, and the SKU at fault. Reserved units count as held.
local function fitHolder(rules, counters, holder, lines)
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

local function checkLimits(rules, counters, holders, request)
  local lines, persons = request.lines, request.persons
  local allowance, limit, sku = fitHolder(rules, counters, holders[request.buyer], lines)
  for n = 1, #persons do
    local ofPerson, _, itsSku = fitHolder(rules, counters, holders[persons[n]], lines)
    if ofPerson and ofPerson < (allowance or math.huge) then allowance, limit, sku = ofPerson, 'person', itsSku end
  end
  return allowance and atFault(answerOverLimit(allowance, limit), lines, sku)
end

-- If there is no refusal, the second value has the units that the lines take from each pool, or is nil without pools.
local function checkStock(counterOf, lines)
  local pools
  for at = 1, #lines, 2 do
    local item, quantity = counterOf(lines[at]), lines[at + 1]
    local onOffer = item.available - item.reserved
    for n = 1, item.pools and #item.pools or 0 do
      local name = item.pools[n]
      pools = pools or {}
      local pool, asked = counterOf(name), pools[name] or 0
      onOffer = math.min(onOffer, pool and pool.available - pool.reserved - asked or 0)
      pools[name] = asked + quantity
    end
    if quantity > onOffer then return atFault(answerWith('sold_out', math.max(onOffer, 0)), lines, lines[at]) end
  end
  return nil, pools
end
