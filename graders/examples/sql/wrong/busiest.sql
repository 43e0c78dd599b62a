SELECT title, count(*) FROM loans GROUP BY title ORDER BY 2;
