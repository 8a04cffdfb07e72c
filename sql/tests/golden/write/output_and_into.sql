CREATE TABLE cask (id int IDENTITY PRIMARY KEY, wine varchar(10) NOT NULL, litres decimal(5, 1))
CREATE TABLE trail (n int IDENTITY(100, 1), cask int, was decimal(5, 1), now decimal(5, 1) CONSTRAINT not_empty CHECK (now > 0))
GO
DECLARE @ids TABLE (id int)
INSERT cask OUTPUT inserted.id INTO @ids OUTPUT inserted.wine VALUES ('red', 10), ('white', 20)
UPDATE cask SET litres -= 5 OUTPUT inserted.id, deleted.litres, inserted.litres INTO trail
-- The second table refuses a row, so the first is unchanged too.
BEGIN TRAN
UPDATE cask SET litres -= 5 OUTPUT inserted.id, inserted.litres INTO trail (cask, now)
COMMIT
SELECT * FROM trail
SELECT * FROM cask
DELETE c OUTPUT deleted.wine, i.id * 2 AS doubled FROM cask c JOIN @ids i ON i.id = c.id WHERE c.id = 1
GO
SELECT id, wine, litres * 2 AS doubled, 'x' AS mark INTO #copy FROM cask
INSERT #copy VALUES ('rose', NULL, 'y')
INSERT #copy VALUES (NULL, NULL, 'y')
SELECT * FROM #copy
SELECT c.id, t.n INTO pairs FROM cask c JOIN trail t ON t.cask = c.id WHERE 1 = 0
INSERT pairs VALUES (1, 2)
SELECT 1 / (id - 2) AS x INTO broken FROM cask
GO
SELECT * FROM broken
GO
SELECT id INTO pairs FROM cask
GO
SELECT id + 1 INTO nameless FROM cask
GO
DELETE cask OUTPUT inserted.id
GO
DELETE cask OUTPUT id
