-- Admitted requests in Redis, as queue messages and as reservations. The twin of request.ts.

-- The first byte of a person's name, and of a pool's. No buyer id or SKU has either.
local PERSON_MARK, POOL_MARK = 30, 31

-- `request` is one of those that parseRequests returns.
local function requestLine(request)
  local lines = request.lines
  local fields = { request.id, request.buyer, lines[1], lines[2], request.channel, request.trace }
  for at = 3, #lines do fields[at + 4] = lines[at] end
  for _, person in ipairs(request.persons) do fields[#fields + 1] = person .. '\t0' end
  return table.concat(fields, '\t')
end

-- The fields and values of a stream message, as XADD takes them.
local function messageFields(saleId, lines)
  return 'sale', saleId, 'requests', table.concat(lines, '\n')
end

-- A reservation keeps its units by pool, because an edit may give its items other pools before it is released.
local function reservationValue(admittedAt, line, pools)
  local value = admittedAt .. '\t' .. line
  if not pools then return value end
  for name, units in pairs(pools) do value = value .. '\t' .. name .. '\t' .. units end
  return value
end

-- Returns the holders, the units by SKU, and the units by pool, which a plain request lacks.
local function parseReservation(value)
  local buyer, sku, quantity, rest =
    string.match(value, '^%d+\t[^\t]+\t([^\t]+)\t([^\t]+)\t(%d+)\t[^\t]*\t[^\t]*(.*)$')
  local holders, skus = { buyer }, { [sku] = tonumber(quantity) }
  if rest == '' then return holders, skus end
  local pools = {}
  for name, units in string.gmatch(rest, '\t([^\t]+)\t(%d+)') do
    local mark = string.byte(name)
    if mark == PERSON_MARK then
      holders[#holders + 1] = name
    else
      (mark == POOL_MARK and pools or skus)[name] = tonumber(units)
    end
  end
  return holders, skus, pools
end
