-- What each statement writes to a change table.
-- session first
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE cog (id int CONSTRAINT pk_cog PRIMARY KEY, serial int UNIQUE, name varchar(9), secret int)
CREATE TABLE loose (n int)
CREATE TABLE #seen (lsn binary(10))
INSERT #seen VALUES (0x00)
EXEC sp_cdc_enable_table 'dbo', 'cog', 'cogs', @role_name = NULL, @captured_column_list = 'id, serial, name'
EXEC sp_cdc_enable_table 'dbo', 'loose', 'loose', @role_name = NULL
GO
CREATE PROCEDURE show @label varchar(99) AS
PRINT '== ' + @label
SELECT DENSE_RANK() OVER (ORDER BY __$start_lsn) AS [commit], DENSE_RANK() OVER (ORDER BY __$seqval) AS seq,
    __$command_id AS command, __$operation AS op, __$update_mask AS mask, id, serial, name
FROM cdc.cogs_CT WHERE __$start_lsn > (SELECT lsn FROM #seen) ORDER BY __$start_lsn, __$command_id, __$operation
UPDATE #seen SET lsn = sys.fn_cdc_get_max_lsn()
GO
INSERT cog VALUES (1, 10, 'a', 0), (2, 20, NULL, 0)
UPDATE cog SET name = 'A' WHERE id = 1
EXEC show 'Inserts, and an update of case alone'
UPDATE cog SET name = name
UPDATE cog SET secret = 1
UPDATE cog SET id = 1 WHERE id = 1
EXEC show 'Updates that change no captured value'
UPDATE cog SET id = 3 WHERE id = 2
EXEC show 'One key changes'
UPDATE cog SET id = id
EXEC show 'The key of several rows is assigned'
UPDATE cog SET serial = 11 WHERE id = 1
UPDATE cog SET serial = serial + 100
EXEC show 'Another unique column, in one row and in several'
MERGE cog USING (VALUES (1)) s (id) ON cog.id = s.id WHEN MATCHED THEN UPDATE SET name = 'm';
MERGE cog USING (VALUES (1)) s (id) ON cog.id = s.id WHEN MATCHED THEN UPDATE SET id = s.id;
EXEC show 'MERGE without the key, and with it'
BEGIN TRAN
INSERT cog VALUES (4, 40, 'x', 0)
UPDATE cog SET name = 'y' WHERE id = 4
SAVE TRAN part
INSERT cog VALUES (5, 50, 'undone', 0)
ROLLBACK TRAN part
INSERT cog VALUES (6, 60, 'undone', 0), (4, 70, 'clash', 0)    -- 2627
INSERT loose VALUES (1)
DELETE cog WHERE id = 4
COMMIT
EXEC show 'One transaction keeps each step, shares its counter among tables, and drops what was undone'
DECLARE @commits int = (SELECT COUNT(*) FROM cdc.lsn_time_mapping)
BEGIN TRAN DELETE cog ROLLBACK
UPDATE cog SET secret = 2
SELECT COUNT(*) - @commits AS new_commits FROM cdc.lsn_time_mapping
TRUNCATE TABLE cog                                             -- 4711
UPDATE loose SET n = 2
SELECT __$operation AS op, __$command_id AS command, __$end_lsn AS end_lsn, n FROM cdc.loose_CT
SELECT COUNT(*) AS seqval_not_below_commit FROM cdc.cogs_CT WHERE __$seqval >= __$start_lsn
GO
PRINT '== Order is by commit, not by start'
BEGIN TRAN INSERT loose VALUES (100)
-- session other
SET NOCOUNT ON
INSERT loose VALUES (200)
-- session first
COMMIT
SELECT n FROM cdc.loose_CT WHERE n >= 100
GO
PRINT '== Kinds of column'
CREATE TABLE kinds (id smallint IDENTITY PRIMARY KEY, n int, big varchar(max), old text, doc xml, twice AS n * 2)
CREATE TABLE stamped (id int PRIMARY KEY, version rowversion)
EXEC sp_cdc_enable_table 'dbo', 'kinds', 'kinds', @role_name = NULL
EXEC sp_cdc_enable_table 'dbo', 'stamped', 'stamped', @role_name = NULL
GO
INSERT kinds VALUES (1, 'big', 'old', '<a/>')
UPDATE kinds SET n = 2
UPDATE kinds SET big = 'bigger', old = 'older', doc = '<b/>'
DELETE kinds
SELECT __$operation AS op, __$update_mask AS mask, id, n, big, old, doc, twice FROM cdc.kinds_CT
INSERT stamped (id) VALUES (1)
UPDATE stamped SET id = 1
SELECT __$operation AS op, __$update_mask AS mask, IIF(c.version = s.version, 1, 0) AS is_current
FROM cdc.stamped_CT c JOIN stamped s ON s.id = c.id
SELECT * INTO #copy FROM cdc.stamped_CT
SELECT name, TYPE_NAME(user_type_id) AS type, is_identity FROM sys.columns
WHERE object_id IN (OBJECT_ID('cdc.kinds_CT'), OBJECT_ID('cdc.stamped_CT')) AND name IN ('id', 'version')
GO
PRINT '== A mask of three bytes'
CREATE TABLE wide (c1 int, c2 int, c3 int, c4 int, c5 int, c6 int, c7 int, c8 int, c9 int, c10 int, c11 int,
    c12 int, c13 int, c14 int, c15 int, c16 int, c17 int)
EXEC sp_cdc_enable_table 'dbo', 'wide', 'wide', @role_name = NULL
INSERT wide DEFAULT VALUES
UPDATE wide SET c2 = 1
UPDATE wide SET c9 = 1
UPDATE wide SET c16 = 1
UPDATE wide SET c2 = 2, c9 = 2, c17 = 2
SELECT __$update_mask AS mask, sys.fn_cdc_is_bit_set(9, __$update_mask) AS ninth FROM cdc.wide_CT WHERE __$operation <> 3
