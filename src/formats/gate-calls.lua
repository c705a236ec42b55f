-- The arguments of the gate's scripts, and their answers. The twin of gate-calls.ts.

-- Returns a list of {id, buyer, sku, quantity, veto, channel, trace, early}. `veto` is a refusal code, or false.
local function parseRequests(argument)
  local requests = {}
  for i, row in ipairs(cjson.decode(argument)) do
    requests[i] = {
      id = row[1], buyer = row[2], sku = row[3], quantity = row[4],
      veto = row[5], channel = row[6], trace = row[7], early = row[8],
    }
  end
  return requests
end

-- Returns nil if there are no entries, or else {parent, number, id, at, rules?, items, removedSkus, holdings, results}.
-- In items, holdings and results, fields and values alternate, as HSET takes them.
local function parseEntries(argument)
  local entries = cjson.decode(argument)
  return entries ~= cjson.null and entries or nil
end

-- An answer is a word, such as `admitted` or a refusal code. This makes one that also has a value.
local function answerWith(word, value)
  return word .. '\t' .. value
end

local function answerOverLimit(allowance, limit)
  return answerWith('limit_reached', allowance .. ' ' .. limit)
end

local function answersReply(answers)
  return table.concat(answers, '\n')
end
