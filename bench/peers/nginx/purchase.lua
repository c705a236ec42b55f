-- Runs in nginx: checks the JWT and a signed token, then makes one call to Redis, on the baseline's keys.
local base64 = require('ngx.base64')
local cjson = require('cjson.safe')
local ffi = require('ffi')
local redis = require('nginx.redis')

-- The Lua module has only SHA-1, but nginx is linked with OpenSSL.
ffi.cdef [[
  const void *EVP_sha256(void);
  unsigned char *HMAC(const void *hash, const void *key, int key_length, const void *text, size_t text_length,
                      unsigned char *digest, unsigned int *digest_length);
]]

local JWT_SECRET, TOKEN_KEY, TAKE_SHA = os.getenv('JWT_SECRET'), os.getenv('TOKEN_KEY'), os.getenv('TAKE_SHA')
local REDIS_PORT = tonumber(os.getenv('REDIS_PORT'))
local TOKEN_MS, IDLE_MS, POOL_SIZE = 300000, 600000, 256
local digest = ffi.new('unsigned char[32]')

local function sign(key, text)
  ffi.C.HMAC(ffi.C.EVP_sha256(), key, #key, text, #text, digest, nil)
  return base64.encode_base64url(ffi.string(digest, 32))
end

local function buyer_of(authorization)
  local first = authorization:find('.', 1, true)
  local second = first and authorization:find('.', first + 1, true)
  if not second then return end
  if sign(JWT_SECRET, authorization:sub(#'Bearer ' + 1, second - 1)) ~= authorization:sub(second + 1) then return end
  local claims = cjson.decode(base64.decode_base64url(authorization:sub(first + 1, second - 1)))
  return claims and (claims.exp or 0) > ngx.time() and claims.sub
end

local function request_id_of(token, sale, buyer)
  local id = token:sub(1, 32)
  if sign(TOKEN_KEY, id .. '\n' .. sale .. '\n' .. buyer):sub(1, 22) ~= token:sub(34) then return end
  -- In two halves, as LuaJIT reads only 32 bits of hex.
  local issued_at = tonumber(id:sub(1, 6), 16) * 2 ^ 24 + tonumber(id:sub(7, 12), 16)
  return issued_at + TOKEN_MS > ngx.now() * 1000 and id
end

local function answer(status, body)
  ngx.status, ngx.header.content_length = status, #body
  ngx.print(body)
end

local function refuse(status, code) answer(status, '{"code":"' .. code .. '"}') end

return function()
  local buyer = buyer_of(ngx.var.http_authorization or '')
  if not buyer then return refuse(401, 'unauthenticated') end
  ngx.req.read_body()
  local body = cjson.decode(ngx.req.get_body_data() or '')
  if type(body) ~= 'table' or not (body.saleId and body.sku and body.token) then return refuse(400, 'invalid_request') end
  local sale, sku = body.saleId, body.sku
  local id = request_id_of(body.token, sale, buyer)
  if not id then return refuse(403, 'invalid_token') end

  local client = redis:new()
  assert(client:connect('127.0.0.1', REDIS_PORT))
  local outcome = assert(client:evalsha(
    TAKE_SHA, 3, 'baseline:stock:' .. sale .. ':' .. sku, 'baseline:buyers:' .. sale, 'baseline:orders',
    buyer, cjson.encode({ requestId = id, saleId = sale, sku = sku, buyerId = buyer })))
  client:set_keepalive(IDLE_MS, POOL_SIZE)
  if outcome ~= 'taken' then return refuse(409, outcome) end
  answer(202, '{"requestId":"' .. id .. '","status":"PROCESSING"}')
end
