-- Cleanup by hand and by the job.
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE leaf (id int PRIMARY KEY)
CREATE USER clerk WITHOUT LOGIN
EXEC sp_cdc_enable_table 'dbo', 'leaf', 'one', @role_name = NULL
EXEC sp_cdc_enable_table 'dbo', 'leaf', 'two', @role_name = NULL
ALTER TABLE leaf ADD hue int
INSERT leaf (id) VALUES (1)
INSERT leaf (id) VALUES (2)
INSERT leaf (id) VALUES (3), (4)
GO
CREATE VIEW kept AS SELECT (SELECT STRING_AGG(id, ',') FROM cdc.one_CT) AS one, (SELECT STRING_AGG(id, ',') FROM cdc.two_CT) AS two,
    (SELECT COUNT(*) FROM cdc.lsn_time_mapping WHERE tran_id <> 0x00) AS commits, (SELECT COUNT(*) FROM cdc.ddl_history) AS ddl
GO
DECLARE @first binary(10), @second binary(10), @max binary(10) = sys.fn_cdc_get_max_lsn(), @failed bit
SELECT @first = __$start_lsn FROM cdc.one_CT WHERE id = 1
SELECT @second = __$start_lsn FROM cdc.one_CT WHERE id = 2
EXEC sp_cdc_cleanup_change_table 'one'                    -- 201
EXECUTE AS USER = 'clerk'
EXEC sp_cdc_cleanup_change_table 'nope', 0x01, 0          -- 22904
REVERT
EXEC sp_cdc_cleanup_change_table 'nope', 0x01, 0          -- 22850
EXEC sp_cdc_cleanup_change_table 'nope', 0x0000FF         -- 22964
EXEC sp_cdc_cleanup_change_table 'nope', @max             -- 22981
EXEC sp_cdc_cleanup_change_table 'one', @second, 1, @failed OUTPUT
SELECT *, @failed AS failed, IIF(sys.fn_cdc_get_min_lsn('one') = @second, 1, 0) AS mark_is_min FROM kept
BEGIN TRY EXEC sp_cdc_cleanup_change_table 'one', @first END TRY BEGIN CATCH PRINT ERROR_NUMBER() END CATCH
BEGIN TRY SELECT id FROM cdc.fn_cdc_get_all_changes_one(@first, @max, 'all') END TRY BEGIN CATCH PRINT ERROR_NUMBER() END CATCH
PRINT '== The same mark, no mark, and a mark that is rolled back change nothing'
EXEC sp_cdc_cleanup_change_table 'one', @second
EXEC sp_cdc_cleanup_change_table 'one', NULL
BEGIN TRAN EXEC sp_cdc_cleanup_change_table 'one', @max ROLLBACK
SELECT * FROM kept
PRINT '== The commit at the mark stays, and commits go only below the lowest mark'
EXEC sp_cdc_cleanup_change_table 'two', @max
SELECT * FROM kept
EXEC sp_cdc_change_job 'cleanup', @retention = 60
-- advance 120
INSERT leaf (id) VALUES (5)
-- advance 30
PRINT '== The job counts back from the last commit'
INSERT leaf (id) VALUES (6)
EXEC sp_cdc_start_job 'cleanup'
SELECT * FROM kept
EXEC sp_cdc_stop_job
-- advance 1440
PRINT '== Nothing expires while capture is stopped'
SELECT * FROM kept
EXEC sp_cdc_start_job
INSERT leaf (id) VALUES (7)
-- advance 10
INSERT leaf (id) VALUES (8)
-- advance 600
SELECT * FROM kept
-- advance 100
PRINT '== It runs by itself at 02:00'
SELECT * FROM kept
