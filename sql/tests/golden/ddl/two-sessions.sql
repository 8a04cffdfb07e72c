-- Two transactions cannot give one name to a table and a view, whichever commits first.
-- session first
BEGIN TRAN CREATE TABLE twin (id int)
-- session second
CREATE VIEW twin AS SELECT 1 AS id
-- session first
COMMIT
GO
BEGIN TRAN EXEC ('CREATE VIEW pair AS SELECT 1 AS id')
-- session second
CREATE TABLE pair (id int)
-- session first
COMMIT
GO
SELECT name, type_desc FROM sys.objects WHERE is_ms_shipped = 0 ORDER BY name
CREATE DATABASE shop
CREATE TABLE shop.dbo.item (id int)
-- session second
SELECT COUNT(*) AS items FROM shop.dbo.item
-- session first
ALTER DATABASE shop SET SINGLE_USER WITH ROLLBACK IMMEDIATE
-- session second
SELECT COUNT(*) AS items FROM shop.dbo.item
GO
USE shop
GO
DROP TABLE shop.dbo.item
-- session first
INSERT shop.dbo.item VALUES (1)
-- restart
-- Its holder has gone, so the next to use it has it.
-- session second
SELECT COUNT(*) AS items FROM shop.dbo.item
-- session first
USE shop
GO
ALTER DATABASE shop SET MULTI_USER
SELECT COUNT(*) AS items FROM shop.dbo.item
