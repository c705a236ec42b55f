#!lua flags=allow-oom
--include ../../formats/gate.lua
--include ../../formats/request.lua
--include sums.lua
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
  local byHolder, byCounter = sumReservations(redis.call('HVALS', reservations))
  for holder, units in pairs(byHolder) do redis.call('HSET', reserved, holderField(holder), holderUnitsValue(units)) end
  for name, units in pairs(byCounter) do redis.call('HSET', reserved, counterField(name), units) end
end
return 1
