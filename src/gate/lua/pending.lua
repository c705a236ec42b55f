#!lua flags=no-writes
-- A page of the reservations, with the time by the clock that stamped them.
--
-- KEYS    reservations
-- ARGV    the cursor; about how many
-- Result  {the next cursor, ids and records alternating, the time in milliseconds}
local page, time = redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', ARGV[2]), redis.call('TIME')
return { page[1], page[2], time[1] * 1000 + math.floor(time[2] / 1000) }
