-- Bounds on what one student can store for one assignment without getting a grade.

-- Checks, bad uploads and cancelled ones are nobody's grade. Past this, their bytes expire, the oldest first.
CREATE FUNCTION most_discarded_bytes() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 64 << 20;
-- What waits, or met a fault of the grader or the service, must be kept. Past this, the next upload is refused.
CREATE FUNCTION most_ungraded_bytes() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 200 << 20;

-- `is_discarded` tells the first kind from the second.
CREATE VIEW ungraded_uploads AS
SELECT s.assignment_id, s.owner_id, s.id, s.size,
       x.run_id IS NOT NULL AND (s.mode = 'check' OR x.fault = 'submission') AS is_discarded
FROM owned s LEFT JOIN LATERAL standing(s.id) x ON true
WHERE s.stored_sha256 IS NOT NULL AND NOT s.has_visible_part AND (s.mode = 'check' OR x.score IS NULL);

CREATE FUNCTION holds_too_much(assignment assignments, student integer) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    -- Nearly always, all that they have sent is less.
    IF (SELECT coalesce(sum(s.size), 0) FROM owned s
        WHERE s.assignment_id = assignment.id AND s.owner_id = student) < most_ungraded_bytes() THEN
        RETURN false;
    END IF;
    RETURN (SELECT coalesce(sum(u.size), 0) >= most_ungraded_bytes() FROM ungraded_uploads u
            WHERE u.assignment_id = assignment.id AND u.owner_id = student AND NOT u.is_discarded);
END $$;

-- For the owners of a submission that has ended with no grade. The newest upload stays, whatever its size.
CREATE FUNCTION expire_discarded(ended bigint, course integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    surplus bigint[];
BEGIN
    SELECT array_agg(id) INTO surplus FROM (
        SELECT u.id, u.size, sum(u.size) OVER (PARTITION BY u.owner_id ORDER BY u.id DESC) AS with_newer
        FROM owners o JOIN ungraded_uploads u ON (u.assignment_id, u.owner_id) = (o.assignment_id, o.student_id)
        WHERE o.submission_id = ended AND u.is_discarded) discarded
    WHERE with_newer > greatest(most_discarded_bytes(), size);
    IF surplus IS NOT NULL THEN
        -- No regrade starts meanwhile.
        PERFORM FROM courses c WHERE c.id = course FOR NO KEY UPDATE;
        PERFORM uploads_expire(surplus);
    END IF;
END $$;
