CREATE TABLE pay (id int PRIMARY KEY, name varchar(9), salary int)
INSERT pay VALUES (1, 'Ada', 100)
CREATE USER ann WITHOUT LOGIN
CREATE ROLE staff
CREATE ROLE everyone
ALTER ROLE staff ADD MEMBER ann
EXEC sp_addrolemember 'everyone', 'staff'
ALTER ROLE staff ADD MEMBER everyone
GO
-- A new user may do nothing.
EXECUTE AS USER = 'ann'
SELECT USER_NAME() AS who, IS_MEMBER('everyone') AS through_staff, IS_MEMBER('db_owner') AS is_owner
SELECT id FROM pay
INSERT pay VALUES (2, 'Bo', 1)
CREATE TABLE mine (id int)
DROP TABLE pay
TRUNCATE TABLE pay
ALTER TABLE pay ADD x int
GRANT SELECT ON pay TO ann
REVERT
GO
-- Columns, through two roles. The grant follows a rename.
GRANT SELECT (id, name), UPDATE (name) ON pay TO everyone
EXEC sp_rename 'pay.name', 'called', 'COLUMN'
GO
EXECUTE AS USER = 'ann'
UPDATE pay SET called = 'Eve' WHERE id = 1
SELECT id, called FROM pay
SELECT COUNT(*) AS n FROM pay
SELECT * FROM pay
SELECT id FROM pay WHERE salary > 0
UPDATE pay SET salary = 1
UPDATE pay SET called = salary
REVERT
GO
-- A denial beats any grant, and REVOKE lifts it.
ALTER ROLE db_datareader ADD MEMBER ann
DENY SELECT ON pay (salary) TO staff
EXECUTE AS USER = 'ann'
SELECT salary FROM pay
REVERT
REVOKE SELECT ON pay FROM staff
EXECUTE AS USER = 'ann'
SELECT salary FROM pay
REVERT
DENY SELECT ON SCHEMA::dbo TO public
EXECUTE AS USER = 'ann'
SELECT id FROM pay
REVERT
REVOKE SELECT ON SCHEMA::dbo FROM public
ALTER ROLE db_datareader DROP MEMBER ann
GO
-- A new table of the same name inherits nothing.
DROP TABLE pay
CREATE TABLE pay (id int)
EXECUTE AS USER = 'ann'
SELECT id FROM pay
REVERT
GO
GRANT EXECUTE ON pay TO ann
GRANT SELECT ON pay (nope) TO ann
GRANT SELECT ON pay TO nobody
GRANT SELECT ON pay TO db_datareader
CREATE USER ann WITHOUT LOGIN
DROP ROLE staff
DROP USER dbo
DROP USER ann
DROP ROLE staff
