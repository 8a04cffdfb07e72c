-- The two query functions: their columns, their options and the ranges that they refuse.
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE oar (id int PRIMARY KEY, wood varchar(9))
CREATE TABLE quiet (id int)
INSERT oar VALUES (1, 'ash')
EXEC sp_cdc_enable_table 'dbo', 'oar', 'oars', @role_name = NULL
EXEC sp_cdc_enable_table 'dbo', 'quiet', 'quiet', @role_name = NULL
GO
CREATE PROCEDURE try_range @label varchar(40), @from binary(10), @to binary(10), @option nvarchar(40) = 'all' AS
DECLARE @all varchar(20), @net varchar(20)
BEGIN TRY SELECT @all = CONCAT(COUNT(*), ' rows') FROM cdc.fn_cdc_get_all_changes_oars(@from, @to, @option) END TRY
BEGIN CATCH SET @all = CONCAT_WS('/', ERROR_NUMBER(), ERROR_SEVERITY(), ERROR_STATE()) END CATCH
BEGIN TRY SELECT @net = CONCAT(COUNT(*), ' rows') FROM cdc.fn_cdc_get_net_changes_oars(@from, @to, @option) END TRY
BEGIN CATCH SET @net = CONCAT_WS('/', ERROR_NUMBER(), ERROR_SEVERITY(), ERROR_STATE()) END CATCH
PRINT CONCAT(@label, ': all ', @all, ', net ', @net)
GO
PRINT '== A new instance is readable at once, and has no rows'
DECLARE @min binary(10) = sys.fn_cdc_get_min_lsn('oars'), @max binary(10) = sys.fn_cdc_get_max_lsn()
SELECT * FROM cdc.fn_cdc_get_all_changes_oars(@min, @max, 'all')
SELECT * FROM cdc.fn_cdc_get_net_changes_oars(@min, @max, 'all')
SELECT * FROM cdc.oars_CT
INSERT oar VALUES (2, 'elm')
UPDATE oar SET wood = 'oak' WHERE id = 2
DELETE oar WHERE id = 1
SET @max = sys.fn_cdc_get_max_lsn()
SELECT __$operation AS op, __$update_mask AS mask, id, wood FROM cdc.fn_cdc_get_all_changes_oars(@min, @max, 'all')
SELECT __$operation AS op, __$update_mask AS mask, id, wood
FROM main.CDC.FN_CDC_GET_ALL_CHANGES_OARS(@min, @max, N' All Update Old ')
PRINT '== Ranges'
DECLARE @below binary(10) = sys.fn_cdc_decrement_lsn(@min), @above binary(10) = sys.fn_cdc_increment_lsn(@max),
    @inside binary(10) = sys.fn_cdc_decrement_lsn(@max)
EXEC try_range 'everything', @min, @max
EXEC try_range 'the last commit', @max, @max
EXEC try_range 'up to an LSN of no commit', @min, @inside
EXEC try_range 'an empty stretch', @inside, @inside
EXEC try_range 'NULL start', NULL, @max
EXEC try_range 'NULL end', @min, NULL
EXEC try_range 'zero', 0x00, @max
EXEC try_range 'below min', @below, @max
EXEC try_range 'above max', @min, @above
EXEC try_range 'far above max', @min, 0xFFFFFFFFFFFFFFFFFFFF
EXEC try_range 'a poll with nothing new', @above, @max
EXEC try_range 'reversed', @max, @min
EXEC try_range 'update old', @min, @max, 'all update old'
EXEC try_range 'with mask', @min, @max, 'ALL WITH MASK'
EXEC try_range 'with merge', @min, @max, 'all with merge'
EXEC try_range 'no option', @min, @max, NULL
PRINT '== A predicate narrows the rows, but the range is still checked'
SELECT id FROM cdc.fn_cdc_get_all_changes_oars(@min, @max, 'all') WHERE __$start_lsn > @inside
SELECT __$operation AS op, wood FROM cdc.fn_cdc_get_net_changes_oars(@min, @max, 'all') WHERE __$start_lsn < @max
BEGIN TRY SELECT id FROM cdc.fn_cdc_get_all_changes_oars(@below, @max, 'all') WHERE __$start_lsn = @max END TRY
BEGIN CATCH PRINT REPLACE(REPLACE(REPLACE(ERROR_MESSAGE(), CONVERT(char(22), @below, 1), '<below>'),
    CONVERT(char(22), @min, 1), '<min>'), CONVERT(char(22), @max, 1), '<max>') END CATCH
SELECT * FROM cdc.fn_cdc_get_all_changes_oars(@min, @max, 'some')            -- 313
PRINT '== The change table checks no range'
SELECT COUNT(*) AS n FROM cdc.oars_CT WHERE __$start_lsn BETWEEN 0x00 AND 0xFFFFFFFFFFFFFFFFFFFF
SELECT COUNT(*) AS n FROM cdc.oars_CT WHERE __$start_lsn > 0xFFFFFFFFFFFFFFFFFFFF OR __$start_lsn < 0x00
GO
SELECT * FROM cdc.fn_cdc_get_all_changes_nope(0x01, 0x02, 'all')             -- 208
GO
SELECT * FROM cdc.fn_cdc_get_net_changes_quiet(0x01, 0x02, 'all')            -- 208
GO
SELECT __$seqval FROM cdc.fn_cdc_get_net_changes_oars(0x01, 0x02, 'all')     -- 207
GO
SELECT __$command_id FROM cdc.fn_cdc_get_all_changes_oars(0x01, 0x02, 'all') -- 207
GO
PRINT '== Nobody writes to what capture keeps'
DELETE cdc.oars_CT                                                           -- 259
GO
UPDATE cdc.change_tables SET start_lsn = 0x00                                -- 259
GO
DROP TABLE cdc.oars_CT                                                       -- 3701
GO
TRUNCATE TABLE cdc.oars_CT                                                   -- 4701
GO
PRINT '== An instance made while capture is stopped has no min LSN until capture reaches it'
EXEC sp_cdc_stop_job
EXEC sp_cdc_enable_table 'dbo', 'oar', 'later', @role_name = NULL
SELECT sys.fn_cdc_get_min_lsn('later') AS min_lsn
DECLARE @start binary(10) = (SELECT start_lsn FROM cdc.change_tables WHERE capture_instance = 'later')
BEGIN TRY SELECT id FROM cdc.fn_cdc_get_all_changes_later(@start, @start, 'all') END TRY
BEGIN CATCH PRINT ERROR_NUMBER() END CATCH
EXEC sp_cdc_scan
SELECT IIF(sys.fn_cdc_get_min_lsn('later') = @start, 1, 0) AS reached
