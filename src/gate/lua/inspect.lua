#!lua flags=no-writes
-- Reads a gate at one moment, for the audit. Of a large hash it reads a random sample, so as not to stall Redis.
--
-- KEYS    state, items, holdings, results, reservations, reserved
-- ARGV    the size of a sample
-- Result  {fields and values of state, the same of items, then {size, sample} for each of the other four}
local function sampled(key)
  return { redis.call('HLEN', key), redis.call('HRANDFIELD', key, ARGV[1], 'WITHVALUES') }
end
return {
  redis.call('HGETALL', KEYS[1]),
  redis.call('HGETALL', KEYS[2]),
  sampled(KEYS[3]),
  sampled(KEYS[4]),
  sampled(KEYS[5]),
  sampled(KEYS[6]),
}
