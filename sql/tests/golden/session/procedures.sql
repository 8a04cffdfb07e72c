-- Arguments, return codes, scopes and dynamic SQL.
SET NOCOUNT ON
GO
CREATE PROCEDURE add_up @a int, @b int = 10, @sum int = NULL OUTPUT AS
    SET DATEFIRST 3
    SET @sum = @a + @b
    RETURN @@NESTLEVEL
GO
DECLARE @sum int, @code int, @name sysname = 'dbo.add_up'
EXEC @code = add_up 1, DEFAULT, @sum OUTPUT
SELECT @sum AS total, @code AS code, @@DATEFIRST AS option_restored
EXECUTE @name @SUM = @sum OUT, @b = -2, @a = '5'
EXEC add_up 100, 100, @sum
SELECT @sum AS total
EXEC add_up
EXEC add_up 1, 2, 3, 4
EXEC add_up @c = 1
EXEC add_up 1, @a = 2
EXEC add_up @sum OUTPUT
EXEC add_up 'one'
EXEC nothing
GO
CREATE OR ALTER PROC fails AS
PRINT 'before'
SELECT * FROM missing
PRINT 'not reached'
GO
fails
PRINT 'the caller goes on'
BEGIN TRY EXEC fails END TRY BEGIN CATCH SELECT ERROR_PROCEDURE() AS name, ERROR_LINE() AS line END CATCH
GO
CREATE PROC unbalanced AS BEGIN TRAN
GO
EXEC unbalanced
ROLLBACK
GO
CREATE PROC shadow @depth int AS
    CREATE TABLE #t (depth int PRIMARY KEY)
    DECLARE @v TABLE (depth int PRIMARY KEY)
    INSERT #t VALUES (@depth)
    INSERT @v VALUES (@depth)
    SET @depth += 1
    IF @depth < 3 EXEC shadow @depth
    SELECT t.depth AS own_table, v.depth AS own_variable FROM #t t, @v v
GO
SELECT 0 AS depth INTO #t
EXEC shadow 1
EXEC ('INSERT #t VALUES (7) SELECT 1 AS n INTO #inner')
SELECT depth AS callers_table FROM #t ORDER BY depth
SELECT * FROM #inner
GO
CREATE TABLE kept (id int)
DROP TABLE #t, kept
DECLARE @rows TABLE (id int IDENTITY, word varchar(9)), @n int, @column varchar(9) = 'word'
INSERT @rows (word) EXEC ('SELECT ''a'' AS ' + @column + ' SELECT ''longer''')
INSERT @rows (word) EXEC sp_executesql N'SELECT @w', N'@w varchar(9)', @w = 'it''s'
SELECT * FROM @rows ORDER BY id
EXEC sys.sp_executesql N'SET @out = @in * 2', N'@in int, @out int OUTPUT', 21, @out = @n OUTPUT
EXEC msdb.sys.sp_executesql N'SELECT DB_NAME() AS inside'
EXEC ('USE master')
SELECT @n AS doubled, DB_NAME() AS outside
EXEC sp_executesql N'SELECT @x', N'@x int'
EXEC ('SELECT @n')
EXEC sp_prepexec @n OUTPUT, N'@P0 int', N'SELECT @P0 + 1 AS prepared', 1
EXEC sp_execute @n, 2
EXEC sp_unprepare @n
EXEC sp_execute @n, 3
EXEC sp_set_session_context 'who', 'ann', @read_only = 1
EXEC sp_set_session_context 'who', 'bob'
SELECT SESSION_CONTEXT(N'who') AS who, SESSION_CONTEXT(N'else') AS other
GO
CREATE USER clerk WITHOUT LOGIN
GO
CREATE PROC becomes AS EXECUTE AS USER = 'clerk' SELECT USER_NAME() AS inside
GO
EXEC becomes
EXECUTE AS USER = 'clerk'
EXEC ('REVERT')
SELECT USER_NAME() AS impersonated
EXEC add_up 1
REVERT
SELECT USER_NAME() AS reverted
EXECUTE AS USER = 'nobody'
PRINT 'not reached'
