#!lua flags=allow-oom
-- Drops the values copied from the journal, so that the gate can be synced from the first entry.
-- It does nothing unless the gate is still where the caller saw it, so a slow caller cannot undo a rebuild.
--
-- KEYS    state, items, holdings, results, reservations, reserved, sales
-- ARGV    the sale's id; the entry id that the caller saw;
--         `rebuild` keeps the reservations, `forget` drops them too (the ledger has no such sale)
-- Result  1 if wiped, else 0
local state, items, holdings, results, reservations, reserved, sales = unpack(KEYS)
local saleId, seen, mode = unpack(ARGV)
if (redis.call('HGET', state, 'id') or '') ~= seen then return 0 end

redis.call('UNLINK', state, items, holdings, results)
if mode ~= 'rebuild' then
  redis.call('UNLINK', reservations, reserved)
  redis.call('SREM', sales, saleId)
end
return 1
