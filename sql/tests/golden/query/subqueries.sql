SET NOCOUNT ON
CREATE TABLE shelf (id int PRIMARY KEY, room varchar(10), load int)
CREATE TABLE jar (shelf int, grams int)
INSERT shelf VALUES (1, 'cellar', 10), (2, 'cellar', 30), (3, 'attic', 20), (4, 'attic', NULL)
INSERT jar VALUES (1, 5), (1, 7), (3, 9), (NULL, 1)
GO
SELECT id, (SELECT SUM(grams) FROM jar WHERE shelf = s.id) AS grams, (SELECT MAX(load) FROM shelf) AS most FROM shelf s
SELECT id FROM shelf s WHERE load = (SELECT MAX(load) FROM shelf WHERE room = s.room)
SELECT id FROM shelf s WHERE EXISTS (SELECT * FROM jar WHERE shelf = s.id AND grams > 6)
SELECT id FROM shelf s WHERE NOT EXISTS (SELECT 1 / 0 FROM jar WHERE shelf = s.id)
SELECT id FROM shelf WHERE id IN (SELECT shelf FROM jar)
-- One NULL makes NOT IN unknown for every row.
SELECT id FROM shelf WHERE id NOT IN (SELECT shelf FROM jar)
SELECT id FROM shelf WHERE id NOT IN (SELECT shelf FROM jar WHERE shelf IS NOT NULL)
SELECT id FROM shelf WHERE load NOT IN (SELECT grams FROM jar WHERE 1 = 0)
SELECT id FROM shelf WHERE load > ALL (SELECT grams * 2 FROM jar)
SELECT id FROM shelf WHERE load < ANY (SELECT grams * 2 FROM jar)
SELECT id FROM shelf WHERE id = ALL (SELECT shelf FROM jar WHERE grams IN (5, 7))
SELECT id FROM shelf WHERE id IN (9, 8, 7, 6, 5, '4', 3.5, 3, 11, 12)
SELECT id FROM shelf WHERE id IN (9, 8, 7, 6, 5, 4, 13, 3, 11, NULL)
SELECT id FROM shelf WHERE id NOT IN (9, 8, 7, 6, 5, 4, 13, 3, 11, NULL)
-- Two levels out.
SELECT id FROM shelf a WHERE EXISTS (SELECT * FROM shelf b WHERE b.room = a.room AND EXISTS (SELECT * FROM jar WHERE shelf = b.id AND shelf <> a.id))
-- Outer values that are equal under the collation still get answers of their own.
SELECT (SELECT v.x + '!') AS said FROM (VALUES ('a'), ('A'), ('a ')) v (x)
SELECT room, (SELECT COUNT(*) FROM shelf i WHERE i.room = s.room) AS n FROM shelf s GROUP BY room ORDER BY room
SELECT (SELECT grams FROM jar WHERE 1 = 0) AS nothing
SELECT (SELECT grams FROM jar) AS several
GO
SELECT (SELECT shelf, grams FROM jar)
GO
SELECT (SELECT grams FROM jar ORDER BY grams)
GO
SELECT (SELECT MAX(s.load) FROM jar) FROM shelf s
