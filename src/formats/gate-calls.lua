-- The arguments of the gate's scripts, and their answers. The twin of gate-calls.ts.

-- Returns a list of {id, buyer, veto, channel, trace, early, persons, lines}. `veto` is a refusal code, or false.
-- In `lines`, SKUs and quantities alternate.
local function parseRequests(argument)
  local requests, nobody = {}, {}
  for i, row in ipairs(cjson.decode(argument)) do
    requests[i] = {
      id = row[1], buyer = row[2], veto = row[3], channel = row[4], trace = row[5], early = row[6],
      persons = row[7] or nobody, lines = { unpack(row, 8) },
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
  return answerWith('limit_reached', allowance .. '\t' .. limit)
end

-- Adds the SKU at fault to a refusal. A request of one line leaves no doubt, so its refusal has none.
local function atFault(answer, lines, sku)
  return sku and #lines > 2 and answerWith(answer, sku) or answer
end

local function answersReply(answers)
  return table.concat(answers, '\n')
end

-- The same answer for each of `count` requests. `failure` is what pcall gave.
local function errorReply(failure, count)
  local answer = answerWith('error', (string.gsub(type(failure) == 'table' and failure.err or failure, '%c', ' ')))
  return string.rep(answer .. '\n', count - 1) .. answer
end
