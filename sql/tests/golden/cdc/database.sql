-- Enabling and disabling a database. A number after a statement is the error that it raises.
SET NOCOUNT ON
CREATE DATABASE mill
GO
USE msdb
EXEC sys.sp_cdc_enable_db                                   -- 22989
EXEC master.sys.sp_cdc_enable_db                            -- 22989
USE mill
CREATE TABLE sack (id int PRIMARY KEY)
CREATE USER boss WITHOUT LOGIN
ALTER ROLE db_owner ADD MEMBER boss
GO
PRINT '== Before it is enabled'
DECLARE @code int
EXEC @code = sys.sp_cdc_disable_db
SELECT @code AS nothing_to_disable
EXEC @code = sys.sp_cdc_enable_table 'dbo', 'sack', @role_name = NULL -- 22901
SELECT @code AS refused
EXEC sys.sp_cdc_disable_table 'dbo', 'sack', 'all'          -- 22901
EXEC sys.sp_cdc_help_change_data_capture                    -- 22901
EXEC sys.sp_cdc_get_captured_columns 'dbo_sack'             -- 22901
EXEC sys.sp_cdc_get_ddl_history 'dbo_sack'                  -- 22901
EXEC sys.sp_cdc_generate_wrapper_function                   -- 22901
EXEC sys.sp_cdc_scan                                        -- 22901
EXEC sys.sp_cdc_add_job 'capture'                           -- 22901
EXEC sys.sp_cdc_change_job                                  -- 22901
EXEC sys.sp_cdc_drop_job 'capture'                          -- 22901
EXEC sys.sp_cdc_start_job                                   -- 22901
EXEC sys.sp_cdc_stop_job                                    -- 22901
EXEC sys.sp_cdc_help_jobs                                   -- 22901
EXEC sys.sp_cdc_cleanup_change_table 'dbo_sack', NULL       -- 22910
SELECT sys.fn_cdc_get_max_lsn()                             -- 208
SELECT sys.fn_cdc_get_min_lsn('dbo_sack')                   -- 208
SELECT sys.fn_cdc_map_lsn_to_time(0x01)                     -- 208
SELECT sys.fn_cdc_map_time_to_lsn('largest less than', 0)   -- 208
SELECT sys.fn_cdc_get_column_ordinal('dbo_sack', 'id')      -- 208
SELECT sys.fn_cdc_has_column_changed('dbo_sack', 'id', 0x01) -- 208
SELECT * FROM cdc.change_tables                             -- 208
GO
PRINT '== The name cdc must be free'
EXEC ('CREATE SCHEMA cdc')
EXEC sys.sp_cdc_enable_db                                   -- 22906
DROP SCHEMA cdc
CREATE USER cdc WITHOUT LOGIN
EXEC sys.sp_cdc_enable_db                                   -- 22906
DROP USER cdc
PRINT '== It takes sysadmin, and a database that can be written'
EXECUTE AS USER = 'boss'
EXEC sys.sp_cdc_enable_db                                   -- 22902
EXEC sys.sp_cdc_disable_db                                  -- 22902
REVERT
ALTER DATABASE mill SET READ_ONLY
EXEC sys.sp_cdc_enable_db                                   -- 22830
ALTER DATABASE mill SET READ_WRITE
GO
PRINT '== It is part of the transaction'
BEGIN TRAN
EXEC sys.sp_cdc_enable_db
SELECT sys.fn_cdc_get_max_lsn() AS max_lsn, COUNT(*) AS commits FROM cdc.lsn_time_mapping
ROLLBACK
SELECT is_cdc_enabled FROM sys.databases WHERE name = 'mill'
GO
PRINT '== What it creates'
DECLARE @code int
EXEC sys.sp_cdc_enable_db
EXEC @code = sp_cdc_enable_db
SELECT @code AS enabled_twice, sys.fn_cdc_get_max_lsn() AS max_lsn
SELECT name, is_cdc_enabled FROM sys.databases ORDER BY database_id
SELECT SCHEMA_NAME(schema_id) AS [schema], name, is_ms_shipped FROM sys.tables ORDER BY 1, 2
SELECT authentication_type_desc, IS_ROLEMEMBER('db_owner', name) AS is_owner
FROM sys.database_principals WHERE name = 'cdc'
SELECT * FROM cdc.change_tables
SELECT * FROM cdc.captured_columns
SELECT * FROM cdc.index_columns
SELECT * FROM cdc.ddl_history
SELECT * FROM cdc.lsn_time_mapping
SELECT * FROM dbo.systranschemas
EXEC sys.sp_cdc_help_change_data_capture
EXEC sys.sp_cdc_help_jobs
CREATE TABLE cdc.change_tables (id int)                     -- 2714
SELECT * FROM msdb.dbo.cdc_jobs                             -- 208
GO
PRINT '== Disabling takes everything but the gating role, and spares what users put in cdc'
EXEC sys.sp_cdc_enable_table 'dbo', 'sack', @role_name = 'millers'
GRANT SELECT ON cdc.change_tables TO millers
CREATE TABLE cdc.notes (id int)
EXEC sys.sp_cdc_disable_db                                  -- 22831
DROP TABLE cdc.notes
EXEC sys.sp_cdc_disable_db
SELECT name, is_tracked_by_cdc FROM sys.tables
SELECT SCHEMA_ID('cdc') AS [schema], USER_ID('cdc') AS [user], SIGN(USER_ID('millers')) AS role,
    (SELECT COUNT(*) FROM msdb.dbo.cdc_jobs) AS jobs
EXEC sys.sp_cdc_enable_db
SELECT COUNT(*) AS old_grants FROM sys.database_permissions WHERE class = 1
