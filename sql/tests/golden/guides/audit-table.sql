-- Reading the change table as an audit trail, in a database that is itself called CDC.
Create Database CDC
GO
use CDC
go
Create Table Baker (Baker_ID int Primary Key, Baker_Name Nvarchar(50), Shift Nvarchar(50), Loaves bigint)
GO
INSERT INTO dbo.Baker Values (1, 'Ilse', 'dawn', '120'), (2, 'Omari', 'night', '95')
EXEC sys.sp_cdc_enable_db
GO
SELECT [name], is_tracked_by_cdc FROM sys.tables ORDER BY name
ALTER DATABASE CDC ADD FILEGROUP History
ALTER DATABASE CDC ADD FILE (NAME = 'History1', FILENAME = 'D:\data\history.ndf') TO FILEGROUP History
EXEC sys.sp_cdc_enable_table
@source_schema = N'dbo', ---- required
@source_name = N'Baker',
@role_name = NULL,
@supports_net_changes = 1,
@capture_instance = 'Baker_CDC',
@index_name = Null,
@captured_column_list = NULL,
@filegroup_name = History,
@partition_switch = TRUE
GO
SELECT * FROM cdc.Baker_CDC_CT
GO
use CDC
INSERT INTO dbo.Baker Values (3, 'Wen', 'noon', '60')
UPDATE DBO.Baker SET Shift = 'dusk' where Baker_ID = 1
DELETE FROM DBO.Baker WHERE Baker_ID = 1
GO
SELECT __$end_lsn, __$operation, __$update_mask, Baker_ID, Baker_Name, Shift, Loaves FROM CDC.Baker_cdc_CT
SELECT COUNT(*) AS by_three_parts FROM CDC.CDC.Baker_cdc_CT
SELECT f.name AS [file], g.name AS filegroup FROM sys.database_files f JOIN sys.filegroups g ON g.data_space_id = f.data_space_id
