-- New names are trimmed and composed. One that was stored otherwise stays as it is, and is also found by its tidy form.

ALTER TABLE students ADD tidy_username text;  -- null if the username is tidy itself

UPDATE students s SET tidy_username = tidied.name
FROM (SELECT id, normalize(translate(regexp_replace(username, format('^%1$s|%1$s$', blanks), '', 'g'), U&'\00A0\202F', '  '), NFC) AS name
      FROM students, (VALUES (U&'[\0009 \00A0\00AD\1680\180E\2000-\200B\200E\200F\2028-\202F\205F\2060\3000\FEFF]+')) pattern (blanks)) tidied
WHERE tidied.id = s.id AND tidied.name <> s.username;

CREATE INDEX students_untidy ON students (course_id, tidy_username) WHERE tidy_username IS NOT NULL;
