CREATE TABLE t (id int CONSTRAINT pk_t PRIMARY KEY, a int CONSTRAINT ck_a CHECK (a > 0), b int, INDEX ix (b))
CREATE TABLE other (id int REFERENCES t)
INSERT t VALUES (1, 2, 3)
GO
CREATE VIEW v AS SELECT 1 AS one
GO
CREATE SCHEMA archive
GO
EXEC sp_rename 'dbo.t', 'things'
EXEC sp_rename '[things].[b]', 'c', 'COLUMN'
EXEC sp_rename 'things.ix', 'by_c', 'INDEX'
EXEC sp_rename 'pk_t', 'pk_things'
EXEC sp_rename @objname = 'v', @newname = 'w'
GO
SELECT * FROM things CROSS JOIN w
SELECT name FROM sys.indexes WHERE object_id = OBJECT_ID('things') ORDER BY name
INSERT other VALUES (9)
EXEC sp_rename 'things', 'other'
EXEC sp_rename 'things.c', 'id', 'COLUMN'
EXEC sp_rename 'things.a', 'z', 'COLUMN'
EXEC sp_rename 'things.nope', 'z', 'COLUMN'
EXEC sp_rename 'nope', 'z'
GO
ALTER SCHEMA archive TRANSFER dbo.things
ALTER SCHEMA archive TRANSFER dbo.things
GO
SELECT c FROM archive.things
