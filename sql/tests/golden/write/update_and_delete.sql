CREATE TABLE bin (id int PRIMARY KEY, a int, b int, total AS a + b, CONSTRAINT small CHECK (a < 1000))
CREATE INDEX by_a ON bin (a)
CREATE TABLE move (bin int, amount int)
INSERT bin VALUES (1, 10, 1), (2, 20, 2), (3, 30, 3)
INSERT move VALUES (1, 5), (1, 5), (3, 7), (9, 1)
GO
UPDATE bin SET a = b, b = a WHERE id = 2
-- No row is met twice, although each moves ahead of the scan.
UPDATE bin SET a += 100 WHERE a > 0
UPDATE bin SET id = id + 1
UPDATE bin SET id = id - 1
-- Every row sees the table as it was.
UPDATE bin SET b = (SELECT SUM(b) FROM bin i WHERE i.id <= bin.id)
SELECT * FROM bin
UPDATE x SET x.b = x.b + m.amount FROM bin x JOIN move m ON m.bin = x.id
UPDATE bin SET b = ISNULL(m.amount, 0) + b FROM bin x LEFT JOIN move m ON m.bin = x.id
UPDATE bin SET a = amount FROM move WHERE move.bin = bin.id AND amount = 7
UPDATE x SET a = 0 FROM move m LEFT JOIN bin x ON m.bin = x.id WHERE m.bin = 9
UPDATE TOP (2) bin SET b = -b
UPDATE bin SET a = a * 9 + 50
SELECT * FROM bin
DECLARE @n int = 0, @old int, @new int
UPDATE bin SET @n = b = @n + 1
UPDATE bin SET @old = a, @new = a = a + 1 WHERE id = 1
SELECT @n AS n, @old AS old, @new AS new, SUM(b) AS b FROM bin
UPDATE bin SET id = 1
GO
-- A row that was never checked can still be updated elsewhere.
ALTER TABLE bin NOCHECK CONSTRAINT small
UPDATE bin SET a = 5000 WHERE id = 3
ALTER TABLE bin CHECK CONSTRAINT small
UPDATE bin SET b = 0 WHERE id = 3
GO
WITH numbered AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY bin ORDER BY amount) AS n FROM move) DELETE numbered WHERE n > 1
DELETE m FROM move m LEFT JOIN bin b ON b.id = m.bin WHERE b.id IS NULL
SELECT * FROM move
DELETE TOP (50) PERCENT move
DELETE bin WHERE id IN (SELECT bin FROM move)
DELETE bin WHERE id < (SELECT COUNT(*) FROM bin)
SELECT id FROM bin
GO
CREATE VIEW joined AS SELECT b.id, b.a, m.amount, b.a + 1 AS more FROM bin b CROSS JOIN move m
GO
UPDATE joined SET a = amount
SELECT * FROM joined
GO
UPDATE joined SET a = 1, amount = 1
GO
UPDATE joined SET more = 1
GO
DELETE joined
GO
WITH g AS (SELECT a FROM bin GROUP BY a) UPDATE g SET a = 1
GO
UPDATE bin SET total = 1
GO
UPDATE bin SET a = 1 FROM bin x, bin y
GO
UPDATE bin SET move.amount = 1 FROM move
