-- Card 1 returns Emma on 1 May 2026.
UPDATE loans SET returned = '2026-05-01' WHERE card = 1 AND title = 'Emma';
