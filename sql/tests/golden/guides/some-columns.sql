-- Capturing some columns of a table, and reading net changes beside all changes.
CREATE DATABASE Cycles
CREATE LOGIN founder WITH PASSWORD = 'x'
GO
USE Cycles
GO
CREATE SCHEMA Stock
GO
CREATE TABLE Stock.Part (PartID int PRIMARY KEY, Title nvarchar(50), Barcode nvarchar(25), Paint nvarchar(15))
INSERT Stock.Part VALUES (7, 'Hub', 'H-7', NULL)
EXEC sp_changedbowner 'founder'
EXEC sys.sp_cdc_enable_db
EXEC sys.sp_cdc_enable_table 'Stock', 'Part', 'PartWatch', @role_name = NULL, @captured_column_list = 'Title,Paint' -- 22943
EXEC sys.sp_cdc_enable_table
@source_schema='Stock'
,@source_name='Part'
,@role_name=NULL
,@capture_instance='PartWatch'
,@captured_column_list='Title,Paint,PartID'
SELECT is_cdc_enabled,
name, SUSER_SNAME(owner_sid) AS owner FROM sys.databases WHERE database_id > 4
EXEC sys.sp_cdc_get_captured_columns
@capture_instance='PartWatch'
UPDATE Stock.Part SET Title='Front hub',Paint='Teal',Barcode='H-8' WHERE PartID=7
UPDATE Stock.Part SET Paint='Rust' WHERE PartID=7
DECLARE @low binary(10),
@high binary(10)
SET @low = sys.fn_cdc_get_min_lsn('PartWatch')
SET @high = sys.fn_cdc_get_max_lsn()
SELECT __$operation, __$update_mask, PartID, Title, Paint FROM cdc.fn_cdc_get_net_changes_PartWatch(@low, @high, 'all')
SELECT __$operation, __$update_mask, PartID, Title, Paint FROM cdc.fn_cdc_get_all_changes_PartWatch(@low, @high, 'all')
