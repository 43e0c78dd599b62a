-- The id and the town of each card that has a book out.
SELECT DISTINCT id, town FROM cards JOIN loans ON card = id WHERE returned IS NULL;
