CREATE DATABASE shop
CREATE LOGIN etl WITH PASSWORD = 'first', DEFAULT_DATABASE = shop, CHECK_POLICY = OFF
CREATE LOGIN maker WITH PASSWORD = 'other'
CREATE LOGIN etl WITH PASSWORD = 'again'
CREATE LOGIN blank WITH PASSWORD = ''
ALTER SERVER ROLE dbcreator ADD MEMBER maker
GO
-- A login without a user is a guest in the system databases only.
USE master
EXECUTE AS LOGIN = 'etl'
SELECT SUSER_SNAME() AS login_name, USER_NAME() AS who
GO
USE shop
GO
ALTER LOGIN etl WITH PASSWORD = 'second'
ALTER LOGIN etl WITH PASSWORD = 'second' OLD_PASSWORD = 'first'
ALTER LOGIN maker DISABLE
ALTER SERVER ROLE sysadmin ADD MEMBER etl
REVERT
GO
USE shop
CREATE USER loader FOR LOGIN etl
CREATE USER twin FOR LOGIN etl
CREATE USER ghost FOR LOGIN nobody
EXECUTE AS LOGIN = 'etl'
SELECT USER_NAME() AS who
REVERT
EXEC sp_changedbowner 'etl'
USE master
GO
-- Who creates a database is its dbo.
EXECUTE AS LOGIN = 'maker'
CREATE DATABASE made
CREATE TABLE made.dbo.t (id int)
DROP DATABASE shop
REVERT
DROP LOGIN maker
ALTER AUTHORIZATION ON DATABASE::made TO sa
DROP LOGIN maker
DROP LOGIN sa
GO
-- A new login of the same name does not get the old one's user.
DROP LOGIN etl
CREATE LOGIN etl WITH PASSWORD = 'third'
EXECUTE AS LOGIN = 'etl'
GO
USE shop
