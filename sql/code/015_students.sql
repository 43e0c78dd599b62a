-- Students, and the submissions that they own.

-- Null for a name that the course has not met.
CREATE FUNCTION student_find(course integer, wanted text) RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT s.id FROM students s WHERE s.course_id = course AND s.username = wanted);
END $$;

-- Without the spaces and invisible marks that pasting leaves at either end, with no-break spaces as plain ones,
-- and in Unicode's composed form.
CREATE FUNCTION tidy_name(name text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    blanks constant text := U&'[\0009 \00A0\00AD\1680\180E\2000-\200B\200E\200F\2028-\202F\205F\2060\3000\FEFF]+';
    tidy text := normalize(translate(regexp_replace(name, format('^%1$s|%1$s$', blanks), '', 'g'), U&'\00A0\202F', '  '), NFC);
BEGIN
    PERFORM require(tidy <> '', 'The username is blank');
    RETURN tidy;
END $$;

CREATE FUNCTION folded(name text) RETURNS text LANGUAGE sql IMMUTABLE RETURN lower(name COLLATE "und-x-icu");

-- Of those whom staff have named, the one with that name, in any letter case if only one has it. Otherwise a row of nulls.
CREATE FUNCTION named_by_staff(course integer, given text) RETURNS students LANGUAGE plpgsql STABLE AS $$
DECLARE
    alike students[] := ARRAY(SELECT p FROM students p WHERE p.course_id = course AND p.is_from_staff
                              AND lower(p.username COLLATE "und-x-icu") = folded(given));
BEGIN
    RETURN (SELECT p FROM unnest(alike) p WHERE cardinality(alike) = 1 OR p.username = given);
END $$;

-- Null unless they are on the roster.
CREATE FUNCTION listed_role(course integer, given text) RETURNS text LANGUAGE sql STABLE
RETURN (SELECT p.role FROM named_by_staff(course, given) p WHERE p.is_listed);

-- The name under which the course has that student, or will.
CREATE FUNCTION stored_name(course integer, given text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    tidy text;
BEGIN
    IF student_find(course, given) IS NOT NULL THEN
        RETURN given;
    END IF;
    tidy := tidy_name(given);
    IF student_find(course, tidy) IS NOT NULL THEN
        RETURN tidy;
    END IF;
    RETURN coalesce((SELECT min(s.username) FROM students s WHERE s.course_id = course AND s.tidy_username = tidy),
                    (named_by_staff(course, tidy)).username, tidy);
END $$;

-- The same for a name that staff typed, which may be in another letter case if only one student fits.
CREATE FUNCTION meant_name(course integer, typed text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    wanted text := stored_name(course, typed);
    alike text[];
BEGIN
    IF wanted IS NULL OR student_find(course, wanted) IS NOT NULL THEN
        RETURN wanted;
    END IF;
    alike := ARRAY(SELECT s.username FROM students s WHERE s.course_id = course
                   AND folded(coalesce(s.tidy_username, s.username)) = folded(wanted));
    PERFORM require(cardinality(alike) <= 1,
                    'Several students have this name, in different letter cases; write it as the gradebook does');
    RETURN coalesce(alike[1], wanted);
END $$;

-- Makes the row if there is none. The lock keeps it from being erased until the caller has referred to it.
CREATE FUNCTION student_enrol(course integer, wanted text, by_staff boolean DEFAULT false) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    student integer;
BEGIN
    LOOP
        SELECT s.id INTO student FROM students s WHERE s.course_id = course AND s.username = wanted FOR KEY SHARE;
        EXIT WHEN FOUND;
        INSERT INTO students (course_id, username, is_from_staff) VALUES (course, wanted, by_staff)
        ON CONFLICT DO NOTHING RETURNING id INTO student;
        EXIT WHEN FOUND;
    END LOOP;
    RETURN student;
END $$;

CREATE FUNCTION has_roster(course integer) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM students p WHERE p.course_id = course AND p.is_listed);

CREATE FUNCTION username_of(student integer) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT s.username FROM students s WHERE s.id = student);
END $$;

-- Each submission, once for each of its owners.
CREATE VIEW owned AS
SELECT o.assignment_id, o.student_id AS owner_id, o.submission_id AS id,
       s.job_id, s.mode, s.received_at, s.filename, s.size, s.stored_sha256,
       v.submission_id IS NOT NULL AS has_visible_part, v.counts AS part_counts, v.shown_percents AS part_percents
FROM owners o
-- OFFSET 0 keeps these two as look-ups. A plan from when the tables were small would read them whole for each student.
CROSS JOIN LATERAL (SELECT * FROM submissions WHERE id = o.submission_id OFFSET 0) s
LEFT JOIN LATERAL (SELECT * FROM visible_parts WHERE submission_id = o.submission_id OFFSET 0) v ON true;
