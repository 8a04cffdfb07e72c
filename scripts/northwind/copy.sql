-- Captures every table of the database, copies each into the schema `copy`, and defines the
-- procedures that bring the copies up to date from net changes and that print either side.
SET NOCOUNT ON
EXEC sys.sp_cdc_enable_db
GO
CREATE SCHEMA copy
GO
CREATE SCHEMA etl
GO
CREATE TABLE etl.tables (
    name sysname PRIMARY KEY,
    keys nvarchar(max) NOT NULL,
    merge_text nvarchar(max) NOT NULL,
    loaded_through binary(10) NULL,
    merged int NOT NULL DEFAULT 0
)
DECLARE @name sysname, @instance sysname, @id int, @table nvarchar(300), @keys nvarchar(max), @match nvarchar(max),
        @columns nvarchar(max), @values nvarchar(max), @assignments nvarchar(max)
DECLARE sources CURSOR LOCAL FAST_FORWARD FOR
    SELECT name FROM sys.tables WHERE schema_id = SCHEMA_ID('dbo') AND is_ms_shipped = 0
OPEN sources
FETCH NEXT FROM sources INTO @name
WHILE @@FETCH_STATUS = 0
BEGIN
    EXEC sys.sp_cdc_enable_table @source_schema = 'dbo', @source_name = @name, @role_name = NULL, @supports_net_changes = 1
    SET @table = QUOTENAME(@name)
    -- The union keeps the copy from inheriting an identity.
    EXEC ('SELECT * INTO copy.' + @table + ' FROM dbo.' + @table + ' UNION ALL SELECT * FROM dbo.' + @table + ' WHERE 1 = 0')

    SELECT @id = object_id, @instance = capture_instance FROM cdc.change_tables WHERE source_object_id = OBJECT_ID('dbo.' + @table)
    SELECT @keys = STRING_AGG(c, ', '), @match = STRING_AGG('t.' + c + ' = s.' + c, ' AND ')
    FROM (SELECT QUOTENAME(column_name) FROM cdc.index_columns WHERE object_id = @id) k (c)
    SELECT @columns = STRING_AGG(c, ', '), @values = STRING_AGG('s.' + c, ', '), @assignments = STRING_AGG(c + ' = s.' + c, ', ')
    FROM (SELECT QUOTENAME(column_name) FROM cdc.captured_columns WHERE object_id = @id) a (c)

    -- Each operation does only its own job, so a wrong one leaves the copy wrong.
    INSERT etl.tables (name, keys, merge_text, loaded_through) VALUES (@name, @keys, CONCAT(
        'MERGE copy.', @table, ' t USING cdc.', QUOTENAME('fn_cdc_get_net_changes_' + @instance), '(@from, @to, ''all'') s ON ', @match,
        ' WHEN MATCHED AND s.__$operation = 1 THEN DELETE',
        ' WHEN MATCHED AND s.__$operation = 4 THEN UPDATE SET ', @assignments,
        ' WHEN NOT MATCHED AND s.__$operation = 2 THEN INSERT (', @columns, ') VALUES (', @values, ');'),
        sys.fn_cdc_get_min_lsn(@instance))
    FETCH NEXT FROM sources INTO @name
END
GO
CREATE PROCEDURE etl.load_changes AS
    SET NOCOUNT, XACT_ABORT ON
    DECLARE @name sysname, @merge nvarchar(max), @from binary(10), @to binary(10) = sys.fn_cdc_get_max_lsn()
    DECLARE behind CURSOR LOCAL FOR
        SELECT name, merge_text, sys.fn_cdc_increment_lsn(loaded_through) FROM etl.tables WHERE loaded_through < @to
    BEGIN TRANSACTION
    OPEN behind
    WHILE 1 = 1
    BEGIN
        FETCH behind INTO @name, @merge, @from
        IF @@FETCH_STATUS <> 0 BREAK
        EXEC sp_executesql @merge, N'@from binary(10), @to binary(10)', @from, @to
        UPDATE etl.tables SET loaded_through = @to, merged += @@ROWCOUNT WHERE name = @name
    END
    COMMIT
GO
CREATE PROCEDURE etl.show @schema sysname AS
    DECLARE @queries nvarchar(max)
    SELECT @queries = STRING_AGG(CONCAT('SELECT * FROM ', QUOTENAME(@schema), '.', QUOTENAME(name), ' ORDER BY ', keys), '; ')
        WITHIN GROUP (ORDER BY name)
    FROM etl.tables
    EXEC (@queries)
