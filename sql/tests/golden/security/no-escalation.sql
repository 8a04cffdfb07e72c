CREATE DATABASE other
CREATE TABLE other.dbo.t (id int)
CREATE TABLE secret (word varchar(9) PRIMARY KEY)
INSERT secret VALUES ('tide')
CREATE USER builder WITHOUT LOGIN
CREATE USER warden WITHOUT LOGIN
CREATE USER boss WITHOUT LOGIN
CREATE ROLE deputies
CREATE ROLE readers
ALTER ROLE db_ddladmin ADD MEMBER builder
ALTER ROLE db_securityadmin ADD MEMBER warden
ALTER ROLE db_owner ADD MEMBER boss
ALTER ROLE db_owner ADD MEMBER deputies
GRANT EXECUTE TO builder
GO
-- Whoever may only define things reads nothing through them.
EXECUTE AS USER = 'builder'
GO
CREATE PROCEDURE dbo.reveal AS SELECT word FROM secret
GO
EXEC reveal
GO
CREATE PROCEDURE dbo.elevated WITH EXECUTE AS OWNER AS SELECT word FROM secret
GO
CREATE SCHEMA lent AUTHORIZATION boss
GO
EXECUTE AS USER = 'dbo'
GO
ALTER AUTHORIZATION ON secret TO builder
ALTER ROLE db_datareader ADD MEMBER builder
REVERT
GO
-- Whoever manages others' permissions does not manage their own.
EXECUTE AS USER = 'warden'
GRANT SELECT ON secret TO readers
GRANT SELECT ON secret TO warden
GRANT SELECT ON secret TO public
GRANT CONTROL TO builder
ALTER ROLE readers ADD MEMBER warden
ALTER ROLE deputies ADD MEMBER builder
ALTER ROLE db_owner ADD MEMBER builder
REVERT
GO
-- Owning one database gives nothing outside it.
EXECUTE AS USER = 'boss'
EXECUTE AS USER = 'dbo'
SELECT USER_NAME() AS who, IS_SRVROLEMEMBER('sysadmin') AS is_sysadmin
CREATE LOGIN back_door WITH PASSWORD = 'x'
CREATE DATABASE third
DROP DATABASE other
EXEC sp_changedbowner 'sa'
GO
SELECT * FROM other.dbo.t
GO
EXECUTE AS LOGIN = 'sa'
GO
REVERT
REVERT
SELECT IS_SRVROLEMEMBER('sysadmin') AS is_sysadmin
