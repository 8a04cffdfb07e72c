-- A mistake in the text names its line and column, and nothing of its batch runs.
PRINT 'not run'
SELECT a, FROM t
GO
SELECT (1
GO
SELECT ‘pasted’
GO
SELECT 1 ? 2
GO
SELECT * FROM order
GO
SELECT @undeclared
GO
DECLARE @a int, @A int
GO
DECLARE @a int SELECT @a = 1, 2
GO
IF 1 PRINT 1
GO
BREAK
GO
PRINT 1
CREATE VIEW v AS SELECT 1 AS a
GO
CREATE VIEW v AS SELECT 1 AS a
SELECT 2
GO
CREATE FUNCTION f () RETURNS int AS BEGIN PRINT 1 RETURN 1 END
GO
EXEC p @a = 1, 2
GO
EXEC p GETDATE()
GO
INSERT t VALUES (1, 2), (3)
GO
PRINT 1; GO
GO
SELECT 'never closed
