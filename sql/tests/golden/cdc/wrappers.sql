-- sp_cdc_generate_wrapper_function, and the functions that its scripts create.
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE jar (id int PRIMARY KEY, jam varchar(9), lid int, hidden int)
CREATE TABLE [it's]]; DROP TABLE jar --] ([x]], 1 AS [y] int, min_lsn int)
INSERT jar VALUES (9, 'old', 0, 0)
EXEC sp_cdc_enable_table 'dbo', 'jar', 'closed', @role_name = NULL, @captured_column_list = 'id, jam, lid'
EXEC sp_cdc_enable_table 'dbo', 'jar', 'open', 0, NULL
EXEC sp_cdc_enable_table 'dbo', 'it''s]; DROP TABLE jar --', @role_name = NULL
CREATE TABLE #scripts (function_name nvarchar(145), create_script nvarchar(max))
GO
EXEC sp_cdc_generate_wrapper_function 'nope'                            -- 22920
EXEC sp_cdc_generate_wrapper_function @column_list = 'id'               -- 22921
EXEC sp_cdc_generate_wrapper_function @update_flag_list = 'id'          -- 22921
EXEC sp_cdc_generate_wrapper_function 'closed', 1, 'id, hidden'         -- 22918
EXEC sp_cdc_generate_wrapper_function 'closed', 1, NULL, 'hidden'       -- 22919
EXEC sp_cdc_generate_wrapper_function 'open', 0, 'id', 'lid'
INSERT #scripts EXEC sp_cdc_generate_wrapper_function
SELECT function_name FROM #scripts
DELETE #scripts
INSERT #scripts EXEC sp_cdc_generate_wrapper_function 'closed', 1, 'jam, [ID]', 'lid, jam'
INSERT #scripts EXEC sp_cdc_generate_wrapper_function 'open', 0, 'id'
INSERT #scripts EXEC sp_cdc_generate_wrapper_function 'dbo_it''s]; DROP TABLE jar --', @update_flag_list = '[x]], 1 AS [y]'
SELECT COUNT(*) AS created_so_far FROM sys.objects WHERE name LIKE 'fn[_]___[_]changes%'
DECLARE @script nvarchar(max)
DECLARE scripts CURSOR FOR SELECT create_script FROM #scripts
OPEN scripts
FETCH scripts INTO @script
WHILE @@FETCH_STATUS = 0 BEGIN EXEC (@script) FETCH scripts INTO @script END
DEALLOCATE scripts
GO
SELECT * FROM fn_all_changes_closed(NULL, NULL, 'all')
SELECT * FROM [fn_all_changes_dbo_it's]]; DROP TABLE jar --](NULL, NULL, 'all')
INSERT jar VALUES (1, 'fig', 0, 0)
UPDATE jar SET jam = 'plum' WHERE id = 9
INSERT jar VALUES (2, 'lime', 0, 0)
DELETE jar WHERE id = 1
SELECT jam, id, __CDC_OPERATION, lid_uflag, jam_uflag FROM fn_all_changes_closed(NULL, NULL, 'all update old')
SELECT * FROM fn_net_changes_closed(NULL, NULL, 'all')
SELECT * FROM fn_net_changes_closed(NULL, NULL, 'all with mask')
SELECT * FROM fn_net_changes_closed(NULL, NULL, 'all with merge')
GO
CREATE PROCEDURE try_window @label varchar(40), @start datetime, @end datetime AS
DECLARE @closed varchar(40), @open varchar(40)
BEGIN TRY SELECT @closed = STRING_AGG(CONCAT(__CDC_OPERATION, id), ' ') FROM fn_all_changes_closed(@start, @end, 'all') END TRY
BEGIN CATCH SET @closed = ERROR_NUMBER() END CATCH
BEGIN TRY SELECT @open = STRING_AGG(CONCAT(__CDC_OPERATION, id), ' ') FROM fn_all_changes_open(@start, @end, 'all') END TRY
BEGIN CATCH SET @open = ERROR_NUMBER() END CATCH
PRINT CONCAT(@label, ': closed [', @closed, '], open [', @open, ']')
GO
DECLARE @update datetime, @insert datetime, @first datetime = sys.fn_cdc_map_lsn_to_time(sys.fn_cdc_get_min_lsn('open'))
SELECT @update = sys.fn_cdc_map_lsn_to_time(__$start_lsn) FROM cdc.closed_CT WHERE id = 9
SELECT @insert = sys.fn_cdc_map_lsn_to_time(__$start_lsn) FROM cdc.closed_CT WHERE id = 2
DECLARE @after datetime = DATEADD(ms, 3, @update), @later datetime = DATEADD(ms, 7, @update)
EXEC try_window 'up to the update', NULL, @update
EXEC try_window 'from there to the insert', @update, @insert
EXEC try_window 'and the rest', @insert, NULL
EXEC try_window 'between two commits', @after, @later
EXEC try_window 'the first instant', @first, @first
EXEC try_window 'starts too early', '2026-01-01', NULL
EXEC try_window 'ends too early', NULL, '2026-01-01'
EXEC try_window 'starts too late', '2026-02-01', NULL
EXEC try_window 'ends too late', NULL, '2026-02-01'
EXEC try_window 'reversed', @insert, @update
GO
PRINT '== A wrapper gives no one more than the query function would'
CREATE USER clerk WITHOUT LOGIN
GRANT SELECT ON fn_all_changes_closed TO clerk
EXECUTE AS USER = 'clerk'
SELECT id FROM fn_all_changes_closed(NULL, NULL, 'all')                 -- 229
REVERT
USE master
SELECT COUNT(*) AS from_another_database FROM main.dbo.fn_all_changes_closed(NULL, NULL, 'all')
