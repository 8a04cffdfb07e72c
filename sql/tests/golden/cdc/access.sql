-- Who is a reader of an instance, and what the others get.
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE safe (id int PRIMARY KEY, code int, note int)
EXEC sp_cdc_enable_table 'dbo', 'safe', 'gated', @role_name = 'keepers', @captured_column_list = 'id, code'
EXEC sp_cdc_enable_table 'dbo', 'safe', 'open', @role_name = NULL, @captured_column_list = 'id'
INSERT safe VALUES (1, 1234, 0)
CREATE USER nobody WITHOUT LOGIN
CREATE USER role_only WITHOUT LOGIN
CREATE USER select_only WITHOUT LOGIN
CREATE USER one_column WITHOUT LOGIN
CREATE USER both_columns WITHOUT LOGIN
CREATE USER boss WITHOUT LOGIN
ALTER ROLE keepers ADD MEMBER role_only
ALTER ROLE keepers ADD MEMBER one_column
ALTER ROLE keepers ADD MEMBER both_columns
ALTER ROLE db_owner ADD MEMBER boss
GRANT SELECT ON safe TO select_only
GRANT SELECT (id) ON safe TO one_column
GRANT SELECT (id, code) ON safe TO both_columns
GO
CREATE PROCEDURE survey AS
DECLARE @read varchar(20), @columns varchar(20) = 'yes', @history varchar(20) = 'yes'
DECLARE @listed TABLE (a sysname, b sysname, instance sysname, d int, e int, f binary(10), g binary(10), h bit, i bit,
    j sysname NULL, k sysname NULL, l sysname NULL, m datetime, n nvarchar(max), o nvarchar(max))
DECLARE @described TABLE (a sysname, b sysname, c sysname, d sysname, e int, f int, g sysname, h int, i int, j int, k int, l int)
DECLARE @events TABLE (a sysname, b sysname, c sysname, d bit, e nvarchar(max), f binary(10), g datetime)
BEGIN TRY
    SELECT @read = code FROM cdc.fn_cdc_get_all_changes_gated(sys.fn_cdc_get_max_lsn(), sys.fn_cdc_get_max_lsn(), 'all')
END TRY BEGIN CATCH SET @read = CONCAT_WS('/', ERROR_NUMBER(), ERROR_SEVERITY(), ERROR_STATE()) END CATCH
BEGIN TRY INSERT @described EXEC sp_cdc_get_captured_columns 'gated' END TRY BEGIN CATCH SET @columns = ERROR_NUMBER() END CATCH
BEGIN TRY INSERT @events EXEC sp_cdc_get_ddl_history 'gated' END TRY BEGIN CATCH SET @history = ERROR_NUMBER() END CATCH
INSERT @listed EXEC sp_cdc_help_change_data_capture
PRINT CONCAT(USER_NAME(), ': code ', @read, ', columns ', @columns, ', history ', @history,
    ', min LSN ', IIF(sys.fn_cdc_get_min_lsn('gated') = 0x00, 'zeros', 'real'),
    ', ordinal ', ISNULL(STR(sys.fn_cdc_get_column_ordinal('gated', 'code'), 1), 'NULL'))
SELECT STRING_AGG(instance, ',') AS listed FROM @listed
GO
GRANT EXECUTE ON survey TO public
EXECUTE AS USER = 'nobody'       EXEC survey REVERT
EXECUTE AS USER = 'role_only'    EXEC survey REVERT
EXECUTE AS USER = 'select_only'  EXEC survey REVERT
EXECUTE AS USER = 'one_column'   EXEC survey REVERT
EXECUTE AS USER = 'both_columns' EXEC survey REVERT
EXECUTE AS USER = 'boss'         EXEC survey REVERT
GO
PRINT '== Access is checked before the range'
EXECUTE AS USER = 'role_only'
SELECT * FROM cdc.fn_cdc_get_net_changes_gated(NULL, NULL, 'all')   -- 229
EXEC sp_cdc_generate_wrapper_function 'gated'                       -- 22920
EXEC sp_cdc_generate_wrapper_function
REVERT
PRINT '== A reader needs a grant for each table but the map of times'
EXECUTE AS USER = 'both_columns'
SELECT code FROM cdc.gated_CT                                       -- 229
SELECT * FROM cdc.change_tables                                     -- 229
SELECT * FROM cdc.captured_columns                                  -- 229
SELECT * FROM cdc.index_columns                                     -- 229
SELECT * FROM cdc.ddl_history                                       -- 229
SELECT * FROM msdb.dbo.cdc_jobs                                     -- 229
SELECT * FROM sys.dm_cdc_log_scan_sessions                          -- 262
SELECT * FROM sys.dm_cdc_errors                                     -- 262
SELECT COUNT(*) AS commits FROM cdc.lsn_time_mapping WHERE tran_id <> 0x00
REVERT
GO
PRINT '== A grant on the change table passes the gating role'
GRANT SELECT ON cdc.gated_CT TO nobody
GRANT SELECT (id, __$operation) ON cdc.gated_CT TO role_only
GRANT SELECT ON cdc.change_tables TO nobody
GRANT VIEW DATABASE STATE TO nobody
EXECUTE AS USER = 'nobody'
SELECT code, (SELECT COUNT(*) FROM cdc.change_tables) AS instances, (SELECT COUNT(*) FROM sys.dm_cdc_errors) AS errors FROM cdc.gated_CT
REVERT
EXECUTE AS USER = 'role_only'
SELECT id FROM cdc.gated_CT
SELECT id FROM cdc.gated_CT WHERE code = 1234                       -- 230
REVERT
GO
PRINT '== A denial on the function holds, and so does leaving the role'
DENY SELECT ON cdc.fn_cdc_get_all_changes_gated TO both_columns
EXECUTE AS USER = 'both_columns' EXEC survey REVERT
REVOKE SELECT ON cdc.fn_cdc_get_all_changes_gated FROM both_columns
ALTER ROLE keepers DROP MEMBER both_columns
EXECUTE AS USER = 'both_columns' EXEC survey REVERT
PRINT '== The old values of a dropped column take SELECT on the whole table'
ALTER TABLE safe DROP COLUMN code
EXECUTE AS USER = 'one_column' EXEC survey REVERT
