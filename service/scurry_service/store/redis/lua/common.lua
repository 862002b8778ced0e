-- Every key of a shard starts with PREFIX:{TAG}: and a game's name is OWNER/ID.
--
--   game:NAME        hash    etag, state, listing; also the channel that wakes its watchers
--   log:NAME         list    one entry for each version
--   requests:NAME    hash    request key -> the version that it made
--   games:OWNER      zset    listings, sorted as text
--   bots-only:OWNER  set     ids
--   results:OWNER    zset    finished games, by a time that only rises
--   results-dropped  hash    owner -> the time of the last result dropped
--   due              zset    names, by when a bot or a timer must act
--   expiry           zset    OWNER/LISTING or OWNER, by when to see if it, or a result, has expired
--
-- Times are in microseconds, but for Redis's own expiry.
local base, name = KEYS[1]:match('^(.-}:)%a+:?(.*)$')

-- While a Cluster moves this slot, touching a key that is not here fails the script, and what it
-- has written stays. This key never exists, so the failure comes before any write.
redis.call('EXISTS', base .. 'never')

local function now()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

-- A game that has lost its state is damaged, not missing.
local function state_of(game)
  return redis.call('HGET', game, 'state') or (redis.call('EXISTS', game) == 1 and '')
end

local function unlist(owner, listing)
  redis.call('ZREM', base .. 'games:' .. owner, listing)
  redis.call('ZREM', base .. 'expiry', owner .. '/' .. listing)
end

local function announce_gone(owner, id)
  redis.call('ZREM', base .. 'due', owner .. '/' .. id)
  redis.call('SREM', base .. 'bots-only:' .. owner, id)
  redis.call('PUBLISH', base .. 'game:' .. owner .. '/' .. id, '')
end
