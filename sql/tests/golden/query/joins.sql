SET NOCOUNT ON
CREATE TABLE pier (id int PRIMARY KEY, name varchar(10), depth int)
CREATE TABLE boat (id int PRIMARY KEY, pier int, name varchar(10), draft int)
CREATE TABLE crew (boat int, name varchar(10))
INSERT pier VALUES (1, 'north', 4), (2, 'south', 9), (3, 'dry', NULL)
INSERT boat VALUES (10, 1, 'gull', 2), (11, 1, 'tern', 5), (12, 2, 'skua', 3), (13, NULL, 'auk', 1), (14, 9, 'loon', 7)
INSERT crew VALUES (10, 'ann'), (10, 'bo'), (12, 'cy'), (NULL, 'di')
GO
SELECT p.name, b.name FROM pier p JOIN boat b ON b.pier = p.id ORDER BY b.id
SELECT p.name, b.name FROM pier p LEFT JOIN boat b ON b.pier = p.id AND b.draft < p.depth ORDER BY p.id, b.id
SELECT p.name, b.name FROM pier p RIGHT JOIN boat b ON b.pier = p.id ORDER BY b.id
SELECT p.name, b.name FROM pier p FULL JOIN boat b ON b.pier = p.id AND b.draft > 2 ORDER BY p.id, b.id
-- WHERE applies after the padding.
SELECT p.name FROM pier p LEFT JOIN boat b ON b.pier = p.id WHERE b.id IS NULL
-- A constant from the optional side is NULL when that side is missing.
SELECT p.name, x.one FROM pier p LEFT JOIN (SELECT DISTINCT pier, 1 AS one FROM boat) x ON x.pier = p.id ORDER BY p.id
SELECT c.name, p.name FROM crew c, pier p, boat b WHERE c.boat = b.id AND b.pier = p.id ORDER BY 1
SELECT COUNT(*) AS pairs FROM pier CROSS JOIN boat
SELECT p.name, b.name FROM pier p JOIN boat b ON b.draft > p.depth ORDER BY p.id, b.id
SELECT p.name, b.name, c.name FROM pier p LEFT JOIN (boat b JOIN crew c ON c.boat = b.id) ON b.pier = p.id ORDER BY p.id, c.name
SELECT a.name, b.name FROM boat a JOIN boat b ON a.pier = b.pier AND a.id < b.id
-- Keys compare without case or trailing spaces, and across kinds of number.
SELECT v.x, c.name FROM (VALUES ('ANN  '), ('Bo'), ('zed')) v (x) JOIN crew c ON c.name = v.x ORDER BY c.name
SELECT v.x, p.name FROM (VALUES (1.0), (1.5), (2.00)) v (x) JOIN pier p ON p.id = v.x ORDER BY v.x
SELECT main.dbo.pier.name, dbo.pier.id, pier.* FROM pier WHERE id = 1
GO
SELECT p.name, b.name FROM pier p CROSS APPLY (SELECT TOP 1 name FROM boat WHERE pier = p.id ORDER BY draft DESC) b ORDER BY p.id
SELECT p.name, b.mine FROM pier p OUTER APPLY (SELECT p.id AS mine FROM boat WHERE pier = p.id AND draft > 4) b ORDER BY p.id
SELECT p.id, v.what, v.n FROM pier p CROSS APPLY (VALUES ('id', p.id), ('depth', p.depth)) v (what, n) WHERE v.n > 1 ORDER BY p.id, v.what
SELECT p.id, t.boats FROM pier p CROSS APPLY (SELECT COUNT(*) AS boats FROM boat WHERE pier = p.id) t ORDER BY p.id
GO
SELECT name FROM pier JOIN boat ON 1 = 1
GO
SELECT pier.name FROM pier p
GO
SELECT p.width FROM pier p
GO
SELECT * FROM pier, pier
GO
SELECT * FROM pier x, boat x
GO
SELECT q.* FROM pier
GO
SELECT * FROM quay
GO
SELECT * FROM pier p JOIN (SELECT * FROM boat WHERE pier = p.id) b ON 1 = 1
GO
SELECT * FROM (SELECT id, id + 1 FROM pier) d
GO
SELECT * FROM (SELECT id, id FROM pier) d
GO
SELECT * FROM (SELECT id, name FROM pier) d (a)
GO
SELECT *
