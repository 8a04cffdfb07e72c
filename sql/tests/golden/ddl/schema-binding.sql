SET NOCOUNT ON
CREATE TABLE dbo.part (id int PRIMARY KEY, price int, weight int, spare int)
CREATE DATABASE other
CREATE TABLE other.dbo.far (id int)
CREATE USER clerk WITHOUT LOGIN
GO
CREATE SCHEMA attic
GO
CREATE FUNCTION dbo.heaviest() RETURNS int WITH SCHEMABINDING AS
BEGIN RETURN (SELECT MAX(weight) FROM dbo.part) END
GO
CREATE VIEW dbo.dear WITH SCHEMABINDING AS SELECT id, dbo.heaviest() AS most FROM dbo.part WHERE price > 9
GO
-- restart
-- session first
SELECT OBJECT_NAME(object_id) AS name, is_schema_bound, OBJECTPROPERTY(object_id, 'IsSchemaBound') AS property
FROM sys.sql_modules ORDER BY 1
DROP TABLE part
DROP FUNCTION heaviest
ALTER TABLE part DROP COLUMN weight
ALTER TABLE part ALTER COLUMN price bigint
EXEC sp_rename 'part', 'piece'
EXEC sp_rename 'part.price', 'cost', 'COLUMN'
ALTER SCHEMA attic TRANSFER dbo.part
GO
ALTER FUNCTION dbo.heaviest() RETURNS int AS BEGIN RETURN 1 END
GO
-- A column that nothing names is free, and so is all that a module no longer binds.
ALTER TABLE part DROP COLUMN spare
GO
ALTER VIEW dbo.dear AS SELECT id FROM dbo.part
GO
ALTER TABLE part DROP COLUMN price
DROP FUNCTION heaviest
GO
CREATE VIEW dbo.abroad WITH SCHEMABINDING AS SELECT id FROM other.dbo.far
GO
CREATE PROCEDURE dbo.work WITH SCHEMABINDING AS SELECT 1
GO
-- Binding a table takes REFERENCES on it.
GRANT CREATE VIEW TO clerk
GRANT ALTER ON SCHEMA::attic TO clerk
GRANT SELECT ON part TO clerk
EXECUTE AS USER = 'clerk'
GO
CREATE VIEW attic.pin WITH SCHEMABINDING AS SELECT id FROM dbo.part
GO
REVERT
-- A binding conflicts with a drop that commits first.
BEGIN TRAN
GO
ALTER VIEW dbo.dear WITH SCHEMABINDING AS SELECT id FROM dbo.part
-- session second
DROP TABLE part
-- session first
COMMIT
