-- How often workers take each speed-up, for the metrics and for gradectl doctor. `counts` is {NAME: {OUTCOME: NUMBER}}.

CREATE FUNCTION worker_note_speedups(counts jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO tallies (series, value)
    SELECT format('speedups_total{name="%s",outcome="%s"}', speedup.key, outcome.key), outcome.value::numeric
    FROM jsonb_each(counts) speedup, jsonb_each(speedup.value) outcome
    WHERE speedup.key || outcome.key ~ '^[a-z_]{1,60}$'
    ORDER BY 1
    ON CONFLICT (series) DO UPDATE SET value = tallies.value + excluded.value;
END $$;
