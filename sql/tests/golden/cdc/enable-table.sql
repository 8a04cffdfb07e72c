-- sp_cdc_enable_table: its refusals in their order, and what each parameter does.
SET NOCOUNT ON
EXEC sys.sp_cdc_enable_db
CREATE TABLE vat (id int CONSTRAINT pk_vat PRIMARY KEY, code char(3) NOT NULL, tag int NULL, [a,b] int)
CREATE UNIQUE INDEX by_code ON vat (code)
CREATE UNIQUE INDEX by_tag ON vat (tag)
CREATE INDEX plain ON vat ([a,b])
CREATE TABLE heap (n int, __$seqval int)
CREATE TABLE cdc.mine (id int)
CREATE TABLE cdc.taken_CT (id int)
CREATE USER clerk WITHOUT LOGIN
DECLARE @sql nvarchar(max) = 'CREATE TABLE wide (c1 int', @n int = 1
WHILE @n < 1019 SELECT @n += 1, @sql += CONCAT(', c', @n, ' int')
EXEC (@sql + ')')
CREATE TABLE long_key (k1 int, k2 int, k3 int, k4 int, k5 int, k6 int, k7 int, k8 int, k9 int, k10 int,
    k11 int, k12 int, k13 int, k14 int, k15 int,
    CONSTRAINT pk_long PRIMARY KEY (k1, k2, k3, k4, k5, k6, k7, k8, k9, k10, k11, k12, k13, k14, k15))
GO
EXEC sp_cdc_enable_table 'dbo', 'vat'                                          -- 201
EXEC sp_cdc_enable_table 'dbo', 'vat', @role_name = NULL, @nope = 1            -- 8145
EXECUTE AS USER = 'clerk'
EXEC sp_cdc_enable_table NULL, NULL, @role_name = NULL                         -- 22904
REVERT
EXEC sp_cdc_enable_table NULL, 'vat', @role_name = ''                          -- 22963
EXEC sp_cdc_enable_table 'dbo', '', @role_name = ''                            -- 22963
EXEC sp_cdc_enable_table 'dbo', 'nope', '', @role_name = ''                    -- 22931
EXEC sp_cdc_enable_table 'cdc', 'mine', '', @role_name = ''                    -- 22974
EXEC sp_cdc_enable_table 'cdc', 'change_tables', @role_name = NULL             -- 22974
DECLARE @long sysname = REPLICATE('x', 101), @odd sysname = 'a' + CHAR(7)
EXEC sp_cdc_enable_table 'dbo', 'vat', @long, @role_name = ''                  -- 22927
EXEC sp_cdc_enable_table 'dbo', 'vat', '', @role_name = ''                     -- 22932
EXEC sp_cdc_enable_table 'dbo', 'vat', @role_name = ' ', @filegroup_name = 'x' -- 22907
EXEC sp_cdc_enable_table 'dbo', 'vat', @role_name = @odd, @filegroup_name = 'x' -- 22938
EXEC sp_cdc_enable_table 'dbo', 'vat', NULL, 1, NULL, 'nope', '[', 'x'         -- 22973
EXEC sp_cdc_enable_table 'dbo', 'vat', NULL, 1, NULL, 'nope', '['              -- 22928
EXEC sp_cdc_enable_table 'dbo', 'vat', NULL, 1, NULL, 'plain', '['             -- 22929
EXEC sp_cdc_enable_table 'dbo', 'vat', NULL, 1, NULL, 'by_tag', '['            -- 22838
EXEC sp_cdc_enable_table 'dbo', 'heap', NULL, 1, NULL, NULL, '['               -- 22939
EXEC sp_cdc_enable_table 'dbo', 'long_key', NULL, 1, NULL, NULL, '['           -- 22865
EXEC sp_cdc_enable_table 'dbo', 'vat', NULL, 1, NULL, NULL, 'nope, [id'        -- 22965
EXEC sp_cdc_enable_table 'dbo', 'vat', NULL, 1, NULL, NULL, 'code, nope'       -- 22942
EXEC sp_cdc_enable_table 'dbo', 'vat', NULL, 1, NULL, NULL, ''                 -- 22942
EXEC sp_cdc_enable_table 'dbo', 'heap', @role_name = NULL                      -- 22975
EXEC sp_cdc_enable_table 'dbo', 'vat', NULL, 1, 'made', NULL, 'code'           -- 22943
EXEC sp_cdc_enable_table 'dbo', 'wide', @role_name = NULL                      -- 22925
EXEC sp_cdc_enable_table 'dbo', 'vat', NULL, 1, NULL, @enable_extended_ddl_handling = 1 -- 22874
EXEC sp_cdc_enable_table 'dbo', 'vat', @role_name = 'clerk'                    -- 22832
EXEC sp_cdc_enable_table 'dbo', 'vat', 'taken', @role_name = NULL              -- 22832
SELECT COUNT(*) AS instances, USER_ID('made') AS role FROM cdc.change_tables
GO
PRINT '== The first table starts the jobs'
ALTER DATABASE main ADD FILEGROUP cold
EXEC sp_cdc_enable_table 'DBO', 'Vat', @role_name = NULL
EXEC sp_cdc_enable_table 'dbo', 'vat', @role_name = ''                         -- 22926
EXEC sp_cdc_enable_table 'dbo', 'vat', 'second  ', NULL, 'tasters  ', 'BY_CODE', '"a,b", code, [Code]', 'COLD', 0
EXEC sp_cdc_enable_table 'dbo', 'vat', 'third', @role_name = ''                -- 22962
EXEC sp_cdc_enable_table 'dbo', 'heap', @role_name = NULL, @captured_column_list = 'n', @partition_switch = TRUE
EXEC sp_cdc_enable_table 'dbo', 'long_key', 'no_net', 0, 'tasters', @captured_column_list = 'k15'
SELECT capture_instance, OBJECT_NAME(object_id) AS change_table, OBJECT_NAME(source_object_id) AS source,
    version, end_lsn, supports_net_changes, has_drop_pending, role_name, index_name, filegroup_name,
    partition_switch, CAST(create_date AS date) AS created,
    IIF(start_lsn = sys.fn_cdc_get_min_lsn(capture_instance), 1, 0) AS starts_at_min
