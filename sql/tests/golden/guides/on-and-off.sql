-- The shortest round trip: turn capture on, look, and turn it off.
CREATE DATABASE Pantry
GO
USE master
SELECT [name], database_id, is_cdc_enabled FROM sys.databases WHERE database_id > 4
Use Pantry
CREATE TABLE tins (code int, contents nvarchar(20))
Exec sys.sp_cdc_enable_db
SELECT [name], database_id, is_cdc_enabled FROM sys.databases WHERE database_id > 4
GO
EXEC sys.sp_cdc_enable_table @source_schema = N'dbo',
@source_name = N'tins', @role_name = NULL
SELECT [name], is_tracked_by_cdc FROM sys.tables ORDER BY name
SELECT * FROM cdc.dbo_tins_CT
EXEC sys.sp_cdc_cleanup_change_table 'dbo_tins', NULL
GO
EXECUTE sys.sp_cdc_disable_table @source_schema = 'dbo',
@source_name = 'Tins', @capture_instance = 'dbo_tins'
EXEC sys.sp_cdc_help_change_data_capture
Go
Execute sys.sp_cdc_disable_db
SELECT [name], is_tracked_by_cdc FROM sys.tables
SELECT is_cdc_enabled FROM sys.databases WHERE name = DB_NAME()
