-- The values in a gate's hashes. The twin of gate.ts, and of packed.ts for holdings.

-- Returns {startsAt, presaleAt?, endsAt, limit, lapses, paused, drawOnly, draft, slots?}.
-- `slots` has {startsAt, endsAt} as a pair for each slot's id.
local function parseRules(value)
  return cjson.decode(value)
end

-- Returns the available units, and the item's own limit per buyer and its slot's id if it has them.
local function parseItem(value)
  local available, limit, slot = string.match(value, '^(%d+) (%d+) ?(.*)$')
  return tonumber(available), limit ~= '0' and tonumber(limit) or nil, slot ~= '' and slot or nil
end

-- Returns the buyer's lapses, and units by SKU. A buyer without a value holds nothing.
local function parseHolding(value)
  if not value then return 0, {} end
  local packed, units = cjson.decode(value), {}
  for at = 2, #packed, 2 do units[packed[at]] = packed[at + 1] end
  return packed[1], units
end

-- The `reserved` hash has the sums of the reservations: one field for each SKU, and one for each buyer.
local function skuField(sku) return 's' .. sku end
local function buyerField(buyer) return 'b' .. buyer end

-- A buyer's reserved units by SKU.
local function parseBuyerUnits(value) return value and cjson.decode(value) or {} end
local function buyerUnitsValue(units) return cjson.encode(units) end
