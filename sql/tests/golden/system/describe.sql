CREATE TABLE t (id int PRIMARY KEY, price decimal(9, 2), code varchar(5) COLLATE Latin1_General_BIN)
GO
CREATE PROC either @which bit AS
IF @which IS NULL RETURN
IF @which = 1 SELECT id, price AS a FROM t ELSE SELECT CAST(NULL AS int) AS id, price AS b FROM t
SELECT 'never first'
GO
-- Nothing runs.
EXEC sp_describe_first_result_set N'INSERT t (id) VALUES (@id) SELECT *, @id + 1 FROM t SELECT 1', N'@id bigint'
SELECT COUNT(*) AS written FROM t
EXEC sp_describe_first_result_set N'EXEC either 1'
EXEC sp_describe_first_result_set N'DECLARE @n int SELECT @n = 1'
EXEC sp_describe_first_result_set N'IF 1 = 1 SELECT 1 SELECT ''text'' '
EXEC sp_describe_first_result_set N'SELECT * FROM missing'
EXEC sp_describe_first_result_set N'EXEC (''SELECT 1'')'
EXEC sp_describe_first_result_set N'SELECT 1', NULL, 1
CREATE USER clerk WITHOUT LOGIN
EXECUTE AS USER = 'clerk'
EXEC sp_describe_first_result_set N'SELECT * FROM t'
EXEC sp_describe_first_result_set N'EXEC either 1'
