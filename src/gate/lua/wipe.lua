#!lua flags=allow-oom
--include ../../formats/gate.lua
--include ../../formats/request.lua
-- Drops the values copied from the journal. It does nothing unless the gate is still where the caller saw it, so a
-- slow caller cannot undo a rebuild.
--
-- KEYS    state, items, holdings, results, reservations, reserved, sales
-- ARGV    the sale's id; the entry id that the caller saw, or `anywhere`; and one of
--           rebuild  keeps the reservations, for a sync from the first entry
--           retire   drops the whole gate, unless it has reservations
--           forget   drops the whole gate: the ledger has no such sale
-- Result  1 if wiped, else 0
local state, items, holdings, results, reservations, reserved, sales = unpack(KEYS)
local saleId, seen, mode = unpack(ARGV)
if seen ~= 'anywhere' and (redis.call('HGET', state, 'id') or '') ~= seen then return 0 end
local pending = redis.call('HLEN', reservations)
if mode == 'retire' and pending > 0 then return 0 end

redis.call('UNLINK', state, items, holdings, results)
if mode ~= 'rebuild' then
  redis.call('UNLINK', reservations, reserved)
  redis.call('SREM', sales, saleId)
elseif pending <= 1000 then
  -- The sums may be what was wrong, so they are added up again. With more reservations than this, the audit cannot
  -- check the sums. It finds a wrong one later, when there are fewer.
  redis.call('UNLINK', reserved)
  for _, value in ipairs(redis.call('HVALS', reservations)) do
    local buyer, sku, quantity = parseReservation(value)
    local units = parseBuyerUnits(redis.call('HGET', reserved, buyerField(buyer)))
    units[sku] = (units[sku] or 0) + quantity
    redis.call('HSET', reserved, buyerField(buyer), buyerUnitsValue(units))
    redis.call('HINCRBY', reserved, skuField(sku), quantity)
  end
end
return 1