FROM cdc.change_tables
SELECT OBJECT_NAME(object_id) AS change_table, column_name, column_id, column_type, column_ordinal,
    is_computed, masking_function
FROM cdc.captured_columns
SELECT OBJECT_NAME(object_id) AS change_table, column_name, index_ordinal, column_id
FROM cdc.index_columns WHERE index_ordinal < 3
SELECT name, type FROM sys.objects WHERE is_ms_shipped = 1 AND create_date > '2000' ORDER BY type, name
SELECT name FROM sys.tables WHERE is_tracked_by_cdc = 1
SELECT name, type_desc FROM sys.database_principals WHERE name = 'tasters'
GO
PRINT '== The change table and its indexes'
SELECT name, TYPE_NAME(user_type_id) AS type, max_length, is_nullable
FROM sys.columns WHERE object_id = OBJECT_ID('cdc.second_CT')
SELECT i.name, i.type_desc, i.is_unique, STRING_AGG(COL_NAME(c.object_id, c.column_id), ' ') AS keys
FROM sys.indexes i JOIN sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE i.object_id = OBJECT_ID('cdc.second_CT') GROUP BY i.name, i.type_desc, i.is_unique ORDER BY 1
GO
PRINT '== A key that comes later is ignored'
ALTER TABLE heap ADD id int IDENTITY PRIMARY KEY
SELECT supports_net_changes, index_name FROM cdc.change_tables WHERE capture_instance = 'dbo_heap'
GO
PRINT '== In a transaction, an instance has no range yet, and takes the rows that follow it'
CREATE TABLE keg (id int PRIMARY KEY)
BEGIN TRAN
INSERT keg VALUES (1)
EXEC sp_cdc_enable_table 'dbo', 'keg', @role_name = NULL
INSERT keg VALUES (2)
SELECT sys.fn_cdc_get_min_lsn('dbo_keg') AS min_lsn, COUNT(*) AS changes FROM cdc.dbo_keg_CT
SELECT * FROM cdc.fn_cdc_get_all_changes_dbo_keg(0x01, 0x02, 'all')            -- 313
COMMIT
SELECT id FROM cdc.dbo_keg_CT
GO
PRINT '== It waits for nobody: a transaction that commits after it is captured whole'
CREATE TABLE cask (id int PRIMARY KEY)
-- session writer
SET NOCOUNT ON
BEGIN TRAN INSERT cask VALUES (1)
-- session enabler
EXEC sp_cdc_enable_table 'dbo', 'cask', @role_name = NULL
-- session writer
INSERT cask VALUES (2)
COMMIT
SELECT id FROM cdc.dbo_cask_CT
