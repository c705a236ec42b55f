#!lua flags=no-writes
-- Finds a batch of requests.
--
-- KEYS    state, results, reservations
-- ARGV    request ids, at most 1,000
-- Result  a line for each: result <packed> | reservation <stored> | unknown | direct
local state, results, reservations = unpack(KEYS)
local ready = redis.call('HEXISTS', state, 'ready') == 1
local knownResults = redis.call('HMGET', results, unpack(ARGV))
local knownReservations = redis.call('HMGET', reservations, unpack(ARGV))

local answers = {}
for i = 1, #ARGV do
  if ready and knownResults[i] then
    answers[i] = 'result\t' .. knownResults[i]
  elseif knownReservations[i] then
    answers[i] = 'reservation\t' .. knownReservations[i]
  else
    answers[i] = ready and 'unknown' or 'direct'
  end
end
return table.concat(answers, '\n')
