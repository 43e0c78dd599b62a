-- Each title with its number of loans, the highest first.
SELECT title, count(*) AS loans FROM loans GROUP BY title ORDER BY loans DESC;
