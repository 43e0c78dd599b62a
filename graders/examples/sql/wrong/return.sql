UPDATE loans SET returned = '2026-05-01' WHERE title = 'Emma';
