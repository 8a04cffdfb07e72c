SET NOCOUNT ON
CREATE TABLE t (id int PRIMARY KEY, a int, b int)
INSERT t VALUES (1, 1, 1), (2, 1, 2), (3, 0, NULL), (4, NULL, NULL)
GO
SELECT id,
       CASE WHEN a = b THEN 'yes' WHEN NOT a = b THEN 'no' ELSE 'unknown' END AS equal,
       IIF(a = 1 OR b = 1, 1, 0) AS either,
       IIF(NOT (a = 1 AND b = 1), 1, 0) AS not_both,
       IIF(a IS DISTINCT FROM b, 1, 0) AS differ,
       IIF(a + 1 BETWEEN b AND 2, 1, 0) AS within,
       IIF(a + 1 IN (b, 1), 1, 0) AS listed
FROM t
SELECT id, CASE a + 1 WHEN 1 THEN 0.5 WHEN 2 THEN 10 END AS simple, COALESCE(b, a, -1) AS first, NULLIF(a * 1, 1) AS not_one,
       CHOOSE(id, 'x', 'yy', 'zzz') AS chosen
FROM t
-- Only the branch that is taken is computed.
SELECT id, CASE WHEN a <> 0 THEN 10 / a WHEN id > 9 THEN 1 / 0 END AS safe, COALESCE(id, 1 / 0) AS lazy FROM t
SELECT COUNT(DISTINCT g) AS ids, COUNT(DISTINCT r) AS rands FROM (SELECT NEWID() AS g, RAND() AS r FROM t) x
DECLARE @text varchar(5) = 'one'
SELECT id FROM t WHERE ISNUMERIC(@text) = 1 AND id = @text
SELECT id FROM t WHERE id = @text
GO
DECLARE @list varchar(50) = '', @sum int = 0, @none int = 7
SELECT @list += CAST(id AS varchar(5)) + ';', @sum = @sum + LEN(@list) FROM t ORDER BY id DESC
SELECT @none = id FROM t WHERE id > 9
SELECT @list AS list, @sum AS total, @none AS untouched, @@ROWCOUNT AS counted
GO
SELECT CASE WHEN 1 = 1 THEN NULL END
GO
SELECT COALESCE(NULL, NULL)
GO
SELECT NO_SUCH_FUNCTION(1)
GO
SELECT dbo.no_such_function(1)
