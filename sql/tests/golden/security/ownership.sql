CREATE TABLE secret (id int, word varchar(9))
INSERT secret VALUES (1, 'tide')
CREATE USER ann WITHOUT LOGIN
CREATE USER bob WITHOUT LOGIN WITH DEFAULT_SCHEMA = bobs
GO
CREATE SCHEMA bobs AUTHORIZATION bob
GO
CREATE VIEW ids AS SELECT id FROM secret
GO
CREATE PROCEDURE chained AS SELECT word FROM secret
GO
CREATE PROCEDURE unchained AS EXEC ('SELECT word FROM secret')
GO
CREATE PROCEDURE as_owner WITH EXECUTE AS OWNER AS EXEC ('SELECT USER_NAME() AS who, word FROM secret')
GO
GRANT SELECT ON ids TO ann
GRANT EXECUTE ON SCHEMA::dbo TO ann
GRANT CREATE TABLE, CREATE VIEW TO bob
GO
-- A module lends access to its owner's objects, but not to dynamic SQL.
EXECUTE AS USER = 'ann'
SELECT * FROM ids
EXEC chained
EXEC unchained
EXEC as_owner
SELECT USER_NAME() AS who
REVERT
GO
-- Bob owns what is in his schema. His view of another's table lends nothing.
EXECUTE AS USER = 'bob'
CREATE TABLE notes (id int)
INSERT notes VALUES (7)
GRANT SELECT ON notes TO ann
CREATE TABLE dbo.notes (id int)
GO
CREATE VIEW peek AS SELECT word FROM dbo.secret
GO
SELECT * FROM peek
REVERT
GO
EXECUTE AS USER = 'ann'
SELECT * FROM bobs.notes
REVERT
DROP USER bob
ALTER AUTHORIZATION ON SCHEMA::bobs TO dbo
DROP USER bob
