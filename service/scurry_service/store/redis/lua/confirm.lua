#!lua flags=allow-oom
-- WAIT counts only its own connection's writes; replicas that have this one have all before it.
return redis.call('INCR', base .. 'confirmations')
