INSERT INTO cards VALUES (1, 'Bergen'), (2, 'Malmö'), (3, NULL), (4, 'Turku');
INSERT INTO loans VALUES
    (1, 'Emma', NULL), (1, 'Ulysses', NULL), (2, 'Emma', '2026-03-01'), (3, 'Dracula', NULL), (2, 'Kim', '2026-04-02');
