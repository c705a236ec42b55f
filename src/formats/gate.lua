-- The values in a gate's hashes. The twin of gate.ts, and of packed.ts for holdings.

-- Returns {startsAt, presaleAt?, endsAt, limit, lapses, paused, drawOnly, draft, slots?, persons?}.
-- `slots` has {startsAt, endsAt} as a pair for each slot's id.
local function parseRules(value)
  return cjson.decode(value)
end

-- Returns {available, limit?, slot?, pools?, requires?, cancelled?}. `limit` is the item's own limit per buyer.
local function parseItem(value)
  local available, limit, more = string.match(value, '^(%d+) (%d+) ?(.*)$')
  local item = more == '' and {} or cjson.decode(more)
  item.available, item.limit = tonumber(available), limit ~= '0' and tonumber(limit) or nil
  return item
end

-- Returns the holder's lapses, and units by SKU. A holder without a value holds nothing.
local function parseHolding(value)
  if not value then return 0, {} end
  local packed, units = cjson.decode(value), {}
  for at = 2, #packed, 2 do units[packed[at]] = packed[at + 1] end
  return packed[1], units
end

-- The `reserved` hash has the sums of the reservations: one field for each counter, and one for each holder.
local function counterField(name) return 's' .. name end
local function holderField(name) return 'b' .. name end

-- A holder's reserved units by SKU.
local function parseHolderUnits(value) return value and cjson.decode(value) or {} end
local function holderUnitsValue(units) return cjson.encode(units) end
