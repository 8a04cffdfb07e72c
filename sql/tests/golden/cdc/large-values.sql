-- The limit on what one statement writes to a captured large column, and the setting behind it.
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE tome (id int PRIMARY KEY, body nvarchar(max), scan varbinary(max), draft varchar(max))
EXEC sp_cdc_enable_table 'dbo', 'tome', 'tome', @role_name = NULL, @captured_column_list = 'id, body, scan'
CREATE USER clerk WITHOUT LOGIN
GO
DECLARE @half varchar(max) = REPLICATE(CAST('x' AS varchar(max)), 32768)
INSERT tome VALUES (1, @half, CAST(@half + @half AS varbinary(max)), @half + @half + @half)
INSERT tome (id, body) VALUES (2, @half + 'x')                          -- 7139
UPDATE tome SET scan = scan + 0x00                                      -- 7139
EXEC sp_configure 'show advanced options', 1
EXEC sp_configure 'max text repl size', -1
RECONFIGURE WITH OVERRIDE
UPDATE tome SET scan = scan + 0x00
EXEC sp_configure 'text repl', 10
RECONFIGURE
UPDATE tome SET id = 3
-- restart
SET NOCOUNT ON
UPDATE tome SET body = 'eleven'                                         -- 7139
SELECT __$operation AS op, id, DATALENGTH(scan) AS bytes FROM cdc.tome_CT
EXEC sp_configure
SELECT name, value_in_use FROM sys.configurations WHERE name LIKE 'max%'
EXEC sp_configure 'max degree of parallelism', 1                        -- 15123
EXEC sp_configure 'a'                                                   -- 15124
EXEC sp_configure 'clr enabled', 0                                      -- 15129
EXECUTE AS USER = 'clerk'
EXEC sp_configure 'max text repl size', -1                              -- 15247
