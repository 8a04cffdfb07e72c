SET NOCOUNT ON
CREATE TABLE loaf (id int PRIMARY KEY, kind varchar(10), grams int)
INSERT loaf VALUES (1, 'rye', 500), (2, 'rye', 750), (3, 'spelt', 400)
GO
CREATE VIEW heavy (n, kind, kilos) AS SELECT id, kind, grams / 1000.0 FROM loaf WHERE grams >= 500
GO
CREATE VIEW heavy_kinds AS SELECT kind, COUNT(*) AS n FROM heavy GROUP BY kind
GO
CREATE FUNCTION of_kind (@kind varchar(10), @least int = 600) RETURNS TABLE AS RETURN SELECT id, @kind AS asked FROM loaf WHERE kind = @kind AND grams >= @least
GO
CREATE FUNCTION factorial (@n int) RETURNS bigint AS BEGIN RETURN CASE WHEN @n < 2 THEN 1 ELSE @n * dbo.factorial(@n - 1) END END
GO
CREATE FUNCTION describe (@kind varchar(10)) RETURNS varchar(30) AS
BEGIN
    DECLARE @ids varchar(20) = '', @i int = 0
    SELECT @ids += CAST(id AS varchar(5)) FROM loaf WHERE kind = @kind ORDER BY id DESC
    IF @ids = '' RETURN 'none'
    WHILE 1 = 1
    BEGIN
        SET @i += 1
        IF @i = 2 CONTINUE ELSE IF @i > 3 BREAK
        SET @ids += '.'
    END
    RETURN @ids + CAST((SELECT SUM(grams) FROM loaf WHERE kind = @kind) AS varchar(9))
END
GO
SELECT * FROM heavy WHERE n = 2
SELECT * FROM heavy_kinds
SELECT * FROM of_kind('RYE', DEFAULT)
SELECT l.id, o.* FROM loaf l OUTER APPLY dbo.of_kind(UPPER(l.kind), l.grams + 1) o ORDER BY l.id
SELECT dbo.factorial(5) AS five, dbo.factorial(NULLIF(1, 2)) AS one
SELECT k, dbo.describe(k) AS described FROM (VALUES ('rye'), ('oat'), ('spelt'), ('rye')) v (k)
SELECT dbo.factorial(40) AS too_deep
GO
-- A plan that is run again follows the view's new definition.
DECLARE @round int = 0
WHILE @round < 2
BEGIN
    SELECT COUNT(*) AS n FROM heavy
    EXEC ('ALTER VIEW heavy (n, kind) AS SELECT id, kind FROM loaf')
    SET @round += 1
END
GO
SELECT * FROM of_kind
GO
SELECT * FROM of_kind('rye')
GO
SELECT * FROM heavy('rye')
GO
CREATE VIEW nameless AS SELECT 1
GO
ALTER VIEW heavy AS SELECT n, kind FROM heavy_kinds
GO
SELECT * FROM heavy
GO
-- What is random stays random inside a function, and in a correlated subquery.
CREATE VIEW dice AS SELECT NEWID() AS roll
GO
CREATE FUNCTION roll () RETURNS uniqueidentifier AS BEGIN RETURN (SELECT roll FROM dice) END
GO
CREATE FUNCTION twice (@g uniqueidentifier) RETURNS TABLE AS RETURN SELECT IIF(@g = @g, 1, 0) AS same
GO
SELECT COUNT(DISTINCT called) AS called, COUNT(DISTINCT correlated) AS correlated, MIN(same) AS same
FROM (SELECT dbo.roll() AS called, (SELECT NEWID() WHERE kind > '') AS correlated FROM loaf) rolls, twice(NEWID())
