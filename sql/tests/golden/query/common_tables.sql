SET NOCOUNT ON
CREATE TABLE part (id int PRIMARY KEY, parent int, name varchar(10))
INSERT part VALUES (1, NULL, 'bike'), (2, 1, 'wheel'), (3, 1, 'frame'), (4, 2, 'spoke'), (5, NULL, 'pump')
GO
WITH top_level (n, label) AS (SELECT id, name FROM part WHERE parent IS NULL), pairs AS (SELECT a.label AS a, b.label AS b FROM top_level a JOIN top_level b ON a.n < b.n)
SELECT * FROM pairs;
WITH tree AS (
    SELECT id, CAST(name AS varchar(50)) AS path, 0 AS depth FROM part WHERE parent IS NULL
    UNION ALL
    SELECT p.id, CAST(t.path + '/' + p.name AS varchar(50)), depth + 1 FROM part p JOIN tree t ON p.parent = t.id)
SELECT path, depth FROM tree ORDER BY path;
WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT SUM(i) AS total FROM n OPTION (MAXRECURSION 0);
WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT TOP 3 i FROM n;
-- Four billion rows, of which only the first are made.
WITH a AS (SELECT 1 AS x UNION ALL SELECT 1), b AS (SELECT 1 AS x FROM a, a y), c AS (SELECT 1 AS x FROM b, b y),
     d AS (SELECT 1 AS x FROM c, c y), e AS (SELECT 1 AS x FROM d, d y), f AS (SELECT 1 AS x FROM e, e y)
SELECT SUM(n) AS total FROM (SELECT TOP 1000 ROW_NUMBER() OVER (ORDER BY (SELECT NULL)) AS n FROM f) numbers
GO
WITH n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT MAX(i) AS deepest FROM n;
WITH n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 101) SELECT MAX(i) AS deepest FROM n
GO
WITH n (s) AS (SELECT 'a' UNION ALL SELECT s + 'b' FROM n) SELECT * FROM n
GO
WITH part AS (SELECT * FROM part) SELECT * FROM part
GO
WITH n (i) AS (SELECT 1 UNION ALL SELECT MAX(i) FROM n) SELECT * FROM n
GO
WITH a AS (SELECT 1 AS x), a AS (SELECT 2 AS x) SELECT * FROM a
GO
WITH a AS (SELECT * FROM b), b AS (SELECT 1 AS x) SELECT * FROM a
