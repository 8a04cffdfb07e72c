-- An administrator's tour: enable, change rows, manage the jobs, follow DDL, and ask by time.
CREATE DATABASE Nursery
GO
USE Nursery
CREATE TABLE dbo.Seed (SeedID int IDENTITY PRIMARY KEY, Name varchar(50), Origin varchar(50), Remark varchar(50))
GO
ALTER AUTHORIZATION ON DATABASE::[nursery] TO [SA]
EXECUTE sys.sp_cdc_enable_db;
GO
SELECT IS_CDC_ENABLED, CASE WHEN is_cdc_enabled = 0 THEN 'off' ELSE 'on' END state FROM sys.databases WHERE NAME = 'NURSERY'
EXEC sys.sp_cdc_enable_table @source_schema = 'DBO', @source_name = 'seed', @role_name = NULL, @capture_instance = DEFAULT
GO
SELECT name, is_tracked_by_cdc FROM sys.tables WHERE object_id = OBJECT_ID('dbo.seed')
SELECT SCHEMA_NAME(schema_id) + '.' + name AS made FROM sys.objects WHERE is_ms_shipped = 1 ORDER BY 1
SELECT * FROM cdc.[DBO_SEED_CT]
INSERT INTO [dbo].[Seed] ([Name], [Origin], [Remark])
VALUES ('kale', -- a comment inside the list
    'Crete', 'hardy')
UPDATE [dbo].[Seed] SET [Origin] = 'Malta' WHERE [Remark] = 'hardy'
DELETE FROM [dbo].[Seed] WHERE [Remark] = 'hardy'
SELECT [__$operation], Name, Origin FROM cdc.[DBO_SEED_CT]
GO
EXEC sys.sp_cdc_get_captured_columns @capture_instance = 'dbo_Seed'
GO
sp_cdc_change_job @job_type = N'cleanup', @retention = 90
GO
-- Cleanup is not running, so the Agent refuses to stop it; the script goes on.
EXEC sys.sp_cdc_stop_job N'cleanup' -- 22022
EXEC sys.sp_cdc_start_job N'cleanup'
SELECT job_type, retention FROM Msdb.dbo.cdc_jobs
EXEC sys.sp_cdc_drop_job @job_type = N'cleanup'
SELECT job_type, retention FROM msdb.dbo.cdc_jobs
EXEC sys.sp_cdc_add_job @job_type = N'cleanup', @start_job = 0, @retention = 7200
SELECT job_type, retention FROM msdb.dbo.cdc_jobs
GO
ALTER TABLE [dbo].[Seed] ALTER COLUMN origin VARCHAR (200);
GO
SELECT required_column_update, ddl_command FROM Cdc.ddl_history
DECLARE @from BINARY (10), @to BINARY (10)
SET @from = sys.fn_cdc_get_min_lsn ('dbo_Seed')
SET @to = SYS.FN_CDC_GET_MAX_LSN ()
SELECT __$operation, Origin FROM Cdc.fn_cdc_get_all_changes_dbo_seed (@from, @to, N'all update old');
GO
INSERT dbo.Seed (Name) VALUES ('leek')
GO
DECLARE @first VARBINARY(10) = sys.fn_cdc_map_time_to_lsn('smallest greater than or equal', '2025-12-31 23:59:59.997')
DECLARE @last VARBINARY(10) = sys.fn_cdc_map_time_to_lsn('largest less than or equal', GETDATE())
SELECT Name FROM [cdc].[dbo_Seed_CT] WHERE [__$operation] = 2 AND [__$START_LSN] BETWEEN @first AND @last
SELECT CASE [__$operation] WHEN 1 THEN 'gone' WHEN 2 THEN 'new' WHEN 3 THEN 'was' WHEN 4 THEN 'is' END [Kind],
    CAST(sys.fn_cdc_map_lsn_to_time([__$start_lsn]) AS date) [Day], Name
FROM [cdc].[dbo_Seed_CT]
SELECT DATALENGTH(sys.fn_cdc_get_max_lsn()) [Bytes], sys.fn_cdc_get_min_lsn('cdc.dbo_Seed_CT') [By table name]
