-- The rate limits, loaded in front of admit.lua. checkout/admission/rates.ts does the same for one process.
-- They count in memory and write only in `save`, so a script that fails while judging leaves nothing behind.

-- A sliding window for each buyer. A buyer's record is a list of (time of the latest attempt, attempts), one for each
-- twentieth of a window, so it stays short at any limit. Two hashes take turns to be written, a window each. The one
-- whose turn comes holds nothing that still counts and is dropped whole: no record needs an expiry of its own.
local function buyerWindows(hashes, buyers, limit, windowMs, now)
  local turn = math.floor(now / windowMs)
  local current, previous = hashes[turn % 2 + 1], hashes[(turn + 1) % 2 + 1]
  local expiresAt = (turn + 2) * windowMs + 500
  local started = redis.call('PEXPIRETIME', current) == expiresAt
  local newer = started and redis.call('HMGET', current, unpack(buyers)) or {}
  local older = redis.call('HMGET', previous, unpack(buyers))
  local FORMAT, SIZE = '<dI4', 12
  local first, records = struct.pack(FORMAT, now, 1), {}

  -- Counts an attempt, or returns the milliseconds until one would be allowed.
  local function take(i)
    local record = records[buyers[i]] or newer[i] or older[i]
    if not record then
      records[buyers[i]] = first
      return
    end
    local from, total, oldest, time, count = 1, 0
    for at = 1, #record, SIZE do
      time, count = struct.unpack(FORMAT, record, at)
      if time <= now - windowMs then from = at + SIZE else total, oldest = total + count, oldest or time end
    end
    if total >= limit then return oldest + windowMs - now end
    local merge = oldest and math.floor(time * 20 / windowMs) == math.floor(now * 20 / windowMs)
    records[buyers[i]] = record:sub(from, merge and -SIZE - 1 or -1) .. struct.pack(FORMAT, now, merge and count + 1 or 1)
  end

  local function save()
    local fields, n = {}, 0
    for buyer, record in pairs(records) do fields[n + 1], fields[n + 2], n = buyer, record, n + 2 end
    if n == 0 then return end
    if not started then redis.call('UNLINK', current) end
    redis.call('HSET', current, unpack(fields))
    if not started then redis.call('PEXPIREAT', current, string.format('%d', expiresAt)) end
  end
  return take, save
end

-- The tokens in a sale's bucket now, from what was stored.
local function bucketLevel(level, at, perSecond, burst, now)
  if not level then return burst end
  return math.min(burst, level + math.max(now - at, 0) * perSecond / 1000)
end
