-- The catalog views, and the functions and procedures that go with them, over one small schema.
SET NOCOUNT ON
GO
CREATE SCHEMA yard
GO
CREATE TYPE code FROM char(4) NOT NULL
GO
CREATE TABLE yard.shelf (aisle int, slot int, label code CONSTRAINT uq_label UNIQUE, CONSTRAINT pk_shelf PRIMARY KEY (slot, aisle))
CREATE TABLE box (
    id int IDENTITY(10, 5) CONSTRAINT pk_box PRIMARY KEY NONCLUSTERED, gone int, aisle int, slot int,
    kg decimal(7,2) NOT NULL CONSTRAINT df_kg DEFAULT 1.5 CONSTRAINT ck_kg CHECK (kg > 0), owner sysname NULL, grams AS kg * 1000,
    CONSTRAINT fk_shelf FOREIGN KEY (slot, aisle) REFERENCES yard.shelf ON DELETE SET NULL)
ALTER TABLE box DROP COLUMN gone
CREATE INDEX by_place ON box (aisle, slot)
CREATE UNIQUE INDEX by_owner ON box (owner) WHERE owner IS NOT NULL
INSERT box (kg) VALUES (1), (2)
GO
CREATE VIEW heavy AS SELECT id, kg * 2 AS twice FROM box
GO
CREATE PROCEDURE weigh @id int, @kg decimal(7,2) OUTPUT AS
SELECT @kg = kg FROM box WHERE id = @id
GO
CREATE FUNCTION half (@n int) RETURNS float AS BEGIN RETURN @n / 2.0 END
GO
PRINT '== sys'
SELECT SCHEMA_NAME(schema_id) AS [schema], name, type, type_desc, OBJECT_NAME(parent_object_id) AS parent, is_ms_shipped,
    IIF(object_id = OBJECT_ID(QUOTENAME(SCHEMA_NAME(schema_id)) + '.' + name, type), 1, 0) AS found
FROM sys.objects ORDER BY type, name
SELECT name, USER_NAME(principal_id) AS owner FROM sys.schemas
SELECT name, max_column_id_used FROM sys.tables ORDER BY name
SELECT name FROM sys.views UNION ALL SELECT name FROM sys.procedures
SELECT OBJECT_NAME(c.object_id) AS object, c.name, column_id, t.name AS type, TYPE_NAME(c.system_type_id) AS base, c.max_length,
    c.precision, c.scale, c.is_nullable, is_identity, is_computed, OBJECT_NAME(c.default_object_id) AS [default]
FROM sys.columns c JOIN sys.types t ON t.user_type_id = c.user_type_id ORDER BY 1, column_id
SELECT name, seed_value, increment_value, last_value FROM sys.identity_columns
SELECT name, definition FROM sys.computed_columns UNION ALL SELECT name, definition FROM sys.check_constraints
UNION ALL SELECT COL_NAME(parent_object_id, parent_column_id), definition FROM sys.default_constraints
UNION ALL SELECT 'heavy', RTRIM(definition, CHAR(10)) FROM sys.sql_modules WHERE object_id = OBJECT_ID('heavy')
SELECT OBJECT_NAME(object_id) AS object, name, parameter_id, TYPE_NAME(user_type_id) AS type, is_output FROM sys.parameters
SELECT OBJECT_NAME(i.object_id) AS [table], i.index_id, name, type_desc, is_unique, is_primary_key, is_unique_constraint,
    filter_definition, key_ordinal, COL_NAME(c.object_id, c.column_id) AS [column]
FROM sys.indexes i LEFT JOIN sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id
ORDER BY 1, 2, key_ordinal
SELECT name, unique_index_id FROM sys.key_constraints ORDER BY name
SELECT name, OBJECT_NAME(k.referenced_object_id) AS parent, key_index_id, delete_referential_action_desc AS on_delete,
    COL_NAME(c.parent_object_id, parent_column_id) AS [column], COL_NAME(c.referenced_object_id, referenced_column_id) AS referenced
FROM sys.foreign_keys k JOIN sys.foreign_key_columns c ON c.constraint_object_id = k.object_id
SELECT index_id, [rows] FROM sys.partitions WHERE object_id = OBJECT_ID('box')
PRINT '== INFORMATION_SCHEMA'
SELECT * FROM information_schema.tables ORDER BY TABLE_NAME
SELECT COLUMN_NAME, ORDINAL_POSITION, COLUMN_DEFAULT, IS_NULLABLE, DATA_TYPE, COLLATION_NAME, DOMAIN_NAME
FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 'box' OR COLUMN_NAME = 'label'
SELECT c.TABLE_SCHEMA, c.TABLE_NAME, c.CONSTRAINT_NAME, CONSTRAINT_TYPE, COLUMN_NAME, ORDINAL_POSITION
FROM INFORMATION_SCHEMA.TABLE_CONSTRAINTS c LEFT JOIN INFORMATION_SCHEMA.KEY_COLUMN_USAGE k ON k.CONSTRAINT_NAME = c.CONSTRAINT_NAME
ORDER BY 3, 6
SELECT * FROM INFORMATION_SCHEMA.REFERENTIAL_CONSTRAINTS
SELECT * FROM INFORMATION_SCHEMA.CHECK_CONSTRAINTS
SELECT ROUTINE_NAME, ROUTINE_TYPE FROM INFORMATION_SCHEMA.ROUTINES
PRINT '== The tables of SQL Server 2000'
SELECT name, xtype, type, sysstat & 0xf AS kind FROM sysobjects WHERE id IN (OBJECT_ID('box'), OBJECT_ID('pk_box'),
    OBJECT_ID('heavy'), OBJECT_ID('dbo.weigh')) ORDER BY name
