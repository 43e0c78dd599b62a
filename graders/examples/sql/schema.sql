CREATE TABLE cards (id integer PRIMARY KEY, town text);
CREATE TABLE loans (card integer REFERENCES cards, title text NOT NULL, returned date);
