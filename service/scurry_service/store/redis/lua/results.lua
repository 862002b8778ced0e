#!lua flags=no-writes
-- Returns the time of the last result dropped, and the results after a time, each with its own.
return {
  redis.call('HGET', base .. 'results-dropped', name) or 0,
  redis.call('ZRANGE', KEYS[1], '(' .. ARGV[1], 'inf', 'BYSCORE', 'LIMIT', 0, ARGV[2], 'WITHSCORES'),
}
