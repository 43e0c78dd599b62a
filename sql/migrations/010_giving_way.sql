-- A slow run gives way to those that wait, and goes on behind them from its checkpoint.

ALTER TABLE queue
    ADD checkpoint jsonb,
    ADD gave_way boolean GENERATED ALWAYS AS (checkpoint IS NOT NULL) STORED,
    ADD began_at timestamptz;  -- of its first claim, once it has given way

DROP INDEX queue_waiting;
CREATE INDEX queue_waiting ON queue (priority, gave_way, turn, id) WHERE worker_id IS NULL;
