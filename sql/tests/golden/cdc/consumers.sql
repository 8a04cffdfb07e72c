-- The kinds of query that CDC connectors send.
SET NOCOUNT ON
CREATE DATABASE port
GO
USE port
EXEC sp_cdc_enable_db
CREATE TABLE ship (id int PRIMARY KEY, berth int)
CREATE TABLE tug (id int PRIMARY KEY)
EXEC sp_cdc_enable_table 'dbo', 'ship', @role_name = NULL
EXEC sp_cdc_enable_table 'dbo', 'tug', @role_name = NULL
INSERT ship VALUES (1, 1), (2, 2)
UPDATE ship SET berth += 10
EXEC sp_cdc_enable_table 'dbo', 'ship', 'ship_v2', @role_name = NULL
DELETE ship WHERE id = 1
USE master
GO
PRINT '== Can it run?'
SELECT status, status_desc FROM [port].sys.dm_server_services WHERE servicename LIKE N'SQL Server Agent (%'
SELECT CAST(SERVERPROPERTY('EngineEdition') AS int) AS engine, SERVERPROPERTY('ProductVersion') AS version, SERVERPROPERTY('nope') AS unknown
SELECT COUNT(*) AS replicas FROM sys.dm_hadr_database_replica_states WHERE database_id = DB_ID('port')
SELECT net_transport, client_net_address FROM sys.dm_exec_connections WHERE session_id = @@SPID
DECLARE @jobs TABLE (id uniqueidentifier, server sysname, name sysname, enabled int, description nvarchar(512),
    category sysname, owner sysname, status int)
INSERT @jobs EXEC msdb.dbo.sp_help_job
INSERT @jobs EXEC msdb.dbo.sp_help_job @job_name = 'cdc.port_capture'
SELECT name, enabled, status FROM @jobs
EXEC msdb.dbo.sp_help_job @job_name = 'nope'                            -- 14262
GO
PRINT '== The newest instance of each table';
WITH ranked AS (
    SELECT t.*, ROW_NUMBER() OVER (PARTITION BY t.source_object_id ORDER BY t.create_date DESC) AS place
    FROM [port].cdc.change_tables t)
SELECT OBJECT_SCHEMA_NAME(source_object_id, DB_ID('port')) AS [schema], OBJECT_NAME(source_object_id, DB_ID('port')) AS [table],
    capture_instance
FROM ranked WHERE place = 1 ORDER BY 2
PRINT '== The end of the next two transactions, and their rows a page at a time'
DECLARE @from binary(10) = [port].sys.fn_cdc_get_min_lsn('dbo_ship'), @to binary(10), @count int = 1
SELECT @to = MAX(start_lsn) FROM (SELECT TOP (@count + 1) start_lsn FROM [port].cdc.lsn_time_mapping
    WHERE start_lsn >= @from AND tran_id <> 0x00 ORDER BY start_lsn) next
DECLARE @lsn binary(10), @seqval binary(10), @op int
SELECT TOP 3 @lsn = __$start_lsn, @seqval = __$seqval, @op = __$operation
FROM [port].cdc.[dbo_ship_CT] ORDER BY __$start_lsn, __$command_id, __$seqval, __$operation
SELECT TOP 2 c.__$operation AS op, c.id, c.berth,
    DATEPART(TZOFFSET, TODATETIMEOFFSET(m.tran_end_time, DATEPART(TZOFFSET, SYSDATETIMEOFFSET()))) AS zone
FROM [port].cdc.[dbo_ship_CT] c WITH (NOLOCK) LEFT JOIN [port].cdc.lsn_time_mapping m ON m.start_lsn = c.__$start_lsn
WHERE ((c.__$start_lsn = @lsn AND c.__$seqval = @seqval AND c.__$operation > @op)
        OR (c.__$start_lsn = @lsn AND c.__$seqval > @seqval) OR c.__$start_lsn > @lsn)
    AND c.__$start_lsn <= @to AND c.__$operation NOT IN (1)
ORDER BY c.__$start_lsn, c.__$command_id, c.__$seqval, c.__$operation OPTION (RECOMPILE)
PRINT '== Which tables are busy, and how large are they?'
SELECT name, IIF(lsn = [port].sys.fn_cdc_get_max_lsn(), 'latest', CONVERT(varchar(22), lsn, 1)) AS last_change FROM (
    SELECT 'ship', MAX(__$start_lsn) FROM port.cdc.dbo_ship_CT UNION ALL
    SELECT 'tug', MAX(__$start_lsn) FROM port.cdc.dbo_tug_CT) busy (name, lsn)
SELECT t.name, SUM(p.rows) AS [rows] FROM port.sys.tables t JOIN port.sys.partitions p ON p.object_id = t.object_id
WHERE p.index_id IN (0, 1) AND (t.name LIKE '%ship%' OR t.name = 'change_tables') GROUP BY t.name ORDER BY t.name
