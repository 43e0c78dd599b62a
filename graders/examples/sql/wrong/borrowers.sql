SELECT id, town FROM cards JOIN loans ON card = id WHERE returned IS NULL;
