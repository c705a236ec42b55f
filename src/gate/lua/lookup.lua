#!lua flags=no-writes
--include ../../formats/gate-calls.lua
-- Finds a batch of requests.
--
-- KEYS    state, results, reservations
-- ARGV    request ids, at most 1,000
-- Result  an answer for each: result, reservation, unknown or direct
local state, results, reservations = unpack(KEYS)
local ready = redis.call('HEXISTS', state, 'ready') == 1
local knownResults = redis.call('HMGET', results, unpack(ARGV))
local knownReservations = redis.call('HMGET', reservations, unpack(ARGV))

local answers = {}
for i = 1, #ARGV do
  if ready and knownResults[i] then
    answers[i] = answerWith('result', knownResults[i])
  elseif knownReservations[i] then
    answers[i] = answerWith('reservation', knownReservations[i])
  else
    answers[i] = ready and 'unknown' or 'direct'
  end
end
return answersReply(answers)
