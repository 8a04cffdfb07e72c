-- The procedures that drivers call.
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
