#!lua flags=no-writes
local state = redis.call('HGET', KEYS[1], 'state')
return state and {state, redis.call('LRANGE', base .. 'log:' .. name, ARGV[1] - 1, ARGV[2] - 1)}
