-- The two views of what capture has done since the store was opened.
SET NOCOUNT ON
SELECT * FROM sys.dm_cdc_log_scan_sessions
SELECT * FROM sys.dm_cdc_errors
EXEC sp_cdc_enable_db
CREATE TABLE dial (id int PRIMARY KEY)
EXEC sp_cdc_enable_table 'dbo', 'dial', 'dial', @role_name = NULL
EXEC sp_cdc_stop_job
INSERT dial VALUES (1), (2)
INSERT dial VALUES (3)
INSERT dial VALUES (4)
ALTER TABLE dial ADD face int
-- restart
SET NOCOUNT ON
EXEC sp_cdc_scan @maxtrans = 2
EXEC sp_cdc_scan
EXEC sp_cdc_scan
DECLARE @last char(20) = (SELECT CONVERT(char(20), MAX(__$start_lsn), 2) FROM cdc.dial_CT)
SELECT session_id, scan_phase, tran_count, command_count, schema_change_count, empty_scan_count, error_count, duration,
    IIF(start_lsn = '00000000:00000000:0000', 'zeros', 'an LSN') AS start_lsn,
    IIF(current_lsn = '00000000:00000000:0000', 'zeros', 'an LSN') AS current_lsn,
    IIF(last_commit_cdc_lsn = STUFF(STUFF(@last, 17, 0, ':'), 9, 0, ':'), 1, 0) AS has_last_commit,
    IIF(start_time <= end_time, 1, 0) AS in_order
FROM sys.dm_cdc_log_scan_sessions
PRINT '== It keeps 32 scans and their sum'
DECLARE @n int = 10
WHILE @n < 50 BEGIN SET @n += 1 INSERT dial (id) VALUES (@n) END
EXEC sp_cdc_scan @maxtrans = 1, @maxscans = 100
SELECT COUNT(*) AS sessions, MAX(tran_count) AS transactions FROM sys.dm_cdc_log_scan_sessions
