-- The three procedures that describe instances.
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE zinc (
    lot int, part bigint, [odd]]name] nvarchar(20), note varchar(max), price decimal(9,2), ratio float,
    sold datetime2(3), flag bit, photo image, stamp rowversion, CONSTRAINT pk_zinc PRIMARY KEY (part, lot))
CREATE TABLE zz_heap (n int)
CREATE TABLE untracked (n int)
EXEC sp_cdc_enable_table 'dbo', 'zz_heap', 'a_heap', @role_name = NULL
EXEC sp_cdc_enable_table 'dbo', 'zinc', 'zinc_b', 0, 'smiths', @captured_column_list = 'price, [odd]]name]'
EXEC sp_cdc_enable_table 'dbo', 'zinc', 'zinc_a', @role_name = NULL
CREATE TABLE #help (
    step int IDENTITY, source_schema sysname, source_table sysname, capture_instance sysname, object_id int,
    source_object_id int, start_lsn binary(10), end_lsn binary(10), supports_net_changes bit,
    has_drop_pending bit, role_name sysname NULL, index_name sysname NULL, filegroup_name sysname NULL,
    create_date datetime, index_column_list nvarchar(max), captured_column_list nvarchar(max))
GO
INSERT #help EXEC sp_cdc_help_change_data_capture
EXEC sp_rename 'zz_heap', 'pile'
INSERT #help EXEC sp_cdc_help_change_data_capture 'dbo', 'pile'
SELECT source_schema, source_table, capture_instance, OBJECT_NAME(object_id) AS change_table,
    OBJECT_NAME(source_object_id) AS source, IIF(start_lsn = sys.fn_cdc_get_min_lsn(capture_instance), 1, 0) AS at_min,
    end_lsn, supports_net_changes, has_drop_pending, role_name, index_name, filegroup_name,
    CAST(create_date AS date) AS created, index_column_list, captured_column_list
FROM #help ORDER BY step
EXEC sp_cdc_help_change_data_capture 'dbo'                  -- 22972
EXEC sp_cdc_help_change_data_capture @source_name = 'zinc'  -- 22972
EXEC sp_cdc_help_change_data_capture 'dbo', 'zz_heap'       -- 22931
EXEC sp_cdc_help_change_data_capture 'dbo', 'untracked'     -- 22985
GO
EXEC sp_cdc_get_captured_columns 'ZINC_A'
EXEC sp_cdc_get_ddl_history 'zinc_a'
EXEC sp_cdc_get_captured_columns                            -- 201
EXEC sp_cdc_get_captured_columns NULL                       -- 22963
EXEC sp_cdc_get_captured_columns 'zinc'                     -- 22981
EXEC sp_cdc_get_ddl_history NULL                            -- 22963
EXEC sp_cdc_get_ddl_history 'zinc'                          -- 22981
GO
PRINT '== Only the type follows the source, and a dropped column stays'
ALTER TABLE zinc ALTER COLUMN price decimal(12,4)
ALTER TABLE zinc DROP COLUMN [odd]]name]
EXEC sp_cdc_get_captured_columns 'zinc_b'
DECLARE @history TABLE (step int IDENTITY, source_schema sysname, source_table sysname, capture_instance sysname,
    required_column_update bit, ddl_command nvarchar(max), ddl_lsn binary(10), ddl_time datetime)
INSERT @history EXEC sp_cdc_get_ddl_history 'zinc_b'
SELECT source_schema, source_table, capture_instance, required_column_update, ddl_command,
    RANK() OVER (ORDER BY ddl_lsn) AS by_lsn, CAST(ddl_time AS date) AS day
FROM @history ORDER BY step
