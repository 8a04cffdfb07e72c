-- DDL on a captured table.
SET NOCOUNT ON
EXEC sp_cdc_enable_db
CREATE TABLE loom (id int CONSTRAINT pk_loom PRIMARY KEY, tag int NOT NULL, width int, yarn varchar(9), spare int)
CREATE UNIQUE INDEX by_tag ON loom (tag)
CREATE USER fitter WITHOUT LOGIN
GRANT ALTER ON loom TO fitter
EXEC sp_cdc_enable_table 'dbo', 'loom', 'by_id', @role_name = NULL, @captured_column_list = 'id, width, yarn'
EXEC sp_cdc_enable_table 'dbo', 'loom', 'by_tag', @role_name = NULL, @index_name = 'by_tag', @captured_column_list = 'tag, width'
INSERT loom VALUES (1, 1, 300, 'mohair', 0)
GO
EXECUTE AS USER = 'fitter'
ALTER TABLE loom ADD sneaked int                          -- 22914
REVERT
EXEC sp_rename 'loom.yarn', 'thread', 'COLUMN'            -- 4928
ALTER TABLE loom DROP CONSTRAINT pk_loom                  -- 22979
DROP INDEX by_tag ON loom                                 -- 22983
ALTER TABLE loom ALTER COLUMN id bigint NOT NULL          -- 5074
ALTER TABLE loom DROP COLUMN tag                          -- 5074
UPDATE loom SET width = 3, yarn = 'silk'
PRINT '== The rows now fit a narrower type, but the changes that are kept do not'
ALTER TABLE loom ALTER COLUMN yarn varchar(4)             -- 2628
ALTER TABLE loom ALTER COLUMN width tinyint               -- 8115
GO
ALTER TABLE loom ADD added int NOT NULL DEFAULT 7
ALTER TABLE loom ALTER COLUMN width decimal(6,1)
ALTER TABLE loom ALTER COLUMN width decimal(6,1) NOT NULL
ALTER TABLE loom ALTER COLUMN spare bigint
ALTER TABLE loom DROP COLUMN yarn
ALTER TABLE loom ADD yarn int
EXEC sp_rename 'loom.spare', 'extra', 'COLUMN'
EXEC sp_rename 'loom', 'frame'
GO
UPDATE frame SET width = 4.5, yarn = 9
DELETE frame
SELECT __$operation AS op, __$update_mask AS mask, id, width, yarn FROM cdc.by_id_CT
SELECT __$operation AS op, tag, width FROM cdc.by_tag_CT WHERE __$operation = 2
SELECT OBJECT_NAME(source_object_id) AS source, required_column_update, ddl_command,
    IIF(ddl_lsn <= sys.fn_cdc_get_max_lsn(), 1, 0) AS reached
FROM cdc.ddl_history WHERE object_id = OBJECT_ID('cdc.by_id_CT') ORDER BY ddl_lsn
PRINT '== A history row appears when capture reaches it'
EXEC sp_cdc_stop_job
ALTER TABLE frame ADD later int
SELECT COUNT(*) AS while_stopped FROM cdc.ddl_history WHERE ddl_command LIKE '%later%'
EXEC sp_cdc_start_job
SELECT COUNT(*) AS afterwards FROM cdc.ddl_history WHERE ddl_command LIKE '%later%'
GO
PRINT '== Changes cannot be read in a shape that is not committed'
BEGIN TRAN
ALTER TABLE frame ALTER COLUMN width float NOT NULL
SELECT width FROM cdc.by_id_CT                            -- 539
ROLLBACK
PRINT '== Dropping the table removes its instances'
DROP TABLE frame
SELECT COUNT(*) AS instances, OBJECT_ID('cdc.by_id_CT') AS change_table FROM cdc.change_tables
