-- The catalog shows a caller only what it may see.
SET NOCOUNT ON
CREATE DATABASE closed
CREATE TABLE closed.dbo.plans (id int)
CREATE LOGIN ann WITH PASSWORD = 'a'
CREATE LOGIN bob WITH PASSWORD = 'b'
CREATE USER annie FOR LOGIN ann
CREATE USER bob FOR LOGIN bob
CREATE ROLE staff
CREATE ROLE board
ALTER ROLE staff ADD MEMBER annie
ALTER ROLE board ADD MEMBER bob
CREATE TABLE menu (id int CONSTRAINT pk_menu PRIMARY KEY, price int CONSTRAINT df_price DEFAULT 5)
CREATE TABLE wages (id int IDENTITY CONSTRAINT pk_wages PRIMARY KEY)
EXEC ('CREATE PROCEDURE pay AS RETURN 1')
GRANT SELECT ON menu TO staff
GRANT UPDATE (price) ON menu TO annie
GRANT EXECUTE ON pay TO annie
GRANT SELECT ON wages TO board
EXEC sp_cdc_enable_db
EXEC sp_cdc_enable_table 'dbo', 'wages', @role_name = NULL
GO
SELECT USER_NAME() AS [user], SUSER_SNAME() AS login, SUSER_SNAME(owner_sid) AS owner, IS_SRVROLEMEMBER('sysadmin') AS sysadmin,
    IS_ROLEMEMBER('board', 'bob') AS bob_on_board, IS_ROLEMEMBER('board', 'annie') AS annie_on_board
FROM sys.databases WHERE name = 'closed'
DECLARE @wages int = OBJECT_ID('wages'), @plans int = OBJECT_ID('closed..plans')
EXECUTE AS LOGIN = 'ann'
SELECT CURRENT_USER AS [user], SYSTEM_USER AS login, ORIGINAL_LOGIN() AS original, IS_MEMBER('staff') AS staff,
    IS_ROLEMEMBER('db_owner') AS owner, IS_MEMBER('nope') AS nope, IS_SRVROLEMEMBER('sysadmin') AS sysadmin,
    IS_ROLEMEMBER('board', 'bob') AS bob_on_board, HAS_DBACCESS('closed') AS closed, HAS_DBACCESS('main') AS main
SELECT name FROM sys.objects ORDER BY name
SELECT TABLE_NAME, COLUMN_NAME, COLUMN_DEFAULT FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_SCHEMA = 'dbo'
SELECT OBJECT_ID('wages') AS id, OBJECT_NAME(@wages) AS name, COL_NAME(@wages, 1) AS [column], IDENT_CURRENT('wages') AS [identity],
    OBJECT_ID('closed..plans') AS closed_id, OBJECT_NAME(@plans, DB_ID('closed')) AS closed_name,
    OBJECT_DEFINITION(OBJECT_ID('pay')) AS definition, USER_ID('bob') AS bob, SUSER_ID('bob') AS bob_login
SELECT name, type_desc FROM sys.database_principals WHERE principal_id > 17000
SELECT name FROM sys.server_principals WHERE type = 'S'
SELECT USER_NAME(role_principal_id) AS role, USER_NAME(member_principal_id) AS member FROM sys.database_role_members
SELECT USER_NAME(grantee_principal_id) AS grantee, state_desc, permission_name, OBJECT_NAME(major_id) AS object,
    COL_NAME(major_id, minor_id) AS [column]
FROM sys.database_permissions ORDER BY 1, 3
SELECT HAS_PERMS_BY_NAME('menu', 'OBJECT', 'SELECT') AS reads, HAS_PERMS_BY_NAME('menu', 'OBJECT', 'UPDATE') AS updates,
    HAS_PERMS_BY_NAME('menu', 'OBJECT', 'UPDATE', 'price', 'COLUMN') AS updates_price, HAS_PERMS_BY_NAME('wages', 'OBJECT', 'ANY') AS wages,
    HAS_PERMS_BY_NAME('dbo', 'SCHEMA', 'SELECT') AS [schema], HAS_PERMS_BY_NAME('main', 'DATABASE', 'CONNECT') AS connects,
    HAS_PERMS_BY_NAME(NULL, NULL, 'VIEW SERVER STATE') AS server_state
EXEC sp_tables @table_owner = 'dbo'
EXEC sp_pkeys 'wages'
EXEC sp_helptext 'pay'                                                  -- 15197
EXEC sp_cdc_help_change_data_capture 'dbo', 'wages'                     -- 22931
EXEC sp_help_job
SELECT * FROM sys.dm_server_services                                    -- 300
GO
SELECT name FROM closed.sys.tables                                      -- 916
GO
REVERT
GRANT VIEW DEFINITION TO annie
EXECUTE AS LOGIN = 'ann'
SELECT OBJECT_DEFINITION(OBJECT_ID('pay')) AS definition, OBJECT_NAME(OBJECT_ID('wages')) AS name, SIGN(USER_ID('bob')) AS bob
