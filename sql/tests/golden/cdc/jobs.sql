-- The job procedures and sp_cdc_scan.
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE rope (id int PRIMARY KEY)
CREATE USER clerk WITHOUT LOGIN
GO
CREATE PROCEDURE jobs AS
DECLARE @jobs TABLE (step int IDENTITY, job_id uniqueidentifier, job_type nvarchar(20), job_name sysname, maxtrans int,
    maxscans int, continuous bit, pollinginterval bigint, retention bigint, threshold bigint)
INSERT @jobs EXEC sp_cdc_help_jobs
SELECT j.job_type, job_name, j.maxtrans, j.maxscans, j.continuous, j.pollinginterval, j.retention, j.threshold,
    DB_NAME(m.database_id) AS [database]
FROM @jobs j JOIN msdb.dbo.cdc_jobs m ON m.job_id = j.job_id AND m.retention = j.retention ORDER BY step
GO
EXECUTE AS USER = 'clerk'
EXEC sp_cdc_add_job 'x'                                   -- 22904
EXEC sp_cdc_change_job 'x'                                -- 22904
EXEC sp_cdc_drop_job 'x'                                  -- 22904
EXEC sp_cdc_start_job 'x'                                 -- 22904
EXEC sp_cdc_stop_job 'x'                                  -- 22904
EXEC sp_cdc_help_jobs                                     -- 22904
EXEC sp_cdc_scan 0                                        -- 21050
REVERT
EXEC sp_cdc_add_job                                       -- 201
EXEC sp_cdc_add_job 'sweep'                               -- 22992
EXEC sp_cdc_drop_job NULL                                 -- 22992
EXEC sp_cdc_start_job NULL                                -- 22992
EXEC sp_cdc_change_job                                    -- 22997
EXEC sp_cdc_drop_job 'cleanup'                            -- 22997
EXEC sp_cdc_start_job                                     -- 22997
EXEC sp_cdc_stop_job                                      -- 22997
EXEC sp_cdc_add_job 'cleanup', @maxtrans = 1, @retention = 0          -- 22996
EXEC sp_cdc_add_job 'capture', @threshold = 1, @pollinginterval = -1  -- 22995
EXEC sp_cdc_add_job 'capture', @pollinginterval = 86400, @maxtrans = 0 -- 22990
EXEC sp_cdc_add_job 'cleanup', @retention = 52594801, @threshold = 0  -- 22994
EXEC sp_cdc_add_job 'cleanup', @threshold = 0             -- 22850
EXEC sp_cdc_add_job 'capture', @maxtrans = 0, @maxscans = 0           -- 22991
EXEC sp_cdc_add_job 'capture', @maxscans = 0              -- 22970
GO
PRINT '== Fresh jobs'
EXEC sp_cdc_enable_table 'dbo', 'rope', 'rope', @role_name = NULL
EXEC sp_cdc_add_job 'capture', @maxtrans = 7
EXEC jobs
SELECT TOP 0 * FROM msdb.dbo.cdc_jobs
EXEC sp_cdc_change_job @retention = 5                     -- 22995
EXEC sp_cdc_change_job 'cleanup', @retention = 0          -- 22994
EXEC sp_cdc_change_job @maxtrans = 2, @maxscans = 1, @continuous = 0
EXEC sp_cdc_change_job ' CleanUp ', @retention = 52594800, @threshold = 1
EXEC jobs
EXEC sp_cdc_change_job @pollinginterval = 86399
EXEC jobs
GO
PRINT '== The Agent refuses, past any CATCH block'
DECLARE @code int
BEGIN TRY
    EXEC @code = sp_cdc_start_job                         -- 22022
    PRINT CONCAT('not caught; the code is ', @code)
END TRY BEGIN CATCH PRINT 'caught' END CATCH
EXEC sp_cdc_scan @continuous = NULL, @maxtrans = 0        -- 22998
EXEC sp_cdc_scan @continuous = 2                          -- 22998
EXEC sp_cdc_scan @pollinginterval = 5, @maxtrans = 0      -- 22999
EXEC sp_cdc_scan 0, 0, 1, NULL                            -- 22990
EXEC sp_cdc_scan 0, 0, 1, 86400                           -- 22990
EXEC sp_cdc_scan NULL, 0                                  -- 22991
EXEC sp_cdc_scan 1, NULL                                  -- 22970
EXEC sp_cdc_scan                                          -- 22903
EXEC sp_cdc_stop_job
EXEC sp_cdc_stop_job                                      -- 22022
DECLARE @n int = 0
WHILE @n < 9 BEGIN SET @n += 1 INSERT rope VALUES (@n) END
-- restart
SET NOCOUNT ON
PRINT '== A stopped job stays stopped, holds the log and loses nothing'
EXEC jobs
SELECT COUNT(*) AS captured, (SELECT log_reuse_wait_desc FROM sys.databases WHERE name = 'main') AS wait FROM cdc.rope_CT
EXEC sp_cdc_scan @maxtrans = 2, @maxscans = 2, @pollinginterval = NULL
SELECT COUNT(*) AS after_two_cycles_of_two FROM cdc.rope_CT
EXEC sp_cdc_change_job @continuous = 0
EXEC sp_cdc_start_job
SELECT COUNT(*) AS after_a_one_shot_job FROM cdc.rope_CT
EXEC sp_cdc_drop_job 'capture'
EXEC sp_cdc_drop_job 'cleanup'
EXEC jobs
EXEC sp_cdc_add_job 'cleanup', 0, @retention = 60
EXEC sp_cdc_add_job 'capture'
EXEC jobs
SELECT COUNT(*) AS captured, (SELECT log_reuse_wait_desc FROM sys.databases WHERE name = 'main') AS wait FROM cdc.rope_CT