SELECT name, dbid FROM master.dbo.sysdatabases
SELECT c.name, t.name AS type FROM dbo.syscolumns c JOIN systypes t ON t.xusertype = c.xusertype WHERE id = OBJECT_ID('yard.shelf')
PRINT '== Functions'
SELECT DB_NAME() AS here, DB_ID() AS id, DB_NAME(4) AS fourth, DB_ID('nope') AS nope, SCHEMA_NAME() AS [schema], SCHEMA_ID('DBO') AS dbo
SELECT name, OBJECT_SCHEMA_NAME(OBJECT_ID(name)) AS [schema], OBJECT_NAME(OBJECT_ID(name)) AS object
FROM (VALUES ('[yard]."shelf"'), ('main..box'), ('shelf'), ('nope.dbo.box'), ('a.b.c.d.e'), ('[box'), (''), (NULL),
    ('sys.tables'), ('sysobjects'), ('sys.sp_cdc_enable_db')) v (name)
SELECT OBJECT_ID('box', 'V') AS wrong_type, COL_LENGTH('box', 'owner') AS bytes, COL_LENGTH('box', 'gone') AS dropped,
    INDEX_COL('yard.shelf', 1, 2) AS second_key, TYPE_ID('int') AS int, OBJECT_DEFINITION(OBJECT_ID('df_kg')) AS definition
SELECT IDENT_CURRENT('box') AS [current], IDENT_SEED('box') AS seed, IDENT_INCR('box') AS step, IDENT_CURRENT('yard.shelf') AS none
DECLARE @box int = OBJECT_ID('box')
SELECT OBJECTPROPERTY(@box, 'IsUserTable') AS [table], OBJECTPROPERTY(@box, 'IsView') AS [view],
    OBJECTPROPERTY(@box, 'TableHasPrimaryKey') AS keyed, OBJECTPROPERTY(@box, 'TableHasClustIndex') AS [clustered],
    OBJECTPROPERTY(@box, 'nope') AS unknown, COLUMNPROPERTY(@box, 'id', 'IsIdentity') AS is_identity,
    COLUMNPROPERTY(@box, 'kg', 'Scale') AS scale, INDEXPROPERTY(@box, 'by_place', 'IsUnique') AS is_unique,
    DATABASEPROPERTYEX('main', 'Updateability') AS updateability
GO
PRINT '== One statement follows the catalog as it changes, also in a transaction and in tempdb'
DECLARE @step int = 0
BEGIN TRAN
WHILE @step < 4 BEGIN
    PRINT CONCAT(@step, ': ', OBJECT_NAME(OBJECT_ID('brief')), ' ', COL_LENGTH('tempdb..#brief', 'n'), ' ', OBJECT_ID('#brief'))
    IF @step = 0 CREATE TABLE brief (n int)
    IF @step = 1 CREATE TABLE #brief (n bigint)
    IF @step = 2 DROP TABLE brief
    SET @step += 1
END
SELECT name FROM tempdb.sys.columns WHERE object_id = OBJECT_ID('tempdb..#brief')
ROLLBACK
GO
SELECT * FROM nope.sys.tables                                           -- 208
GO
PRINT '== Every view answers with all its columns'
DECLARE @sql nvarchar(max)
SELECT @sql = STRING_AGG(CONCAT('SELECT * INTO #v', -object_id, ' FROM ', SCHEMA_NAME(schema_id), '.', name), ' ')
FROM sys.all_objects WHERE type = 'V' AND object_id < 0
EXEC (@sql + ' PRINT ''All were read.''')
GO
PRINT '== The procedures that drivers call'
EXEC sp_tables @table_type = '''TABLE'''
EXEC sp_tables 'h%', NULL, 'main', '''TABLE'', ''VIEW'''
EXEC sp_tables 'b_x', @fUsePattern = 0
EXEC sp_tables '', '%', ''
EXEC sp_tables @table_qualifier = 'master'                              -- 15250
EXEC sp_databases
EXEC sp_columns_100 'box', 'dbo', 'main', '%', 2, 3
EXEC sp_columns 'shel[f]', @column_name = 'l%'
EXEC sp_pkeys 'shelf', 'yard'
EXEC sp_pkeys 'heavy'
EXEC sp_statistics_100 'box', 'dbo', 'main', '%', 'N', 'E'
EXEC sp_statistics 'shelf', @is_unique = 'Y', @index_name = 'uq%'
EXEC sp_fkeys 'shelf'
EXEC sp_fkeys @fktable_name = 'shelf'
EXEC sp_fkeys                                                           -- 15252
EXEC sp_helptext 'weigh'
EXEC sp_helptext 'box'                                                  -- 15197
EXEC sp_helptext 'nope'                                                 -- 15009
