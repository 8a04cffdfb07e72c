-- A warehouse load: a named instance with a gating role, read from yesterday until now.
CREATE DATABASE Ferries
GO
SELECT is_cdc_enabled FROM sys.databases WHERE [name] = 'Ferries'
GO
USE Ferries
GO
CREATE SCHEMA Crew
GO
CREATE TABLE Crew.Sailor (SailorID int IDENTITY PRIMARY KEY, Handle nvarchar(40), Born date, Signed datetime, Watch nchar(1),
    Ashore bit, Badge uniqueidentifier ROWGUIDCOL)
EXEC sys.sp_cdc_enable_db
GO
EXEC sys.sp_cdc_enable_table
@source_schema = 'Crew',
@source_name = 'Sailor',
@role_name = 'bosuns',
@capture_instance = 'CrewList'
GO
SELECT capture_instance, role_name, USER_NAME(USER_ID(role_name)) AS role FROM cdc.change_tables
SELECT name FROM sys.tables WHERE is_tracked_by_cdc = 1
INSERT INTO [Crew].[Sailor]([Handle], [Born], [Signed], [Watch], [Ashore], [Badge])
VALUES ('harbour\ines ', '1991-07-04', '11/30/2025', 'B', 0, newid())
GO
DECLARE @since smalldatetime, @to binary(10), @from binary(10);
SELECT @since = DATEADD(DAY, -1, GETDATE())
SELECT @from = sys.fn_cdc_map_time_to_lsn('smallest greater than or equals', @since);
SELECT @to = sys.fn_cdc_map_time_to_lsn('largest less than or equal', GETDATE());
SELECT __$operation, __$update_mask, SailorID, Handle, Born, Signed, Watch, Ashore
FROM cdc.fn_cdc_get_all_changes_CrewList (@from, @to ,'all')
