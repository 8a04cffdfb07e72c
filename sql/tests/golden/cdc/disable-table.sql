-- sp_cdc_disable_table, and the switch from one instance of a table to another.
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE bin (id int PRIMARY KEY, kg int)
CREATE TABLE other (id int PRIMARY KEY)
CREATE USER clerk WITHOUT LOGIN
EXEC sp_cdc_enable_table 'dbo', 'bin', 'old', @role_name = NULL
INSERT bin VALUES (1, 10)
ALTER TABLE bin ADD colour varchar(9)
GO
EXEC sp_cdc_disable_table 'dbo', 'bin'                  -- 201
EXECUTE AS USER = 'clerk'
EXEC sp_cdc_disable_table NULL, NULL, NULL              -- 22904
REVERT
EXEC sp_cdc_disable_table NULL, 'bin', 'old'            -- 22963
EXEC sp_cdc_disable_table 'dbo', 'bin', NULL            -- 22963
EXEC sp_cdc_disable_table 'dbo', 'nope', 'old'          -- 22931
EXEC sp_cdc_disable_table 'dbo', 'other', 'old'         -- 22985
EXEC sp_cdc_disable_table 'dbo', 'bin', 'nope'          -- 22960
ALTER DATABASE main SET READ_ONLY
EXEC sp_cdc_disable_table 'dbo', 'bin', 'old'           -- 22833
ALTER DATABASE main SET READ_WRITE
GO
PRINT '== Both instances take a commit under the same numbers'
EXEC sp_cdc_enable_table 'dbo', 'bin', 'new', @role_name = NULL
INSERT bin VALUES (2, 20, 'green')
UPDATE bin SET colour = 'grey' WHERE id = 1
GO
SELECT o.id, o.__$update_mask AS old_mask, n.__$update_mask AS new_mask
FROM cdc.old_CT o JOIN cdc.new_CT n
    ON n.__$start_lsn = o.__$start_lsn AND n.__$seqval = o.__$seqval AND n.__$command_id = o.__$command_id
PRINT '== Read the older below the start of the newer, and the newer from there'
DECLARE @switch binary(10) = sys.fn_cdc_get_min_lsn('new')
SELECT 'old' AS instance, __$operation AS op, id, kg, NULL AS colour
FROM cdc.fn_cdc_get_all_changes_old(sys.fn_cdc_get_min_lsn('old'), sys.fn_cdc_decrement_lsn(@switch), 'all')
UNION ALL
SELECT 'new', __$operation, id, kg, colour
FROM cdc.fn_cdc_get_all_changes_new(@switch, sys.fn_cdc_get_max_lsn(), 'all')
SELECT COUNT(*) AS ddl_rows FROM cdc.ddl_history
EXEC sp_cdc_disable_table 'dbo', 'bin', 'OLD'
SELECT OBJECT_ID('cdc.old_CT') AS change_table, OBJECT_ID('cdc.fn_cdc_get_all_changes_old') AS [function],
    (SELECT COUNT(*) FROM cdc.ddl_history) AS ddl_rows, is_tracked_by_cdc
FROM sys.tables WHERE name = 'bin'
GO
SELECT * FROM cdc.old_CT                                -- 208
GO
PRINT '== The last table takes the jobs and the commits with it'
EXEC sp_cdc_enable_table 'dbo', 'bin', 'old', @role_name = NULL
SELECT COUNT(*) AS under_a_reused_name FROM cdc.old_CT
EXEC sp_cdc_disable_table 'dbo', 'bin', 'all'
SELECT is_tracked_by_cdc, (SELECT COUNT(*) FROM msdb.dbo.cdc_jobs) AS jobs,
    (SELECT COUNT(*) FROM cdc.lsn_time_mapping) AS commits, sys.fn_cdc_get_max_lsn() AS max_lsn
FROM sys.tables WHERE name = 'bin'
